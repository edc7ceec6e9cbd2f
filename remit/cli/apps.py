"""The APP argument that several commands take."""

from typing import Annotated

import typer

from remit.apps import load, load_teams

__all__ = ["App", "load", "load_teams"]

App = Annotated[str, typer.Argument(metavar="APP", help="module:attribute or path.py:attribute, naming teams.")]
