"""One scenario: a few features, a short run of random steps on few keys, and then a calm in which all must settle."""

import traceback
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta
from random import Random

from benchmarks.simulation import callers, oracle, people, shop, workers
from benchmarks.simulation.merchants import scenario as merchants
from benchmarks.simulation.stage import Stage
from benchmarks.simulation.state import Broken, State, require
from benchmarks.simulation.world import World

FEATURES = {
    "undos": 0.5,
    "decisions": 0.4,
    "voids": 0.15,
    "trials": 0.1,
    "supersede": 0.25,
    "old records": 0.15,
    "strangers": 0.25,
    "cancels": 0.4,
    "rulings": 0.4,
    "hasty rulings": 0.25,
    "pauses": 0.25,
    "restores": 0.25,
    "deploys": 0.25,
    "stray wakes": 0.3,
    "busy": 0.15,
    "backlog": 0.04,
}
_WAITS = [timedelta(minutes=minutes) for minutes in (1, 1, 7, 21, 21, 70, 300, 1500, 1500)]
_CALM_ROUNDS = 80


async def _wait(s: State) -> None:
    for flight in s.flights:
        if s.chance(0.6):
            workers.land(s, flight)
    await s.stage.wait(s.pick(_WAITS))
    if s.chance(0.4):
        workers.finish_pending(s)
    if s.chance(0.7):
        await workers.sweep(s)


def _steps(s: State) -> dict:
    """Each step's weight, which is 0 while it has nothing to work on."""
    has, ops = s.features.__contains__, s.ops.values()
    unsettled = any(not op.settled for op in ops)
    doubted = any(op.status == "unknown" for op in ops)
    return {
        callers.request: 2 if s.backup else 5,
        callers.ask_again: 1,
        workers.sweep: 3 * unsettled,
        _wait: 1 + 2 * unsettled,
        workers.late: 2 * bool(s.flights),
        workers.stray_wake: 2 * has("stray wakes") * unsettled,
        people.vote: 0.2 * bool(s.design.quorum) + 5 * any(op.state == "proposed" for op in ops),
        people.cancel: 1.5 * has("cancels") * unsettled,
        people.reopen: any(op.state == "rejected" and not op.released for op in ops),
        people.rule: (has("rulings") or has("hasty rulings"))
        * (0.3 + 4 * doubted + 6 * any(op.contradicted for op in ops)),
        people.pause_or_resume: has("pauses") * (1 + 2 * s.paused),
        people.deploy: 2 * has("deploys") * (not s.design.deploy) * bool(ops),
        people.back_up_or_restore: has("restores") * (2 if s.backup else 4 * unsettled),
    }


async def _begin(stage: Stage, seed: int, seen: Counter[str], trace: list[str]) -> State:
    dice = Random(seed)
    features = {name for name, odds in FEATURES.items() if dice.random() < odds}
    design = shop.Design(
        keyed=dice.random() < 0.5,
        asked=dice.random() < 0.5,
        converts=dice.random() < 0.3,
        prepares=dice.random() < 0.3,
        quorum=dice.choice([0, 0, 0, 1, 2]),
        cap=dice.choice([None, None, None, "total", "window"]),
    )
    fates = ["done"] * dice.randint(1, 4) + dice.sample(workers.FATES[1:], dice.randint(2, 4))
    if "hasty rulings" in features or dice.random() < 0.3:
        fates += ["slow", "answer delayed"]
    trace.append(f"{design}, {sorted(features)}")
    return State(
        stage=stage,
        dice=dice,
        design=design,
        features=features,
        orders="ABC"[: dice.randint(2, 3)] if design.cap else "A",
        installation=await stage.clear(upgraded="old records" in features),
        world=World(design.memory),
        seen=seen,
        trace=trace,
        fates=fates,
    )


async def _play(s: State) -> None:
    if "old records" in s.features:
        await callers.record_as_released(s, "A")
    if "backlog" in s.features:
        await callers.flood(s)
    await oracle.look(s)
    for _ in range(s.dice.randint(10, 30)):
        steps = _steps(s)
        await s.dice.choices(list(steps), list(steps.values()))[0](s)
        await oracle.look(s)
    await _calm(s)
    for op in s.ops.values():
        require(op.settled and op.status != "unknown" and not op.frozen, 6, f"{op} is stuck, {op.status}")
    await callers.check_all_heard(s)


async def _calm(s: State) -> None:
    """The provider is healthy, only what is due is stepped, and people act only on what is put to them."""
    s.note("calm")
    s.fates = ["done"]
    for ask in s.asks:
        if ask.told is None:
            await callers.tell(s, ask)
    if s.paused:
        await people.pause_or_resume(s)
    while s.flights:
        await workers.late(s, s.flights[0])
    workers.finish_pending(s)
    for _ in range(_CALM_ROUNDS):
        await oracle.look(s)
        if all(op.settled and not op.contradicted for op in s.ops.values()):
            return
        more = await workers.sweep(s, healthy=True)
        await oracle.look(s)
        if await people.attend(s) or more:
            continue
        if not (due := [op.due_at for op in s.ops.values() if op.due_at]):
            return
        await s.stage.wait(max(min(due) - s.now, timedelta(minutes=10)))


@dataclass(frozen=True)
class Failure:
    seed: int
    what: str
    crashed: bool
    """Something raised, which is a fault too, but not one that the oracle found."""
    trace: list[str]


async def run(stage: Stage, seed: int, seen: Counter[str], trace: list[str]) -> Failure | None:
    try:
        await _play(await _begin(stage, seed, seen, trace))
        await merchants.play(stage, seed, seen, trace)
    except Broken as broken:
        return Failure(seed, str(broken), False, trace)
    except Exception as error:
        return Failure(seed, repr(error), True, [*trace, traceback.format_exc()])
    return None


async def search(stage: Stage, seeds: Iterable[int], seen: Counter[str]) -> Failure | None:
    """The first failure. `seen` counts what the scenarios reached."""
    for seed in seeds:
        if failure := await run(stage, seed, seen, []):
            return failure
    return None
