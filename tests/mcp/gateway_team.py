"""A team for `remit mcp` to serve: its own effects, and a provider's server mounted behind it."""

import os
from contextlib import asynccontextmanager
from datetime import timedelta

from remit import Approval, Confirm, Context, Refused, Team, effect, tool
from remit.mcp import McpEffect, McpRead, McpServer

print("A team's code may print while it loads.")


@asynccontextmanager
async def lifespan():
    yield "pool"


@tool
def whoami(ctx: Context) -> dict[str, object]:
    """Say who is calling."""
    print("And while it runs.")
    return {"principal": ctx.principal, "tenant": ctx.tenant, "deps": ctx.deps}


@effect(key="receipt:{order_id}", repeat_after=timedelta(days=1))
def send_receipt(order_id: str):
    """Send a receipt."""
    if order_id == "missing":
        raise Refused("No such order.")
    return {"sent_to": "ann@example.com"}


@effect(key="close:{account}", confirm=Confirm("Close {account}?"))
def close_account(account: str):
    """Close an account."""


provider = McpServer(
    url=os.environ["PROVIDER_URL"],
    reads=[McpRead(tool="api", when={"method": "list"})],
    effects={
        "refund": McpEffect(
            tool="api",
            when={"service": "refunds", "method": "payment"},
            key="refund:{request.payment_id}",
            required=["request.amount"],
            approval=Approval(unless=lambda args: args.request["amount"] <= 5_000),
            provider="square",
        )
    },
)
team = Team(name="shop", effects=[send_receipt, close_account], tools=[whoami, provider], lifespan=lifespan)
