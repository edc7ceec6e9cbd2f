"""A generic tool, which reads or writes by its arguments. Only what a rule names gets through."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from remit.core.data import Json, JsonObject, clip
from remit.errors import NotAllowed

Rule = Mapping[str, Json]
"""For each argument, a value or a list of values."""


@dataclass(frozen=True)
class Routes:
    tool: str
    reads: Sequence[Rule]
    writes: Mapping[str, Rule]
    """By the name of the effect that stands for each."""

    def read(self, arguments: JsonObject) -> JsonObject:
        """The arguments as a read's rule spells them, so that the server runs the very operation that matched."""
        # Writes first: a wide rule for reads must not let one through.
        for name, rule in self.writes.items():
            if _matched(rule, arguments):
                raise NotAllowed(f'Nothing was done: that is a write. Call the tool "{name}" for it.')
        for rule in self.reads:
            if spelled := _matched(rule, arguments):
                return arguments | spelled
        raise NotAllowed(f'Nothing was done: no rule covers that operation of "{self.tool}". {self.summary}')

    @property
    def summary(self) -> str:
        reads = "; ".join(", ".join(f"{name}={_either(v)}" for name, v in rule.items()) for rule in self.reads)
        writes = f" For writes, use: {', '.join(self.writes)}." if self.writes else ""
        return f"It only reads, with: {clip(reads, 2_000) or 'nothing'}.{writes}"


def overlap(first: Rule, second: Rule) -> bool:
    """Whether one call could meet both rules, each of which has single values."""
    return all(_folded(first[name]) == _folded(second[name]) for name in first.keys() & second.keys())


def _matched(rule: Rule, arguments: JsonObject) -> JsonObject | None:
    spelled = {}
    for name, allowed in rule.items():
        fitting = [value for value in _listed(allowed) if _folded(value) == _folded(arguments.get(name))]
        if not fitting:
            return None
        spelled[name] = arguments[name] if arguments[name] in fitting else fitting[0]
    return spelled


def _listed(allowed: Json) -> Sequence[Json]:
    return allowed if isinstance(allowed, list | tuple) else [allowed]


def _either(allowed: Json) -> str:
    return "|".join(map(str, _listed(allowed)))


def _folded(value: Json) -> tuple[type, Json]:
    return type(value), value.strip().casefold() if isinstance(value, str) else value
