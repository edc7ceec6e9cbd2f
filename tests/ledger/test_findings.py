"""Faults that the simulation found, each as the shortest history that shows it."""

import pytest

from remit import Context, TryLater, decision, effect
from remit.ledger import interpreting
from remit.ledger.catalog import Catalog
from remit.ledger.proposing import Proposer
from remit.ledger.store import admin, attempts, escalations, operations, recording
from remit.ledger.store.requests import Caller
from remit.postgres.database import Database
from remit.postgres.schema import scratch_database

OPERATOR = {"by": "ann", "reason": "Checked."}


@pytest.fixture
async def db(remit_services):
    async with scratch_database(remit_services.database_url) as url, Database(url) as opened:
        yield opened


@effect(key="ship:{order}")
async def ship(order: str): ...


@effect(key="recall:{order}", compensates="ship:{order}")
async def recall(order: str): ...


@decision(key="fulfil:{order}")
async def fulfil(order: str):
    return [ship.ticket(order)]


SHOP = Catalog("shop", {"ship": ship, "recall": recall, "fulfil": fulfil})


async def request(db, name, **arguments):
    proposal = await Proposer(SHOP, Context()).request(SHOP.writes[name], arguments)
    made = await recording.record(db, SHOP, Caller(id=name, name=name, run_id="run"), proposal)
    return made.operation_id


async def test_an_escalation_still_names_the_way_out_after_a_late_answer_ends_the_doubt(db):
    operation_id = await request(db, "ship", order="A")
    sent = await attempts.claim(db, SHOP, operation_id)
    await db.execute("update remit.operations set due_at = now()")
    await attempts.claim(db, Catalog("shop", {}), operation_id)
    await attempts.finish(db, sent.delivery, SHOP.policy("ship"), interpreting.raised(TryLater()))

    (opened,) = await escalations.listed(db, team=None, conversation_id=None, closed=False, after=None, limit=9)
    assert "cancel this" in opened.detail
    assert (await admin.cancel(db, operation_id, **OPERATOR)).cancelled


async def test_a_decision_takes_its_key_back_when_the_undo_of_its_ticket_did_not_happen_after_all(db):
    decision_id = await request(db, "fulfil", order="A")
    ticket = await attempts.claim(db, SHOP, decision_id)
    sent = await attempts.claim(db, SHOP, ticket.operation_id)
    await attempts.finish(db, sent.delivery, SHOP.policy("ship"), interpreting.returned(None))
    await attempts.claim(db, SHOP, decision_id)

    undo_id = await request(db, "recall", order="A")
    sent = await attempts.claim(db, SHOP, undo_id)
    await attempts.finish(db, sent.delivery, SHOP.policy("recall"), interpreting.raised(TimeoutError()))
    await admin.resolve(db, undo_id, happened=True, result=None, **OPERATOR)
    assert (await operations.get(db, decision_id)).released
    await attempts.finish(db, sent.delivery, SHOP.policy("recall"), interpreting.raised(TryLater()))
    await admin.resolve(db, undo_id, happened=False, result=None, **OPERATOR)

    stands = await operations.get(db, decision_id)
    assert (stands.status, stands.released) == ("succeeded", False)
