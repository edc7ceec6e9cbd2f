"""What an object holds, for the kinds that JSON and Pydantic do not know: tables, arrays, rows and plain objects."""

import dataclasses
import inspect
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

_EXPORTS = ("to_dicts", "to_pylist", "tolist", "to_list", "to_dict", "as_dict", "_asdict")
_OF_A_RESOURCE = ("__enter__", "__aenter__", "__aiter__", "aclose", "connect", "dispose")
_CREDENTIAL = re.compile(
    r"passw|secret|api_?key|private_?key|credential|authorization$|^((access|auth|refresh)_)?token$"
)


class Opaque(Exception):
    """The object has no data to give. The message describes it."""


def contents(value: Any) -> object:
    """A step towards JSON. Libraries are known by their methods, so that none has to be imported."""
    kind = type(value)
    if inspect.isroutine(value) or inspect.isclass(value) or inspect.ismodule(value) or inspect.isawaitable(value):
        raise Opaque(f"a {kind.__name__}, which is code and not data")
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, BaseException):
        return {"error": kind.__name__, "message": str(value)}
    if kind.__name__ == "NAType":
        return None
    if hasattr(kind, "iloc"):
        # Not as records, which lose the index and any repeated column name.
        return value.to_dict("split") if value.ndim > 1 else {"index": list(value.index), "data": value.tolist()}
    if hasattr(kind, "astype") and getattr(value.dtype, "kind", "") in ("M", "m"):
        # NumPy would give its finer times as bare numbers.
        return value.astype(str).tolist()
    if hasattr(kind, "raise_for_status") and hasattr(value, "status_code"):
        # An HTTP response also holds its request, and so the caller's credentials.
        return {"status_code": value.status_code, "text": value.text}
    for name in _EXPORTS:
        if callable(getattr(kind, name, None)):
            return getattr(value, name)()
    if hasattr(kind, "keys") and hasattr(kind, "__getitem__") and not hasattr(kind, "findall"):
        return {name: value[name] for name in value.keys()}  # noqa: SIM118
    if hasattr(kind, "findall") and hasattr(kind, "tag"):
        parts = {"attributes": dict(value.attrib), "text": value.text, "children": list(value), "tail": value.tail}
        return {"tag": value.tag} | {name: part for name, part in parts.items() if part}
    if isinstance(value, Iterable):
        return _members(value)
    return _fields(value)


def _members(value: Iterable[object]) -> Iterator[object]:
    yield from value


def _fields(value: object) -> object:
    kind = type(value)
    # A client, a session or an engine: its attributes are settings and credentials.
    if any(callable(getattr(kind, name, None)) for name in _OF_A_RESOURCE):
        raise Opaque(f"an open resource of class {kind.__name__}, which has no fields to show")
    stored = _stored(value)
    fields = {name: member for name, member in stored.items() if not name.startswith("_")}
    if mapper := getattr(kind, "__mapper__", None):
        # After a commit, SQLAlchemy loads a row's columns again only when they are asked for.
        fields = {column.key: getattr(value, column.key) for column in mapper.column_attrs} | fields
    if not fields and kind.__str__ is not object.__str__ and " at 0x" not in (text := str(value)):
        # A value such as a fraction, a URL or a database's id, whose text is the whole of it.
        return text
    # Generated SDKs keep each field in `_name`, behind a property. Other properties may do I/O.
    behind = [name[1:] for name in stored if name[0] == "_" and isinstance(getattr(kind, name[1:], None), property)]
    fields |= {name: getattr(value, name) for name in behind}
    if not fields:
        raise Opaque(f"an object of class {kind.__name__}, which has no fields to show")
    return {name: Opaque("a credential") if _CREDENTIAL.search(name.lower()) else v for name, v in fields.items()}


def _stored(value: object) -> Mapping[str, object]:
    slots = [name for base in type(value).__mro__ for name, v in vars(base).items() if inspect.ismemberdescriptor(v)]
    return {name: getattr(value, name) for name in slots if hasattr(value, name)} | dict(getattr(value, "__dict__", {}))
