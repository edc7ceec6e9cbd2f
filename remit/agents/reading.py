"""What a model's answer means: calls to run, a finished piece of work, or something to put right."""

import json
import re
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from remit.agents.agent import CHECK_LEDGER, REPORT, Agent
from remit.agents.flow import Flow
from remit.agents.messages import Answer, ToolCall
from remit.agents.prompts import AgentSetup
from remit.agents.team import Roster
from remit.agents.tools import Tool
from remit.core import crossing, limits
from remit.core.data import Json, JsonObject, clip, digest, problems
from remit.core.ids import call_id
from remit.core.nested import leniently, unquoted
from remit.core.signature import schema_of
from remit.errors import InvalidInput
from remit.ledger.effects import Write
from remit.protocol.assignments import Assignment
from remit.protocol.results import ReportStatus
from remit.protocol.steps import Call, CallKind, Stop

_TEMPLATE_MARKS = ("<tool_response>", "<tool_call>", "<|python_tag|>", "[TOOL_CALLS]", "[TOOL_RESULTS]")
"""Small models forge a tool's result in their chat template's markup, and servers let unparsed calls through."""
_OPENING = re.compile(r"""(?P<object>(\[\s*)?\{\s*["'])|\{\s*\}|\[(?!\[{9})""")

M = TypeVar("M", bound=BaseModel)

_schema = lru_cache(256)(schema_of)


@dataclass(frozen=True, kw_only=True)
class Finished:
    text: str
    status: ReportStatus = "done"
    unknowns: tuple[str, ...] = ()
    diagnostics: str | None = None
    output: Json = None
    reason: str = "answered"


@dataclass(frozen=True)
class Repair:
    problem: str
    reason: str = "invalid_output"


def read(
    setup: AgentSetup, answer: Answer, run_id: str, turn: int, head: str
) -> Finished | Repair | Stop | tuple[Call, ...]:
    message = answer.message
    if answer.ending == "refused":
        return Stop(status="failed", reason="refusal", detail=f"The model declined: {clip(message.text, 500)}")
    if len(message.calls) > limits.CALLS_PER_TURN:
        return Repair(f"None of these {len(message.calls)} calls ran. The limit is {limits.CALLS_PER_TURN} in a turn.")
    if not message.calls and message.text.lstrip().startswith(_TEMPLATE_MARKS):
        return Repair("That was tool markup, and nothing ran. Answer in plain sentences, or call a tool.")
    if answer.ending == "cut_off":
        return Repair("Your answer was cut off at the length limit, and nothing in it ran. Be briefer.", "cut_off")
    if not setup.orchestrates and message.calls and all(call.name == REPORT for call in message.calls):
        first = message.calls[0]
        return Repair(first.problem) if first.problem else _report(setup, first.arguments)
    if message.calls:
        modest = sum(len(call.arguments) for call in message.calls) <= limits.ARGUMENT_CHARS
        return tuple(_call(setup, call, run_id, turn, n, head, modest) for n, call in enumerate(message.calls))
    return _text(setup, message.text)


def reworded(setup: AgentSetup, text: str) -> Finished:
    """Other words in place of a model's. An output is read from them again, so that none outlives its text."""
    again = _text(setup, text)
    return again if isinstance(again, Finished) else Finished(text=text)


def _text(setup: AgentSetup, text: str) -> Finished | Repair:
    if not text.strip():
        return Repair("Your answer was empty. Answer, or call a tool.")
    if len(text) > limits.ARGUMENT_CHARS:
        return Repair(f"Your answer is over the limit of {limits.ARGUMENT_CHARS:,} characters. Be briefer.")
    if setup.agent.output is None:
        return Finished(text=text)
    if not setup.orchestrates:
        return Repair('Finish by calling the tool "report", with your result as its "output".')
    schema = _schema(setup.agent.output)
    found = _json_in(text, schema)
    if len(found) > 1:
        return Repair("Your answer holds several JSON values. Give only the one that is your answer.")
    try:
        output = _validated(
            setup.agent.output, found[0] if found else text.strip().strip("`").removeprefix("json"), schema
        )
    except ValidationError as error:
        return Repair(f"Your answer does not fit the schema. {problems(error)}")
    return Finished(text=text, output=output.model_dump(mode="json", by_alias=True))


def _json_in(text: str, schema: JsonObject) -> list[str]:
    """The different JSON objects, or lists if the schema wants one, that stand in prose or between fences."""
    if "type" in schema and schema["type"] not in ("object", "array"):
        return []
    found: dict[str, str] = {}
    start, wanted = 0, list if schema.get("type") == "array" else dict
    while opening := _OPENING.search(text, start):
        try:
            value, start = json.JSONDecoder().raw_decode(text, opening.start())
        except (ValueError, RecursionError):
            if opening["object"]:
                # Broken JSON. An object inside it is only a part of the answer.
                return []
            start = opening.start() + 1
            continue
        if isinstance(value, wanted):
            found[digest(value)] = text[opening.start() : start]
    return list(found.values())


def _validated(model: type[M], text: str, schema: JsonObject) -> M:
    try:
        given = json.loads(text)
    except (ValueError, RecursionError):
        return model.model_validate_json(text)
    return leniently(lambda data: model.model_validate_json(text if data is given else json.dumps(data)), given, schema)


def _report(setup: AgentSetup, arguments: str) -> Finished | Repair:
    if len(arguments) > limits.ARGUMENT_CHARS:
        return Repair(f"The report is over the limit of {limits.ARGUMENT_CHARS:,} characters. Be briefer.")
    try:
        filed = _validated(setup.report_type, arguments, _schema(setup.report_type))
    except ValidationError as error:
        return Repair(f"Invalid report. {problems(error)}")
    output = filed.model_dump(mode="json", by_alias=True).get("output")
    if setup.agent.output and filed.status == "done" and output is None:
        return Repair('Invalid report. output: required when the status is "done".')
    if output is not None and any(setup.agent in flow.uses for flow in Roster.of(setup.team).flows.values()):
        try:
            output = crossing.as_output(setup.agent.output, vars(filed)["output"])
        except ValueError as error:
            return Finished(
                text=f"Its output is of no use to a flow: {error}.", status="failed", reason="invalid_output"
            )
    return Finished(
        text=filed.summary,
        status=filed.status,
        unknowns=tuple(filed.unknowns),
        diagnostics=filed.diagnostics or None,
        output=output,
        reason="reported",
    )


def _call(setup: AgentSetup, asked: ToolCall, run_id: str, turn: int, position: int, head: str, modest: bool) -> Call:
    arguments = json.loads(asked.arguments)
    identity = call_id(run_id, turn, position, asked.name, arguments)
    small = len(asked.arguments) <= limits.INLINE_CHARS
    is_delegation = isinstance(setup.callable.get(asked.name), Agent)
    if is_delegation and (small or modest) and (mended := unquoted(arguments, _schema(Assignment))) != arguments:
        # The transcript keeps what the model wrote, so the mended form must travel with the call.
        arguments, small = mended, True
    try:
        kind, label, seconds = _plan(setup, asked, arguments)
    except InvalidInput as error:
        return Call(id=identity, name=clip(asked.name, 64), kind="error", position=position, label=str(error))
    return Call(
        id=identity,
        name=asked.name,
        kind=kind,
        position=position,
        arguments=arguments if small else None,
        head=None if small else head,
        label=clip(label, 300),
        seconds=seconds,
    )


def _plan(setup: AgentSetup, asked: ToolCall, arguments: Json) -> tuple[CallKind, str, float]:
    if asked.problem:
        raise InvalidInput(asked.problem)
    if len(asked.arguments) > limits.ARGUMENT_CHARS:
        raise InvalidInput(f"The arguments are over the limit of {limits.ARGUMENT_CHARS:,} characters.")
    limits.check_size("arguments", arguments, limits.FLOW_STEP_CHARS)
    if asked.name == REPORT and not setup.orchestrates:
        raise InvalidInput('Call "report" alone, once you have read the results of your other calls.')
    if asked.name == CHECK_LEDGER and setup.writes:
        return "tool", "", Tool.timeout.total_seconds()
    match setup.callable.get(asked.name):
        case Tool() as tool:
            return "tool", "", tool.timeout.total_seconds()
        case Write() as write:
            return "effect", "", write.wait.total_seconds()
        case Flow() as flow:
            flow.parse(flow.input_from(arguments))
            return "flow", asked.arguments, 0
        case Agent():
            try:
                return "agent", Assignment.model_validate(arguments).task, 0
            except ValidationError as error:
                raise InvalidInput(f"Invalid arguments. {problems(error)}") from None
    known = ", ".join(spec.name for spec in setup.tools) or "none"
    raise InvalidInput(f'Unknown tool "{clip(asked.name, 64)}". Your tools: {known}.')
