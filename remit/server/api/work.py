"""Flows, and effects with no agent."""

import secrets

from fastapi import APIRouter, Response
from pydantic import Field

from remit.client.requests import request_by
from remit.core.data import Data, Json, JsonObject
from remit.errors import NotAllowed
from remit.server.access import Anyone, Identity, Sender
from remit.server.api import outcomes
from remit.server.api.paging import Page
from remit.server.hub import Shared
from remit.server.inputs import ForTenant
from remit.store import catalogs

router = APIRouter(prefix="/teams/{team}", tags=["Work"])


class OnBehalf(ForTenant):
    principal: str | None = Field(None, description="The customer whom your application has authenticated.")


class NewRun(OnBehalf):
    input: Json
    id: str | None = Field(None, description="The same id again returns the stored result, or resumes the run.")
    metadata: JsonObject | None = None


class FinishedRun(Data):
    id: str
    result: Json


class NewRequest(OnBehalf):
    arguments: JsonObject
    request_id: str | None = None
    thread_id: str | None = Field(None, description="Your own conversation. It becomes the `conversation_id`.")


def for_agents(caller: Identity, body: OnBehalf) -> tuple[str | None, str | None]:
    """The principal and the tenant for whom an agent or a flow is to work."""
    if caller.token.effects:
        raise NotAllowed("This token is narrowed to effects, and an agent or a flow could ask for others. Use another.")
    return caller.token.principal_for(body.principal), caller.token.tenant_for(body.tenant)


@router.post("/flows/{flow}/runs")
async def run_flow(hub: Shared, caller: Sender, team: str, flow: str, body: NewRun) -> FinishedRun:
    """Run a flow and wait for its result. A flow that fails gives 424."""
    principal, tenant = for_agents(caller, body)
    run_id = secrets.token_hex(8) if body.id is None else body.id
    await hub.need_worker(team)
    result = await hub.client.run(
        team, flow, body.input, id=run_id, principal=principal, tenant=tenant, metadata=body.metadata
    )
    return FinishedRun(id=run_id, result=result)


@router.get("/effects")
async def list_effects(hub: Shared, caller: Anyone, team: str) -> Page[catalogs.EffectSchema]:
    """The effects and decisions within the token's reach, as the team's newest worker or Ledger has them."""
    if (found := await catalogs.of(hub.db, team)) is None:
        await hub.need_worker(team)
        found = await catalogs.of(hub.db, team) or []
    return Page(items=[each for each in found if caller.token.has_effect(each.name)], next=None)


@router.post("/effects/{effect}/requests", **outcomes.DOCUMENTED)
async def request_effect(
    hub: Shared, caller: Sender, team: str, effect: str, body: NewRequest, strict: outcomes.Strictly = False
) -> Response:
    """Ask for an effect with no agent, through the same ledger and approvals. Gives what a model would be told."""
    principal, tenant = caller.token.principal_for(body.principal), caller.token.tenant_for(body.tenant)
    await hub.need_worker(team)
    outcome = await request_by(
        hub.client,
        caller.name,
        team,
        effect,
        body.arguments,
        principal=principal,
        request_id=body.request_id,
        tenant=tenant,
        thread_id=body.thread_id,
    )
    return outcomes.answer(outcome, strict=strict)
