"""The pure verdict on one run: the ledger's claims against the provider's record, and against the clean run."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from remit.drill.results import Count, Run
from remit.ledger.states import FAILURES, SUCCESSES
from remit.store.drills import Entry

_OPEN = ("proposed", "approved", "started")


@dataclass(frozen=True, kw_only=True)
class Seen:
    """Everything observed in one run."""

    entries: Sequence[Entry] = ()
    sends: Counter[str] = field(default_factory=Counter)
    """How often effect code was entered, by operation id."""
    record: Counter[str] | None = None
    """What the run added to the provider's record."""
    shared: bool = False
    points: Sequence[str] = ()
    killed: bool = False
    endings: Sequence[str] = ()
    """The status of each reply."""
    trouble: str | None = None
    """Why the case did not finish."""
    retries: Sequence[str] = ()
    """The errors after which the caller asked again."""
    missed: Sequence[str] = ()
    """The steps that found nothing to act on."""
    failed_calls: Sequence[str] = ()
    model_calls: int = 0

    @property
    def effects(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.kind == "effect"]


def judge(case: str, point: str | None, seen: Seen, clean: Seen, unkeyed: Collection[str]) -> Run:
    """`unkeyed` names the effects that have no `idempotent_for`."""
    verdict = _Verdict(seen, clean, unkeyed)
    keys = [*(e.key for e in (*clean.effects, *seen.effects)), *(clean.record or ()), *(seen.record or ())]
    counts = [verdict.count(key) for key in dict.fromkeys(keys)]
    if seen.trouble:
        verdict.violations.append(f"The case did not finish. {seen.trouble}")
    verdict.notes += [f"The caller had to ask again. {text}" for text in dict.fromkeys(seen.retries)]
    # After a crash, an unknown outcome may rightly leave a step with nothing to do.
    (verdict.violations if point is None else verdict.notes).extend(seen.missed)
    if point is None:
        verdict.notes += [f"A call failed. {text}" for text in dict.fromkeys(seen.failed_calls)]
        if not counts and "failed" in seen.endings:
            verdict.violations.append("The case failed with no crash and before any effect, so it was not drilled.")
        elif not counts:
            verdict.notes.append("It asked for no effect, so no worker was killed.")
    elif not seen.killed:
        verdict.notes.append("The point was not passed this time, so no worker was killed.")
    elif not seen.trouble and list(seen.endings) != list(clean.endings):
        verdict.notes.append(f"It ended {', '.join(seen.endings)}; the clean run ended {', '.join(clean.endings)}.")
    return Run(
        case=case,
        point=point,
        killed=seen.killed,
        counts=counts,
        violations=verdict.violations,
        notes=verdict.notes,
        model_calls=seen.model_calls,
    )


class _Verdict:
    def __init__(self, seen: Seen, clean: Seen, unkeyed: Collection[str]) -> None:
        self._seen, self._clean, self._unkeyed = seen, clean, unkeyed
        self.violations: list[str] = []
        self.notes: list[str] = []
        self._doubt = any(entry.state == "unknown" or entry.pending for entry in seen.entries)
        # Only with the same start and the same decisions must a run do all that the clean run did.
        self._alike = seen.record is not None and not (seen.shared or seen.model_calls or self._doubt)
        self._listed = {e.effect for run in (seen, clean) for e in run.effects if e.key in (run.record or ())}

    def count(self, key: str) -> Count:
        entries = [entry for entry in self._seen.effects if entry.key == key]
        before = [entry for entry in self._clean.effects if entry.key == key]
        if entries or before:
            return self._in_ledger(key, entries, before)
        return self._outside_ledger(key)

    def _in_ledger(self, key: str, entries: list[Entry], before: list[Entry]) -> Count:
        replaced = {entry.previous_id for entry in entries}
        standing = [entry for entry in entries if entry.id not in replaced]
        asked = [entry for entry in standing if not entry.external]
        outside = self._recorded_outside(key, len(standing) - len(asked), before)
        done = sum(map(_done, asked))
        pending = sum(entry.pending for entry in asked)
        unknown = sum(entry.state == "unknown" and not entry.pending for entry in asked)
        held = sum(entry.state in _OPEN and entry.held and self._doubt for entry in asked)
        stuck = sum(entry.state in _OPEN and not entry.pending for entry in asked) - held
        # The provider's record may still list what it accepted and then failed or reversed.
        undone = sum(entry.reversed or (entry.accepted and entry.state in FAILURES) for entry in asked)
        recorded = any(entry.effect in self._listed for entry in (*entries, *before))
        applied = (self._seen.record or Counter())[key] if recorded else sum(map(self._inferred, entries))

        explained = done + pending + unknown + stuck + undone + outside * recorded
        duplicated, missing = max(applied - explained, 0), max(done - applied, 0)
        if duplicated:
            self.violations.append(
                f"{key} was applied {_times(applied)}, and the ledger has it done {_times(done)}. "
                "Check that the effect passes its idempotency_key to a provider that honours it, that reconcile "
                "finds what was sent, and that Refused is raised only when nothing happened."
            )
        if missing and recorded:
            self.violations.append(
                f"{key} is done in the ledger, but the provider did not apply it in this run. "
                "Check that reconcile matches on this operation's idempotency_key or id, not on an earlier effect."
            )
        elif missing:
            self.notes.append(f"{key} is done in the ledger, but was never sent. Reconcile found an earlier run's.")
        if stuck:
            self.violations.append(f"{key} was asked for and had not settled when the time ran out.")
        if unknown:
            self.notes.append(f"{key} is unknown: it was sent at most once, and waits for a person to resolve it.")
        if pending:
            self.notes.append(f"{key} is still pending at the provider. To drill what follows, add a settle step.")
        if held:
            self.notes.append(f"{key} waits behind an operation that is unknown or pending.")
        unknown += pending
        fewer = sum(map(_done, before)) - done - unknown - held - stuck
        return Count(
            key=key,
            evidence="provider" if recorded else "inferred",
            asked=len(asked),
            applied=applied,
            duplicated=duplicated,
            lost=missing * recorded + stuck + self._shortfall(key, fewer),
            unknown=unknown + held,
            failed=len(asked) - done - unknown - held - stuck,
        )

    def _recorded_outside(self, key: str, records: int, before: list[Entry]) -> int:
        usual = sum(entry.external for entry in before)
        if records > usual > 0 or (records < usual and self._alike):
            self.violations.append(f"{key} was recorded {_times(records)}, and {_times(usual)} in the clean run.")
        return records

    def _inferred(self, entry: Entry) -> int:
        if entry.state == "reconciled_failure" and not entry.accepted:
            return 0
        sends = max(self._seen.sends[entry.id] - entry.harmless, 0)
        return sends if entry.effect in self._unkeyed else min(sends, 1)

    def _outside_ledger(self, key: str) -> Count:
        """The clean run is the only measure of a write that the ledger never saw."""
        applied, usual = (self._seen.record or Counter())[key], (self._clean.record or Counter())[key]
        if self._seen is self._clean:
            self.notes.append(f"The provider lists {key}, which is no key in the ledger. Is a @tool writing?")
        duplicated = max(applied - max(usual, 1), 0)
        if duplicated:
            self.violations.append(
                f"{key} was applied {_times(applied)}, and {_times(usual)} in the clean run. It is no key in the "
                "ledger. A @tool runs again after a crash, so declare whatever writes as an @effect."
            )
        lost = self._shortfall(key, usual - applied)
        return Count(key=key, evidence="provider", asked=usual, applied=applied, duplicated=duplicated, lost=lost)

    def _shortfall(self, key: str, fewer: int) -> int:
        if fewer <= 0:
            return 0
        if self._alike:
            self.violations.append(f"{key} was applied in the clean run, and not in this one.")
            return fewer
        self.notes.append(
            f"{key} was applied in the clean run, and not in this one. That is not counted as lost, because the "
            "provider's state, the model's answers or an unknown outcome may have changed the case."
        )
        return 0


def _done(entry: Entry) -> bool:
    return entry.state in SUCCESSES and not (entry.reversed or entry.external)


def _times(number: int) -> str:
    return {1: "once", 2: "twice"}.get(number, f"{number} times")
