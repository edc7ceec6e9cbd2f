"""Anthropic's Messages API."""

from itertools import groupby

from remit.agents.messages import Prompt
from remit.agents.model import Model
from remit.core.data import Json, JsonObject
from remit.models.aliases import Aliases
from remit.models.attachments import SentFile
from remit.models.dialect import Dialect
from remit.models.draft import Draft, DraftCall, Ending, text_of
from remit.models.failures import Rejection
from remit.models.transcript import Sent, outgoing
from remit.models.wire import decode, mend
from remit.protocol.attachments import PDF

_OUTPUT_TOKENS = 16_384
"""This API has no default limit, and thinking counts toward it."""
_ENDINGS: dict[str, Ending] = {
    **dict.fromkeys(("max_tokens", "model_context_window_exceeded", "pause_turn"), "cut_off"),
    "refusal": "refused",
}
_INPUT = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")


class AnthropicMessages:
    """Writes one request, and reads its answer into a draft."""

    def __init__(self, draft: Draft, prompt: Prompt) -> None:
        self._draft = draft
        self._aliases = Aliases(prompt.tools)
        self._blocks: dict[int, JsonObject] = {}
        self._usage: JsonObject = {}
        self.done = False

    def request(self, model: Model, prompt: Prompt, dialect: Dialect, stream: bool) -> JsonObject:
        messages: list[JsonObject] = []
        for are_results, run in groupby(outgoing(prompt, dialect), lambda sent: sent.role == "tool"):
            if are_results:
                messages.append({"role": "user", "content": [_result(sent) for sent in run]})
            else:
                messages += [{"role": sent.role, "content": _content(sent, self._aliases)} for sent in run]
        limit = model.max_output_tokens or _usual_limit(model)
        body: JsonObject = {"model": model.name, "max_tokens": limit, "messages": messages}
        # The mark on the system prompt is shared by all of an agent's conversations. The one on the request moves
        # with the end of the transcript, so no earlier message changes from one turn to the next.
        cache = model.settings.get("cache_control", {"type": "ephemeral"})
        if system := dialect.fixed_system(prompt):
            mark = {"cache_control": cache} if cache and dialect.caches_system else {}
            body["system"] = [{"type": "text", "text": system, **mark}, *_text(prompt.instructions)]
        if cache and dialect.caches_transcript:
            body["cache_control"] = cache
        if prompt.tools:
            body["tools"] = [
                {"name": tool.name, "description": tool.description, "input_schema": self._aliases.schema(tool.name)}
                for tool in prompt.tools
            ]
        return body

    def whole(self, body: JsonObject) -> None:
        if body.get("error") or body.get("type") == "error":
            raise Rejection(None, body)
        if not isinstance(body.get("content"), list):
            raise Rejection(None, body if body.keys() & {"message", "detail"} else "the answer holds no content")
        self._draft.started = True
        self._count(body.get("usage"))
        for index, block in enumerate(body["content"]):
            self._open(index, block)
        self._end(body)

    def event(self, event: JsonObject) -> None:
        kind = event.get("type")
        if kind == "error" or event.get("error"):
            raise Rejection(None, event)
        self._draft.started = True
        if kind == "message_start":
            self._count(event["message"].get("usage"))
        elif kind == "content_block_start":
            self._open(event["index"], event["content_block"])
        elif kind == "content_block_delta":
            self._extend(self._blocks[event["index"]], event["delta"])
        elif kind == "message_delta":
            self._count(event.get("usage"))
            if event["delta"].get("stop_reason") and self._draft.ending is None:
                self._end(event["delta"])
        elif kind == "message_stop":
            self.done = True

    def _open(self, index: int, block: JsonObject) -> None:
        self._blocks[index] = {key: value for key, value in block.items() if value is not None}
        if block["type"] == "text":
            self._draft.say(text_of(block))
        elif block["type"] == "thinking":
            self._draft.thinks_apart = True

    def _extend(self, block: JsonObject, delta: JsonObject) -> None:
        for key in ("text", "thinking", "signature", "partial_json"):
            if piece := delta.get(key):
                block[key] = block.get(key, "") + piece
        if block["type"] == "text":
            self._draft.say(delta.get("text") or "")

    def _count(self, usage: Json) -> None:
        """Here the input leaves out what was read from the cache or written to it."""
        if not isinstance(usage, dict):
            return
        self._usage |= {key: value for key, value in usage.items() if value or key not in self._usage}
        fresh, cached, written = (self._usage.get(key) or 0 for key in _INPUT)
        for_an_hour = (self._usage.get("cache_creation") or {}).get("ephemeral_1h_input_tokens")
        details = {"cached_tokens": cached, "cache_write_tokens": written, "cache_write_1h_tokens": for_an_hour}
        # The first event's count of output is only a placeholder.
        output = self._usage.get("output_tokens") if self._blocks or self._draft.ending else None
        self._draft.count(
            {"input_tokens": fresh + cached + written, "output_tokens": output, "input_tokens_details": details}
        )

    def _end(self, end: JsonObject) -> None:
        draft, reason = self._draft, end.get("stop_reason")
        draft.ending = _ENDINGS.get(reason or "", "complete")
        self._count({})
        layout = [self._read(block) for block in self._blocks.values()]
        if any(place["type"] not in ("text", "tool_use") for place in layout):
            draft.extra["blocks"] = layout
        if reason == "refusal":
            draft.refusal = text_of((end.get("stop_details") or {}).get("explanation")) or "".join(draft.text)
        elif reason == "schema_enforcement_failed":
            draft.spoil("It did not match its schema.", draft.calls[0].name if draft.calls else "")

    def _read(self, block: JsonObject) -> JsonObject:
        """The block as it is stored. Text and calls are stored once, in the message, so here they leave a marker."""
        streamed = block.pop("partial_json", None)
        if block["type"] == "text":
            return {"type": "text", "length": len(mend(block.get("text", "")))}
        if block["type"] == "tool_use":
            self._draft.calls.append(call := DraftCall(str(block.get("id") or ""), str(block.get("name") or "")))
            call.add_arguments(streamed or block.get("input"))
            call.arguments = [self._aliases.received(call.name, mend("".join(call.arguments)))]
            return {"type": "tool_use"}
        if streamed:
            block["input"] = decode(mend(streamed).encode())
        # A signature covers the exact text, so a character that arrived in two halves must be joined.
        return {key: mend(value) if isinstance(value, str) else value for key, value in block.items()}


def _usual_limit(model: Model) -> int:
    usual = max(min(_OUTPUT_TOKENS, model.context_window // 4), 1)
    match model.settings.get("thinking"):
        case {"budget_tokens": int(budget)}:
            return budget + usual
    return usual


def _result(sent: Sent) -> JsonObject:
    return {"type": "tool_result", "tool_use_id": sent.call_id, "content": sent.text}


def _content(sent: Sent, aliases: Aliases) -> list[JsonObject]:
    """Thinking goes back unchanged, and in its place among the text and the calls."""
    calls = [
        {"type": "tool_use", "id": c.id, "name": c.name, "input": aliases.sent(c.name, c.arguments)} for c in sent.calls
    ]
    blocks, text = [], sent.text
    layout = (sent.extra or {}).get("blocks", ())
    last_text = next((place for place in reversed(layout) if place["type"] == "text"), None)
    for place in layout:
        if place["type"] == "tool_use":
            blocks += calls[:1]
            calls = calls[1:]
        elif place["type"] == "text":
            length = len(text) if place is last_text else place["length"]
            blocks += _text(text[:length])
            text = text[length:]
        else:
            blocks.append(place)
    return [*map(_file, sent.files), *blocks, *_text(text), *calls] or _text("(empty)")


def _file(file: SentFile) -> JsonObject:
    source = {"type": "base64", "media_type": file.media_type, "data": file.base64}
    return {"type": "document" if file.media_type == PDF else "image", "source": source}


def _text(text: str) -> list[JsonObject]:
    """A blank text block is refused."""
    return [{"type": "text", "text": text}] if text.strip() else []
