"""`remit chat`"""

import asyncio
import importlib
import io
import json
import secrets
import sys
import termios
import time
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, field
from typing import Annotated

import typer

from remit.cli.attaching import Attach, attachments, paths_in
from remit.cli.running import attended, require_worker, stop_requested
from remit.cli.screen import Screen
from remit.cli.send import Principal, Tenant, command_line, question
from remit.cli.terminal import AsJson, brief, complain, err, out, plain
from remit.client import Client, connect
from remit.core import limits
from remit.core.data import JsonObject
from remit.errors import Conflict, InvalidInput, NotAllowed, NotFound
from remit.protocol.attachments import Attachment
from remit.protocol.results import Confirmation, Reply, StreamEvent

_SENDING_SECONDS = 30
_ANSWERS = {"yes": True, "y": True, "no": False, "n": False}


def command(
    team: str,
    conversation: Annotated[str | None, typer.Argument(help="One to go on with. Left out, a new one.")] = None,
    principal: Principal = None,
    tenant: Tenant = None,
    attach: Attach = None,
    as_json: AsJson = False,
) -> None:
    """Talk to a team, a line at a time. Ctrl-C cancels the message in progress, and Ctrl-D leaves.

    "/attach FILE" adds a file to the next message. "/confirm" asks again for the confirmations that wait.
    """
    name = limits.check_id("conversation id", f"chat-{secrets.token_hex(3)}" if conversation is None else conversation)
    limits.check_principal(principal)
    limits.check_tenant(tenant)
    files, held = attachments(attach or ()), AsyncExitStack()
    # The loop runs only while a message does, so that reading a line is an ordinary, interruptible call.
    with asyncio.Runner() as runner:
        try:
            client = runner.run(held.enter_async_context(connect()))
            runner.run(require_worker(client, team))
            err.print(plain(f"To see it all: {command_line('show', team, name, tenant=tenant)}", "dim"), soft_wrap=True)
            _talk(runner, _Chat(client, team, name, principal, tenant, as_json, files))
        finally:
            runner.run(held.aclose())


def _talk(runner: asyncio.Runner, chat: "_Chat") -> None:
    typed = _open_keyboard()
    while (line := _read(chat, typed=typed)) is not None:
        try:
            went_well = runner.run(chat.take(line))
        except (InvalidInput, Conflict, NotAllowed, NotFound) as error:
            complain(str(error))
            went_well = False
        if not (went_well or typed):
            raise typer.Exit(1)
    chat.drop_questions()
    if chat.files:
        raise InvalidInput(f'"{chat.files[0].name}" was not sent. A file goes with the message that follows it.')


def _open_keyboard() -> bool:
    """Whether a person is typing."""
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(errors="replace")
    if typed := sys.stdin.isatty():
        # Importing it gives `input` line editing and history.
        with suppress(ImportError):
            importlib.import_module("readline")
    return typed


def _read(chat: "_Chat", *, typed: bool) -> str | None:
    if chat.questions:
        if typed:
            # A "yes" that was typed before the question was shown is no answer to it.
            termios.tcflush(sys.stdin, termios.TCIFLUSH)
        chat.ask()
    prompt = "yes or no> " if chat.questions else "you> "
    while True:
        try:
            line = input(prompt if typed and out.is_terminal and not chat.as_json else "").removeprefix("\ufeff")
        except (EOFError, KeyboardInterrupt):
            if typed:
                err.print()
            return None
        if line.strip():
            return line


@dataclass
class _Chat:
    client: Client
    team: str
    name: str
    principal: str | None
    tenant: str | None
    as_json: bool
    files: tuple[Attachment, ...]
    """For the next message."""
    questions: list[Confirmation] = field(default_factory=list)
    """The first is at the prompt."""

    async def take(self, line: str) -> bool:
        """Act on one line, and say whether that went well."""
        word, _, rest = line.strip().partition(" ")
        if self.questions and (agreed := _ANSWERS.get(line.strip().lower())) is not None:
            await self._answer(self.questions.pop(0), agreed=agreed)
        elif line.strip() == "/confirm":
            await self._find_questions()
        elif word == "/attach":
            self.files = attachments(paths_in(rest.strip()), self.files)
            err.print(brief(f"With the next message: {', '.join(file.name for file in self.files)}", "dim"))
        else:
            self.drop_questions()
            reply = await self._exchange(line)
            self.files, self.questions = (), list(reply.confirmations)
            return reply.status not in ("failed", "cancelled")
        return True

    def ask(self) -> None:
        if self.as_json:
            _print_line({"type": "confirmation", **self.questions[0].model_dump(mode="json")})
        else:
            out.print(question(self.questions[0]), soft_wrap=True)

    def drop_questions(self) -> None:
        if self.questions:
            err.print(plain("Not confirmed. It still waits: /confirm asks again.", "yellow"), soft_wrap=True)
        self.questions = []

    async def _find_questions(self) -> None:
        waiting = await self.client.operations(
            team=self.team, conversation_id=self.name, tenant=self.tenant, state="awaiting_confirmation"
        )
        self.questions = [
            Confirmation(operation_id=op.id, text=op.confirmation, payload_hash=op.payload_hash)
            for op in waiting
            if op.confirmation and op.tenant == self.tenant and self.principal in (None, op.principal)
        ]
        if not self.questions:
            err.print(plain("Nothing waits for a confirmation.", "dim"))

    async def _answer(self, asked: Confirmation, *, agreed: bool) -> None:
        if self.principal is None:
            raise InvalidInput("Only the customer who asked can answer. Start the chat again with their --principal.")
        op = await self.client.confirm(
            asked.operation_id,
            payload_hash=asked.payload_hash,
            principal=self.principal,
            agreed=agreed,
            tenant=self.tenant,
        )
        until = time.monotonic() + _SENDING_SECONDS
        while op.status == "in_progress" and not op.pending and time.monotonic() < until:
            await asyncio.sleep(0.1)
            op = (await self.client.audit(op.id)).operation
        with Screen(out) as screen:
            self._show(screen, StreamEvent(type="effect", key=op.key, status=op.status, text=op.reason or ""))

    async def _exchange(self, text: str) -> Reply:
        message_id = secrets.token_hex(8)
        with stop_requested() as stop:
            cancelling = asyncio.create_task(self._cancel_when(stop))
            try:
                following = self._follow(text, message_id)
                return await attended(self.client, self.team, self.name, message_id, following, tenant=self.tenant)
            finally:
                cancelling.cancel()
                await asyncio.gather(cancelling, return_exceptions=True)

    async def _follow(self, text: str, message_id: str) -> Reply:
        with Screen(out) as screen:
            async for event in self.client.stream(
                self.team,
                self.name,
                text,
                message_id=message_id,
                principal=self.principal,
                tenant=self.tenant,
                attachments=self.files,
            ):
                self._show(screen, event)
        assert event.reply is not None
        return event.reply

    async def _cancel_when(self, stop: asyncio.Event) -> None:
        await stop.wait()
        # Again and again, because a cancellation that overtakes its message stops nothing.
        while True:
            await self.client.cancel(self.team, self.name, tenant=self.tenant)
            await asyncio.sleep(1)

    def _show(self, screen: Screen, event: StreamEvent) -> None:
        if self.as_json:
            _print_line(event.model_dump(mode="json", exclude_none=True))
        else:
            screen.show(event)


def _print_line(event: JsonObject) -> None:
    print(json.dumps(event), flush=True)
