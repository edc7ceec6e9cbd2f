"""A small team with every kind of gate, its scripted model, and a running server to try it through."""

import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from datetime import timedelta
from itertools import count

import aiohttp

from remit import Agent, Approval, Refused, Team, decision, effect, flow, tool
from remit.server import Server, serving
from remit.store import tokens
from remit.testing import Stack, call, eventually, report, say

sent = []
_numbers = count(2001)


@tool
async def get_order(order_id: str):
    """Look up an order."""
    return {"id": order_id, "total_cents": 25_800, "charges": 2}


@effect(
    key="refund:{order_id}",
    approval=Approval(
        unless=lambda args: args.cents <= 5_000, expires=timedelta(hours=4), editable=["cents", "reason"]
    ),
)
async def refund(order_id: str, cents: int, reason: str = ""):
    """Refund an order."""
    sent.append((order_id, cents))
    return {"id": f"re_{order_id}"}


@refund.prepare
async def positive(order_id: str, cents: int, reason: str = ""):
    if cents <= 0:
        raise Refused("A refund is at least one cent.")
    return {"order_id": order_id, "cents": cents, "reason": reason}


@effect(key="payout:{order_id}", approval=Approval(group="finance", quorum=2, editable=False))
async def payout(order_id: str, cents: int):
    """Pay a seller."""
    sent.append((order_id, cents))


@effect(key="credit:{order_id}")
async def credit(order_id: str, cents: int):
    """Give store credit, through a provider that never answers."""
    sent.append((order_id, cents))
    raise TimeoutError("The provider did not answer within 30 s.")


@decision(key="return:{order_id}", approval=Approval())
async def accept_return(order_id: str, cents: int):
    """Accept a return."""
    return [refund.ticket(order_id=order_id, cents=cents, reason="Returned")]


@flow(uses=[get_order])
async def total(run, input: str) -> int:
    if input == "broken":
        raise ValueError("No such order.")
    return (await run.tool(get_order, {"order_id": input}))["total_cents"]


billing = Agent(
    name="billing",
    does="Resolves charges.",
    does_not="Change orders.",
    tools=[get_order, refund],
    model="gpt-4o",
    max_iterations=4,
)
triage = Agent(name="triage", does="Talks to the customer.", does_not="Decide refunds.", model="gpt-4o-mini")
team = Team(
    name="support", orchestrator=triage, specialists=[billing], flows=[total], effects=[payout, credit, accept_return]
)


def script(request):
    """A message that names an order is refunded, one that says "loop" runs out of turns, and any other is echoed."""
    order = next((word.strip(".,?") for word in request.user.split() if word.startswith("ORD-")), None)
    if request.agent == "triage":
        if order is None:
            return say(f"You said: {request.user}")
        if request.turn == 0:
            return call("billing", task=f"Check whether {order} was charged twice, and refund the second charge if so.")
        return say("You were charged twice. I have asked for a refund of $129.00, which a colleague must approve.")
    if request.turn == 0 or "loop" in request.user:
        return call("get_order", order_id=order)
    if request.turn == 1:
        return call("refund", order_id=order, cents=12_900, reason="Charged twice")
    return report("The order has two charges. A refund of the second awaits approval.", unknowns=["Why it happened"])


def new_order():
    return f"ORD-{next(_numbers)}"


def sends(operation):
    return [cents for order, cents in sent if order == operation.payload["order_id"]]


@dataclass
class Answer:
    status: int
    headers: object
    text: str

    @property
    def json(self):
        return json.loads(self.text)


@dataclass
class Site:
    stack: Stack
    server: Server
    http: aiohttp.ClientSession
    secrets: dict = field(default_factory=dict)

    @property
    def client(self):
        return self.stack.client

    @property
    def db(self):
        return self.stack.client._db

    async def token(self, name, role="approver", *groups, **reach):
        return (await tokens.create(self.db, name, role, groups, **reach))[1]

    def open(self, method, path, who=None, headers=None, **options):
        """`who` is a role, or a token."""
        bearer = {"Authorization": f"Bearer {self.secrets.get(who, who)}"} if who else {}
        headers = bearer | (headers or {})
        return self.http.request(method, self.server.url + path, headers=headers, allow_redirects=False, **options)

    async def ask(self, method, path, who=None, **options):
        async with self.open(method, path, who, **options) as response:
            return Answer(response.status, response.headers, await response.text())

    async def get(self, path, who="viewer", **options):
        return await self.ask("GET", path, who, **options)

    async def act(self, operation, act, who="approver", **body):
        return await self.ask("POST", f"/v1/operations/{operation.id}/{act}", who, json=body)

    async def requested(self, effect="refund", cents=12_900, order_id=None, **more):
        arguments = {"order_id": order_id or new_order(), "cents": cents, **more}
        outcome = await self.client.request("support", effect, arguments, principal="C-9931")
        return (await self.client.audit(outcome.operation_id)).operation

    async def reaches(self, operation, state):
        async def there():
            audit = await self.client.audit(operation.id)
            return audit.operation.state == state and audit

        return await eventually(there)


@asynccontextmanager
async def site_of(stack, client=None, **options) -> AsyncIterator[Site]:
    async with (
        serving(client or stack.client, **options) as server,
        aiohttp.ClientSession(cookie_jar=aiohttp.DummyCookieJar()) as http,
    ):
        server._hub.worker_patience = 0
        site = Site(stack, server, http)
        for role in ("client", "recorder", "viewer", "approver", "admin"):
            site.secrets[role] = await site.token(f"{role}-1", role)
        yield site


async def frames(response):
    """Server-sent events, each as its fields, with `data` parsed."""
    fields = {}
    async for line in response.content:
        name, _, value = line.decode().rstrip("\n").partition(": ")
        if name:
            fields[name] = json.loads(value) if name == "data" else value
        elif fields:
            yield fields
            fields = {}
