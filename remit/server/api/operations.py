"""Reading the ledger, and acting on it. Whoever owns the token is on record, whatever the body says."""

import asyncio
from typing import Literal

from fastapi import APIRouter
from pydantic import AliasChoices, Field, StrictBool

from remit.core import ids
from remit.core.data import Data, Json, JsonObject
from remit.errors import Conflict, InvalidInput, Unavailable
from remit.ledger.records import Audit, Operation
from remit.ledger.store import queries
from remit.server.access import Decider, Identity, Operator, Reader
from remit.server.api.paging import Page, Paged
from remit.server.hub import Hub, Shared

router = APIRouter(tags=["Operations"])

_EDIT_SECONDS = 60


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
    payload_hash: str | None = None


class Sending(Data):
    paused: bool


async def _groups(hub: Hub, caller: Identity, operation_id: str) -> tuple[str, ...]:
    if not caller.token.by_link:
        return caller.token.groups
    operation = (await hub.client.audit(operation_id)).operation
    if operation.decision_id:
        operation = (await hub.client.audit(operation.decision_id)).operation
    return operation.gate.groups if operation.gate else ()


@router.get("/operations")
async def list_operations(
    hub: Shared,
    _: Reader,
    window: Paged,
    state: str = "",
    key: str = "",
    key_prefix: str = "",
    team: str = "",
    conversation_id: str = "",
    order: Literal["oldest", "newest"] = "oldest",
) -> Page[Operation]:
    """An empty filter is no filter."""
    if conversation_id and not team:
        raise InvalidInput("A conversation id is unique only within its team. Give team too.")
    found = await queries.listed(
        hub.db,
        state=state or None,
        key=key or None,
        key_prefix=key_prefix or None,
        team=None if conversation_id else team or None,
        conversation=ids.conversation_key(team, conversation_id) if conversation_id else None,
        newest_first=order == "newest",
        after=window.after,
        limit=window.fetch,
    )
    return window.page(found, lambda operation: operation.id)


@router.get("/operations/{id}")
async def get_operation(hub: Shared, _: Reader, id: str) -> Operation:
    return (await hub.client.audit(id)).operation


@router.get("/operations/{id}/audit")
async def audit_operation(hub: Shared, _: Reader, id: str) -> Audit:
    """The operation with its events, attempts and human acts."""
    return await hub.client.audit(id)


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


@router.post("/operations/{id}/edit")
async def edit(hub: Shared, caller: Decider, id: str, body: Change) -> JsonObject:
    """Replace a waiting operation with a changed one, which passes every check again. Gives the new one's outcome."""
    old = (await hub.client.audit(id)).operation
    # An edit that is too late is refused by the client at once, worker or no worker.
    if old.state == "proposed" and old.payload_hash == body.payload_hash:
        await hub.need_worker(old.team)
    groups = await _groups(hub, caller, id)
    try:
        async with asyncio.timeout(_EDIT_SECONDS):
            return await hub.client.edit(
                id, body.payload, by=caller.name, payload_hash=body.payload_hash, groups=groups, reason=body.reason
            )
    except TimeoutError:
        raise Unavailable(f"No worker has finished the edit, though one still may. Read {id} again.") from None


@router.post("/operations/{id}/resolve")
async def resolve(hub: Shared, caller: Decider, id: str, body: Resolution) -> Operation:
    """Settle an unknown outcome from what the provider shows. If it did not happen, its key is freed."""
    if body.payload_hash not in (None, (await hub.client.audit(id)).operation.payload_hash):
        raise Conflict(f"That hash is not of the payload of {id}. Read the operation again before deciding.")
    return await hub.client.resolve(id, happened=body.happened, by=caller.name, reason=body.reason, result=body.result)


@router.post("/operations/{id}/cancel")
async def cancel_operation(hub: Shared, caller: Operator, id: str, body: Reasoned) -> Operation:
    """Withdraw an operation that has not been sent, and free its key."""
    return await hub.client.cancel_operation(id, by=caller.name, reason=body.reason)


@router.post("/operations/{id}/reopen")
async def reopen(hub: Shared, caller: Operator, id: str, body: Reasoned) -> Operation:
    """Free a key that a rejection holds, or thaw one that a contradicting result froze."""
    return await hub.client.reopen(id, by=caller.name, reason=body.reason)


@router.get("/sending")
async def get_sending(hub: Shared, _: Reader) -> Sending:
    return Sending(paused=await queries.paused(hub.db))


@router.post("/sending/pause")
async def pause(hub: Shared, caller: Operator, body: Reasoned) -> Sending:
    """Stop all sending, for every team. Requests are still recorded."""
    await hub.client.pause(by=caller.name, reason=body.reason)
    return Sending(paused=True)


@router.post("/sending/resume")
async def resume(hub: Shared, caller: Operator, body: Reasoned) -> Sending:
    await hub.client.resume(by=caller.name, reason=body.reason)
    return Sending(paused=False)
