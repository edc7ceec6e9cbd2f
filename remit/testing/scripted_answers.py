"""A scripted step in the wire formats of Chat Completions, Responses and Anthropic's Messages."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass

from remit.core.data import Json, JsonObject
from remit.core.usage import Usage
from remit.testing.scripted_steps import Step


@dataclass(frozen=True)
class ScriptedAnswer:
    step: Step
    number: int
    model: str
    usage: Usage

    def chat(self) -> JsonObject:
        step = self.step
        field = "refusal" if step.ending == "refused" else "content"
        message = {"role": "assistant", "content": None, field: step.text if step.text or not step.calls else None}
        calls = [
            {"id": id, "type": "function", "function": {"name": c.name, "arguments": c.arguments_text}, **c.extra}
            for id, c in zip(self._call_ids(), step.calls, strict=True)
        ]
        reason = "tool_calls" if calls else "stop"
        if step.ending == "cut_off" or (step.ending == "refused" and not step.text):
            reason = "length" if step.ending == "cut_off" else "content_filter"
        whole = {**message, **({"tool_calls": calls} if calls else {}), **step.extra}
        return {
            "id": f"scripted-{self.number}",
            "object": "chat.completion",
            "created": 0,
            "model": self.model,
            "system_fingerprint": "scripted",
            "choices": [{"index": 0, "message": whole, "finish_reason": reason}],
            "usage": {
                "prompt_tokens": self.usage.input_tokens,
                "completion_tokens": self.usage.output_tokens,
                "total_tokens": self.usage.input_tokens + self.usage.output_tokens,
                "prompt_tokens_details": {"cached_tokens": self.usage.cached_tokens},
            },
        }

    def chat_events(self, *, with_usage: bool) -> Iterator[JsonObject]:
        head: JsonObject = self.chat() | {"object": "chat.completion.chunk"}
        (choice,), usage = head.pop("choices"), head.pop("usage")
        field = "refusal" if self.step.ending == "refused" else "content"
        deltas: list[JsonObject] = [{"role": "assistant", **self.step.extra}]
        deltas += [{field: piece} for piece in _pieces(self.step.text)]
        for index, call in enumerate(choice["message"].get("tool_calls", ())):
            function = call["function"]
            deltas.append({"tool_calls": [{**call, "index": index, "function": {**function, "arguments": ""}}]})
            for half in _halves(function["arguments"]):
                deltas.append({"tool_calls": [{"index": index, "function": {"arguments": half}}]})
        for delta in deltas:
            yield {**head, "choices": [{"index": 0, "delta": delta, "finish_reason": None}]}
        if self.step.ending != "dropped":
            yield {**head, "choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]}
            if with_usage:
                yield {**head, "choices": [], "usage": usage}

    def response(self) -> JsonObject:
        step = self.step
        output: list[JsonObject] = []
        if step.extra:
            sealed = {"id": f"rs_{self.number}", "summary": [], "encrypted_content": "scripted"}
            output.append({"type": "reasoning", **sealed, **step.extra})
        if step.text or not step.calls:
            part: JsonObject = {"type": "output_text", "text": step.text, "annotations": []}
            content = [{"type": "refusal", "refusal": step.text} if step.ending == "refused" else part]
            head = {"type": "message", "id": f"msg_{self.number}", "status": "completed"}
            output.append({**head, "role": "assistant", "content": content})
        for index, (id, call) in enumerate(zip(self._call_ids(), step.calls, strict=True)):
            head = {"type": "function_call", "id": f"fc_{self.number}_{index}", "status": "completed"}
            output.append({**head, "call_id": id, "name": call.name, "arguments": call.arguments_text, **call.extra})
        stopped = "max_output_tokens" if step.ending == "cut_off" else None
        if step.ending == "refused" and not step.text:
            stopped = "content_filter"
        return {
            "id": f"scripted-{self.number}",
            "object": "response",
            "created_at": 0,
            "model": self.model,
            "status": "incomplete" if stopped else "completed",
            "incomplete_details": {"reason": stopped} if stopped else None,
            "output": output,
            "usage": {
                "input_tokens": self.usage.input_tokens,
                "output_tokens": self.usage.output_tokens,
                "total_tokens": self.usage.input_tokens + self.usage.output_tokens,
                "input_tokens_details": {"cached_tokens": self.usage.cached_tokens},
                "output_tokens_details": {"reasoning_tokens": 0},
            },
        }

    def response_events(self) -> Iterator[JsonObject]:
        whole = self.response()
        opening: JsonObject = {**whole, "status": "in_progress", "output": [], "usage": None}
        events: list[JsonObject] = [{"type": "response.created", "response": opening}]
        for index, item in enumerate(whole["output"]):
            at = {"output_index": index, "item_id": item["id"]}
            empty = {"message": {"content": []}, "function_call": {"arguments": ""}}.get(item["type"], {})
            events.append({"type": "response.output_item.added", "output_index": index, "item": item | empty})
            if item["type"] == "message":
                (part,) = item["content"]
                at["content_index"] = 0
                blank = {"refusal" if part["type"] == "refusal" else "text": ""}
                events.append({"type": "response.content_part.added", **at, "part": part | blank})
                kind = f"response.{part['type']}.delta"
                events += [{"type": kind, **at, "delta": piece} for piece in _pieces(self.step.text)]
                events.append({"type": "response.content_part.done", **at, "part": part})
            elif item["type"] == "function_call":
                kind = "response.function_call_arguments.delta"
                events += [{"type": kind, **at, "delta": half} for half in _halves(item["arguments"])]
            events.append({"type": "response.output_item.done", "output_index": index, "item": item})
        if self.step.ending != "dropped":
            events.append({"type": f"response.{whole['status']}", "response": whole})
        return ({**event, "sequence_number": number} for number, event in enumerate(events))

    def message(self) -> JsonObject:
        step, usage = self.step, self.usage
        content: list[JsonObject] = []
        if step.extra:
            content.append({"type": "thinking", "thinking": "", "signature": "scripted", **step.extra})
        if step.text:
            content.append({"type": "text", "text": step.text})
        for id, call in zip(self._call_ids(), step.calls, strict=True):
            content.append({"type": "tool_use", "id": id, "name": call.name, "input": _input(call.arguments_text)})
        usual = "tool_use" if step.calls else "end_turn"
        return {
            "id": f"scripted-{self.number}",
            "type": "message",
            "role": "assistant",
            "model": self.model,
            "content": content,
            "stop_reason": {"cut_off": "max_tokens", "refused": "refusal"}.get(step.ending, usual),
            "stop_sequence": None,
            "usage": {
                "input_tokens": usage.input_tokens - usage.cached_tokens,
                "cache_read_input_tokens": usage.cached_tokens,
                "cache_creation_input_tokens": 0,
                "output_tokens": usage.output_tokens,
            },
        }

    def message_events(self) -> Iterator[JsonObject]:
        whole, calls = self.message(), iter(self.step.calls)
        opening = {**whole, "content": [], "stop_reason": None, "usage": whole["usage"] | {"output_tokens": 1}}
        yield {"type": "message_start", "message": opening}
        for index, block in enumerate(whole["content"]):
            empty: JsonObject
            if block["type"] == "text":
                empty, deltas = {"text": ""}, [{"type": "text_delta", "text": p} for p in _pieces(block["text"])]
            elif block["type"] == "thinking":
                empty = {"thinking": "", "signature": ""}
                deltas = [{"type": f"{key}_delta", key: block[key]} for key in empty]
            else:
                halves = _halves(next(calls).arguments_text)
                empty, deltas = {"input": {}}, [{"type": "input_json_delta", "partial_json": half} for half in halves]
            yield {"type": "content_block_start", "index": index, "content_block": block | empty}
            yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
            yield {"type": "content_block_stop", "index": index}
        if self.step.ending != "dropped":
            delta = {"stop_reason": whole["stop_reason"], "stop_sequence": None}
            yield {"type": "message_delta", "delta": delta, "usage": {"output_tokens": self.usage.output_tokens}}
            yield {"type": "message_stop"}

    def _call_ids(self) -> list[str]:
        return [f"call_{self.number}_{i}" if call.id is None else call.id for i, call in enumerate(self.step.calls)]


def _input(arguments: str) -> Json:
    """Arguments that are not JSON are sent as their text, so that a script can be as wrong here as elsewhere."""
    try:
        return json.loads(arguments)
    except ValueError:
        return arguments


def _pieces(text: str) -> list[str]:
    return re.findall(r"\s*\S+|\s+", text)


def _halves(text: str) -> tuple[str, str]:
    return text[: len(text) // 2], text[len(text) // 2 :]
