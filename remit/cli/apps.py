"""The APP argument that several commands take."""

from typing import Annotated

import typer

App = Annotated[str, typer.Argument(metavar="APP", help="module:attribute or path.py:attribute, naming teams.")]
