"""The ledger under any order of events, on real Postgres, against a modelled provider.

Time passes by moving the stored times back. No rule has a precondition, and each picks its subject by a number, so the
few real milliseconds that a step takes cannot change what Hypothesis generates.
"""

import asyncio
import itertools
from collections import Counter
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from datetime import timedelta
from functools import wraps

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from remit import DidNotHappen, Happened, Reducer
from remit.core.data import digest
from remit.errors import Conflict
from remit.ledger.records import CapUse, Edit, Gate, Proposal, status_of
from remit.ledger.retries import Policy, Sent
from remit.ledger.states import TRANSITIONS
from remit.ledger.store import admin, approvals, attempts, recording
from remit.ledger.store.attempts import Errand
from remit.ledger.store.requests import Caller
from remit.postgres.database import Database
from remit.postgres.schema import scratch_database

TIMEOUT, SETTLES, HOUR, DAY = timedelta(minutes=5), timedelta(minutes=15), timedelta(hours=1), timedelta(days=1)
POLICIES = {
    name: Policy(timeout=TIMEOUT, idempotent_for=remembers, settles_after=SETTLES, reconciles=asks)
    for name, remembers, asks in [
        ("keyed", DAY, False),
        ("asked", None, True),
        ("both", DAY, True),
        ("blind", None, False),
    ]
}
CAP, CLEARED = 100, 40
PERSON = {"by": "ann", "reason": "Decided."}

orders, amounts, picks = st.sampled_from("ABC"), st.sampled_from([20, 40, 60]), st.integers(0, 5)
fates = st.sampled_from(["slow", "answer lost", "request lost", "worker dies", "answered", "refused", "try later"])
setbacks = st.sampled_from(["slow", "answer lost", "worker dies", "try later"])
waits = st.sampled_from([timedelta(minutes=1), timedelta(minutes=21), timedelta(hours=25)])
numbers = itertools.count()


@dataclass
class Flight:
    """A request that is on its way to the provider, or whose answer is on its way back."""

    errand: Errand
    lands_by: timedelta
    arrived: bool = False


def awaited(method):
    @wraps(method)
    def run(self, **arguments):
        self.loop.run_until_complete(method(self, **arguments))

    return run


def pick(items, number):
    return items[number % len(items)] if items else None


class Ledger(RuleBasedStateMachine):
    def __init__(self, loop, db, seen):
        super().__init__()
        self.loop, self.db, self.seen = loop, db, seen
        self.team = f"team-{next(numbers)}"
        self.now = timedelta(0)
        self.operations = []
        self.applied = []
        self.remembered = {}
        self.flights = []
        self.approved = set()
        self.misjudged = set()
        """Keys on which an operator said "it did not happen" and was wrong. Only a freeze is promised for those."""

    def proposal(self, order, cents):
        return Proposal(
            team=self.team,
            effect=self.effect,
            key=f"{self.team}:{order}",
            payload={"order": order, "cents": cents},
            payload_hash=digest(order, cents),
            sameness=digest(order, cents),
            gate=Gate(expires=HOUR) if cents > CLEARED else None,
            caps=(CapUse(name=self.team, amount=cents, limit=CAP),),
        )

    async def record(self, proposal, edit=None):
        caller = Caller(id=f"call-{next(numbers)}", name=self.effect, run_id="run")
        return await recording.record(self.db, caller, proposal, edit)

    def among(self, number, *states):
        """Mostly one in a fitting state, and any other when there is none, which must be refused or harmless."""
        return pick([op for op in self.operations if op["state"] in states] or self.operations, number)

    def arrive(self, flight):
        key, remembers = flight.errand.delivery.idempotency_key, POLICIES[self.effect].idempotent_for
        if not (remembers and key in self.remembered and self.now - self.remembered[key] < remembers):
            self.remembered[key] = self.now
            self.applied.append(flight.errand)
        flight.arrived = True

    def happened(self, operation_id):
        return any(errand.delivery.operation_id == operation_id for errand in self.applied)

    async def settle(self, errand, outcome):
        await attempts.settle(self.db, errand.delivery, POLICIES[self.effect], Sent(outcome))

    async def step(self, operation_id, fate):
        errand = await attempts.claim(self.db, operation_id, POLICIES)
        if not isinstance(errand, Errand):
            return
        if errand.asking:
            found = Happened() if self.happened(operation_id) else DidNotHappen()
            if fate == "slow":
                await self.land_all()
                await self.shift(2 * SETTLES)
            await attempts.reconcile(self.db, errand, POLICIES[self.effect], found)
            return
        flight = Flight(errand, self.now + TIMEOUT + SETTLES)
        if fate in ("answered", "answer lost", "worker dies"):
            self.arrive(flight)
        if fate in ("slow", "answer lost"):
            self.flights.append(flight)
        if fate != "worker dies":
            outcomes = {"answered": "succeeded", "refused": "refused", "try later": "try_later"}
            await self.settle(errand, outcomes.get(fate, "doubt"))

    async def land_all(self):
        for flight in self.flights:
            if not flight.arrived and self.now < flight.lands_by:
                self.arrive(flight)

    async def shift(self, by):
        self.now += by
        await self.db.execute(
            """with moved as (
                   update remit.operations
                   set due_at = due_at - $2::interval, expires_at = expires_at - $2, resend_until = resend_until - $2
                   where team = $1 returning id)
               update remit.attempts set deadline = deadline - $2 where operation_id in (select id from moved)""",
            *(self.team, by),
        )

    @initialize(effect=st.sampled_from(list(POLICIES)), fate=setbacks)
    @awaited
    async def begin(self, effect, fate):
        """With one request unsettled and one waiting, so that every rule has something to work on."""
        self.effect = effect
        await self.step((await self.record(self.proposal("A", 20)))["operation_id"], fate)
        await self.record(self.proposal("B", 60))

    @rule(order=orders, cents=amounts, fate=st.none() | fates)
    @awaited
    async def request(self, order, cents, fate):
        call = await self.record(self.proposal(order, cents))
        if fate and call["verdict"] == "new":
            await self.step(call["operation_id"], fate)

    @rule(wait=st.none() | waits, fate=fates)
    @awaited
    async def sweep(self, wait, fate):
        if wait:
            await self.shift(wait)
        for op in self.operations:
            if not op["settled"]:
                await self.step(op["id"], fate)

    @rule(number=picks, answers=st.booleans())
    @awaited
    async def late_result(self, number, answers):
        await self.land_all()
        if answers:
            await self.answer_late(number)

    async def answer_late(self, number):
        if flight := pick([each for each in self.flights if each.arrived], number):
            self.flights.remove(flight)
            await self.settle(flight.errand, "succeeded")
            query = "select state, contradicted, frozen from remit.operations join remit.keys using (key) where id = $1"
            row = await self.db.one(query, flight.errand.delivery.operation_id)
            assert status_of(row["state"]) == "succeeded" or (row["contradicted"] and row["frozen"])

    @rule(number=picks, act=st.sampled_from(["approve", "edit", "reject", "cancel", "reopen"]), cents=amounts)
    @awaited
    async def decide(self, number, act, cents):
        if not any(op["state"] == "proposed" for op in self.operations) and act != "reopen":
            await self.record(self.proposal("BC"[number % 2], 60))
            await self.read()
        fitting = {"cancel": ["proposed", "approved"], "reopen": ["rejected"]}.get(act, ["proposed"])
        if not (op := self.among(number, *fitting)) or op["frozen"]:
            return
        vote = {"payload_hash": op["payload_hash"], "groups": (), **PERSON}
        with suppress(Conflict):
            if act == "edit":
                await self.record(self.proposal(op["payload"]["order"], cents), Edit(operation_id=op["id"], **vote))
            elif act in ("approve", "reject"):
                await getattr(approvals, act)(self.db, op["id"], **vote)
            else:
                await getattr(admin, act)(self.db, op["id"], **PERSON)
            self.seen[act] += 1
            if act == "approve":
                self.approved.add(op["id"])

    @rule(number=picks, manner=st.sampled_from(["hasty, and at once belied", "careful", "hasty"]))
    @awaited
    async def resolve(self, number, manner):
        hasty = manner != "careful"
        if not (op := pick([op for op in self.operations if op["state"] == "unknown" or op["contradicted"]], number)):
            return
        if not hasty:
            await self.shift(2 * SETTLES)
        happened = self.happened(op["id"]) and not hasty
        with suppress(Conflict):
            await admin.resolve(self.db, op["id"], happened=happened, result=None, **PERSON)
            if hasty:
                self.misjudged.add(op["key"])
        if manner == "hasty, and at once belied":
            await self.land_all()
            await self.answer_late(number)

    async def read(self):
        self.operations = await self.db.rows(
            """select o.*, frozen,
                   (select json_agg(e order by seq) from remit.events e where operation_id = id) as events
               from remit.operations o join remit.keys using (key) where key >= $1 || ':' and key < $1 || ';'
               order by number""",
            self.team,
        )

    @invariant()
    @awaited
    async def holds(self):
        await self.read()
        self.check_effects()
        for op in self.operations:
            self.check_events(op)
            self.check_truth(op)
        self.seen.update({op["state"] for op in self.operations})
        self.seen.update("contradicted" for op in self.operations if op["contradicted"])
        self.seen.update("sent afresh" for op in self.operations if op["sendings"] > 1 and op["attempts"])
        self.seen.update("expired" for op in self.operations if op["reason"] == "The approval expired.")

    def check_effects(self):
        sent = [errand.delivery for errand in self.applied]
        assert at_most_one((each.key, each.generation) for each in sent), "a generation was applied twice"
        assert at_most_one(each.key for each in sent if each.key not in self.misjudged), "a key was applied twice"
        live = [op for op in self.operations if status_of(op["state"]) not in ("failed", "rejected")]
        assert at_most_one(op["key"] for op in live if not op["released"]), "two generations are live"
        if not self.misjudged:
            assert not any(op["released"] for op in live), "a live operation gave up its key"
            assert sum(op["payload"]["cents"] for op in live) <= CAP, "more than the cap is promised"
            assert sum(errand.payload["cents"] for errand in self.applied) <= CAP, "more than the cap was paid"

    def check_events(self, op):
        types = [event["type"] for event in op["events"]]
        assert [event["seq"] for event in op["events"]] == list(range(1, op["seq"] + 1))
        assert all(after in TRANSITIONS[before] for before, after in itertools.pairwise([None, *types]))
        reducer = Reducer()
        for event in [*reversed(op["events"]), *op["events"]]:
            reducer.apply(event)
        assert reducer.view(op["id"]).state == op["state"]

    def check_truth(self, op):
        status = status_of(op["state"])
        if op["key"] not in self.misjudged and op["settled"]:
            assert self.happened(op["id"]) == (status == "succeeded"), f"the provider disagrees with {op['state']}"
        if op["attempts"] and op["payload"]["cents"] > CLEARED:
            first, by_id = op, {each["id"]: each for each in self.operations}
            while first["sendings"] > 1:
                first = by_id[first["previous_id"]]
            assert first["id"] in self.approved, "it was sent without approval"
        for_a_person = status == "unknown" and not POLICIES[self.effect].reconciles
        assert op["settled"] or op["due_at"] or for_a_person, "nothing will ever wake it"


def at_most_one(items):
    return all(count == 1 for count in Counter(items).values())


@pytest.fixture(scope="module")
def store(remit_services):
    loop, held = asyncio.new_event_loop(), AsyncExitStack()
    try:
        url = loop.run_until_complete(held.enter_async_context(scratch_database(remit_services.database_url)))
        yield loop, loop.run_until_complete(held.enter_async_context(Database(url, pool_size=1)))
    finally:
        loop.run_until_complete(held.aclose())
        loop.close()


def test_the_invariants_hold_in_any_order_of_events(store):
    seen = Counter()
    options = settings(max_examples=100, stateful_step_count=30, suppress_health_check=list(HealthCheck))
    run_state_machine_as_test(lambda: Ledger(*store, seen), settings=options)

    explored = {*TRANSITIONS, "expired", "approve", "edit", "reject", "cancel"} - {None}
    assert explored <= set(seen), "the search no longer reaches everything that it is meant to test"


@pytest.mark.parametrize("effect", POLICIES)
@pytest.mark.parametrize("fate", ["slow", "answer lost", "worker dies"])
def test_the_invariants_hold_after_every_wait_that_follows_a_doubt(store, effect, fate):
    """A random search seldom puts just the wrong wait straight after a doubt, so each is tried."""
    for wait in (timedelta(minutes=1), timedelta(minutes=21), timedelta(hours=25)):
        machine = Ledger(*store, Counter())
        machine.begin(effect=effect, fate=fate)
        for pause in (wait, None):
            machine.holds()
            machine.sweep(wait=pause, fate="answered")
        machine.late_result(number=0, answers=True)
        machine.holds()
