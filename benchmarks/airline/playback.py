"""Playing recordings: the scripted model gives the recorded turns, and the airline the recorded results."""

import asyncio
import json
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from benchmarks.airline.recordings import Recording
from benchmarks.airline.team import WRITES, airline_team
from remit import Refused
from remit.testing import ModelRequest, Stack
from remit.testing.scripted import Call, Step

CLOSING = "[Scripted: the recording ends here.]"
"""The answer to the one request after a recording's last tool result."""


@dataclass
class Played:
    """What happened to one recording. `problems` is empty if it went as recorded."""

    recording: Recording
    at: int = 0
    turns: int = 0
    closings: int = 0
    replies: int = 0
    carried_out: list[tuple[str, dict[str, Any]]] = field(default_factory=list)
    """The airline's own record of the writes that it made."""
    refused: int = 0
    told: dict[int, str] = field(default_factory=dict)
    """The status that the model was given for each write, by its position."""
    problems: list[str] = field(default_factory=list)

    def count(self, name: str) -> int:
        return sum(made == name for made, _ in self.carried_out)

    def model(self, request: ModelRequest) -> Step:
        recording = self.recording
        turn = sum(message["role"] == "assistant" for message in request.messages)
        self.at = recording.turns[turn] if turn < len(recording.turns) else len(recording.messages)
        self._compare(request.messages, recording.messages[: self.at])
        if self.at == len(recording.messages):
            self.closings += 1
            return Step(CLOSING)
        self.turns += 1
        said = recording.messages[self.at]
        calls = [Call(c["function"]["name"], c["function"]["arguments"], id=c["id"]) for c in _calls(said)]
        return Step(said["content"] or "", calls)

    def airline(self, name: str, arguments: dict[str, Any]) -> Any:
        asked, result = self.recording.messages[self.at : self.at + 2]
        if [(name, arguments)] != _asked(asked):
            self.problems.append(f"Message {self.at}: {name} was called with other arguments than were recorded.")
        if name not in WRITES:
            return result["content"]
        refusal = result["content"] if result["content"].startswith("Error") else None
        if arguments.get("reservation_id") in self._never_booked():
            refusal = "Error: reservation not found"
        if refusal:
            self.refused += 1
            raise Refused(refusal)
        self.carried_out.append((name, arguments))
        return result["content"]

    def _never_booked(self) -> set[str]:
        """Reservations that the recorded airline made and this one did not, because the ledger stopped them."""
        stopped = [self.recording.messages[at] for at, status in self.told.items() if status == "conflict"]
        made = [
            m["content"] for m in stopped if m["name"] == "book_reservation" and not m["content"].startswith("Error")
        ]
        return {json.loads(content)["reservation_id"] for content in made}

    def _compare(self, sent: Sequence[dict[str, Any]], recorded: Sequence[dict[str, Any]]) -> None:
        """Each request must be the recording so far, with every result after the call that it answers."""
        if [message["role"] for message in sent] != [message["role"] for message in recorded]:
            self.problems.append(f"The request for message {self.at} has other messages than the recording.")
            return
        for at, (ours, theirs) in enumerate(zip(sent, recorded, strict=True)):
            if ours["role"] == "tool" and [ours["tool_call_id"]] != [call["id"] for call in _calls(sent[at - 1])]:
                self.problems.append(f"Message {at} does not answer the call before it.")
            if ours["role"] == "tool" and theirs["name"] in WRITES:
                outcome = json.loads(ours["content"])
                self.told[at] = (
                    "duplicate" if outcome["duplicate"] and outcome["status"] != "conflict" else outcome["status"]
                )
                if self.told[at] == "succeeded" and outcome["result"] != theirs["content"]:
                    self.problems.append(f"Message {at} is not the recorded result.")
            elif _asked(ours) != _asked(theirs) or (theirs["content"] and ours["content"] != theirs["content"]):
                self.problems.append(f"Message {at} differs from the recording: {str(ours['content'])[:200]!r}")


def api_of(request: ModelRequest) -> str:
    return "responses" if "input" in request.body else "anthropic" if "system" in request.body else "chat"


def _calls(message: dict[str, Any]) -> list[dict[str, Any]]:
    return message.get("tool_calls") or []


def _asked(message: dict[str, Any]) -> list[tuple[str, Any]]:
    return [(call["function"]["name"], json.loads(call["function"]["arguments"])) for call in _calls(message)]


async def play(
    stack: Stack,
    recordings: Sequence[Recording],
    *,
    api: str = "chat",
    concurrency: int = 8,
    done: Callable[[], object] = lambda: None,
) -> dict[str, Played]:
    played = {recording.name: Played(recording) for recording in recordings}
    # A request says which recording it belongs to only by its first message, and some trials begin alike.
    openings: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
    playing: dict[str, Played] = {}
    room = asyncio.Semaphore(concurrency)

    async def converse(each: Played) -> None:
        name, exchanges = each.recording.name, each.recording.exchanges
        async with openings[exchanges[0][0]], room:
            playing[exchanges[0][0]] = each
            for number, (said, recorded) in enumerate(exchanges, 1):
                reply = await stack.client.send("airline", name, said, principal=name)
                if (reply.status, reply.text) != ("answered", CLOSING if recorded is None else recorded):
                    each.problems.append(f"Reply {number} was {reply.status}: {reply.text[:200]!r}")
                    break
                each.replies += recorded is not None
        statuses = Counter(each.told.values())
        if (statuses["succeeded"], statuses["failed"]) != (len(each.carried_out), each.refused):
            each.problems.append(f"The model was told {dict(statuses)}, which is not what the airline did.")
        done()

    team = airline_team(recordings[0].policy, lambda name, tool, arguments: played[str(name)].airline(tool, arguments))
    stack.model.script = lambda request: playing[request.messages[0]["content"]].model(request)
    async with stack.serve(team, REMIT_MODEL_API=api):
        await asyncio.gather(*map(converse, played.values()))
    return played
