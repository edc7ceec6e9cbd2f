"""A worker's memory of recent transcripts, so that a turn need not read its whole past again."""

import json
from collections import OrderedDict
from collections.abc import Sequence

from remit.agents import transcript
from remit.agents.messages import Message
from remit.core.data import Json
from remit.postgres.database import Database
from remit.protocol.steps import Call
from remit.store import turns

_TOKENS = 8_000_000
_OVERHEAD = 250
"""What a message costs in memory beyond its text, in tokens' worth."""


class Transcripts:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._kept: OrderedDict[str, tuple[Sequence[Message], int]] = OrderedDict()
        self._size = 0

    async def at(self, head: str | None, room: int) -> Sequence[Message]:
        if head is None:
            return ()
        return self._kept[head][0] if head in self._kept else await turns.load(self._db, head, room)

    async def answer_at(self, head: str) -> Message:
        return self._kept[head][0][-1] if head in self._kept else await turns.answer_at(self._db, head)

    async def arguments(self, call: Call) -> Json:
        if call.head is None:
            return call.arguments
        return json.loads((await self.answer_at(call.head)).calls[call.position].arguments)

    def keep(self, head: str, messages: Sequence[Message]) -> None:
        self.forget(head)
        size = transcript.size(messages) + _OVERHEAD * len(messages)
        self._kept[head] = (messages, size)
        self._size += size
        while self._size > _TOKENS:
            self.forget(next(iter(self._kept)))

    def forget(self, head: str | None) -> None:
        if head and head in self._kept:
            self._size -= self._kept.pop(head)[1]
