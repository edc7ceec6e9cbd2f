"""Reading the recordings: one JSON object a line, with `task_id`, `trial` and Chat Completions `messages`."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

DEFAULT = Path(__file__).parents[3] / "shared" / "data" / "airline" / "conversations.jsonl"


@dataclass(frozen=True)
class Recording:
    name: str
    policy: str
    messages: list[dict[str, Any]]
    """Without the system prompt, and without a last customer message that the model never answered."""

    @cached_property
    def turns(self) -> list[int]:
        """The position of each model turn."""
        return [at for at, message in enumerate(self.messages) if message["role"] == "assistant"]

    @property
    def unfinished(self) -> bool:
        """It stops at a tool's result, so the model's last reply was never recorded."""
        return self.messages[-1]["role"] == "tool"

    @property
    def exchanges(self) -> list[tuple[str, str | None]]:
        """Each customer message with the recorded reply, if there is one."""
        starts = [at for at, message in enumerate(self.messages) if message["role"] == "user"]
        lasts = [self.messages[at - 1] for at in (*starts[1:], len(self.messages))]
        return [
            (self.messages[at]["content"], last["content"] if last["role"] == "assistant" else None)
            for at, last in zip(starts, lasts, strict=True)
        ]

    @property
    def calls(self) -> list[dict[str, Any]]:
        return [call for message in self.messages for call in message.get("tool_calls") or ()]

    @property
    def reuses_a_call_id(self) -> bool:
        return len({call["id"] for call in self.calls}) < len(self.calls)


def read(path: Path = DEFAULT) -> list[Recording]:
    recordings = []
    for line in path.read_text("utf-8").splitlines():
        run = json.loads(line)
        system, *messages = run["messages"]
        answered = messages[:-1] if messages[-1]["role"] == "user" else messages
        recordings.append(Recording(f"task{run['task_id']}-trial{run['trial']}", system["content"], answered))
    return recordings
