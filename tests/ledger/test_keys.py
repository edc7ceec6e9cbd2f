import unicodedata
import uuid
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from remit.core.signature import Arguments
from remit.errors import InvalidInput
from remit.ledger import legacy
from remit.ledger.canonical import tidy
from remit.ledger.keys import Key, provider_key

RULES = ["k:{a}:{b}", "{a}-{b}", "k/{a}/x/{b}", "{a}\u2192{b}", lambda a, b: ("k", a, b)]
parts = st.text(st.characters(exclude_categories=["Cc", "Cs"]), min_size=1, max_size=8).filter(tidy)


def build(rule, a, b="b"):
    return Key("the effect", rule, ["a", "b"]).build(Arguments(a=a, b=b))


@given(
    st.sampled_from(RULES), st.lists(st.sampled_from([":", "-", "/x/", "%", "%3A", "3A", "\u2192", "a"]), min_size=3)
)
def test_moving_the_boundary_between_parts_gives_another_key(rule, pieces):
    pieces = pieces[:10]
    cuts = range(1, len(pieces))
    pairs = {("".join(pieces[:cut]), "".join(pieces[cut + skip :])) for cut in cuts for skip in (0, 1)}
    pairs = {pair for pair in pairs if all(pair)}
    assert len({build(rule, *pair) for pair in pairs}) == len(pairs)


@given(st.sampled_from([*RULES, lambda args: f"k:{args.a}:{args.b}"]), parts, st.sampled_from(["NFC", "NFD", "NFKD"]))
def test_spacing_and_unicode_form_do_not_change_a_key(rule, part, form):
    assert build(rule, f" {unicodedata.normalize(form, part)}\u00a0\n") == build(rule, part)


@given(parts, parts)
def test_keys_are_equal_only_for_equal_parts(one, other):
    assert (build("k:{a}", one) == build("k:{a}", other)) == (tidy(one) == tidy(other))


def test_equal_values_of_other_types_give_equal_keys():
    assert build("k:{a}", Decimal("5.50")) == build("k:{a}", Decimal("5.5")) == "k:5.5"
    assert build("k:{a}", {"x": 1, "y": 2}) == build("k:{a}", {"y": 2, "x": 1})
    assert build("k:{a}", {"q", "p"}) == build("k:{a}", ["p", "q"])


@pytest.mark.parametrize("part", ["", " ", None, "a\x00b", "a\nb", "a\ud800", "x" * 501])
def test_a_part_that_cannot_name_a_fact_is_refused(part):
    with pytest.raises(InvalidInput, match="business key"):
        build("k:{a}", part)


@pytest.mark.parametrize("rule", [None, "constant", "k:{c}", "{a}{b}", "{a}x{b}", "k:{a", lambda: "k"])
def test_a_rule_that_cannot_tell_facts_apart_is_refused(rule):
    with pytest.raises(InvalidInput):
        Key("the effect", rule, ["a", "b"])


@given(st.sets(st.tuples(st.text("ab:", max_size=2), st.text("ab:1", max_size=2), st.integers(1, 11))))
def test_the_providers_key_differs_with_installation_key_and_generation(triples):
    made = {provider_key(*triple) for triple in triples}
    assert len(made) == len(triples)
    assert all(str(uuid.UUID(key)) == key for key in made)


def test_the_providers_key_never_changes_between_releases():
    assert legacy.provider_key("installation", "refund:A", 1) == "remit-0f80880778a5daa0110fe444047a005713a931c7"
    assert provider_key("installation", "refund:A", 1) == "99f3db12-8d18-4e81-8f04-b6106727f617"
