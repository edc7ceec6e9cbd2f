"""`remit init`"""

import shlex
from importlib.resources import files
from pathlib import Path
from typing import Annotated

import typer

from remit.cli.terminal import AsJson, out, plain, print_json
from remit.errors import Conflict, InvalidInput


def command(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="It is made if missing.")], as_json: AsJson = False
) -> None:
    """Start a project: a team, a test and an eval case. It overwrites nothing."""
    # Named so that no tool takes a template for a module, a test or its own settings.
    texts = {
        each.name.removesuffix(".template").replace("dot-", "."): each.read_text("utf-8")
        for each in sorted((files("remit.cli") / "project").iterdir(), key=lambda each: each.name)
    }
    try:
        if taken := [name for name in texts if (folder / name).exists() or (folder / name).is_symlink()]:
            raise Conflict(f"{folder} already has {', '.join(taken)}. Nothing was written: choose another folder.")
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in texts.items():
            with (folder / name).open("x", encoding="utf-8") as file:
                file.write(text)
    except OSError as error:
        raise InvalidInput(f"Cannot write a project in {folder} ({error.strerror}). Choose another folder.") from None
    if as_json:
        print_json({"folder": folder.absolute(), "files": list(texts)})
        return
    out.print(plain(f"Wrote {', '.join(texts)}. Next:\n"))
    out.print(plain(f"  cd {shlex.quote(str(folder))}\n  remit dev team:team"), soft_wrap=True)
