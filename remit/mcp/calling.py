"""A server's tool as a read or an effect, and what each kind of failure means for it."""

import asyncio
from contextlib import AsyncExitStack
from datetime import timedelta
from typing import NamedTuple, cast

from mcp import types

from remit.agents.tools import Tool
from remit.core import nested
from remit.core.context import Context, Delivery
from remit.core.data import Json, JsonObject
from remit.errors import InvalidInput, NotAllowed
from remit.ledger.answers import Refused, TryLater
from remit.ledger.effects import Effect
from remit.mcp import paths
from remit.mcp.link import Link, Lost
from remit.mcp.options import McpEffect
from remit.mcp.results import all_of, error_of, value_of
from remit.mcp.routing import Routes
from remit.mcp.sessions import Sessions
from remit.mcp.translating import SchemaSignature
from remit.mcp.verdicts import verdict_on

_HOOKS = ("prepare", "before_send", "reconcile", "statement")
_OWN_OPTIONS = ("tool", "when", "required", "refused", "provider", "interpret", "idempotency_argument", *_HOOKS)
_KEY_IN_META = "remit/idempotency-key"


class Read(NamedTuple):
    sessions: Sessions
    tool: types.Tool
    routes: Routes | None
    """For a generic tool."""
    timeout: timedelta

    async def call(self, arguments: JsonObject, caller: Context | Delivery | None) -> types.CallToolResult:
        arguments = self.routes.read(arguments) if self.routes else arguments
        async with self.sessions.of(caller) as link:
            try:
                result = await link.call(self.tool.name, arguments)
            except Lost as error:
                raise TryLater(str(error)) from None
        if result.is_error:
            raise Refused(link.said(error_of(result)) or "The tool failed, with no reason given.")
        return result

    async def for_code(self, arguments: JsonObject, caller: Context | Delivery | None) -> Json:
        """For users' own code, which no activity retries: it gets one more go on a new connection."""
        async with asyncio.timeout(self.timeout.total_seconds()):
            try:
                return value_of(await self.call(arguments, caller))
            except TryLater:
                return value_of(await self.call(arguments, caller))

    def as_tool(self, name: str) -> Tool:
        signature = SchemaSignature(_owner(self.sessions, self.tool), self.tool.input_schema)

        async def for_caller(ctx: Context, /, **arguments: Json) -> Json:
            try:
                return all_of(await self.call(signature.for_server(arguments), ctx))
            except NotAllowed as error:
                raise Refused(str(error)) from None

        async def for_anyone(**arguments: Json) -> Json:
            return await for_caller(Context(), **arguments)

        description = _description(self.tool) + (f"\n{self.routes.summary}" if self.routes else "")
        function = for_caller if self.sessions.per_caller else for_anyone
        made = Tool(function, name=name, description=description, signature=signature)
        made.timeout = self.timeout
        return made


def _owner(sessions: Sessions, tool: types.Tool) -> str:
    return f"The tool {tool.name!r} of {sessions.endpoint.title}"


def _description(tool: types.Tool) -> str:
    return tool.description or tool.title or tool.name


def as_effect(sessions: Sessions, tool: types.Tool, name: str, timeout: timedelta, options: McpEffect) -> Effect:
    owner, slot = _owner(sessions, tool), options.idempotency_argument
    names = SchemaSignature(owner, tool.input_schema).names
    options = paths.for_ledger(options, names)
    signature = SchemaSignature(owner, tool.input_schema, [*options.when, *filter(None, [slot])], options.required)
    if inner := [path for path in options.when if path not in names]:
        raise InvalidInput(f'{owner} is given when={{"{inner[0]}": ...}}. Name an argument, not a path inside one.')

    async def send(delivery: Delivery, /, **arguments: Json) -> Json:
        given = signature.for_server(arguments) | dict(options.when)
        if slot:
            key = delivery.idempotency_key
            given = given | {slot: key} if slot in names else nested.placed(given, slot, key)
        meta = cast(types.RequestParamsMeta, {_KEY_IN_META: delivery.idempotency_key})
        async with AsyncExitStack() as held:
            # Half, so that a slow restart or a slow lookup cannot push the send past the attempt's deadline.
            link = await _ready(held, sessions, delivery, made.timeout.total_seconds() / 2)
            result = await link.call(tool.name, given, meta)
        return await verdict_on(result, tool.name, options, link.said)

    chosen = ", ".join(f"{argument}={value}" for argument, value in options.when.items())
    described = f"Does what {tool.name} does with {chosen}." if chosen else _description(tool)
    shared = {option: v for option, v in vars(options).items() if v is not None and option not in _OWN_OPTIONS}
    # The ledger checks names against the signature, which knows only where a path begins.
    shared["ignore"] = [path if path in names else path.partition(".")[0] for path in options.ignore]
    shared = {"key": None, "timeout": timeout, "description": described} | shared
    made = Effect(send, name=name, signature=signature, **shared)
    made.ignore = frozenset(options.ignore)
    for hook in _HOOKS:
        if function := getattr(options, hook):
            getattr(made, hook)(function)
    return made


async def _ready(held: AsyncExitStack, sessions: Sessions, delivery: Delivery, seconds: float) -> Link:
    until = asyncio.get_running_loop().time() + seconds
    try:
        async with asyncio.timeout_at(until):
            link = await held.enter_async_context(sessions.of(delivery))
    except TimeoutError:
        raise TryLater(f"The headers function of {sessions.endpoint.title} took over {seconds:g} s.") from None
    await link.confirm(round(until - asyncio.get_running_loop().time(), 1))
    return link
