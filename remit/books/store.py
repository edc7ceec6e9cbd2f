"""The SQL of a comparison: the ledger's side, and the pages in which a file goes to a worker and findings come back."""

from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from remit.core.data import Json
from remit.errors import Conflict
from remit.postgres.database import AsJson, Database, Row, Sql

PAGE = 1_000

Side = Literal["rows", "findings"]

# One that nothing can have come of explains no entry: the provider's is somebody else's doing.
_REACHED = """
    select o.*, coalesce(least(tried.began, happened_at), created_at) as began,
        case when settled then greatest(coalesce(happened_at, updated_at), tried.ended) else now() end as ended,
        case when reversed then (select max(at) from remit.facts where operation_id = o.id and type = 'reversed')
             when ref is not null and not overruled then updated_at end as failed_at
    from {source}, lateral (
        select min(started_at) as began, max(ended_at) as ended from remit.attempts where operation_id = o.id) tried
    where effect = $effect and kind = 'effect' and ($tenant::text is null or tenant = $tenant)
      and case when settled then attempts > 0 or state in ('succeeded', 'reconciled_success', 'reconciled_failure')
               else state = 'unknown' or remit.in_doubt(id) end"""


@dataclass(frozen=True)
class Books:
    """One effect's operations: one tenant's or, with none named, all."""

    db: Database
    effect: str
    tenant: str | None

    async def around(self, since: datetime, until: datetime) -> AsyncIterator[list[Row]]:
        """In pages, all that may have reached the provider in this time."""
        numbers = await self.db.patient().value(
            """select array(select number from remit.operations
                            where effect = $effect and ($tenant::text is null or tenant = $tenant)
                              and least(created_at, happened_at) < $until
                              and (not settled or coalesce(happened_at, updated_at) >= $since) order by number)""",
            effect=self.effect,
            tenant=self.tenant,
            since=since,
            until=until,
        )
        async for rows in self._each("bigint", "number = wanted", numbers):
            yield rows

    def with_refs(self, refs: Sequence[str]) -> AsyncIterator[list[Row]]:
        return self._each("text", 'ref = wanted collate "C"', [ref for ref in refs if "\0" not in ref])

    def under_keys(self, keys: Sequence[str]) -> AsyncIterator[list[Row]]:
        # The range takes in each tenant's name for the key.
        return self._each("text", """key >= wanted collate "C" and key < wanted collate "C" || ' '""", keys)

    async def _each(self, kind: str, condition: str, wanted: Sequence[object]) -> AsyncIterator[list[Row]]:
        # `offset 0` keeps it a look-up for each, even while the statistics still describe a table before an import.
        source = (
            f"unnest($wanted::{kind}[]) wanted, lateral (select * from remit.operations where {condition} offset 0) o"
        )
        for start in range(0, len(wanted), PAGE):
            yield await self.db.rows(
                _REACHED.format(source=source),
                wanted=wanted[start : start + PAGE],
                effect=self.effect,
                tenant=self.tenant,
            )

    async def first_at(self) -> datetime | None:
        first: datetime | None = await self.db.patient().value(
            """select min(least(created_at, happened_at)) from remit.operations
               where effect = $effect and ($tenant::text is null or tenant = $tenant)""",
            effect=self.effect,
            tenant=self.tenant,
        )
        return first

    async def has_tenants(self) -> bool:
        query = "select true from remit.operations where tenant is not null and effect = $effect limit 1"
        return bool(await self.db.patient().value(query, effect=self.effect))


async def installation(sql: Sql) -> Row:
    return await sql.one("select id::text, upgraded, clock_timestamp() as now from remit.installation")


async def write_page(sql: Sql, comparison: str, side: Side, position: int, items: Sequence[Json]) -> None:
    await sql.execute(
        """insert into remit.comparison_pages (comparison, side, position, items)
           values ($comparison, $side, $position, $items)
           on conflict (comparison, side, position) do update set items = excluded.items""",
        comparison=comparison,
        side=side,
        position=position,
        items=AsJson(items),
    )


async def read_pages(sql: Sql, comparison: str, side: Side, count: int) -> AsyncIterator[list[Json]]:
    for position in range(count):
        items = await sql.value(
            """select items from remit.comparison_pages
               where comparison = $comparison and side = $side and position = $position""",
            comparison=comparison,
            side=side,
            position=position,
        )
        if items is None:
            raise Conflict("The comparison was given up before it had finished. Run it again.")
        yield items


async def drop_pages(sql: Sql, comparison: str) -> None:
    """Also those of any comparison whose caller died."""
    await sql.execute(
        "delete from remit.comparison_pages where comparison = $comparison or created_at < now() - interval '1 day'",
        comparison=comparison,
    )
