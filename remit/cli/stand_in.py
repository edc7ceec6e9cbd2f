"""A script for `remit dev` with no model: the person at the keyboard names the tool, and the team does the rest."""

import json
import re
import shlex
from xml.sax.saxutils import unescape

from remit.agents.agent import Agent, capabilities_of
from remit.agents.team import Team
from remit.core.capability import Capability
from remit.core.data import Json, JsonObject
from remit.testing.scripted import ModelRequest, call, report
from remit.testing.scripted_steps import StepLike

_TASK = re.compile(r"<task>(.*?)</task>", re.DOTALL)


class StandIn:
    """Reads `TOOL name=value ...` and makes that call, through the specialist that holds the tool."""

    def __init__(self, team: Team) -> None:
        self._lead = team.orchestrator
        self._offers: dict[str, tuple[Agent, Capability]] = {}
        for agent in (team.orchestrator, *team.specialists):
            if isinstance(agent, Agent):
                for held in capabilities_of(agent):
                    self._offers.setdefault(held.name, (agent, held))

    def __call__(self, request: ModelRequest) -> StepLike:
        leads = self._lead is not None and request.agent == self._lead.name
        if request.results:
            text = _retold(request.results[-1])
            return f"(scripted) {text}" if leads else report(text)
        task = _TASK.search(request.user)
        order = request.user if leads or not task else unescape(task[1])
        try:
            name, *words = shlex.split(order)
            holder, held = self._offers[name]
            arguments = _arguments(held, words)
        except (ValueError, KeyError):
            return self._help() if leads else report("A scripted model cannot do this.", status="blocked")
        return call(name, **arguments) if holder.name == request.agent else call(holder.name, task=order)

    def _help(self) -> str:
        usages = (
            f"  {' '.join([name, *(f'{argument}=...' for argument in held.signature.names)])}"
            for name, (_, held) in self._offers.items()
        )
        return "\n".join(["(scripted) No model is configured, so you choose the calls. Type one of:", *usages])


def _retold(result: Json) -> str:
    match result:
        case str():
            return result
        case {"summary": str(summary), "work": _}:
            return summary
        case {"status": str(status), "duplicate": duplicate}:
            again = " That key was already taken, so nothing new was sent." * (duplicate and status != "conflict")
            return f"The ledger says: {status.replace('_', ' ')}.{again} {result.get('reason') or ''}".strip()
    return json.dumps(result, ensure_ascii=False)


def _arguments(held: Capability, words: list[str]) -> JsonObject:
    given = dict(word.split("=", 1) for word in words)
    kinds = held.spec.parameters.get("properties", {})
    return {name: text if kinds.get(name, {}).get("type") == "string" else _value(text) for name, text in given.items()}


def _value(text: str) -> Json:
    try:
        return json.loads(text)
    except ValueError:
        return text
