"""Arguments inside other arguments, named by paths such as "request.amount_money.amount"."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

from remit.core import nested
from remit.core.data import Json, JsonObject
from remit.core.signature import Arguments
from remit.errors import InvalidInput
from remit.mcp.options import McpEffect

Rule = TypeVar("Rule")

_FIELD = re.compile(r"\{\{|\{([\w-]+(?:\.[\w-]+)+)(?=[}:!])")


@dataclass(frozen=True)
class _ValueAt:
    """Equal for equal paths, which is how the ledger sees that two caps add up the same amount."""

    path: str

    def __call__(self, args: Arguments) -> Json:
        return nested.at(vars(args), self.path)


def for_ledger(options: McpEffect, names: Collection[str]) -> McpEffect:
    """The options with each path written as the ledger reads it, and listed under `required`."""
    needed = list(options.required)

    def indexed(found: re.Match[str]) -> str:
        if not found[1]:
            return found[0]
        needed.append(found[1])
        first, *rest = found[1].split(".")
        return "{" + first + "".join(f"[{step}]" for step in rest)

    def template(rule: Rule) -> Rule | str:
        return _FIELD.sub(indexed, rule) if isinstance(rule, str) else rule

    def amount(rule: Rule) -> Rule | _ValueAt:
        if not isinstance(rule, str) or rule in names or "." not in rule:
            return rule
        needed.append(rule)
        return _ValueAt(rule)

    changed = replace(
        options,
        key=template(options.key),
        compensates=template(options.compensates),
        confirm=options.confirm and replace(options.confirm, text=template(options.confirm.text)),
        caps=[replace(cap, per=template(cap.per), amount=amount(cap.amount)) for cap in options.caps],
    )
    return replace(changed, required=list(dict.fromkeys(needed)))


def requiring(owner: str, schema: JsonObject, path: str) -> JsonObject:
    """The schema, telling a model that it must give the argument at this path."""

    def require(rule: JsonObject, step: str) -> JsonObject:
        properties = rule.get("properties") or {}
        return rule | {
            "properties": properties | {step: properties.get(step, {})},
            "required": list(dict.fromkeys([*(rule.get("required") or ()), step])),
        }

    return _along(owner, schema, path, require, require)


def hiding(owner: str, schema: JsonObject, path: str) -> JsonObject:
    """The schema, without the argument at this path."""

    def hide(rule: JsonObject, step: str) -> JsonObject:
        return rule | {
            "properties": {name: v for name, v in (rule.get("properties") or {}).items() if name != step},
            "required": [name for name in rule.get("required") or () if name != step],
        }

    return _along(owner, schema, path, lambda rule, _: rule, hide)


Change = Callable[[JsonObject, str], JsonObject]


def _along(owner: str, root: JsonObject, path: str, on_the_way: Change, at_the_end: Change) -> JsonObject:
    missing = partial(_missing, owner, path)

    def walk(rule: JsonObject, steps: list[str]) -> JsonObject:
        step, *rest = steps
        properties = rule.get("properties") or {}
        if step not in properties and (rule is root or rule.get("additionalProperties") is False):
            raise missing(f"It has: {', '.join(properties)}.")
        if not rest:
            return at_the_end(rule, step)
        inner = _spelled_out(properties.get(step, {}), root)
        if "object" not in inner.get("type", "object"):
            raise missing(f'"{step}" is not an object.')
        return on_the_way(rule | {"properties": properties | {step: walk(inner | {"type": "object"}, rest)}}, step)

    return walk(root, [path] if path in root.get("properties", {}) else path.split("."))


def _missing(owner: str, path: str, why: str) -> InvalidInput:
    return InvalidInput(f'{owner} has no argument "{path}". {why}')


def _spelled_out(rule: Json, root: JsonObject) -> JsonObject:
    """An object's own rule, in place of a reference to it or a choice between it and null."""
    if not isinstance(rule, dict):
        return {}
    beside = {word: v for word, v in rule.items() if word not in ("$ref", "anyOf", "default")}
    match [choice for choice in rule.get("anyOf", ()) if choice != {"type": "null"}]:
        case [only]:
            return _spelled_out(only, root) | beside
    found = re.fullmatch(r"#/(\$defs|definitions)/([^/]+)", rule.get("$ref", ""))
    target = found and root.get(found[1], {}).get(found[2])
    return target | beside if isinstance(target, dict) else rule
