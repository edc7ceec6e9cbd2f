"""What is happening in a message right now, sent over NOTIFY so that none of it enters a history."""

import asyncio
from contextlib import suppress

from remit.core.data import digest, well_formed
from remit.errors import Unavailable
from remit.postgres.database import Database
from remit.protocol.results import StreamEvent

HELD = "held"
"""Sent in place of an event once a person has taken over from the message."""
_PIECE = 1_000
"""Characters in one notification, which must stay under 8,000 bytes once it is JSON."""
_GATHER_SECONDS = 0.03


def channel(conversation: str, message_id: str | None) -> str:
    return "remit_" + digest(conversation, message_id)[:32]


async def publish(db: Database, channel: str, event: StreamEvent) -> None:
    """A lost event costs the reader a detail. The reply does not travel this way."""
    with suppress(Unavailable):
        await db.notify(channel, event.model_dump_json(exclude_defaults=True))


class Typing:
    """One try at a turn's text, gathered into few notifications."""

    def __init__(self, db: Database, channel: str, agent: str, turn: int) -> None:
        self._db, self._channel, self._agent, self._turn = db, channel, agent, turn
        self._text = ""
        self._sender: asyncio.Task[None] | None = None

    def write(self, text: str) -> None:
        self._text += text
        if self._sender is None or self._sender.done():
            self._sender = asyncio.create_task(self._send())

    async def _send(self) -> None:
        while self._text:
            piece, self._text = well_formed(self._text[:_PIECE]), self._text[_PIECE:]
            await publish(
                self._db, self._channel, StreamEvent(type="text", text=piece, agent=self._agent, turn=self._turn)
            )
            if len(self._text) < _PIECE:
                await asyncio.sleep(_GATHER_SECONDS)

    async def flush(self) -> None:
        if self._sender:
            await self._sender

    async def discard(self) -> None:
        """Withdraw whatever this turn has shown, from this worker or from one that died."""
        await self.flush()
        await publish(self._db, self._channel, StreamEvent(type="discard", agent=self._agent, turn=self._turn))
