"""Reading the ledger, and acting on it. Whoever owns the token is on record, whatever the body says."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from datetime import datetime
from functools import partial
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query, Response
from fastapi.responses import StreamingResponse
from pydantic import AliasChoices, BeforeValidator, Field, StrictBool

from remit.books.export import as_csv
from remit.core.data import Data, Json, JsonObject
from remit.errors import Conflict, InvalidInput, NotAllowed, Unavailable
from remit.ledger.records import Audit, Operation
from remit.ledger.store import queries
from remit.server import reading
from remit.server.access import Application, Decider, Identity, Operator, Reader, ReaderOrSender
from remit.server.api import outcomes
from remit.server.api.attachments import key_of
from remit.server.api.paging import Page, Paged
from remit.server.hub import Hub, Shared
from remit.server.inputs import ForTenant, Strict, TenantQuery, zoned

router = APIRouter(tags=["Operations"])

_EDIT_SECONDS = 60
_EXPORT_ROWS = 500
_List = Callable[..., Awaitable[list[Operation]]]
_Time = Annotated[datetime | None, BeforeValidator(lambda given: given or None)]


class Vote(Data):
    payload_hash: str
    reason: str | None = None


class Rejection(Data):
    payload_hash: str | None = None
    reason: str | None = None


class Change(Vote):
    payload: JsonObject = Field(
        validation_alias=AliasChoices("payload", "changes", "arguments"),
        description="The new payload, whole or only the arguments that change.",
    )


class Reasoned(Data):
    reason: str = Field(validation_alias=AliasChoices("reason", "note"))


class Resolution(Reasoned):
    happened: StrictBool
    result: Json = None
    ref: str | None = None
    payload_hash: str | None = None


class Answer(ForTenant, Strict):
    payload_hash: str
    principal: str
    agreed: StrictBool


async def _groups(hub: Hub, caller: Identity, operation_id: str) -> tuple[str, ...]:
    """The groups in which the caller votes. Raises if the operation is out of reach."""
    gate = (await reading.whole(hub.db, caller.token, operation_id)).gate
    return gate.groups if gate and caller.token.by_link else caller.token.groups


async def _listing(
    hub: Shared,
    caller: ReaderOrSender,
    state: str = "",
    key: str = "",
    key_prefix: str = "",
    team: str = "",
    conversation_id: Annotated[str, Query(description="A conversation, or a request's `thread_id`.")] = "",
    tenant: TenantQuery = "",
    principal: str = "",
    effect: str = "",
    ref: str = "",
    since: Annotated[_Time, Query(description="From this time. One with no zone is UTC.")] = None,
    until: Annotated[_Time, Query(description="Up to, and not including, this time.")] = None,
    order: Literal["oldest", "newest"] = "oldest",
) -> _List:
    if conversation_id and not team:
        raise InvalidInput("A conversation id is unique only within its team. Give team too.")
    reach, since, until = caller.token.within(tenant or None), zoned(since), zoned(until)
    if since and until and since > until:
        raise InvalidInput("The range is empty: since must come before until. Swap them.")
    return partial(
        reading.operations,
        hub.db,
        reach,
        state=state or None,
        key=key or None,
        key_prefix=key_prefix or None,
        team=None if conversation_id else team or None,
        conversation=key_of(team, conversation_id, reach.tenant) if conversation_id else None,
        principal=principal or None,
        effect=effect or None,
        ref=ref or None,
        since=since,
        until=until,
        asked_by=None if caller.may("read") else caller.name,
        newest_first=order == "newest",
    )


Listing = Annotated[_List, Depends(_listing)]


@router.get("/operations")
async def list_operations(listed: Listing, window: Paged) -> Page[Operation]:
    """An empty filter is no filter. A client is shown the operations that it asked for."""
    return window.page(await listed(after=window.after, limit=window.fetch), lambda operation: operation.id)


@router.get("/operations.csv", response_class=Response, responses={200: {"content": {"text/csv": {}}}})
async def export_operations(
    listed: Listing,
    arguments: Annotated[str, Query(description="Payload fields that get a column each, with commas between.")] = "",
) -> Response:
    """Every operation that the filters match. If the export fails midway, the connection is cut."""
    columns = [name.strip() for name in arguments.split(",") if name.strip()]
    first = await listed(after=None, limit=_EXPORT_ROWS)

    async def pages() -> AsyncIterator[str]:
        page = first
        yield as_csv(page, arguments=columns)
        while len(page) == _EXPORT_ROWS:
            page = await listed(after=page[-1].id, limit=_EXPORT_ROWS)
            yield as_csv(page, header=False, arguments=columns)

    return StreamingResponse(pages(), 200, {"Content-Disposition": 'attachment; filename="operations.csv"'}, "text/csv")


@router.get("/operations/{id}")
async def get_operation(hub: Shared, caller: ReaderOrSender, id: str) -> Operation:
    """A client may read one that it asked for."""
    if not caller.may("read") and not await queries.was_asked_by(hub.db, id, caller.name):
        raise NotAllowed("A client reads only the operations that it asked for. Use a viewer's token.")
    return (await reading.audit(hub.db, caller.token, id)).operation


@router.get("/operations/{id}/audit")
async def audit_operation(hub: Shared, caller: Reader, id: str) -> Audit:
    """The operation with its events, attempts and human acts."""
    return await reading.audit(hub.db, caller.token, id)


@router.post("/operations/{id}/confirm")
async def confirm(hub: Shared, caller: Application, id: str, body: Answer) -> Operation:
    """The customer's own answer to the question that they were shown. Never send it on a model's word."""
    await reading.whole(hub.db, caller.token.within(body.tenant), id)
    return await hub.client.confirm(id, payload_hash=body.payload_hash, principal=body.principal, agreed=body.agreed)


@router.post("/operations/{id}/approve")
async def approve(hub: Shared, caller: Decider, id: str, body: Vote) -> Operation:
    """Vote for the payload that you saw. Another hash, or a vote that is over, gives 409."""
    groups = await _groups(hub, caller, id)
    return await hub.client.approve(
        id, by=caller.name, payload_hash=body.payload_hash, groups=groups, reason=body.reason
    )


@router.post("/operations/{id}/reject")
async def reject(hub: Shared, caller: Decider, id: str, body: Rejection) -> Operation:
    """One rejection ends the vote, and holds the key until it is reopened."""
    groups = await _groups(hub, caller, id)
    return await hub.client.reject(
        id, by=caller.name, payload_hash=body.payload_hash, groups=groups, reason=body.reason
    )


@router.post("/operations/{id}/edit", **outcomes.DOCUMENTED)
async def edit(hub: Shared, caller: Decider, id: str, body: Change) -> Response:
    """Replace a waiting operation with a changed one, which passes every check again. Gives the new one's outcome."""
    groups = await _groups(hub, caller, id)
    old = (await hub.client.audit(id)).operation
    # An edit that is too late is refused by the client at once, worker or no worker.
    if old.state == "proposed" and old.payload_hash == body.payload_hash:
        await hub.need_worker(old.team)
    try:
        async with asyncio.timeout(_EDIT_SECONDS):
            outcome = await hub.client.edit(
                id, body.payload, by=caller.name, payload_hash=body.payload_hash, groups=groups, reason=body.reason
            )
    except TimeoutError:
        raise Unavailable(f"No worker has finished the edit, though one still may. Read {id} again.") from None
    return outcomes.answer(outcome, strict=False)


@router.post("/operations/{id}/resolve")
async def resolve(hub: Shared, caller: Decider, id: str, body: Resolution) -> Operation:
    """Settle an unknown outcome from what the provider shows. If it did not happen, its key is freed."""
    operation = (await reading.audit(hub.db, caller.token, id)).operation
    if body.payload_hash not in (None, operation.payload_hash):
        raise Conflict(f"That hash is not of the payload of {id}. Read the operation again before deciding.")
    return await hub.client.resolve(
        id, happened=body.happened, by=caller.name, reason=body.reason, result=body.result, ref=body.ref
    )


@router.post("/operations/{id}/cancel")
async def cancel_operation(hub: Shared, caller: Operator, id: str, body: Reasoned) -> Operation:
    """Withdraw an operation that has not been sent, and free its key."""
    await reading.whole(hub.db, caller.token, id)
    return await hub.client.cancel_operation(id, by=caller.name, reason=body.reason)


@router.post("/operations/{id}/reopen")
async def reopen(hub: Shared, caller: Operator, id: str, body: Reasoned) -> Operation:
    """Free a key that a rejection holds, or thaw one that a contradicting result froze."""
    await reading.whole(hub.db, caller.token, id)
    return await hub.client.reopen(id, by=caller.name, reason=body.reason)
