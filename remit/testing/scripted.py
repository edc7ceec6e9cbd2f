"""A scripted model, served over loopback HTTP so that the real client and the real wire format are tested too."""

import inspect
import json
from collections import deque
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Self, TypeAlias

from aiohttp import web

from remit.core.apis import Api
from remit.core.data import clip
from remit.core.usage import Usage
from remit.errors import InvalidInput
from remit.testing.scripted_answers import ScriptedAnswer
from remit.testing.scripted_requests import ModelRequest, read_request, text_of
from remit.testing.scripted_steps import Call, HttpError, Step, StepLike, as_step, call, fail, report, say

__all__ = ["Call", "ModelRequest", "ScriptedModel", "Step", "call", "fail", "report", "say"]

Script: TypeAlias = Callable[[ModelRequest], StepLike | Awaitable[StepLike]] | Mapping[str, Sequence[StepLike]]

_LABEL = {"x-remit-model": "scripted"}
_PATHS: dict[str, Api] = {"/v1/chat/completions": "chat", "/v1/responses": "responses", "/v1/messages": "anthropic"}
_MAX_PROBLEMS = 20


class ScriptedModel:
    """Answers from a script: a function of the request, or each agent's steps in order. It is not a real model."""

    def __init__(self, script: Script | None = None, *, keep_requests: bool = True, port: int = 0) -> None:
        self.requests: list[ModelRequest] = []
        self.usage = Usage(usd=None)
        """The server's own count of what it answered. It knows no prices."""
        self.rejected = 0
        """The number of requests that a real server would have rejected too, such as for an unpaired call."""
        self.script = {} if script is None else script
        self._keep_requests, self._port = keep_requests, port
        self._problems: list[str] = []
        self._runner: web.ServerRunner | None = None

    @property
    def script(self) -> Script:
        """Assigning a new script drops the unused steps of the old one."""
        return self._script

    @script.setter
    def script(self, script: Script) -> None:
        queues = {} if callable(script) else script
        if not isinstance(queues, Mapping) or not all(isinstance(steps, list | tuple) for steps in queues.values()):
            raise InvalidInput('A script is a function, or a list of steps for each agent: {"triage": [say("Hi")]}.')
        self._steps = {agent: deque(map(as_step, steps)) for agent, steps in queues.items()}
        self._script = script

    @property
    def base_url(self) -> str:
        if self._runner is None:
            raise InvalidInput("This ScriptedModel has not been started. Use it in an `async with` block.")
        return f"http://127.0.0.1:{self._port}/v1"

    def verify(self) -> None:
        """Raise AssertionError if the script raised, had no step for a request, or has steps left."""
        unused = [
            f'The agent "{agent}" left {len(steps)} step(s) unused, starting with {clip(repr(steps[0]), 300)}.'
            for agent, steps in self._steps.items()
            if steps
        ]
        if problems := self._problems + unused:
            raise AssertionError("\n".join(["The scripted model did not go to plan.", *problems]))

    async def __aenter__(self) -> Self:
        server = web.Server(self._serve, access_log=None, handler_cancellation=True)
        self._runner = web.ServerRunner(server, shutdown_timeout=0.05)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", self._port, backlog=4096).start()
        self._port = self._runner.addresses[0][1]
        return self

    async def __aexit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if self._runner is not None:
            await self._runner.cleanup()
        if error is None:
            self.verify()
        else:
            for problem in self._problems:
                error.add_note(f"Scripted model: {problem}")

    async def _serve(self, http: web.BaseRequest) -> web.StreamResponse:
        api = _PATHS.get(http.path)
        if http.method != "POST" or api is None:
            return _error(fail(404, "This scripted model serves three APIs by POST, at an address that ends in /v1."))
        raw = await http.content.read()
        try:
            request = read_request(json.loads(raw), api)
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            self.rejected += 1
            why = error if isinstance(error, ValueError) else repr(error)
            return _error(fail(400, f"The scripted model rejects this request: {why}"))
        if self._keep_requests:
            self.requests.append(request)
        step = await self._next(request)
        if isinstance(step, HttpError):
            return _error(step)
        usage = self._count(step, request)
        answer = ScriptedAnswer(step, self.usage.model_calls, request.model, usage)
        if not request.body.get("stream"):
            whole = {"chat": answer.chat, "responses": answer.response, "anthropic": answer.message}[api]
            kind, body = "application/json", json.dumps(whole())
        elif api != "chat":
            events = answer.response_events() if api == "responses" else answer.message_events()
            frames = (f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
            kind, body = "text/event-stream", "".join(frames)
        else:
            with_usage = bool((request.body.get("stream_options") or {}).get("include_usage"))
            frames = (f"data: {json.dumps(event)}\n\n" for event in answer.chat_events(with_usage=with_usage))
            kind, body = "text/event-stream", "".join(frames) + ("" if step.ending == "dropped" else "data: [DONE]\n\n")
        if step.ending != "dropped":
            return web.Response(text=body, content_type=kind, headers=_LABEL)
        # Promising more bytes than are sent makes the close a broken answer, not a short one.
        response = web.StreamResponse(headers={**_LABEL, "content-type": kind, "content-length": str(len(body) + 1)})
        response.force_close()
        await response.prepare(http)
        await response.write(body[:-1].encode())
        return response

    async def _next(self, request: ModelRequest) -> Step | HttpError:
        if callable(self._script):
            try:
                given = self._script(request)
                return as_step(await given if inspect.isawaitable(given) else given)
            except Exception as error:
                problem = f'The script raised {error!r} for the agent "{request.agent}" at turn {request.turn}.'
        elif steps := self._steps.get(request.agent):
            return steps.popleft()
        else:
            seen = clip(repr(request.results[-1] if request.results else request.user), 300)
            problem = f'The script has no step left for the agent "{request.agent}", which was last told {seen}.'
        if len(self._problems) < _MAX_PROBLEMS:
            self._problems.append(problem)
        return fail(400, problem)

    def _count(self, step: Step, request: ModelRequest) -> Usage:
        """Ids and the wire format are left out, so that a run counts the same in any order."""
        usage = step.usage
        if usage is None:
            read = len(request.system) + sum(map(len, request.tools))
            for message in request.messages:
                read += len(text_of(message.get("content")))
                read += sum(len(each["function"]["arguments"]) for each in message.get("tool_calls") or ())
            written = len(step.text) + sum(len(each.name) + len(each.arguments_text) for each in step.calls)
            usage = Usage(input_tokens=1 + read // 4, output_tokens=1 + written // 4)
        self.usage = Usage(
            model_calls=self.usage.model_calls + 1,
            input_tokens=self.usage.input_tokens + usage.input_tokens,
            cached_tokens=self.usage.cached_tokens + usage.cached_tokens,
            output_tokens=self.usage.output_tokens + usage.output_tokens,
            usd=None,
        )
        return usage


def _error(error: HttpError) -> web.Response:
    kind = "server_error" if error.status >= 500 else "invalid_request_error"
    body = {"type": "error", "error": {"message": error.message, "type": kind, "param": None, "code": error.code}}
    return web.json_response(body, status=error.status, headers={**_LABEL, **error.headers})
