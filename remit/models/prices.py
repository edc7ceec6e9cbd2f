"""What a model call costs: the model's own price, else the list bundled with `genai-prices`."""

import os
from datetime import UTC, datetime
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from remit.agents.model import Model, Price

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo


class Tokens(NamedTuple):
    input: int
    output: int
    cached: int = 0
    """Read from a prompt cache. A part of the input, as the next is."""
    cache_write: int = 0
    cache_write_1h: int = 0
    """The part of the writes that is kept for an hour, which costs more."""


def price_of(model: Model) -> Price | None:
    """Today's price for a short prompt, or None when it is not known."""
    return _price(model, _url(model), Tokens(0, 0))


def cost(
    model: Model, *, input_tokens: int, output_tokens: int, cached_tokens: int = 0, cache_write_tokens: int = 0
) -> float | None:
    """US dollars, or None when the price is not known. Tokens read from a cache or written to one are input too."""
    return cost_at(model, _url(model), Tokens(input_tokens, output_tokens, cached_tokens, cache_write_tokens))


def cost_at(model: Model, url: str, tokens: Tokens) -> float | None:
    price = _price(model, url, tokens)
    if price is None:
        return None
    cached = 0 if price.cached_input is None else min(tokens.cached, tokens.input)
    stored = 0 if price.cache_write is None else min(tokens.cache_write, tokens.input - cached)
    in_cache = cached * (price.cached_input or 0) + stored * (price.cache_write or 0)
    return ((tokens.input - cached - stored) * price.input + in_cache + tokens.output * price.output) / 1_000_000


def load_prices() -> None:
    """Takes about half a second, so an event loop should call it in a thread."""
    from genai_prices.data_snapshot import get_snapshot

    get_snapshot()


def _url(model: Model) -> str:
    return model.base_url or os.environ.get("ANTHROPIC_BASE_URL" if model.api == "anthropic" else "OPENAI_BASE_URL", "")


def _price(model: Model, url: str, tokens: Tokens) -> Price | None:
    if model.price is not None:
        return model.price
    listing = _listing(model.name, url)
    if listing is None:
        return None
    # Not cached: some prices change on a set date, or with the hour of the day.
    rates = vars(listing.get_prices(datetime.now(UTC)))
    kinds = ("input", "output", "cache_read", "cache_write", "cache_write_1h")
    read, written, cached, stored, for_an_hour = (_rate(rates.get(f"{kind}_mtok"), tokens.input) for kind in kinds)
    if read is None or written is None:
        # The list leaves rates out both for free models and for those that are not billed by the token.
        return Price(input=0, output=0) if listing.id.endswith(":free") else None
    if tokens.cache_write_1h and stored and for_an_hour:
        stored += (for_an_hour - stored) * tokens.cache_write_1h / tokens.cache_write
    return Price(input=read, output=written, cached_input=cached, cache_write=stored)


def _rate(rate: Any, input_tokens: int) -> float | None:
    """A tiered rate applies to the whole call once the prompt passes the tier's start."""
    if hasattr(rate, "tiers"):
        rate = next((tier.price for tier in reversed(rate.tiers) if input_tokens > tier.start), rate.base)
    return None if rate is None else float(rate)


@lru_cache(maxsize=1024)
def _listing(name: str, url: str) -> "ModelInfo | None":
    from genai_prices.data_snapshot import get_snapshot

    # The endpoint says who bills. A gateway is in no list, so there the name has to say it.
    for endpoint in (url, None) if url else (None,):
        try:
            return get_snapshot().find_provider_model(name, None, None, endpoint)[1]
        except LookupError:
            continue
    return None
