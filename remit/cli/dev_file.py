"""The file through which other commands find a running `remit dev`, and telling when it has outlived it."""

import fcntl
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from dotenv import dotenv_values

from remit.core.settings import DEV_FILE, environment
from remit.errors import Conflict, InvalidInput, RemitError

_LOCK = "REMIT_DEV_LOCK"


@contextmanager
def claimed() -> Iterator[Path]:
    """The folder for this `remit dev`'s data. The system frees the lock however the process ends."""
    folder = DEV_FILE.parent.absolute()
    try:
        folder.mkdir(mode=0o700, exist_ok=True)
        (folder / ".gitignore").write_text("*\n")
        lock = (folder / "dev.lock").open("a")
    except OSError as error:
        raise InvalidInput(f"Cannot write to {folder} ({error.strerror}). Run this in a folder of yours.") from None
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Conflict("`remit dev` is already running in this folder. Stop it, or use another folder.") from None
        DEV_FILE.unlink(missing_ok=True)
        try:
            yield folder
        finally:
            (folder / DEV_FILE.name).unlink(missing_ok=True)


def publish(folder: Path, settings: Mapping[str, str]) -> None:
    draft = folder / "dev.draft"
    draft.unlink(missing_ok=True)
    values = {**settings, _LOCK: str(folder / "dev.lock")}
    with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w", encoding="utf-8") as file:
        for name, value in values.items():
            escaped = value.replace("\\", "\\\\").replace("'", "\\'")
            file.write(f"{name}='{escaped}'\n")
    draft.replace(folder / DEV_FILE.name)


def left_behind() -> str | None:
    """What to tell someone whose settings came from a `remit dev` that was killed."""
    with suppress(OSError, KeyError, RemitError):
        env = environment()
        stale = Path(env[_LOCK]).with_name(DEV_FILE.name)
        with open(env[_LOCK]) as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        if dotenv_values(stale).items() <= env.items():
            return f"The `remit dev` that wrote {stale} is no longer running. Start it again, or delete that file."
    return None
