"""A worker's memory of recent transcripts, so that a turn need not read its whole past again."""

import json
from collections import OrderedDict

from remit.agents.messages import Message
from remit.agents.transcript import Window, size
from remit.core.data import Json
from remit.postgres.database import Database
from remit.protocol.steps import Call
from remit.store import turns, windows

_TOKENS = 8_000_000
_OVERHEAD = 250
"""What a message costs in memory beyond its text, in tokens' worth."""


class Transcripts:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._kept: OrderedDict[str, tuple[Window, int]] = OrderedDict()
        self._size = 0

    async def at(self, head: str | None, room: int) -> Window:
        if head is None:
            return Window()
        return self._kept[head][0] if head in self._kept else await windows.load(self._db, head, room)

    async def answer_at(self, head: str) -> Message:
        return self._kept[head][0].recent[-1] if head in self._kept else await turns.answer_at(self._db, head)

    async def arguments(self, call: Call) -> Json:
        if call.head is None:
            return call.arguments
        return json.loads((await self.answer_at(call.head)).calls[call.position].arguments)

    def keep(self, head: str, window: Window) -> None:
        self.forget(head)
        messages = window.messages
        weight = size(messages) + _OVERHEAD * len(messages)
        self._kept[head] = (window, weight)
        self._size += weight
        while self._size > _TOKENS:
            self.forget(next(iter(self._kept)))

    def forget(self, head: str | None) -> None:
        if head and head in self._kept:
            self._size -= self._kept.pop(head)[1]
