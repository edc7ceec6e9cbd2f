"""Fitting text in any script into Temporal's payloads, which are limited to 2 MiB.

Temporal's JSON spends 6 or 12 bytes on each character outside ASCII, so 400,000 of them would not fit.
"""

import base64
import json
import zlib

from temporalio.api.common.v1 import Payload
from temporalio.common import RawValue

from remit.core.data import JsonObject

_COMFORTABLE_BYTES = 400_000
_SQUEEZED = "\x01"
"""JSON text never holds this character unescaped."""


def outgoing(argument: JsonObject) -> JsonObject | RawValue:
    """What a workflow passes on. If it is large, it goes as the same JSON in UTF-8, which any converter reads."""
    if len(json.dumps(argument)) <= _COMFORTABLE_BYTES:
        return argument
    text = json.dumps(argument, ensure_ascii=False, sort_keys=True, separators=(",", ":"))
    return RawValue(Payload(metadata={"encoding": b"json/plain"}, data=text.encode(errors="surrogatepass")))


def squeezed(text: str) -> str:
    """JSON text that an activity gives a flow. Compressed, 8,000,000 characters also fit in one history."""
    if text.isascii() or len(json.dumps(text)) <= _COMFORTABLE_BYTES:
        return text
    return _SQUEEZED + base64.b64encode(zlib.compress(text.encode(), 1)).decode()


def unsqueezed(text: str) -> str:
    return zlib.decompress(base64.b64decode(text[1:])).decode() if text.startswith(_SQUEEZED) else text
