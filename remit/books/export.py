"""Operations as CSV, in which no text can become a spreadsheet's formula."""

import csv
import io
import json
import re
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

from remit.core.data import well_formed
from remit.ledger.records import Operation

_COLUMNS = (
    *("id", "team", "tenant", "effect", "key", "generation", "status", "state", "ref", "principal", "conversation_id"),
    *("created_at", "happened_at", "pending", "reversed", "external", "compensated", "cancelled"),
    *("reason", "payload", "result"),
)
_FORMULA = re.compile(r"[\t\r\n]|\s*[-=+@\uff1d\uff0b\uff0d\uff20]")
_NEGATIVE = re.compile(r"-[0-9]+(\.[0-9]+)?")


def as_csv(operations: Iterable[Operation], *, header: bool = True, arguments: Sequence[str] = ()) -> str:
    """The columns are fixed, so pages can be joined. Each of `arguments` gets a column of its own, at the end."""
    text = io.StringIO()
    # Quoted throughout: where a spreadsheet splits at semicolons, one inside a bare cell would start a new cell.
    writer = csv.writer(text, quoting=csv.QUOTE_ALL)
    if header:
        writer.writerow([*_COLUMNS, *(_cell(f"payload.{name}") for name in arguments)])
    for op in operations:
        own = [getattr(op, column, None) for column in _COLUMNS]
        writer.writerow(map(_cell, [*own, *(op.payload.get(name) for name in arguments)]))
    return well_formed(text.getvalue())


def _cell(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, datetime):
        return value.astimezone(UTC).isoformat()
    if not isinstance(value, str):
        return json.dumps(value, ensure_ascii=False)
    # Control characters would act on the terminal that the file is printed to.
    value = re.sub(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]", lambda found: ascii(found[0])[1:-1], value)
    return f"'{value}" if _FORMULA.match(value) and not _NEGATIVE.fullmatch(value) else value
