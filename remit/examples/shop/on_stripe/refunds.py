"""A refund through Stripe, with all of its life: a last look, the send, polling, and the statement."""

from collections.abc import AsyncIterator
from datetime import UTC, datetime, timedelta

import stripe
from pydantic import PositiveInt

from remit import (
    Context,
    Delivery,
    DidNotHappen,
    Entry,
    Failed,
    Happened,
    Pending,
    Rate,
    Refused,
    StillUnknown,
    TryLater,
    effect,
)
from remit.examples.shop.desk import ASK_THE_CUSTOMER, FINANCE_ABOVE_50_DOLLARS
from remit.examples.shop.refunds import WITHIN_PAID, own_order

Answer = Happened | Pending | Failed | StillUnknown
FAILED = ("failed", "canceled")


@effect(
    key="refund:{order_id}",
    idempotent_for=timedelta(hours=24),
    confirm=ASK_THE_CUSTOMER,
    approval=FINANCE_ABOVE_50_DOLLARS,
    caps=[WITHIN_PAID],
    rate=Rate(25, per=timedelta(seconds=1)),
)
async def refund(delivery: Delivery, order_id: str, cents: PositiveInt) -> Answer:
    """Refund part or all of an order. Each order can be refunded once."""
    client: stripe.StripeClient = delivery.deps
    try:
        made = await client.v1.refunds.create_async(
            {"charge": charge_of(order_id), "amount": cents, "metadata": {"reference": delivery.operation_id}},
            {"idempotency_key": delivery.idempotency_key},
        )
    except stripe.RateLimitError:
        raise TryLater("Stripe is limiting our requests.") from None
    except (stripe.CardError, stripe.InvalidRequestError) as error:
        raise Refused(error.user_message) from None
    except (stripe.AuthenticationError, stripe.PermissionError):
        # Stripe's own message quotes part of the key.
        raise Refused("Stripe did not accept the shop's API key.") from None
    except (stripe.APIError, stripe.IdempotencyError):
        # Stripe would only replay this error, so ask it what happened.
        return StillUnknown("Stripe answered with an error that may have come after the refund.")
    # Anything else, such as a dropped connection, is doubt: Remit sends again under the same key.
    return answer(made)


refund.prepare(own_order)


@refund.before_send
async def not_refunded_by_hand(delivery: Delivery, order_id: str, cents: int) -> None:
    """An approval can take days, and meanwhile somebody may have used Stripe's dashboard."""
    for made in await refunds_on(delivery.deps, order_id):
        if made.status not in FAILED and reference(made) != delivery.operation_id:
            raise Refused(f"The order has been refunded already, as {made.id}.")


@refund.reconcile
async def find_refund(delivery: Delivery, order_id: str, cents: int) -> Answer | DidNotHappen:
    """Polls a pending refund in case its webhook is lost, and looks for one whose answer never came."""
    client: stripe.StripeClient = delivery.deps
    if delivery.ref:
        return answer(await client.v1.refunds.retrieve_async(delivery.ref))
    ours = [made for made in await refunds_on(client, order_id) if reference(made) == delivery.operation_id]
    return answer(ours[0]) if ours else DidNotHappen()


@refund.statement
async def refunds_made(ctx: Context, since: datetime, until: datetime) -> AsyncIterator[Entry]:
    client: stripe.StripeClient = ctx.deps
    first = await client.v1.refunds.list_async(
        {"created": {"gte": int(since.timestamp()), "lte": int(until.timestamp())}, "limit": 100}
    )
    async for made in first.auto_paging_iter():
        if made.status not in FAILED:
            arguments = {"order_id": order_of(str(made.charge)), "cents": made.amount}
            yield Entry(ref=made.id, arguments=arguments, at=datetime.fromtimestamp(made.created, UTC))


def answer(made: stripe.Refund) -> Answer:
    if made.status == "succeeded":
        return Happened({"id": made.id, "cents": made.amount}, ref=made.id)
    if made.status in FAILED:
        return Failed(f"The refund failed: {getattr(made, 'failure_reason', None) or made.status}.", ref=made.id)
    return Pending(ref=made.id)


async def refunds_on(client: stripe.StripeClient, order_id: str) -> list[stripe.Refund]:
    first = await client.v1.refunds.list_async({"charge": charge_of(order_id), "limit": 100})
    return [made async for made in first.auto_paging_iter()]


def reference(made: stripe.Refund) -> str | None:
    return getattr(made.metadata, "reference", None)


# The pretend gateway names each charge after its order. In your shop, these two are look-ups in the orders table.
def charge_of(order_id: str) -> str:
    return f"ch_{order_id}"


def order_of(charge: str) -> str:
    return charge.removeprefix("ch_")
