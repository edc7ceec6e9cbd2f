"""An answer as it arrives through any API, and its repair into one that any server takes back."""

import json
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from remit.agents.messages import CHARS_PER_TOKEN, Message, Prompt, ToolCall
from remit.core.data import Json, JsonObject, clip, digest, well_formed, well_formed_json
from remit.models.failures import TRY_LATER, Failure
from remit.models.prices import Tokens
from remit.models.thoughts import Thoughts, without_thoughts
from remit.models.transcript import PORTABLE_ID
from remit.models.wire import encode, mend

Ending = Literal["complete", "cut_off", "refused"]
FILTERED = "The provider's content filter stopped the answer."


@dataclass
class DraftCall:
    id: str = ""
    name: str = ""
    arguments: list[str] = field(default_factory=list)
    fields: JsonObject = field(default_factory=dict)
    problem: str | None = None

    def add_arguments(self, piece: Json) -> None:
        if piece is None or piece == "":
            return
        text = piece if isinstance(piece, str) else json.dumps(piece)
        # Some servers open a call with "{}" and then stream the real arguments.
        if self.arguments == ["{}"] and text.strip():
            self.arguments.clear()
        self.arguments.append(text)


class Draft:
    def __init__(self, on_text: Callable[[str], None] | None) -> None:
        self.text: list[str] = []
        self.refusal = ""
        self.calls: list[DraftCall] = []
        self.extra: JsonObject = {}
        self.ending: Ending | None = None
        self.started = False
        self.thinks_first = False
        """The text starts inside reasoning, with no opening tag."""
        self.thinks_apart = False
        """The server sends reasoning apart from the text, so the text does not start inside any."""
        self._counts: dict[str, int] = {}
        self._thoughts = Thoughts()
        self._shown: list[str] = []
        self._on_text = on_text
        self._unshown = ""

    def say(self, text: str) -> None:
        if text:
            self.text.append(text)
            self._unshown += text

    def show(self) -> None:
        """Pass on the new text, holding back reasoning and the first half of a character that was cut in two."""
        text, self._unshown = self._unshown, ""
        if "\ud800" <= text[-1:] <= "\udbff":
            text, self._unshown = text[:-1], text[-1]
        if text and self._on_text is not None:
            text = self._thoughts.feed(mend(text))
            if text and (self._thoughts.found or self.thinks_apart or not self.thinks_first):
                self._show(text)

    def _show(self, text: str) -> None:
        if text and self._on_text is not None:
            self._shown.append(text)
            self._on_text(text)

    def spoil(self, why: str, name: str) -> None:
        """The server refused what the model wrote. Nothing of it runs, and the model is told as of any bad call."""
        self.calls = [DraftCall(name=name, problem=f"The server refused your tool call, and nothing ran. {why}")]
        self.extra, self.ending = {}, "complete"

    def count(self, usage: Json) -> None:
        """Later figures replace earlier ones: a server that repeats usage sends running totals."""
        if not isinstance(usage, dict):
            return
        details = usage.get("prompt_tokens_details") or usage.get("input_tokens_details")
        details = details if isinstance(details, dict) else {}
        stated = {
            "input": usage.get("prompt_tokens") or usage.get("input_tokens"),
            "output": usage.get("completion_tokens", usage.get("output_tokens")),
            "cached": details.get("cached_tokens") or usage.get("prompt_cache_hit_tokens"),
            "cache_write": details.get("cache_write_tokens") or usage.get("cache_creation_input_tokens"),
            "cache_write_1h": details.get("cache_write_1h_tokens"),
            "total": usage.get("total_tokens"),
        }
        for name, value in stated.items():
            if isinstance(value, int | float) and 0 <= value < 2**31 and (value or name not in self._counts):
                self._counts[name] = int(value)

    def tokens(self, prompt: Prompt) -> tuple[Tokens, bool]:
        """What the call used, and whether any of that is an estimate."""
        read, written = self._counts.get("input"), self._counts.get("output")
        if read and written is not None:
            # Gemini and xAI bill reasoning as output, but count it only in the total.
            written = max(written, self._counts.get("total", 0) - read)
        estimated = not read or written is None
        if not read:
            fixed = len(encode({"": [prompt.system, [[t.name, t.description, t.parameters] for t in prompt.tools]]}))
            read = (fixed + len(prompt.instructions)) // CHARS_PER_TOKEN + sum(
                message.tokens for message in prompt.messages
            )
        if estimated and not written:
            output = [*self.text, self.refusal, str(self.extra or ""), *("".join(c.arguments) for c in self.calls)]
            written = 1 + len(mend("".join(output)).encode()) // CHARS_PER_TOKEN
        cached = min(self._counts.get("cached", 0), read)
        stored = min(self._counts.get("cache_write", 0), read - cached)
        return Tokens(read, written or 0, cached, stored, min(self._counts.get("cache_write_1h", 0), stored)), estimated

    def finish(self, origin: str) -> tuple[Message, Ending]:
        if self.ending is None:
            raise Failure("stopped before the end of its answer", TRY_LATER, retryable=True, billed=True)
        if self.refusal or self.ending == "refused":
            return Message(role="assistant", text=without_thoughts(mend(self.refusal)).text or FILTERED), "refused"
        calls: dict[str, ToolCall] = {}
        for position, call in enumerate(self.calls):
            id, extra = call.id, {"fields": well_formed_json(call.fields)} if call.fields else {}
            if id in calls or not (0 < len(id) <= 40 and id.isprintable()):
                if len(id) > 40 and id.isprintable():
                    extra["id"] = id  # Some gateways hide a signature in it.
                id = digest(id, position, call.name, call.arguments)[:9]
            cut = self.ending == "cut_off" and call is self.calls[-1]
            arguments, problem = read_arguments(mend("".join(call.arguments)), cut_off=cut)
            name = "".join(filter(str.isprintable, call.name[:200])).strip() or "unnamed"
            calls[id] = ToolCall(id=id, name=name, arguments=arguments, problem=call.problem or problem, extra=extra)
        extra = well_formed_json(self.extra) if self.extra else {}
        if extra or any(call.extra or not PORTABLE_ID.fullmatch(call.id) for call in calls.values()):
            extra = {"origin": origin, **extra}
        return Message(role="assistant", text=self._said(), calls=tuple(calls.values()), extra=extra), self.ending

    def _said(self) -> str:
        """The text without its reasoning. Whatever of it was held back is shown now."""
        thoughts = without_thoughts(mend("".join(self.text)))
        never_closed = self.thinks_first and self.ending == "cut_off" and not (thoughts.found or self.thinks_apart)
        self.thinks_first |= thoughts.unopened
        text, shown = "" if never_closed else thoughts.text, "".join(self._shown)
        if text.startswith(shown):
            self._show(text[len(shown) :])
        return text


def read_arguments(text: str, *, cut_off: bool = False) -> tuple[str, str | None]:
    """The text of a JSON object, and a problem if the model wrote none. Nothing is guessed: this may move money."""
    # Some servers encode the arguments a second time, and a gateway may add a third.
    for _ in range(3):
        if text.strip() in ("", "null") and not cut_off:
            return "{}", None
        try:
            value = json.loads(text, parse_float=_finite, parse_constant=_finite, object_pairs_hook=_no_repeats)
            if isinstance(value, dict) and "\\u" in text and (mended := well_formed_json(value)) is not value:
                text = json.dumps(mended, ensure_ascii=False, allow_nan=False)
        except (ValueError, RecursionError) as error:
            why = "were cut off by the output limit" if cut_off else f"are not valid JSON ({clip(str(error), 100)})"
            return "{}", well_formed(f"The arguments {why}. They began: {text[:200]!r}")
        if isinstance(value, dict):
            return text, None
        if not isinstance(value, str):
            break
        text = mend(value)
    return "{}", f"The arguments must be a JSON object. They began: {text[:200]!r}"


def text_of(content: Json) -> str:
    """The visible text of content that is a string or a list of parts."""
    if isinstance(content, str):
        return content
    if isinstance(content, list):
        return "".join(map(text_of, content))
    if isinstance(content, dict) and content.get("type", "text") in ("text", "output_text"):
        return text_of(content.get("text"))
    return ""


def refusal_of(content: Json) -> str:
    parts = content if isinstance(content, list) else ()
    return "".join(text_of(part.get("refusal")) for part in parts if isinstance(part, dict))


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text} is not a finite number")
    return number


def _no_repeats(pairs: list[tuple[str, Json]]) -> JsonObject:
    value = dict(pairs)
    if len(value) < len(pairs) and any(value[key] != item for key, item in pairs):
        raise ValueError("a key has two different values")
    return value
