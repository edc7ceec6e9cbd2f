-- Text from people and models is kept in `json` columns, which carry NUL. `text` and `jsonb` do not.

create table remit.installation (
    single boolean primary key default true check (single),
    -- Part of every provider idempotency key, so that staging and production never share one.
    id uuid not null default gen_random_uuid(),
    paused boolean not null default false
);
insert into remit.installation default values;

-- Whatever changes an operation locks its key's row first.
create table remit.keys (
    key text collate "C" primary key,
    frozen boolean not null default false
);

create table remit.transitions (before text, after text, primary key (before, after));
insert into remit.transitions values
    ('proposed', 'approved'), ('proposed', 'rejected'), ('approved', 'started'),
    ('started', 'succeeded'), ('started', 'failed'), ('started', 'unknown'),
    ('unknown', 'reconciled_success'), ('unknown', 'reconciled_failure');

create table remit.operations (
    id text collate "C" primary key,
    number bigint generated always as identity unique,
    key text collate "C" not null references remit.keys,
    generation integer not null,
    team text not null,
    effect text not null,
    kind text not null check (kind in ('effect', 'decision')),
    payload json not null,
    payload_hash text not null,
    sameness text not null,
    principal text,
    conversation_id text,
    agent text,
    run_id text collate "C",

    state text not null default 'proposed',
    seq integer not null default 1,
    settled boolean generated always as (state not in ('proposed', 'approved', 'started', 'unknown')) stored,
    actor text,
    reason text,
    result json,

    gate json,
    expires_at timestamptz,
    queued boolean not null default false,        -- behind an earlier operation that it supersedes
    released boolean not null default false,      -- has given up its key
    compensated boolean not null default false,
    contradicted boolean not null default false,
    edited boolean not null default false,
    previous_id text collate "C" references remit.operations,
    sendings integer not null default 1,          -- generations that this one request has used
    decision_id text collate "C" references remit.operations,
    blocked boolean not null default false,       -- a ticket whose turn has not come
    compensates text collate "C" references remit.operations,

    -- The outbox ticket: a row with a due time is swept until it has none.
    due_at timestamptz,
    woken_at timestamptz,
    attempts integer not null default 0,
    sending boolean not null default false,       -- the newest attempt is in flight, and due_at is its lease
    resend_until timestamptz,
    inquiries integer not null default 0,

    created_at timestamptz not null default clock_timestamp(),
    updated_at timestamptz not null default clock_timestamp(),

    unique (key, generation),
    constraint only_the_holder_sends check (attempts = 0 or not queued),
    constraint doubt_keeps_the_key check (settled or not released)
);
create unique index one_holder_per_key on remit.operations (key) where not released and not queued;
create index operations_due on remit.operations (team, due_at) where due_at is not null;
create index operations_open on remit.operations (state, number) where not settled;
create index operations_contradicted on remit.operations (number) where contradicted;
create index operations_of_principal on remit.operations (principal, number) where principal is not null;
create index operations_of_decision on remit.operations (decision_id) where decision_id is not null;
create index operations_replaced on remit.operations (previous_id) where previous_id is not null;

create table remit.events (
    operation_id text collate "C" references remit.operations,
    seq integer,
    type text not null,
    actor text,
    reason text,
    at timestamptz not null,
    -- Given after commit, by one numberer at a time: sequences do not commit in order, and a cursor needs them to.
    position bigint,
    primary key (operation_id, seq)
);
create unique index events_in_order on remit.events (position) where position is not null;
create index events_unnumbered on remit.events (at) where position is null;

create function remit.guard_operation() returns trigger language plpgsql as $$
begin
    if tg_op = 'INSERT' then
        if new.state <> 'proposed' or new.seq <> 1 then
            raise check_violation using message = 'An operation begins as proposed.';
        end if;
    elsif tg_op = 'DELETE' then
        raise check_violation using message = 'An operation is never deleted.';
    elsif (new.key, new.generation, new.effect, new.payload::text, new.payload_hash, new.principal)
        is distinct from (old.key, old.generation, old.effect, old.payload::text, old.payload_hash, old.principal) then
        raise check_violation using message = 'An operation''s key, payload and principal are fixed.';
    elsif (new.state, new.seq) <> (old.state, old.seq) then
        if not exists (select from remit.transitions where before = old.state and after = new.state) then
            raise check_violation using message = format('An operation cannot go from %s to %s.', old.state, new.state);
        end if;
        new.seq := old.seq + 1;
        new.updated_at := clock_timestamp();
    end if;
    return new;
end $$;
create trigger guard before insert or delete or update of state, seq, key, generation, effect, payload, payload_hash,
    principal on remit.operations for each row execute function remit.guard_operation();

create function remit.log_event() returns trigger language plpgsql as $$
begin
    insert into remit.events values (new.id, new.seq, new.state, new.actor, new.reason, new.updated_at);
    return null;
end $$;
create trigger log_first after insert on remit.operations for each row execute function remit.log_event();
create trigger log_next after update of state on remit.operations
    for each row when (new.seq <> old.seq) execute function remit.log_event();

create function remit.guard_event() returns trigger language plpgsql as $$
begin
    if tg_op = 'INSERT' and pg_trigger_depth() > 1 then
        return new;
    end if;
    raise check_violation using message = 'Events are written only by a change of state, and never edited.';
end $$;
create trigger guard before insert or delete or update of operation_id, seq, type, actor, reason, at on remit.events
    for each row execute function remit.guard_event();

-- Committed before the send. No outcome means that it may have had an effect.
create table remit.attempts (
    operation_id text collate "C" references remit.operations,
    number integer,
    started_at timestamptz not null,
    deadline timestamptz not null,
    ended_at timestamptz,
    outcome text check (outcome in ('succeeded', 'refused', 'try_later', 'doubt', 'undecided')),
    reason text,
    result json,
    primary key (operation_id, number)
);

-- A decision's effects, in order. A ticket whose key was already taken points at that operation.
create table remit.tickets (
    decision_id text collate "C" references remit.operations,
    position integer,
    operation_id text collate "C" not null references remit.operations,
    compensation json,
    compensation_id text collate "C" references remit.operations,
    primary key (decision_id, position)
);
create index on remit.tickets (operation_id);
create index on remit.tickets (compensation_id) where compensation_id is not null;

create table remit.caps (name text collate "C" primary key);
create table remit.cap_uses (
    cap text collate "C" references remit.caps,
    operation_id text collate "C" references remit.operations,
    amount numeric not null check (amount >= 0),
    primary key (cap, operation_id)
);
create index on remit.cap_uses (operation_id);

-- Every human act: who, when and why.
create table remit.acts (
    id bigint generated always as identity primary key,
    at timestamptz not null default clock_timestamp(),
    by text not null,
    act text not null,
    operation_id text collate "C" references remit.operations,
    reason text
);
create index on remit.acts (operation_id);
create unique index one_vote_each on remit.acts (operation_id, by) where act = 'approve';

-- The recorded answer to each call of a tool or effect.
create table remit.calls (
    id text collate "C" primary key,
    conversation text collate "C",
    run_id text collate "C" not null,
    turn integer not null,
    position integer not null,
    name text not null,
    result json,
    key text collate "C",
    verdict text check (verdict in ('new', 'duplicate', 'conflict', 'refused')),
    asked json,                                   -- the payload of a conflict, which no operation holds
    operation_id text collate "C" references remit.operations,
    told text,                                    -- the status that the caller was last given
    waits_until timestamptz,
    started_at timestamptz not null default clock_timestamp(),
    ended_at timestamptz
);
create index on remit.calls (run_id);
create index on remit.calls (operation_id) where operation_id is not null;
create index on remit.calls (conversation) where operation_id is not null;

create table remit.escalations (
    id text collate "C" primary key,
    number bigint generated always as identity unique,
    team text not null,
    conversation_id text,
    operation_id text collate "C" references remit.operations,
    reason text not null,
    detail text not null,
    evidence json,
    created_at timestamptz not null default clock_timestamp(),
    closed_at timestamptz,
    closed_by text,
    note text
);
create index on remit.escalations (number) where closed_at is null;
create index on remit.escalations (team, conversation_id);

-- News for a conversation or, with none named, for the application's webhook.
create table remit.outbox (
    id bigint generated always as identity primary key,
    uid uuid not null default gen_random_uuid(),
    team text not null,
    conversation text collate "C",
    type text not null,
    data json not null,
    created_at timestamptz not null default clock_timestamp(),
    due_at timestamptz default clock_timestamp(),
    attempts integer not null default 0,
    message_id text,                              -- the message with which the model was shown it
    outcome text
);
create index outbox_webhooks on remit.outbox (team, due_at) where conversation is null and due_at is not null;
create index outbox_notices on remit.outbox (conversation) where conversation is not null;
