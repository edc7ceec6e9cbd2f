import json
from dataclasses import dataclass
from typing import Any

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel, Field

from remit.core.data import DEPTH
from remit.core.limits import check_size
from remit.errors import InvalidInput

leaves = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text()
values = st.recursive(leaves, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=12)


def nest(depth, wrap=lambda inner: [inner]):
    value = 1
    for _ in range(depth):
        value = wrap(value)
    return value


class Box(BaseModel):
    inner: Any
    owner: Any = Field(None, exclude=True)


@dataclass
class Crate:
    inner: Any


@given(values)
@settings(derandomize=True, deadline=None)
def test_the_limit_is_the_length_of_the_json_in_any_script(value):
    length = len(json.dumps(value, ensure_ascii=False))
    check_size("input", value, length)
    with pytest.raises(InvalidInput, match="over the limit"):
        check_size("input", value, length - 1)


@pytest.mark.parametrize("wrap", [lambda v: [v], lambda v: (v,), lambda v: {"a": v}, lambda v: Box(inner=v), Crate])
def test_depth_is_limited_through_every_container(wrap):
    check_size("input", nest(DEPTH, wrap), 10**6)
    with pytest.raises(InvalidInput, match="levels deep"):
        check_size("input", nest(DEPTH + 1, wrap), 10**6)


def test_a_cycle_is_refused_unless_it_is_left_out_of_the_json():
    box = Box(inner=[])
    box.owner = box
    check_size("input", box, 100)
    box.inner.append(box)
    with pytest.raises(InvalidInput, match="cycle"):
        check_size("input", box, 10**6)


def test_a_value_that_could_never_be_written_out_is_refused():
    with pytest.raises(InvalidInput, match="over the limit"):
        check_size("input", nest(100, lambda inner: [inner, inner]), 1_000)
    with pytest.raises(InvalidInput, match="over the limit"):
        check_size("input", 10**9_000, 1_000)
