import array
import asyncio
import enum
import itertools
import json
import sqlite3
import threading
import uuid
from collections import deque
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import httpx2
import pytest
from hypothesis import given, settings
from pydantic import BaseModel, Field, SecretStr
from pydantic_core import to_jsonable_python

from remit.core.converting import Conversion
from remit.core.data import jsonable, pack
from remit.core.limits import fitting_json
from remit.errors import InvalidInput
from remit.protocol.results import Reply
from remit.protocol.steps import Ending
from tests.core.test_sizes import Box, nest, values

PNG = b"\x89PNG\r\n\x1a\n" * 100


class Colour(enum.Enum):
    RED = "red"


class Payment(BaseModel):
    cents: int = Field(serialization_alias="amountCents")
    card: SecretStr = SecretStr("4242")
    extra: Any = None


@dataclass
class Line:
    day: date
    extra: Any = None


class Row:
    def __init__(self):
        self.status, self.password_hash, self._session = "shipped", "hunter2", object()

    def __str__(self):
        return "Row object (1)"


class Slotted:
    __slots__ = ("id", "unset")

    def __init__(self):
        self.id = 7


class Generated:
    def __init__(self):
        self._id = 7

    id = property(lambda self: self._id)


class Exporting:
    def to_dict(self):
        return {"id": Decimal("1.50")}


class Hostile:
    def __getattribute__(self, name):
        raise asyncio.CancelledError


class Endless:
    def to_dict(self):
        return Endless()


def sqlite_row():
    connection = sqlite3.connect(":memory:")
    connection.row_factory = sqlite3.Row
    row = connection.execute("select 7 as id").fetchone()
    connection.close()
    return row


@given(values)
@settings(derandomize=True, deadline=None)
def test_json_is_left_as_it_is(value):
    assert jsonable(value) == fitting_json("input", value, len(json.dumps(value, ensure_ascii=False))) == value


def test_what_pydantic_knows_is_written_as_pydantic_writes_it():
    when = datetime(2026, 1, 2, tzinfo=UTC)
    known = [when, timedelta(days=1), Decimal("1.50"), uuid.UUID(int=1), Path("/a"), Colour.RED, b"text", {1}]
    known += [Payment(cents=1), Line(when.date()), deque([1]), {1: 2, None: 3, when: 4, (1, 2): 5, Colour.RED: 6}]
    assert jsonable(known) == to_jsonable_python(known, by_alias=True)


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (Row(), {"status": "shipped", "password_hash": "[Not shown: a credential]"}),
        (Slotted(), {"id": 7}),
        (Generated(), {"id": 7}),
        (Exporting(), {"id": "1.50"}),
        (sqlite_row(), {"id": 7}),
        (Payment(cents=1, extra=Slotted()), {"amountCents": 1, "card": "**********", "extra": {"id": 7}}),
        (SimpleNamespace(ratio=Fraction(1, 3)), {"ratio": "1/3"}),
        ([array.array("i", [1]), range(2), {"a": 1}.values(), map(str, [1])], [[1], [0, 1], [1], ["1"]]),
        ({1: "number", "1": "text"}, {"1": "number", "1 (1)": "text"}),
        ([float("nan"), "\ud800", ValueError("no")], ["NaN", "\ufffd", {"error": "ValueError", "message": "no"}]),
        (httpx2.Response(201, text="made"), {"status_code": 201, "text": "made"}),
    ],
)
def test_an_object_gives_its_data(value, expected):
    assert jsonable(value) == expected


def cyclic():
    made = SimpleNamespace()
    made.parent = made
    return made


def failing():
    yield 1
    raise KeyError("secret")


@pytest.mark.parametrize("holder", [lambda v: {"cents": 9, "extra": v}, lambda v: Payment(cents=9, extra=v)])
@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: PNG, "800 bytes of binary data"),
        (object, "no fields"),
        (threading.Lock, "no fields"),
        (lambda: print, "code and not data"),
        (cyclic, "contains itself"),
        (lambda: nest(5_000), "190 levels deep"),
        (lambda: 10**5_000, "4,000 digits"),
        (Hostile, "raised CancelledError"),
        (Endless, "raised RecursionError"),
        (failing, "Not shown"),
    ],
)
def test_what_json_cannot_carry_is_described_and_the_rest_survives(holder, make, words):
    data = jsonable(holder(make()))
    assert 9 in data.values() and words in json.dumps(data["extra"])
    with pytest.raises(InvalidInput):
        fitting_json("input", holder(make()), 10**6, exact=True)


@pytest.mark.parametrize("wrap", [lambda v: [v], lambda v: {"a": v}, lambda v: Box(inner=v), lambda v: Line(None, v)])
def test_the_deepest_result_still_fits_in_remits_own_records(wrap):
    ending = Ending(reply=Reply(status="answered", text="", message_id="m", output=jsonable(nest(400, wrap))))
    assert Ending.model_validate_json(json.dumps(pack(ending))) == ending


@pytest.mark.parametrize("value", [itertools.count(), nest(100, lambda inner: [inner, inner]), ["x" * 600] * 9])
def test_a_value_without_end_is_cut_and_says_so(value):
    made = Conversion(value, members=1_000, chars=1_000)
    text = json.dumps(made.data)
    assert made.cut and "Not shown: the rest" in text and len(text) < 20_000
