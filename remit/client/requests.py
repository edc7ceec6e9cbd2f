"""Asking a worker for an effect with no agent."""

import json
import secrets
from collections.abc import Collection, Mapping

from temporalio.common import WorkflowIDConflictPolicy

from remit.client.connections import Connections
from remit.client.operator import Operator, check_groups, check_person, check_reason
from remit.core import crossing, ids, limits
from remit.core.data import JsonObject, digest, pack
from remit.core.signature import check_name
from remit.errors import Conflict, InvalidInput, NotAllowed
from remit.ledger.outcomes import Outcome
from remit.ledger.payloads import changes_in
from remit.ledger.records import Edit
from remit.protocol.steps import CallResult, RequestStep, Scope
from remit.temporal import watching


class Requests(Operator):
    async def request(
        self,
        team: str,
        effect: str,
        arguments: Mapping[str, object],
        *,
        principal: str | None = None,
        request_id: str | None = None,
    ) -> Outcome:
        """Ask for an effect with no agent, through the same ledger. A conflict is a status, not an exception."""
        asked = secrets.token_hex(12) if request_id is None else limits.check_id("request_id", request_id)
        scope = Scope(run_id=f"request:{team}", principal=limits.check_principal(principal))
        return await request_as(self._connections, team, effect, _arguments(arguments), scope, asked)

    async def edit(
        self,
        operation_id: str,
        changes: Mapping[str, object],
        *,
        by: str,
        payload_hash: str,
        groups: Collection[str] = (),
        reason: str | None = None,
    ) -> Outcome:
        """Replace a waiting operation with one whose payload has these changes, through every check again."""
        edit = Edit(
            operation_id=operation_id,
            payload_hash=payload_hash,
            by=check_person(by),
            groups=check_groups(groups),
            reason=check_reason(reason),
        )
        old = (await self.audit(operation_id)).operation
        if old.state != "proposed" or old.payload_hash != payload_hash:
            why = "has another payload hash" if old.state == "proposed" else f"is already {old.state}"
            raise Conflict(f"Operation {operation_id} {why}. Read it again before editing.")
        if old.decision_id:
            raise NotAllowed(f"Operation {operation_id} is a ticket. Edit its decision, {old.decision_id}, instead.")
        payload = old.payload | _arguments(changes)
        changed = list(changes_in(old.payload, payload))
        editable = old.gate.editable if old.gate else False
        if fixed := [name for name in changed if editable is not True and name not in (editable or ())]:
            raise NotAllowed(f'"{fixed[0]}" of {operation_id} cannot be edited. Approve it as it is, or reject it.')
        if not changed:
            raise InvalidInput("The edit changes nothing. Approve the operation instead.")
        scope = Scope(
            run_id=f"request:{old.team}",
            principal=old.principal,
            conversation_id=old.conversation_id,
            agent=old.agent or "",
        )
        return await request_as(self._connections, old.team, old.effect, payload, scope, secrets.token_hex(12), edit)


async def request_as(
    connections: Connections,
    team: str,
    effect: str,
    arguments: JsonObject,
    scope: Scope,
    asked: str,
    edit: Edit | None = None,
) -> Outcome:
    call_id = digest(check_name("a team", team), check_name("an effect", effect), arguments, scope.principal, asked)[
        :24
    ]
    step = RequestStep(id=call_id, scope=scope, effect=effect, arguments=arguments, edit=edit)
    temporal, workflow_id = await connections.temporal(), f"request:{team}/{effect}-{call_id}"
    async with watching(temporal, workflow_id):
        result = await temporal.execute_workflow(
            "Request",
            pack(step),
            id=workflow_id,
            task_queue=ids.task_queue(team),
            id_conflict_policy=WorkflowIDConflictPolicy.USE_EXISTING,
            static_summary=effect,
        )
    return Outcome(json.loads(CallResult.model_validate(result).text or ""))


def _arguments(given: Mapping[str, object]) -> JsonObject:
    arguments = crossing.as_input("arguments", given, limits.ARGUMENT_CHARS)
    if not isinstance(arguments, dict):
        raise InvalidInput('The arguments must be a mapping, such as {"order_id": "ORD-7"}.')
    return arguments
