"""`remit replay`"""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from remit.agents.team import Team
from remit.apps import load_teams
from remit.cli.apps import App
from remit.cli.terminal import AsJson, badge, brief, err, out, print_json, table
from remit.errors import InvalidInput, NotFound

if TYPE_CHECKING:
    from remit.replay import Replayed

_LIMIT = 500


def command(
    app: App,
    paths: Annotated[
        list[Path] | None, typer.Argument(metavar="[FILES or FOLDERS]...", help="Histories as JSON.")
    ] = None,
    live: Annotated[bool, typer.Option("--live", help="Fetch the teams' histories from Temporal.")] = False,
    query: Annotated[str | None, typer.Option(help="With --live: a Temporal list filter.")] = None,
    limit: Annotated[int | None, typer.Option(min=1, help=f"With --live: at most this many ({_LIMIT}).")] = None,
    save: Annotated[Path | None, typer.Option(metavar="FOLDER", help="With --live: keep them as files.")] = None,
    as_json: AsJson = False,
) -> None:
    """Check that saved or live workflow histories still replay against the code in APP."""
    from remit.cli.running import run

    if not live and (query or limit or save):
        raise InvalidInput("--query, --limit and --save are for live histories. Add --live.")
    if not live and not paths:
        raise InvalidInput("There is nothing to check. Name files or folders of histories, or add --live.")
    # Each failure is in the table. The SDK would add a traceback.
    logging.getLogger("temporalio").setLevel(logging.CRITICAL)
    results = run(_check(load_teams(app), paths or [], (limit or _LIMIT) if live else 0, query, save))
    failed = [result for result in results if result.problem]
    if as_json:
        print_json({"checked": len(results), "failed": len(failed), "histories": results})
    else:
        _show(results, failed)
    if failed:
        raise typer.Exit(1)


async def _check(
    teams: list[Team], paths: list[Path], limit: int, query: str | None, folder: Path | None
) -> list["Replayed"]:
    from remit import replay
    from remit.encryption import data_converter
    from remit.temporal import connect_temporal

    converter = data_converter()
    for path in paths:
        if not any(replay.files_in([path])):
            raise NotFound(f'There are no .json files in "{path}". Save some there with --live --save.')
    results = [result async for result in replay.replay_files(teams, paths, converter)]
    if limit:
        temporal, fetched = await connect_temporal(), 0
        async for run_id, history in replay.live_histories(temporal, teams, query=query, limit=limit):
            fetched += 1
            if folder:
                replay.save(history, run_id, folder)
            results.append(await replay.replay(teams, history, run_id, converter))
        if not fetched:
            raise NotFound(
                f'No workflow of these teams was found in the namespace "{temporal.namespace}". '
                f"Check TEMPORAL_NAMESPACE{' and --query' if query else ''}."
            )
        if fetched == limit:
            err.print(f"Stopped at {limit:,} live histories. There may be more: raise --limit.")
    return results


def _show(results: list["Replayed"], failed: list["Replayed"]) -> None:
    rows = table("Result", "Type", "Events", "Workflow")
    for result in results:
        status = badge("failed" if result.problem else "succeeded")
        rows.add_row(
            status, brief(result.workflow_type), f"{result.events:,}", brief(result.workflow_id or result.source)
        )
    out.print(rows)
    for result in failed:
        out.print(brief(f"{result.source}: {result.problem}", limit=1_500), soft_wrap=True)
    out.print(f"{len(results) - len(failed):,} of {len(results):,} replayed.")
