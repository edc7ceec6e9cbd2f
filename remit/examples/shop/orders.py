"""Reading orders, and cancelling one: a decision whose effects each have a key of their own."""

from datetime import timedelta
from typing import Any

from remit import Context, Delivery, Refused, Ticket, decision, effect, tool

# These writes are idempotent in the shop's own tables, which forget nothing.
ALWAYS = timedelta(days=365)


@tool
async def list_orders(ctx: Context) -> Any:
    """List the customer's orders."""
    return await ctx.params.orders_of(ctx.principal)


@tool
async def get_order(ctx: Context, order_id: str) -> Any:
    """Look up one of the customer's orders: its items, its total and what was paid."""
    return await ctx.params.order(ctx.principal, order_id)


@effect(key="restock:{order_id}:{sku}", idempotent_for=ALWAYS)
async def restock(delivery: Delivery, order_id: str, sku: str, quantity: int) -> None:
    """Put a line's items back on sale."""
    await move_stock(delivery, sku, quantity)


@effect(key="unstock:{order_id}:{sku}", idempotent_for=ALWAYS, compensates="restock:{order_id}:{sku}")
async def unstock(delivery: Delivery, order_id: str, sku: str, quantity: int) -> None:
    """Take them off sale again."""
    await move_stock(delivery, sku, -quantity)


async def move_stock(delivery: Delivery, sku: str, change: int) -> None:
    insert = "insert into shop.stock_moves values ($1, $2, $3) on conflict do nothing"
    await delivery.params.query(insert, delivery.idempotency_key, sku, change)


@effect(key="warehouse:{order_id}", idempotent_for=ALWAYS)
async def notify_warehouse(delivery: Delivery, order_id: str) -> None:
    """Tell the warehouse not to ship an order."""
    stop = "update shop.orders set status = 'cancelled' where id = $1 and status <> 'shipped' returning id"
    if not await delivery.params.query(stop, order_id):
        raise Refused("The parcel has already left the warehouse.")


@decision(key="cancel:{order_id}")
async def cancel_order(ctx: Context, order_id: str) -> list[Ticket]:
    """Cancel an order that has not shipped. This does not refund it."""
    order = await ctx.params.order(ctx.principal, order_id)
    restocks = [
        restock.ticket(order.id, line.sku, line.quantity).compensated_by(
            unstock.ticket(order.id, line.sku, line.quantity)
        )
        for line in order.lines
    ]
    # Last, because it cannot be undone. If the parcel has left meanwhile, the restocks are compensated.
    return [*restocks, notify_warehouse.ticket(order.id)]


@cancel_order.prepare
async def own_unshipped_order(ctx: Context, order_id: str) -> dict[str, object]:
    order = await ctx.params.order(ctx.principal, order_id)
    if order.status == "shipped":
        raise Refused("The order has shipped, so it cannot be cancelled.")
    return {"order_id": order.id}
