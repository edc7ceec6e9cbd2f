"""`remit eval`: accuracy beside cost and latency."""

import sys
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich.progress import MofNCompleteColumn, Progress
from rich.table import Table

from remit.agents.team import Team
from remit.apps import load, load_teams
from remit.cli.apps import App
from remit.cli.terminal import AsJson, complain, err, out, plain, print_json
from remit.errors import InvalidInput, Unavailable

if TYPE_CHECKING:
    from remit.cases import Case
    from remit.evals import Evaluation

_EXIT_CODES = {"passed": 0, "failed": 1, "inconclusive": 3}
_SHOWN_CASES = 20


def _option(help: str, metavar: str | None = None, panel: str | None = None) -> Any:
    return typer.Option(help=help, metavar=metavar, rich_help_panel=panel, show_default=True)


def _flag(name: str, help: str, panel: str | None = None) -> Any:
    return typer.Option(name, help=help, rich_help_panel=panel)


def command(
    app: App,
    cases: Annotated[Path | None, typer.Argument(help="Unset, cases.yaml beside APP.", show_default=False)] = None,
    team: Annotated[str | None, _option("Which team, if APP names several.", "NAME")] = None,
    trials: Annotated[int, _option("Runs of each case.")] = 3,
    concurrency: Annotated[int, _option("Trials at a time.")] = 8,
    threshold: Annotated[str | None, _option("Exit with 1 below this pass rate: 0.9 or 90%.", "SHARE")] = None,
    timeout: Annotated[int, typer.Option(min=1, max=86_400, help="Seconds for one trial.")] = 600,
    live_effects: Annotated[bool, _flag("--live-effects", "Really send effects, once in every trial.")] = False,
    script: Annotated[str | None, _option("Answer from this script, with no model.", "MODULE:NAME")] = None,
    single_agent: Annotated[bool, _flag("--single-agent", "The team collapsed into one agent.", "Compare")] = False,
    swap: Annotated[list[str] | None, _option("One agent on another model.", "AGENT=MODEL", "Compare")] = None,
    one_reviewer: Annotated[list[str] | None, _option("This reviewer alone on its panels.", "AGENT", "Compare")] = None,
    against: Annotated[list[str] | None, _option("Another team.", "APP", "Compare")] = None,
    volume: Annotated[int | None, _option("Conversations a month.", None, "Compare")] = None,
    error_cost: Annotated[str | None, _option("What a wrong one costs: 5usd or 8min.", "COST", "Compare")] = None,
    html: Annotated[Path | None, _option("Write a report with charts.", "FILE")] = None,
    as_json: AsJson = False,
) -> None:
    """Run cases on scratch servers, and report accuracy beside cost and latency."""
    from remit import evals
    from remit.cases import read_cases
    from remit.cli.running import run

    teams = load_teams(app)
    path = cases or _beside(app)
    read = read_cases(path)
    # A case's Python check may sit beside its file.
    sys.path.append(str(path.resolve().parent))
    chosen = _chosen(teams, team, read, app)
    variants = {"single agent": evals.single_agent(chosen)} if single_agent else {}
    for each in swap or ():
        agent, _, model = (part.strip() for part in each.partition("="))
        if not model:
            raise InvalidInput(f'--swap is "{each}". Write AGENT=MODEL, as in billing=gpt-6-luna.')
        variants[f"{agent} on {model}"] = evals.with_model(chosen, agent, model)
    variants |= {f"only {name}": evals.one_reviewer(chosen, name) for name in one_reviewer or ()}
    for spec in against or ():
        others = load_teams(spec)
        variants[spec] = others[0] if len(others) == 1 else _chosen(others, chosen.name, read, spec)
    if html and (html.is_dir() or not html.resolve().parent.is_dir()):
        raise InvalidInput(f'Cannot write the report to "{html}". Name a file in a folder that exists.')
    steps: Any = script and load(script, default="script")
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    try:
        with Progress(*columns, console=err, transient=True, disable=not err.is_terminal) as bar:
            task = bar.add_task("Trials", total=None)
            evaluation = run(
                evals.evaluate(
                    chosen,
                    read,
                    trials=trials,
                    concurrency=concurrency,
                    threshold=None if threshold is None else _share(threshold),
                    against=variants,
                    volume=volume,
                    error_cost=error_cost,
                    live_effects=live_effects,
                    timeout=timedelta(seconds=timeout),
                    script=steps,
                    progress=lambda done, total: bar.update(task, completed=done, total=total),
                )
            )
    except Unavailable as error:
        complain(str(error))
        raise typer.Exit(_EXIT_CODES["inconclusive"]) from None
    (print_json if as_json else _show)(evaluation)
    if html:
        try:
            html.write_text(evaluation.html(), encoding="utf-8")
        except OSError as error:
            raise InvalidInput(f'Cannot write the report to "{html}" ({error.strerror}). Name another file.') from None
        err.print(plain(f"Wrote {html}"), soft_wrap=True)
    raise typer.Exit(_EXIT_CODES[evaluation.verdict])


def _beside(app: str) -> Path:
    place = app.rpartition(":")[0] or app
    folder = Path(place if place.endswith(".py") else sys.modules[place].__file__ or place).parent
    if not (folder / "cases.yaml").is_file():
        raise InvalidInput(f'There is no "{folder / "cases.yaml"}". Write one, or name a file: remit eval {app} CASES.')
    return folder / "cases.yaml"


def _chosen(teams: list[Team], name: str | None, cases: "list[Case]", app: str) -> Team:
    by_name = {team.name: team for team in teams}
    wanted = {name} if name else set(by_name) if len(teams) == 1 else {case.team for case in cases}
    if len(wanted) != 1 or (only := wanted.pop()) not in by_name:
        raise InvalidInput(f'Choose a team of "{app}" with --team. It has: {", ".join(by_name)}.')
    return by_name[only]


def _share(text: str) -> float:
    try:
        return float(text.strip().removesuffix("%")) / (100 if text.strip().endswith("%") else 1)
    except ValueError:
        raise InvalidInput(f'The threshold is "{text}". Write it as 0.9 or 90%.') from None


def _show(evaluation: "Evaluation") -> None:
    from remit.evals import summary

    for score in evaluation.scores:
        missed = [case for case in score.cases if case.problems]
        for case in missed[:_SHOWN_CASES]:
            title = f"{score.name}, {case.name}: {case.passed} of {case.graded} passed"
            out.print(plain(title, "bold red"), soft_wrap=True)
            for problem in case.problems[:3]:
                out.print(plain(f"  {problem}"), soft_wrap=True)
        if len(missed) > _SHOWN_CASES:
            out.print(f"And {len(missed) - _SHOWN_CASES:,} more cases. --json and --html list them all.")
        if missed:
            out.print()
    table = Table("", box=None, pad_edge=False)
    for score in evaluation.scores:
        table.add_column(plain(score.name), justify="right", overflow="fold")
    for row in summary.rows(evaluation):
        table.add_row(*map(plain, row))
    out.print(table)
    for note in evaluation.notes:
        out.print(plain(f"\n{note}", "yellow"), soft_wrap=True)
    for comparison in evaluation.comparisons:
        out.print(plain(f"\n{comparison.sentence}"), soft_wrap=True)
    if verdict := summary.verdict(evaluation):
        out.print(plain(f"\n{verdict}", "bold green" if evaluation.verdict == "passed" else "bold red"), soft_wrap=True)
