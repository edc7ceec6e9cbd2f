"""The shop as a support desk: the customer confirms, late outcomes are announced, and a person can step in."""

import re
from dataclasses import replace
from typing import Any

from remit import Approval, Confirm, Context, Refused, Team, hand_to_person
from remit.examples.shop import billing, triage
from remit.examples.shop.orders import get_order
from remit.examples.shop.records import Shop

ASK_THE_CUSTOMER = Confirm(
    lambda args: f"Refund ${args.cents / 100:,.2f} on {args.order_id} to the card you paid with?"
)
FINANCE_ABOVE_50_DOLLARS = Approval(group="finance", unless=lambda args: args.cents <= 5_000, editable=["cents"])

# English words only. In production, a small model can be asked "does this say that the money was sent?" instead.
SAYS_REFUNDED = re.compile(
    r"(?<!not )(?<!n't )\b(i|we|ve|have|has|been|was|were|is|are)( now| just| already| fully| successfully)? refunded\b"
    r"|\brefund\b(\.\d|[^.?!]){0,40}\b(is|was|has|has been)( now)? (done|completed?|issued|paid|processed|sent)\b"
    r"|\b(i|we|ve|have) (issued|processed|sent) (a|the|your)\b(\.\d|[^.?!]){0,20}\brefund\b",
    re.IGNORECASE,
)
FOR_THE_CUSTOMER = {
    "awaiting_confirmation": "is waiting for you to confirm it",
    "awaiting_approval": "is waiting for our finance team",
    "in_progress": "is with the bank",
    "unknown": "is being checked with the bank",
    "succeeded": "has been paid",
}


def truthful(ctx: Context, text: str, effects: list[Any]) -> str | None:
    """The last word on every reply. `effects` comes from the ledger, so no model can talk it round."""
    # The latest word on each key. A conflict says nothing of the refund that holds it.
    asked = [each for each in effects if each.effect == "refund"]
    refunds = {each.key: each.status for each in sorted(asked, key=lambda each: each.status != "conflict")}
    if text.startswith("I could not finish this, and have passed it to a person."):
        # Remit's own words name agents and limits, which mean nothing to a customer.
        news = [
            f"Your refund on {key.removeprefix('refund:')} {FOR_THE_CUSTOMER[status]}."
            for key, status in refunds.items()
            if status in FOR_THE_CUSTOMER
        ]
        return " ".join(["I am sorry, I could not sort this out. A colleague will take it from here.", *news])
    unpaid = [status for status in refunds.values() if status != "succeeded"]
    if unpaid and SAYS_REFUNDED.search(text):
        raise Refused(f"The refund is not done: its status is {unpaid[0]}. Tell the customer where it stands.")
    return None


def desk(refund: Any, shop: Shop) -> Team:
    """The team, around whichever effect pays the refunds."""
    refunds = replace(
        billing,
        does="Refunds wrong charges and damaged goods.",
        instructions="Look the order up first. Refund an overcharge, or the price of what a photo shows to be damaged. "
        "Amounts are in cents.",
        tools=[get_order, refund],
    )
    return Team(
        name="support",
        orchestrator=replace(triage, tools=[*triage.tools, hand_to_person]),
        specialists=[refunds],
        params=shop,
        on_output=truthful,
        announce_outcomes=True,
    )
