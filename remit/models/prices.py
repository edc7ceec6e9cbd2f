"""What a model call costs: the model's own price, else the list bundled with `genai-prices`."""

import os
from datetime import UTC, datetime
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from remit.agents.model import Model, Price

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo


def price_of(model: Model) -> Price | None:
    """Today's price for a short prompt, or None when it is not known."""
    return _price(model, _url(model), 0)


def cost(model: Model, *, input_tokens: int, output_tokens: int, cached_tokens: int = 0) -> float | None:
    """US dollars, or None when the price is not known. Cached tokens are a part of the input tokens."""
    return cost_at(model, _url(model), input_tokens, output_tokens, cached_tokens)


def cost_at(model: Model, url: str, input_tokens: int, output_tokens: int, cached_tokens: int) -> float | None:
    price = _price(model, url, input_tokens)
    if price is None:
        return None
    cached = 0 if price.cached_input is None else min(cached_tokens, input_tokens)
    per_million = (input_tokens - cached) * price.input + cached * (price.cached_input or 0)
    return (per_million + output_tokens * price.output) / 1_000_000


def load_prices() -> None:
    """Takes about half a second, so an event loop should call it in a thread."""
    from genai_prices.data_snapshot import get_snapshot

    get_snapshot()


def _url(model: Model) -> str:
    return model.base_url or os.environ.get("OPENAI_BASE_URL", "")


def _price(model: Model, url: str, input_tokens: int) -> Price | None:
    if model.price is not None:
        return model.price
    listing = _listing(model.name, url)
    if listing is None:
        return None
    # Not cached: some prices change on a set date, or with the hour of the day.
    rates = vars(listing.get_prices(datetime.now(UTC)))
    read, written, cached = (_rate(rates.get(f"{k}_mtok"), input_tokens) for k in ("input", "output", "cache_read"))
    if read is None or written is None:
        # The list leaves rates out both for free models and for those that are not billed by the token.
        return Price(input=0, output=0) if listing.id.endswith(":free") else None
    return Price(input=read, output=written, cached_input=cached)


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
