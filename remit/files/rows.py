"""A list of items from delimited text, a workbook, JSON Lines, JSON or YAML."""

import functools
import re
from collections import Counter
from collections.abc import Sequence

from remit.core.data import Json, JsonObject
from remit.files import table
from remit.files.delimited import read_delimited
from remit.files.source import FilePath, Unreadable, decode_data, is_zip, naming, read_bytes, suffix
from remit.files.structured import parse_json, parse_yaml
from remit.files.table import Table
from remit.files.workbook import read_sheet


def read_rows(path: FilePath, *, columns: Sequence[str] = ()) -> list[JsonObject]:
    """One mapping for each row, keyed in snake_case. `columns` must be present, and help to find the header.

    Cells of CSV and xlsx files come back as trimmed text. JSON and YAML values keep their types.
    """
    rows = read_table(path, columns).rows
    return [{name: table.unmarked(cell) for name, cell in row.items()} for row in rows]


def read_table(path: FilePath, columns: Sequence[str] = ()) -> Table:
    columns = list(dict.fromkeys(map(table.snake_case, columns)))
    with naming(path):
        raw, kind = read_bytes(path), suffix(path)
        if is_zip(raw):
            return table.named_rows(read_sheet(raw, columns), columns)
        text = decode_data(raw)
        if not text.strip():
            raise Unreadable("The file is empty. Add at least one item.")
        if kind in (".yaml", ".yml"):
            return _records(_items(parse_yaml(text), columns), columns)
        if kind in (".json", ".jsonl", ".ndjson") or re.match(r'\s*(\[\s*)?\{\s*"', text):
            return _records(_json_items(text, columns), columns)
        if re.match(r"\s*<(!doctype|html|\?xml|table)", text, re.IGNORECASE):
            raise Unreadable("The file is HTML or XML, whatever its name. Save it as CSV or xlsx.")
        lines, delimiter = read_delimited(text, columns, tabs_first=kind in (".tsv", ".tab"))
        return table.named_rows(lines, columns)._replace(decimal_point=delimiter == ",")


def _json_items(text: str, columns: Sequence[str]) -> list[tuple[str, Json]]:
    # Not splitlines(), which also breaks at characters that a JSON string may hold.
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    first = lines[0][1].strip()
    if len(lines) > 1 and first.startswith("{") and (first.endswith("}") or lines[1][1].startswith("{")):
        table.check_size(len(lines))
        return [(f"line {number}", parse_json(line, line=number)) for number, line in lines]
    return _items(parse_json(text), columns)


def _items(data: Json, columns: Sequence[str]) -> list[tuple[str, Json]]:
    if isinstance(data, dict):
        (name, inner), *others = data.items() or [("", None)]
        wrapper = not others and isinstance(inner, list) and all(isinstance(item, dict) for item in inner)
        data = inner if wrapper and table.field_name(name, columns) not in columns else [data]
    if not isinstance(data, list):
        raise Unreadable("The file must hold a list of items, each with named fields.")
    table.check_size(len(data))
    return [(f"item {number}", item) for number, item in enumerate(data, 1)]


def _records(items: list[tuple[str, Json]], columns: Sequence[str]) -> Table:
    named = functools.cache(lambda key: table.field_name(key, columns) or key)
    rows = []
    for at, item in items:
        if not isinstance(item, dict):
            raise Unreadable('An item must have named fields, as in {"id": 1}.', at=at)
        row = {named(key): value for key, value in item.items()}
        if len(row) < len(item):
            ((name, _),) = Counter(map(named, item)).most_common(1)
            raise Unreadable(f'Two fields are both called "{name}". Rename one.', at=at)
        if any(column not in row for column in columns):
            raise table.missing_columns(row, columns, at)
        rows.append(row)
    return Table(rows, [at for at, _ in items], decimal_point=True)
