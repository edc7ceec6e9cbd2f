"""One question to one model, reworded until its server accepts the form."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from remit.agents.messages import Answer, Prompt
from remit.agents.model import Model
from remit.core.data import JsonObject, digest
from remit.core.usage import Usage
from remit.models.anthropic_messages import AnthropicMessages
from remit.models.attachments import with_fewer_files
from remit.models.chat import Chat
from remit.models.dialect import Dialect
from remit.models.draft import Draft
from remit.models.failures import Failure, ModelError, Rejection, hidden, one_line
from remit.models.prices import cost_at
from remit.models.reading import read_answer
from remit.models.responses import Responses
from remit.models.route import Route
from remit.models.settings import carried, with_settings
from remit.models.wire import encode

if TYPE_CHECKING:
    from remit.models.connection import Connection

_THINKS_FIRST = re.compile(r"\b(r1|qwq|thinking)\b", re.IGNORECASE)
"""Models whose chat templates write the opening tag of their reasoning. Others are found out by an answer."""


class Exchange:
    def __init__(self, model: Model, prompt: Prompt, route: Route, on_text: Callable[[str], None] | None) -> None:
        self.model, self.route = model, route
        self._prompt, self._streams = prompt, on_text is not None
        self._draft = Draft(on_text)

    @property
    def started(self) -> bool:
        return self._draft.started

    def first_dialect(self) -> Dialect:
        api, address = self.route.api, self.route.address
        openai = address.runs_openai and api != "anthropic"
        return Dialect(
            origin=digest(api, address.host, self.model.name)[:12],
            openai=openai,
            limit_field="max_completion_tokens" if openai else "max_tokens",
            thinks_first=bool(_THINKS_FIRST.search(self.model.name)),
        )

    async def run(self, connection: "Connection", known: Dialect | None) -> tuple[Answer, Dialect]:
        """The answer, and the dialect to start from next time."""
        draft, dialect, tried = self._draft, known or self.first_dialect(), []
        draft.thinks_first = dialect.thinks_first
        while True:
            settings = self._settings(dialect)
            api, stream = self._api(settings), self._streams and dialect.streams
            body = api.request(self.model, self._prompt, dialect, stream)
            body = with_settings(body, settings, tools=bool(self._prompt.tools), stream=stream)
            chunks = connection.post(self.route.address.of(self.route.api), _encoded(body), self.model.headers)
            try:
                await read_answer(chunks, api, draft)
            except Rejection as rejection:
                if not self._is_an_answer(rejection):
                    tried.append(dialect)
                    dialect = dialect.after(rejection, body)
                    if draft.started or (rejection.wants_responses and self.route.may_switch):
                        raise
                    if dialect in tried:
                        if (plainer := with_fewer_files(self._prompt, rejection)) is None:
                            raise
                        self._prompt = plainer
                    continue
            message, ending = draft.finish(dialect.origin)
            learnt = replace(dialect, stale_extras=False, thinks=True, thinks_first=draft.thinks_first)
            return Answer(message=message, ending=ending, usage=self._usage()), learnt

    def error(self, failure: Failure) -> ModelError:
        if self.route.api == "anthropic":
            failure.way_out = failure.way_out.replace("OPENAI_", "ANTHROPIC_").replace(
                ", which usually ends in /v1", ""
            )
        usage = self._usage() if failure.billed or self.started else None
        subject = f'Model "{self.model.name}" at {self.route.address.url}'
        return failure.error(subject, self.route.secrets(self.model), usage)

    def _settings(self, dialect: Dialect) -> JsonObject:
        settings = carried(self.model, self.route.api)
        return settings if dialect.thinks else settings | {"thinking": None}

    def _api(self, settings: JsonObject) -> Chat | Responses | AnthropicMessages:
        if self.route.api == "responses":
            return Responses(self._draft, settings.get("max_output_tokens", self.model.max_output_tokens))
        return Chat(self._draft) if self.route.api == "chat" else AnthropicMessages(self._draft, self._prompt)

    def _is_an_answer(self, rejection: Rejection) -> bool:
        """Some errors are about what the model was told or wrote, and asking again would not help."""
        draft, said = self._draft, one_line(hidden(rejection.said, self.route.secrets(self.model)), 1000)
        if rejection.filtered:
            draft.ending, draft.refusal = "refused", said
        elif rejection.bad_call:
            names = "|".join(re.escape(tool.name) for tool in self._prompt.tools)
            named = re.search(rf"""(?:"name":\s*"|function=|for tool )({names})(?![\w-])""", rejection.written + said)
            draft.spoil(said, named[1] if named else "")
        elif rejection.bad_json and self._prompt.output_schema:
            draft.text, draft.calls, draft.ending = [rejection.written], [], "complete"
        else:
            return False
        return True

    def _usage(self) -> Usage:
        tokens, estimated = self._draft.tokens(self._prompt)
        return Usage(
            model_calls=1,
            input_tokens=tokens.input,
            cached_tokens=tokens.cached,
            output_tokens=tokens.output,
            usd=cost_at(self.model, self.route.address.url, tokens),
            estimated=estimated,
        )


def _encoded(body: JsonObject) -> bytes:
    try:
        return encode(body)
    except (TypeError, ValueError) as error:
        raise Failure(f"cannot be sent this request: {error}", "Keep the Model's settings to JSON values.") from None
