"""Any Python value as plain JSON. What cannot be carried is described in its place, and the rest survives."""

import json
import math
import re
from collections import UserString
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from enum import Enum
from io import BufferedIOBase
from itertools import islice
from typing import Any, NoReturn

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from remit.core.objects import Opaque, contents

DEPTH = 190
"""How deep a value may nest. Pydantic reads 200 levels of JSON, and Remit's own records wrap a value in a few more."""
STREAMED_ITEMS = 1_000_000
"""An iterator may never end."""

_SURROGATE = re.compile("[\ud800-\udfff]")
_BINARY = re.compile("[\x00-\x08\x0e-\x1a]")
_SCALARS: dict[type, Callable[[Any], object]] = {
    str: str.__str__,
    int: int.__int__,
    float: float.__float__,
    UserString: str,
}
_INT_BITS = 14_000
"""Python refuses to write a number of over 4,300 digits."""


def well_formed(text: str) -> str:
    """Replace lone surrogates, which JSON can spell and UTF-8 cannot carry."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


class Conversion:
    """`data` is the JSON. `missing` describes the first thing that is not in it, if there is one."""

    def __init__(self, value: object, *, members: int = 4_000_000, chars: int = 64_000_000) -> None:
        self._members, self._chars = members, chars
        self._open: set[int] = set()
        self._second_tries = 0
        self.too_deep = False
        self.missing: str | None = None
        self.data: Any = self._value(value, 0)

    @property
    def cut(self) -> bool:
        return self._members < 0 or self._chars < 0

    def _note(self, what: str) -> str:
        self.missing = self.missing or what
        return f"[Not shown: {what}]"

    def _value(self, value: Any, depth: int) -> Any:
        kind = type(value)
        if kind is str:
            self._chars -= len(value)
            if self._chars < 0:
                return well_formed(value[: self._chars]) + self._note("the rest of a text that is too long")
            return value if value.isascii() else well_formed(value)
        if value is None or kind is bool:
            return value
        if kind is int:
            return value if value.bit_length() < _INT_BITS else self._note("a number with over 4,000 digits")
        if kind is float:
            return value if math.isfinite(value) else json.dumps(value)
        if (identity := id(value)) in self._open:
            self.too_deep = True
            return self._note(f"a {kind.__name__} that contains itself")
        self._open.add(identity)
        try:
            if kind is dict:
                return self._mapping(value, depth)
            return self._list(value, depth) if kind is list else self._other(value, depth)
        except Opaque as opaque:
            return self._note(str(opaque))
        except BaseException as error:
            # Users' code runs here, and may raise anything. Its message could hold a credential.
            return self._note(f"a {kind.__name__} that raised {type(error).__name__} when it was read")
        finally:
            self._open.discard(identity)

    def _enter(self, depth: int) -> None:
        if depth >= DEPTH:
            self.too_deep = True
            raise Opaque(f"what is nested over {DEPTH} levels deep")

    def _list(self, members: Any, depth: int) -> list[Any]:
        self._enter(depth)
        made: list[Any] = []
        for member in members:
            self._members -= 1
            if self._members < 0 or self._chars < 0:
                return [*made, self._note("the rest of a value that is too large")]
            made.append(self._value(member, depth + 1))
        return made

    def _mapping(self, members: Mapping[Any, Any], depth: int) -> dict[str, Any]:
        self._enter(depth)
        made: dict[str, Any] = {}
        for key, member in list(members.items()):
            self._members -= 1
            if self._members < 0 or self._chars < 0:
                return made | {"…": self._note("the rest of a value that is too large")}
            name = key if type(key) is str and key.isascii() else self._key(key, depth)
            self._chars -= len(name)
            while name in made:
                # 1 and "1" are two keys to Python, and one to JSON.
                name = f"{name} ({len(made)})"
            made[name] = self._value(member, depth + 1)
        return made

    def _key(self, key: object, depth: int) -> str:
        with suppress(Exception):
            (name,) = to_jsonable_python({key: None}, fallback=_unknown)
            return well_formed(name)
        data = self._value(key, depth + 1)
        return data if isinstance(data, str) else json.dumps(data, ensure_ascii=False)

    def _other(self, value: Any, depth: int) -> Any:
        if isinstance(value, Opaque):
            raise value
        if isinstance(value, Enum):
            return self._value(value.value, depth)
        if isinstance(value, BufferedIOBase):
            value = value.read(max(self._chars, 0) + 1)
        if isinstance(value, bytes | bytearray | memoryview):
            return self._value(_text_in(value), depth)
        if isinstance(value, datetime) and value != value:
            # The missing time of pandas.
            return None
        if hasattr(type(value), "__pydantic_serializer__"):
            return self._model(value, depth)
        if isinstance(value, Mapping):
            return self._mapping(value, depth)
        if isinstance(value, list | tuple | set | frozenset):
            return self._list(value, depth)
        if isinstance(value, Iterator):
            if self._second_tries:
                # The first try may have used it up, and an empty list would be a lie.
                raise Opaque("an iterator that could not be read")
            return self._list(self._streamed(value), depth)
        for kind, exact in _SCALARS.items():
            if isinstance(value, kind):
                return self._value(exact(value), depth)
        if not hasattr(value, "__dataclass_fields__"):
            with suppress(Exception):
                # Dates, Decimals, UUIDs, paths and the like.
                return self._value(to_jsonable_python(value, fallback=_unknown), depth)
        return self._value(contents(value), depth)

    def _streamed(self, members: Iterator[object]) -> Iterator[object]:
        try:
            yield from islice(members, STREAMED_ITEMS)
            for _ in members:
                yield self._note(f"the rest, after {STREAMED_ITEMS:,} items")
                return
        except Exception as error:
            yield self._note(f"the rest, because reading it raised {type(error).__name__}")

    def _model(self, model: Any, depth: int) -> Any:
        with suppress(Exception):
            dumped = to_jsonable_python(
                model, fallback=lambda inner: self._value(inner, depth + 1), inf_nan_mode="strings", by_alias=True
            )
            return self._value(dumped, depth)
        # One field is binary, cyclic or too deep. The others are kept, as the model's own serializers give them.
        fields = model.model_dump(by_alias=True, warnings=False) if isinstance(model, BaseModel) else contents(model)
        self._second_tries += 1
        try:
            return self._value(fields, depth)
        finally:
            self._second_tries -= 1


def _text_in(data: bytes | bytearray | memoryview) -> str:
    with suppress(UnicodeDecodeError):
        if not _BINARY.search(text := bytes(data).decode()):
            return text
    raise Opaque(f"{memoryview(data).nbytes:,} bytes of binary data")


def _unknown(value: object) -> NoReturn:
    raise TypeError(type(value).__name__)
