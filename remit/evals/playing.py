"""Taking a team through the steps of one case, once."""

import asyncio
import json
import secrets
import time
from contextlib import suppress

from remit.activities.runtime import Runtime
from remit.cases import Act, Case
from remit.client import Client
from remit.client.operator import connections_of
from remit.core import ids
from remit.core.data import JsonObject
from remit.errors import FlowFailed, RemitError
from remit.ledger.records import Operation
from remit.ledger.store import queries
from remit.protocol.results import Reply
from remit.protocol.steps import Scope
from remit.store import conversations, trials
from remit.testing import acts

_SETTLING_SECONDS = 30
_POLL_SECONDS = 0.05
_MOST_OPERATIONS = 100_000
_WAITING = ("unknown", "awaiting_approval", "awaiting_confirmation")


class Play:
    def __init__(self, client: Client, rt: Runtime, case: Case, *, live: bool) -> None:
        self._client, self._db, self._case, self._live = client, connections_of(client).db, case, live
        self._team, self._id = rt.team.name, secrets.token_hex(8)
        self._announces = rt.team.announce_outcomes and bool(case.messages)
        self._announced = 0
        self._name = ids.flow_run_name(case.flow, self._id) if case.flow else self._id
        # A direct request has no conversation, so it is lent one to name its ledger.
        self._scope = Scope(
            run_id=f"request:{self._team}", conversation_id=self._name, principal=case.principal, tenant=case.tenant
        )
        self.conversation, self.prefix = rt.conversation(self._scope), rt.key_prefix(self._scope)
        self.replies: list[Reply] = []
        self.outcomes: list[JsonObject] = []
        self.problems: list[str] = []

    async def run(self) -> None:
        case = self._case
        if case.flow:
            return await self._flow_with_acts(case.flow)
        for position, step in enumerate((*case.messages, *case.requests, *case.then)):
            if isinstance(step, Act):
                if not await self._act(step):
                    break
            elif isinstance(step, str):
                self.replies.append(
                    await self._client.send(
                        self._team,
                        self._name,
                        step,
                        principal=case.principal,
                        tenant=case.tenant,
                        metadata=case.metadata,
                    )
                )
            else:
                asking = acts.ask(self._client, self._team, step, self._scope, f"{self._id}-{position}")
                self.outcomes.append(await asking)
        return None

    async def cancel(self) -> None:
        with suppress(RemitError):
            await self._client.cancel(self._team, self._name, tenant=self._case.tenant)

    async def _act(self, act: Act) -> bool:
        """The next step comes only when this one has had its effect, or trials would differ by a race."""
        found = self._bare(await self.at_rest(settling=act.verb == "settle"))
        if not (chosen := acts.targets(act, found)):
            self.problems.append(acts.missed(act, found))
            return False
        await acts.perform(self._client, act, chosen)
        await self.at_rest(settling=True)
        return True

    async def _flow_with_acts(self, flow: str) -> None:
        """A flow may be waiting for the act, so each is done as soon as it has something to act on."""
        running = asyncio.create_task(self._flow(flow))
        try:
            for act in self._case.then:
                while not (running.done() or (chosen := acts.targets(act, self._bare(await self._operations())))):
                    await asyncio.wait([running], timeout=_POLL_SECONDS)
                if not running.done():
                    await acts.perform(self._client, act, chosen)
                elif not await self._act(act):
                    break
            self.replies.append(await running)
        finally:
            running.cancel()
            await asyncio.gather(running, return_exceptions=True)

    async def _flow(self, flow: str) -> Reply:
        case = self._case
        try:
            output = await self._client.run(
                self._team,
                flow,
                case.input,
                id=self._id,
                principal=case.principal,
                tenant=case.tenant,
                metadata=case.metadata,
            )
        except FlowFailed as error:
            stored = await conversations.reply_to(self._db, self.conversation, "run")
            return Reply.model_validate(stored) if stored else Reply(status="failed", text=str(error))
        text = output if isinstance(output, str) else json.dumps(output, ensure_ascii=False)
        return Reply(status="answered", text=text, output=output)

    async def at_rest(self, *, settling: bool = False) -> list[Operation]:
        """The trial's operations, once no worker can move them and every late outcome has been announced.

        An agent may answer before a send has ended. With `settling`, the case will speak for the provider, so a real
        provider's pending effect is not waited for.
        """
        until = time.monotonic() + _SETTLING_SECONDS
        while True:
            found = await self._operations()
            stuck = [op for op in found if op.status in _WAITING or (op.pending and (settling or self._stood_in(op)))]
            behind = {name for op in stuck for name in (op.key, op.decision_id) if name}
            moving = [op for op in found if op.status == "in_progress" and not behind & {op.key, op.id, op.decision_id}]
            if not (moving or await self._announcing()) or time.monotonic() > until:
                return found
            await asyncio.sleep(_POLL_SECONDS)

    async def _announcing(self) -> bool:
        if not self._announces:
            return False
        if await trials.announcing(self._db, self.conversation):
            return True
        said = await trials.announced(self._db, self.conversation)
        self.replies += map(Reply.model_validate, said[self._announced :])
        self._announced = len(said)
        return False

    async def _operations(self) -> list[Operation]:
        return await queries.listed(self._db, key_prefix=self.prefix, limit=_MOST_OPERATIONS)

    def _stood_in(self, op: Operation) -> bool:
        return not self._live or op.effect in self._case.stand_ins

    def _bare(self, operations: list[Operation]) -> list[Operation]:
        return [op.model_copy(update={"key": op.key.removeprefix(self.prefix)}) for op in operations]
