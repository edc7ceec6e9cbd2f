"""Measuring a JSON body before it is parsed. Parsed, three bytes of it can take sixty of memory."""

from array import array
from itertools import accumulate

from starlette.exceptions import HTTPException

from remit.core import limits
from remit.core.data import DEPTH

_CHUNK = 65_536
_ENVELOPE_LEVELS, _ENVELOPE_CHARS = 1, 1_000
_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")
_NOT_BRACKETS = bytes(set(range(256)) - set(b"[{]}"))


def check_shape(body: bytes) -> None:
    """Refuse a body whose punctuation alone is over the largest limit of any route, or that nests too deep."""
    unescaped = body.replace(b"\\\\", b"").replace(b'\\"', b"")
    chars = depth = in_string = 0
    for start in range(0, len(unescaped), _CHUNK):
        parts = unescaped[start : start + _CHUNK].split(b'"')
        outside, quotes = b"".join(parts[in_string::2]), len(parts) - 1
        in_string = (in_string + quotes) % 2
        levels = list(accumulate(array("b", outside.translate(_STEPS, _NOT_BRACKETS)), initial=depth))
        if max(levels) > DEPTH + _ENVELOPE_LEVELS:
            raise HTTPException(400, f"The body nests over {DEPTH} levels deep. Flatten it.")
        depth = levels[-1]
        # Limits count a space after each comma and colon.
        chars += quotes + len(levels) - 1 + 2 * (outside.count(b",") + outside.count(b":"))
        if chars > limits.FLOW_VALUE_CHARS + _ENVELOPE_CHARS:
            raise limits.too_large("body", limits.FLOW_VALUE_CHARS)
