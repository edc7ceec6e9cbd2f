"""Entries and ledger rows, read by their effect's own types into the two sides of a comparison."""

import json
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime, time
from typing import Any

from remit.books.findings import Row
from remit.books.sides import Booked, Listed, Standing
from remit.core import structure, values
from remit.core.data import clip
from remit.core.signature import Arguments
from remit.errors import InvalidInput
from remit.ledger import legacy, payloads
from remit.ledger.answers import Entry
from remit.ledger.canonical import canonical
from remit.ledger.effects import Effect
from remit.ledger.rows import OperationRow


class Reader:
    def __init__(self, effect: Effect, *, team: str, installation: str, upgraded: bool) -> None:
        self._effect, self._team, self._installation, self._upgraded = effect, team, installation, upgraded
        self._signature = effect.signature
        self._defaults = {}
        for name in self._signature.names:
            with suppress(KeyError):
                self._defaults[name] = self._signature.default(name)

    def entry(self, entry: object) -> Listed:
        title = f"The statement of {self._effect.title}"
        if not isinstance(entry, Entry):
            raise InvalidInput(f"{title} gave a {type(entry).__name__}. Yield an Entry for each record.")
        if not isinstance(entry.at, datetime) or entry.at.utcoffset() is None:
            raise InvalidInput(f"{title} gave at={clip(repr(entry.at), 60)}. Give a datetime with a time zone.")
        if not isinstance(entry.arguments, Mapping):
            raise InvalidInput(f"{title} gave arguments that are a {type(entry.arguments).__name__}. Give a dict.")
        if not all(isinstance(name, str | None) for name in (entry.ref, entry.idempotency_key, entry.principal)):
            raise InvalidInput(f"{title} gave a ref, an idempotency key or a principal that is not text. Use str().")
        return self._listed(entry, f"{title}, at {clip(entry.ref or entry.at.isoformat(), 80)}")

    def row(self, row: Row) -> Listed:
        return self._listed(row, f"In the file, {row.place}")

    def _listed(self, entry: Entry | Row, place: str) -> Listed:
        typed, written, principal = {}, {}, entry.principal
        for name, value in entry.arguments.items():
            if name not in self._signature.names:
                known = ", ".join(self._signature.names)
                raise InvalidInput(f'{place}: there is no argument "{clip(str(name), 60)}". Use: {known}.')
            try:
                written[name] = values.to_json(value, "exact")
                typed[name] = structure.from_json(self._signature.hints.get(name, Any), written[name])
            except ValueError:
                shown = clip(repr(value), 60)
                raise InvalidInput(f'{place}: {shown} does not fit the type of "{name}". Correct it.') from None
        arguments, key = Arguments(**self._defaults | typed), None
        # The provider may not know all that the key is made of, and a key function may then raise anything.
        with suppress(Exception):
            key = self._effect.key.build(arguments, principal=principal)
        return Listed(
            at=entry.at,
            whole_day=entry.at.time() == time(),
            values=self._compared(typed),
            key=key,
            old_key=legacy.key(self._effect.key, arguments) if self._upgraded else None,
            ref=(entry.ref or "").strip() or None,
            idempotency_key=entry.idempotency_key or None,
            arguments=written,
            principal=principal,
        )

    def operation(self, op: OperationRow, began: datetime, ended: datetime, failed_at: datetime | None) -> Booked:
        key, held = op.name, op.payload
        with suppress(ValueError):
            arguments = payloads.read(self._signature, op.payload, op.sources)
            held = vars(arguments)
            if op.sources is None and legacy.key(self._effect.key, arguments) == key:
                key = self._effect.key.build(arguments)
        return Booked(
            id=op.id,
            key=key,
            standing=_standing(op),
            began=began,
            ended=max(began, ended),
            values=self._compared(held),
            ref=op.ref,
            idempotency_key=None if op.external else op.idempotency_key(self._installation),
            tenant=op.tenant,
            ours=op.team == self._team,
            failed_at=failed_at,
        )

    def _compared(self, arguments: Mapping[str, object]) -> dict[str, str]:
        names = (name for name in self._signature.names if name in arguments and name not in self._effect.ignore)
        return {name: _text(canonical(arguments[name])) for name in names}


_text = json.JSONEncoder(sort_keys=True, ensure_ascii=False).encode


def _standing(op: OperationRow) -> Standing:
    if op.status == "succeeded":
        return "done"
    if op.contradicted or not op.settled:
        return "open"
    if op.succeeded and not op.overruled:
        return "undone"
    return "failed"
