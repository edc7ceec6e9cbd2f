"""Asking for an effect: record it, start its delivery, and wait a while for the outcome."""

import asyncio
import time
from contextlib import suppress
from dataclasses import replace

from remit.core import limits
from remit.core.data import JsonObject, well_formed
from remit.core.logs import describe, log
from remit.errors import InvalidInput, Unavailable
from remit.ledger.admission import Proposal
from remit.ledger.answers import Refused, TryLater
from remit.ledger.catalog import Catalog
from remit.ledger.effects import Effect, Write
from remit.ledger.outcomes import Outcome, refusal
from remit.ledger.proposing import Proposer
from remit.ledger.records import Edit
from remit.ledger.rows import RequestRow
from remit.ledger.sender import Sender
from remit.ledger.store import operations, queries, recording, requests
from remit.ledger.store.requests import Caller
from remit.postgres.database import Database

_PREPARE_SECONDS = 30


class Requester:
    def __init__(self, db: Database, catalog: Catalog, sender: Sender) -> None:
        self._db, self._catalog, self._sender = db, catalog, sender
        self._upgraded: bool | None = None

    async def record(
        self, caller: Caller, proposer: Proposer, write: Write, arguments: JsonObject, edit: Edit | None = None
    ) -> RequestRow | Outcome:
        """The request's row or, after a passing fault, an outcome that is not recorded: it may be asked again."""
        if self._upgraded is None:
            self._upgraded = await queries.upgraded(self._db)
        proposer = replace(proposer, upgraded=self._upgraded)
        old = await operations.get(self._db, edit.operation_id) if edit else None
        try:
            async with asyncio.timeout(_PREPARE_SECONDS):
                proposal: Proposal = await (
                    proposer.edit(write, old, arguments) if old else proposer.request(write, arguments)
                )
        except Exception as error:
            plain = isinstance(error, Refused | TryLater | InvalidInput)
            reason = limits.bounded(well_formed(str(error)), 2_000) if plain else f"Nothing was done. {describe(error)}"
            if edit:
                raise InvalidInput(f"The edit was not made, and the original still waits. {reason}") from None
            log.info("effect_refused", effect=write.name, error=type(error).__name__)
            if isinstance(error, Refused | InvalidInput):
                return await requests.deny(self._db, caller, refusal(reason))
            return refusal(reason)
        return await recording.record(self._db, self._catalog, caller, proposal, edit)

    async def outcome(self, write: Write, request: RequestRow) -> Outcome:
        """What the caller is told, once the operation has settled or `wait` is up."""
        if request.verdict in ("conflict", "refused"):
            outcome = Outcome(request.result or {})
        else:
            try:
                outcome = await requests.tell(self._db, request.id, await self._wait(write, request))
            except asyncio.CancelledError:
                with suppress(Unavailable):
                    await asyncio.shield(requests.abandon(self._db, [request.id]))
                raise
        log.info(
            "effect", effect=write.name, operation=outcome.operation_id, status=outcome.status, verdict=request.verdict
        )
        return outcome

    async def _wait(self, write: Write, request: RequestRow) -> Outcome:
        until = time.monotonic() + write.wait.total_seconds()
        if request.verdict == "new" and request.operation_id and request.key:
            # asyncio.wait never cancels what it waits for: the send goes on even if the caller does not.
            sending = self._sender.start(request.operation_id, request.key)
            await asyncio.wait([sending], timeout=write.wait.total_seconds())
        can_ask = isinstance(write, Effect) and write.reconciler is not None
        pause = 0.01
        while True:
            outcome = await requests.current(self._db, request.id)
            moving = outcome.status == "in_progress" or (outcome.status == "unknown" and can_ask)
            if not moving or (left := until - time.monotonic()) <= 0:
                return outcome
            await asyncio.sleep(min(pause := min(pause * 1.5, 0.25), left))
