"""Find the Temporal and Postgres programs on this machine, or else install them."""

import asyncio
import os
import re
import shutil
import subprocess
from pathlib import Path

from remit.local.accounts import is_root, open_to_all
from remit.local.conda import install

OLDEST_POSTGRES = 15
# Older development servers lack update-with-start, or keep it behind a setting.
OLDEST_TEMPORAL = (1, 28)
NO_UPDATE_CHECK = {"TEMPORAL_VERSION_CHECK_DISABLED": "1"}

# Where Debian, Red Hat and Homebrew keep the server's programs, off the PATH.
POSTGRES_HOMES = (
    "usr/lib/postgresql/*/bin",
    "usr/pgsql-*/bin",
    "opt/homebrew/opt/postgresql*/bin",
    "usr/local/opt/postgresql*/bin",
)


async def find_temporal() -> Path:
    found = shutil.which("temporal")
    if found and await _version(Path(found), r"\(Server (\d+)\.(\d+)") >= OLDEST_TEMPORAL:
        return Path(found).absolute()
    return await install("temporalio-cli", ">=1.4,<2", name="temporal", title="Temporal") / "temporal"


async def find_postgres(major: int | None) -> Path:
    """The folder of a whole Postgres installation. Existing data can only be read by its own `major` version."""
    on_path = [Path(folder, "postgres").resolve().parent for folder in os.get_exec_path() if _has(folder, "postgres")]
    elsewhere = [folder for home in POSTGRES_HOMES for folder in sorted(Path("/").glob(home), reverse=True)]
    for folder in dict.fromkeys(on_path + elsewhere):
        # A wrapper or a client-only package has some of these programs and not the others.
        if not _has(folder, "postgres", "initdb", "psql", "pg_dump") or (is_root() and not open_to_all(folder)):
            continue
        version = await _version(folder / "postgres", r"\(PostgreSQL\) (\d+)")
        if version == (major,) or (major is None and version >= (OLDEST_POSTGRES,)):
            return folder
    major = major or 17
    return await install("postgresql", f"{major}.*", name=f"postgres-{major}", title="Postgres")


def _has(folder: Path | str, *programs: str) -> bool:
    return all(shutil.which(Path(folder, program).absolute()) for program in programs)


async def _version(program: Path, pattern: str) -> tuple[int, ...]:
    """The program's version, or an empty tuple if it is broken or is some other program of the same name."""
    try:
        result = await asyncio.to_thread(
            subprocess.run,
            [str(program), "--version"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            env=os.environ | NO_UPDATE_CHECK,
            timeout=30,
        )
    except (OSError, subprocess.TimeoutExpired):
        return ()
    match = re.search(pattern, result.stdout)
    return tuple(map(int, match.groups())) if match else ()
