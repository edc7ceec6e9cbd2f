from typing import Annotated, Any

import pytest
from pydantic import AfterValidator, Field

from remit import tool
from remit.errors import InvalidInput

Cents = Annotated[int, Field(gt=0), AfterValidator(lambda dollars: dollars * 100)]


@tool
def pay(amount: Cents, note=None, tags: list[str] = Field(default_factory=list), tries: int = Field(3, le=5)):  # noqa: B008
    """Pay."""


def test_one_argument_goes_through_all_of_its_validation():
    assert pay.signature.hints == {"amount": Cents, "note": Any, "tags": list[str], "tries": int}
    assert pay.signature.parse_one("amount", 4) == 400
    for name, value in (("amount", 0), ("tries", 6), ("other", 1)):
        with pytest.raises(InvalidInput, match=name):
            pay.signature.parse_one(name, value)


def test_a_default_is_fresh_and_a_required_argument_has_none():
    pay.signature.default("tags").append("used")
    assert [pay.signature.default(name) for name in ("note", "tags", "tries")] == [None, [], 3]
    with pytest.raises(KeyError):
        pay.signature.default("amount")
