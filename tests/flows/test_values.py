"""A value reaches a flow as it was validated, and is not converted again on the way."""

from typing import Annotated

import pytest
from pydantic import AfterValidator, BaseModel, Field, SecretStr

from remit import Run, Team, effect, flow, tool
from remit.errors import FlowFailed, InvalidInput
from remit.testing import report
from tests.teams import agent


class Claim(BaseModel):
    amount: Annotated[int, AfterValidator(lambda dollars: dollars * 100)]
    iban: SecretStr = SecretStr("none")
    fee: int = Field(0, exclude=True)


def seen(claim):
    return [claim.amount, claim.iban.get_secret_value(), claim.fee]


@tool
def claim_on_file() -> Claim:
    """Look up the claim."""
    return Claim(amount=2, iban="DE02", fee=2)


@effect(key="pay:{claim.amount}")
async def pay(claim: Claim):
    return claim.amount


reader = agent("reader", output=Claim)


@flow(uses=[reader, claim_on_file])
async def gather(run: Run, claim: Claim) -> list:
    """Meet a claim in every way that a flow can."""
    return [*map(seen, (claim, await run.tool(claim_on_file), (await run.agent(reader, "Read.")).output, run.params))]


@flow(uses=[pay])
async def pass_on(run: Run, claim: Claim) -> str:
    """Hand a validated claim to an effect."""
    return (await run.effect(pay, {"claim": claim})).status


team = Team(name="shop", flows=[gather, pass_on], params=Claim(amount=4, iban="DE04", fee=4))


async def test_input_results_outputs_and_params_are_each_validated_once(stack):
    def script(request):
        return report("Read.", output={"amount": 3, "iban": "DE03", "fee": 3})

    async with stack.serve(team, script=script) as client:
        found = await client.run("shop", "gather", {"amount": 1, "iban": "DE01", "fee": 1})
    assert found == [[n * 100, f"DE0{n}", n] for n in (1, 2, 3, 4)]


async def test_a_model_that_validation_would_change_again_is_refused_and_not_sent(stack):
    async with stack.serve(team) as client:
        with pytest.raises(InvalidInput, match="second time"):
            await client.run("shop", "gather", Claim(amount=1))
        with pytest.raises(FlowFailed, match="second time"):
            await client.run("shop", "pass_on", {"amount": 1})
        assert await client.operations() == []
