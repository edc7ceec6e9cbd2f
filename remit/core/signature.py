"""A function's parameters as a JSON schema, and JSON as that function's arguments."""

import inspect
import json
import re
from collections.abc import Mapping
from datetime import timedelta
from types import SimpleNamespace
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import to_jsonable_python

from remit.core.callables import Function as Function
from remit.core.callables import takes_first as takes_first
from remit.core.data import Json, JsonObject, clip, problems
from remit.core.nested import leniently
from remit.errors import InvalidInput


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


def not_json(owner: str, error: Exception) -> InvalidInput:
    return InvalidInput(
        f"{owner} has a parameter that JSON cannot carry. Use plain types or Pydantic models. "
        f"({' '.join(str(error).split())[:120]})"
    )


class Signature:
    """The parameters that a model fills in, of a function that `callables.plain` has made."""

    def __init__(self, owner: str, function: Function, first: type) -> None:
        parameters = list(inspect.signature(function).parameters.values())[takes_first(function, first) :]
        self.names = tuple(parameter.name for parameter in parameters)
        self.hints: Mapping[str, Any] = {parameter.name: parameter.annotation for parameter in parameters}
        """Each parameter's annotation, with its `Annotated` extras."""
        try:
            # An alias, because a parameter may be called "json", "schema" or "model_config".
            fields = {
                each.name: (
                    Annotated[each.annotation, Field(alias=each.name)],
                    ... if each.default is each.empty else each.default,
                )
                for each in parameters
            }
            self._model = _model_of({f"p{position}": field for position, field in enumerate(fields.values())})
            self._alone = {name: _model_of({"p": field}) for name, field in fields.items()}
            self.schema = schema_of(self._model)
        except Exception as error:
            raise not_json(owner, error) from None
        # `Field(alias=)` shows a model another name, while the ledger and a flow use the parameter's own.
        aliases = (field.validation_alias for field in self._model.model_fields.values())
        self._shown = {
            name: alias
            for name, alias in zip(self.names, aliases, strict=True)
            if isinstance(alias, str) and name not in self.schema["properties"]
        }

    def parse(self, given: Mapping[str, Json]) -> Arguments:
        return Arguments(**dict(zip(self.names, self._validated(self._model, given), strict=True)))

    def parse_one(self, name: str, value: Json) -> Any:
        """One argument, through all of its validation."""
        if name not in self.names:
            raise InvalidInput(f'Invalid arguments. There is no "{clip(name, 60)}". Use: {", ".join(self.names)}.')
        return self._validated(self._alone[name], {name: value})[0]

    def check_together(self, arguments: Mapping[str, Any]) -> None:
        """Apply any rule that spans several arguments. A function's parameters have none."""

    def default(self, name: str) -> Any:
        """A fresh copy of what the function gets when this argument is left out. KeyError if it is required."""
        if self._alone[name].model_fields["p"].is_required():
            raise KeyError(name)
        return self._validated(self._alone[name], {})[0]

    def _validated(self, model: type[BaseModel], given: Mapping[str, Json]) -> list[Any]:
        def validate(data: Json) -> BaseModel:
            return model.model_validate_json(json.dumps(data, default=to_jsonable_python))

        renamed = {name: shown for name, shown in self._shown.items() if shown not in given}
        try:
            parsed = leniently(validate, {renamed.get(name, name): v for name, v in given.items()}, self.schema)
        except ValidationError as error:
            raise InvalidInput(f"Invalid arguments. {problems(error)}") from None
        return list(vars(parsed).values())


def _model_of(fields: Mapping[str, Any]) -> type[BaseModel]:
    return create_model("Arguments", __config__=ConfigDict(extra="forbid", allow_inf_nan=False), **fields)
