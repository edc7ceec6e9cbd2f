"""Server-sent events that end when the reader leaves, the token is revoked or the server stops."""

import asyncio
import json
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress

from fastapi import Response
from pydantic import BaseModel
from starlette.types import Receive, Scope, Send

from remit.errors import Unavailable
from remit.server import problems
from remit.server.access import Identity
from remit.server.hub import Hub

MEDIA_TYPE = "text/event-stream"
_CHECK_SECONDS = 1
_PING_EVERY = 15


def frame(data: BaseModel, *, event: str | None = None, id: int | None = None) -> str:
    # ASCII, because some readers split lines at U+2028 and its kin.
    fields = {"event": event, "id": id, "data": json.dumps(data.model_dump(mode="json"))}
    return "".join(f"{name}: {value}\n" for name, value in fields.items() if value is not None) + "\n"


class EventStream(Response):
    """Headers wait for the first frame, or a second, so that an early failure still gets its status code."""

    def __init__(self, frames: AsyncGenerator[str], hub: Hub, caller: Identity) -> None:
        super().__init__()
        self._frames, self._hub, self._caller = frames, hub, caller
        self._begun = False

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def write(text: str, *, more: bool = True) -> None:
            if not self._begun:
                self._begun = True
                headers = [(b"content-type", f"{MEDIA_TYPE}; charset=utf-8".encode()), (b"x-accel-buffering", b"no")]
                await send({"type": "http.response.start", "status": 200, "headers": headers})
            await send({"type": "http.response.body", "body": text.encode(), "more_body": more})

        async def relay() -> None:
            async with aclosing(self._frames) as frames:
                async for text in frames:
                    await write(text)

        async def watch() -> None:
            checks = 0
            while True:
                await asyncio.sleep(_CHECK_SECONDS)
                # A reply in progress should outlast a restart of Postgres.
                with suppress(Unavailable):
                    if not await self._caller.is_current(self._hub.db):
                        return
                if checks % _PING_EVERY == 0:
                    await write(": ping\n\n")
                checks += 1

        async def left() -> None:
            while (await receive())["type"] != "http.disconnect":
                pass

        tasks = [asyncio.ensure_future(each) for each in (relay(), watch(), left(), self._hub.stopping.wait())]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
        error = next(filter(None, (task.exception() for task in done)), None)
        with suppress(OSError):
            if not isinstance(error, Exception):
                await write("", more=False)
            elif self._begun:
                await write(frame(problems.problem_of(error), event="error"), more=False)
            else:
                await problems.as_json(error)(scope, receive, send)
