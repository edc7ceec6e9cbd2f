"""Printing. Text from customers and models stays text: no markup, and no control sequences."""

import json
import unicodedata
from typing import Annotated

import typer
from rich.console import Console
from rich.text import Text

from remit.agents.data import jsonable

out = Console(markup=False, highlight=False, emoji=False)
err = Console(markup=False, highlight=False, emoji=False, stderr=True)

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]

_REORDERING = frozenset("\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069")


def plain(value: object, style: str = "") -> Text:
    def shown(c: str) -> str:
        unsafe = c in _REORDERING or (unicodedata.category(c) in ("Cc", "Cs") and c not in "\n\t")
        return ascii(c)[1:-1] if unsafe else c

    return Text("".join(map(shown, str(value))), style=style)


def print_json(value: object) -> None:
    print(json.dumps(jsonable(value), indent=2))


def complain(message: str) -> None:
    err.print(Text("error: ", style="bold red") + plain(message), soft_wrap=True)
