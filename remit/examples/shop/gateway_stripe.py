"""The pretend gateway's refunds and events as Stripe spells them, so that the official package can talk to it."""

import hashlib
import hmac
import json
import operator
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import aiohttp

from remit.core.data import JsonObject

_CHARGE = "ch_"
_BOUNDS = {
    f"created[{name}]": test
    for name, test in zip(("gt", "gte", "lt", "lte"), (operator.gt, operator.ge, operator.lt, operator.le), strict=True)
}


@dataclass
class Refund:
    id: str
    order_id: str
    cents: int
    reference: str | None
    key: str | None
    """The idempotency key that it came under."""
    status: Literal["succeeded", "pending", "failed"]
    created: int = field(default_factory=lambda: int(time.time()), compare=False)


def asked(form: Mapping[str, object]) -> JsonObject:
    """Raises ValueError for a form that is not a refund of one charge."""
    if unknown := sorted(form.keys() - {"charge", "amount", "metadata[reference]"}):
        raise ValueError(f"This gateway does not take {unknown[0]!r}. It takes charge, amount and metadata[reference].")
    charge, amount = str(form.get("charge", "")), str(form.get("amount", ""))
    if not charge.startswith(_CHARGE) or not amount.isdecimal():
        raise ValueError(f"Give an amount in cents, and a charge: {_CHARGE} and the order's id.")
    reference = form.get("metadata[reference]")
    return {"order_id": charge.removeprefix(_CHARGE), "cents": int(amount), "reference": reference}


def shown(refund: Refund) -> JsonObject:
    return {
        "id": refund.id,
        "object": "refund",
        "amount": refund.cents,
        "currency": "usd",
        "charge": _CHARGE + refund.order_id,
        "created": refund.created,
        "metadata": {"reference": refund.reference} if refund.reference else {},
        "status": refund.status,
        "failure_reason": "expired_or_canceled_card" if refund.status == "failed" else None,
    }


def page(record: Sequence[Refund], query: Mapping[str, str]) -> JsonObject:
    """Newest first. Raises ValueError for a query that it cannot honour."""
    found, limit = record[::-1], int(query.get("limit", 10))
    if not 1 <= limit <= 100:
        raise ValueError("The limit must be from 1 to 100.")
    if "starting_after" in query:
        found = found[[refund.id for refund in found].index(query["starting_after"]) + 1 :]
    for name, wanted in query.items():
        if name == "charge":
            found = [refund for refund in found if _CHARGE + refund.order_id == wanted]
        elif name in _BOUNDS:
            found = [refund for refund in found if _BOUNDS[name](refund.created, int(wanted))]
        elif name not in ("limit", "starting_after"):
            raise ValueError(f"There is no filter {name!r}. Use charge or created.")
    data = [shown(refund) for refund in found[:limit]]
    return {"object": "list", "url": "/v1/refunds", "has_more": len(found) > limit, "data": data}


def event(number: int, refund: Refund, created: int) -> JsonObject:
    kind = "refund.failed" if refund.status == "failed" else "refund.updated"
    return {
        "id": f"evt_{number}",
        "object": "event",
        "type": kind,
        "created": created,
        "data": {"object": shown(refund)},
    }


async def post_signed(url: str, secret: str, happening: JsonObject) -> int:
    """Returns the answer's status."""
    body, now = json.dumps(happening), int(time.time())
    signature = hmac.new(secret.encode(), f"{now}.{body}".encode(), hashlib.sha256).hexdigest()
    headers = {"Content-Type": "application/json", "Stripe-Signature": f"t={now},v1={signature}"}
    async with aiohttp.request("POST", url, data=body, headers=headers, timeout=aiohttp.ClientTimeout(30)) as response:
        return response.status
