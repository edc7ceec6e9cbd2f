"""A validator for a server's JSON Schema, whose patterns are ECMAScript's and not Python's."""

import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

import regress
from jsonschema import (
    Draft4Validator,
    Draft7Validator,
    Draft202012Validator,
    FormatChecker,
    SchemaError,
    ValidationError,
    validators,
)

from remit.core.data import Json, JsonObject, clip, well_formed
from remit.errors import InvalidInput

Keyword = Callable[[Any, Json, Json, JsonObject], Iterator[ValidationError]]


def validator_class(owner: str, schema: JsonObject) -> Any:
    """For the draft that the schema names or, since many name none or the wrong one, the newest that it fits."""
    formats = FormatChecker(())
    formats.checks("regex")(lambda pattern: not isinstance(pattern, str) or bool(_engines(pattern)))
    named: Any = validators.validator_for(schema, default=Draft202012Validator)
    problems = []
    for draft in (named, Draft202012Validator, Draft7Validator, Draft4Validator):
        try:
            draft.check_schema(schema, format_checker=formats)
        except SchemaError as error:
            problems.append(error.message)
            continue
        by_name = {word: _by_name(word, draft.VALIDATORS[word]) for word in _BY_NAME if word in draft.VALIDATORS}
        return validators.extend(draft, {"pattern": _pattern, **by_name})  # type: ignore[no-untyped-call]
    raise InvalidInput(f"{owner} has an invalid input schema ({clip(problems[0], 200)}). List it under exclude=.")


@lru_cache(1_024)
def _engines(pattern: str) -> tuple[Callable[[str], object], ...]:
    """Servers that are written in Python send Python's patterns, so text may match in either dialect."""
    found: list[Callable[[str], object]] = []
    with suppress(re.error, OverflowError), warnings.catch_warnings(action="ignore"):
        found.append(re.compile(pattern).search)
    with suppress(regress.RegressError):
        found.append(regress.Regex(pattern, "u").find)
    if not found:
        with suppress(regress.RegressError):
            found.append(regress.Regex(pattern).find)
    return tuple(found)


def _matches(pattern: str, text: str) -> bool:
    return any(search(well_formed(text)) is not None for search in _engines(pattern))


def _pattern(validator: Any, pattern: Json, value: Json, schema: JsonObject) -> Iterator[ValidationError]:
    if isinstance(value, str) and not _matches(pattern, value):
        yield ValidationError(f"{value!r} does not match {pattern!r}")


_BY_NAME = ("patternProperties", "additionalProperties", "unevaluatedProperties")


def _by_name(word: str, keyword: Keyword) -> Keyword:
    """The library matches names with `re`, so it is given each pattern as a list of the names that match it."""

    def check(validator: Any, _: Json, value: Json, schema: JsonObject) -> Iterator[ValidationError]:
        if isinstance(value, dict) and "patternProperties" in schema:
            rules = enumerate(schema["patternProperties"].items())
            listed = {f"(?#{number}){_listing(pattern, value)}": rule for number, (pattern, rule) in rules}
            schema = schema | {"patternProperties": listed}
        # `unevaluatedProperties` also looks into other schemas. What it cannot read there, the server checks.
        with suppress(re.error):
            yield from keyword(validator, schema[word], value, schema)

    return check


def _listing(pattern: str, value: JsonObject) -> str:
    names = [re.escape(name) for name in value if _matches(pattern, name)]
    return rf"\A(?:{'|'.join(names)})\Z" if names else "(?!)"
