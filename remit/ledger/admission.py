"""A request that is ready to record, and the pure rules on taking it: new, duplicate, queued or in conflict."""

from datetime import timedelta
from decimal import Decimal
from typing import Literal

from remit.core.data import Data, JsonObject
from remit.ledger.questions import Question
from remit.ledger.records import Gate
from remit.ledger.rows import OperationRow
from remit.ledger.tenancy import scoped

CLEARED = "Cleared by its approval rule."


class CapUse(Data):
    name: str
    amount: Decimal
    limit: Decimal
    window: timedelta | None = None
    old_name: str | None = None


class Proposal(Data):
    """A request that has passed `prepare`. A decision stores its compensations in this shape, so only add to it.

    Each `old_` field is how release 0.1.0 spelled its neighbour, where that differs.
    """

    team: str
    effect: str
    key: str
    old_key: str | None = None
    payload: JsonObject
    sources: JsonObject | None = None
    payload_hash: str
    sameness: str
    """Equal for two requests that are duplicates of each other."""
    old_sameness: str | None = None
    principal: str | None = None
    tenant: str | None = None
    guest_in: str | None = None
    """The conversation of a visitor who has no principal."""
    prepared: bool = False
    supersedes: bool = False
    repeat_after: timedelta | None = None
    question: Question | None = None
    gate: Gate | None = None
    cleared: bool = False
    """It has an approval rule, and the rule let it through."""
    caps: tuple[CapUse, ...] = ()
    compensates: str | None = None
    """The key whose operation this undoes."""
    old_compensates: str | None = None
    tickets: tuple["Proposal", ...] | None = None
    """Set on a decision."""
    compensation: "Proposal | None" = None

    def of_tenant(self, tenant: str | None) -> "Proposal":
        """With its keys and caps under the tenant's names. The old keys stay: release 0.1.0 had no tenants."""
        if tenant is None or self.tenant is not None:
            return self
        caps = tuple(
            use.model_copy(
                update={"name": scoped(use.name, tenant), "old_name": use.old_name and scoped(use.old_name, tenant)}
            )
            for use in self.caps
        )
        keys = {"key": scoped(self.key, tenant), "compensates": self.compensates and scoped(self.compensates, tenant)}
        return self.model_copy(update={"tenant": tenant, "caps": caps, **keys})


def admit(
    proposal: Proposal, newest: OperationRow | None, *, same: bool
) -> Literal["new", "duplicate", "queue", "conflict"]:
    """Judge a proposal against the newest operation that still counts under its key."""
    if newest is None:
        return "new"
    if is_closed_to(proposal, newest):
        return "conflict"
    if same:
        return "duplicate"
    if proposal.supersedes and newest.effect == proposal.effect and newest.state != "rejected":
        return "queue"
    return "conflict"


def is_closed_to(proposal: Proposal, op: OperationRow) -> bool:
    """A record that has been given an owner is its tenant's alone, and a question is its customer's alone."""
    return op.tenant != proposal.tenant or (op.confirming and op.principal != proposal.principal)


def may_see(proposal: Proposal, op: OperationRow, *, same: bool) -> bool:
    """Whether the caller may learn more than that the key is taken. Having no principal is not an identity."""
    if is_closed_to(proposal, op):
        return False
    if proposal.prepared:
        return True
    if proposal.principal != op.principal:
        return False
    if proposal.guest_in is None or (proposal.team, proposal.guest_in) == (op.team, op.conversation_id):
        return True
    # A visitor who names the whole payload shares another visitor's request, but never the application's.
    return same and op.conversation_id is not None and op.agent is not None
