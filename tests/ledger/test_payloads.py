"""For any argument type: the effect's code gets what the gate saw, and equal values are one fact."""

import dataclasses
import json
import os
import subprocess
import sys
import threading
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from enum import Enum
from itertools import count
from typing import Annotated, Any, Literal, NamedTuple
from uuid import UUID, uuid4

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from pydantic import (
    AfterValidator,
    AnyUrl,
    Base64Bytes,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    FutureDatetime,
    PlainSerializer,
    PrivateAttr,
    RootModel,
    SecretStr,
    create_model,
    model_validator,
)
from typing_extensions import TypedDict

from remit import Approval, Cap, Context, decision, effect
from remit.core import crossing, values
from remit.errors import InvalidInput
from remit.ledger import payloads
from remit.ledger.catalog import Catalog
from remit.ledger.proposing import Proposer
from remit.mcp.translating import SchemaSignature
from tests.ledger.rows import row

Dollars = Annotated[int, AfterValidator(lambda dollars: dollars * 100)]
numbers = count()


class Colour(Enum):
    RED = "red"
    BLUE = 2


@dataclasses.dataclass
class Kind:
    """A type, and pairs of inputs for it that mean the same value."""

    hint: Any
    pairs: st.SearchStrategy
    hashable: bool = True
    default: Callable[[], Any] | None = None


def same(inputs):
    return inputs.map(lambda each: (each, each))


def instants(moment, hours):
    return moment.isoformat(), moment.astimezone(timezone(timedelta(hours=hours))).isoformat()


words = st.text("abcé退", min_size=1, max_size=4)
whole = st.integers(-(10**6), 10**6)
amounts = st.decimals(-1_000, 1_000, places=2)
moments = st.datetimes(datetime(2020, 1, 1), datetime(2030, 1, 1), timezones=st.just(UTC))
LEAVES = [
    Kind(str, same(words), default=lambda: "usual"),
    Kind(int, same(whole), default=lambda: 7),
    Kind(bool, same(st.booleans())),
    Kind(float, same(st.floats(allow_nan=False, allow_infinity=False)), default=lambda: 0),
    Kind(int | float, whole.map(lambda n: (n, float(n)))),
    Kind(Decimal, amounts.map(lambda d: (str(d), f"{d}000")), default=lambda: Decimal("1.50")),
    Kind(Decimal | str, same(amounts.map(str))),
    Kind(datetime, st.builds(instants, moments, st.integers(-11, 11))),
    Kind(date, same(st.dates().map(str))),
    Kind(timedelta, st.integers(0, 10**5).map(lambda s: (s, f"PT{s}S"))),
    Kind(UUID, st.uuids().map(lambda u: (str(u), u.hex.upper()))),
    Kind(Colour, same(st.sampled_from(["red", 2]))),
    Kind(Literal["a", 1], same(st.sampled_from(["a", 1]))),
    Kind(AnyUrl, same(st.just("https://shop.example/a"))),
    Kind(SecretStr, same(words)),
    Kind(Dollars, same(whole)),
    Kind(Annotated[str, AfterValidator(lambda text: text + "!")], same(words)),
    Kind(Annotated[str, AfterValidator(Decimal)], same(amounts.map(str))),
    Kind(Annotated[int, BeforeValidator(lambda text: len(text))], same(words)),
    Kind(Annotated[Decimal, PlainSerializer(round)], same(amounts.map(str))),
]


def both(pairs, build):
    return pairs.map(lambda found: (build([a for a, _ in found]), build([b for _, b in found])))


@st.composite
def models(draw, inner):
    fields, inputs = {}, {}
    for n, kind in enumerate(draw(st.lists(inner, min_size=1, max_size=3))):
        name = f"f{n}"
        options = draw(st.sampled_from([{}, {"alias": f"F{n}"}, {"validation_alias": f"in{n}"}, {"exclude": True}]))
        fields[name] = (kind.hint, Field(**options, **({"default": kind.default()} if kind.default else {})))
        inputs[options.get("alias") or options.get("validation_alias") or name] = kind.pairs
    made = create_model(f"Model{next(numbers)}", **fields)
    optional = {name: inputs.pop(name) for name in list(inputs) if name in fields and not fields[name][1].is_required()}
    pairs = st.fixed_dictionaries(inputs, optional=optional)
    return Kind(made, pairs.map(lambda found: tuple({n: p[i] for n, p in found.items()} for i in (0, 1))), False)


def containing(inner):
    def listed(kind, **options):
        return st.lists(kind.pairs, max_size=3, **options)

    def as_set(kind):
        pairs = listed(kind).map(lambda found: ([a for a, _ in found], [b for _, b in reversed(found)]))
        return Kind(frozenset[kind.hint], pairs)

    def as_dataclass(kind):
        made = dataclasses.make_dataclass(f"Record{next(numbers)}", [("held", kind.hint)])
        return Kind(made, kind.pairs.map(lambda pair: tuple({"held": each} for each in pair)), False)

    return st.one_of(
        inner.map(lambda kind: Kind(list[kind.hint], both(listed(kind), list), False)),
        inner.map(lambda kind: Kind(tuple[kind.hint, ...], both(listed(kind), list), kind.hashable)),
        inner.map(
            lambda k: Kind(dict[str, k.hint], both(listed(k), lambda v: dict(zip("xyz", v, strict=False))), False)
        ),
        inner.filter(lambda kind: kind.hashable).map(as_set),
        inner.map(as_dataclass),
        models(inner),
    )


kinds = st.recursive(st.sampled_from(LEAVES), containing, max_leaves=4)
cases = kinds.flatmap(lambda kind: st.tuples(st.just(kind.hint), kind.pairs))


def declared(hint, *, default=..., key="k:{value}", **options):
    def pay(value):
        pass

    pay.__annotations__ = {"value": hint}
    pay.__defaults__ = None if default is ... else (default,)
    return effect(key=key, **options)(pay)


async def propose(write, *others, **given):
    catalog = Catalog("shop", {each.name: each for each in (write, *others)})
    return await Proposer(catalog, Context()).request(write, given)


def sent(write, proposal):
    stored = json.loads(proposal.model_dump_json())
    return payloads.read(write.signature, stored["payload"], stored["sources"]).value


@settings(max_examples=200)
@given(cases)
async def test_the_code_gets_exactly_what_the_gate_and_the_cap_saw_which_was_validated_once(case):
    hint, (asked, _) = case
    seen = []
    write = declared(
        hint,
        key=lambda args: "k",
        approval=Approval(unless=lambda args: seen.append(args.value)),
        caps=[Cap(per="all", limit=1, amount=lambda args: seen.append(args.value) or 1)],
    )
    proposal = await propose(write, value=asked)

    once = write.signature.parse({"value": asked}).value
    assert sent(write, proposal) == seen[0] == seen[1] == once
    assert values.same(sent(write, proposal), seen[0])


@settings(max_examples=200)
@given(cases)
async def test_equal_values_give_one_key_one_sameness_and_one_hash(case):
    hint, pair = case
    write = declared(hint)
    try:
        one, other = [await propose(write, value=each) for each in pair]
    except InvalidInput as error:
        assume("The limit is 500" not in str(error))
        raise
    assert (one.key, one.sameness, one.payload_hash) == (other.key, other.sameness, other.payload_hash)


@settings(max_examples=150)
@given(kinds.flatmap(lambda kind: st.tuples(st.just(kind.hint), kind.pairs, kind.pairs)))
async def test_values_that_differ_are_never_one_fact(case):
    hint, (one, _), (other, _) = case
    write = declared(hint, key=lambda args: "k")
    made = [await propose(write, value=each) for each in (one, other)]
    assert (made[0].sameness == made[1].sameness) == (sent(write, made[0]) == sent(write, made[1]))


def test_keys_do_not_depend_on_the_process():
    program = """if True:
        import asyncio
        from pydantic import BaseModel
        from tests.ledger.test_payloads import declared, propose
        class Box(BaseModel):
            tags: set[str]
        tags = list("abcdefgh")
        for hint, key, value in [
            (list[Box], "k:{value}", [{"tags": tags}]),
            (set[str], lambda value: f"k:{value}", tags),
            (set[str], lambda value: ",".join(value), tags),
        ]:
            made = asyncio.run(propose(declared(hint, key=key), value=value))
            print(made.key, made.sameness, made.payload_hash, made.payload)
    """
    runs = [
        subprocess.Popen(
            [sys.executable, "-c", program], env=os.environ | {"PYTHONHASHSEED": seed}, stdout=subprocess.PIPE
        )
        for seed in "12"
    ]
    one, other = (run.communicate()[0] for run in runs)
    assert (one, one.count(b"\n")) == (other, 3)


@pytest.mark.parametrize(
    ("hint", "key", "spellings", "expected"),
    [
        (date, "k:{value:%Y-%m}", ["2026-03-01", "2026-03-31"], "k:2026-03"),
        (datetime, "k:{value:%d}", ["2026-03-01T23:00:00Z", "2026-03-02T01:00:00+02:00"], "k:01"),
        (datetime, "k:{value}", ["2026-03-01T10:00:00Z", "2026-03-01T11:00:00+01:00"], "k:2026-03-01T10%3A00%3A00Z"),
        (
            datetime,
            lambda value: f"{value}",
            ["2026-03-01T10:00Z", "2026-03-01T11:00+01:00"],
            "2026-03-01 10:00:00+00:00",
        ),
        (datetime, lambda value: f"{value.date()}", ["2026-03-01T01:00+09:00", "2026-03-01T23:00+09:00"], "2026-03-01"),
        (Decimal, lambda value: f"k:{value}", ["100", "1E+2", "100.00"], "k:100"),
        (Decimal, "k:{value}", ["0", "-0.00"], "k:0"),
        (Decimal, "k:{value}", ["0." + "1" * 40], "k:0." + "1" * 40),
        (float, "k:{value:.4}", [2, 2.0], "k:2.0"),
        (int | float, lambda value: f"k:{value}", [2, 2.0], "k:2"),
        (Decimal, "k:{value:d}", ["7.00"], "k:7"),
        (int, "k:{value:05d}", [7, "7"], "k:00007"),
        (str, "k:{value!r}", ["A", " A "], "k:A"),
    ],
)
async def test_how_a_key_is_spelled(hint, key, spellings, expected):
    assert {(await propose(declared(hint, key=key), value=each)).key for each in spellings} == {expected}


async def test_a_format_that_does_not_suit_its_value_is_named():
    with pytest.raises(InvalidInput, match='format "%Y" does not suit "value"'):
        await propose(declared(str, key="k:{value:%Y}"), value="A")


class Account(BaseModel):
    iban: SecretStr
    nonce: UUID = Field(default_factory=uuid4)


class Derived(BaseModel):
    net: int
    _gross: int = PrivateAttr(0)

    @model_validator(mode="after")
    def with_tax(self):
        self._gross = self.net * 2
        return self


class Fee(BaseModel):
    model_config = ConfigDict(extra="allow", use_enum_values=True)
    amount: Dollars
    colour: Colour = "red"


class Point(NamedTuple):
    x: Dollars


class Shape(TypedDict):
    x: Dollars


class Tree(BaseModel):
    amount: Dollars
    below: list["Tree"] = []


@pytest.mark.parametrize(
    ("hint", "asked", "look", "expected"),
    [
        (Account, {"iban": "DE89"}, lambda v: v.iban.get_secret_value(), "DE89"),
        (Derived, {"net": 4}, lambda v: v._gross, 8),
        (Fee, {"amount": 4, "colour": 2, "more": [1]}, lambda v: (v.amount, v.colour, v.more), (400, 2, [1])),
        (RootModel[list[Dollars]], [1], lambda v: v.root, [100]),
        (Point, [1], lambda v: v.x, 100),
        (Shape, {"x": 1}, lambda v: v, {"x": 100}),
        (dict[int, Dollars], {"5": 1}, lambda v: v, {5: 100}),
        (Tree, {"amount": 1, "below": [{"amount": 2}]}, lambda v: v.below[0].amount, 200),
        (Annotated[str, AfterValidator(bytes.fromhex)], "ff00", lambda v: v, b"\xff\x00"),
    ],
)
async def test_awkward_types_come_back_whole(hint, asked, look, expected):
    write = declared(hint, key=lambda args: "k")
    assert look(sent(write, await propose(write, value=asked))) == expected


async def test_a_secret_is_masked_for_people_tells_requests_apart_and_cannot_be_given_as_its_mask():
    write = declared(SecretStr)
    one, other = await propose(write, value="DE89"), await propose(write, value="GB29")
    assert one.payload == other.payload == {"value": values.MASK}
    assert (one.key != other.key, one.sameness != other.sameness, "DE89" in one.key) == (True, True, False)
    with pytest.raises(InvalidInput, match="in full"):
        await propose(write, value=values.MASK)


async def test_a_check_that_passed_when_it_was_asked_for_is_not_made_again():
    checks = []
    write = declared(Annotated[int, AfterValidator(lambda n: checks.append(n) or n)])
    assert (sent(write, await propose(write, value=4)), checks) == (4, [4])


async def test_a_value_that_storage_cannot_give_back_is_refused():
    write = declared(Annotated[str, AfterValidator(lambda _: uuid4())], key=lambda args: "k")
    with pytest.raises(InvalidInput, match="reads back the same"):
        await propose(write, value="A")


@pytest.mark.parametrize(
    ("hint", "asked", "answer", "expected"),
    [
        (Dollars, 40, lambda value: value, 4_000),
        (Dollars, 40, lambda value: min(value, 2_500), 2_500),
        (Dollars, 0, lambda value: 2_500, 2_500),
        (Annotated[str, AfterValidator(str.upper)], "a", lambda value: "b", "B"),
        (Decimal, "1", lambda value: "2.5", Decimal("2.5")),
        (Tree, {"amount": 1}, lambda value: Tree(amount=2), Tree(amount=2)),
    ],
)
async def test_prepare_answers_in_the_terms_that_it_was_asked_in(hint, asked, answer, expected):
    write = declared(hint)
    write.prepare(lambda value: {"value": answer(value)})
    assert sent(write, await propose(write, value=asked)) == expected


@pytest.mark.parametrize("converts", [lambda n: n, lambda n: n * 100])
@pytest.mark.parametrize("changes", [{"value": -1}, {"other": 1}])
async def test_what_prepare_returns_is_still_checked(changes, converts):
    write = declared(Annotated[int, Field(gt=0), AfterValidator(converts)])
    write.prepare(lambda value: changes)
    with pytest.raises(InvalidInput, match="Invalid arguments"):
        await propose(write, value=5)


@pytest.mark.parametrize(("hint", "argument", "expected"), [(Dollars, 4, 400), (Tree, Tree(amount=4), Tree(amount=4))])
async def test_a_tickets_arguments_are_validated_once(hint, argument, expected):
    write = declared(hint)
    whole = decision(key="d:{name}", name="whole")(lambda name: [write.ticket(argument)])
    (ticket,) = (await propose(whole, write, name="A")).tickets
    assert sent(write, ticket) == expected


async def test_a_gate_that_changes_its_arguments_changes_nothing_else():
    caps = [Cap(per="all", limit=100, amount=lambda args: sum(args.value))]
    write = declared(list[int], approval=Approval(unless=lambda args: args.value.clear()), caps=caps)
    proposal = await propose(write, value=[3, 4])
    assert (proposal.caps[0].amount, sent(write, proposal)) == (7, [3, 4])


@pytest.mark.parametrize("amount", ["1e200000", "1e-200000", "1e100"])
async def test_an_amount_that_postgres_would_not_count_exactly_is_refused(amount):
    with pytest.raises(InvalidInput, match="out of range"):
        await propose(
            declared(Decimal, key=lambda args: "k", caps=[Cap(per="all", amount="value", limit=1)]), value=amount
        )


async def test_a_deploy_that_adds_a_default_makes_no_conflict():
    before = declared(create_model("Line", sku=(str, ...)))
    after = declared(create_model("Line", sku=(str, ...), note=(str, "")))
    old, new = [await propose(write, value={"sku": "A"}) for write in (before, after)]
    held = row("succeeded", effect="pay", payload=old.payload, sources=old.sources, sameness="of another deploy")
    catalog = Catalog("shop", {"pay": after})
    assert (catalog.same(new, held), sent(after, old).note) == (True, "")
    assert not catalog.same(await propose(after, value={"sku": "A", "note": "x"}), held)


@pytest.mark.parametrize(
    ("hint", "payload", "said"),
    [
        (int, {"cents": 1}, "no such argument"),
        (int, {}, 'now needs "value"'),
        (str, {"value": 1}, "type has changed"),
        (Tree, {"value": {"amount": 1, "fee": 2}}, 'no field "fee"'),
        (Tree, {"value": {}}, 'needs the field "amount"'),
    ],
)
def test_a_payload_that_no_longer_fits_is_never_bent_to_fit(hint, payload, said):
    with pytest.raises(payloads.Unreadable, match=said):
        payloads.read(declared(hint).signature, payload, {})


def test_a_payload_of_the_first_release_is_not_converted_again_and_its_masks_are_not_sent():
    assert payloads.read(declared(Dollars).signature, {"value": 4_000}, None).value == 4_000
    with pytest.raises(payloads.Unreadable, match="masked"):
        payloads.read(declared(SecretStr).signature, {"value": values.MASK}, None)


def test_a_model_that_would_change_on_its_way_to_the_worker_is_refused_and_a_secret_is_not_masked():
    assert crossing.as_input("arguments", {"to": Account(iban="DE89")}, 999)["to"]["iban"] == "DE89"
    with pytest.raises(InvalidInput, match="second time"):
        crossing.as_input("arguments", {"tree": Tree(amount=1)}, 999)


class Freeze(BaseModel):
    action: Literal["freeze"] = "freeze"


class Thaw(BaseModel):
    action: Literal["thaw"] = "thaw"


async def test_a_field_at_its_default_still_tells_facts_apart():
    write = declared(Freeze | Thaw)
    made = [await propose(write, value={"action": action}) for action in ("freeze", "thaw")]
    assert all(len({getattr(each, name) for each in made}) == 2 for name in ("key", "sameness", "payload_hash"))


class Debit(BaseModel):
    cents: int


class Credit(Debit):
    pass


async def test_a_member_of_a_union_that_would_be_sent_as_another_is_refused():
    with pytest.raises(InvalidInput, match="cannot tell from another"):
        declared(Debit | Credit).ticket(Credit(cents=5))


class Aliased(BaseModel):
    fee: int = Field(0, serialization_alias="feeCents")


@pytest.mark.parametrize(
    ("hint", "asked", "answer", "expected"),
    [
        (Decimal, "10.5", lambda value: value.quantize(Decimal("0.01")), "10.50"),
        (
            datetime,
            "2026-03-01T03:00Z",
            lambda v: v.astimezone(timezone(-timedelta(hours=5))),
            "2026-02-28 22:00:00-05:00",
        ),
        (Aliased, {}, lambda value: Aliased(fee=250), "fee=250"),
        (Aliased, {}, lambda value: {"feeCents": 250}, "fee=250"),
        (Aliased, {}, lambda value: {"fee": 250}, "fee=250"),
    ],
)
async def test_nothing_of_what_prepare_answers_is_lost(hint, asked, answer, expected):
    write = declared(hint)
    write.prepare(lambda value: {"value": answer(value)})
    assert str(sent(write, await propose(write, value=asked))) == expected


async def test_what_a_validator_looked_up_is_never_looked_up_afresh_and_sent():
    class Payee:
        def __init__(self, name):
            self.iban = accounts[name]

    class Priced(BaseModel):
        _usd: int = PrivateAttr(0)

        @model_validator(mode="after")
        def convert(self):
            self._usd = accounts["rate"]
            return self

    accounts = {"ann": "DE01", "rate": 100}
    payee, priced = declared(Annotated[str, AfterValidator(Payee)]), declared(Priced)
    to_ann, price = await propose(payee, value="ann"), await propose(priced, value={})
    assert (to_ann.payload, sent(payee, to_ann).iban) == ({"value": {"iban": "DE01"}}, "DE01")
    accounts.update(ann="DE02", rate=300)
    assert sent(priced, price)._usd == 100
    with pytest.raises(payloads.Unreadable, match="no longer give"):
        sent(payee, to_ann)


class Document(BaseModel):
    pin: SecretStr
    scan: Base64Bytes
    most: float = float("inf")
    note: str | None = None
    _id: str = PrivateAttr(default_factory=lambda: uuid4().hex)
    _lock: Any = PrivateAttr(default_factory=threading.Lock)


async def test_binary_data_beside_a_secret_shows_no_secret_and_unset_fields_stay_unset():
    write = declared(Document, key=lambda args: "k")
    proposal = await propose(write, value={"pin": "1234", "scan": "/wA="})
    assert proposal.payload == {"value": {"pin": values.MASK, "scan": "/wA=", "most": "Infinity", "note": None}}
    got = sent(write, proposal)
    assert (got.scan, got.model_fields_set, got._id) == (b"\xff\x00", {"pin", "scan"}, sent(write, proposal)._id)


@pytest.mark.parametrize(
    ("hint", "default", "expected"),
    [(Decimal, "0.00", Decimal(0)), (date, "2020-01-01", date(2020, 1, 1)), (set[str], [], set()), (str, None, None)],
)
async def test_a_default_that_is_written_loosely_arrives_as_its_type(hint, default, expected):
    write = declared(hint, default=default, key=lambda args: "k")
    assert sent(write, await propose(write)) == expected
    inside = declared(create_model("Inside", held=(hint, default)), key=lambda args: "k")
    assert sent(inside, await propose(inside, value={})).held == expected


def test_a_time_that_was_in_the_future_is_still_read_once_it_has_passed():
    assert payloads.read(declared(FutureDatetime).signature, {"value": "2020-01-01T00:00:00Z"}, {}).value.year == 2020


async def test_a_change_that_prepare_makes_inside_an_unset_field_is_kept():
    def with_fee(value):
        (changed := value.model_copy(deep=True)).fees.append(30)
        return {"value": changed}

    write = declared(create_model("Order", fees=(list[int], [])))
    write.prepare(with_fee)
    assert sent(write, await propose(write, value={})).fees == [30]


def test_an_edit_from_one_to_true_is_a_change_and_to_one_point_nought_is_not():
    assert payloads.changes_in({"a": 1, "b": 1}, {"a": True, "b": 1.0}) == {"a": True}


@pytest.mark.parametrize("above", [0, 960], ids=["always", "once more"])
async def test_an_edit_does_not_take_a_fee_off_twice(above):
    @effect(key="pay:{name}")
    def pay(name: str, cents: int, note: str):
        pass

    pay.prepare(lambda name, cents, note: {"cents": cents - 30 * (cents > above), "note": note.upper()})
    old = row("proposed", payload=(await propose(pay, name="A", cents=1_000, note="a")).payload)
    proposer = Proposer(Catalog("shop", {"pay": pay}), Context())
    assert (await proposer.edit(pay, old, old.payload | {"note": "b"})).payload == {
        "name": "A",
        "cents": 970,
        "note": "B",
    }
    with pytest.raises(InvalidInput, match="each time it runs"):
        await proposer.edit(pay, old, old.payload | {"cents": 2_000})


def test_a_servers_rule_that_spans_arguments_is_checked_again_after_a_change():
    rule = {"if": {"properties": {"in": {"const": "usd"}}}, "then": {"properties": {"cents": {"maximum": 100}}}}
    signature = SchemaSignature("The tool", {"properties": {"in": {}, "cents": {}}, **rule})
    with pytest.raises(InvalidInput, match="100"):
        payloads.replaced(signature, signature.parse({"in": "jpy", "cents": 5_000}), {"in": "usd"}, strictly=True)
