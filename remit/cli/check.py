"""`remit check`"""

from collections.abc import Sequence
from typing import Annotated

import typer
from rich.table import Table
from rich.tree import Tree

from remit.agents.team import Team
from remit.apps import load_teams
from remit.cli.apps import App
from remit.cli.terminal import AsJson, err, out, plain, print_json
from remit.lint.checks import Finding, findings, prompt_sizes
from remit.lint.graph import Node, graph, mermaid


def command(
    app: App,
    as_mermaid: Annotated[bool, typer.Option("--mermaid", help="Print the graph alone, as Mermaid.")] = False,
    strict: Annotated[bool, typer.Option("--strict", help="Exit with 1 if there is a warning.")] = False,
    as_json: AsJson = False,
) -> None:
    """Print a team's graph and prompt sizes, and warn of likely mistakes. It needs no server and no model."""
    teams = load_teams(app)
    found = {team: findings(team, beside=teams) for team in teams}
    if as_json:
        print_json({"teams": [_data(team, warnings) for team, warnings in found.items()]})
    elif as_mermaid:
        print(mermaid(list(found)))
    for team, warnings in () if as_json else found.items():
        if not as_mermaid:
            _print(team)
        for warning in warnings:
            line = plain(f"warning [{warning.code}] ", "bold yellow") + plain(warning.message, "not bold default")
            (err if as_mermaid else out).print(line, soft_wrap=True)
        if not warnings and not as_mermaid:
            out.print("No warnings.", style="green")
    if strict and any(found.values()):
        raise typer.Exit(1)


def _data(team: Team, warnings: list[Finding]) -> dict[str, object]:
    return {
        "name": team.name,
        "graph": graph(team),
        "mermaid": mermaid([team]),
        "prompts": prompt_sizes(team),
        "warnings": warnings,
    }


def _grown(tree: Tree, nodes: Sequence[Node]) -> Tree:
    for node in nodes:
        _grown(tree.add(plain(node.label)), node.uses)
    return tree


def _print(team: Team) -> None:
    out.print(_grown(Tree(plain(f"Team {team.name}", "bold")), graph(team)), "")
    table = Table("Fixed prompt", box=None, pad_edge=False)
    for heading in ("System chars", "Tool chars", "Tokens (estimate)"):
        table.add_column(heading, justify="right")
    for size in prompt_sizes(team):
        table.add_row(size.agent, *(f"{count:,}" for count in (size.system_chars, size.tools_chars, size.tokens)))
    if table.rows:
        out.print(table, "")
