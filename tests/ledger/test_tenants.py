from datetime import UTC, datetime

import pytest

from remit import Approval, Cap, Happened, Refused, decision
from remit.errors import Conflict, InvalidInput
from remit.testing import eventually
from tests.ledger.provider import DAY, MOMENT, Provider, approve, edit, reaches, serving

A = {"order_id": "A", "cents": 5}
OPERATOR = {"by": "ann", "reason": "Moving to tenants."}


async def test_two_merchants_with_one_order_id_share_no_key_cap_ref_or_request_id(open_ledger, ops):
    provider = Provider(Happened(ref="re_1"), Happened(ref="re_1"))
    ledger = await open_ledger(provider.refund(caps=[Cap(per="all", limit=1)]), require_tenant=True)

    made = [await ledger.request("refund", A, tenant=tenant, request_id="r") for tenant in ("acme", "bolt")]
    over = await ledger.request("refund", {"order_id": "B", "cents": 5}, tenant="acme")
    await ledger.settle(effect="refund", ref="re_1", happened=False, at=datetime.now(UTC) + DAY, tenant="bolt")

    assert [(each.status, each.duplicate, each.key) for each in made] == [("succeeded", False, "refund:A")] * 2
    assert [(call.tenant, call.key) for call in provider.calls] == [("acme", "refund:A"), ("bolt", "refund:A")]
    assert len({call.idempotency_key for call in provider.calls}) == 2 and 'cap "all" of' in over.reason
    assert [(op.tenant, op.status) for op in await ops.operations(key="refund:A")] == [
        ("acme", "succeeded"),
        ("bolt", "failed"),
    ]
    assert [op.key for op in await ops.operations(tenant="bolt")] == ["refund:A"]
    with pytest.raises(InvalidInput, match="require_tenant"):
        await ledger.request("refund", A)


async def test_a_pause_of_one_tenant_holds_no_other_and_cannot_lift_the_pause_of_all(open_ledger, ops):
    ledger = await open_ledger(Provider().refund(wait=MOMENT * 3), Provider().refund(name="free", key="f:{order_id}"))
    await ops.pause(tenant="acme", **OPERATOR)
    held = await ledger.request("refund", A, tenant="acme")
    assert (held.status, (await ledger.request("free", A, tenant="bolt")).status) == ("in_progress", "succeeded")

    await ops.pause(**OPERATOR)
    await ops.resume(tenant="acme", **OPERATOR)
    assert (await ledger.request("refund", A, tenant="acme")).status == "in_progress"
    await ops.resume(**OPERATOR)

    await reaches(ops, held.operation_id, "succeeded")


async def test_adopting_tenants_frees_no_old_key_and_keeps_what_was_spent(open_ledger, ops):
    provider = Provider()
    recall = provider.refund(name="recall", key="recall:{order_id}", compensates="refund:{order_id}")
    ledger = await open_ledger(provider.refund(caps=[Cap(per="all", limit=1)]), recall)
    old = await ledger.request("refund", A)

    for name in ("refund", "recall"):
        blocked = await ledger.request(name, A, tenant="acme")
        assert blocked.status == "conflict" and "adopt" in blocked.reason and "existing" not in blocked
    assert (
        await ops.adopt("acme", dry_run=True, **OPERATOR)
        == await ops.adopt("acme", key_prefix="refund:", **OPERATOR)
        == 1
    )

    assert (await ledger.request("refund", A, tenant="acme")).operation_id == old.operation_id
    assert "exceed" in (await ledger.request("refund", {"order_id": "B", "cents": 5}, tenant="acme")).reason
    assert (await ledger.request("refund", A)).status == "conflict"
    assert not (await ledger.request("refund", A, tenant="bolt")).duplicate
    assert (await ledger.request("recall", A, tenant="acme")).status == "succeeded"
    assert not (await ledger.request("refund", A, tenant="acme")).duplicate
    assert len({call.idempotency_key for call in provider.calls}) == 4


async def test_a_decision_its_compensation_and_an_edit_stay_with_their_tenant(stack):
    provider = Provider(None, Refused("No."))
    refund, recall = provider.refund(), provider.refund(name="recall", key="recall:{order_id}")

    @decision(key="both:{n}", approval=Approval())
    def both(n: int, cents: int):
        """Refund two orders."""
        return [refund.ticket("A", cents).compensated_by(recall.ticket("A", cents)), refund.ticket("B", cents)]

    async with serving(stack, both, refund, recall):
        asked = await stack.client.request("shop", "both", {"n": 1, "cents": 5}, tenant="acme", thread_id="t-1")
        edited = await edit(stack.client, asked.operation_id, {"cents": 4})
        await approve(stack.client, edited.operation_id)
        failed = await reaches(stack.client, edited.operation_id, "failed")

    assert {op.tenant for op in await stack.client.operations()} == {call.tenant for call in provider.calls} == {"acme"}
    assert "\\u001f" not in failed.model_dump_json() and len(provider.calls) == 3
    in_thread = await stack.client.operations(team="shop", conversation_id="t-1", tenant="acme")
    assert [op.id for op in in_thread] == [failed.id]


async def test_a_key_may_name_the_principal(open_ledger):
    ledger = await open_ledger(Provider().refund(key="gift:{principal}"))

    made = [await ledger.request("refund", A, principal=who) for who in ("C-1", "C-2", "C-1", None)]

    assert [(each.key, each.duplicate) for each in made[:3]] == [
        ("gift:C-1", False),
        ("gift:C-2", False),
        ("gift:C-1", True),
    ]
    assert made[3].status == "failed" and "principal" in made[3].reason


async def test_naming_a_tenant_resets_no_cap_and_adopting_gives_no_key_two_holders(open_ledger, ops):
    ledger = await open_ledger(Provider().refund(caps=[Cap(per="all", limit=2)], wait=MOMENT))
    b, c = ({"order_id": order, "cents": 5} for order in "BC")
    await reaches(ops, (await ledger.request("refund", A, tenant="acme")).operation_id, "succeeded")
    await ops.pause(**OPERATOR)
    twin = await ledger.request("refund", A)

    assert "exceed" in (await ledger.request("refund", b, tenant="acme")).reason
    with pytest.raises(Conflict, match="refund:A"):
        await ops.adopt("acme", dry_run=True, **OPERATOR)
    await ops.cancel_operation(twin.operation_id, **OPERATOR)
    assert await ops.adopt("acme", **OPERATOR) == 1

    await ops.resume(**OPERATOR)
    for order in "XY":
        await ledger.request("refund", {"order_id": order, "cents": 5})
    assert "exceed" in (await ledger.request("refund", c, tenant="bolt")).reason


async def test_a_settlement_that_forgets_its_tenant_is_refused_or_escalates_at_once(open_ledger, ops):
    ledger = await open_ledger(Provider(Happened(ref="re_1")).refund(), require_tenant=True)
    await ledger.request("refund", A, tenant="acme")
    word = {"effect": "refund", "ref": "re_1", "happened": False, "at": datetime.now(UTC)}

    with pytest.raises(InvalidInput, match="require_tenant"):
        await ledger.settle(**word)
    assert await ops.settle(**word) is None
    (escalation,) = await eventually(ops.escalations)
    assert "named no tenant" in escalation.detail
