"""Statements, transactions and LISTEN. Every wait has a bound, and one that trips is `Unavailable`."""

import asyncio
import copy
import functools
import re
import time
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Mapping
from contextlib import asynccontextmanager, suppress
from typing import Any, Concatenate, ParamSpec, TypeAlias, TypeVar

import asyncpg

from remit.core.data import well_formed
from remit.errors import RemitError
from remit.faults import fault_point
from remit.postgres.connections import AsJson as AsJson
from remit.postgres.connections import Server, milliseconds
from remit.postgres.options import FOREVER, Bounds
from remit.postgres.pool import Loan, Pool

P = ParamSpec("P")
T = TypeVar("T")
Row: TypeAlias = asyncpg.Record
UniqueViolation: TypeAlias = asyncpg.UniqueViolationError

_NAMED = re.compile(r"\$([a-z_]\w*)")
_USUAL_BOUNDS = Bounds()
_PATIENT_IDLE_FACTOR = 6


def _storable(arguments: tuple[object, ...]) -> list[object]:
    return [
        well_formed(a).replace("\x00", "\ufffd") if isinstance(a, str) and not a.isprintable() else a for a in arguments
    ]


@functools.lru_cache(maxsize=1_024)
def _numbered(query: str) -> tuple[str, Mapping[str, int]]:
    names = {name: number for number, name in enumerate(dict.fromkeys(_NAMED.findall(query)), 1)}
    return _NAMED.sub(lambda found: f"${names[found[1]]}", query), names


def _bound(query: str, arguments: tuple[object, ...], named: Mapping[str, object]) -> tuple[str, tuple[object, ...]]:
    if not named:
        return query, arguments
    numbered, names = _numbered(query)
    if arguments or named.keys() != names.keys():
        raise TypeError(f"The statement takes {sorted(names)} by name, and was given {sorted(named)}.")
    return numbered, tuple(map(named.__getitem__, names))


class Sql(ABC):
    """Somewhere to run statements: the pool, or one transaction. A keyword argument fills its `$name`."""

    @abstractmethod
    async def _run(self, method: str, query: str, arguments: tuple[object, ...]) -> Any: ...

    async def rows(self, query: str, /, *arguments: object, **named: object) -> list[Row]:
        rows: list[Row] = await self._run("fetch", *_bound(query, arguments, named))
        return rows

    async def row(self, query: str, /, *arguments: object, **named: object) -> Row | None:
        row: Row | None = await self._run("fetchrow", *_bound(query, arguments, named))
        return row

    async def one(self, query: str, /, *arguments: object, **named: object) -> Row:
        (row,) = await self.rows(query, *arguments, **named)
        return row

    async def value(self, query: str, /, *arguments: object, **named: object) -> Any:
        return await self._run("fetchval", *_bound(query, arguments, named))

    async def execute(self, query: str, /, *arguments: object, **named: object) -> None:
        await self._run("execute", *_bound(query, arguments, named))


class Transaction(Sql):
    def __init__(self, loan: Loan) -> None:
        self._loan = loan

    async def _run(self, method: str, query: str, arguments: tuple[object, ...]) -> Any:
        return await self._loan.run(method, query, *_storable(arguments))

    @asynccontextmanager
    async def savepoint(self) -> AsyncIterator[None]:
        """An exception undoes only what was done inside, and the transaction can go on."""
        await self.execute("savepoint part")
        try:
            yield
        except BaseException:
            await self._loan.undo("rollback to savepoint part; release savepoint part")
            raise
        await self.execute("release savepoint part")


class Database(Sql):
    """Connects on first use. Statements and transactions run at READ COMMITTED, and their commits are durable."""

    def __init__(self, url: str | None, *, pool_size: int = 10, bounds: Bounds = _USUAL_BOUNDS) -> None:
        self.url = url
        self._patient = False
        # A list, so that a patient copy shares the pool whichever of the two is used first.
        self._made: list[Pool] = []
        self._size, self._bounds = pool_size, bounds

    async def __aenter__(self) -> "Database":
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        for pool in self._made:
            await pool.close()

    @property
    def _pool(self) -> Pool:
        if not self._made:
            self._made.append(Pool(Server(self.url, self._bounds), self._size))
        return self._made[0]

    @property
    def server(self) -> Server:
        return self._pool.server

    def patient(self) -> "Database":
        """The same connections, for work that grows with the data: its statements have no time limit."""
        other = copy.copy(self)
        other._patient = True
        return other

    @property
    def _statement_seconds(self) -> float:
        return FOREVER if self._patient else self.server.bounds.statement

    async def _run(self, method: str, query: str, arguments: tuple[object, ...]) -> Any:
        server = self.server

        async def once(loan: Loan, lock_seconds: float) -> Any:
            # Only a transaction can carry settings other than the session's.
            if self._patient or server.options.shared_sessions or lock_seconds != server.bounds.lock_try:
                async with self._transaction(loan, "read committed", lock_seconds):
                    return await loan.run(method, query, *_storable(arguments))
            return await loan.run(method, query, *_storable(arguments))

        with server.explained():
            return await self._pool.until_unlocked(once, self._statement_seconds)

    async def atomically(self, body: Callable[[Transaction], Awaitable[T]]) -> T:
        """Run `body` in a transaction. If it meets a held lock it is rolled back, and run again from the start."""

        async def once(loan: Loan, lock_seconds: float) -> T:
            async with self._transaction(loan, "read committed", lock_seconds) as tx:
                return await body(tx)

        with self.server.explained():
            return await self._pool.until_unlocked(once, self._statement_seconds)

    @asynccontextmanager
    async def transaction(self, *, snapshot: bool = False) -> AsyncIterator[Transaction]:
        """A block cannot be run again, so it keeps its connection while it waits for a lock: prefer `@transaction`.

        With `snapshot` it only reads, and every statement sees the same data. If patient, it waits out any lock.
        """
        bounds = self.server.bounds
        mode = "repeatable read, read only" if snapshot else "read committed"
        # Short of the statement's bound, so that the error names the lock.
        lock_seconds = FOREVER if self._patient else min(bounds.wait, bounds.statement * 0.75)
        with self.server.explained():
            async with (
                self._pool.lend(self._statement_seconds, time.monotonic() + bounds.wait) as loan,
                self._transaction(loan, mode, lock_seconds) as tx,
            ):
                yield tx

    @asynccontextmanager
    async def _transaction(self, loan: Loan, mode: str, lock_seconds: float) -> AsyncIterator[Transaction]:
        server = self.server
        # All in one message, so it costs no more round trips than a bare BEGIN.
        begin = [f"begin isolation level {mode}"]
        if server.options.shared_sessions:
            begin.append(server.settings(local=True))
        begin.append(f"set local lock_timeout = {milliseconds(lock_seconds)}")
        if self._patient:
            idle = milliseconds(server.bounds.idle * _PATIENT_IDLE_FACTOR)
            begin.append(f"set local statement_timeout = 0; set local idle_in_transaction_session_timeout = {idle}")
        try:
            await loan.run("execute", "; ".join(begin))
            yield Transaction(loan)
            outcome = await loan.run("execute", "commit")
        except BaseException:
            await loan.undo("rollback")
            raise
        # Postgres answers the COMMIT of a failed transaction with ROLLBACK, and no error.
        if outcome != "COMMIT":
            raise RuntimeError("A statement's error was caught outside a savepoint, so nothing was committed.")

    async def administer(self, statement: str) -> None:
        """Run what no transaction may hold, such as `create database`, with no time limit."""
        connection = await self.server.connect()
        try:
            with self.server.explained():
                if not self.server.options.shared_sessions:
                    await connection.execute("set statement_timeout = 0; set lock_timeout = 0")
                await connection.execute(statement)
        finally:
            connection.terminate()

    async def notify(self, channel: str, payload: str = "") -> None:
        await self.execute("select pg_notify($1, $2)", channel, payload)


def transaction(
    name: str,
) -> Callable[
    [Callable[Concatenate[Transaction, P], Awaitable[T]]], Callable[Concatenate[Database, P], Coroutine[Any, Any, T]]
]:
    """Run a function as `Database.atomically` does, with a fault point on each side of the commit."""

    def wrap(
        body: Callable[Concatenate[Transaction, P], Awaitable[T]],
    ) -> Callable[Concatenate[Database, P], Coroutine[Any, Any, T]]:
        @functools.wraps(body)
        async def run(db: Database, /, *args: P.args, **kwargs: P.kwargs) -> T:
            async def once(tx: Transaction) -> T:
                result = await body(tx, *args, **kwargs)
                fault_point(f"{name}.before_commit")
                return result

            result = await db.atomically(once)
            fault_point(f"{name}.after_commit")
            return result

        return run

    return wrap


class Listener:
    """One connection for all of a process's LISTENs: a pooled one would lose them. Notifications are only hints.

    While anyone listens it checks the connection, and replaces one that has closed or fallen silent.
    """

    def __init__(self, db: Database) -> None:
        self._db = db
        self._connection: Any = None
        self._lock = asyncio.Lock()
        self._wanted: set[tuple[str, Any]] = set()
        self._checking: asyncio.Task[None] | None = None

    async def revive(self) -> None:
        """Connect now, if there is no connection."""
        async with self._lock:
            await self._connect()

    @asynccontextmanager
    async def listen(self, channel: str, receive: Callable[[str], object]) -> AsyncIterator[None]:
        wanted = (channel, lambda _connection, _pid, _channel, payload: receive(payload))
        try:
            async with self._lock:
                self._wanted.add(wanted)
                if not await self._answers(lambda: self._connection.add_listener(*wanted)):
                    await self._connect()
            if self._checking is None or self._checking.done():
                self._checking = asyncio.create_task(self._check())
            yield
        finally:
            self._wanted.discard(wanted)
            async with self._lock:
                await self._answers(lambda: self._connection.remove_listener(*wanted))

    def close(self) -> None:
        if self._checking is not None:
            self._checking.cancel()
        self._hang_up()

    async def _check(self) -> None:
        while self._wanted:
            await asyncio.sleep(self._db.server.bounds.answer)
            async with self._lock:
                if self._wanted and not await self._answers(lambda: self._connection.execute("select")):
                    with suppress(RemitError):
                        await self._connect()

    async def _connect(self) -> None:
        if self._connection is None or self._connection.is_closed():
            server = self._db.server
            self._connection = await server.connect()
            try:
                with server.explained():
                    for wanted in list(self._wanted):
                        async with asyncio.timeout(server.bounds.answer):
                            await self._connection.add_listener(*wanted)
            except BaseException:
                # Kept open, it would pass every check while missing some of the channels.
                self._hang_up()
                raise

    async def _answers(self, ask: Callable[[], Awaitable[object]]) -> bool:
        """Whether the connection is open and answers in time. If not, it is dropped."""
        if self._connection is None or self._connection.is_closed():
            return False
        with suppress(OSError, asyncpg.PostgresError, asyncpg.InterfaceError, asyncpg.InternalClientError):
            async with asyncio.timeout(self._db.server.bounds.answer):
                await ask()
            return True
        self._hang_up()
        return False

    def _hang_up(self) -> None:
        if self._connection is not None:
            self._connection.terminate()
