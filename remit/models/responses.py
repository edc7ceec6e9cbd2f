"""The Responses API, without server-side state: Remit's own transcript is sent whole each time."""

from remit.agents.messages import Prompt
from remit.agents.model import Model
from remit.core.data import JsonObject
from remit.models.attachments import SentFile
from remit.models.dialect import Dialect
from remit.models.draft import Draft, DraftCall, refusal_of, text_of
from remit.models.failures import Rejection
from remit.models.schemas import portable
from remit.models.transcript import Sent, outgoing
from remit.models.wire import mend
from remit.protocol.attachments import PDF

_ENDS = ("response.completed", "response.incomplete", "response.failed", "response.done")
_KNOWN_IN_CALL = {"type", "call_id", "name", "arguments", "status"}


class Responses:
    """Writes one request, and reads its answer into a draft."""

    def __init__(self, draft: Draft, limit: int | None) -> None:
        self._limit = limit
        self._draft = draft
        self._items: list[JsonObject] = []

    @property
    def done(self) -> bool:
        return self._draft.ending is not None

    @staticmethod
    def request(model: Model, prompt: Prompt, dialect: Dialect, stream: bool) -> JsonObject:
        items = [item for sent in outgoing(prompt, dialect) for item in _items(sent)]
        body: JsonObject = {"model": model.name, "instructions": dialect.system(prompt), "input": items, "store": False}
        if dialect.encrypted_reasoning:
            body["include"] = ["reasoning.encrypted_content"]
        if prompt.tools:
            # This API is strict unless told otherwise, which would make every optional argument required.
            body["tools"] = [
                {
                    "type": "function",
                    "name": tool.name,
                    "description": tool.description,
                    "parameters": portable(tool.parameters),
                    "strict": False,
                }
                for tool in prompt.tools
            ]
        if schema := dialect.enforced_schema(prompt):
            shape = {"type": "json_schema", "name": "output", "schema": schema, "strict": False}
            body["text"] = {"format": shape}
        if model.max_output_tokens:
            body["max_output_tokens"] = model.max_output_tokens
        return body

    def whole(self, body: JsonObject) -> None:
        draft = self._draft
        draft.count(body.get("usage"))
        status, output = body.get("status") or "completed", body.get("output") or self._items
        if body.get("error") or body.get("object") == "error":
            raise Rejection(None, body)
        if status not in ("completed", "incomplete"):
            raise Rejection(None, f'the answer ended as "{status}"')
        if "output" not in body and not draft.started:
            raise Rejection(None, body if body.keys() & {"message", "detail"} else "the answer holds no output")
        draft.started = True
        text = "".join(text_of(item.get("content")) for item in output if item.get("type") == "message")
        shown = "".join(draft.text)
        if text.startswith(shown):
            draft.say(text[len(shown) :])
        elif text:
            draft.text = [text]
        layout = [place for item in output if (place := self._read(item))]
        # Reasoning with nothing after it is rejected when it is sent back.
        while layout and layout[-1].get("type") == "reasoning":
            layout.pop()
        if any(place.keys() - {"type", "id", "length"} for place in layout):
            draft.extra["items"] = layout
        else:
            for call in draft.calls:
                call.fields.pop("id", None)
        # llama.cpp calls an answer completed even when the limit stopped it.
        if self._limit and (body.get("usage") or {}).get("output_tokens") == self._limit:
            status = "incomplete"
        reason = (body.get("incomplete_details") or {}).get("reason")
        draft.ending = "complete" if status == "completed" else "refused" if reason == "content_filter" else "cut_off"

    def event(self, event: JsonObject) -> None:
        kind = event.get("type")
        if kind == "error" or event.get("error"):
            raise Rejection(None, event)
        self._draft.started = True
        self._draft.thinks_apart |= str(kind).startswith("response.reasoning")
        if kind == "response.output_text.delta":
            self._draft.say(text_of(event.get("delta")))
        elif kind == "response.output_item.done":
            self._items.append(event["item"])
        elif kind in _ENDS and self._draft.ending is None:
            status = {"response.incomplete": "incomplete", "response.failed": "failed"}.get(kind)
            self.whole({"status": status, **event["response"]})

    def _read(self, item: JsonObject) -> JsonObject | None:
        """The item as it is stored. Text and calls are stored once, in the message, so here they leave a marker."""
        if item.get("type") == "function_call":
            fields = {key: value for key, value in item.items() if key not in _KNOWN_IN_CALL and value is not None}
            call = DraftCall(str(item.get("call_id") or item.get("id") or ""), str(item.get("name") or ""), [], fields)
            call.add_arguments(item.get("arguments"))
            self._draft.calls.append(call)
            return {"type": "function_call"}
        if item.get("type") == "message":
            self._draft.refusal += refusal_of(item.get("content"))
            kept = {key: value for key, value in item.items() if key not in ("role", "content", "status") and value}
            return {**kept, "length": len(mend(text_of(item.get("content"))))}
        if item.get("type") == "reasoning" and not (item.get("encrypted_content") or item.get("content")):
            return None  # Only an id, which a server that stored nothing cannot look up.
        return {key: value for key, value in item.items() if value is not None}


def _items(sent: Sent) -> list[JsonObject]:
    if sent.role == "tool":
        return [{"type": "function_call_output", "call_id": sent.call_id, "output": sent.text}]
    if sent.role == "user":
        parts = [{"type": "input_text", "text": sent.text}, *map(_part, sent.files)]
        return [{"role": "user", "content": parts if sent.files else sent.text}]
    calls = [
        {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": call.arguments, **call.fields}
        for call in sent.calls
    ]
    items, text = [], sent.text
    layout = (sent.extra or {}).get("items", ())
    last_message = next((place for place in reversed(layout) if place.get("type") == "message"), None)
    for place in layout:
        if place.get("type") == "function_call":
            items += calls[:1]
            calls = calls[1:]
        elif place.get("type") == "message":
            length = len(text) if place is last_message else place["length"]
            content = [{"type": "output_text", "text": text[:length], "annotations": []}]
            kept = {key: value for key, value in place.items() if key != "length"}
            items.append({**kept, "role": "assistant", "status": "completed", "content": content})
            text = text[length:]
        else:
            items.append(place)
    # OpenAI lets the type be left out, and llama.cpp does not.
    return [*items, *([{"type": "message", "role": "assistant", "content": text}] if text else []), *calls]


def _part(file: SentFile) -> JsonObject:
    if file.media_type == PDF:
        return {"type": "input_file", "filename": file.name, "file_data": file.url}
    return {"type": "input_image", "image_url": file.url, "detail": "auto"}
