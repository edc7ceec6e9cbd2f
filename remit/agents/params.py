"""Parameters in instructions: `{name}` is replaced, `{{name}}` is left as `{name}`, and other braces stay."""

import json
import re
from collections.abc import Collection, Mapping

from pydantic import BaseModel, RootModel

from remit.core.data import Json
from remit.errors import InvalidInput

_PLACE = re.compile(r"\{(\{[A-Za-z_][\w.]*\})\}|\{([A-Za-z_]\w*(?:\.\w+)*)\}")


def named_in(text: str) -> set[str]:
    return {found[2].split(".")[0] for found in _PLACE.finditer(text) if found[2]}


def fill(owner: str, text: str, params: BaseModel | None) -> str:
    values = _ordered(params.model_dump(mode="json"), params) if params else {}

    def value_of(found: re.Match[str]) -> str:
        if found[1]:
            return found[1]
        value = values
        for step in found[2].split("."):
            if not isinstance(value, dict) or step not in value:
                known = f"The team's params are: {', '.join(values)}." if values else "Give the team params=."
                raise InvalidInput(
                    f'{owner} names the parameter "{found[2]}", which is missing. {known} '
                    f"For literal braces, write {{{{{found[2]}}}}}."
                )
            value = value[step]
        return _written(value)

    return _PLACE.sub(value_of, text)


def _ordered(dumped: Json, source: object) -> Json:
    """With every set sorted. A set's order differs between processes, and every worker must send the same prompt."""
    if isinstance(source, RootModel):
        return _ordered(dumped, source.root)
    if isinstance(dumped, dict):
        by_position = isinstance(source, Mapping) and dict(zip(dumped, source.values(), strict=False))
        parts = by_position or {name: getattr(source, name, None) for name in dumped}
        return {name: _ordered(value, parts.get(name)) for name, value in dumped.items()}
    if not (isinstance(dumped, list) and isinstance(source, Collection) and len(dumped) == len(source)):
        return dumped
    items = list(map(_ordered, dumped, source))
    if isinstance(source, set | frozenset):
        items.sort(key=lambda item: (0, item) if isinstance(item, int | float) else (1, _inline(item)))
    return items


def _written(value: Json) -> str:
    if isinstance(value, list):
        return "\n".join(f"- {_inline(item)}" for item in value)
    if isinstance(value, dict):
        return "\n".join(f"- {name}: {_inline(item)}" for name, item in value.items())
    return _inline(value)


def _inline(value: Json) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
