"""How a flow's values become JSON and are measured. That decides its steps, so a run keeps the rules it began with."""

import json
from typing import Any

from pydantic import BaseModel, TypeAdapter
from pydantic_core import to_jsonable_python
from temporalio import workflow

from remit.agents.flow import Flow
from remit.core import crossing, limits
from remit.core.data import Json, well_formed, well_formed_json
from remit.core.values import copied


class Values:
    def input(self, flow: Flow, given: Json) -> Any:
        return flow.parse(given)

    def text(self, data: Json) -> str:
        return json.dumps(data, ensure_ascii=False)

    def fitting(self, what: str, value: object, chars: int, *, exact: bool = False) -> Json:
        return crossing.as_input(what, value, chars) if exact else limits.fitting_json(what, value, chars)

    def typed(self, hint: Any, text: str) -> Any:
        """A tool's result or an agent's output. Raises ValueError if it does not have that type."""
        return crossing.recovered(hint, json.loads(text))

    def params(self, current: BaseModel, text: str) -> BaseModel:
        """As they were when the run began. What is unchanged is taken from the team, so no secret need be stored."""
        then, now = json.loads(text), json.loads(current.model_dump_json(by_alias=False, round_trip=True))
        fields = type(current).model_fields
        changed = [name for name in fields if name in then and json.dumps(then[name]) != json.dumps(now.get(name))]
        earlier = {name: crossing.recovered(fields[name].annotation, then[name]) for name in changed}
        return copied(current.model_copy(update=earlier))


class _FirstRelease(Values):
    """0.1.0 read no JSON inside a string, wrote an unknown object as its `str`, counted escapes, validated twice."""

    def input(self, flow: Flow, given: Json) -> Any:
        return flow.parse(given, lenient=False)

    def text(self, data: Json) -> str:
        return json.dumps(data)

    def typed(self, hint: Any, text: str) -> Any:
        return TypeAdapter(hint).validate_json(text)

    def params(self, current: BaseModel, text: str) -> BaseModel:
        return current.model_validate_json(text, by_alias=False, by_name=True)

    def fitting(self, what: str, value: object, chars: int, *, exact: bool = False) -> Json:
        try:
            data = well_formed_json(to_jsonable_python(value, fallback=str, inf_nan_mode="strings", by_alias=True))
        except Exception:
            data = well_formed(ascii(value))
        if len(self.text(data)) > chars:
            raise limits.too_large(what, chars)
        return data


def of_this_run() -> Values:
    return Values() if workflow.patched("values-in-characters") else _FirstRelease()
