"""Running a read."""

import asyncio
import json
import time
from datetime import timedelta

from temporalio import activity
from temporalio.exceptions import ApplicationError, ApplicationErrorCategory

from remit.activities.runtime import Runtime
from remit.agents.agent import CHECK_LEDGER
from remit.agents.tools import Tool
from remit.core import limits
from remit.core.data import Json, JsonObject, jsonable, well_formed
from remit.core.logs import describe, log
from remit.errors import InvalidInput
from remit.ledger.answers import Refused, TryLater
from remit.ledger.keys import normalised
from remit.ledger.store import operations, requests
from remit.protocol.steps import CallResult, CallStep, Scope
from remit.store import calls

_TRIES = 3
_QUICK = timedelta(milliseconds=250)


async def run_tool(rt: Runtime, step: CallStep) -> CallResult:
    if recorded := await requests.find(rt.db, step.call.id):
        return for_history(CallResult.model_validate(recorded["result"]), step)
    started = time.monotonic()
    result = await _result(rt, step)
    took = timedelta(seconds=time.monotonic() - started)
    if took < _QUICK and not result.failed:
        rt.quick_reads.add(step.call.name)
    else:
        rt.quick_reads.discard(step.call.name)
    # A flow that is run again gets another go at a read that failed.
    if not (step.whole and result.failed):
        result = await calls.save_read(rt.db, rt.caller(step.scope, step.call, step.turn), result, took)
    return for_history(result, step)


def for_history(result: CallResult, step: CallStep) -> CallResult:
    small = step.whole or len(result.text or "") <= limits.INLINE_CHARS
    return result if small else result.model_copy(update={"text": None})


async def _result(rt: Runtime, step: CallStep) -> CallResult:
    call, arguments = step.call, await rt.transcripts.arguments(step.call)
    tool = rt.held(step.scope, call.name)
    if call.name == CHECK_LEDGER:
        return _written(step, await _check_ledger(rt, step.scope, arguments))
    if not isinstance(tool, Tool):
        return CallResult.error(call, f'The tool "{call.name}" is no longer available.')
    try:
        async with asyncio.timeout(tool.timeout.total_seconds()) as limit:
            first = [rt.context(step.scope)] * tool.takes_first
            value = await rt.invoke(tool.function, *first, **vars(tool.signature.parse(arguments)))
    except (Refused, TryLater, InvalidInput) as error:
        if isinstance(error, TryLater) and activity.info().attempt < _TRIES:
            delay = error.after and min(error.after, timedelta(seconds=30))
            raise ApplicationError(
                "TryLater", next_retry_delay=delay, category=ApplicationErrorCategory.BENIGN
            ) from None
        return CallResult.error(call, limits.bounded(well_formed(str(error)), 2_000))
    except Exception as error:
        log.warning("tool_failed", tool=call.name, error=type(error).__name__)
        late = f"It did not answer within {tool.timeout.total_seconds():g} s."
        return CallResult.error(call, late if limit.expired() else describe(error))
    return _written(step, jsonable(value))


def _written(step: CallStep, value: Json) -> CallResult:
    if not step.whole:
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        return CallResult(id=step.call.id, text=limits.bounded(text))
    if len(text := json.dumps(value)) > limits.FLOW_STEP_CHARS:
        return CallResult.error(step.call, f"Its result is over the limit of {limits.FLOW_STEP_CHARS:,} characters.")
    return CallResult(id=step.call.id, text=text)


async def _check_ledger(rt: Runtime, scope: Scope, arguments: JsonObject) -> JsonObject:
    prefix = rt.key_prefix(scope)
    text = normalised(str(arguments.get("key") or "")).removeprefix(prefix)
    found = []
    for row in await requests.visible_operations(rt.db, scope.principal, rt.conversation(scope), prefix, text):
        outcome = await operations.outcome(rt.db, operations.view(row))
        del outcome["duplicate"]
        found.append({"effect": row["effect"], "payload": row["payload"], **outcome})
    return {"operations": found}
