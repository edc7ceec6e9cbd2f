"""`remit show`"""

from typing import Annotated

import typer

from remit.cli.running import run
from remit.cli.terminal import AsJson, badge, out, plain, print_json, table, when
from remit.cli.tree import Drawing, cost
from remit.client import connect
from remit.client.operator import connections_of
from remit.store.story import listed, story
from remit.store.story_views import Heading, Story


def command(
    team: str,
    conversation: Annotated[
        str | None, typer.Argument(help="A conversation or a flow's run. Left out, the team's newest are listed.")
    ] = None,
    full: Annotated[bool, typer.Option("--full", help="Add briefings, workflow ids and longer texts.")] = False,
    limit: Annotated[int, typer.Option(help="How many messages, or conversations.")] = 20,
    before: Annotated[str | None, typer.Option(help="Only those older than this one.")] = None,
    run_id: Annotated[str | None, typer.Option("--run", help="Only this agent's or flow's run.")] = None,
    start: Annotated[int, typer.Option(help="With --run: the number of steps to skip.")] = 0,
    as_json: AsJson = False,
) -> None:
    """Show a conversation as a tree: turns, delegations, effects and cost."""

    async def read() -> Story | list[Heading]:
        async with connect() as client:
            if conversation is None:
                return await listed(
                    connections_of(client).db, team=team, after=before and f"{team}/{before}", limit=limit
                )
            return await story(
                connections_of(client).db, team, conversation, before=before, limit=limit, run=run_id, start=start
            )

    found = run(read())
    if as_json:
        print_json(found)
    elif isinstance(found, Story):
        out.print(Drawing(found, full=full).tree())
    elif found:
        rows = table("conversation", "began", "messages", "last", "cost")
        for each in found:
            counts = str(each.messages), badge(each.status or ""), cost(each.usage)
            rows.add_row(plain(each.conversation_id), when(each.created_at), *counts)
        out.print(rows)
    else:
        out.print(plain(f'Team "{team}" has no conversations.'))
