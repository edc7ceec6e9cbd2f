"""The connection pool, transactions, and LISTEN."""

import asyncio
import functools
import json
import re
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager
from typing import Any, Concatenate, ParamSpec, TypeAlias, TypeVar
from urllib.parse import urlsplit

import asyncpg

from remit.core.data import well_formed
from remit.errors import InvalidInput, Unavailable
from remit.faults import fault_point

P = ParamSpec("P")
T = TypeVar("T")
Row: TypeAlias = asyncpg.Record
UniqueViolation: TypeAlias = asyncpg.UniqueViolationError

_UNREACHABLE = (
    OSError,
    asyncpg.PostgresConnectionError,
    asyncpg.OperatorInterventionError,
    asyncpg.InsufficientResourcesError,
    asyncpg.InvalidAuthorizationSpecificationError,
    asyncpg.InvalidCatalogNameError,
    asyncpg.ObjectNotInPrerequisiteStateError,
    asyncpg.ReadOnlySQLTransactionError,
)
_DEADLOCK_RETRIES = 5
_NAMED = re.compile(r"\$([a-z_]\w*)")


class AsJson:
    """A parameter for a `json` column that may be a bare string."""

    def __init__(self, value: object) -> None:
        self.value = value


def _encode(value: object) -> str:
    return json.dumps(value.value if isinstance(value, AsJson) else value, separators=(",", ":"))


def _storable(arguments: tuple[object, ...]) -> list[object]:
    return [well_formed(a).replace("\x00", "\ufffd") if isinstance(a, str) else a for a in arguments]


async def _set_up(connection: Any) -> None:
    await connection.set_type_codec("json", encoder=_encode, decoder=json.loads, schema="pg_catalog")


async def _no_reset(connection: Any) -> None:
    """Remit leaves no session state behind, so asyncpg's reset would be a wasted round trip on every release."""


@functools.lru_cache(maxsize=1_024)
def _numbered(query: str) -> tuple[str, tuple[str, ...]]:
    names = tuple(dict.fromkeys(_NAMED.findall(query)))
    return _NAMED.sub(lambda found: f"${names.index(found[1]) + 1}", query), names


def _bound(query: str, arguments: tuple[object, ...], named: Mapping[str, object]) -> tuple[str, tuple[object, ...]]:
    if not named:
        return query, arguments
    numbered, names = _numbered(query)
    if arguments or named.keys() != set(names):
        raise TypeError(f"The statement takes {sorted(names)} by name, and was given {sorted(named)}.")
    return numbered, tuple(named[name] for name in names)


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
    def __init__(self, connection: Any) -> None:
        self._connection = connection

    async def _run(self, method: str, query: str, arguments: tuple[object, ...]) -> Any:
        return await getattr(self._connection, method)(query, *_storable(arguments))

    @asynccontextmanager
    async def savepoint(self) -> AsyncIterator[None]:
        """An exception undoes only what was done inside, and the transaction can go on."""
        async with self._connection.transaction():
            yield


class Database(Sql):
    """Connects on first use."""

    def __init__(self, url: str | None, *, pool_size: int = 10) -> None:
        self.url = url
        self._size = pool_size
        self._pool: Any = None
        self._opening = asyncio.Lock()

    async def __aenter__(self) -> "Database":
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        pool, self._pool = self._pool, None
        if pool is not None:
            try:
                await asyncio.wait_for(pool.close(), 5)
            except (TimeoutError, *_UNREACHABLE):
                pool.terminate()

    @functools.cached_property
    def _place(self) -> str:
        """The address without its password."""
        if not self.url:
            raise InvalidInput("No database is set. Set DATABASE_URL, or start `remit dev` in this folder.")
        try:
            parts = urlsplit(self.url)
            valid = parts.scheme in ("postgres", "postgresql") and ("," in parts.netloc or parts.port != 0)
        except ValueError:
            valid = False
        if not valid:
            raise InvalidInput("DATABASE_URL is not a Postgres URL. Use postgresql://user:password@host:5432/name.")
        return parts.netloc.rpartition("@")[2] + parts.path

    @contextmanager
    def _explained(self) -> Iterator[None]:
        place = self._place
        try:
            yield
        except (asyncpg.UndefinedTableError, asyncpg.InvalidSchemaNameError) as error:
            if "remit" not in str(error):
                raise
            raise Unavailable("The database does not have Remit's tables. Run `remit migrate`.") from None
        except (*_UNREACHABLE, asyncpg.InterfaceError) as error:
            if isinstance(error, asyncpg.InterfaceError) and not any(w in str(error) for w in ("closed", "released")):
                raise
            cause = str(error).splitlines()[0] if str(error) else type(error).__name__
            raise Unavailable(f"Cannot reach Postgres at {place} ({cause}). Start it, or check DATABASE_URL.") from None

    async def _opened(self) -> Any:
        async with self._opening:
            if self._pool is None:
                self._pool = await asyncpg.create_pool(
                    self.url, min_size=0, max_size=self._size, init=_set_up, reset=_no_reset, timeout=10
                )
        return self._pool

    async def _run(self, method: str, query: str, arguments: tuple[object, ...]) -> Any:
        with self._explained():
            return await getattr(self._pool or await self._opened(), method)(query, *_storable(arguments))

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[Transaction]:
        with self._explained():
            async with (self._pool or await self._opened()).acquire() as connection, connection.transaction():
                yield Transaction(connection)

    async def notify(self, channel: str, payload: str = "") -> None:
        await self.execute("select pg_notify($1, $2)", channel, payload)


def transaction(
    name: str,
) -> Callable[
    [Callable[Concatenate[Transaction, P], Awaitable[T]]], Callable[Concatenate[Database, P], Coroutine[Any, Any, T]]
]:
    """Run a function in one transaction, with a fault point on each side of the commit."""

    def wrap(
        body: Callable[Concatenate[Transaction, P], Awaitable[T]],
    ) -> Callable[Concatenate[Database, P], Coroutine[Any, Any, T]]:
        async def once(db: Database, /, *args: P.args, **kwargs: P.kwargs) -> T:
            async with db.transaction() as tx:
                result = await body(tx, *args, **kwargs)
                fault_point(f"{name}.before_commit")
            fault_point(f"{name}.after_commit")
            return result

        @functools.wraps(body)
        async def run(db: Database, /, *args: P.args, **kwargs: P.kwargs) -> T:
            for _ in range(_DEADLOCK_RETRIES):
                try:
                    return await once(db, *args, **kwargs)
                except asyncpg.DeadlockDetectedError:
                    continue
            return await once(db, *args, **kwargs)

        return run

    return wrap


class Listener:
    """One connection for all of a process's LISTENs: a pooled one would lose them. Notifications are only hints."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._connection: Any = None
        self._lock = asyncio.Lock()
        self._wanted: set[tuple[str, Any]] = set()

    async def revive(self) -> None:
        """Connect, or connect again after a restart of Postgres."""
        async with self._lock:
            if self._connection is None or self._connection.is_closed():
                with self._db._explained():
                    self._connection = await asyncpg.connect(self._db.url, timeout=10)
                    for channel, callback in list(self._wanted):
                        await self._connection.add_listener(channel, callback)

    @asynccontextmanager
    async def listen(self, channel: str, receive: Callable[[str], object]) -> AsyncIterator[None]:
        wanted = (channel, lambda _connection, _pid, _channel, payload: receive(payload))
        await self.revive()
        self._wanted.add(wanted)
        try:
            async with self._lock:
                with self._db._explained():
                    await self._connection.add_listener(*wanted)
            yield
        finally:
            self._wanted.discard(wanted)
            async with self._lock:
                try:
                    await self._connection.remove_listener(*wanted)
                except (*_UNREACHABLE, asyncpg.InterfaceError):
                    self._connection.terminate()

    def close(self) -> None:
        if self._connection is not None:
            self._connection.terminate()
