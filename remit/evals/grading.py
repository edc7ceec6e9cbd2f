"""Holding one trial against what its case says must hold."""

import asyncio
import importlib
import inspect
import json
import re
import unicodedata
from collections.abc import Iterator, Sequence

from remit.cases import Case, Expected, key_matches
from remit.core.data import Json, clip
from remit.core.logs import describe
from remit.core.signature import Function
from remit.errors import InvalidInput
from remit.evals.results import Trial
from remit.ledger.records import Operation

_PLAIN_MARKS = str.maketrans("\u2018\u2019\u201c\u201d\u2010\u2013", "''\"\"--")


def problems(case: Case, trial: Trial) -> list[str]:
    found = []
    if case.routing is not None and set(map(str.lower, case.routing)) != set(map(str.lower, trial.routing)):
        found.append(f"Routed to {_names(trial.routing)}, expected {_names(case.routing)}.")
    if case.effects is not None:
        found += _effects(case.effects, trial.operations)
    return [*found, *_reply(case, trial)]


def _names(names: Sequence[str]) -> str:
    return ", ".join(sorted(names)) or "nobody"


def _shown(value: Json) -> str:
    return clip(json.dumps(value, ensure_ascii=False), 200)


def holds(expected: Json, actual: Json) -> bool:
    """Equal, except that a mapping may have more fields than were asked for."""
    if isinstance(expected, dict):
        return isinstance(actual, dict) and all(k in actual and holds(v, actual[k]) for k, v in expected.items())
    if isinstance(expected, list):
        return isinstance(actual, list) and len(expected) == len(actual) and all(map(holds, expected, actual))
    if {type(expected), type(actual)} in ({str, int}, {str, float}):
        # YAML reads an id as a number, and an export quotes its amounts.
        return str(expected) == str(actual)
    return bool(expected == actual) and isinstance(expected, bool) == isinstance(actual, bool)


def _effects(wanted: Sequence[Expected], operations: Sequence[Operation]) -> Iterator[str]:
    # A decision stays in progress while one of its tickets is in doubt, and a model is told that it is unknown.
    doubted = {op.decision_id for op in operations if op.status == "unknown"}
    status = {op.id: "unknown" if op.id in doubted else op.status for op in operations}
    covered: set[str | None] = set()
    explained: set[str | None] = set()
    for each in wanted:
        named = [op for op in operations if key_matches(op.key, each.key)]
        fitting = [op for op in named if each.status in ("any", status[op.id]) and holds(each.payload, op.payload)]
        covered.update(op.id for op in fitting)
        if len(fitting) != each.count:
            explained.update(op.id for op in named)
            seen = "; ".join(f"{op.key} {status[op.id]} with {_shown(op.payload)}" for op in named[:3]) or "none"
            payload = f" with {_shown(each.payload)}" if each.payload else ""
            yield f"Expected {each.count} of {each.key} {each.status}{payload}, found {seen}."
    for op in operations:
        if op.decision_id is None and op.id not in covered | explained and not _tickets_in(covered, op, operations):
            yield f"Unexpected effect: {op.key} {status[op.id]} with {_shown(op.payload)}."


def _tickets_in(covered: set[str | None], decision: Operation, operations: Sequence[Operation]) -> bool:
    tickets = {op.id for op in operations if op.decision_id == decision.id}
    return bool(tickets) and tickets <= covered


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).translate(_PLAIN_MARKS).casefold().split())


def _reply(case: Case, trial: Trial) -> Iterator[str]:
    reply = trial.reply
    if reply is None:
        return
    said = _shown(reply.text)
    if case.reply_status not in (None, reply.status):
        yield f"The reply's status is {reply.status}, expected {case.reply_status}: {said}"
    elif case.reply_status is None and reply.status in ("failed", "cancelled"):
        # Or "no effects" would hold for a team that does nothing but crash.
        yield f"The reply's status is {reply.status}: {said}"
    text = _folded(reply.text)
    yield from (f"The reply lacks {_shown(p)}: {said}" for p in case.reply_contains if _folded(p) not in text)
    yield from (f"The reply has {_shown(p)}: {said}" for p in case.reply_excludes if _folded(p) in text)
    if case.reply_matches and not re.search(case.reply_matches, reply.text):
        yield f"The reply does not match {case.reply_matches}: {said}"
    if case.output is not None and not holds(case.output, reply.output):
        yield f"The output is {_shown(reply.output)}, expected {_shown(case.output)}."


def load_check(case: Case) -> Function:
    module, _, name = (case.check or "").rpartition(":")
    title = f'Case "{case.name}" has check "{case.check}"'
    if not module:
        raise InvalidInput(f"{title}. Write it as module:function.")
    try:
        function: Function = getattr(importlib.import_module(module.removesuffix(".py").replace("/", ".")), name)
        inspect.signature(function).bind("trial")
    except Exception as error:
        raise InvalidInput(f"{title}, which must name a function of one argument. {describe(error)}") from None
    return function


async def checked(function: Function, name: str, trial: Trial) -> list[str]:
    try:
        found = await asyncio.to_thread(function, trial)
        found = await found if inspect.isawaitable(found) else found
    except Exception as error:
        return [f"The check {name} raised {describe(error)}"]
    if found is True or found is None:
        return []
    return [f"The check {name} returned {clip(repr(found), 200)}."]
