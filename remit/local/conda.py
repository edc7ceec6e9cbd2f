"""Install a program from conda-forge into the user's cache. It needs no root, Docker or conda."""

import os
import shutil
import stat
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, cast

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from remit.errors import Unavailable
from remit.local.accounts import is_root, open_to_all
from remit.local.locks import acquire, lock_file

if TYPE_CHECKING:
    from rattler.install import InstallerReporter

PATIENCE = 30 * 60


def cache_folder() -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute()
    # Root's home is closed to the user who will run Postgres.
    if is_root() and not (cache.exists() and open_to_all(cache)):
        cache = Path("/var/cache")
    return cache / "remit"


async def install(package: str, versions: str, *, name: str, title: str) -> Path:
    """Install the package unless it is there already, and return the folder of its programs."""
    cache = cache_folder()
    prefix = cache / name
    # Programs have their prefix written into them, so they cannot be installed aside and then moved into place.
    finished = prefix / ".finished"
    if finished.exists():
        return prefix / "bin"
    try:
        cache.mkdir(parents=True, exist_ok=True)
        with lock_file(cache / "install.lock") as lock:
            if not await acquire(lock, within=PATIENCE):
                raise TimeoutError(f"another process is still installing into {cache}")
            if not finished.exists():
                shutil.rmtree(prefix, ignore_errors=True)
                await _download(f"{package} {versions}", prefix, title)
                if is_root():
                    _let_all_read(cache, prefix, *prefix.rglob("*"))
                finished.touch()
    except Exception as error:  # The installer's errors share no base class.
        cause = " ".join(str(error).split())[:300]
        raise Unavailable(
            f"Could not install {title} from conda-forge into {cache} ({cause}). "
            f"Check the network and that folder, or install {title} yourself and put it on the PATH."
        ) from error
    return prefix / "bin"


async def _download(spec: str, prefix: Path, title: str) -> None:
    # Imported late: it is slow to load, and needed once per machine.
    import rattler

    columns = TextColumn("{task.description}"), BarColumn(), TaskProgressColumn()
    with (
        Progress(*columns, console=Console(stderr=True), redirect_stdout=False) as progress,
        tempfile.TemporaryDirectory(dir=prefix.parent, prefix="download-", ignore_cleanup_errors=True) as downloads,
    ):
        progress.add_task(f"Installing {title} (first run only)", total=None)
        records = await rattler.solve(
            ["conda-forge"],
            [spec],
            gateway=rattler.Gateway(cache_dir=Path(downloads, "index")),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        size = sum(record.size or 0 for record in records)
        progress.update(progress.task_ids[0], total=size)
        await rattler.install(
            records,
            prefix,
            cache_dir=Path(downloads, "packages"),
            execute_link_scripts=False,
            show_progress=False,
            reporter=cast("InstallerReporter", _Reporter(progress)),
        )
        progress.update(progress.task_ids[0], completed=size)


class _Reporter:
    """Moves the bar as bytes arrive, and ignores the installer's other events."""

    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._received: dict[int, int] = {}

    def on_populate_cache_start(self, operation: int, package_name: str) -> int:
        return operation

    def on_download_start(self, cache_entry: int) -> int:
        return cache_entry

    def on_download_progress(self, download_idx: int, progress: int, total: int | None) -> None:
        self._received[download_idx] = progress
        self._progress.update(self._progress.task_ids[0], completed=sum(self._received.values()))

    def __getattr__(self, event: str) -> object:
        return lambda *_: 0


def _let_all_read(*paths: Path) -> None:
    """Undo a strict umask, which would keep the programs from the user who runs Postgres."""
    for path in paths:
        mode = path.lstat().st_mode
        if not stat.S_ISLNK(mode):
            path.chmod(mode | (0o055 if mode & stat.S_IXUSR else 0o044))
