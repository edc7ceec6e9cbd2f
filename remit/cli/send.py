"""`remit send`"""

import secrets
import sys
from typing import Annotated

import typer

from remit.cli.running import attended, require_worker, run
from remit.cli.terminal import AsJson, badge, brief, complain, err, out, plain, print_json
from remit.client import connect, messages
from remit.core import limits
from remit.protocol.results import Reply

Principal = Annotated[str | None, typer.Option(help="Who is asking. It is fixed by a conversation's first message.")]


def command(
    team: str,
    conversation: str,
    text: Annotated[str, typer.Argument(help="The message, or - to read it from standard input.")],
    principal: Principal = None,
    message_id: Annotated[str | None, typer.Option(help="The same id again returns the first reply.")] = None,
    as_json: AsJson = False,
) -> None:
    """Send one message and print the reply."""
    if text == "-":
        text = sys.stdin.buffer.read(4 * limits.MESSAGE_CHARS + 4).decode("utf-8-sig", "replace")
    sent_as = secrets.token_hex(8) if message_id is None else message_id
    messages.checked(team, conversation, text, sent_as, principal)

    async def send() -> Reply:
        async with connect() as client:
            await require_worker(client, team)
            sending = client.send(team, conversation, text, message_id=sent_as, principal=principal)
            return await attended(client, team, conversation, sent_as, sending)

    reply = run(send())
    if as_json:
        print_json(reply)
    if reply.status in ("failed", "cancelled"):
        complain(reply.text)
        raise typer.Exit(1)
    if not as_json:
        out.print(plain(reply.text), soft_wrap=True)
        for effect in (effect for work in reply.work for effect in work.effects):
            note = f"{' (duplicate)' * effect.duplicate}  {effect.operation_id or ''}"
            err.print(brief(effect.key, "dim") + "  " + badge(effect.status) + plain(note, "dim"), soft_wrap=True)
