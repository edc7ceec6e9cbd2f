"""Replay as a test."""

from collections.abc import Sequence

from temporalio.converter import DataConverter

from remit import encryption
from remit.agents.team import Team
from remit.files.source import FilePath
from remit.replay import replay_files


async def assert_replays(
    team: Team | Sequence[Team], *paths: FilePath, data_converter: DataConverter | None = None
) -> None:
    """Fail unless these files and folders hold at least one history, and all replay against today's code."""
    __tracebackhide__ = True
    teams = [team] if isinstance(team, Team) else team
    results = [each async for each in replay_files(teams, paths, data_converter or encryption.data_converter())]
    if not results:
        raise AssertionError(
            "There are no histories to replay. Save some with `remit replay APP --live --save FOLDER`."
        )
    if failed := [f"{result.source}: {result.problem}" for result in results if result.problem]:
        raise AssertionError("\n".join([f"{len(failed)} of {len(results)} histories did not replay.", *failed]))
