"""Delimited text as lines of cells.

The `csv` module refuses a long cell unless its limit is raised for the whole process, so the text is split here.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

from remit.files import table
from remit.files.source import Unreadable
from remit.files.table import Line


def read_delimited(text: str, columns: Sequence[str], *, tabs_first: bool) -> tuple[list[Line], str]:
    """The lines, and the delimiter that they were split at."""
    if declared := re.match(r'\n?"?sep=([^"\n])"?[,;\t ]*(?=\n)', text, re.IGNORECASE):
        text, delimiter = "\n" * declared[0].count("\n") + text[declared.end() :], declared[1]
    else:
        sample = text[:200_000]
        delimiter = max("\t,;|" if tabs_first else ",;\t|", key=lambda candidate: _fit(sample, candidate, columns))
    return table.collect(split(text, delimiter)), delimiter


def _fit(sample: str, delimiter: str, columns: Sequence[str]) -> tuple[int, int, int]:
    """The right delimiter reveals the required columns, and gives the most rows of one width."""
    head: list[Line] = []
    with suppress(Unreadable):
        head.extend(islice((line for line in split(sample, delimiter) if line.filled), table.HEADER_WITHIN))
    widths = Counter(len(line.cells) for line in head if len(line.cells) > 1)
    rows, width = max(((rows, width) for width, rows in widths.items()), default=(0, 0))
    return max((table.columns_in(line, columns) for line in head), default=0), rows, width


def split(text: str, delimiter: str) -> Iterator[Line]:
    mark, padding = re.escape(delimiter), "" if delimiter == " " else " *+"
    cell = re.compile(rf'{padding}(?:"((?:[^"]++|"")*+)"|(?!")([^{mark}\n]*+))(?:({mark})|\n|\Z)')
    position, number = 0, 1
    while position < len(text):
        start, cells, more = position, [], True
        while more:
            if not (found := cell.match(text, position)):
                raise Unreadable(
                    'A quoted cell is not closed where it should be. Close it, and write any quote inside it as "".',
                    at=f"line {number}",
                )
            quoted, bare, separator = found.groups()
            more = separator is not None
            cells.append((bare if quoted is None else quoted.replace('""', '"')).strip())
            position = found.end()
            if len(cells) > table.MAX_CELLS:
                table.check_size(1, len(cells))
        yield Line(f"line {number}", [] if text[start] == "\n" else cells)
        number += text.count("\n", start, position)
