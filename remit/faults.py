"""Named fault points, at which `remit drill` has a worker killed."""

from collections.abc import Callable

observers: list[Callable[[str], None]] = []
"""Empty in production. Only a drill's own worker process adds to it."""


def fault_point(name: str) -> None:
    for observer in observers:
        observer(name)
