"""`evaluate`: every case, several times, for a team and its variants."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, replace
from datetime import timedelta
from os import PathLike

from remit.agents.mounting import mounted
from remit.agents.rebuild import with_agents
from remit.agents.team import Team
from remit.cases import Case, read_cases
from remit.core.settings import Settings, scripted_at
from remit.core.signature import Function, check_duration
from remit.errors import InvalidInput, Unavailable
from remit.evals import grading, page, planning
from remit.evals.bench import Bench, open_bench
from remit.evals.results import SCRIPTED, Results, Score, Trial
from remit.evals.variants import idle_reviewer
from remit.evals.worth import Stakes, compare
from remit.local import Services
from remit.local.scratch import ScratchServices
from remit.testing.scripted import Script, ScriptedModel
from remit.testing.stack import on_scripted_model

MAX_TRIALS = 100
MAX_CONCURRENCY = 200
_HOPELESS = 5
"""This many ungraded trials, before any that reached a model was graded, end the evaluation."""


class Evaluation(Results):
    """What `evaluate` found. The first score is the team's, and the verdict is about that one."""

    def html(self) -> str:
        """A report in one file, with no scripts and nothing to fetch."""
        return page.render(self)


async def evaluate(
    team: Team,
    cases: str | PathLike[str] | Sequence[Case],
    *,
    trials: int = 3,
    concurrency: int = 8,
    threshold: float | None = None,
    against: Mapping[str, Team] | None = None,
    volume: int | None = None,
    error_cost: str | None = None,
    live_effects: bool = False,
    timeout: timedelta = timedelta(minutes=10),
    script: Script | None = None,
    services: Services | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Evaluation:
    """Run the cases on scratch servers, and score the team and each variant in `against`.

    `error_cost` is money or time, such as "5usd" or "8min". With a `script`, every agent talks to a scripted model.
    `progress` is given the trials done and their total. Raises `Unavailable` if no trial could be graded.
    """
    _check_options(trials, concurrency, threshold, timeout)
    stakes = Stakes.of(volume, error_cost)
    if volume is not None and not against:
        raise InvalidInput("A volume and the cost of an error weigh one variant against another. Add a variant.")
    if team.name in (against or {}):
        raise InvalidInput(f'A variant is called "{team.name}", like the team. Give it another name.')
    given = read_cases(cases) if isinstance(cases, str | PathLike) else list(cases)
    variants, settings = {team.name: team, **(against or {})}, Settings.load()
    async with AsyncExitStack() as held:
        if script is not None:
            model = await held.enter_async_context(ScriptedModel(script, keep_requests=False))
            settings = replace(Settings.load(scripted_at(model.base_url)), shutdown_seconds=settings.shutdown_seconds)
            variants = {name: with_agents(each, on_scripted_model) for name, each in variants.items()}
        variants = {name: await mounted(each, held) for name, each in variants.items()}
        chosen, notes = planning.plan(given, variants, settings)
        checks = {case.name: grading.load_check(case) for case in chosen if case.check}
        total = len(variants) * len(chosen) * trials
        job = _Job(chosen, checks, trials, concurrency, timeout, total, progress or (lambda *_: None))
        job.progress(0, total)
        services = services or await held.enter_async_context(ScratchServices())
        scores = []
        for name, variant in variants.items():
            async with open_bench(variant, settings, services, live=live_effects) as bench:
                done = await job.run(name, bench)
                scores.append(Score.of(name, done, scripted=script is not None or await bench.endpoints.scripted()))
            if reviewer := idle_reviewer(variant):
                notes.append(f'"{reviewer}" sat on no panel with others, so "{name}" is the same as the team.')
    scripted = any(score.scripted for score in scores)
    return Evaluation(
        scripted=scripted,
        verdict=scores[0].verdict(threshold),
        threshold=threshold,
        live_effects=live_effects,
        notes=[*[SCRIPTED] * scripted, *notes, *_caveats(scores)],
        comparisons=[compare(scores[0], other, stakes) for other in scores[1:]],
        scores=scores,
    )


def _check_options(trials: int, concurrency: int, threshold: float | None, timeout: timedelta) -> None:
    for name, value, most in (("trials", trials, MAX_TRIALS), ("concurrency", concurrency, MAX_CONCURRENCY)):
        if not isinstance(value, int) or not 1 <= value <= most:
            raise InvalidInput(f"{name} is {value!r}. Use 1 to {most}.")
    if threshold is not None and not 0 <= threshold <= 1:
        raise InvalidInput(f"The threshold is {threshold:g}. Use a share from 0 to 1, such as 0.9.")
    check_duration("An evaluation", "timeout", timeout)


def _caveats(scores: Sequence[Score]) -> list[str]:
    notes = []
    for score in scores:
        if score.ungraded:
            total = score.graded + score.ungraded
            notes.append(f'{score.ungraded} of {total} trials of "{score.name}" were not graded, and are in no figure.')
        if score.estimated:
            notes.append(f'A server reported no usage, so the tokens and cost of "{score.name}" are estimates.')
    if any(score.usd is None and not score.scripted for score in scores):
        notes.append("A model has no known price. Give it one with Model(..., price=Price(...)).")
    return notes


@dataclass
class _Job:
    cases: Sequence[Case]
    checks: Mapping[str, Function]
    trials: int
    concurrency: int
    timeout: timedelta
    total: int
    progress: Callable[[int, int], None]
    finished: int = 0

    async def run(self, name: str, bench: Bench) -> list[Trial]:
        # Round by round, so that a passing outage costs many cases one trial, and no case all of them.
        waiting = ((case, number) for number in range(1, self.trials + 1) for case in self.cases)
        done: list[Trial] = []
        lost: list[str] = []

        def hopeless() -> bool:
            return len(lost) >= _HOPELESS and not any(trial.models and trial.ungraded is None for trial in done)

        async def work() -> None:
            for case, number in waiting:
                if hopeless():
                    return
                done.append(trial := await self._graded(bench, case, number))
                lost.extend([trial.ungraded] if trial.ungraded else [])
                self.finished += 1
                self.progress(self.finished, self.total)

        try:
            async with asyncio.TaskGroup() as group:
                for _ in range(self.concurrency):
                    group.create_task(work())
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None
        if len(done) < self.trials * len(self.cases) or len(lost) == len(done):
            raise Unavailable(f'The trials of "{name}" could not be graded. {lost[0]}')
        order = {case.name: position for position, case in enumerate(self.cases)}
        return sorted(done, key=lambda trial: (order[trial.case], trial.number))

    async def _graded(self, bench: Bench, case: Case, number: int) -> Trial:
        trial = await bench.run(case, number, self.timeout.total_seconds())
        if trial.ungraded is not None:
            return trial
        problems = [*trial.problems, *grading.problems(case, trial)]
        if case.check:
            problems += await grading.checked(self.checks[case.name], case.check, trial)
        return trial.model_copy(update={"problems": problems})
