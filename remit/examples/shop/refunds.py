"""Refunds: once for each key, never more than was paid, and a person's say over large ones."""

from datetime import timedelta
from typing import Any

import aiohttp
from pydantic import PositiveInt

from remit import Approval, Cap, Context, Delivery, DidNotHappen, Failed, Happened, Pending, effect, post_once


async def paid(ctx: Context, args: Any) -> int:
    return int((await ctx.params.order(ctx.principal, args.order_id)).paid_cents)


WITHIN_PAID = Cap(per="refunds:{order_id}", amount="cents", limit=paid)
ABOVE_50_DOLLARS = Approval(unless=lambda args: args.cents <= 5_000, editable=["cents"])
KEYS_LAST = timedelta(hours=24)


@effect(key="refund:{order_id}", idempotent_for=KEYS_LAST, approval=ABOVE_50_DOLLARS, caps=[WITHIN_PAID])
async def refund(delivery: Delivery, order_id: str, cents: PositiveInt) -> object:
    """Refund part or all of an order. Each order can be refunded once."""
    return await pay_back(delivery, order_id, cents)


# No agent holds this one: a model that could make up return ids could make up keys.
@effect(key="return:{order_id}:{return_id}", idempotent_for=KEYS_LAST, approval=ABOVE_50_DOLLARS, caps=[WITHIN_PAID])
async def refund_return(delivery: Delivery, order_id: str, return_id: str, cents: PositiveInt) -> object:
    """Refund one returned parcel. The returns desk asks for it with `client.request`."""
    return await pay_back(delivery, order_id, cents)


async def pay_back(delivery: Delivery, order_id: str, cents: int) -> object:
    body = {"order_id": order_id, "cents": cents, "reference": delivery.operation_id}
    return await post_once(delivery, await delivery.params.refunds_url(), json=body, provider="stripe")


@refund.prepare
@refund_return.prepare
async def own_order(ctx: Context, order_id: str, **_: object) -> dict[str, object]:
    """Refuses another customer's order, and spells the id one way so that "ord-7" and "ORD-7" share a key."""
    return {"order_id": (await ctx.params.order(ctx.principal, order_id)).id}


@refund.reconcile
@refund_return.reconcile
async def find_refund(delivery: Delivery, **_: object) -> Happened | Pending | Failed | DidNotHappen:
    url, query = await delivery.params.refunds_url(), {"reference": delivery.operation_id}
    async with aiohttp.request("GET", url, params=query, raise_for_status=True) as response:
        found = {each["status"]: each for each in (await response.json())["data"]}
    if made := found.get("succeeded"):
        return Happened(made, ref=made["id"])
    if made := found.get("pending"):
        return Pending(ref=made["id"])
    if made := found.get("failed"):
        return Failed("The customer's bank did not take the refund.", ref=made["id"])
    return DidNotHappen()
