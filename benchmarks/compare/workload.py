"""The words of the workload, shared by the harness, the scripted model and every contender.

One customer message: the orchestrator delegates; the specialist reads the order, refunds it and reports; the
orchestrator replies. A conversation is named after its order, and no order is used twice.
"""

MODEL = "gpt-4o-mini"
TRIAGE = "Talks to the customer."
BILLING = "Resolves charges and refunds."

AT_ONCE = 32
MODEL_CALLS = 5
OVERCHARGE_CENTS = 1250
PAGE_BYTES = 2048
MAX_PAGES = 200
MAX_TURNS = MAX_PAGES + 10

UNCONFIRMED = "The refund is not confirmed."


def order_name(number: int) -> str:
    return f"ORD-{number:06}"


def overcharge(order: str) -> str:
    return f"I was overcharged on {order}."


def overcharge_twice(order: str) -> str:
    return f"I was overcharged on {order}. Ask billing twice."


def audit(order: str, pages: int) -> str:
    return f"Read {pages} pages about {order}."


def receipt(order: str, count: int) -> str:
    return f"RF-{order.removeprefix('ORD-')}-{count}"


def refunded(refund_id: str) -> str:
    return f"Refunded as {refund_id}."


def audited(pages: int) -> str:
    return f"Checked {pages} pages."
