"""Asking for an effect: record it, start its delivery, and wait a while for the outcome."""

import asyncio
import json
import time

from remit.activities.courier import Courier
from remit.activities.inputs import show
from remit.activities.proposing import propose
from remit.activities.runtime import Runtime
from remit.activities.tools import for_history
from remit.core import limits
from remit.core.data import Json, clip, well_formed
from remit.core.logs import describe, log
from remit.errors import InvalidInput, NotFound
from remit.ledger import records
from remit.ledger.answers import Refused, TryLater
from remit.ledger.effects import Effect, Write
from remit.ledger.outcomes import Outcome
from remit.ledger.records import Edit
from remit.ledger.store import recording, requests
from remit.postgres.database import Row
from remit.protocol.results import StreamEvent
from remit.protocol.steps import Call, CallResult, CallStep, RequestStep, Scope

_PREPARE_SECONDS = 30


async def run_effect(rt: Runtime, courier: Courier, step: CallStep) -> CallResult:
    recorded = await requests.find(rt.db, step.call.id)
    write = rt.held(step.scope, step.call.name)
    if recorded and recorded["result"]:
        outcome = Outcome(recorded["result"])
    elif isinstance(write, Write):
        caller = rt.caller(step.scope, step.call, step.turn, write.wait)
        arguments = await rt.transcripts.arguments(step.call)
        entry = recorded or await _record(rt, step.scope, caller, write, arguments)
        outcome = await _outcome(rt, courier, step.scope, write, entry)
    elif recorded:
        outcome = await requests.tell(rt.db, step.call.id)
    else:
        outcome = records.refusal(f'The effect "{step.call.name}" is no longer available.')
    result = _result(step.call, outcome)
    return for_history(result, step) if outcome.key else result


async def request(rt: Runtime, courier: Courier, step: RequestStep) -> CallResult:
    """The same with no agent. Asked again under the same id, it gives the outcome as it stands by then."""
    write = rt.roster.writes.get(step.effect)
    if write is None:
        known = ", ".join(rt.roster.writes) or "none"
        raise NotFound(f'Team "{rt.team.name}" has no effect "{step.effect}". It has: {known}.')
    call = Call(id=step.id, name=step.effect, kind="effect")
    caller = rt.caller(step.scope, call, 0, write.wait)
    entry = await requests.find(rt.db, call.id) or await _record(
        rt, step.scope, caller, write, step.arguments, step.edit
    )
    return _result(call, await _outcome(rt, courier, step.scope, write, entry))


async def _record(
    rt: Runtime, scope: Scope, caller: requests.Caller, write: Write, arguments: Json, edit: Edit | None = None
) -> Row | Outcome:
    try:
        async with asyncio.timeout(_PREPARE_SECONDS):
            proposal = await propose(rt, scope, write, arguments)
    except Exception as error:
        plain = isinstance(error, Refused | TryLater | InvalidInput)
        reason = limits.bounded(well_formed(str(error)), 2_000) if plain else f"Nothing was done. {describe(error)}"
        if edit:
            raise InvalidInput(f"The edit was not made, and the original still waits. {reason}") from None
        log.info("effect_refused", effect=write.name, error=type(error).__name__)
        if isinstance(error, Refused | InvalidInput):
            return await requests.deny(rt.db, caller, records.refusal(reason))
        # A passing fault is not recorded, so that the same request may be made again.
        return records.refusal(reason)
    return await recording.record(rt.db, caller, proposal, edit)


async def _outcome(rt: Runtime, courier: Courier, scope: Scope, write: Write, entry: Row | Outcome) -> Outcome:
    if isinstance(entry, Outcome):
        return entry
    if entry["verdict"] in ("conflict", "refused"):
        outcome = Outcome(entry["result"])
    else:
        await _show(rt, scope, "recorded", entry["key"])
        outcome = await requests.tell(rt.db, entry["id"], await _wait(rt, courier, write, entry))
    log.info(
        "effect", effect=write.name, operation=outcome.operation_id, status=outcome.status, verdict=entry["verdict"]
    )
    await _show(rt, scope, outcome.status, outcome.key, "duplicate" * outcome.duplicate)
    return outcome


async def _show(rt: Runtime, scope: Scope, status: str, key: str | None, text: str = "") -> None:
    if scope.stream:
        await show(rt, scope, StreamEvent(type="effect", agent=scope.agent, status=status, key=key, text=text))


async def _wait(rt: Runtime, courier: Courier, write: Write, entry: Row) -> Outcome:
    until = time.monotonic() + write.wait.total_seconds()
    if entry["verdict"] == "new":
        # asyncio.wait never cancels what it waits for: the send goes on even if this activity does not.
        await asyncio.wait([courier.start(entry["operation_id"], entry["key"])], timeout=write.wait.total_seconds())
    can_ask = isinstance(write, Effect) and write.reconciler is not None
    pause = 0.01
    while True:
        outcome = await requests.current(rt.db, entry["id"])
        moving = outcome.status == "in_progress" or (outcome.status == "unknown" and can_ask)
        if not moving or (left := until - time.monotonic()) <= 0:
            return outcome
        await asyncio.sleep(min(pause := min(pause * 1.5, 0.25), left))


def _result(call: Call, outcome: Outcome) -> CallResult:
    status = outcome.status
    return CallResult(
        id=call.id,
        text=json.dumps(outcome, ensure_ascii=False),
        failed=status in ("failed", "rejected", "conflict", "unknown"),
        blocker=None if status == "succeeded" else clip(f"{call.name}: {status}. {outcome.reason}", 300),
    )
