import json

from remit.examples.company import script, team
from remit.examples.company.__main__ import describe, example


async def test_the_sample_is_settled_in_a_second_round_by_an_adjudicator_that_never_sees_it(stack):
    (source,) = example.read(example.sample)
    async with stack.serve(team, script=script) as client:
        result = await client.run("company", "review", source)
        assert await client.operations() == await client.escalations() == []
    assert (result["adjudication"]["verdict"], result["rounds"]) == ("caution", 2)
    assert all(review["could_not_verify"] for review in result["reviews"].values())
    assert "Shared blind spots:\n  - Any source but" in describe(result)
    sentences = [line for line in source.splitlines() if line.endswith(".")]
    for request in stack.model.requests:
        seen = {sentence in json.dumps(request.body) for sentence in sentences}
        assert seen == {request.agent != "adjudicator"}
    assert len(stack.model.requests) == 8


async def test_a_disagreement_that_lasts_goes_to_a_person(stack):
    async with stack.serve(team, script=script) as client:
        result = await client.run("company", "review", "It is profitable, and it sells location data.")
        (escalation,) = await client.escalations()
    assert escalation.evidence["verdict"]["output"] == result["adjudication"]
    assert result["adjudication"]["dealbreaker"]
    assert describe(result).endswith("Rounds: 2. It has gone to a person.")
