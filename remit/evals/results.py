"""What an evaluation found."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean, median
from typing import Literal, Self

from remit.core.data import Data, Json, JsonObject
from remit.core.usage import Usage
from remit.evals import statistics
from remit.ledger.records import Operation
from remit.protocol.results import Reply

Verdict = Literal["passed", "failed", "inconclusive"]

SCRIPTED = "A scripted model answered. These figures test the script and the plumbing, and say nothing about a model."


class Trial(Data):
    """One run of one case. A Python check is given this."""

    case: str
    number: int
    replies: list[Reply] = []
    """One for each message. A flow has one, whose `output` is its result."""
    outcomes: list[JsonObject] = []
    """One for each direct request."""
    routing: list[str] = []
    operations: list[Operation] = []
    usage: Usage = Usage()
    models: list[str] = []
    seconds: float = 0
    problems: list[str] = []
    """The checks that did not hold."""
    ungraded: str | None = None
    """Why the trial counts as neither right nor wrong: a model server failed, or time ran out."""

    @property
    def reply(self) -> Reply | None:
        return self.replies[-1] if self.replies else None

    @property
    def output(self) -> Json:
        return self.reply.output if self.reply else None

    @property
    def passed(self) -> bool:
        return not self.problems and self.ungraded is None


class CaseScore(Data):
    name: str
    passed: int
    graded: int
    ungraded: int
    problems: list[str]
    """Each distinct reason for a failed or ungraded trial."""

    @classmethod
    def of(cls, name: str, trials: Sequence[Trial]) -> Self:
        lost = [f"Not graded: {trial.ungraded}" for trial in trials if trial.ungraded is not None]
        return cls(
            name=name,
            passed=sum(trial.passed for trial in trials),
            graded=len(trials) - len(lost),
            ungraded=len(lost),
            problems=list(dict.fromkeys([*(problem for trial in trials for problem in trial.problems), *lost])),
        )


class Score(Data):
    """One variant over all the cases. Cost and latency are per graded trial."""

    name: str
    scripted: bool
    models: list[str]
    accuracy: float | None
    """The pass rate, but only if a real model earned it."""
    pass_rate: float
    interval: tuple[float, float]
    pass_k: dict[int, float]
    usd: float | None
    """None when any model has no known price."""
    estimated: bool
    model_calls: float
    tokens: float
    median_seconds: float
    p90_seconds: float
    graded: int
    ungraded: int
    cases: list[CaseScore]
    trials: list[Trial]

    @classmethod
    def of(cls, name: str, trials: Sequence[Trial], *, scripted: bool) -> Self:
        by_case = defaultdict(list)
        for trial in trials:
            by_case[trial.case].append(trial)
        cases = [CaseScore.of(case, runs) for case, runs in by_case.items()]
        tallies = [(case.passed, case.graded) for case in cases if case.graded]
        rates = [passed / graded for passed, graded in tallies]
        graded = [trial for trial in trials if trial.ungraded is None]
        prices = [trial.usage.usd for trial in graded if trial.usage.usd is not None]
        seconds = [trial.seconds for trial in graded]
        models = sorted({model for trial in graded for model in trial.models})
        return cls(
            name=name,
            scripted=scripted,
            models=models,
            accuracy=fmean(rates) if models and not scripted else None,
            pass_rate=fmean(rates),
            interval=statistics.interval(rates),
            pass_k={k: statistics.pass_k(tallies, k) for k in range(1, max(n for _, n in tallies) + 1)},
            usd=fmean(prices) if len(prices) == len(graded) else None,
            estimated=any(trial.usage.estimated for trial in graded),
            model_calls=fmean(trial.usage.model_calls for trial in graded),
            tokens=fmean(trial.usage.input_tokens + trial.usage.output_tokens for trial in graded),
            median_seconds=median(seconds),
            p90_seconds=statistics.percentile(seconds, 0.9),
            graded=len(graded),
            ungraded=len(trials) - len(graded),
            cases=cases,
            trials=list(trials),
        )

    def verdict(self, threshold: float | None) -> Verdict:
        """Ungraded trials make it inconclusive only if they could have changed it."""
        if threshold is None:
            return "passed" if all(case.graded for case in self.cases) else "inconclusive"
        worst = fmean(case.passed / (case.graded + case.ungraded) for case in self.cases)
        best = fmean((case.passed + case.ungraded) / (case.graded + case.ungraded) for case in self.cases)
        least = threshold - 1e-9
        return "passed" if worst >= least else "failed" if best < least else "inconclusive"


class Comparison(Data):
    """The team against one variant. A positive figure means that the team has more of it."""

    against: str
    cases: int
    difference: float
    interval: tuple[float, float]
    within_noise: bool
    extra_usd: float | None
    """Per conversation."""
    conversations_a_month: float | None = None
    hours_a_month: float | None = None
    break_even_usd: float | None = None
    """The cost of one error at which the two come out even."""
    sentence: str = ""


class Results(Data):
    """An evaluation's figures, which the summary and the page are made from."""

    scripted: bool
    verdict: Verdict
    threshold: float | None
    live_effects: bool
    notes: list[str]
    comparisons: list[Comparison]
    scores: list[Score]
