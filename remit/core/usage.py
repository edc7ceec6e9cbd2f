"""What model calls consumed."""

from remit.core.data import Data


class Usage(Data):
    """What model calls consumed. Cached tokens are a part of the input tokens."""

    model_calls: int = 0
    input_tokens: int = 0
    cached_tokens: int = 0
    output_tokens: int = 0
    usd: float | None = 0.0
    """None when any call used a model with no known price."""
    estimated: bool = False
    """True when a server reported no usage and Remit estimated it."""
