"""A list of items from delimited text, a workbook, JSON Lines, JSON or YAML."""

import contextlib
import csv
import functools
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from remit.core.data import Json, JsonObject
from remit.files import table
from remit.files.source import MAX_BYTES, FilePath, Unreadable, decode_data, is_zip, naming, read_bytes, suffix
from remit.files.structured import parse_json, parse_yaml
from remit.files.table import Line
from remit.files.workbook import read_sheet


def read_rows(path: FilePath, *, columns: Sequence[str] = ()) -> list[JsonObject]:
    """One mapping for each row, keyed in snake_case. `columns` must be present, and help to find the header.

    Cells of CSV and xlsx files come back as trimmed text. JSON and YAML values keep their types.
    """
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
        return table.named_rows(_delimited(text, columns, tabs_first=kind in (".tsv", ".tab")), columns)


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


def _records(items: list[tuple[str, Json]], columns: Sequence[str]) -> list[JsonObject]:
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
    return rows


def _delimited(text: str, columns: Sequence[str], *, tabs_first: bool) -> list[Line]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_BYTES))
    if declared := re.match(r'\n?"?sep=([^"\n])"?[,;\t ]*(?=\n)', text, re.IGNORECASE):
        return table.collect(_split("\n" * declared[0].count("\n") + text[declared.end() :], declared[1]))
    sample = text[:200_000]
    delimiter = max("\t,;|" if tabs_first else ",;\t|", key=lambda candidate: _fit(sample, candidate, columns))
    return table.collect(_split(text, delimiter))


def _fit(sample: str, delimiter: str, columns: Sequence[str]) -> tuple[int, int, int]:
    """The right delimiter reveals the required columns, and gives the most rows of one width."""
    head: list[Line] = []
    with contextlib.suppress(Unreadable):
        head.extend(islice((line for line in _split(sample, delimiter) if line.filled), table.HEADER_WITHIN))
    widths = Counter(len(line.cells) for line in head if len(line.cells) > 1)
    rows, width = max(((rows, width) for width, rows in widths.items()), default=(0, 0))
    return max((table.columns_in(line, columns) for line in head), default=0), rows, width


def _split(text: str, delimiter: str) -> Iterator[Line]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=delimiter != " ", strict=True)
    start = 1
    try:
        for cells in reader:
            yield Line(f"line {start}", [cell.strip() for cell in cells])
            start = reader.line_num + 1
    except csv.Error:
        raise Unreadable(
            'A quoted cell is not closed where it should be. Close it, and write any quote inside it as "".',
            at=f"line {start}",
        ) from None
