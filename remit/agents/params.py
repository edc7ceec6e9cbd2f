"""Parameters in instructions: `{name}` is replaced, `{{name}}` is left as `{name}`, and other braces stay."""

import json
import re

from pydantic import BaseModel

from remit.core.data import Json
from remit.errors import InvalidInput

_PLACE = re.compile(r"\{(\{[A-Za-z_][\w.]*\})\}|\{([A-Za-z_]\w*(?:\.\w+)*)\}")


def named_in(text: str) -> set[str]:
    return {found[2].split(".")[0] for found in _PLACE.finditer(text) if found[2]}


def fill(owner: str, text: str, params: BaseModel | None) -> str:
    values = params.model_dump(mode="json") if params else {}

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


def _written(value: Json) -> str:
    if isinstance(value, list):
        return "\n".join(f"- {_inline(item)}" for item in value)
    if isinstance(value, dict):
        return "\n".join(f"- {name}: {_inline(item)}" for name, item in value.items())
    return _inline(value)


def _inline(value: Json) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
