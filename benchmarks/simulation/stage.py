"""A scratch database whose clock the simulation winds, and which can be emptied, backed up and restored."""

import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta

from remit.postgres.database import Database
from remit.postgres.schema import migrate
from remit.postgres.url import with_database

START = datetime(2030, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)

# In the scratch database alone, these stand in for Postgres's own. No real time leaks in, so a seed replays anywhere.
_CLOCK = f"""
    alter function pg_catalog.clock_timestamp rename to real_clock_timestamp;
    alter function pg_catalog.now rename to real_now;
    create schema sim;
    create unlogged sequence sim.ticks;
    create function sim.clock_timestamp() returns timestamptz language sql as
        $$ select timestamptz '{START}' + nextval('sim.ticks') * interval '1 microsecond' $$;
    create function sim.now() returns timestamptz language sql stable as
        $$ select timestamptz '{START}' + last_value * interval '1 microsecond' from sim.ticks $$"""
_TABLES = """
    select table_name::text as name, string_agg(quote_ident(column_name), ', ') as columns
    from information_schema.columns
    where table_schema = 'remit' and is_generated = 'NEVER' and table_name = any($names) group by table_name"""
_LEDGER = """installation keys operations events attempts tickets undone caps cap_uses cap_totals acts calls
             escalations outbox facts settlements slots paused_tenants"""


class Stage:
    def __init__(self, db: Database, owner: Database, tables: dict[str, str]) -> None:
        self.db = db
        self.now = START
        self._owner, self._tables, self._uses = owner, tables, 0

    async def overwrite(self, *statements: str) -> None:
        """With the triggers off, as a restore has them."""
        await self._owner.execute("; ".join(["set local session_replication_role = replica", *statements]))

    async def clear(self, *, upgraded: bool) -> str:
        """Returns the installation's id."""
        await self.overwrite(
            *(f"delete from remit.{name}" for name in self._tables if name != "installation"),
            f"update remit.installation set paused = false, upgraded = {upgraded}",
        )
        self._uses += 1
        if self._uses % 20 == 0:
            await self._owner.administer("vacuum " + ", ".join(f"remit.{name}" for name in self._tables))
        self.now = START
        await self.wait(timedelta(seconds=1))
        return await self.db.value("select id::text from remit.installation")

    async def wait(self, time: timedelta) -> None:
        # A little more, so that no sum of waits falls exactly on a boundary.
        self.now += time + timedelta(milliseconds=7)
        await self.db.execute("select setval('sim.ticks', $ticks)", ticks=(self.now - START) // _MICROSECOND)

    async def back_up(self) -> None:
        await self._copy("remit", "sim")

    async def restore(self) -> None:
        await self._copy("sim", "remit")

    async def _copy(self, source: str, target: str) -> None:
        await self.overwrite(
            *(
                f"""delete from {target}.{name};
                    insert into {target}.{name} ({columns}) overriding system value
                    select {columns} from {source}.{name}"""
                for name, columns in self._tables.items()
            )
        )


@asynccontextmanager
async def open_stage(server_url: str) -> AsyncIterator[Stage]:
    name = f"remit_simulation_{secrets.token_hex(6)}"
    url = with_database(server_url, name)
    async with Database(server_url, pool_size=1) as server:
        await server.administer(f"create database {name}")
        try:
            for setting in ("search_path = sim", "plan_cache_mode = force_generic_plan"):
                await server.administer(f"alter database {name} set {setting}")
            async with Database(url, pool_size=1) as db, Database(url, pool_size=1) as owner:
                await owner.execute(_CLOCK)
                await migrate(owner)
                tables = {row["name"]: row["columns"] for row in await owner.rows(_TABLES, names=_LEDGER.split())}
                for table in reversed(_LEDGER.split()):
                    # Unlogged, so that no commit waits for the disk.
                    await owner.execute(
                        f"""alter table remit.{table} set unlogged;
                            create unlogged table sim.{table} as table remit.{table} with no data"""
                    )
                yield Stage(db, owner, tables)
        finally:
            await server.administer(f"drop database {name} with (force)")
