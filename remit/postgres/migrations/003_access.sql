-- Secrets are 256 random bits, so a plain SHA-256 of one cannot be searched.
create table remit.tokens (
    id text collate "C" primary key,
    name text not null,                           -- who is on record; two tokens of one name are one voter
    role text not null check (role in ('client', 'viewer', 'approver', 'admin')),
    groups text[] not null default '{}',
    hash bytea unique,                            -- null: the owner of sign-in links, who has no bearer token
    created_at timestamptz not null default clock_timestamp(),
    revoked_at timestamptz
);
create unique index one_link_owner on remit.tokens (name) where hash is null and revoked_at is null;

-- A browser's session, or a link that can be exchanged once for one. Neither outlives its token.
create table remit.sessions (
    hash bytea primary key,
    token_id text collate "C" not null references remit.tokens,
    kind text not null check (kind in ('session', 'link')),
    expires_at timestamptz not null
);
create index on remit.sessions (expires_at);
