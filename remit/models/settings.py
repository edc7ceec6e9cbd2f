"""A Model's `settings` in a request. Those written for Chat Completions are carried over to the other APIs."""

from collections.abc import Iterator

from remit.agents.model import Model
from remit.core.apis import Api
from remit.core.data import Json, JsonObject
from remit.models.failures import Failure

_NAMES = {"responses": "the Responses API", "anthropic": "Anthropic's Messages API"}
_CHAT_ONLY = {
    *("audio", "frequency_penalty", "function_call", "functions", "logit_bias", "logprobs", "modalities", "n"),
    *("prediction", "presence_penalty", "seed", "web_search_options"),
}
_NO_COUNTERPART = {
    "chat": set(),
    "responses": _CHAT_ONLY | {"stop"},
    "anthropic": _CHAT_ONLY | {"prompt_cache_key", "response_format", "store", "top_logprobs", "verbosity"},
}
_CHANGES_NOTHING = {"n": 1, "frequency_penalty": 0, "presence_penalty": 0, "logprobs": False, "modalities": ["text"]}
_NEEDS_TOOLS = ("tool_choice", "parallel_tool_calls")


def left_behind(model: Model, api: Api) -> list[str]:
    """The settings that this API has no place for. A Model that names its API has written them for it."""
    return (
        [] if model.api else [n for n, v in carried(model, api).items() if n in _NO_COUNTERPART[api] and v is not None]
    )


def check_settings(model: Model, api: Api) -> None:
    if names := left_behind(model, api):
        cause = f"is asked through {_NAMES[api]}, which has nothing like these settings: {', '.join(names)}"
        raise Failure(cause, "Remove them from the Model's settings.")


def carried(model: Model, api: Api) -> JsonObject:
    """The settings in this API's own terms. One that is already given in those terms wins."""
    if api == "chat":
        return dict(model.settings)
    translate = _for_responses if api == "responses" else _for_anthropic
    settings: JsonObject = {}
    for name, value in model.settings.items():
        if name not in _CHANGES_NOTHING or value != _CHANGES_NOTHING[name]:
            for key, new in translate(name, value):
                old = settings.get(key)
                weak, strong = (old, new) if key == name or key not in settings else (new, old)
                settings[key] = weak | strong if isinstance(weak, dict) and isinstance(strong, dict) else strong
    return settings


def with_settings(body: JsonObject, settings: JsonObject, *, tools: bool, stream: bool) -> JsonObject:
    """Settings win over Remit's choices, and a setting of None removes the field."""
    for name, value in settings.items():
        if value is None or (name in _NEEDS_TOOLS and not tools) or (name == "stream_options" and not stream):
            body.pop(name, None)
        elif isinstance(value, dict) and name == "text":
            body[name] = body.get(name, {}) | value
        elif isinstance(value, list) and name in ("include", "tools"):
            body[name] = body.get(name, []) + value
        elif name != "stream":
            body[name] = value
    if stream:
        body["stream"] = True
    return body


def _for_responses(name: str, value: Json) -> Iterator[tuple[str, Json]]:
    match name, value:
        case "max_tokens" | "max_completion_tokens", _:
            yield "max_output_tokens", value
        case "reasoning_effort", str():
            yield "reasoning", {"effort": value}
        case "verbosity", str():
            yield "text", {"verbosity": value}
        case "response_format", dict():
            yield "text", {"format": _unnested(value)}
        case "response_format", None:
            yield "text", None
        case "tool_choice", {"allowed_tools": {"tools": list(tools)} as allowed}:
            yield name, {"type": "allowed_tools", **allowed, "tools": list(map(_unnested, tools))}
        case "tool_choice", dict():
            yield name, _unnested(value)
        case "tools", list():
            yield name, list(map(_unnested, value))
        case "stream_options", dict():
            yield name, {key: each for key, each in value.items() if key != "include_usage"} or None
        case _:
            yield name, value


def _unnested(value: Json) -> Json:
    """Chat Completions puts a thing's fields under the name of its type, and Responses beside it."""
    match value:
        case {"type": str(kind)} if isinstance(value.get(kind), dict):
            return {"type": kind, **value[kind]}
    return value


def _for_anthropic(name: str, value: Json) -> Iterator[tuple[str, Json]]:
    match name, value:
        case "max_completion_tokens", int():
            yield "max_tokens", value
        case "stop", str() | list():
            yield "stop_sequences", [value] if isinstance(value, str) else value
        case "reasoning_effort", "none":
            yield "thinking", {"type": "disabled"}
        case "reasoning_effort", str():
            yield "output_config", {"effort": "low" if value == "minimal" else value}
        case "response_format", {"json_schema": {"schema": schema}}:
            yield "output_config", {"format": {"type": "json_schema", "schema": schema}}
        case "user" | "safety_identifier", str():
            yield "metadata", {"user_id": value}
        case "tool_choice", str():
            yield name, {"type": "any" if value == "required" else value}
        case "tool_choice", {"function": {"name": tool}}:
            yield name, {"type": "tool", "name": tool}
        case "parallel_tool_calls", False:
            yield "tool_choice", {"type": "auto", "disable_parallel_tool_use": True}
        case ("parallel_tool_calls", True) | ("store", False) | ("stream_options", _):
            pass  # What this API does anyway.
        case _:
            yield name, value
