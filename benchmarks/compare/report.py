"""The results as Markdown tables and as one JSON object."""

import math
import os
import platform
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass

from benchmarks.compare import environment, trials, workload
from benchmarks.compare.schedule import Plan, Result

_PEERS = ("temporalio", "openai-agents", "pydantic-ai-slim", "langgraph", "dbos")


@dataclass(frozen=True)
class Figure:
    value: float
    low: float
    high: float

    def text(self, digits: int) -> str:
        value, low, high = (f"{number:.{digits}f}" for number in (self.value, self.low, self.high))
        return value if low == high else f"{value} ({low} to {high})"


def figures(rounds: Sequence[trials.Round]) -> dict[str, Figure]:
    """Latencies are percentiles over all rounds; the rest are medians. Each has its lowest and highest round."""
    found = {}
    pooled = [latency for one in rounds for latency in one.latencies]
    for percent in (50, 95):
        each = [_percentile_ms(one.latencies, percent) for one in rounds]
        found[f"p{percent}_ms"] = Figure(_percentile_ms(pooled, percent), min(each), max(each))
    series = {
        "per_second": [one.per_second for one in rounds],
        "cpu_ms": [one.cpu.total * 1000 for one in rounds],
        "cpu_contender_ms": [one.cpu.contender * 1000 for one in rounds],
        "cpu_temporal_ms": [one.cpu.temporal * 1000 for one in rounds],
        "cpu_postgres_ms": [one.cpu.postgres * 1000 for one in rounds],
        "history_kb": [one.history_bytes / 1000 for one in rounds if one.history_bytes is not None],
        "postgres_kb": [one.stored_bytes / 1000 for one in rounds if one.stored_bytes],
        "history_events": [one.history_events for one in rounds if one.history_events is not None],
    }
    return found | {name: Figure(statistics.median(v), min(v), max(v)) for name, v in series.items() if v}


def summary(results: Sequence[Result]) -> dict[str, object]:
    return {result.entry.name: _summary(result) for result in results}


def markdown(results: Sequence[Result], plan: Plan) -> str:
    runtimes = [result for result in results if not result.entry.speed_only]
    rounds = max(len(result.rounds) for result in results)
    pins = environment.pins()
    parts = [
        "## Speed",
        _figures_table(
            results,
            ("p50, ms", "p50_ms", 0),
            ("p95, ms", "p95_ms", 0),
            (f"Conversations/s, {workload.AT_ONCE} at a time", "per_second", 1),
        ),
        f"{rounds} interleaved rounds against a scripted model with no latency. In each, a runtime has "
        f"{plan.singly} conversations one at a time, then {plan.together} with {workload.AT_ONCE} at a time, while the "
        "others are frozen. Latencies are over all rounds, other figures are the median round, and brackets hold the "
        "lowest and highest round. Work done after the last reply counts against throughput and CPU; for Remit that "
        "includes closing each conversation, with `idle_timeout` set to 0.",
        "## Remit's throughput over each other runtime's",
        _ratios_table(results),
        "Each ratio is taken within a round, which cancels the machine's slower changes of speed.",
        "## Cost of one conversation",
        _figures_table(
            results,
            ("Worker and caller CPU, ms", "cpu_contender_ms", 0),
            ("Temporal CPU, ms", "cpu_temporal_ms", 0),
            ("Postgres CPU, ms", "cpu_postgres_ms", 0),
            ("History, KB", "history_kb", 1),
            ("History events", "history_events", 0),
            ("Postgres, KB", "postgres_kb", 0),
        ),
        "Temporal's CPU includes its background work, which is all that a runtime without Temporal shows there.",
        characters(results),
    ]
    if runtimes:
        parts += [
            "## Growth",
            _table(
                [f"{place}, {turns} turns" for place in ("History", "Postgres") for turns in plan.turns],
                ((result, _growth_cells(result, plan)) for result in runtimes),
            ),
            "One delegation that reads a 2 KB result each turn. History covers every workflow and run; Postgres is the "
            "growth of the runtime's database on disk. The peers run without continue-as-new or checkpoint pruning.",
            "## Duplicate refunds",
            _table(
                ["Refunds, two delegations", "Finishes in", "Refunds, worker killed", "Finishes in", "Reply"],
                ((result, _fault_cells(result)) for result in runtimes),
            ),
            "One trial each, counted by a gateway that honours no key. The peers have a plain tool; Remit has an "
            "effect with a key and no `reconcile`. On Temporal, both time out after 10 s. The worker is killed after "
            "the gateway applies the refund, with a replacement process standing by, and the time runs from then "
            "until there is a reply and the refund has a recorded outcome.",
        ]
    parts.append(
        f"{os.cpu_count()} cores, {platform.system()} {platform.machine()}, Python {platform.python_version()}, "
        f"{', '.join(f'{name} {pins[name]}' for name in _PEERS)}."
    )
    if differences := environment.differences():
        parts.append(f"Remit and the peers ran on different libraries: {'; '.join(differences)}.")
    parts += [f"FAILED: {result.entry.name}, in {result.failed}" for result in results if result.failed]
    return "\n\n".join(parts)


def characters(results: Sequence[Result]) -> str:
    rows = ((result, [] if result.failed else [f"{result.characters:,}"]) for result in results)
    method = f"`messages` and `tools` as compact JSON, over the {workload.MODEL_CALLS} calls of one conversation."
    return "\n\n".join(["## Sent to the model", _table(["Characters"], rows), method])


def _summary(result: Result) -> dict[str, object]:
    if result.failed:
        return {"per_second": None, "p50_ms": None, "characters": None, "failed": result.failed}
    if not result.rounds:
        return {"characters": result.characters}
    found = figures(result.rounds)
    entry: dict[str, object] = {name: round(figure.value, 2) for name, figure in found.items()}
    entry["characters"] = result.characters
    entry["rounds"] = len(result.rounds)
    entry["spread"] = {name: [round(figure.low, 2), round(figure.high, 2)] for name, figure in found.items()}
    if result.repeat and result.crash:
        entry["growth"] = {turns: asdict(growth) for turns, growth in result.growth.items()}
        entry["two_delegations"] = asdict(result.repeat) | {"seconds": round(result.repeat.seconds, 2)}
        entry["worker_killed"] = asdict(result.crash) | {"seconds": round(result.crash.seconds, 2)}
    return entry


def _percentile_ms(seconds: Sequence[float], percent: int) -> float:
    return sorted(seconds)[math.ceil(len(seconds) * percent / 100) - 1] * 1000


def _table(headings: Sequence[str], rows: Iterable[tuple[Result, Sequence[str]]]) -> str:
    lines = [["Runtime", *headings], ["---"] * (len(headings) + 1)]
    lines += [[result.entry.title, *(cells or ["failed"] * len(headings))] for result, cells in rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _figures_table(results: Sequence[Result], *columns: tuple[str, str, int]) -> str:
    def cells(result: Result) -> list[str]:
        if result.failed:
            return []
        found = figures(result.rounds)
        return [found[name].text(digits) if name in found else "" for _, name, digits in columns]

    return _table([heading for heading, _, _ in columns], ((result, cells(result)) for result in results))


def _ratios_table(results: Sequence[Result]) -> str:
    ours = [result for result in results if not result.entry.peer and not result.failed]

    def ratio(our: Result, their: Result) -> str:
        each = [a.per_second / b.per_second for a, b in zip(our.rounds, their.rounds, strict=True)]
        return Figure(statistics.median(each), min(each), max(each)).text(2)

    others = (result for result in results if result.entry.peer)
    rows = ((their, [] if their.failed else [ratio(our, their) for our in ours]) for their in others)
    return _table([our.entry.title for our in ours], rows)


def _growth_cells(result: Result, plan: Plan) -> list[str]:
    if len(result.growth) < len(plan.turns):
        return []
    history, stored = [], []
    for growth in result.growth.values():
        ending = f", terminated at turn {growth.terminated_at}" if growth.terminated_at else ""
        history.append(f"{growth.history.size / 1e6:.2f} MB{ending}" if growth.history else "")
        stored.append(f"{growth.stored / 1e6:.2f} MB" if growth.stored else "")
    return history + stored


def _fault_cells(result: Result) -> list[str]:
    if not (result.repeat and result.crash):
        return []
    return [
        str(result.repeat.refunds),
        f"{result.repeat.seconds:.1f} s",
        str(result.crash.refunds),
        f"{result.crash.seconds:.1f} s" + ("" if result.entry.resumes_itself else ", only if invoked again"),
        "refunded" if result.crash.confirmed else "not confirmed",
    ]
