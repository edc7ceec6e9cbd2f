import csv
import io
from datetime import UTC, datetime

import pytest

from remit.books.export import as_csv
from remit.ledger.records import Operation

NOW = datetime(2026, 3, 1, tzinfo=UTC)


def exported(text):
    fixed = {"id": "op", "generation": 1, "team": "t", "effect": "e", "kind": "effect", "state": "succeeded", "seq": 4}
    times = {"created_at": NOW, "updated_at": NOW}
    op = Operation(key=text, reason=text, payload={"note": text, "cents": -5}, payload_hash="h", **fixed, **times)
    (row,) = csv.DictReader(io.StringIO(as_csv([op], arguments=["note", "cents"]), newline=""))
    assert row["payload.cents"] == "-5"
    (cell,) = {row["key"], row["reason"], row["payload.note"]}
    return cell


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1+1", "@SUM(A1)", "\t=1", "\r=1", " =1", "\uff1d1"])
def test_text_that_a_spreadsheet_would_run_is_marked_as_text(text):
    assert exported(text) == "'" + text


@pytest.mark.parametrize("text", ['a,"b";=1', "two\nlines", "-12.50", "Zoë"])
def test_other_text_is_unchanged(text):
    assert exported(text) == text


def test_a_terminal_escape_is_spelled_out():
    assert exported("a\x1b[2J") == "a\\x1b[2J"
