"""A function's parameters as a JSON schema, and JSON as that function's arguments."""

import inspect
import json
import re
from collections.abc import Callable, Mapping
from datetime import timedelta
from types import SimpleNamespace
from typing import Annotated, Any, get_type_hints

from pydantic import BaseModel, ConfigDict, Field, PydanticUserError, ValidationError, create_model
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import to_jsonable_python

from remit.core.context import Context, Delivery
from remit.core.data import Json, JsonObject, clip, problems
from remit.errors import InvalidInput

Function = Callable[..., Any]


class Arguments(SimpleNamespace):
    """Validated arguments, as `args.cents` or `args["cents"]`."""

    def __getitem__(self, name: str) -> Any:
        return vars(self)[name]


class _Untitled(GenerateJsonSchema):
    """Titles repeat the field names, and are paid for on every model call."""

    def field_title_should_be_set(self, schema: object) -> bool:
        return False


def schema_of(model: type[BaseModel]) -> JsonObject:
    schema = model.model_json_schema(schema_generator=_Untitled)
    schema.pop("title", None)
    return schema


def check_name(kind: str, name: object) -> str:
    if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name):
        raise InvalidInput(f"{name!r} cannot name {kind}. Use 1 to 64 letters, digits, underscores or hyphens.")
    return name


def check_duration(owner: str, option: str, value: object, *, zero: bool = False) -> None:
    if not isinstance(value, timedelta) or value < timedelta(0) or not (value or zero):
        raise InvalidInput(f"{owner} has {option}={value!r}. Use a positive timedelta, such as timedelta(seconds=30).")


def hints_of(function: Function) -> dict[str, Any]:
    try:
        return get_type_hints(function, include_extras=True)
    except NameError as error:
        raise InvalidInput(
            f'The annotations of "{function.__name__}" cannot be read: {error}. Define that type at module level.'
        ) from None


def takes_first(function: Function, kind: type) -> bool:
    """Whether the function's first parameter asks for a Context or a Delivery."""
    first = next(iter(inspect.signature(function).parameters.values()), None)
    if first is None:
        return False
    if first.annotation is first.empty:
        return first.name in (("ctx", "context") if kind is Context else ("delivery",))
    return first.annotation is kind or str(first.annotation).rpartition(".")[2] == kind.__name__


class Signature:
    """The parameters that a model fills in."""

    def __init__(self, owner: str, function: Function, first: type) -> None:
        parameters = list(inspect.signature(function).parameters.values())[takes_first(function, first) :]
        hints = hints_of(function)
        fields: dict[str, Any] = {}
        for position, parameter in enumerate(parameters):
            hint = hints.get(parameter.name, Any)
            if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
                raise InvalidInput(f'{owner} takes "{parameter}". A model needs every parameter to have its own name.')
            if hint in (Context, Delivery):
                raise InvalidInput(
                    f'{owner} takes "{parameter.name}: {hint.__name__}". '
                    f"Its first parameter may be a {first.__name__}; the others come from the model."
                )
            default = ... if parameter.default is parameter.empty else parameter.default
            # An alias, because a parameter may be called "json", "schema" or "model_config".
            fields[f"p{position}"] = (Annotated[hint, Field(alias=parameter.name)], default)
        self.names = tuple(parameter.name for parameter in parameters)
        self.hints: Mapping[str, Any] = {name: hints.get(name, Any) for name in self.names}
        """Each parameter's annotation, with its `Annotated` extras."""
        try:
            self._model = _model_of(fields)
            self._alone = {name: _model_of({"p": each}) for name, each in zip(self.names, fields.values(), strict=True)}
            self.schema = schema_of(self._model)
        except PydanticUserError as error:
            raise InvalidInput(
                f"{owner} has a parameter that JSON cannot carry. Use plain types or Pydantic models. "
                f"({str(error).splitlines()[0][:120]})"
            ) from None

    def parse(self, given: Mapping[str, Json]) -> Arguments:
        return Arguments(**dict(zip(self.names, self._validated(self._model, given), strict=True)))

    def parse_one(self, name: str, value: Json) -> Any:
        """One argument, through all of its validation."""
        if name not in self.names:
            raise InvalidInput(f'Invalid arguments. There is no "{clip(name, 60)}". Use: {", ".join(self.names)}.')
        return self._validated(self._alone[name], {name: value})[0]

    def default(self, name: str) -> Any:
        """A fresh copy of what the function gets when this argument is left out. KeyError if it is required."""
        if self._alone[name].model_fields["p"].is_required():
            raise KeyError(name)
        return self._validated(self._alone[name], {})[0]

    def _validated(self, model: type[BaseModel], given: Mapping[str, Json]) -> list[Any]:
        try:
            parsed = model.model_validate_json(json.dumps(given, default=to_jsonable_python))
        except ValidationError as error:
            raise InvalidInput(f"Invalid arguments. {problems(error)}") from None
        return list(vars(parsed).values())


def _model_of(fields: Mapping[str, Any]) -> type[BaseModel]:
    return create_model("Arguments", __config__=ConfigDict(extra="forbid", allow_inf_nan=False), **fields)


def payload_of(arguments: Arguments) -> JsonObject:
    payload: JsonObject = to_jsonable_python(vars(arguments))
    # A set has no order, and the same payload must always hash alike.
    sets = {
        name: sorted(payload[name], key=str) for name, v in vars(arguments).items() if isinstance(v, set | frozenset)
    }
    return payload | sets
