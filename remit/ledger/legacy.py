"""How release 0.1.0 spelled keys and told requests apart. Its records must go on matching, so this never changes."""

from collections.abc import Collection, Mapping
from decimal import Decimal
from typing import Any

from pydantic_core import to_jsonable_python

from remit.core import values
from remit.core.data import Json, digest, well_formed_json
from remit.core.signature import Arguments, Signature
from remit.ledger.canonical import tidy
from remit.ledger.keys import Key, Piece, Spelling


class _OldSpelling(Spelling):
    def part(self, value: Any) -> Json:
        if isinstance(value, Decimal) and abs(value.adjusted()) < 1_000:
            value = format(value.normalize(), "f")
        return _tidied(to_jsonable_python(sorted(value, key=str) if isinstance(value, set | frozenset) else value))

    def formatted(self, value: Any, piece: Piece, arguments: Arguments) -> Any:
        return value

    def argument(self, value: Any) -> Any:
        return tidy(value) if type(value) is str else value

    def text(self, made: str, arguments: Arguments) -> str:
        return tidy(made)


def _tidied(value: Json) -> Json:
    if isinstance(value, list):
        return [_tidied(item) for item in value]
    if isinstance(value, dict):
        return {name: _tidied(item) for name, item in value.items()}
    return tidy(value) if isinstance(value, str) else value


def revalidated(signature: Signature, arguments: Arguments, changes: Mapping[str, object]) -> Arguments | None:
    """It validated a ticket's arguments a second time, and all arguments again after `prepare`."""
    try:
        return signature.parse(to_jsonable_python(vars(arguments) | dict(changes)))
    except ValueError:
        return None


def key(rule: Key, arguments: Arguments | None) -> str | None:
    """None where it would have refused the request, and so has no record of it."""
    try:
        return rule.build(arguments, _OldSpelling()) if arguments else None
    except Exception:
        return None


def sameness(effect: str, arguments: Arguments, ignore: Collection[str]) -> str | None:
    try:
        payload = {name: values.dumped(value) for name, value in vars(arguments).items() if name not in ignore}
    except ValueError:
        return None
    return digest(effect, _tidied(well_formed_json(payload)))


def provider_key(installation: str, key: str, generation: int) -> str:
    return "remit-" + digest(installation, key, generation)[:40]
