"""Operations and escalations, laid out for a terminal."""

import json
from collections.abc import Sequence

from rich.console import Group
from rich.table import Column, Table
from rich.text import Text

from remit.books.findings import Finding
from remit.cli.terminal import badge, brief, plain, table, when
from remit.core.data import Json
from remit.ledger.records import Audit, Escalation, Operation, shown_events, shown_state


def _json(value: Json) -> str:
    return json.dumps(value, ensure_ascii=False)


def _standing(op: Operation) -> str:
    facts = {"cancelled": op.cancelled, "compensated": op.compensated, "reversed": op.reversed, "pending": op.pending}
    return next((word for word, holds in facts.items() if holds and not op.contradicted), op.status)


def operations(found: Sequence[Operation]) -> Table:
    tenants = any(op.tenant for op in found)
    rows = table("id", *["tenant"] * tenants, "key", "status", "with")
    for op in found:
        # What the key already says is left out.
        beyond = (f"{n}={_json(v)}" for n, v in op.payload.items() if not (isinstance(v, str) and v in op.key))
        rows.add_row(
            plain(op.id),
            *[brief(op.tenant or "")] * tenants,
            brief(op.key),
            badge(_standing(op)) + plain(" (outside)" * op.external, "dim"),
            brief(" ".join(beyond), limit=100),
        )
    return rows


def details(audit: Audit) -> Table:
    """All that an approver must see. The payload is never shortened."""
    op, gate = audit.operation, audit.operation.gate
    asker = (
        op.agent,
        op.conversation_id and f"in {op.team}/{op.conversation_id}",
        op.principal and f"for {op.principal}",
    )
    needs = gate and (
        f"{gate.quorum}",
        *(f"in {g}" for g in gate.groups),
        f"by {when(op.expires_at)}" if op.expires_at else "",
    )
    fields = {
        "operation": plain(op.id, "bold"),
        "key": brief(f"{op.key} (generation {op.generation}{', frozen' * audit.frozen})", limit=1_000),
        "state": badge(shown_state(op)) + plain(f" by a late result; it was {op.state}" * op.contradicted, "red"),
        "tenant": brief(op.tenant or ""),
        "effect": plain(op.effect),
        "payload": plain(_json(op.payload), "bold"),
        "hash": plain(op.payload_hash),
        "tickets": Text("\n").join(
            plain(f"{t.effect} {_json(t.payload)} ") + badge(shown_state(t)) for t in audit.tickets
        ),
        "asked": brief(" ".join(filter(None, asker)), limit=1_000),
        "customer asked": plain(op.confirmation or ""),
        "done outside": plain(when(op.happened_at) if op.external and op.happened_at else ""),
        "votes needed": brief(" ".join(filter(None, needs or ()))),
        "reason": plain(op.reason or ""),
        "result": plain("" if op.result is None else _json(op.result)),
        "provider ref": brief(op.ref or "", limit=1_000),
        "provider key": plain(audit.idempotency_key if audit.attempts else ""),
        "edited by": plain(": ".join(filter(None, (op.edited_by, op.edit_reason)))),
        "part of": plain(op.decision_id or ""),
        "replaces": plain(op.previous_id or ""),
        "replaced by": plain(audit.next_id or ""),
    }
    grid = Table.grid(Column(style="dim", no_wrap=True), Column(overflow="fold"), padding=(0, 2))
    for name, value in fields.items():
        if value:
            grid.add_row(name, value)
    return grid


def history(audit: Audit) -> Group:
    # An attempt is timed from just before the event that announces it.
    began = next((event.at for event in audit.events if event.type == "started"), audit.operation.created_at)
    events = shown_events(audit)
    entries = [
        *((act.at, plain(act.act, "bold"), act.by, act.reason) for act in audit.acts),
        *((event.at, badge(event.type), event.actor, event.reason) for event in events),
        *((fact.at, badge(fact.type), fact.actor, fact.reason) for fact in audit.facts),
        *(
            (word.at, plain(f"provider: {'succeeded' if word.happened else 'failed'}", "bold"), word.by, word.reason)
            for word in audit.settlements
        ),
        *(
            (max(a.started_at, began), plain(f"attempt {a.number}: {a.outcome or 'no answer'}"), "", a.reason)
            for a in audit.attempts
        ),
    ]
    rows = table("when", "what", "who", "why")
    for at, what, who, why in sorted(entries, key=lambda entry: entry[0]):
        rows.add_row(when(at), what, brief(who or ""), brief(why or "", limit=2_000))
    return Group("", rows)


def escalations(found: Sequence[Escalation]) -> Table:
    rows = table("id", "about", "reason", "detail")
    for each in found:
        about = each.operation_id or "/".join(filter(None, (each.team, each.conversation_id)))
        about += "" if each.tenant is None else f" of {each.tenant}"
        closing = f" Closed by {each.closed_by}: {each.note}" if each.closed_at else ""
        rows.add_row(plain(each.id), brief(about), brief(each.reason), brief(each.detail + closing, limit=400))
    return rows


def finding(found: Finding) -> Text:
    """On one line, and not in a table, which a narrow terminal would wrap in the middle of each id."""
    named = "  ".join(filter(None, (found.key, found.ref, found.operation_id, when(found.at))))
    kind = plain(found.kind, "red") + plain(", recorded" * found.recorded, "green")
    return kind + brief(f"  {named}  {found.detail}", limit=2_000)
