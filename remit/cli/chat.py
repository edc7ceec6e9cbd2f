"""`remit chat`"""

import asyncio
import importlib
import io
import json
import secrets
import shlex
import sys
from collections.abc import Iterator
from contextlib import AsyncExitStack, suppress
from typing import Annotated

import typer
from rich.console import Console, ConsoleOptions, RenderResult
from rich.live import Live
from rich.text import Text

from remit.cli.running import attended, require_worker, stop_requested
from remit.cli.send import Principal
from remit.cli.terminal import AsJson, badge, brief, complain, err, out, plain
from remit.client import Client, connect
from remit.core import limits
from remit.errors import InvalidInput
from remit.protocol.results import StreamEvent


def command(
    team: str,
    conversation: Annotated[str | None, typer.Argument(help="One to go on with. Left out, a new one.")] = None,
    principal: Principal = None,
    as_json: AsJson = False,
) -> None:
    """Talk to a team, a line at a time. Ctrl-C cancels the message in progress, and Ctrl-D leaves."""
    name = limits.check_id("conversation id", f"chat-{secrets.token_hex(3)}" if conversation is None else conversation)
    limits.check_principal(principal)
    typed, held, went_wrong = sys.stdin.isatty(), AsyncExitStack(), False
    # The loop runs only while a message does, so that reading a line is an ordinary, interruptible call.
    with asyncio.Runner() as runner:
        try:
            client = runner.run(held.enter_async_context(connect()))
            runner.run(require_worker(client, team))
            err.print(plain(f"To see it all: {shlex.join(['remit', 'show', team, name])}", "dim"), soft_wrap=True)
            for text in _lines(typed=typed):
                try:
                    status = runner.run(_exchange(client, team, name, text, principal, as_json=as_json))
                except InvalidInput as error:
                    complain(str(error))
                    status = "failed"
                went_wrong = went_wrong or status in ("failed", "cancelled")
                if went_wrong and not typed:
                    raise typer.Exit(1)
        finally:
            runner.run(held.aclose())


def _lines(*, typed: bool) -> Iterator[str]:
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(errors="replace")
    if typed:
        # Importing it gives `input` line editing and history.
        with suppress(ImportError):
            importlib.import_module("readline")
    while True:
        try:
            line = input("you> " if typed and out.is_terminal else "").removeprefix("\ufeff")
        except (EOFError, KeyboardInterrupt):
            if typed:
                err.print()
            return
        if line.strip():
            yield line


async def _exchange(client: Client, team: str, name: str, text: str, principal: str | None, *, as_json: bool) -> str:
    message_id = secrets.token_hex(8)

    async def follow() -> str:
        status = "failed"
        with Screen(out) as screen:
            async for event in client.stream(team, name, text, message_id=message_id, principal=principal):
                if as_json:
                    print(json.dumps(event.model_dump(mode="json", exclude_none=True)), flush=True)
                else:
                    screen.show(event)
                status = event.status or status
        return status

    async def cancel_when(stop: asyncio.Event) -> None:
        await stop.wait()
        # Again and again, because a cancellation that overtakes its message stops nothing.
        while True:
            await client.cancel(team, name)
            await asyncio.sleep(1)

    with stop_requested() as stop:
        cancelling = asyncio.create_task(cancel_when(stop))
        try:
            return await attended(client, team, name, message_id, follow())
        finally:
            cancelling.cancel()
            await asyncio.gather(cancelling, return_exceptions=True)


class Screen:
    """A turn's text is a draft until the turn ends, because a retry may withdraw it. Only a terminal shows drafts."""

    def __init__(self, console: Console) -> None:
        self._console, self._draft = console, ""
        self._turn: int | None = None
        self._live = Live(self, console=console, transient=True, refresh_per_second=15, redirect_stdout=False)

    def __enter__(self) -> "Screen":
        if self._console.is_terminal and not self._console.is_dumb_terminal:
            self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._live.stop()

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        # What has scrolled off the top could not be taken back.
        lines = plain(self._draft[-8_000:] or "…", "" if self._draft else "dim").wrap(console, options.max_width)
        yield from list(lines)[-max(console.height - 2, 1) :]

    def show(self, event: StreamEvent) -> None:
        draft, self._draft = self._draft, ""
        if event.type == "text" and event.turn == self._turn:
            self._draft = draft + event.text
            return
        if draft.strip() and event.type not in ("discard", "reply"):
            self._print(plain(draft))
        if event.type == "text":
            self._draft, self._turn = event.text, event.turn
        elif event.type == "reply":
            self._live.stop()
            if event.status == "failed":
                complain(event.text)
            else:
                self._print(plain(event.text, "" if event.status == "answered" else "yellow"))
        elif event.type != "discard":
            self._print(_progress(event))

    def _print(self, text: Text) -> None:
        self._console.print(text, soft_wrap=True)


def _progress(event: StreamEvent) -> Text:
    status, said = badge(event.status or ""), brief(event.text, "dim", 100)
    if event.type == "effect":
        parts = [Text("   "), brief(event.key, "magenta"), status, said]
    elif event.status == "started":
        parts = [plain(f"  → {event.agent}", "cyan"), said]
    else:
        parts = [plain(f"  ← {event.agent}", "cyan"), status, said]
    return Text(" ").join(part for part in parts if part)
