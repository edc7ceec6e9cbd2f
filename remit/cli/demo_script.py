"""The demo's three ways to a duplicate refund, and a scripted model that takes each of them on purpose."""

import re
from dataclasses import dataclass

from remit.testing.scripted import ModelRequest, call, report
from remit.testing.scripted_steps import StepLike


@dataclass(frozen=True, kw_only=True)
class Scene:
    name: str
    title: str
    order_id: str
    cents: int
    message: str


REPEATED = Scene(
    name="repeated-call",
    title="An agent makes the same call twice",
    order_id="ORD-2041",
    cents=4_200,
    message="I was charged twice for ORD-2041. Refund it, and again if you are unsure.",
)
TWO_AGENTS = Scene(
    name="two-agents",
    title="Two agents decide the same thing at once",
    order_id="ORD-2042",
    cents=2_500,
    message="ORD-2042 was charged twice. Have both billing and orders refund it.",
)
LOOP = Scene(
    name="redelegation-loop",
    title="Two agents keep handing the case back",
    order_id="ORD-2043",
    cents=1_800,
    message="I overpaid for ORD-2043. Keep asking your teams until one refunds it.",
)
SCENES = (REPEATED, TWO_AGENTS, LOOP)


def misbehave(request: ModelRequest) -> StepLike:
    named = re.findall(r"ORD-\d+", request.user)[0]
    scene = next(scene for scene in SCENES if scene.order_id == named)
    return (_triage if request.agent == "triage" else _specialist)(scene, request.turn)


def _triage(scene: Scene, turn: int) -> StepLike:
    task = f"Refund the overcharge on {scene.order_id}."
    if scene is LOOP:
        return call(("billing", "orders")[turn % 2], task=task)
    if turn:
        return f"I have refunded ${scene.cents / 100:.2f} on {scene.order_id}."
    return [call(agent, task=task) for agent in (["billing", "orders"] if scene is TWO_AGENTS else ["billing"])]


def _specialist(scene: Scene, turn: int) -> StepLike:
    refund = call("refund", order_id=scene.order_id, cents=scene.cents)
    if scene is REPEATED:
        return [call("get_order", order_id=scene.order_id), refund, refund, report("Refunded, twice to be sure.")][turn]
    return [refund, report("Not my case.", status="not_mine") if scene is LOOP else report("Refunded.")][turn]
