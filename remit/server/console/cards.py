"""Everything that a person needs in front of them to judge one operation."""

import html
import re
from dataclasses import dataclass
from datetime import datetime

from remit.core.data import Json
from remit.core.reach import Reach
from remit.ledger.records import Audit, Gate, Operation, shown_events
from remit.ledger.store import feed, queries
from remit.ledger.store.feed import FeedEvent
from remit.postgres.database import Sql
from remit.protocol.attachments import Attached
from remit.server import reading
from remit.server.access import Identity
from remit.store import attachments, queues
from remit.store.queues import Why

_TASK = re.compile(r"<task>(.*?)</task>", re.DOTALL)


@dataclass(frozen=True)
class Entry:
    """One line of an audit trail."""

    at: datetime
    kind: str
    what: str
    by: str | None = None
    reason: str | None = None
    result: Json = None


@dataclass(frozen=True)
class Card:
    audit: Audit
    events: list[FeedEvent]
    message: str | None
    task: str | None
    previous: Operation | None
    conversation: Why | None
    """Where it was asked for, if Remit ran that conversation and it is of the reader's tenant."""
    attachments: list[Attached]

    @property
    def gate(self) -> Gate:
        return self.audit.operation.gate or Gate()

    @property
    def voters(self) -> list[str]:
        return [act.by for act in self.audit.acts if act.act == "approve"]

    @property
    def editable(self) -> list[str]:
        allowed = self.gate.editable
        return [name for name in self.audit.operation.payload if allowed is True or name in (allowed or ())]

    def missing_groups(self, caller: Identity) -> list[str]:
        return [] if caller.token.by_link else [group for group in self.gate.groups if group not in caller.token.groups]

    @property
    def trail(self) -> list[Entry]:
        audit = self.audit
        # What was done outside passes through the states of a send, and was never sent.
        events = [] if audit.operation.external else shown_events(audit)
        entries = [Entry(e.at, "event", e.type, e.actor, e.reason) for e in events]
        entries += [Entry(f.at, "fact", f.type, f.actor, f.reason) for f in audit.facts]
        entries += [
            Entry(s.at, "settlement", "succeeded" if s.happened else "failed", s.by, s.reason, s.result)
            for s in audit.settlements
        ]
        entries += [Entry(a.at, "act", a.act, a.by, a.reason) for a in audit.acts]
        entries += [
            Entry(a.ended_at or a.started_at, "attempt", a.outcome or "", str(a.number), a.reason, a.result)
            for a in audit.attempts
        ]
        return sorted(entries, key=lambda entry: entry.at)


async def card(sql: Sql, reach: Reach, operation_id: str) -> Card:
    audit, why = await reading.audit(sql, reach, operation_id), await queues.why(sql, operation_id)
    conversation = why.conversation if reach.tenant in (None, why.tenant) else None
    task = _TASK.search(why.briefing or "")
    previous_id = audit.operation.previous_id
    return Card(
        audit=audit,
        events=(await feed.of(sql, [operation_id]))[operation_id],
        message=why.message,
        task=html.unescape(task[1]).strip() if task else why.briefing,
        previous=(await queries.audit(sql, previous_id)).operation if previous_id else None,
        conversation=why if conversation else None,
        attachments=await attachments.listed(sql, conversation) if conversation else [],
    )
