"""`remit show`"""

from typing import Annotated

import typer

from remit.cli.running import run
from remit.cli.terminal import AsJson, badge, out, plain, print_json, table, when
from remit.cli.tree import Drawing, cost
from remit.client import connect
from remit.client.operator import connections_of
from remit.core import ids
from remit.core.reach import EVERYTHING
from remit.store.story import listed, story
from remit.store.story_views import Heading, Story


def command(
    team: str,
    conversation: Annotated[
        str | None, typer.Argument(help="A conversation or a flow's run. Left out, the team's newest are listed.")
    ] = None,
    tenant: Annotated[str | None, typer.Option(help="Whose conversation it is, or whose to list.")] = None,
    full: Annotated[bool, typer.Option("--full", help="Add briefings, workflow ids and longer texts.")] = False,
    limit: Annotated[int, typer.Option(help="How many messages, or conversations.")] = 20,
    before: Annotated[str | None, typer.Option(help="Only those older than this one: ID, or TEAM@TENANT/ID.")] = None,
    run_id: Annotated[str | None, typer.Option("--run", help="Only this agent's or flow's run.")] = None,
    start: Annotated[int, typer.Option(help="With --run: the number of steps to skip.")] = 0,
    as_json: AsJson = False,
) -> None:
    """Show a conversation as a tree: turns, delegations, effects and cost."""

    reach = EVERYTHING.within(tenant)

    async def read() -> Story | list[Heading]:
        async with connect() as client:
            db = connections_of(client).db
            if conversation is not None:
                return await story(
                    db, team, conversation, tenant=tenant, before=before, limit=limit, run=run_id, start=start
                )
            # In a list of all tenants, the last one shown is named by its whole id.
            whole = before is None or before.startswith(f"{team}@")
            after = before if whole else ids.conversation_key(team, before or "", tenant)
            return await listed(db, team=team, reach=reach, after=after, limit=limit)

    found = run(read())
    if as_json:
        print_json(found)
    elif isinstance(found, Story):
        out.print(Drawing(found, full=full).tree())
    elif found:
        mixed = tenant is None and any(each.tenant for each in found)
        rows = table("conversation", *["tenant"] * mixed, "began", "messages", "last", "cost")
        for each in found:
            counts = str(each.messages), badge(each.status or ""), cost(each.usage)
            rows.add_row(
                plain(each.conversation_id), *[plain(each.tenant or "")] * mixed, when(each.created_at), *counts
            )
        out.print(rows)
    else:
        out.print(plain(f'Team "{team}" has no conversations{f" for {tenant}" if tenant else ""}.'))
