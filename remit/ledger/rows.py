"""The store's rows, frozen and typed. `remit/postgres/migrations` says what each column means."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, Self

from remit.core.context import Delivery
from remit.core.data import Json, JsonObject
from remit.ledger import keys, legacy
from remit.ledger.records import Operation
from remit.ledger.states import SUCCESSES, State, Status, status_of
from remit.ledger.tenancy import plain

Verdict = Literal["new", "duplicate", "conflict", "refused"]


@dataclass(frozen=True, kw_only=True)
class _Row:
    @classmethod
    def of(cls, row: Mapping[str, Any] | Any) -> Self:
        """Columns that a later migration adds are passed over."""
        return cls(**{name: row[name] for name in cls.__dataclass_fields__})


@dataclass(frozen=True, kw_only=True)
class OperationRow(_Row):
    id: str
    number: int
    key: str
    """As it is stored. Show `name`."""
    generation: int
    team: str
    effect: str
    kind: Literal["effect", "decision"]
    payload: JsonObject
    sources: JsonObject | None
    payload_hash: str
    sameness: str
    provider_key: str | None
    principal: str | None
    tenant: str | None
    conversation_id: str | None
    agent: str | None
    run_id: str | None

    state: State
    seq: int
    settled: bool
    reason: str | None
    result: Json
    gate: JsonObject | None
    expires_at: datetime | None
    confirmation: str | None
    confirming: bool

    ref: str | None
    pending: bool
    pending_until: datetime | None
    reversed: bool
    external: bool
    happened_at: datetime | None

    queued: bool
    place: int | None
    released: bool
    contradicted: bool
    overruled: bool
    cancelled: bool
    compensated: bool
    undoing: bool
    restored: bool
    edited: bool
    edited_by: str | None
    edit_reason: str | None
    previous_id: str | None
    sendings: int
    decision_id: str | None
    blocked: bool
    undoes_key: str | None
    compensates: str | None
    """What held `undoes_key` when the undo was asked for."""

    due_at: datetime | None
    retry_at: datetime | None
    attempts: int
    sending: bool
    resend_until: datetime | None
    inquiries: int
    created_at: datetime
    updated_at: datetime

    @property
    def status(self) -> Status:
        return status_of(self)

    @property
    def name(self) -> str:
        """Its key as its users know it."""
        return plain(self.key)

    @property
    def succeeded(self) -> bool:
        """Whether its record says that it happened, whatever has undone it or put it in doubt since."""
        return self.state in SUCCESSES and not self.reversed

    @property
    def settled_at(self) -> datetime:
        return self.happened_at or self.updated_at

    @property
    def line(self) -> int:
        """Its place among the requests for its key, which an edit or a next generation keeps."""
        return self.place or self.number

    def view(self) -> Operation:
        return Operation.model_validate(vars(self))

    def idempotency_key(self, installation: str) -> str:
        return self.provider_key or legacy.provider_key(installation, self.key, self.generation)


@dataclass(frozen=True, kw_only=True)
class Snapshot(OperationRow):
    """An operation under its key's lock, with everything else that bears on its next step."""

    now: datetime
    installation: str
    paused: bool
    frozen: bool
    """Its key is frozen or, while it is unsettled, the same thing has been done outside Remit."""
    doubt: bool
    """Some attempt may have had an effect."""
    first_sent: datetime | None
    last_deadline: datetime | None
    behind: bool
    """It must wait for another operation: one that it supersedes or undoes, or an undo of its own key."""
    lacks: str | None
    """The key of an earlier ticket of its decision that does not stand."""
    lacks_for_good: bool
    target: str | None
    """What it would undo if it were sent now."""
    undoes_ticket: str | None
    """Set on a decision's compensation, which may undo this ticket and no other."""

    def delivery(self, attempt: int, deadline: datetime) -> Delivery:
        return Delivery(
            idempotency_key=self.idempotency_key(self.installation),
            operation_id=self.id,
            key=self.name,
            generation=self.generation,
            attempt=attempt,
            deadline=deadline,
            principal=self.principal,
            tenant=self.tenant,
            ref=self.ref,
        )

    def later_keys(self, generation: int) -> list[str]:
        """The provider keys that another generation of this request may have been sent with."""
        made = [keys.provider_key(self.installation, self.key, generation)]
        return made + [legacy.provider_key(self.installation, self.key, generation)] * (self.sources is None)


@dataclass(frozen=True, kw_only=True)
class TicketRow(OperationRow):
    position: int
    fulfilled: bool
    doubt: bool
    compensation: JsonObject | None
    compensation_id: str | None


@dataclass(frozen=True, kw_only=True)
class RequestRow(_Row):
    id: str
    key: str | None
    verdict: Verdict
    operation_id: str | None
    result: JsonObject | None
    """What its caller was told, once it has been."""
