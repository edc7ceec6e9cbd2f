"""Relays the outbox to the application as Standard Webhooks."""

import asyncio
import json
from datetime import UTC, datetime, timedelta

import aiohttp
from standardwebhooks.webhooks import EmptyWebhookSecretError, Webhook

from remit.core.logs import describe, log
from remit.core.urls import is_http
from remit.errors import InvalidInput
from remit.ledger.store import outbox
from remit.postgres.database import Database

_TIMEOUT = timedelta(seconds=10)
_POLL_SECONDS = 0.5


class Relay:
    def __init__(self, db: Database, team: str, url: str, secret: str | None) -> None:
        if not is_http(url):
            raise InvalidInput("REMIT_WEBHOOK_URL must be an address that begins with https:// or http://.")
        try:
            self._signer = Webhook(secret or "")
        except (EmptyWebhookSecretError, ValueError):
            raise InvalidInput(
                "REMIT_WEBHOOK_SECRET must be whsec_ and a base64 key, as from `openssl rand -base64 32`."
            ) from None
        self._db, self._team, self._url = db, team, url

    async def run(self) -> None:
        async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=_TIMEOUT.total_seconds())) as session:
            while True:
                rows = []
                try:
                    rows = await outbox.take(self._db, self._team, _TIMEOUT * 1.4)
                    await asyncio.gather(*(self._deliver(session, row) for row in rows))
                except Exception as error:
                    log.warning("relay_failed", error=describe(error))
                if not rows:
                    await asyncio.sleep(_POLL_SECONDS)

    async def _deliver(self, session: aiohttp.ClientSession, row: outbox.Message) -> None:
        if row.stale:
            log.warning("webhook_abandoned", type=row.type, attempts=row.attempts - 1)
            return await outbox.finish(self._db, row.id, "abandoned")
        message_id, now = f"msg_{row.uid.hex}", datetime.now(UTC)
        body = json.dumps({"type": row.type, "timestamp": row.created_at.isoformat(), "data": row.data})
        headers = {
            "content-type": "application/json",
            "webhook-id": message_id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": self._signer.sign(message_id, now, body),
        }
        try:
            async with session.post(self._url, data=body, headers=headers, allow_redirects=False) as response:
                outcome, over = f"HTTP {response.status}", response.status // 100 == 2 or response.status == 410
        except (aiohttp.ClientError, TimeoutError) as error:
            outcome, over = type(error).__name__, False
        log.info("webhook", id=message_id, type=row.type, outcome=outcome)
        retry_in = timedelta(seconds=min(2 ** (row.attempts - 1), 3_600))
        return await outbox.finish(self._db, row.id, outcome, None if over else retry_in)
