"""What a scripted model was asked, read the same way through every API."""

import json
import re
from dataclasses import dataclass, field

from remit.core.apis import Api
from remit.core.data import Json, JsonObject

_AGENT = re.compile(r'You are the agent "([^"]*)"')
_TOOL_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")


@dataclass(frozen=True, kw_only=True)
class ModelRequest:
    """One request to a scripted model."""

    agent: str
    """Empty when the system prompt names no agent."""
    model: str
    system: str = field(repr=False)
    messages: list[JsonObject] = field(repr=False)
    """Chat Completions messages, whichever API was used, without the system prompt."""
    tools: list[str]
    user: str
    """The text of the last user message."""
    results: list[Json]
    """The tool results since that message, decoded where they are JSON."""
    turn: int
    """The number of assistant messages since that message."""
    body: JsonObject = field(repr=False)


def read_request(body: JsonObject, api: Api) -> ModelRequest:
    """Raises ValueError for a request that a real server would reject."""
    everything = (
        body["messages"] if api == "chat" else (_from_responses if api == "responses" else _from_anthropic)(body)
    )
    system = "\n\n".join(text_of(m["content"]) for m in everything if m["role"] in ("system", "developer"))
    messages = [m for m in everything if m["role"] not in ("system", "developer")]
    _check(messages)
    last = next((i for i in reversed(range(len(messages))) if messages[i]["role"] == "user"), -1)
    since = messages[last + 1 :]
    agent = _AGENT.match(system)
    tools = [tool.get("function", tool)["name"] for tool in body.get("tools") or ()]
    for name in tools:
        _check_name(name)
    return ModelRequest(
        agent=agent[1] if agent else "",
        model=body["model"],
        system=system,
        messages=messages,
        tools=tools,
        user=text_of(messages[last]["content"]) if last >= 0 else "",
        results=[_decoded(text_of(m["content"])) for m in since if m["role"] == "tool"],
        turn=sum(m["role"] == "assistant" for m in since),
        body=body,
    )


def _check(messages: list[JsonObject]) -> None:
    waiting: set[str] = set()
    for message in messages:
        if message["role"] == "tool":
            if message["tool_call_id"] not in waiting:
                raise ValueError(f"The tool result {message['tool_call_id']!r} answers no open call.")
            waiting.remove(message["tool_call_id"])
            continue
        if waiting:
            break
        for call in message.get("tool_calls") or ():
            if call["id"] in waiting:
                raise ValueError(f"The call id {call['id']!r} is used twice in one message.")
            _check_name(call["function"]["name"])
            if not isinstance(_decoded(call["function"]["arguments"]), dict):
                raise ValueError(f"The arguments of the call {call['id']!r} are not a valid JSON object.")
            waiting.add(call["id"])
    if waiting:
        raise ValueError(f"These tool calls have no result: {', '.join(sorted(waiting))}.")


def _check_name(name: str) -> None:
    if not _TOOL_NAME.fullmatch(name):
        raise ValueError(f"The tool name {name!r} does not match {_TOOL_NAME.pattern}.")


def _from_responses(body: JsonObject) -> list[JsonObject]:
    messages: list[JsonObject] = [{"role": "system", "content": body.get("instructions") or ""}]
    items = body["input"]
    for item in [{"role": "user", "content": items}] if isinstance(items, str) else items:
        kind = item.get("type", "message")
        if kind == "function_call_output":
            messages.append({"role": "tool", "tool_call_id": item["call_id"], "content": item["output"]})
        elif kind == "function_call":
            if messages[-1]["role"] != "assistant":
                messages.append({"role": "assistant", "content": None})
            function = {"name": item["name"], "arguments": item["arguments"]}
            call = {"id": item["call_id"], "type": "function", "function": function}
            messages[-1].setdefault("tool_calls", []).append(call)
        elif kind == "message":
            messages.append({"role": item["role"], "content": text_of(item["content"])})
    return messages


def _from_anthropic(body: JsonObject) -> list[JsonObject]:
    if "max_tokens" not in body:
        raise ValueError("max_tokens is required.")
    messages: list[JsonObject] = [{"role": "system", "content": text_of(body.get("system"))}]
    for message in body["messages"]:
        content = message["content"]
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
        if not blocks or any(block["type"] == "text" and not block["text"].strip() for block in blocks):
            raise ValueError("A message, or a text block, is empty.")
        calls = []
        for block in blocks:
            if block["type"] == "tool_result":
                result = text_of(block.get("content"))
                messages.append({"role": "tool", "tool_call_id": block["tool_use_id"], "content": result})
            elif block["type"] == "tool_use":
                function = {"name": block["name"], "arguments": json.dumps(block["input"])}
                calls.append({"id": block["id"], "type": "function", "function": function})
        if (text := text_of(blocks)) or calls:
            messages.append(
                {"role": message["role"], "content": text or None} | ({"tool_calls": calls} if calls else {})
            )
    return messages


def text_of(content: Json) -> str:
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content or ())


def _decoded(text: str) -> Json:
    try:
        return json.loads(text)
    except ValueError:
        return text
