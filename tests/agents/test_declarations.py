from datetime import timedelta
from typing import Annotated

import pytest
from pydantic import BaseModel, Field

from remit import Agent, Approval, Budget, Cap, Context, Delivery, Team, decision, effect, flow, tool
from remit.agents.prompts import AgentSetup
from remit.errors import InvalidInput
from tests.teams import agent, team


def refund(order_id: str, cents: int):
    """Refund an order."""


def with_delivery(delivery: Delivery, order_id: str): ...


def with_star(*orders: str): ...


def with_object(error: Exception): ...


class Params(BaseModel):
    limits: dict[str, int] = {"refund": 50}
    tone: str = "warm"


BAD = {
    "no boundary": lambda: Agent(name="billing", does="Refunds.", does_not=" "),
    'add "orders" to the team\'s specialists': lambda: agent("billing", agent("orders")),
    "Mark a read with @tool": lambda: agent("billing", refund),
    "cannot name an agent": lambda: agent("bill ing"),
    "max_iterations=0": lambda: agent("billing", max_iterations=0),
    "must be a Pydantic model": lambda: agent("billing", output=dict),
    '"refund" has no key': lambda: effect(refund),
    'Effect "refund" has no key': lambda: effect()(refund),
    'Decision "refund" has no key': lambda: decision()(refund),
    'names "order", which is not an argument': lambda: effect(key="refund:{order}")(refund),
    "names no argument": lambda: effect(key="refund")(refund),
    "positive timedelta": lambda: effect(key="r:{order_id}", timeout=30)(refund),
    'no argument "amount"': lambda: effect(key="r:{order_id}", caps=[Cap(per="x", limit=1, amount="amount")])(refund),
    "must take its arguments: add cents": lambda: effect(key="r:{order_id}")(refund).prepare(lambda order_id: None),
    "go round the ledger": lambda: effect(key="r:{order_id}")(refund)("A", 5),
    "may be a Context": lambda: tool(with_delivery),
    "its own name": lambda: tool(with_star),
    "JSON cannot carry": lambda: tool(with_object),
    'duplicate name: "billing"': lambda: team(agent("billing"), agent("billing")),
    'duplicate name: "triage"': lambda: team(agent("triage")),
    'duplicate name: "refund" is used 2': lambda: agent("billing", tool(refund), tool(refund)),
    'Team "support" has a duplicate name: "refund"': lambda: team(
        agent("a", effect(key="a:{order_id}")(refund)), agent("b", effect(key="b:{order_id}")(refund))
    ),
    "Remit's own tools": lambda: agent("billing", tool(name="report")(refund)),
    "has no orchestrator": lambda: Team(name="support", specialists=[agent("billing")]),
    "must be: async def": lambda: flow(uses=[])(refund),
    'parameter "mood", which is missing': lambda: team(agent("a", instructions="Be {mood}."), params=Params()),
    "A Budget needs": lambda: Budget(),
    "quorum=0": lambda: Approval(quorum=0),
}


@pytest.mark.parametrize("words", BAD)
def test_a_bad_declaration_fails_at_once_and_says_why(words):
    with pytest.raises(InvalidInput) as refused:
        BAD[words]()
    assert words in str(refused.value)


def test_a_tools_schema_comes_from_its_signature_without_the_context():
    @tool(timeout=timedelta(seconds=1))
    def search(ctx: Context, json: Annotated[str, Field(description="The query.")], schema: int = 3):
        """Find things."""
        return json

    assert search.spec.description == "Find things."
    assert search.spec.parameters == {
        "type": "object",
        "properties": {
            "json": {"type": "string", "description": "The query."},
            "schema": {"type": "integer", "default": 3},
        },
        "required": ["json"],
        "additionalProperties": False,
    }
    assert vars(search.signature.parse({"json": "q"})) == {"json": "q", "schema": 3}
    assert search(Context(), "q") == "q"


def test_each_agent_is_shown_only_what_its_role_needs():
    billing = agent(
        "billing", effect(key="refund:{order_id}")(refund), instructions='Be {tone}. {"a": 1} {{tone}} {limits.refund}'
    )
    support = team(billing, params=Params())
    lead, specialist = AgentSetup(support, support.orchestrator, True), AgentSetup(support, billing, False)

    assert [(spec.name, spec.parameters["required"]) for spec in lead.tools] == [("billing", ["task"])]
    assert "Do not delegate a greeting" in lead.system
    assert [spec.name for spec in specialist.tools] == ["refund", "check_ledger", "report"]
    assert specialist.tools[-1].parameters["required"] == ["status", "summary", "unknowns"]
    assert 'Be warm. {"a": 1} {tone} 50' in specialist.system
    assert "Anything else." in specialist.system
