"""A run of random steps by two merchants on the same orders, and then a calm after which the books must agree."""

from collections import Counter
from datetime import timedelta

from benchmarks.simulation.merchants import oracle, state, steps
from benchmarks.simulation.merchants.state import State
from benchmarks.simulation.stage import Stage
from benchmarks.simulation.state import require
from remit.ledger.states import OPEN

_WAITS = [timedelta(minutes=minutes) for minutes in (1, 1, 21, 21, 70, 70, 3_000)]
_CALM_ROUNDS = 60


async def _wait(s: State) -> None:
    await s.stage.wait(s.pick(_WAITS))
    await steps.sweep(s)


def _weights(s: State) -> dict:
    ops = s.ops.values()
    return {
        steps.request: 5,
        _wait: 3,
        steps.provider_moves: 3 * any(each.lives for each in s.bank.refunds),
        steps.deliver: 4 * bool(s.bank.events),
        steps.late_answer: 2 * bool(s.late),
        steps.by_hand: 0.8,
        steps.record: 0.8,
        steps.agree: 5 * any(op.state == "proposed" for op in ops),
        steps.rule: 2 * any(op.status == "unknown" for op in ops),
        steps.pause_or_resume: 0.2 + 2 * bool(s.paused),
    }


async def play(stage: Stage, seed: int, seen: Counter[str], trace: list[str]) -> None:
    await stage.clear(upgraded=False)
    s = state.begin(stage, seed, seen, trace, steps.FATES)
    for _ in range(s.dice.randint(15, 35)):
        weights = _weights(s)
        await s.dice.choices(list(weights), list(weights.values()))[0](s)
        await oracle.look(s)
    await _calm(s)
    oracle.check_books(s)
    for ask in s.asks:
        require(await steps.tell(s, ask) not in OPEN, 6, f"{ask.id} is still {ask.told}")


async def _calm(s: State) -> None:
    s.note("calm")
    s.fates = ["paid"]
    for tenant in sorted(s.paused):
        await steps.pause_or_resume(s, tenant)
    while s.late:
        await steps.late_answer(s)
    for _ in range(_CALM_ROUNDS):
        await oracle.look(s)
        if pending := [each for each in s.bank.refunds if each.state == "pending"]:
            await s.stage.wait(timedelta(seconds=1))
            s.bank.end(pending[0], s.now, happened=s.chance(0.5))
        elif unrecorded := [each for each in s.bank.refunds if not (each.provider_key or each.recorded)]:
            await steps.record(s, unrecorded[0])
        elif undelivered := [each for each in s.bank.events if not each.delivered]:
            for event in s.dice.sample(undelivered, len(undelivered)):
                await steps.deliver(s, event)
        elif all(op.settled and not op.contradicted for op in s.ops.values()):
            return
        else:
            if doubted := [op for op in s.ops.values() if op.status == "unknown"]:
                await steps.rule(s, s.pick(doubted))
            elif proposed := [op for op in s.ops.values() if op.state == "proposed"]:
                await steps.agree(s, proposed[0])
            await s.stage.wait(timedelta(hours=2))
            await steps.sweep(s)
