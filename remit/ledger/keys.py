"""Business keys: equal for the same business fact however it is spelled, and different otherwise."""

import inspect
import json
import unicodedata
from collections.abc import Callable, Collection, Iterator
from datetime import datetime
from decimal import Decimal
from string import Formatter
from typing import Any, NamedTuple

from remit.core import limits, values
from remit.core.data import Json, digest, well_formed
from remit.core.signature import Arguments
from remit.errors import InvalidInput
from remit.ledger.canonical import canonical, in_utc, is_number, numeral, tidy

KeyRule = str | Callable[..., Any]


class Piece(NamedTuple):
    literal: str
    field: str | None
    spec: str | None
    conversion: str | None


class Spelling:
    """How values are written into a key. `remit.ledger.legacy` has the way of release 0.1.0."""

    def part(self, value: Any) -> Json:
        return numeral(value) if is_number(value) else canonical(value)

    def formatted(self, value: Any, piece: Piece, arguments: Arguments) -> Any:
        if not piece.spec or value is None:
            return value
        formatter = Formatter()
        try:
            spec = formatter.vformat(piece.spec, (), vars(arguments))
            if spec.endswith("d") and is_number(value) and value == int(value):
                value = int(value)
            return format(formatter.convert_field(in_utc(self.argument(value)), piece.conversion), spec)
        except (ValueError, TypeError, LookupError):
            raise InvalidInput(
                f'The key\'s format "{piece.spec}" does not suit "{piece.field}", a {type(value).__name__}. '
                "Correct the key, or leave the format out."
            ) from None

    def argument(self, value: Any) -> Any:
        """For a key function, which may join the parts itself and would then bury their differences."""
        if type(value) is str:
            return tidy(value)
        if type(value) is Decimal:
            return Decimal(numeral(value))
        if type(value) is float and value.is_integer():
            return _WholeFloat(value)
        return _SortedSet(value) if isinstance(value, set | frozenset) else value

    def text(self, made: str, arguments: Arguments) -> str:
        """Only an instant that is written out whole moves to UTC: a key may be meant to use its local date."""
        for value in values.parts(vars(arguments)):
            if isinstance(value, datetime):
                made = made.replace(value.isoformat(), in_utc(value).isoformat())
                made = made.replace(str(value), str(in_utc(value)))
        return tidy(made)


class _WholeFloat(float):
    """Written like the int that it equals."""

    def __repr__(self) -> str:
        return numeral(self)


class _SortedSet(frozenset[Any]):
    """A set's own order differs from one process to the next."""

    def __iter__(self) -> Iterator[Any]:
        return iter(sorted(super().__iter__(), key=lambda item: str(canonical(item))))

    def __repr__(self) -> str:
        return f"{{{', '.join(map(repr, self))}}}"


_CANONICAL = Spelling()


class Key:
    """A template such as "refund:{order_id}", or a function that returns the key or a tuple of its parts."""

    def __init__(self, owner: str, rule: KeyRule | None, names: Collection[str], *, constant: bool = False) -> None:
        self.rule = rule
        self._by_principal = False
        if callable(rule):
            wanted = list(inspect.signature(rule).parameters)
            self._by_name = wanted if set(wanted) <= set(names) else None
            if not wanted or (self._by_name is None and len(wanted) != 1) or inspect.iscoroutinefunction(rule):
                raise InvalidInput(f"The key function of {owner} must take the arguments: lambda args: ...")
            return
        if not isinstance(rule, str) or not rule.strip():
            raise InvalidInput(f'{owner} has no key. Name the business fact, as in key="refund:{{order_id}}".')
        try:
            self._pieces = [Piece(*piece) for piece in Formatter().parse(rule)]
        except ValueError as error:
            raise InvalidInput(f'The key "{rule}" of {owner} is not a valid template: {error}.') from None
        # An argument of that name keeps its meaning.
        self._by_principal = "principal" not in names and any(piece.field == "principal" for piece in self._pieces)
        self._check(f'The key "{rule}" of {owner}', [*names, *["principal"] * self._by_principal], constant)

    def _check(self, title: str, names: Collection[str], constant: bool) -> None:
        choices = ", ".join(f"{{{name}}}" for name in names) or "an argument, once it has one"
        fields = [(piece.literal, piece.field) for piece in self._pieces if piece.field is not None]
        if not fields and not constant:
            raise InvalidInput(f"{title} names no argument, so it could happen only once, ever. Use {choices}.")
        for position, (literal, field) in enumerate(fields):
            if field.split(".")[0].split("[")[0] not in names:
                raise InvalidInput(f'{title} names "{field}", which is not an argument. Use {choices}.')
            if position and (not literal or literal[0].isalnum() or literal[0] == "%"):
                raise InvalidInput(f'{title} runs two parts together. Put ":" before {{{field}}}.')

    def names(self, field: str) -> bool:
        """Whether it is known to be built from this argument."""
        if callable(self.rule):
            return field in (self._by_name or ())
        return any(piece.field == field for piece in self._pieces)

    def build(self, arguments: Arguments, spelling: Spelling = _CANONICAL, *, principal: str | None = None) -> str:
        if self._by_principal:
            arguments = Arguments(**vars(arguments), principal=principal)
        if callable(self.rule):
            key = self._from_function(self.rule, arguments, spelling)
        else:
            key = self._from_template(arguments, spelling)
        if not key or well_formed(key) != key or any(unicodedata.category(c) == "Cc" for c in key):
            raise InvalidInput("The business key is empty, or holds NUL or another control character. Use plain text.")
        if len(key) > limits.KEY_CHARS:
            raise InvalidInput(f"The business key has {len(key):,} characters. The limit is {limits.KEY_CHARS}.")
        return key

    def _from_function(self, rule: Callable[..., Any], arguments: Arguments, spelling: Spelling) -> str:
        given = {name: spelling.argument(value) for name, value in values.copied(vars(arguments)).items()}
        made = rule(Arguments(**given)) if self._by_name is None else rule(**{n: given[n] for n in self._by_name})
        if isinstance(made, tuple | list):
            return ":".join(_escaped(spelling.part(part), f"part {n}", ":") for n, part in enumerate(made, 1))
        if not isinstance(made, str):
            raise InvalidInput(f"The key function returned {type(made).__name__}. Return text or a tuple of parts.")
        return spelling.text(made, arguments)

    def _from_template(self, arguments: Arguments, spelling: Spelling) -> str:
        key = ""
        for position, piece in enumerate(self._pieces):
            key += piece.literal
            if piece.field is not None:
                later = self._pieces[position + 1 :]
                separator = later[0].literal[0] if any(each.field is not None for each in later) else ":"
                value = Formatter().get_field(piece.field, (), vars(arguments))[0]
                key += _escaped(spelling.part(spelling.formatted(value, piece, arguments)), piece.field, separator)
        return key


def _escaped(part: Json, name: str, separator: str) -> str:
    if part is None or part == "":
        raise InvalidInput(f'"{name}" is empty, and it is part of the business key. Give it a value.')
    text = part if isinstance(part, str) else json.dumps(part, sort_keys=True, separators=(",", "="))
    return "".join("".join(f"%{b:02X}" for b in c.encode()) if c in ("%", ":", separator) else c for c in text)


def provider_key(installation: str, key: str, generation: int) -> str:
    """Derived and never random, so that a restored database arrives at it again. Every provider takes a UUID."""
    bits = digest("provider key", installation, key, generation)
    return f"{bits[:8]}-{bits[8:12]}-4{bits[12:15]}-8{bits[15:18]}-{bits[18:30]}"
