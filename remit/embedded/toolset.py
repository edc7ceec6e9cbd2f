"""A team's effects and reads as tools for an agent that is not Remit's: what the adapters and `remit mcp` share."""

import asyncio
import json
from collections.abc import AsyncIterable, Collection, Iterator, Mapping
from concurrent.futures import Future
from dataclasses import dataclass
from itertools import islice

from remit.agents.agent import CHECK_LEDGER
from remit.agents.schemas import slimmed
from remit.agents.team import Roster, Team
from remit.agents.tools import Tool
from remit.core import limits
from remit.core.callables import first_of
from remit.core.capability import Capability, ToolSpec
from remit.core.context import Context
from remit.core.converting import Conversion
from remit.core.data import Json, JsonObject, clip, well_formed
from remit.core.logs import describe, log
from remit.embedded import BlockingLedger, Ledger, parts_of
from remit.embedded.parts import Parts
from remit.errors import InvalidInput
from remit.ledger.answers import Refused, TryLater
from remit.ledger.canonical import tidy
from remit.ledger.effects import Write
from remit.ledger.outcomes import Outcome, refusal
from remit.ledger.store import operations, queries
from remit.models.schemas import portable

_MEMBERS = limits.RESULT_CHARS
"""No result with more members than this could fit, so the rest is never read."""

_CHECK_LEDGER = ToolSpec(
    name=CHECK_LEDGER,
    description="List this customer's actions that are already decided or done, each with its status as it is now.",
    parameters={
        "type": "object",
        "properties": {"key": {"type": "string", "description": "Part of a business key, such as an order id."}},
        "additionalProperties": False,
    },
)


@dataclass(frozen=True, kw_only=True)
class Asker:
    """Who is calling. None of it comes from a model."""

    principal: str | None = None
    tenant: str | None = None
    request_id: str | None = None
    asked_by: str | None = None
    """The name of their token."""
    effects: Collection[str] | None = None
    """The only effects that they may hear of."""


@dataclass(frozen=True)
class Answer:
    value: Json
    """An `Outcome`, if the tool is a write."""
    failed: bool = False

    @property
    def text(self) -> str:
        text = self.value if isinstance(self.value, str) else json.dumps(self.value, ensure_ascii=False)
        return text if isinstance(self.value, Outcome) else limits.bounded(text)


class Toolset:
    def __init__(self, ledger: Ledger | BlockingLedger) -> None:
        if not isinstance(ledger, Ledger | BlockingLedger):
            raise InvalidInput("Tools come from an open Ledger, as in: async with remit.Ledger(team) as ledger.")
        self._ledger = ledger
        self.team: Team = self._parts.team
        self.writes: Mapping[str, Write] = self._parts.catalog.writes
        self._reads = Roster.of(self.team).reads

    @property
    def _parts(self) -> Parts:
        """Asked for each time, so that a ledger which has closed says so."""
        return parts_of(self._ledger)

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys([*self.writes, *self._reads, CHECK_LEDGER]))

    def spec(self, name: str) -> ToolSpec:
        """With a schema that every model provider accepts. Arguments are still checked against the original."""
        if name == CHECK_LEDGER:
            return _CHECK_LEDGER
        if name not in self.names:
            raise InvalidInput(f'Team "{self.team.name}" has no tool {name!r}. It has: {", ".join(self.names)}.')
        held: Capability = self.writes.get(name) or self._reads[name]
        parameters = json.loads(json.dumps(portable(slimmed(held.spec.parameters))))
        return ToolSpec(name=name, description=held.description, parameters=parameters)

    async def call(self, name: str, arguments: Json, asker: Asker) -> Answer:
        """From any event loop. Whatever is wrong with the arguments is in the answer, for the model to correct."""
        if asyncio.get_running_loop() is self._parts.loop:
            return await self._call(name, arguments, asker)
        return await asyncio.wrap_future(self.start(name, arguments, asker))

    def start(self, name: str, arguments: Json, asker: Asker) -> Future[Answer]:
        """The same, from any other thread."""
        loop = self._parts.loop
        return asyncio.run_coroutine_threadsafe(self._call(name, arguments, asker), loop)

    async def _call(self, name: str, arguments: Json, asker: Asker) -> Answer:
        context = self._parts.context(principal=asker.principal, tenant=asker.tenant)
        try:
            if not isinstance(arguments, dict):
                raise InvalidInput("Invalid arguments. Give one JSON object, with each argument by name.")
            limits.check_size("arguments", arguments, limits.ARGUMENT_CHARS)
        except InvalidInput as error:
            return Answer(refusal(str(error)) if name in self.writes else str(error), failed=True)
        if name in self.writes:
            outcome = await self._parts.request(
                name,
                arguments,
                principal=asker.principal,
                tenant=asker.tenant,
                request_id=asker.request_id,
                asked_by=asker.asked_by,
            )
            return Answer(outcome, failed=outcome.status in ("failed", "rejected", "conflict"))
        if name == CHECK_LEDGER:
            return await self._check_ledger(arguments, asker)
        return await self._read(self._reads[name], arguments, context)

    async def _check_ledger(self, arguments: JsonObject, asker: Asker) -> Answer:
        if arguments.keys() - {"key"}:
            return Answer('Invalid arguments. The only one is "key".', failed=True)
        if asker.principal is None:
            # An empty list would read as "nothing was done".
            return Answer("The ledger cannot be shown, because this caller acts for no principal.", failed=True)
        db, text, found = self._parts.db, tidy(well_formed(str(arguments.get("key") or ""))), []
        for op in await queries.visible_to(db, asker.principal, None, "", text, tenant=asker.tenant):
            if op.team == self.team.name and (asker.effects is None or op.effect in asker.effects):
                outcome = await operations.outcome(db, op)
                del outcome["duplicate"]
                found.append({"effect": op.effect, "payload": op.payload, **outcome})
        return Answer({"operations": found})

    async def _read(self, tool: Tool, arguments: JsonObject, context: Context) -> Answer:
        invoke = self._parts.catalog.invokers[tool.name]
        first = [context] * tool.takes_first
        try:
            async with asyncio.timeout(tool.timeout.total_seconds()) as limit:
                value = await invoke(_run, tool, first, vars(tool.signature.parse(arguments)))
                if isinstance(value, AsyncIterable):
                    value = await first_of(value, _MEMBERS)
                return Answer(await invoke(_converted, value))
        except (Refused, TryLater, InvalidInput) as error:
            return Answer(clip(well_formed(str(error)), 2_000) or type(error).__name__, failed=True)
        except Exception as error:
            log.warning("tool_failed", tool=tool.name, error=type(error).__name__)
            late = f"It did not answer within {tool.timeout.total_seconds():g} s."
            return Answer(late if limit.expired() else describe(error), failed=True)


def _run(tool: Tool, first: list[object], arguments: Mapping[str, object]) -> object:
    """A cursor or a generator is read in the thread that made it."""
    return _listed(tool.function(*first, **arguments))


def _listed(value: object) -> object:
    return list(islice(value, _MEMBERS)) if isinstance(value, Iterator) else value


def _converted(value: object) -> Json:
    return Conversion(_listed(value), members=_MEMBERS, chars=limits.FLOW_STEP_CHARS).data
