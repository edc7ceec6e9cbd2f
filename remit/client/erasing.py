"""Erasure, batch by batch, in Postgres and then in Temporal."""

import asyncio
from datetime import timedelta

from temporalio.api.common.v1 import WorkflowExecution
from temporalio.api.workflowservice.v1 import DeleteWorkflowExecutionRequest
from temporalio.client import Client
from temporalio.service import RPCError, RPCStatusCode

from remit.core import ids, limits
from remit.core.data import Data
from remit.core.signature import check_name
from remit.errors import Conflict, InvalidInput, NotFound
from remit.postgres.database import Database, Row
from remit.store import erasure
from remit.temporal import explained

_BATCH = 100
_AT_ONCE = 8
_OLDEST = timedelta(days=365_000)


class Erasure(Data):
    """What an erasure did or, in a dry run, would do."""

    erased: int
    """Conversations and flow runs. One with nothing new since its last erasure is not counted."""
    skipped: list[str]
    """Those in progress, as TEAM/ID or TEAM@TENANT/ID."""
    histories: int
    """Workflow runs that Temporal agreed to delete."""


async def choose(
    db: Database,
    team: str | None,
    conversation_id: str | None,
    principal: str | None,
    older_than: timedelta | None,
    *,
    tenant: str | None = None,
    histories: bool,
    force: bool,
) -> erasure.Choice:
    if conversation_id is None and principal is None and older_than is None:
        raise InvalidInput("Say what to erase: a team's conversation, a principal, or an age.")
    if older_than is not None and not (isinstance(older_than, timedelta) and timedelta(0) < older_than < _OLDEST):
        raise InvalidInput("The age must be a timedelta above zero and under 1,000 years.")
    team, key = None if team is None else check_name("a team", team), None
    tenant, principal = limits.check_tenant(tenant), limits.check_principal(principal)
    if principal and not tenant and not conversation_id and await erasure.only_with_tenants(db, team, principal):
        raise InvalidInput(f'Every conversation of "{principal}" belongs to a tenant. Say which tenant you mean.')
    if conversation_id is not None:
        if team is None:
            raise InvalidInput("A conversation id is unique only within its team. Give the team too.")
        key = ids.conversation_key(team, limits.check_id("conversation id", conversation_id), tenant)
        if not await erasure.exists(db, key):
            raise NotFound(f'There is no conversation "{key}". Check the team, tenant and id; a flow run is FLOW:ID.')
    return erasure.Choice(
        team=team,
        key=key,
        principal=principal,
        tenant=tenant,
        before=await erasure.ago(db, older_than) if older_than else None,
        histories=histories,
        force=force,
    )


async def erase(
    db: Database, temporal: Client | None, choice: erasure.Choice, *, by: str, reason: str, dry_run: bool
) -> Erasure:
    """Each batch commits by itself, so an erasure that is cut short goes on from there when it is run again."""
    count, deleted, after = 0, 0, ""
    skipped: list[str] = []
    while keys := await erasure.chosen(db, choice, after, _BATCH):
        after = keys[-1]
        if dry_run:
            busy = set() if choice.force else await erasure.in_progress(db, keys)
            count += len(keys) - len(busy)
        else:
            erased, busy = await erasure.erase(db, choice, keys, by=by, reason=reason)
            count += len(erased)
            if temporal:
                for row in erased:
                    deleted += await _delete_histories(temporal, row)
                    await erasure.histories_deleted(db, row)
        skipped += sorted(busy)
    if choice.key and skipped:
        raise Conflict(
            f'"{choice.key}" has an unanswered message or an unsettled operation. Wait, cancel it, or use force.'
        )
    return Erasure(erased=count, skipped=skipped, histories=deleted)


def _quoted(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"


async def _delete_histories(temporal: Client, conversation: Row) -> int:
    key = conversation["id"]
    below = ids.message_run(conversation["team"], conversation["name"], "", conversation["tenant"])
    query = f"WorkflowId = {_quoted(key)} OR WorkflowId STARTS_WITH {_quoted(below)}"
    slots = asyncio.Semaphore(_AT_ONCE)

    async def delete(workflow_id: str, run_id: str) -> bool:
        execution = WorkflowExecution(workflow_id=workflow_id, run_id=run_id)
        async with slots:
            try:
                await temporal.workflow_service.delete_workflow_execution(
                    DeleteWorkflowExecutionRequest(namespace=temporal.namespace, workflow_execution=execution),
                    retry=True,
                )
            except RPCError as error:
                if error.status != RPCStatusCode.NOT_FOUND:
                    raise
                return False
        return True

    with explained():
        # The conversation "a/b" begins as the children of "a" do, but has no parent. Some stores ignore case.
        runs = {
            (found.id, found.run_id)
            async for found in temporal.list_workflows(query)
            if found.id == key or (found.parent_id and found.id.startswith(below))
        }
        # Temporal's list lags by a moment. An empty run id means the newest run.
        runs |= {(known, "") for known in {key, *conversation["children"]} - {listed for listed, _ in runs}}
        return sum(await asyncio.gather(*(delete(*run) for run in runs)))
