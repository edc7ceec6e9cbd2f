"""Lists, a page at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Generic, TypeVar

from fastapi import Depends, Query
from pydantic import BaseModel

T = TypeVar("T")


class Page(BaseModel, Generic[T]):
    items: list[T]
    next: str | None
    """Pass it as `after` for the next page. Null on the last."""


@dataclass(frozen=True)
class Window:
    after: str | None
    size: int

    @property
    def fetch(self) -> int:
        """One more than is shown, which tells whether another page follows."""
        return self.size + 1

    def page(self, found: Sequence[T], cursor: Callable[[T], str]) -> Page[T]:
        shown = list(found[: self.size])
        return Page(items=shown, next=cursor(shown[-1]) if len(found) > self.size else None)


async def _window(
    after: Annotated[str, Query(description="The `next` of the page before.")] = "",
    cursor: Annotated[str, Query(description="Another name for `after`.")] = "",
    limit: Annotated[int, Query(ge=1, le=1_000)] = 100,
) -> Window:
    return Window(after or cursor or None, limit)


Paged = Annotated[Window, Depends(_window)]
