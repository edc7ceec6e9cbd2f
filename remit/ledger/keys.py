"""Business keys: equal for the same business fact however it is spelled, and different otherwise."""

import inspect
import json
import unicodedata
from collections.abc import Callable, Collection
from decimal import Decimal
from string import Formatter
from typing import Any

from pydantic_core import to_jsonable_python

from remit.core import limits
from remit.core.data import Json, digest, well_formed
from remit.core.signature import Arguments
from remit.errors import InvalidInput

KeyRule = str | Callable[..., Any]


def normalised(value: Json) -> Json:
    if isinstance(value, str):
        return unicodedata.normalize("NFKC", value).strip()
    if isinstance(value, list):
        return [normalised(item) for item in value]
    if isinstance(value, dict):
        return {name: normalised(item) for name, item in value.items()}
    return value


def _part(value: object, name: str, separator: str = ":") -> str:
    if isinstance(value, Decimal):
        value = format(value.normalize(), "f")
    if isinstance(value, set | frozenset):
        value = sorted(value, key=str)
    plain = normalised(to_jsonable_python(value))
    if plain is None or plain == "":
        raise InvalidInput(f'"{name}" is empty, and it is part of the business key. Give it a value.')
    text = plain if isinstance(plain, str) else json.dumps(plain, sort_keys=True, separators=(",", "="))
    return "".join("".join(f"%{b:02X}" for b in c.encode()) if c in ("%", ":", separator) else c for c in text)


class Key:
    """A template such as "refund:{order_id}", or a function that returns the key or a tuple of its parts."""

    def __init__(self, owner: str, rule: KeyRule | None, names: Collection[str], *, constant: bool = False) -> None:
        self.rule = rule
        if callable(rule):
            wanted = list(inspect.signature(rule).parameters)
            self._by_name = wanted if set(wanted) <= set(names) else None
            if not wanted or (self._by_name is None and len(wanted) != 1):
                raise InvalidInput(f"The key function of {owner} must take the arguments: lambda args: ...")
            return
        if not isinstance(rule, str) or not rule.strip():
            raise InvalidInput(f'{owner} has no key. Name the business fact, as in key="refund:{{order_id}}".')
        try:
            self._pieces = [(literal, field) for literal, field, _, _ in Formatter().parse(rule)]
        except ValueError as error:
            raise InvalidInput(f'The key "{rule}" of {owner} is not a valid template: {error}.') from None
        self._check(f'The key "{rule}" of {owner}', names, constant)

    def _check(self, title: str, names: Collection[str], constant: bool) -> None:
        choices = ", ".join(f"{{{name}}}" for name in names) or "an argument, once it has one"
        fields = [(literal, field) for literal, field in self._pieces if field is not None]
        if not fields and not constant:
            raise InvalidInput(f"{title} names no argument, so it could happen only once, ever. Use {choices}.")
        for position, (literal, field) in enumerate(fields):
            if field.split(".")[0].split("[")[0] not in names:
                raise InvalidInput(f'{title} names "{field}", which is not an argument. Use {choices}.')
            if position and (not literal or literal[0].isalnum() or literal[0] == "%"):
                raise InvalidInput(f'{title} runs two parts together. Put ":" before {{{field}}}.')

    def build(self, arguments: Arguments) -> str:
        key = self._from_function(self.rule, arguments) if callable(self.rule) else self._from_template(arguments)
        if not key or well_formed(key) != key or any(unicodedata.category(c) == "Cc" for c in key):
            raise InvalidInput("The business key is empty, or holds NUL or another control character. Use plain text.")
        if len(key) > limits.KEY_CHARS:
            raise InvalidInput(f"The business key has {len(key):,} characters. The limit is {limits.KEY_CHARS}.")
        return key

    def _from_function(self, rule: Callable[..., Any], arguments: Arguments) -> str:
        # Normalised first, because a function that joins the parts itself would bury their spaces.
        tidy = Arguments(**{n: normalised(v) if type(v) is str else v for n, v in vars(arguments).items()})
        made = rule(tidy) if self._by_name is None else rule(**{name: tidy[name] for name in self._by_name})
        if isinstance(made, tuple | list):
            return ":".join(_part(part, f"part {position}") for position, part in enumerate(made, 1))
        if not isinstance(made, str):
            raise InvalidInput(f"The key function returned {type(made).__name__}. Return text or a tuple of parts.")
        return str(normalised(made))

    def _from_template(self, arguments: Arguments) -> str:
        key = ""
        for position, (literal, field) in enumerate(self._pieces):
            key += literal
            if field is not None:
                later = self._pieces[position + 1 :]
                separator = later[0][0][0] if any(name is not None for _, name in later) else ":"
                key += _part(Formatter().get_field(field, (), vars(arguments))[0], field, separator)
        return key


def idempotency_key(installation: str, key: str, generation: int) -> str:
    return "remit-" + digest(installation, key, generation)[:40]
