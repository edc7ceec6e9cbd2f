"""`remit drill`."""

import sys
from datetime import timedelta
from pathlib import Path
from typing import Annotated

import typer
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from remit.cli.apps import App
from remit.cli.terminal import AsJson, err, out, plain, print_json
from remit.errors import NotAllowed

_WARNING = "A drill runs your team's real effect code, dozens of times for each case. Use it on sandbox providers only."
_DAY = 24 * 3600


def command(
    app: App,
    cases: Annotated[
        Path | None, typer.Argument(metavar="[CASES]", help="The cases. Default: cases.yaml beside APP.")
    ] = None,
    sandbox: Annotated[
        str | None,
        typer.Option(
            metavar="MODULE:FUNCTION",
            help="Sets up providers for each run, and reads their record. Default: `sandbox` in APP's module.",
        ),
    ] = None,
    script: Annotated[
        str | None, typer.Option(metavar="MODULE:NAME", help="Answer from this script, with no model.")
    ] = None,
    case: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Only these cases. * is any text.")] = None,
    at: Annotated[list[str] | None, typer.Option(metavar="POINT", help="Only these points, such as 'send.*'.")] = None,
    jobs: Annotated[int, typer.Option(help="Runs at once.")] = 16,
    timeout: Annotated[int, typer.Option(min=1, max=_DAY, help="Seconds for each message or request to settle.")] = 180,
    settles_after: Annotated[
        int, typer.Option(min=0, max=_DAY, help="Cap each effect's settles_after, in seconds.")
    ] = 5,
    yes: Annotated[bool, typer.Option("--yes", help="Confirm that every provider is a sandbox.")] = False,
    as_json: AsJson = False,
) -> None:
    """Crash the team's own cases at every fault point and count the effects.

    It runs real effect code many times over: use it on sandbox providers only. It has a Temporal and a Postgres of its
    own. It exits with 1 if an effect was duplicated or lost, or if nothing could be drilled.
    """
    if yes:
        err.print(_WARNING, soft_wrap=True)
    elif not sys.stdin.isatty():
        raise NotAllowed(f"{_WARNING} Pass --yes to confirm that none is live.")
    else:
        typer.confirm(f"{_WARNING}\nIs every provider a sandbox?", abort=True, err=True)

    from remit.cli.running import run
    from remit.drill import drill

    columns = TextColumn("Runs"), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    with Progress(*columns, console=err, transient=True, redirect_stdout=False, disable=not err.is_terminal) as bar:
        task = bar.add_task("", total=None)

        def progress(done: int, total: int) -> None:
            bar.update(task, completed=done, total=total)
            if not err.is_terminal and done and done % 10 == 0:
                err.print(f"{done} of {total} runs")

        result = run(
            drill(
                app,
                cases,
                sandbox=sandbox,
                script=script,
                only=case or (),
                at=at or (),
                jobs=jobs,
                timeout=timedelta(seconds=timeout),
                settles_after=timedelta(seconds=settles_after),
                progress=progress,
            )
        )
    if as_json:
        print_json(result)
    else:
        out.print(plain(result), soft_wrap=True)
    if not result.ok:
        raise typer.Exit(1)
