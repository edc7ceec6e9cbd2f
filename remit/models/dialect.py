"""How one model at one endpoint wants to be asked. A request that it rejects teaches the rest."""

import json
import re
from dataclasses import dataclass, replace

from remit.agents.messages import Prompt
from remit.core.data import JsonObject
from remit.models.failures import Rejection
from remit.models.schemas import is_one_object, portable

_UNWELCOME = re.compile(
    "unsupported|not supported|n[o']t support|unrecogni[sz]ed|unknown|unexpected|not (permitted|allowed)"
    "|extra[_ ](forbidden|inputs)|unavailable",
    re.IGNORECASE,
)


@dataclass(frozen=True, kw_only=True)
class Dialect:
    origin: str
    """Marks provider fields, which only the model that wrote them can take back."""
    openai: bool
    """OpenAI's own service, there or on Azure."""
    limit_field: str
    """Ollama ignores `max_completion_tokens` in silence, while those who dislike `max_tokens` say so."""
    streams: bool = True
    stream_options: bool = True
    response_format: bool = True
    encrypted_reasoning: bool = True
    takes_extras: bool = True
    stale_extras: bool = False
    """The server can no longer read what it signed. That is one transcript's trouble, and is not remembered."""
    alternates: bool = False
    short_ids: bool = False
    needs_signature: bool = False
    needs_reasoning: bool = False
    caches_transcript: bool = True
    caches_system: bool = True
    thinks: bool = True
    """False while another model's calls, which have no thinking before them, are answered. Not remembered."""
    thinks_first: bool = False
    """Its text starts inside reasoning, with no opening tag, so a stream waits for the closing one."""

    def enforced_schema(self, prompt: Prompt) -> JsonObject | None:
        schema = prompt.output_schema
        # Elsewhere a schema becomes a grammar for the whole answer, under which no tool can be called.
        if schema is None or not self.response_format or (prompt.tools and not self.openai):
            return None
        if not self.openai:
            return schema  # A grammar can hold all of it, and would hold the model to less of a portable one.
        return portable(schema) if is_one_object(schema) else None

    def system(self, prompt: Prompt) -> str:
        return "\n\n".join(filter(None, [self.fixed_system(prompt), prompt.instructions]))

    def fixed_system(self, prompt: Prompt) -> str:
        if prompt.output_schema is None or (self.openai and self.enforced_schema(prompt)):
            return prompt.system
        schema = json.dumps(prompt.output_schema, ensure_ascii=False)
        return f"{prompt.system}\n\nWhen you answer in text, write only JSON that fits this schema:\n{schema}"

    def after(self, rejection: Rejection, body: JsonObject) -> "Dialect":
        """The dialect that avoids this rejection, or the same one when there is none."""
        words = rejection.words.lower()
        if rejection.status not in (400, 422, 500) or rejection.too_long:
            return self
        unwelcome = bool(_UNWELCOME.search(words))
        if "stream_options" in body and re.search("stream_options|include_usage", words):
            return replace(self, stream_options=False)
        if self.limit_field in body and self.limit_field in words and unwelcome:
            other = "max_tokens" if self.limit_field == "max_completion_tokens" else "max_completion_tokens"
            return replace(self, limit_field=other)
        if re.search(r"response_format|json_schema|text\.format", words) and body.keys() & {"response_format", "text"}:
            return replace(self, response_format=False)
        if "include" in body and unwelcome and re.search(r"encrypted|\binclude\b", words):
            return replace(self, encrypted_reasoning=False)
        if body.get("stream") and unwelcome and re.search(r"\bstream(ing)?\b", words):
            return replace(self, streams=False)
        if "tool call id" in words and "length of 9" in words:  # Mistral
            return replace(self, short_ids=True)
        if "missing" in words and re.search("thought[_ ]signature", words):  # Gemini
            return replace(self, needs_signature=True)
        if "reasoning_content" in words and re.search("missing|must be passed", words):  # DeepSeek, Kimi
            return replace(self, needs_reasoning=True)
        if re.search("roles must alternate|role 'user' after role 'tool'", words):  # Mistral's and Gemma's templates
            return replace(self, alternates=True)
        if "cache_control" in words and unwelcome and body.keys() & {"cache_control", "system"}:
            return replace(self, caches_transcript=False, caches_system=self.caches_transcript)
        if "thinking" in body and re.search("expected `thinking`|must start with a thinking block", words):
            return replace(self, thinks=False)
        if re.search("invalid_encrypted_content|(invalid|corrupted).{0,12}signature|thinking.+be modified", words):
            return replace(self, stale_extras=True)
        if unwelcome and "messages" in words and "reasoning" in words:
            return replace(self, takes_extras=False)
        return self
