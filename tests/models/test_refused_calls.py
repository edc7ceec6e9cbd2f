"""Some servers check a model's tool call themselves, and answer with an error when it is wrong."""

import pytest

from remit import Agent, Team, tool
from remit.testing import call, fail
from tests.models.wire_server import delta, error, sse, tool_call, whole

MISMATCH = "tool call validation failed: parameters for tool refund did not match schema: `/cents`: expected integer"


@pytest.mark.parametrize(
    ("reply", "name", "words"),
    [
        (lambda: error(400, MISMATCH, code="tool_use_failed"), "refund", "/cents"),
        (lambda: error(400, "No.", code="tool_use_failed", failed_generation="<function=refund>{"), "refund", "No."),
        (lambda: error(400, "No.", code="tool_use_failed", failed_generation='{"name": "refunds"}'), "unnamed", "No."),
        (lambda: error(500, "error parsing tool call: raw='{]', key sk-secret"), "unnamed", "key ***"),
        (lambda: error(500, "Failed to parse tool call arguments as JSON"), "unnamed", "as JSON"),
        (lambda: whole({}, finish="function_call_filter: MALFORMED_FUNCTION_CALL"), "unnamed", "malformed"),
        (
            lambda: sse(delta(tool_calls=[tool_call()]), {"error": {"message": MISMATCH, "code": "tool_use_failed"}}),
            "refund",
            "/cents",
        ),
    ],
)
async def test_a_refused_call_is_a_billed_turn_in_which_nothing_runs(wire, reply, name, words):
    answer = await wire.ask(reply(), api_key="sk-secret")
    (refused,) = answer.message.calls
    assert (refused.name, refused.arguments, answer.usage.model_calls, len(wire.bodies)) == (name, "{}", 1, 1)
    assert words in refused.problem


async def test_an_answer_that_failed_the_servers_schema_check_is_left_to_remits_own(wire):
    reply = error(400, "Failed to generate JSON.", code="json_validate_failed", failed_generation='{"verdict": 1')
    assert (await wire.ask(reply, schema={"type": "object"}, tools=())).message.text == '{"verdict": 1'


async def test_the_model_is_told_and_may_put_it_right_but_not_for_ever(stack):
    refunded = []

    @tool
    def refund(cents: int = 0) -> str:
        """Refund."""
        refunded.append(cents)
        return "Refunded."

    def script(request):
        if request.turn == 0 or request.user == "Never learn":
            return fail(400, MISMATCH, code="tool_use_failed")
        return call("refund", cents=5) if request.turn == 1 else " / ".join(request.results)

    lead = Agent(name="lead", does="Refunds.", does_not="Guess.", tools=[refund], max_iterations=4)
    async with stack.serve(Team(name="t", orchestrator=lead), script=script) as client:
        learnt, stuck = await client.send("t", "a", "Learn"), await client.send("t", "b", "Never learn")
    assert learnt.text.startswith("Error: ") and learnt.text.endswith("expected integer / Refunded.")
    assert (refunded, stuck.status) == ([5], "escalated")
