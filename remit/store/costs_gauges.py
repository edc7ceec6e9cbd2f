"""The ledger's figures for a metrics scrape."""

from remit.postgres.database import Row, Sql


async def operations(sql: Sql) -> list[Row]:
    """Reads every operation."""
    return await sql.rows("select team, effect, state, count(*) from remit.operations group by 1, 2, 3")


async def oldest(sql: Sql) -> dict[tuple[str, str], float]:
    """By team and state, the longest that an operation has been in doubt or waiting for approval, in seconds."""
    rows = await sql.rows(
        """select team, state, extract(epoch from clock_timestamp() - min(updated_at))::float8 as age
           from remit.operations
           where not settled and state in ('unknown', 'proposed') and not pending and not confirming group by 1, 2"""
    )
    return {(row["team"], row["state"]): row["age"] for row in rows}


async def unsettled(sql: Sql) -> list[Row]:
    """Only a tenant with unfinished work has rows, so the series do not grow with the number of tenants."""
    return await sql.rows(
        """select team, coalesce(tenant, ''), case when pending then 'pending' else remit.status(o) end, count(*)
           from remit.operations o where not settled group by 1, 2, 3"""
    )
