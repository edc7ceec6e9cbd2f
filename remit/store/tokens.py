"""Bearer tokens, browser sessions and sign-in links. Only the hash of each secret is stored."""

import hashlib
import secrets
import unicodedata
from collections.abc import Collection
from datetime import datetime, timedelta
from typing import Literal, get_args

from remit.core import limits
from remit.core.data import clip
from remit.core.reach import HOLDERS, Power, Reach, Role
from remit.core.signature import check_name
from remit.errors import InvalidInput, NotFound
from remit.postgres.database import Database, Row, Sql

SESSION_LIFE = timedelta(hours=12)
_LINK_OWNER = "dev"


class Token(Reach):
    id: str
    name: str
    role: Role
    groups: tuple[str, ...] = ()
    by_link: bool = False
    """The admin whom `remit dev` signs in, who counts as a member of every group."""
    created_at: datetime
    revoked_at: datetime | None = None

    def may(self, power: Power) -> bool:
        return self.role in HOLDERS[power]


def _hash(secret: str) -> bytes:
    return hashlib.sha256(secret.encode(errors="replace")).digest()


def _view(row: Row) -> Token:
    return Token.model_validate(dict(row) | {"by_link": row["hash"] is None})


def _new_id() -> str:
    return "tok_" + secrets.token_hex(6)


def _spelled(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", limits.check_id("name", name)).split())


async def create(
    sql: Sql,
    name: str,
    role: str,
    groups: Collection[str] = (),
    *,
    tenant: str | None = None,
    teams: Collection[str] = (),
    effects: Collection[str] = (),
    principal: str | None = None,
) -> tuple[Token, str]:
    """A token and its secret, which cannot be read again."""
    if role not in get_args(Role):
        raise InvalidInput(f'"{clip(role, 40)}" is not a role. Use one of: {", ".join(get_args(Role))}.')
    if groups and role not in ("approver", "admin"):
        raise InvalidInput(f"A {role} cannot approve, so it has no groups. Use --role approver, or leave --group out.")
    secret = "remit_" + secrets.token_hex(32)
    # The first spelling of a name stands, or "Ann" and "ann" would be two votes.
    row = await sql.one(
        """insert into remit.tokens (id, name, role, groups, hash, tenant, teams, effects, principal)
           values ($1, coalesce((select name from remit.tokens where lower(name) = lower($2) limit 1), $2),
                   $3, $4, $5, $6, $7, $8, $9)
           returning *""",
        *(_new_id(), _spelled(name), role, sorted({limits.check_id("group", g).strip() for g in groups})),
        _hash(secret),
        limits.check_tenant(tenant),
        sorted({check_name("a team", each) for each in teams}),
        sorted({check_name("an effect", each) for each in effects}),
        limits.check_principal(principal),
    )
    return _view(row), secret


async def listed(sql: Sql, *, revoked: bool = False, tenant: str | None = None) -> list[Token]:
    rows = await sql.rows(
        """select * from remit.tokens
           where ($1 or revoked_at is null) and ($2::text is null or tenant = $2) order by created_at""",
        *(revoked, limits.check_tenant(tenant)),
    )
    return [_view(row) for row in rows]


async def revoke(sql: Sql, which: str, *, tenant: str | None = None) -> list[Token]:
    """By id, by the token itself, or by name, which revokes all of that name."""
    rows = await sql.rows(
        """update remit.tokens set revoked_at = clock_timestamp()
           where revoked_at is null and (id = $1 or lower(name) = lower($1) or hash = $2)
             and ($3::text is null or tenant = $3)
           returning *""",
        *(_spelled(which), _hash(which), limits.check_tenant(tenant)),
    )
    if not rows:
        raise NotFound("No live token has that id or name. See them with `remit token list`.")
    return [_view(row) for row in rows]


async def by_secret(sql: Sql, secret: str) -> Token | None:
    row = await sql.row("select * from remit.tokens where hash = $1 and revoked_at is null", _hash(secret))
    return _view(row) if row else None


async def by_session(sql: Sql, secret: str) -> Token | None:
    row = await sql.row(
        """select t.* from remit.sessions s join remit.tokens t on t.id = s.token_id
           where s.hash = $1 and kind = 'session' and expires_at > now() and revoked_at is null""",
        _hash(secret),
    )
    return _view(row) if row else None


async def open_session(sql: Sql, token_id: str, kind: Literal["session", "link"] = "session") -> str:
    secret = secrets.token_hex(32)
    await sql.execute(
        """with expired as (delete from remit.sessions where expires_at < now())
           insert into remit.sessions values ($1, $2, $3, now() + $4)""",
        *(_hash(secret), token_id, kind, SESSION_LIFE),
    )
    return secret


async def close_session(sql: Sql, secret: str) -> None:
    await sql.execute("delete from remit.sessions where hash = $1", _hash(secret))


async def new_link(db: Database) -> str:
    owner = await db.value(
        """insert into remit.tokens (id, name, role) values ($1, $2, 'admin')
           on conflict (name) where hash is null and revoked_at is null do update set role = 'admin' returning id""",
        *(_new_id(), _LINK_OWNER),
    )
    return await open_session(db, owner, "link")


async def use_link(sql: Sql, code: str) -> Token | None:
    row = await sql.row(
        """delete from remit.sessions s using remit.tokens t
           where s.hash = $1 and kind = 'link' and expires_at > now() and t.id = s.token_id and revoked_at is null
           returning t.*""",
        _hash(code),
    )
    return _view(row) if row else None
