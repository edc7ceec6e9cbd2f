"""A server's tool as a read or an effect, and what each kind of failure means for it."""

import asyncio
import re
from datetime import timedelta
from typing import cast

from mcp import types

from remit.agents.tools import Tool
from remit.core.context import Delivery
from remit.core.data import Json, JsonObject
from remit.ledger.answers import Refused, StillUnknown, TryLater
from remit.ledger.effects import Effect
from remit.mcp.link import Link, Lost
from remit.mcp.options import McpEffect
from remit.mcp.results import all_of, error_of, text_of, value_of
from remit.mcp.translating import SchemaSignature

_OWN_OPTIONS = ("refused", "idempotency_argument", "prepare", "reconcile")
_KEY_IN_META = "remit/idempotency-key"


async def _read(link: Link, name: str, arguments: JsonObject) -> types.CallToolResult:
    try:
        result = await link.call(name, arguments)
    except Lost as error:
        raise TryLater(str(error)) from None
    if result.is_error:
        raise Refused(link.said(error_of(result)) or "The tool failed, with no reason given.")
    return result


async def read_within(link: Link, name: str, arguments: JsonObject, timeout: timedelta) -> Json:
    """For users' own code, which no activity retries: it gets one more go on a new connection."""
    async with asyncio.timeout(timeout.total_seconds()):
        try:
            return value_of(await _read(link, name, arguments))
        except TryLater:
            return value_of(await _read(link, name, arguments))


def _owner(link: Link, tool: types.Tool) -> str:
    return f"The tool {tool.name!r} of {link.endpoint.title}"


def _description(tool: types.Tool) -> str:
    return tool.description or tool.title or tool.name


def as_read(link: Link, tool: types.Tool, name: str, timeout: timedelta) -> Tool:
    signature = SchemaSignature(_owner(link, tool), tool.input_schema)

    async def read(**arguments: Json) -> Json:
        return all_of(await _read(link, tool.name, signature.for_server(arguments)))

    made = Tool(read, name=name, description=_description(tool), signature=signature)
    made.timeout = timeout
    return made


def as_effect(link: Link, tool: types.Tool, name: str, timeout: timedelta, options: McpEffect) -> Effect:
    signature = SchemaSignature(_owner(link, tool), tool.input_schema, options.idempotency_argument)

    async def send(delivery: Delivery, /, **arguments: Json) -> Json:
        # Half, so that a slow restart cannot push the send past the attempt's deadline.
        await link.confirm(made.timeout.total_seconds() / 2)
        given = signature.for_server(arguments)
        if options.idempotency_argument:
            given[options.idempotency_argument] = delivery.idempotency_key
        meta = cast(types.RequestParamsMeta, {_KEY_IN_META: delivery.idempotency_key})
        result = await link.call(tool.name, given, meta)
        if not result.is_error:
            return all_of(result)
        # Servers report every exception alike, also one raised after the money has moved.
        said = error_of(result)
        if options.refused and re.search(options.refused, text_of(result)):
            raise Refused(link.said(said))
        return StillUnknown(
            f"The server reported an error, which does not show that nothing happened: {link.said(said)}"
        )

    shared = {option: v for option, v in vars(options).items() if v is not None and option not in _OWN_OPTIONS}
    shared = {"key": None, "timeout": timeout} | shared
    made = Effect(send, name=name, description=_description(tool), signature=signature, **shared)
    if options.prepare:
        made.prepare(options.prepare)
    if options.reconcile:
        made.reconcile(options.reconcile)
    return made
