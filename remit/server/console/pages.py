"""The console's pages."""

import secrets
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Response

from remit.core.reach import Reach
from remit.errors import NotFound
from remit.ledger.store import escalations, feed
from remit.reports import cost_sheet
from remit.server import reading
from remit.server.access import BroadReader, Identity, Reader
from remit.server.api.paging import Window
from remit.server.console.cards import card
from remit.server.console.charts import charts_of
from remit.server.console.rendering import render
from remit.server.hub import Hub, Shared
from remit.store import queues, story
from remit.store.story_views import RunStory

router = APIRouter()

_CARDS = 25
_ROWS = 50


@dataclass(frozen=True)
class _Frame:
    hub: Hub
    caller: Identity
    reach: Reach
    """The token's, narrowed to the tenant in the address."""
    cursor: int

    async def show(self, template: str, /, **values: object) -> Response:
        counts = await queues.counts(self.hub.db, self.caller.token)
        shared = {"me": self.caller, "cursor": self.cursor, "counts": counts, "workflow_link": self.hub.workflow_link}
        tenant = None if self.caller.token.tenant else self.reach.tenant
        return render(template, status=200, headers=None, tenant=tenant, **shared, **values)


async def _frame(hub: Shared, caller: Reader, tenant: str = "") -> _Frame:
    # The cursor is read before the page's data. An event between the two then arrives twice, and none is missed.
    return _Frame(hub, caller, caller.token.within(tenant.strip() or None), await feed.head(hub.db))


Frame = Annotated[_Frame, Depends(_frame)]


async def _queue(frame: _Frame, queue: queues.Queue, after: str) -> Response:
    db, window = frame.hub.db, Window(after or None, _CARDS)
    page = window.page(await queues.waiting(db, queue, frame.reach, after=window.after, limit=window.fetch), str)
    cards = [await card(db, frame.reach, each) for each in page.items]
    return await frame.show("queue.html", queue=queue, cards=cards, next=page.next)


@router.get("/")
async def approvals(frame: Frame, after: str = "") -> Response:
    return await _queue(frame, "approvals", after)


@router.get("/unknown")
async def unknown(frame: Frame, after: str = "") -> Response:
    return await _queue(frame, "unknown", after)


@router.get("/escalations")
async def escalated(frame: Frame, _: BroadReader, after: str = "", closed: bool = False) -> Response:
    window = Window(after or None, _CARDS)
    found = await escalations.listed(
        frame.hub.db,
        team=None,
        conversation_id=None,
        tenant=frame.reach.tenant,
        teams=frame.reach.teams,
        closed=closed,
        after=window.after,
        limit=window.fetch,
    )
    return await frame.show("escalations.html", page=window.page(found, lambda each: each.id), closed=closed)


@router.get("/ledger")
async def ledger(frame: Frame, key: str = "", state: str = "", after: str = "") -> Response:
    db, window, key = frame.hub.db, Window(after or None, _ROWS), key.strip()
    found = await reading.operations(
        db,
        frame.reach,
        key_prefix=key or None,
        state=state or None,
        newest_first=True,
        after=window.after,
        limit=window.fetch,
    )
    if not found and key.startswith("op_"):
        with suppress(NotFound):
            found = [(await reading.audit(db, frame.reach, key)).operation]
    page = window.page(found, lambda each: each.id)
    events = await feed.of(db, [each.id for each in page.items])
    return await frame.show("ledger.html", page=page, events=events, key=key, state=state)


@router.get("/operations/{id}")
async def operation(frame: Frame, id: str) -> Response:
    return await frame.show("operation.html", card=await card(frame.hub.db, frame.reach, id))


@router.get("/conversations")
async def conversations(frame: Frame, _: BroadReader, team: str = "", id: str = "", after: str = "") -> Response:
    db, window, team, id = frame.hub.db, Window(after or None, _ROWS), team.strip(), id.strip()
    teams = await frame.hub.teams(frame.reach)
    found = await story.listed(
        db, team=team or None, named=id or None, reach=frame.reach, after=window.after, limit=window.fetch
    )
    page = window.page(found, lambda each: each.id)
    return await frame.show("conversations.html", page=page, teams=teams, team=team, id=id)


def _operations(run: RunStory | None) -> Iterator[str]:
    for call in [*run.calls, *(call for turn in run.turns for call in turn.calls)] if run else ():
        yield from (each.id for each in (call.operation, *call.tickets) if each)
        yield from _operations(call.run)


@router.get("/conversations/{team}/{id:path}")
async def conversation(
    frame: Frame, _: BroadReader, team: str, id: str, before: str = "", run: str = "", start: int = 0
) -> Response:
    told = await story.story(
        frame.hub.db, team, id, tenant=frame.reach.tenant, before=before or None, run=run or None, start=start
    )
    events = await feed.of(frame.hub.db, [each for message in told.messages for each in _operations(message.run)])
    return await frame.show("conversation.html", story=told, events=events, partial=bool(before or run))


@router.get("/costs")
async def costs(
    frame: Frame, _: BroadReader, team: str = "", days: Annotated[int, Query(ge=0, le=3_660)] = 30
) -> Response:
    since = datetime.now(UTC) - timedelta(days=days) if days else None
    sheet = await cost_sheet(frame.hub.db, team=team.strip() or None, reach=frame.reach, since=since)
    teams = await frame.hub.teams(frame.reach)
    return await frame.show("costs.html", sheet=sheet, charts=charts_of(sheet), teams=teams, team=team, days=days)


@router.get("/try")
async def try_it(frame: Frame, team: str = "") -> Response:
    teams = await frame.hub.teams(frame.reach)
    team = team or next(iter(teams), "")
    return await frame.show("try.html", teams=teams, team=team, conversation=f"try-{secrets.token_hex(4)}")
