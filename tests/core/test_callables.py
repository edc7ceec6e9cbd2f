import contextlib
import functools
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, NamedTuple

import pytest
from pydantic import BaseModel, Field

from remit import Context, Delivery, Run, decision, effect, flow, tool
from remit.core.data import jsonable
from remit.core.usercode import finish
from remit.errors import InvalidInput

if TYPE_CHECKING:
    from sqlite3 import Connection


def find(store: "Connection", order: int, *, token: str = "") -> "Connection":
    """Find an order."""
    return [store, order, token]


def passing(function):
    @functools.wraps(function)
    def wrapper(*args, **kwargs):
        return function(*args, **kwargs)

    return wrapper


class Shop:
    def method(self, order: int):
        return order

    @classmethod
    def of_class(cls, order: int):
        return order

    @staticmethod
    def static(order: int):
        return order

    async def __call__(self, order: "int"):
        return order


class Plain:
    def __init__(self, order: "int"):
        self.order = order


@dataclass
class Record:
    order: "int"


class Pair(NamedTuple):
    order: "int"


class Model(BaseModel):
    order: int = Field(gt=0)
    tags: list[str] = Field(default_factory=list)


async def later(order: int):
    return order


def positional(order: int, /, more: int = 1):
    return order * more


def with_field(order: int = Field(gt=0), more: list[int] = Field(default_factory=list)):  # noqa: B008
    return order + len(more)


def with_alias(order: int = Field(alias="orderId")):
    return order


def yielding(order: int):
    yield order


async def streaming(order: int):
    yield order


WORKING = {
    "partial": (functools.partial(find, "db", token="secret"), ["db", 7, "secret"]),
    "renamed partial": (functools.update_wrapper(functools.partial(find, "db", token="t"), find), ["db", 7, "t"]),
    "async partial": (functools.partial(later), 7),
    "bound method": (Shop().method, 7),
    "class method": (Shop.of_class, 7),
    "staticmethod object": (vars(Shop)["static"], 7),
    "callable object": (Shop(), 7),
    "class": (Plain, {"order": 7}),
    "dataclass": (Record, {"order": 7}),
    "named tuple": (Pair, [7]),
    "model": (Model, {"order": 7, "tags": []}),
    "lambda": (lambda order: int(order), 7),
    "decorated": (passing(later), 7),
    "cached": (functools.cache(positional), 7),
    "cached async": (functools.cache(later), 7),
    "positional only": (positional, 7),
    "Field defaults": (with_field, 7),
    "Field alias": (with_alias, 7),
}
KINDS = {
    "tool": tool(name="it"),
    "effect": effect(name="it", key="k:{order}"),
    "decision": decision(name="it", key="k:{order}"),
}


async def called(declared, *first, **given):
    return await finish(declared.function(*first, **vars(declared.signature.parse(given))))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("shape", WORKING)
async def test_any_callable_gets_its_validated_arguments_every_time(kind, shape):
    function, expected = WORKING[shape]
    declared = KINDS[kind](function)
    assert [jsonable(await called(declared, order="7")) for _ in range(2)] == [expected] * 2


def test_what_a_partial_binds_is_hidden_from_the_model_and_cannot_be_overridden():
    declared = tool(functools.partial(find, "db", token="secret"))
    assert (declared.name, declared.description, declared.signature.names) == ("find", "Find an order.", ("order",))
    with pytest.raises(InvalidInput, match="token"):
        declared.signature.parse({"order": 1, "token": "mine"})


def optional(ctx: Context | None, order: int):
    return ctx


def spelled(ctx: "Context | None", order: int):
    return ctx


def annotated(ctx: Annotated[Context, "who"], order: int):
    return ctx


def last(order: int, ctx: Context | None = None):
    return ctx


def keyword(*, ctx: Context, order: int):
    return ctx


@pytest.mark.parametrize("function", [optional, spelled, annotated, last, keyword])
async def test_a_context_comes_from_remit_and_never_from_the_model(function):
    declared, context = tool(function), Context(principal="C-1")
    assert declared.takes_first and declared.signature.names == ("order",)
    assert await called(declared, context, order=1) is context


async def test_a_cache_never_answers_in_place_of_an_effect():
    sent = []

    @effect(key="k:{order}")
    @functools.cache
    def send(order: int, delivery: Delivery | None = None):
        sent.append(delivery)

    for _ in range(2):
        await called(send, "first", order=1)
    assert sent == ["first", "first"]


@pytest.mark.parametrize("function", [yielding, streaming, functools.partial(streaming), functools.cache(yielding)])
async def test_a_generator_gives_a_decisions_tickets_and_cannot_be_an_effect(function):
    assert await called(KINDS["decision"](function), order=7) == [7]
    with pytest.raises(InvalidInput, match="is a generator"):
        KINDS["effect"](function)


def unreadable(order: "Connection"): ...


REFUSED = {
    "Give it one with name=": lambda: tool(lambda order: order),
    "callable object has no name": lambda: tool(Shop()),
    "Pass an instance": lambda: tool(Shop),
    "method with no instance": lambda: tool(Shop.method),
    "context manager": lambda: KINDS["effect"](contextlib.contextmanager(yielding)),
    "functools.wraps": lambda: KINDS["tool"](lambda *args, **kwargs: None),
    "cannot be read": lambda: tool(dict),
    'annotation of "order"': lambda: tool(unreadable),
    "must be: async def": lambda: flow()(streaming),
}


@pytest.mark.parametrize("words", REFUSED)
def test_what_could_not_work_is_refused_with_the_cause(words):
    with pytest.raises(InvalidInput, match=words):
        REFUSED[words]()


async def scaled(run: Run, *, number: "int" = Field(gt=0), by: int):  # noqa: B008
    return number * by


class Doubling:
    async def __call__(self, run: Run, number: int = Field(gt=0)):
        return number * 2


@pytest.mark.parametrize("function", [functools.partial(scaled, by=2), Doubling(), passing(Doubling().__call__)])
async def test_a_flow_can_be_any_async_callable(function):
    declared = flow(name="double")(function)
    assert await declared.function(None, declared.parse("4")) == 8
    with pytest.raises(InvalidInput, match="greater than 0"):
        declared.parse(0)
