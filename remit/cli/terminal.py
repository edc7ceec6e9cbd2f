"""Printing. Text from customers and models stays text: no markup, and no control sequences."""

import json
import os
import unicodedata
from datetime import UTC, datetime
from typing import Annotated

import typer
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from remit.core.data import clip, jsonable


def _console(*, stderr: bool) -> Console:
    console = Console(markup=False, highlight=False, emoji=False, stderr=stderr)
    if not console.is_terminal and "COLUMNS" not in os.environ:
        # In a pipe or a file, a wrapped line only gets in the way of grep.
        console.width = 200
    return console


out, err = _console(stderr=False), _console(stderr=True)

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]

_REORDERING = frozenset("\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069")
_GOOD = ("answered", "done", "succeeded", "reconciled_success")
_BAD = ("failed", "reconciled_failure", "rejected", "conflict")


def plain(value: object, style: str = "") -> Text:
    def shown(c: str) -> str:
        unsafe = c in _REORDERING or (unicodedata.category(c) in ("Cc", "Cs") and c not in "\n\t")
        return ascii(c)[1:-1] if unsafe else c

    return Text("".join(map(shown, str(value))), style=style)


def brief(value: object, style: str = "", limit: int = 200) -> Text:
    """On one line, so that it cannot pass for a line of ours."""
    return plain(clip(" ".join(str(value).split()), limit), style)


def badge(status: str) -> Text:
    return plain(status.replace("_", " "), "green" if status in _GOOD else "red" if status in _BAD else "yellow")


def table(*headings: str) -> Table:
    """Its first column holds ids, which are never cut or wrapped, so that they can be copied."""
    columns = [Column(heading, overflow="fold", no_wrap=n == 0) for n, heading in enumerate(headings)]
    return Table(*columns, box=None, pad_edge=False, header_style="dim")


def when(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M:%S}Z"


def print_json(value: object) -> None:
    print(json.dumps(jsonable(value), indent=2))


def complain(message: str) -> None:
    err.print(Text("error: ", style="bold red") + plain(message), soft_wrap=True)
