"""A team's effects and decisions, by name, and the means to run their code."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from remit.core.data import Json, clip, digest
from remit.core.nested import without
from remit.core.signature import Arguments
from remit.core.usercode import Invoker
from remit.errors import NotFound
from remit.ledger import legacy, payloads
from remit.ledger.admission import Proposal
from remit.ledger.canonical import canonical
from remit.ledger.effects import Effect, Write
from remit.ledger.retries import Limits, Policy
from remit.ledger.rows import OperationRow

MOST_IN_FLIGHT = 500
"""Sends of one effect in one process. The rest wait their turn, so that a slow provider holds up only its own work."""


def sameness(effect: str, arguments: Arguments, ignore: Collection[str]) -> str:
    return digest(effect, canonical(without(vars(arguments), ignore)))


@dataclass(frozen=True)
class Code:
    """What this deploy has for a recorded operation."""

    policy: Policy | None = None
    arguments: Arguments | None = None
    unreadable: str | None = None


def _limits(effect: Effect) -> Limits | None:
    if effect.rate is None:
        return Limits(concurrency=effect.concurrency) if effect.concurrency else None
    # A little longer, since sends that begin a period apart can reach the provider closer together.
    per = effect.rate.per + min(effect.rate.per / 20, timedelta(seconds=1))
    return Limits(concurrency=effect.concurrency, count=effect.rate.count, per=per)


class Catalog:
    def __init__(self, team: str, writes: Mapping[str, Write], params: Json = None) -> None:
        self.team = team
        self.writes = writes
        self.params = params
        self.deps: Any = None
        """What the team's `lifespan` yielded."""
        self.effects = {name: write for name, write in writes.items() if isinstance(write, Effect)}
        # Threads of its own for each, with some to spare for `prepare` while the most sends are in flight.
        self.invokers: Mapping[str, Invoker] = defaultdict(lambda: Invoker(MOST_IN_FLIGHT + 256))

    def close(self) -> None:
        for invoker in self.invokers.values():
            invoker.close()

    def policy(self, name: str) -> Policy:
        effect = self.effects[name]
        return Policy(
            timeout=effect.timeout,
            idempotent_for=effect.idempotent_for,
            settles_after=effect.settles_after,
            reconciles=effect.reconciler is not None,
            pending_for=effect.pending_for,
            looks_first=effect.last_look is not None,
            limits=_limits(effect),
        )

    def limits(self, name: str) -> Limits | None:
        return _limits(self.effects[name]) if name in self.effects else None

    def write(self, name: str) -> Write:
        if name not in self.writes:
            known = ", ".join(self.writes) or "none"
            raise NotFound(f'Team "{self.team}" has no effect "{clip(name, 70)}". It has: {known}.')
        return self.writes[name]

    def code(self, op: OperationRow) -> Code:
        if op.settled or op.kind != "effect" or op.effect not in self.effects:
            return Code()
        try:
            return Code(
                self.policy(op.effect), payloads.read(self.effects[op.effect].signature, op.payload, op.sources)
            )
        except payloads.Unreadable as error:
            return Code(self.policy(op.effect), unreadable=str(error))

    def respelled(self, stored: Proposal) -> Proposal:
        """A compensation that release 0.1.0 stored for later, with its key as a new request would spell it."""
        write = self.writes.get(stored.effect)
        if stored.sources is not None or write is None:
            return stored
        try:
            arguments = payloads.read(write.signature, stored.payload, None)
            # Unless a deploy has changed the key's rule too, which makes it another key.
            key = write.key.build(arguments) if legacy.key(write.key, arguments) == stored.key else stored.key
        except ValueError:
            return stored
        return stored if key == stored.key else stored.model_copy(update={"key": key, "old_key": stored.key})

    def same(self, proposal: Proposal, op: OperationRow) -> bool:
        """Whether two requests are one fact. A hash from before a deploy may differ where the values do not."""
        if op.sameness == proposal.sameness or (op.sources is None and op.sameness == proposal.old_sameness):
            return True
        write = self.writes.get(proposal.effect)
        if write is None or op.effect != proposal.effect:
            return False
        try:
            asked, held = (payloads.read(write.signature, each.payload, each.sources) for each in (proposal, op))
            return sameness(write.name, asked, write.ignore) == sameness(write.name, held, write.ignore)
        except ValueError:
            return False
