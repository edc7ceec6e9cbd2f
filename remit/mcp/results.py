"""A server's results, as users' code and a model need them."""

import base64
import json
import re
from contextlib import suppress

from mcp.types import CallToolResult, ContentBlock

from remit.core.data import Json

_TEXT_TYPE = re.compile(r"text/|application/(.+\+)?(json|xml|yaml)\b")


def text_of(result: CallToolResult) -> str:
    return "\n".join(map(_block, result.content))


def error_of(result: CallToolResult) -> str:
    whole = all_of(result) if result.structured_content is not None else text_of(result)
    return whole if isinstance(whole, str) else json.dumps(whole, ensure_ascii=False)


def value_of(result: CallToolResult) -> Json:
    """For code, which reads the fields that the server's output schema promises."""
    if result.structured_content is not None:
        return result.structured_content
    text = text_of(result)
    return _loaded(text) if text.startswith(("{", "[")) else text


def all_of(result: CallToolResult) -> Json:
    """For a model and the ledger: the structured content, and under "text" whatever else the blocks say."""
    data = result.structured_content
    if data is None:
        return value_of(result)
    # Servers repeat the content as text. Python's wraps other values in "result", and gives a list as several blocks.
    inner = data["result"] if isinstance(data, dict) and list(data) == ["result"] else data
    texts = [text for text in map(_block, result.content) if text.strip()]
    if isinstance(inner, list) and len(texts) == len(inner) and all(map(_repeats, texts, inner)):
        return data
    if not (more := [text for text in texts if not (_repeats(text, data) or _repeats(text, inner))]):
        return data
    fields, name = data if isinstance(data, dict) else {"result": data}, "text"
    while name in fields:
        name = f"more_{name}"
    return fields | {name: "\n".join(more)}


def body_of(result: CallToolResult) -> Json:
    """The provider's own answer. A server in Python wraps a tool's text in "result"."""
    value = value_of(result)
    if isinstance(value, dict) and list(value) == ["result"] and isinstance(value["result"], str):
        return _loaded(value["result"])
    return value


def parts_of(result: CallToolResult) -> list[Json]:
    """Each block by itself, and any JSON in it: a server may put words before or after the provider's answer."""
    texts = [text.strip() for text in map(_block, result.content)]
    inner = [found[0] for text in texts if (found := re.search(r"(?s)\{.*\}", text))]
    return [_loaded(text) for text in (*texts, *inner)]


def _repeats(text: str, data: Json) -> bool:
    return bool(text == data or _loaded(text) == data)


def _loaded(text: str) -> Json:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def _block(block: ContentBlock) -> str:
    """Base64 would cost a model thousands of tokens and tell it nothing."""
    if block.type == "text":
        return block.text
    if block.type == "resource_link":
        about = "".join(f" ({text})" for text in (block.title, block.description) if text)
        return f"[Link to {block.name}{about}: {block.uri}]"
    if block.type == "resource":
        text: str | None = getattr(block.resource, "text", None)
        if text is None and _TEXT_TYPE.match(block.resource.mime_type or ""):
            with suppress(ValueError):
                text = base64.b64decode(getattr(block.resource, "blob", "")).decode()
        return f"[File {block.resource.uri}, not shown]" if text is None else text
    return f"[{block.mime_type}, about {len(block.data) * 3 // 4:,} bytes, not shown]"
