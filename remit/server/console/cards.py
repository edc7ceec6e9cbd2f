"""Everything that a person needs in front of them to judge one operation."""

import html
import re
from dataclasses import dataclass
from datetime import datetime

from remit.core.data import Json
from remit.ledger.records import Audit, Gate, Operation, shown_events
from remit.ledger.store import feed, queries
from remit.ledger.store.feed import FeedEvent
from remit.postgres.database import Sql
from remit.server.access import Identity
from remit.store import queues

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
        entries = [Entry(e.at, "event", e.type, e.actor, e.reason) for e in shown_events(audit)]
        entries += [Entry(a.at, "act", a.act, a.by, a.reason) for a in audit.acts]
        entries += [
            Entry(a.ended_at or a.started_at, "attempt", a.outcome or "", str(a.number), a.reason, a.result)
            for a in audit.attempts
        ]
        return sorted(entries, key=lambda entry: entry.at)


async def card(sql: Sql, operation_id: str) -> Card:
    audit, why = await queries.audit(sql, operation_id), await queues.why(sql, operation_id)
    task = _TASK.search(why.briefing or "")
    previous_id = audit.operation.previous_id
    return Card(
        audit=audit,
        events=(await feed.of(sql, [operation_id]))[operation_id],
        message=why.message,
        task=html.unescape(task[1]).strip() if task else why.briefing,
        previous=(await queries.audit(sql, previous_id)).operation if previous_id else None,
    )
