"""Migrations: numbered SQL files, applied once each, in the schema `remit`."""

import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.resources import files

import asyncpg

from remit.errors import Conflict, NotAllowed, Unavailable
from remit.postgres.database import Database, Sql
from remit.postgres.url import with_database

_LOCK = 0x72656D6974


def migrations() -> list[tuple[int, str, str]]:
    found = (files("remit.postgres") / "migrations").iterdir()
    return sorted((int(f.name[:3]), f.name, f.read_text("utf-8")) for f in found if f.name.endswith(".sql"))


async def _version(sql: Sql) -> int:
    # pg_tables and not to_regclass, whose cache can miss what another migrator committed while we waited.
    if not await sql.value("select true from pg_tables where schemaname = 'remit' and tablename = 'migrations'"):
        return 0
    version: int = await sql.value("select coalesce(max(version), 0) from remit.migrations")
    if version > (known := migrations()[-1][0]):
        raise Conflict(
            f"The database has schema version {version}, newer than this Remit knows ({known}). Upgrade Remit."
        )
    return version


async def migrate(db: Database) -> list[str]:
    """Apply what is missing, all or nothing, and return the names. Any number of processes may do this at once."""
    try:
        async with db.patient().transaction() as tx:
            await tx.execute("select pg_advisory_xact_lock($1)", _LOCK)
            version = await _version(tx)
            if not version:
                if not await tx.value("select true from pg_namespace where nspname = 'remit'"):
                    await tx.execute("create schema remit")
                await tx.execute(
                    "create table remit.migrations (version integer primary key, at timestamptz not null default now())"
                )
            missing = [migration for migration in migrations() if migration[0] > version]
            for number, name, text in missing:
                await _apply(tx, name, text)
                await tx.execute("insert into remit.migrations values ($1)", number)
    except asyncpg.InsufficientPrivilegeError as error:
        raise NotAllowed(f"Cannot migrate ({error}). Use a role that may create or owns the schema remit.") from None
    return [name for _, name, _ in missing]


async def _apply(sql: Sql, name: str, text: str) -> None:
    try:
        await sql.execute(text)
    except (asyncpg.InsufficientPrivilegeError, asyncpg.PostgresConnectionError, asyncpg.OperatorInterventionError):
        raise
    except asyncpg.PostgresError as error:
        cause = str(error).partition("\n")[0]
        raise Conflict(f"{name} failed ({cause}), and nothing was changed. Put that right and migrate again.") from None


async def check(db: Database) -> None:
    if await _version(db) < migrations()[-1][0]:
        raise Unavailable("The database does not have this version of Remit's tables. Run `remit migrate`.")


@asynccontextmanager
async def scratch_database(server_url: str) -> AsyncIterator[str]:
    """A new, migrated database on the same server, dropped afterwards."""
    name = f"remit_scratch_{secrets.token_hex(6)}"
    url = with_database(server_url, name)
    async with Database(server_url, pool_size=1) as server:
        await server.administer(f"create database {name}")
        try:
            async with Database(url, pool_size=1) as db:
                await migrate(db)
            yield url
        finally:
            await server.administer(f"drop database {name} with (force)")
