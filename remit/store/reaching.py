"""A token's reach, as SQL."""

from collections.abc import Collection
from typing import Any

from remit.core.reach import Reach
from remit.postgres.database import Sql

_CONDITIONS = {
    "tenant": "tenant = $tenant",
    "teams": "team = any($teams)",
    "effects": "effect = any($effects)",
    "principal": "principal = $principal",
}


def within(reach: Reach) -> tuple[str, dict[str, Any]]:
    """A condition and its parameters. Only operations have every column: see `Reach.operations_only`."""
    given = {name: value for name in _CONDITIONS if (value := getattr(reach, name))}
    return " and ".join(_CONDITIONS[name] for name in given) or "true", given


async def operations(sql: Sql, reach: Reach, ids: Collection[str]) -> set[str]:
    """Those of these operations that are within reach. Of ids that are not on record, any may be among them."""
    where, given = within(reach)
    if not given:
        return set(ids)
    rows = await sql.rows(f"select id from remit.operations where id = any($ids) and {where}", ids=list(ids), **given)
    return {row["id"] for row in rows}
