from dataclasses import replace
from pathlib import Path

import pytest

from remit import Agent, Context
from remit.cases import Case
from remit.errors import InvalidInput
from remit.evals import evaluate, single_agent
from tests.drill import desk


async def test_a_case_confirms_approves_rejects_settles_and_records_between_its_messages(remit_services):
    prompts = []

    def script(request):
        prompts.append(request.system)
        return desk.script(request)

    cases = Path(desk.__file__).with_suffix(".yaml")
    (score,) = (await evaluate(desk.team, cases, trials=2, script=script, services=remit_services)).scores
    assert {case.name: case.problems for case in score.cases if case.passed < 2} == {
        "approved too soon": [
            'The step "approve" found nothing awaiting approval. The ledger held refund:ORD-1 awaiting_confirmation.'
        ]
    }
    trials = {trial.case: trial for trial in score.trials}
    assert [reply.text[:4] for reply in trials["settled"].replies] == ["Plea", "News"]
    assert [(op.tenant, op.reversed) for op in trials["reversed"].operations] == [("acme", True)]
    assert trials["rejected in a flow"].operations[0].reason == "Too much."
    assert any("Locale: de." in prompt for prompt in prompts)
    assert desk.looked == [], "before_send asks the real provider"


async def test_a_case_with_no_tenant_is_refused_for_a_team_that_requires_one():
    with pytest.raises(InvalidInput, match="Give the case a tenant"):
        await evaluate(desk.team, [Case(name="a", messages="Hi", effects="none")], script=desk.script)


async def test_the_single_agent_keeps_instructions_that_are_functions():
    sales = Agent(name="sales", does="Sells.", does_not="Refund.", instructions="Write {{sku}}.")
    alone = single_agent(replace(desk.team, specialists=[sales])).orchestrator
    said = await alone.instructions(Context(team="desk", metadata={"locale": "de"}))
    assert "Write {sku}." in said and "For the role clerk:\nLocale: de." in said
