import genai_prices
import pytest
from genai_prices.data_snapshot import get_snapshot

from remit.agents.model import Model, Price
from remit.models import cost, price_of
from remit.reports.advice import models_to_price
from tests.models.wire_server import message, response, whole
from tests.reports.test_advice import agent

LOCAL = "http://127.0.0.1:8000/v1"


@pytest.mark.parametrize(("cached_input", "usd"), [(1, 5.6), (None, 6), (0, 5.2)])
def test_a_models_own_price_wins_and_cached_tokens_are_part_of_the_input(cached_input, usd):
    model = Model("gpt-4o", price=Price(input=2, output=4, cached_input=cached_input))
    assert cost(model, input_tokens=10**6, output_tokens=10**6, cached_tokens=400_000) == pytest.approx(usd)


def test_an_unknown_price_is_none_and_a_stated_zero_is_zero():
    assert price_of(Model("our-own", base_url=LOCAL)) is None
    assert cost(Model("our-own", base_url=LOCAL), input_tokens=0, output_tokens=0) is None
    assert cost(Model("our-own", price=Price(input=0, output=0)), input_tokens=9, output_tokens=9) == 0


def test_the_endpoint_says_whose_list_applies():
    assert price_of(Model("openai/gpt-4o", base_url=LOCAL)) is None
    assert price_of(Model("openai/gpt-4o", base_url="https://openrouter.ai/api/v1")).input > 0


@pytest.mark.parametrize("input_tokens", [1000, 900_000])
def test_costs_agree_with_the_library_including_long_prompt_tiers(input_tokens):
    tokens = {"input_tokens": input_tokens, "output_tokens": 70, "cache_write_tokens": 200}
    usage = genai_prices.Usage(**tokens, cache_read_tokens=300)
    compared = 0
    for provider in get_snapshot().providers:
        for listed in provider.models if provider.id in ("openai", "anthropic", "google") else ():
            model = Model(listed.id, base_url=LOCAL)
            if (ours := cost(model, **tokens, cached_tokens=300)) is not None:
                assert ours == pytest.approx(float(genai_prices.calc_price(usage, listed.id).total_price)), listed.id
                compared += 1
    assert compared > 50


async def test_an_answer_is_priced(wire):
    answer = await wire.ask(whole({"content": "x"}), price=Price(input=1000, output=2000))
    assert answer.usage.usd == pytest.approx(0.02)


DETAILS = {"cached_tokens": 100, "cache_write_tokens": 300}
ANTHROPIC = {
    "input_tokens": 600,
    "cache_read_input_tokens": 100,
    "cache_creation_input_tokens": 300,
    "output_tokens": 7,
}


@pytest.mark.parametrize(
    ("api", "reply"),
    [
        ("chat", whole({}, usage={"prompt_tokens": 1000, "completion_tokens": 7, "prompt_tokens_details": DETAILS})),
        ("responses", response(usage={"input_tokens": 1000, "output_tokens": 7, "input_tokens_details": DETAILS})),
        ("anthropic", message(usage=ANTHROPIC)),
    ],
)
@pytest.mark.parametrize(("cache_write", "millionths"), [(5, 2400 + 100 + 1500 + 70), (None, 3600 + 100 + 70)])
async def test_writes_to_the_cache_are_input_at_their_own_price(wire, api, reply, cache_write, millionths):
    price = Price(input=4, output=10, cached_input=1, cache_write=cache_write)
    usage = (await wire.ask(reply, api=api, price=price)).usage
    assert (usage.input_tokens, usage.cached_tokens, usage.output_tokens, usage.estimated) == (1000, 100, 7, False)
    assert usage.usd == pytest.approx(millionths / 1e6)


async def test_writes_that_are_kept_for_an_hour_cost_what_the_library_says(wire):
    reply = message(usage=ANTHROPIC | {"cache_creation": {"ephemeral_1h_input_tokens": 200}})
    answer = await wire.ask(reply, api="anthropic", name="claude-sonnet-5-5")
    usage = genai_prices.Usage(
        input_tokens=1000, output_tokens=7, cache_read_tokens=100, cache_write_tokens=300, cache_write_1h_tokens=200
    )
    assert answer.usage.usd == pytest.approx(float(genai_prices.calc_price(usage, "claude-sonnet-5-5").total_price))


@pytest.mark.parametrize(
    ("used", "advised"),
    [
        ("gpt-5", {"gpt-6.1-terra", "gpt-6-luna"}),
        ("gpt-6.3-astra", {"gpt-6.2-sol"}),
        ("claude-opus-4-6", {"claude-sonnet-5-5"}),
        ("claude-sonnet-4-6", {"claude-haiku-5-5"}),
        ("gemini-2.5-pro", {"gemini-3.8-flash"}),
    ],
)
def test_advice_names_current_models_that_have_a_price(used, advised):
    assert models_to_price([agent(model=used)]) == {used, *advised}
    assert all(price_of(Model(name, base_url=LOCAL)) for name in advised)
