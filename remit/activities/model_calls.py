"""Getting one answer from a model: within the budget, within the context window, with fallbacks."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

from temporalio import activity
from temporalio.exceptions import ApplicationError, ApplicationErrorCategory

from remit.activities.instructions import instructions_for
from remit.activities.runtime import Runtime
from remit.agents import brakes, showing, transcript
from remit.agents.messages import CHARS_PER_TOKEN, Answer, Message, Prompt
from remit.agents.model import Model
from remit.agents.prompts import AgentSetup
from remit.core import limits, signals
from remit.core.data import clip
from remit.core.logs import log
from remit.models import ModelError, cost
from remit.protocol.steps import Scope, Stop
from remit.store import attachments, turns
from remit.store.live import Typing

_USUAL_OUTPUT = 4_096
_SHRINKS = 6


def room(setup: AgentSetup, model: Model, instructions: str = "") -> int:
    """Tokens left for the transcript."""
    output = model.max_output_tokens or min(_USUAL_OUTPUT, model.context_window // 4)
    return max(model.context_window - setup.tokens - len(instructions) // CHARS_PER_TOKEN - output, 256)


async def ask(
    rt: Runtime,
    setup: AgentSetup,
    scope: Scope,
    request: turns.Request,
    messages: Sequence[Message],
    typing: Typing | None,
) -> tuple[Answer, Sequence[Message]] | Stop:
    """The recorded answer, and the messages that fitted. Raises for Temporal to retry while that may help."""
    instructions = await instructions_for(rt, setup.agent, scope)
    if isinstance(instructions, Stop):
        return instructions
    prompt = Prompt(
        system=setup.system,
        instructions=instructions,
        messages=messages,
        files=await attachments.data_of(rt.db, request.conversation, showing.in_request(messages)),
        tools=setup.tools,
        output_schema=setup.output_schema,
        delegates=setup.delegates,
    )
    failures: list[ModelError] = []
    for model in rt.models(setup.agent):
        try:
            return await _ask_within_window(rt, setup, model, request, prompt, typing)
        except ModelError as error:
            log.warning("model_failed", model=model.name, retryable=error.retryable, error=str(error))
            failures.append(error)
    attempt = activity.info().attempt
    said = clip(" ".join(dict.fromkeys(map(str, failures))), 1_500)
    waits = [failure.retry_after or 0.25 * 2**attempt for failure in failures if failure.retryable]
    if waits and attempt < limits.MODEL_ROUNDS:
        delay = timedelta(seconds=min(*waits, 60))
        raise ApplicationError(
            said, type="ModelError", next_retry_delay=delay, category=ApplicationErrorCategory.BENIGN
        )
    return Stop(status="failed", reason="model_error", detail=said)


async def _ask_within_window(
    rt: Runtime,
    setup: AgentSetup,
    model: Model,
    request: turns.Request,
    prompt: Prompt,
    typing: Typing | None,
) -> tuple[Answer, Sequence[Message]] | Stop:
    prompt = _within(prompt, room(setup, model, prompt.instructions))
    for _ in range(_SHRINKS):
        try:
            return await _ask_within_budget(rt, setup, model, request, prompt, typing)
        except ModelError as error:
            # The server knows its window better than our estimate does.
            size = transcript.size(prompt.messages)
            prompt = _within(prompt, size * 2 // 3)
            if not error.too_long or transcript.size(prompt.messages) >= size:
                raise
    return await _ask_within_budget(rt, setup, model, request, prompt, typing)


def _within(prompt: Prompt, tokens: int) -> Prompt:
    return replace(prompt, messages=transcript.trimmed(prompt.messages, tokens))


async def _ask_within_budget(
    rt: Runtime,
    setup: AgentSetup,
    model: Model,
    request: turns.Request,
    prompt: Prompt,
    typing: Typing | None,
) -> tuple[Answer, Sequence[Message]] | Stop:
    if stop := await _reserve(rt, setup, model, request, prompt):
        return stop
    started, shown = time.monotonic(), list[str]()

    def show(text: str) -> None:
        if typing:
            shown.append(text)
            typing.write(text)

    try:
        if typing:
            await typing.discard()
        answer = await rt.endpoints.ask(model, prompt, show if typing else None)
    except (ModelError, asyncio.CancelledError) as error:
        used, seconds = error.usage if isinstance(error, ModelError) else None, time.monotonic() - started
        signals.emit(signals.ModelCalled(rt.team.name, request.agent, model.name, used, seconds, type(error).__name__))
        if used:
            await turns.bill_only(rt.db, request, turns.Bill(model.name, used, seconds))
        if rt.team.budget:
            await turns.unreserve(rt.db, request)
        if typing:
            await typing.discard()
        raise
    bill = turns.Bill(model.name, answer.usage, time.monotonic() - started)
    signals.emit(signals.ModelCalled(rt.team.name, request.agent, model.name, bill.usage, bill.seconds))
    if typing:
        # What came before a closing tag that was never opened is only known to be reasoning once it has been shown.
        if shown and answer.ending != "refused" and "".join(shown) != answer.message.text:
            await typing.discard()
            typing.write(answer.message.text)
        await typing.flush()
    return await turns.record(rt.db, request, answer, bill), prompt.messages


async def _reserve(rt: Runtime, setup: AgentSetup, model: Model, request: turns.Request, prompt: Prompt) -> Stop | None:
    budget = rt.team.budget
    if budget is None:
        return None
    read = setup.tokens + len(prompt.instructions) // CHARS_PER_TOKEN + transcript.size(prompt.messages)
    written = model.max_output_tokens or _USUAL_OUTPUT
    usd = cost(model, input_tokens=read, output_tokens=written, cache_write_tokens=read)
    if usd is None and budget.usd is not None:
        return brakes.unpriced(model.name)
    most, pause = brakes.Spend(1, read + written, usd or 0), 0.02
    while (verdict := await turns.reserve(rt.db, request, budget, most, model.timeout * 1.1)) == "wait":
        await asyncio.sleep(pause := min(pause * 1.5, 1))
    return verdict if isinstance(verdict, Stop) else None
