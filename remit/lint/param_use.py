"""Which params the application's source mentions. In doubt, a param counts as read."""

import ast
import inspect
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress

from remit.agents.team import Roster, Team


def sources(team: Team) -> Iterator[str]:
    """Every loaded module that is no library's, and the packages that the team is declared in, wherever installed."""
    roster = Roster.of(team)
    held = [*roster.flows.values(), *roster.writes.values(), *(t for a in roster.agents.values() for t in a.tools)]
    hooks = [team.lifespan, team.on_input, team.on_output, *(agent.instructions for agent in roster.agents.values())]
    declared = [team.params, *hooks, *(getattr(each, "function", None) for each in (*held, *team.tools))]
    packages = {_package(getattr(each, "__module__", None) or "") for each in declared} - {"remit"}
    for name, module in list(sys.modules.items()):
        with suppress(OSError, TypeError):
            library = _package(name) in (*sys.stdlib_module_names, "remit") or "-packages" in inspect.getfile(module)
            if _package(name) in packages or not library:
                yield inspect.getsource(module)


def unread(fields: Sequence[str], texts: Sequence[str]) -> list[str]:
    """The fields that appear neither as `.name` nor as `"name"`. There are none if the params are used whole."""
    if any("self.model_dump" in text for text in texts):
        return []
    mentioned = {name for text in texts for name in re.findall(r"""[."'](\w+)""", text)}
    nodes = [node for text in texts for node in ast.walk(ast.parse(text))]
    holders, before = {"params"}, set[str]()
    while holders != before:
        before = set(holders)
        for parent in nodes:
            if any(_name(child) in before for child in ast.iter_child_nodes(parent)):
                if (passed_to := _receivers(parent, before, nodes)) is None:
                    return []
                holders |= passed_to
    return [name for name in fields if name not in mentioned]


def _receivers(use: ast.AST, holders: set[str], nodes: Sequence[ast.AST]) -> set[str] | None:
    """The names that the params go by after this use, or None if it may read them all."""
    match use:
        case ast.Attribute(attr=attribute):
            return None if attribute.startswith(("model_", "__", "dict", "json")) else set()
        case ast.Assign(targets=[target]) | ast.AnnAssign(target=target) if name := _name(target):
            return {name} if _name(use.value) in holders else set()
        case ast.keyword(arg="params"):
            return set()
        case ast.Call(func=ast.Name(id=called), args=given):
            own = [n for n in nodes if isinstance(n, ast.FunctionDef | ast.AsyncFunctionDef) and n.name == called]
            pairs = [pair for function in own for pair in zip(function.args.args, given, strict=False)]
            return {parameter.arg for parameter, argument in pairs if _name(argument) in holders} or None
    return None


def _name(node: ast.AST | None) -> str | None:
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else None


def _package(module: str) -> str:
    return "remit.examples" if module.startswith("remit.examples") else module.partition(".")[0]
