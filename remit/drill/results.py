"""What a drill found."""

import io
from collections import defaultdict
from typing import Literal

from pydantic import computed_field
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from remit.core.data import Data

COLUMNS = ("asked", "applied", "duplicated", "lost", "unknown", "failed")
_POINTS_NAMED = 4


class Count(Data):
    """What became of one business key in one run."""

    key: str
    evidence: Literal["provider", "inferred"]
    asked: int = 0
    applied: int = 0
    duplicated: int = 0
    lost: int = 0
    unknown: int = 0
    """Left for a person to resolve, or waiting behind one that is."""
    failed: int = 0
    """Refused or rejected, and on record as such."""


class Run(Data):
    """One run of one case."""

    case: str
    point: str | None
    """Such as "send.after#1". None for the clean run."""
    killed: bool
    counts: list[Count]
    violations: list[str]
    notes: list[str]
    model_calls: int
    """Those that reached the model. An answer replayed from an earlier run is not one."""


class DrillResult(Data):
    """Assert on `ok`, and print the whole for the table."""

    runs: list[Run]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def kills(self) -> int:
        return sum(run.killed for run in self.runs)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def violations(self) -> list[str]:
        return _grouped([(run, text) for run in self.runs for text in run.violations])

    @computed_field  # type: ignore[prop-decorator]
    @property
    def notes(self) -> list[str]:
        return _grouped([(run, text) for run in self.runs for text in run.notes])

    @computed_field  # type: ignore[prop-decorator]
    @property
    def ok(self) -> bool:
        """False on a violation, and when no worker was killed, which proves nothing."""
        return self.kills > 0 and not self.violations

    def __bool__(self) -> bool:
        return self.ok

    def __repr__(self) -> str:
        return str(self)

    def __str__(self) -> str:
        parts = [self._table()]
        for title, lines in (("Notes", self.notes + self._caveats()), ("Violations", self.violations)):
            if lines:
                parts.append("\n".join([f"{title}:", *(f"- {line}" for line in lines)]))
        return "\n\n".join(filter(None, [*parts, self._verdict()]))

    def _table(self) -> str:
        rows: defaultdict[tuple[str, str, str], list[Count]] = defaultdict(list)
        for run in self.runs:
            for count in run.counts:
                rows[run.case, count.key, count.evidence].append(count)
        if not rows:
            return ""
        table = Table("case", "key", box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        for name in ("runs", *COLUMNS):
            table.add_column(name, justify="right")
        table.add_column("evidence")
        for (case, key, evidence), counts in rows.items():
            totals = (str(sum(getattr(count, name) for count in counts)) for name in COLUMNS)
            table.add_row(Text(case), Text(key), str(len(counts)), *totals, evidence)
        page = io.StringIO()
        Console(file=page, width=2_000, color_system=None).print(table)
        return "\n".join(line.rstrip() for line in page.getvalue().splitlines())

    def _caveats(self) -> list[str]:
        if all(count.evidence == "provider" for run in self.runs for count in run.counts):
            return []
        return [
            '"inferred" rows count the sends that were seen, and take idempotent_for and reconcile at their word. '
            "They cannot show a provider that ignores the key, or a write inside a @tool. "
            "For that, give the drill a sandbox whose applied() lists these keys."
        ]

    def _verdict(self) -> str:
        calls = sum(run.model_calls for run in self.runs)
        size = f"Runs: {len(self.runs)}. Workers killed: {self.kills}. Model calls: {calls}."
        if self.violations:
            return f"FAILED, in {sum(bool(run.violations) for run in self.runs)} of the runs. {size}"
        if not self.kills:
            return f"NOTHING WAS PROVED: no case reached an effect and a chosen fault point. {size}"
        return f"Passed{', in part by inference' if self._caveats() else ''}: none duplicated, none lost. {size}"


def _grouped(found: list[tuple[Run, str]]) -> list[str]:
    """One line for each thing said of a case, naming the points at which it was so."""
    points: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    for run, text in found:
        points[run.case, text].append(run.point or "clean run")
    lines = []
    for (case, text), named in points.items():
        more = f" and {len(named) - _POINTS_NAMED} more" if len(named) > _POINTS_NAMED else ""
        lines.append(f"{case} ({', '.join(named[:_POINTS_NAMED])}{more}): {text}")
    return lines
