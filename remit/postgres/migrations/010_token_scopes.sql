-- Each of these narrows a token. Null or empty is no limit.
alter table remit.tokens
    add column tenant text collate "C",
    add column teams text[] not null default '{}',
    add column effects text[] not null default '{}',
    add column principal text,
    drop constraint tokens_role_check,
    add constraint tokens_role_check check (role in ('client', 'recorder', 'viewer', 'approver', 'admin'));

-- Each team's effects and their schemas, as its newest worker or Ledger has them. A server has no team's code.
create table remit.catalogs (
    team text primary key,
    effects json not null
);
