"""Rows for the pure rules, with every field that a test does not name at rest."""

from dataclasses import fields
from datetime import UTC, datetime

from remit.ledger.rows import Snapshot
from remit.ledger.states import TERMINAL

NOW = datetime(2030, 1, 1, tzinfo=UTC)
SHARED = {"team": "shop", "effect": "refund", "key": "refund:A", "payload": {}, "payload_hash": "h", "sameness": "s"}


def row(state, kind_of_row=Snapshot, **changes):
    blank = {field.name: {bool: False, int: 0}.get(field.type) for field in fields(kind_of_row)}
    known = SHARED | {"id": "op", "kind": "effect", "state": state, "settled": state in TERMINAL, "sources": {}}
    times = {name: NOW for name in ("now", "created_at", "updated_at") if name in blank}
    return kind_of_row(**blank | known | times | changes)
