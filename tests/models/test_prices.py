import genai_prices
import pytest
from genai_prices.data_snapshot import get_snapshot

from remit.agents.model import Model, Price
from remit.models import cost, price_of
from tests.models.wire_server import whole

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
    usage = genai_prices.Usage(input_tokens=input_tokens, output_tokens=70, cache_read_tokens=300)
    compared = 0
    for provider in get_snapshot().providers:
        for listed in provider.models if provider.id in ("openai", "anthropic", "google") else ():
            model = Model(listed.id, base_url=LOCAL)
            if (ours := cost(model, input_tokens=input_tokens, output_tokens=70, cached_tokens=300)) is not None:
                assert ours == pytest.approx(float(genai_prices.calc_price(usage, listed.id).total_price)), listed.id
                compared += 1
    assert compared > 50


async def test_an_answer_is_priced(wire):
    answer = await wire.ask(whole({"content": "x"}), price=Price(input=1000, output=2000))
    assert answer.usage.usd == pytest.approx(0.02)
