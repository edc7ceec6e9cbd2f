"""Arguments into a payload and back, so that the effect's code gets exactly what the gate saw."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from remit.core import crossing, limits, structure, values
from remit.core.data import Json, JsonObject, clip, digest, well_formed_json
from remit.core.signature import Arguments, Signature
from remit.errors import InvalidInput
from remit.ledger.canonical import canonical


class Unreadable(InvalidInput):
    """A recorded payload does not fit the effect's code as it is now."""


def parsed(signature: Signature, given: Mapping[str, Json]) -> Arguments:
    """The one validation. An `Iterable` is validated as it is read, and can be read once, so it becomes a list."""
    found = vars(signature.parse(given))
    return Arguments(**{name: list(v) if isinstance(v, Iterator) else v for name, v in found.items()})


def validated(signature: Signature, given: Mapping[str, Any]) -> tuple[Arguments, JsonObject]:
    """A ticket's arguments, and the JSON that they came from. A model among them has met its validators already."""
    inputs, found = {}, {}
    for name, value in given.items():
        try:
            inputs[name] = crossing.as_input(f'argument "{name}"', value, limits.FLOW_STEP_CHARS)
        except InvalidInput:
            if name not in signature.names or not any(map(values.is_record, values.parts(value))):
                raise
            found[name] = value
    if not found:
        arguments = parsed(signature, inputs)
        for name in given.keys() & vars(arguments).keys():
            _check_classes(signature, name, given[name], arguments[name])
        return arguments, inputs
    found |= {name: signature.parse_one(name, data) for name, data in inputs.items()}
    try:
        return Arguments(**{n: found[n] if n in found else signature.default(n) for n in signature.names}), inputs
    except KeyError as missing:
        raise InvalidInput(f"Invalid arguments. {missing} is required.") from None


@dataclass(frozen=True)
class Sealed:
    payload: JsonObject
    """What people are shown: every value, with secrets masked."""
    sources: JsonObject
    """For each argument that the payload cannot give back: its exact `value` and, if need be, the `input` for it."""
    arguments: Arguments
    """Read back from those two. The key, the caps and the gate are given this."""


def seal(signature: Signature, arguments: Arguments, given: Mapping[str, Json]) -> Sealed:
    """Prove that storage gives each argument back, or refuse the request. `given` is what was validated."""
    payload, sources, proven = {}, {}, {}
    for name, value in vars(arguments).items():
        payload[name], source, proven[name] = _seal_one(signature, name, value, given)
        if source:
            sources[name] = source
    return Sealed(payload, sources, Arguments(**proven))


def _seal_one(signature: Signature, name: str, value: Any, given: Mapping[str, Json]) -> tuple[Json, JsonObject, Any]:
    if _is_masked(value):
        raise InvalidInput(f'"{name}" has only the mask of a secret. Give the secret in full.')
    if _is_plain(signature, name, value):
        return value, {}, value
    try:
        shown, exact = (well_formed_json(values.to_json(value, form)) for form in ("shown", "exact"))
    except ValueError as error:
        raise InvalidInput(f'"{name}" cannot be recorded: {error}. Give it a type that JSON can carry.') from None
    ways: list[JsonObject] = [{} if shown == exact else {"value": exact}]
    if name in given:
        ways.append({"value": exact, "input": given[name]})
    with suppress(ValueError):
        ways.append({"value": exact, "input": values.to_json(value, "input")})
    for exactly in (True, False):
        for source in ways:
            with suppress(ValueError):
                back = _read_one(signature, name, shown, source)
                # A default is often written loosely, as in `fee: Decimal = 0`. Everyone gets it as its declared type.
                if values.same(value, back, exactly=exactly, defaults=False):
                    return shown, source, back
    with suppress(ValueError, KeyError):
        if name not in given and values.same(value, signature.default(name)):
            return shown, ways[0], _read_one(signature, name, shown, ways[0])
    raise InvalidInput(
        f'"{name}" cannot be recorded so that it reads back the same, and nothing was done. '
        "Make its annotation name the type that its validators or prepare return."
    )


def _is_plain(signature: Signature, name: str, value: Any) -> bool:
    """Most arguments are ids and amounts, which are their own JSON."""
    kind = type(value)
    return kind is signature.hints.get(name) and (
        value.isascii() if kind is str else kind is int and abs(value) < 2**63
    )


def _read_one(signature: Signature, name: str, shown: Json, source: JsonObject) -> Any:
    if not source and _is_plain(signature, name, shown):
        return shown
    if "input" in source:
        value = signature.parse_one(name, source["input"])
        if not values.holds(well_formed_json(values.to_json(value, "exact")), source["value"]):
            raise ValueError("its validators no longer give the recorded value")
        return value
    if name not in signature.hints:
        return signature.parse_one(name, shown)
    return structure.from_json(signature.hints[name], source.get("value", shown))


def read(signature: Signature, payload: JsonObject, sources: JsonObject | None) -> Arguments:
    """The arguments of a recorded operation. `sources` is None for one that release 0.1.0 recorded."""
    found = {}
    for name, shown in payload.items():
        try:
            if sources is None:
                found[name] = _read_old(signature, name, shown)
            else:
                found[name] = _read_one(signature, name, shown, sources.get(name, {}))
        except ValueError as error:
            why = "the effect has no such argument" if name not in signature.names else clip(_first_line(error), 200)
            raise Unreadable(f'"{clip(name, 60)}" was recorded, but {why}.') from None
    for name in signature.names:
        if name not in found:
            with suppress(KeyError):
                found[name] = signature.default(name)
            # A server's schema may let an argument be left out and give it no default.
            schema = signature.schema
            if name not in found and (name in schema.get("required", ()) or name not in schema["properties"]):
                raise Unreadable(f'The effect now needs "{name}", which was not recorded.')
    return Arguments(**found)


def _first_line(error: ValueError) -> str:
    """A ValidationError goes on to quote the value, which may be secret."""
    said = str(error).partition("\n")[0].rstrip(".")
    return "its type has changed" if "validation error" in said else said


def _read_old(signature: Signature, name: str, shown: Json) -> Any:
    """Release 0.1.0 stored Pydantic's own dump. Validation may undo that, but must not change the value again."""
    try:
        value = signature.parse_one(name, shown)
        if not values.holds(values.dumped(value), shown):
            raise ValueError
    except ValueError:
        value = _read_one(signature, name, shown, {})
    if _is_masked(value):
        raise ValueError("its secret was stored masked")
    return value


def _is_masked(value: Any) -> bool:
    secrets = (part.get_secret_value() for part in values.parts(value) if isinstance(part, values.SECRETS))
    return any(secret in (values.MASK, values.MASK.encode()) for secret in secrets)


def replaced(signature: Signature, arguments: Arguments, changes: Mapping[str, Any], *, strictly: bool) -> Arguments:
    """With values from `prepare` or an approver, who saw validated arguments and answer in the same terms.

    A new value passes validators that only check or tidy it. One that converts, as from dollars to cents, must not run
    again: the value is then taken as it is or, if `strictly`, refused.
    """
    found = vars(arguments).copy()
    for name, value in changes.items():
        if name not in found or not values.same(found[name], value):
            found[name] = _replacement(signature, name, value, found.get(name), strictly=strictly)
    signature.check_together(found)
    return Arguments(**found)


def as_given(signature: Signature, given: Mapping[str, Any]) -> Arguments:
    """Arguments that are canonical already, as a provider's records have them. No validator converts them again."""
    found = {name: _replacement(signature, name, value, None, strictly=False) for name, value in given.items()}
    for name in signature.names:
        with suppress(KeyError):
            found[name] = found.pop(name) if name in found else signature.default(name)
    if missing := [
        name for name in signature.names if name not in found and name in signature.schema.get("required", ())
    ]:
        raise InvalidInput(f"Invalid arguments. Give a value for: {', '.join(missing)}.")
    signature.check_together(found)
    return Arguments(**found)


def changes_in(payload: JsonObject, edited: JsonObject) -> JsonObject:
    """What an edit changes. JSON's 1 is its 1.0, but not its true."""
    return {
        name: value
        for name, value in edited.items()
        if name not in payload or payload[name] != value or digest(canonical(payload[name])) != digest(canonical(value))
    }


def _replacement(signature: Signature, name: str, value: Any, before: Any, *, strictly: bool) -> Any:
    try:
        # Plain data may be in the payload's terms, whose names are not always those that a validator takes.
        typed = value
        if not any(map(values.is_record, values.parts(value))):
            with suppress(ValueError):
                typed = structure.from_json(signature.hints.get(name, Any), values.to_json(value))
        data = values.to_json(typed, "input")
    except ValueError as error:
        raise InvalidInput(f'The new value of "{name}" cannot be recorded: {error}.') from None
    checked = signature.parse_one(name, data)
    _check_classes(signature, name, value, checked)
    if values.same(typed, checked, exactly=False):
        return typed if values.same(typed, checked) else checked
    if _survives(signature, name, checked) and _survives(signature, name, before):
        return checked
    if strictly:
        raise InvalidInput(
            f'"{name}" has a validator that converts it, so a new value could be read in two ways. '
            "Cancel the operation, and ask for it again with the right value."
        )
    return typed


def _survives(signature: Signature, name: str, value: Any) -> bool:
    """Whether validating this value again leaves it as it is. None stands for a default, which nothing validated."""
    try:
        again = value if value is None else signature.parse_one(name, values.to_json(value, "input"))
    except ValueError:
        return False
    return values.same(value, again, exactly=False)


def _check_classes(signature: Signature, name: str, given: Any, read: Any) -> None:
    """Two members of a union with the same fields are one JSON, which would be approved and sent as the first."""
    asked, got = (
        {type(part).__name__ for part in values.parts(each) if values.is_record(part)} for each in (given, read)
    )
    for lost in (asked - got) & signature.schema.get("$defs", {}).keys():
        raise InvalidInput(
            f'"{name}" holds a {lost}, which JSON cannot tell from another type that is allowed there. '
            "Give each a field that names it, such as kind: Literal[...]."
        )
