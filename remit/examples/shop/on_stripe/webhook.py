"""Stripe's word on a refund, verified and handed to the ledger. It needs Postgres, and no worker.

STRIPE_WEBHOOK_SECRET=... uvicorn remit.examples.shop.on_stripe.webhook:app
"""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import UTC, datetime

import stripe
from fastapi import FastAPI, HTTPException, Request

from remit import Failed, Happened, connect
from remit.errors import InvalidInput
from remit.examples.shop.on_stripe.refunds import answer


@asynccontextmanager
async def lifespan(app: FastAPI) -> AsyncIterator[dict[str, object]]:
    if not (secret := os.environ.get("STRIPE_WEBHOOK_SECRET")):
        raise InvalidInput("Set STRIPE_WEBHOOK_SECRET to the endpoint's signing secret.")
    async with connect() as client:
        yield {"remit": client, "secret": secret}


app = FastAPI(lifespan=lifespan, openapi_url=None)


@app.post("/stripe", status_code=204)
async def stripe_event(request: Request) -> None:
    """Events come twice, out of order, and before the refund's own answer. `settle` takes them as they come.

    If it raises, as when Postgres is down, the answer is a 500 and Stripe sends the event again.
    """
    signature = request.headers.get("Stripe-Signature")
    try:
        event = stripe.Webhook.construct_event(await request.body(), signature, request.state.secret)
    except (stripe.SignatureVerificationError, ValueError):
        raise HTTPException(400, "The signature does not match.") from None
    made = event.data.object
    if isinstance(made, stripe.Refund) and isinstance(said := answer(made), Happened | Failed):
        await request.state.remit.settle(
            effect="refund",
            ref=made.id,
            # With tenants, add tenant= here: for Stripe Connect, from event.account.
            happened=isinstance(said, Happened),
            at=datetime.fromtimestamp(event.created, UTC),
            event_id=event.id,
            by="stripe",
            reason=said.reason if isinstance(said, Failed) else None,
            result=said.result if isinstance(said, Happened) else None,
        )
