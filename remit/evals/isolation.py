"""What keeps trials apart from each other, and away from real providers."""

import asyncio
import copy
import inspect
import json
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar

import aiohttp

from remit.agents.messages import Answer, Message, Prompt
from remit.agents.model import Model
from remit.agents.rebuild import with_agents
from remit.agents.team import Roster, Team
from remit.cases import StandIn
from remit.core.context import Delivery
from remit.core.data import Json
from remit.core.settings import Settings
from remit.core.signature import Function, takes_first
from remit.ledger.answers import Pending, Refused, StillUnknown
from remit.ledger.effects import Effect
from remit.models import Endpoints
from remit.models.address import parse

T = TypeVar("T")

_PREFIX = re.compile(r"[0-9a-f]{16}\|")
_DONE = StandIn(result={"ok": True})


class Ledgers:
    """The trials' ledgers, by the prefix that the worker puts on their keys."""

    def __init__(self) -> None:
        self.stand_ins: dict[str, Mapping[str, StandIn]] = {}

    def bare(self, text: str) -> str:
        return _PREFIX.sub(lambda found: "" if found[0] in self.stand_ins else found[0], text)

    def bare_json(self, value: Json) -> Json:
        return json.loads(self.bare(json.dumps(value)))

    def stand_in(self, key: str, effect: str) -> StandIn | None:
        return self.stand_ins.get(key[: key.find("|") + 1], {}).get(effect)


def with_stand_ins(team: Team, ledgers: Ledgers, *, live: bool) -> Team:
    """A copy in which whatever an effect asks of its provider is replaced. Toolboxes must have been mounted."""
    writes = Roster.of(team).writes.values()
    copies = {id(write): _stood_in(write, ledgers, live) for write in writes if isinstance(write, Effect)}

    def swapped(held: T) -> Any:
        return copies.get(id(held), held)

    # All at once: a team that held an effect beside its copy would have two of one name.
    roster = Roster.of(team)
    agents = {name: replace(a, tools=[swapped(t) for t in a.tools]) for name, a in roster.agents.items()}
    draft = with_agents(team, lambda agent: agent)
    for flow in Roster.of(draft).flows.values():
        flow.uses = tuple(map(swapped, flow.uses))
    object.__setattr__(draft, "effects", tuple(map(swapped, team.effects)))
    object.__setattr__(draft, "tools", tuple(map(swapped, team.tools)))
    return with_agents(draft, lambda agent: agents[agent.name])


def _stood_in(effect: Effect, ledgers: Ledgers, live: bool) -> Effect:
    async def real(function: Function, delivery: Delivery, arguments: Mapping[str, object]) -> Any:
        first = [replace(delivery, key=ledgers.bare(delivery.key))] * takes_first(function, Delivery)
        value = await asyncio.to_thread(lambda: function(*first, **arguments))
        return await value if inspect.isawaitable(value) else value

    async def send(delivery: Delivery, /, **arguments: object) -> Any:
        answer = ledgers.stand_in(delivery.key, effect.name)
        if answer is None and live:
            return await real(effect.function, delivery, arguments)
        answer = answer or _DONE
        if answer.refused is not None:
            raise Refused(answer.refused)
        if answer.pending:
            return Pending(ref=delivery.operation_id)
        return StillUnknown() if answer.unknown else answer.result

    async def reconcile(delivery: Delivery, /, **arguments: object) -> Any:
        if live and effect.reconciler and ledgers.stand_in(delivery.key, effect.name) is None:
            return await real(effect.reconciler, delivery, arguments)
        return StillUnknown()

    async def before_send(delivery: Delivery, /, **arguments: object) -> None:
        if live and effect.last_look and ledgers.stand_in(delivery.key, effect.name) is None:
            await real(effect.last_look, delivery, arguments)

    stood_in = copy.copy(effect)
    stood_in.last_look = effect.last_look and before_send
    stood_in.function, stood_in.takes_first = send, True
    stood_in.reconciler = effect.reconciler and reconcile
    return stood_in


class Screened(Endpoints):
    """Shows a model its keys as production would, and notices when the model is a script."""

    def __init__(self, settings: Settings, ledgers: Ledgers) -> None:
        super().__init__(settings=settings)
        self._ledgers = ledgers
        self._usual = settings.openai_base_url
        self._asked: set[str | None] = set()
        self._named_scripted = False

    async def ask(self, model: Model, prompt: Prompt, on_text: Callable[[str], None] | None = None) -> Answer:
        messages = [self._bare(message) for message in prompt.messages]
        answer = await super().ask(model, replace(prompt, messages=messages), on_text)
        self._asked.add(model.base_url or self._usual)
        self._named_scripted |= "scripted" in model.name.lower()
        return answer

    def _bare(self, message: Message) -> Message:
        text = self._ledgers.bare(message.text)
        return message if text == message.text else Message.model_validate(message.model_dump() | {"text": text})

    async def scripted(self) -> bool:
        """Whether any server that answered is a scripted one, whatever model it was asked for."""
        return self._named_scripted or any([await _labelled(url) for url in self._asked if url])


async def _labelled(base_url: str) -> bool:
    """A scripted server labels every response, even to a request with no credentials that costs nothing."""
    address = parse(base_url)
    if address is None or address.openai or address.azure:
        return False
    with suppress(aiohttp.ClientError, TimeoutError):
        async with (
            aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=30, connect=3)) as session,
            session.get(f"{address.url}/models", allow_redirects=False) as response,
        ):
            return response.headers.get("x-remit-model") == "scripted"
    return False
