"""Faults that the simulation found, each as the shortest history that shows it."""

import pytest

from remit import Context, TryLater, effect
from remit.ledger import interpreting
from remit.ledger.catalog import Catalog
from remit.ledger.proposing import Proposer
from remit.ledger.store import admin, attempts, escalations, recording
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


SHOP = Catalog("shop", {"ship": ship})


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
