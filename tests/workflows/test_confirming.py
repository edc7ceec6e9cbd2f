from temporalio.client import WorkflowFailureError

from remit import Approval, Confirm, effect
from remit.testing import call, eventually, report, say
from tests.ledger.provider import edit
from tests.teams import agent, team
from tests.workflows.desk import plain


async def test_only_confirm_counts_as_a_yes_and_a_plain_temporal_client_can_give_it(stack):
    paid = []

    @effect(key="refund:{order}", confirm=Confirm("Refund {cents} cents on {order}?"))
    async def refund(order: str, cents: int):
        paid.append(cents)

    def script(request):
        if request.agent == "billing":
            return report("The customer has confirmed.") if request.turn else call("refund", order="A", cents=900)
        return say("Please confirm.") if request.turn else call("billing", task=request.user[-20:])

    async def confirm(answer):
        try:
            return await stack.temporal.execute_workflow("Confirm", answer, id="yes", task_queue="remit.support")
        except WorkflowFailureError as error:
            return error.cause.type

    north = {"id": "support@north/c", "tenant": "north", "principal": "C-1"}
    async with stack.serve(team(agent("billing", refund)), script=script):
        first = await plain(stack, "send", {"text": "Refund A", "principal": "C-1"}, **north)
        again = await plain(stack, "send", {"text": "Yes, I confirm.", "principal": "C-1"}, **north)
        (asked,) = first["confirmations"]
        assert asked.pop("text") == "Refund 900 cents on A?"
        assert [each["status"] for each in again["effects"]] == ["awaiting_confirmation"]

        yes = asked | {"principal": "C-1", "agreed": True}
        refused = [
            await confirm(yes | change)
            for change in (
                {"agreed": "yes"},
                {"agreeed": False},
                {"principal": "C-2"},
                {"tenant": "south"},
                {"payload_hash": "x"},
            )
        ]
        assert refused == ["InvalidInput", "InvalidInput", "NotAllowed", "NotFound", "Conflict"]
        assert not paid
        for _ in range(2):
            assert (await confirm(yes))["status"] in ("in_progress", "succeeded")
        await eventually(lambda: stack.client.operations(state="succeeded", tenant="north"))
    assert paid == [900]


async def test_an_edit_puts_its_new_question_in_the_next_reply(stack):
    @effect(key="refund:{order}", confirm=Confirm("Refund {cents}?"), approval=Approval())
    async def refund(order: str, cents: int): ...

    script = {"triage": [call("refund", order="A", cents=900), say("Please confirm."), say("It has changed.")]}
    async with stack.serve(team(tools=[refund]), script=script) as client:
        (asked,) = (await client.send("support", "c", "Refund", principal="C-1")).confirmations
        await client.confirm(asked.operation_id, payload_hash=asked.payload_hash, principal="C-1", agreed=True)
        await edit(client, asked.operation_id, {"cents": 100})
        reply = await client.send("support", "c", "Any news?", principal="C-1")

    assert ([each.text for each in reply.confirmations], reply.effects) == (["Refund 100?"], [])
    assert "awaiting_confirmation" in stack.model.requests[-1].user + str(stack.model.requests[-1].messages[-2])
