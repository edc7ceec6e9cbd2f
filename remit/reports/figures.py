"""The name under which `advice` imports `money`."""

from remit.core.formatting import money

__all__ = ["money"]
