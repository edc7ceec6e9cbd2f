"""How a flow's values become JSON and are measured. That decides its steps, so a run keeps the rules it began with."""

import json
from typing import Any

from pydantic_core import to_jsonable_python
from temporalio import workflow

from remit.agents.flow import Flow
from remit.core import limits
from remit.core.data import Json, well_formed, well_formed_json


class Values:
    def input(self, flow: Flow, given: Json) -> Any:
        return flow.parse(given)

    def text(self, data: Json) -> str:
        return json.dumps(data, ensure_ascii=False)

    def fitting(self, what: str, value: object, chars: int, *, exact: bool = False) -> Json:
        return limits.fitting_json(what, value, chars, exact=exact)


class _FirstRelease(Values):
    """0.1.0 read no JSON inside a string, wrote an unknown object as its `str`, and counted escapes."""

    def input(self, flow: Flow, given: Json) -> Any:
        return flow.parse(given, lenient=False)

    def text(self, data: Json) -> str:
        return json.dumps(data)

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
