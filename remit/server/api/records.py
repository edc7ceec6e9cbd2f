"""Escalations, conversations and costs."""

from dataclasses import replace
from datetime import datetime
from typing import Annotated, Literal

from fastapi import APIRouter, Query

from remit.ledger.records import Escalation
from remit.ledger.store import escalations
from remit.reports import CostSheet, cost_sheet
from remit.server import reading
from remit.server.access import BroadDecider, BroadReader
from remit.server.api.operations import Reasoned
from remit.server.api.paging import Page, Paged
from remit.server.hub import Shared
from remit.server.inputs import TenantQuery, zoned
from remit.store import story
from remit.store.story_views import Heading, Story

router = APIRouter(tags=["Records"])


@router.get("/escalations")
async def list_escalations(
    hub: Shared,
    caller: BroadReader,
    window: Paged,
    team: str = "",
    conversation_id: str = "",
    tenant: TenantQuery = "",
    state: Literal["open", "closed", "all"] = "open",
) -> Page[Escalation]:
    found = await escalations.listed(
        hub.db,
        tenant=caller.token.tenant_for(tenant or None),
        teams=caller.token.teams,
        team=team or None,
        conversation_id=conversation_id or None,
        closed=None if state == "all" else state == "closed",
        after=window.after,
        limit=window.fetch,
    )
    return window.page(found, lambda escalation: escalation.id)


@router.post("/escalations/{id}/close")
async def close_escalation(hub: Shared, caller: BroadDecider, id: str, body: Reasoned) -> Escalation:
    await reading.escalation(hub.db, caller.token, id)
    return await hub.client.close_escalation(id, by=caller.name, reason=body.reason)


@router.get("/conversations")
async def list_conversations(
    hub: Shared, caller: BroadReader, window: Paged, team: str = "", tenant: TenantQuery = ""
) -> Page[Heading]:
    """Chats and flow runs, newest first."""
    # The store gives 1,000 at most, and one of them is needed to tell whether more follow.
    window = replace(window, size=min(window.size, 999))
    reach = caller.token.within(tenant or None)
    found = await story.listed(hub.db, team=team or None, reach=reach, after=window.after, limit=window.fetch)
    return window.page(found, lambda heading: heading.id)


@router.get("/teams/{team}/conversations/{id:path}")
async def get_conversation(
    hub: Shared,
    caller: BroadReader,
    team: str,
    id: str,
    tenant: TenantQuery = "",
    before: Annotated[str, Query(description="The `earlier` of the page before.")] = "",
    limit: Annotated[int, Query(ge=1, le=200)] = 20,
    run: Annotated[str, Query(description="Only the tree from this run down.")] = "",
    start: Annotated[int, Query(ge=0, description="That run's `more`.")] = 0,
) -> Story:
    """The newest messages, each with its turns, delegations, effects and cost. A flow run's id is `FLOW:ID`."""
    owner = caller.token.tenant_for(tenant or None)
    return await story.story(
        hub.db, team, id, tenant=owner, before=before or None, limit=limit, run=run or None, start=start
    )


@router.get("/costs")
async def get_costs(
    hub: Shared,
    caller: BroadReader,
    team: str = "",
    tenant: TenantQuery = "",
    since: datetime | None = None,
    until: datetime | None = None,
) -> CostSheet:
    """What `remit costs --json` prints. A time with no zone is UTC."""
    reach = caller.token.within(tenant or None)
    return await cost_sheet(hub.db, team=team or None, reach=reach, since=zoned(since), until=zoned(until))
