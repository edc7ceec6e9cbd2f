"""What the database refuses by itself, whatever code talks to it."""

import itertools

import asyncpg
import pytest
import pytest_asyncio

from remit.ledger.states import TRANSITIONS
from remit.postgres.database import Database
from remit.postgres.schema import scratch_database

STATES = [state for state in TRANSITIONS if state]
numbers = itertools.count(1)


@pytest_asyncio.fixture(scope="module")
async def db(remit_services):
    async with scratch_database(remit_services.database_url) as url, Database(url) as opened:
        yield opened


def path_to(state):
    before = next(before for before, afters in TRANSITIONS.items() if state in afters)
    return [*path_to(before), state] if before else []


async def move(db, operation_id, state):
    await db.execute("update remit.operations set state = $2 where id = $1", operation_id, state)


async def operation(db, state="proposed", *, key=None, begins="proposed"):
    number = next(numbers)
    operation_id = await db.value(
        """with key as (insert into remit.keys values ($2) on conflict do nothing)
           insert into remit.operations (
               id, key, generation, state, team, effect, kind, payload, payload_hash, sameness)
           values ($1, $2, $3, $4, 'shop', 'refund', 'effect', '{}', '', '') returning id""",
        *(f"op_{number}", key or f"key:{number}", number, begins),
    )
    for step in path_to(state):
        await move(db, operation_id, step)
    return operation_id


async def test_the_transitions_table_is_the_one_that_the_reducer_uses(db):
    stored = {tuple(row) for row in await db.rows("select before, after from remit.transitions")}
    assert stored == {(before, after) for before in STATES for after in TRANSITIONS[before]}


async def test_only_legal_transitions_are_accepted_and_each_is_logged_as_the_next_event(db):
    for before, after in itertools.permutations(STATES, 2):
        operation_id, expected = await operation(db, before), ["proposed", *path_to(before)]
        if after in TRANSITIONS[before]:
            await move(db, operation_id, after)
            expected.append(after)
        else:
            with pytest.raises(asyncpg.CheckViolationError, match=f"cannot go from {before} to {after}"):
                await move(db, operation_id, after)
        events = await db.rows("select seq, type from remit.events where operation_id = $1 order by seq", operation_id)
        assert [tuple(event) for event in events] == list(enumerate(expected, 1))


async def test_an_operation_cannot_begin_approved(db):
    with pytest.raises(asyncpg.CheckViolationError):
        await operation(db, begins="approved")


@pytest.mark.parametrize(
    "statement",
    [
        "update remit.events set actor = 'someone else' where operation_id = $1",
        "delete from remit.events where operation_id = $1",
        "insert into remit.events values ($1, 9, 'succeeded', null, null, now())",
        """update remit.operations set payload = '{"cents": 1}' where id = $1""",
        "update remit.operations set principal = 'bob' where id = $1",
        "update remit.operations set seq = 9 where id = $1",
        "update remit.operations set released = true where id = $1",
        "update remit.operations set queued = true, attempts = 1 where id = $1",
        "delete from remit.operations where id = $1",
    ],
)
async def test_the_record_of_an_unknown_operation_cannot_be_rewritten(db, statement):
    operation_id = await operation(db, "unknown")
    with pytest.raises(asyncpg.CheckViolationError):
        await db.execute(statement, operation_id)


@pytest.mark.parametrize("state", ["proposed", "unknown", "succeeded", "rejected"])
async def test_a_key_has_one_holder(db, state):
    await operation(db, state, key=state)
    with pytest.raises(asyncpg.UniqueViolationError, match="one_holder_per_key"):
        await operation(db, key=state)
