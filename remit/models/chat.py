"""The Chat Completions API."""

from remit.agents.messages import Prompt
from remit.agents.model import Model
from remit.core.data import Json, JsonObject
from remit.models.attachments import SentFile
from remit.models.dialect import Dialect
from remit.models.draft import Draft, DraftCall, Ending, refusal_of, text_of
from remit.models.failures import Rejection
from remit.models.schemas import portable
from remit.models.transcript import Sent, outgoing
from remit.models.wire import decode
from remit.protocol.attachments import PDF

_ENDINGS: dict[str, Ending] = {
    **dict.fromkeys(("length", "max_tokens", "model_length"), "cut_off"),
    **dict.fromkeys(("content_filter", "refusal", "safety", "recitation", "prohibited_content"), "refused"),
}
_FAILED = ("error", "abort", "insufficient_system_resource", "network_error")
# Read here, or only ever written by a server and so rejected in a request.
_KNOWN = {"role", "content", "tool_calls", "function_call", "refusal", "annotations", "audio", "index", "token_id"}
_KNOWN_IN_CALL = {"id", "index", "type", "function"}
_PIECES = {"text", "summary", "thinking", "content"}
# The value that Google documents for a call that Gemini did not write.
_NO_SIGNATURE = {"google": {"thought_signature": "skip_thought_signature_validator"}}


class Chat:
    """Writes one request, and reads its answer into a draft."""

    done = False
    """A stream of this API ends with `[DONE]`, which is no event."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._at_index: dict[int, DraftCall] = {}

    @staticmethod
    def request(model: Model, prompt: Prompt, dialect: Dialect, stream: bool) -> JsonObject:
        system = dialect.system(prompt)
        messages = [{"role": "system", "content": system}] if system else []
        messages += [_message(sent, dialect) for sent in outgoing(prompt, dialect)]
        body: JsonObject = {"model": model.name, "messages": messages}
        if prompt.tools:
            body["tools"] = [
                {
                    "type": "function",
                    "function": {
                        "name": tool.name,
                        "description": tool.description,
                        "parameters": portable(tool.parameters),
                    },
                }
                for tool in prompt.tools
            ]
        if schema := dialect.enforced_schema(prompt):
            body["response_format"] = {"type": "json_schema", "json_schema": {"name": "output", "schema": schema}}
        if model.max_output_tokens:
            body[dialect.limit_field] = model.max_output_tokens
        if stream and dialect.stream_options:
            body["stream_options"] = {"include_usage": True}
        return body

    def whole(self, body: JsonObject) -> None:
        choice = self._choice(body)
        if choice is None or not (choice.get("message") or self._draft.ending):
            raise Rejection(None, body if body.keys() & {"message", "detail"} else "the answer holds no message")
        message = choice.get("message") or {}
        self._content(message)
        for part in message.get("tool_calls") or _legacy_call(message):
            self._draft.calls.append(call := DraftCall())
            _extend(call, part)
        self._draft.ending = self._draft.ending or "complete"

    def event(self, chunk: JsonObject) -> None:
        choice = self._choice(chunk)
        if choice is None:
            return
        delta = choice.get("delta")
        # Some servers put the whole message in the last chunk, with or without deltas before it.
        if not delta and not (self._draft.text or self._draft.calls):
            delta = choice.get("message")
        if delta:
            self._content(delta)
            for part in delta.get("tool_calls") or _legacy_call(delta):
                _extend(self._call_for(part), part)

    def _choice(self, body: JsonObject) -> JsonObject | None:
        self._draft.count(body.get("usage") or (body.get("x_groq") or {}).get("usage"))
        if body.get("error") or body.get("object") == "error":
            raise Rejection(None, body)
        choice: JsonObject | None = next((c for c in body.get("choices") or () if c and not c.get("index")), None)
        if choice is None:
            return None
        self._draft.started = True
        self._draft.count(choice.get("usage"))
        reason = str(choice.get("finish_reason") or "").lower()
        if choice.get("error") or reason in _FAILED or "malformed_function_call" in reason:
            raise Rejection(None, choice.get("error") or f'the answer ended with "{reason}"')
        if reason and self._draft.ending in (None, "complete"):
            self._draft.ending = _ENDINGS.get(reason.partition(":")[0], "complete")
        return choice

    def _content(self, message: JsonObject) -> None:
        content = message.get("content")
        self._draft.say(text_of(content))
        self._draft.refusal += text_of(message.get("refusal")) or refusal_of(content)
        self._draft.thinks_apart |= bool(message.get("reasoning_content") or message.get("reasoning"))
        for key in message.keys() - _KNOWN:
            if message[key] is not None:
                fields = self._draft.extra.setdefault("fields", {})
                fields[key] = _joined(key, fields.get(key), message[key])

    def _call_for(self, part: JsonObject) -> DraftCall:
        """Servers leave out the index, give every call index 0, repeat one id, or change it with each piece."""
        calls, index, id = self._draft.calls, part.get("index"), part.get("id")
        function = part.get("function") or {}
        name = function.get("name")
        if index is not None:
            call = self._at_index.get(index)
            if call is None and calls and not (id or name):
                call = calls[-1]
        else:
            call = next((c for c in reversed(calls) if c.id == id), None) or (calls[-1] if calls else None)
        if call is not None and name and call.name:
            another = id != call.id if id and call.id else False
            if another or (_opens(function.get("arguments")) and _closed(call, name, function.get("arguments"))):
                call = None
        if call is None:
            calls.append(call := DraftCall())
        if index is not None:
            self._at_index[index] = call
        return call


def _opens(arguments: Json) -> bool:
    return isinstance(arguments, dict) or str(arguments or "{").lstrip().startswith("{")


def _closed(call: DraftCall, name: str, arguments: Json) -> bool:
    """Whether a named piece starts another call. The same name with no arguments is only an echo."""
    if name == call.name and (not arguments or call.arguments == ["{}"]):
        return False
    return isinstance(decode("".join(call.arguments).encode(errors="replace")), dict)


def _extend(call: DraftCall, part: JsonObject) -> None:
    function = part.get("function") or {}
    call.id = call.id or str(part.get("id") or "")
    name = str(function.get("name") or "")
    call.name = name if name.startswith(call.name) else call.name + name
    call.add_arguments(function.get("arguments"))
    for key in part.keys() - _KNOWN_IN_CALL:
        if part[key] is not None:
            call.fields[key] = _joined(key, call.fields.get(key), part[key])


def _legacy_call(message: JsonObject) -> list[JsonObject]:
    call = message.get("function_call")
    return [{"function": call}] if call and (call.get("name") or call.get("arguments")) else []


def _joined(key: str, old: Json, new: Json) -> Json:
    """Put a streamed field together as the server would have sent it whole."""
    if isinstance(old, str) and isinstance(new, str):
        in_pieces = key in _PIECES or key.startswith("reasoning")
        return old + new if in_pieces or old != new else old
    if isinstance(old, dict) and isinstance(new, dict):
        return old | {k: _joined(k, old.get(k), value) for k, value in new.items()}
    if isinstance(old, list) and isinstance(new, list):
        for item in new:
            if old and _continues(old[-1], item):
                old[-1] = _joined(key, old[-1], item)
            else:
                old.append(item)
        return old
    return old if new is None else new


def _continues(last: Json, item: Json) -> bool:
    if not (isinstance(last, dict) and isinstance(item, dict)) or last.get("signature"):
        return False
    return bool(_PIECES & last.keys()) and all(last.get(key) == item.get(key) for key in ("type", "index"))


def _message(sent: Sent, dialect: Dialect) -> JsonObject:
    if sent.role == "tool":
        return {"role": "tool", "tool_call_id": sent.call_id, "content": sent.text}
    message: JsonObject = {"role": sent.role, "content": sent.text}
    if sent.files:
        message["content"] = [{"type": "text", "text": sent.text}, *map(_part, sent.files)]
    if sent.extra:
        message |= sent.extra.get("fields", {})
    if sent.calls:
        message["content"] = sent.text or None
        message["tool_calls"] = [
            {"id": c.id, "type": "function", "function": {"name": c.name, "arguments": c.arguments}, **c.fields}
            for c in sent.calls
        ]
        if dialect.needs_signature:
            message["tool_calls"][0].setdefault("extra_content", _NO_SIGNATURE)
    if dialect.needs_reasoning and sent.role == "assistant":
        message.setdefault("reasoning_content", " ")
    return message


def _part(file: SentFile) -> JsonObject:
    if file.media_type == PDF:
        return {"type": "file", "file": {"filename": file.name, "file_data": file.url}}
    return {"type": "image_url", "image_url": {"url": file.url}}
