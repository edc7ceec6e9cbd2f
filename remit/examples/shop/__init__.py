"""A shop whose support team can refund and cancel orders: `remit dev remit.examples.shop:team`."""

from dataclasses import replace

from remit import Agent, Team
from remit.examples.shop.orders import cancel_order, get_order, list_orders, notify_warehouse, restock, unstock
from remit.examples.shop.records import Shop
from remit.examples.shop.refunds import refund, refund_return

__all__ = ["Shop", "team", "team_for"]

triage = Agent(
    name="triage",
    does="Talks to the customer, finds out which order they mean, and hands the work to a specialist.",
    does_not="Decide refunds or change orders.",
    tools=[list_orders],
)
billing = Agent(
    name="billing",
    does="Resolves wrong charges, and refunds them.",
    does_not="Cancel orders or answer questions about delivery.",
    instructions="Look the order up first. Refund only what was paid above its total. Amounts are in cents.",
    tools=[get_order, refund],
    max_iterations=6,
)
orders_agent = Agent(
    name="orders",
    does="Answers questions about an order's items and delivery, and cancels and refunds orders not yet shipped.",
    does_not="Investigate charges.",
    instructions="Look the order up first. Once a cancellation has succeeded, refund what was paid.",
    tools=[get_order, cancel_order, refund],
    max_iterations=6,
)
team = Team(
    name="support",
    orchestrator=triage,
    specialists=[billing, orders_agent],
    effects=[restock, unstock, notify_warehouse, refund_return],
    params=Shop(),
    max_redelegations=2,
)


def team_for(*, database_url: str, gateway_url: str) -> Team:
    """The same team on a given database and gateway, in place of DATABASE_URL and SHOP_GATEWAY_URL."""
    return replace(team, params=Shop(database_url=database_url, gateway_url=gateway_url))
