"""Temporal and Postgres together."""

import asyncio
from pathlib import Path
from typing import Self

from remit.local.postgres import Postgres
from remit.local.temporal import Temporal


class Services:
    """Temporal and Postgres for the length of an `async with` block.

    Data is kept in `folder`, or else in temporary folders that are removed on exit. `ui` adds Temporal UI.
    """

    def __init__(self, folder: Path | None = None, *, ui: bool = False) -> None:
        self.postgres = Postgres(None if folder is None else Path(folder, "postgres"))
        self.temporal = Temporal(None if folder is None else Path(folder, "temporal"), ui=ui)

    @property
    def database_url(self) -> str:
        return self.postgres.url

    @property
    def temporal_address(self) -> str:
        return self.temporal.address

    @property
    def ui_url(self) -> str | None:
        return self.temporal.ui_url

    async def __aenter__(self) -> Self:
        try:
            async with asyncio.TaskGroup() as group:
                group.create_task(self.postgres.__aenter__())
                group.create_task(self.temporal.__aenter__())
        except BaseException as error:
            await self.__aexit__()
            if isinstance(error, BaseExceptionGroup):
                first = error.exceptions[0]
                raise first from first.__cause__
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        await asyncio.gather(self.postgres.__aexit__(), self.temporal.__aexit__())
