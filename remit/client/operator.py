"""The operator's half of the client. It needs only Postgres, and every act records who, when and why."""

from collections.abc import Collection

from remit.client.connections import Connections
from remit.core import ids, limits
from remit.core.data import clip, jsonable
from remit.errors import InvalidInput
from remit.ledger.records import Audit, Escalation, Operation
from remit.ledger.store import admin, approvals, escalations, queries

_REASON_CHARS = 2_000


def check_person(by: str) -> str:
    """Spelled one way, or "ann" and "ann " would be two votes."""
    return limits.check_id("name of the person (by=)", by).strip()


def check_reason(reason: str | None) -> str | None:
    if reason is not None and len(reason) > _REASON_CHARS:
        raise InvalidInput(f'The reason "{clip(reason, 30)}" is over the limit of {_REASON_CHARS:,} characters.')
    return reason if reason and reason.strip() else None


def check_groups(groups: Collection[str]) -> tuple[str, ...]:
    return (groups,) if isinstance(groups, str) else tuple(groups)


def required_reason(reason: str) -> str:
    if not (checked := check_reason(reason)):
        raise InvalidInput("Give a reason. It goes on the record beside your name.")
    return checked


def _page(limit: int) -> int:
    if not 1 <= limit <= 10_000:
        raise InvalidInput(f"The limit is {limit}. Use 1 to 10,000, and after= for the next page.")
    return limit


class Operator:
    def __init__(self, connections: Connections) -> None:
        self._connections = connections
        self._db = connections.db

    async def operations(
        self,
        *,
        key: str | None = None,
        state: str | None = None,
        team: str | None = None,
        conversation_id: str | None = None,
        after: str | None = None,
        limit: int = 1_000,
    ) -> list[Operation]:
        """Oldest first. For the next page, pass the last one's id as `after`.

        `state` is a state or a status: "succeeded" and "failed" include what was reconciled to be so.
        """
        if conversation_id is not None and team is None:
            raise InvalidInput("A conversation id is unique only within its team. Give team= too.")
        if team is not None and conversation_id is not None:
            asked_in = ids.conversation_key(team, conversation_id)
            return await queries.listed(
                self._db, key=key, state=state, conversation=asked_in, after=after, limit=_page(limit)
            )
        return await queries.listed(self._db, key=key, state=state, team=team, after=after, limit=_page(limit))

    async def audit(self, operation_id: str) -> Audit:
        """An operation with its events, attempts and human acts."""
        return await queries.audit(self._db, operation_id)

    async def approve(
        self, operation_id: str, *, by: str, payload_hash: str, groups: Collection[str] = (), reason: str | None = None
    ) -> Operation:
        """Vote for the payload that you saw. Raises `Conflict` for another hash, or once the vote is over."""
        if not isinstance(payload_hash, str):
            raise InvalidInput("An approval names what it approves. Pass the operation's payload_hash.")
        return await approvals.approve(
            self._db,
            operation_id,
            by=check_person(by),
            payload_hash=payload_hash,
            groups=check_groups(groups),
            reason=check_reason(reason),
        )

    async def reject(
        self,
        operation_id: str,
        *,
        by: str,
        reason: str | None = None,
        payload_hash: str | None = None,
        groups: Collection[str] = (),
    ) -> Operation:
        """One rejection ends the vote, and holds the key until `reopen`."""
        return await approvals.reject(
            self._db,
            operation_id,
            by=check_person(by),
            payload_hash=payload_hash,
            groups=check_groups(groups),
            reason=check_reason(reason),
        )

    async def resolve(
        self, operation_id: str, *, happened: bool, by: str, reason: str, result: object = None
    ) -> Operation:
        """Settle an unknown or contradicted outcome from what the provider shows.

        If it did not happen, its key is freed. Overruling a contradicted record returns the operation that corrects it.
        """
        if not isinstance(happened, bool):
            raise InvalidInput("happened= must be True or False.")
        return await admin.resolve(
            self._db,
            operation_id,
            happened=happened,
            by=check_person(by),
            reason=required_reason(reason),
            result=jsonable(result),
        )

    async def reopen(self, operation_id: str, *, by: str, reason: str) -> Operation:
        """Free a key that a rejection holds, or thaw a frozen one without ruling on it, as `resolve` would."""
        return await admin.reopen(self._db, operation_id, by=check_person(by), reason=required_reason(reason))

    async def cancel_operation(self, operation_id: str, *, by: str, reason: str) -> Operation:
        """Withdraw an operation that has not been sent, and free its key."""
        return await admin.cancel(self._db, operation_id, by=check_person(by), reason=required_reason(reason))

    async def pause(self, *, by: str, reason: str, restored: bool = False) -> int:
        """Stop all sending, for every team. Requests are still recorded.

        After a restore, pass `restored=True` before any worker starts: every operation that was ready to send
        becomes unknown, since it may have been sent after the backup. Returns how many those are.
        """
        return await admin.pause(
            self._db.patient(), by=check_person(by), reason=required_reason(reason), restored=restored
        )

    async def resume(self, *, by: str, reason: str) -> None:
        await admin.resume(self._db, by=check_person(by), reason=required_reason(reason))

    async def escalations(
        self,
        *,
        team: str | None = None,
        conversation_id: str | None = None,
        closed: bool | None = False,
        after: str | None = None,
        limit: int = 1_000,
    ) -> list[Escalation]:
        """Oldest first: the open ones, or the closed ones, or with `closed=None` all."""
        return await escalations.listed(
            self._db, team=team, conversation_id=conversation_id, closed=closed, after=after, limit=_page(limit)
        )

    async def close_escalation(self, escalation_id: str, *, by: str, reason: str) -> Escalation:
        return await escalations.close(self._db, escalation_id, by=check_person(by), reason=required_reason(reason))


def connections_of(client: Operator) -> Connections:
    return client._connections
