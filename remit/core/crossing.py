"""Values that cross storage on their way to or from a flow or a worker, and must arrive as they left."""

import json
from collections import abc, deque
from contextlib import suppress
from typing import Any

from pydantic import PydanticUserError

from remit.core import limits, structure, values
from remit.core.data import Json
from remit.errors import InvalidInput


def as_input(what: str, value: Any, chars: int) -> Json:
    """JSON for a worker to validate. A model that was validated already must come through that unchanged."""
    limits.check_size(what, value, chars)
    return limits.fitting_json(what, _as_input(what, value), chars, exact=True)


def _as_input(what: str, value: Any) -> Any:
    if isinstance(value, abc.Mapping):
        return {name: _as_input(what, item) for name, item in value.items()}
    if isinstance(value, abc.Set):
        return sorted((_as_input(what, item) for item in value), key=str)
    if isinstance(value, list | tuple | deque):
        return [_as_input(what, item) for item in value]
    if not values.is_record(value):
        return values.to_json(value) if isinstance(value, values.SECRETS) else value
    try:
        found = _spelled(type(value), value, _validated)
    except PydanticUserError:
        return _as_input(what, values.members(value))
    if not found:
        raise InvalidInput(
            f"The {what} cannot be sent: validating this {type(value).__name__} a second time would change it. "
            "Pass plain data, as a model would."
        )
    return found[0]


def as_output(hint: Any, value: Any) -> Json:
    """JSON from which `recovered` gives this value back. Raises ValueError if there is none."""
    if not (found := _spelled(hint, value, recovered)):
        raise ValueError("it cannot be stored so that it reads back the same")
    return found[0]


def recovered(hint: Any, data: Json) -> Any:
    """Stored JSON as its type. Validators that check or tidy may run again, but none may convert a second time."""
    try:
        value = _validated(hint, data)
    except ValueError:
        return structure.from_json(hint, data)
    with suppress(ValueError):
        if not (values.holds(values.dumped(value), data) or _spelled(hint, value, _validated)):
            return structure.from_json(hint, data)
    return value


def _validated(hint: Any, data: Json) -> Any:
    return values.adapter_of(hint).validate_json(json.dumps(data))


def _spelled(hint: Any, value: Any, read: abc.Callable[[Any, Json], Any]) -> tuple[Json] | None:
    """The first way of writing the value from which `read` gives it back."""
    adapter = values.adapter_of(hint)
    spellings: tuple[abc.Callable[[], Json], ...] = (
        lambda: adapter.dump_python(value, mode="json", by_alias=True, warnings=False),
        lambda: values.to_json(value),
        lambda: values.to_json(value, "input"),
        lambda: adapter.dump_python(value, mode="json", by_alias=False, round_trip=True, warnings=False),
        lambda: adapter.dump_python(value, mode="json", by_alias=True, exclude_unset=True, warnings=False),
    )
    for spell in spellings:
        with suppress(ValueError):
            back = read(hint, data := spell())
            if values.same(value, back, exactly=False):
                return (data,)
    return None
