"""Which params a team's code reads, judged from its bytecode. In doubt, a param counts as read."""

import dis
import inspect
import sys
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from types import CodeType, FunctionType, ModuleType

from remit.agents.team import Roster, Team
from remit.core.capability import Capability
from remit.ledger.effects import Effect, Write

_READS = ("LOAD_ATTR", "LOAD_METHOD")


def read_by_code(team: Team, in_prompts: set[str]) -> set[str]:
    """The attribute names read by the team's flows, tools and effects, and by the application code that they call."""
    model = type(team.params)
    roots = [function for root in _roots(team) for function in _functions(root)]
    packages = {_package(function) for function in roots} - {"remit"}
    methods = {name: member for base in reversed(model.__mro__) for name, member in vars(base).items()}
    # A prompt may name a computed field, whose code reads others.
    waiting = [*roots, *(function for name in in_prompts for function in _functions(methods.get(name)))]
    seen: set[FunctionType] = set()
    read: set[str] = set()
    handed_on = False
    while waiting:
        function = waiting.pop()
        if function in seen or not (function in roots or _is_own(function, packages)):
            continue
        seen.add(function)
        named = dict(function.__globals__) | _enclosed(function)
        for code in _codes(function.__code__):
            for step, following in pairwise(dis.get_instructions(code)):
                if step.opname in _READS:
                    read.add(step.argval)
                    waiting += _functions(methods.get(step.argval))
                if step.argval == "params" and step.opname.startswith("LOAD_") and step.opname != "LOAD_CONST":
                    if following.opname in _READS and following.argval.startswith("model_dump"):
                        return set(getattr(model, "model_fields", ()))
                    handed_on |= following.opname not in _READS and not following.opname.startswith("STORE_")
            if "getattr" in code.co_names:
                read.update(constant for constant in code.co_consts if isinstance(constant, str))
            outer = [step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL"]
            for found in map(named.get, (*outer, *code.co_freevars)):
                whole = isinstance(found, ModuleType | type)
                for member in [vars(found).get(name) for name in code.co_names] if whole else [found]:
                    waiting += _functions(member)
    # With no helper to receive them, params that are handed on go whole to an agent or a library.
    return set(getattr(model, "model_fields", ())) if handed_on and seen == set(roots) else read


def _roots(team: Team) -> Iterator[object]:
    roster = Roster.of(team)
    yield from (flow.function for flow in roster.flows.values())
    held = [
        *(each for agent in roster.agents.values() for each in agent.tools),
        *(each for flow in roster.flows.values() for each in flow.uses),
        *team.effects,
    ]
    for each in held:
        if isinstance(each, Capability):
            yield each.function
        if isinstance(each, Write):
            yield from (each.preparer, each.approval and each.approval.unless, *(cap.limit for cap, _ in each.caps))
        if isinstance(each, Effect):
            yield each.reconciler


def _functions(value: object) -> list[FunctionType]:
    for wrapper, inner in ((property, "fget"), (partial, "func")):
        if isinstance(value, wrapper):
            return _functions(getattr(value, inner))
    if inspect.ismethod(value):
        return _functions(value.__func__)
    wrapped = _functions(inspect.getattr_static(value, "__wrapped__", None)) if callable(value) else []
    return [value, *wrapped] if isinstance(value, FunctionType) else wrapped


def _package(function: FunctionType) -> str:
    module = function.__module__ or ""
    return "remit.examples" if module.startswith("remit.examples") else module.partition(".")[0]


def _is_own(function: FunctionType, packages: set[str]) -> bool:
    package = _package(function)
    library = package in (*sys.stdlib_module_names, "remit") or "-packages" in function.__code__.co_filename
    return package in packages or not library


def _enclosed(function: FunctionType) -> dict[str, object]:
    try:
        cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        return {name: cell.cell_contents for name, cell in cells}
    except ValueError:
        return {}


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)
