"""`remit worker`"""

import os

from remit import telemetry
from remit.agents.team import Team
from remit.apps import load_teams
from remit.cli.apps import App
from remit.cli.running import run, stop_requested, working
from remit.core.settings import Settings, environment
from remit.postgres import schema
from remit.postgres.database import Database
from remit.temporal import connect_temporal, has_worker
from remit.worker import Plugin


def command(app: App) -> None:
    """Serve the teams in APP until SIGTERM or Ctrl-C."""
    # The teams' own code should find a running `remit dev` too.
    os.environ.update(environment())
    run(_serve(load_teams(app)))


async def _serve(teams: list[Team]) -> None:
    settings = Settings.load()
    async with Database(settings.database_url, pool_size=1) as db:
        await schema.check(db)
    temporal = await connect_temporal()
    # A wrong namespace or credential fails here in one line, before the SDK has logged it at length.
    await has_worker(temporal, teams[0].name)
    with stop_requested() as stop:
        async with (
            telemetry.from_settings(None, database_url=settings.database_url) as observers,
            working(temporal, {team: [Plugin(team), *observers] for team in teams}, settings),
        ):
            await stop.wait()
