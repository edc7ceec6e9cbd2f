"""A progress bar on a terminal. A log has no bar, so it gets a line for each tenth."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from remit.cli.terminal import err


class Bar:
    def __init__(self, shown: Progress, name: str, total: int | None) -> None:
        self._shown, self._name = shown, name
        self._task = shown.add_task("", total=total)
        self._done, self._total, self._tenths = 0, total, 0

    def update(self, done: int, total: int | None) -> None:
        self._done, self._total = done, total
        self._shown.update(self._task, completed=done, total=total)
        if total and self._shown.disable and self._tenths < done * 10 // total:
            self._tenths = done * 10 // total
            err.print(f"{self._name}: {done:,}/{total:,}")

    def advance(self, count: int) -> None:
        self.update(self._done + count, self._total)

    def finish(self) -> None:
        self._shown.update(self._task, completed=self._total or 1, total=self._total or 1)


@contextmanager
def progress(name: str, total: int | None) -> Iterator[Bar]:
    columns = (TextColumn(name, markup=False), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    with Progress(*columns, console=err, disable=not err.is_terminal) as shown:
        bar = Bar(shown, name, total)
        yield bar
        bar.finish()
