"""Playing the customer, the approvers and the provider of a case, through the client that a real one would use."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime

from remit.cases import Act, Record, Request, key_matches
from remit.client import Client
from remit.client.operator import connections_of
from remit.client.requests import request_as
from remit.core.data import JsonObject
from remit.errors import Conflict
from remit.ledger.operator import done_outside
from remit.ledger.records import Operation
from remit.protocol.steps import Scope

_WANTED = {
    "confirm": "awaiting confirmation",
    "approve": "awaiting approval",
    "reject": "awaiting approval",
    "settle": "pending",
}


def targets(act: Act, operations: Sequence[Operation]) -> list[Operation]:
    named = [op for op in operations if key_matches(op.key, act.key)]
    if act.verb == "confirm":
        return [op for op in named if op.status == "awaiting_confirmation"]
    if act.verb != "settle":
        return [op for op in named if op.status == "awaiting_approval" and op.gate]
    # The provider may also speak of what is done: to say so again, or to reverse it.
    return [op for op in named if op.pending] or [op for op in named if op.ref and op.status == "succeeded"]


def missed(act: Act, operations: Sequence[Operation]) -> str:
    held = "; ".join(f"{op.key} {op.status}" for op in operations[:3]) or "nothing"
    return f'The step "{act}" found nothing {_WANTED[act.verb]}. The ledger held {held}.'


async def ask(client: Client, team: str, step: Request | Record, scope: Scope, request_id: str) -> JsonObject:
    """Not `client.request` or `client.record`, because an evaluation names a trial's ledger in the scope."""
    outside = None
    if isinstance(step, Record):
        outside = done_outside(datetime.now(UTC), "operator", "The case says so.", step.ref, None)
    connections = connections_of(client)
    return await request_as(connections, team, step.effect, step.arguments, scope, request_id, outside=outside)


async def perform(client: Client, act: Act, operations: Sequence[Operation]) -> None:
    for op in operations:
        # An expiry, or the act on its decision, may have come first.
        with suppress(Conflict):
            await _perform(client, act, op)


async def _perform(client: Client, act: Act, op: Operation) -> None:
    groups, quorum = (op.gate.groups, op.gate.quorum) if op.gate else ((), 1)
    if act.verb == "confirm":
        await client.confirm(
            op.id, payload_hash=op.payload_hash, principal=op.principal or "", agreed=act.agreed, tenant=op.tenant
        )
    elif act.verb == "approve":
        for voter in range(1, quorum + 1):
            await client.approve(
                op.id, by=f"approver-{voter}", payload_hash=op.payload_hash, groups=groups, reason=act.reason
            )
    elif act.verb == "reject":
        await client.reject(op.id, by="approver-1", payload_hash=op.payload_hash, groups=groups, reason=act.reason)
    else:
        await client.settle(
            effect=op.effect,
            ref=op.ref or "",
            happened=act.happened,
            at=datetime.now(UTC),
            reason=act.reason,
            tenant=op.tenant,
        )
