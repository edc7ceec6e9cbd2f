create table remit.conversations (
    id text collate "C" primary key,              -- <team>/<name>
    team text not null,
    name text not null,
    kind text not null check (kind in ('chat', 'flow')),
    principal text,
    head text,                                    -- the last turn of the last finished message
    -- Running totals, so that a budget check costs the same on every turn.
    model_calls bigint not null default 0,
    tokens bigint not null default 0,
    usd double precision not null default 0,
    largest_call bigint not null default 0,
    created_at timestamptz not null default clock_timestamp(),
    updated_at timestamptz not null default clock_timestamp(),
    erased_at timestamptz
);
create index on remit.conversations (created_at, id);

-- A flow's run is a conversation with one message: its input.
create table remit.messages (
    conversation text collate "C" references remit.conversations on delete cascade,
    id text collate "C",
    run_id text collate "C" not null,
    content json,                                 -- {"text": ...}
    status text check (status in ('answered', 'escalated', 'failed', 'cancelled')),
    reply json,
    received_at timestamptz not null default clock_timestamp(),
    replied_at timestamptz,
    primary key (conversation, id)
);

-- One agent or flow at one piece of work. A run's id extends its parent's with a slash.
create table remit.runs (
    id text collate "C" primary key,
    conversation text collate "C" not null references remit.conversations on delete cascade,
    message_id text collate "C" not null,
    parent text collate "C",
    call_id text collate "C",
    position integer not null default 0,
    agent text not null,
    kind text not null check (kind in ('orchestrator', 'specialist', 'flow')),
    briefing json,                                -- {"text": ...}
    head text,
    turns integer not null default 0,
    max_iterations integer,
    status text,
    stopping_reason text,
    report json,
    started_at timestamptz not null default clock_timestamp(),
    ended_at timestamptz
);
create index on remit.runs (conversation);
create index on remit.runs (parent) where parent is not null;
create index on remit.runs (call_id) where call_id is not null;

-- A transcript is a chain of turns. A turn's id is the hash of its request, which covers its parent.
create table remit.turns (
    id text collate "C" primary key,
    parent text collate "C",
    conversation text collate "C" not null references remit.conversations on delete cascade,
    run_id text collate "C" not null,
    number integer not null,
    inputs json not null,                         -- the messages added since the parent's answer
    answer json not null,
    tokens integer not null,
    created_at timestamptz not null default clock_timestamp()
);
create index on remit.turns (conversation);
create index on remit.turns (run_id, number);

-- Every call that a model server may bill, also one whose answer was lost or came second.
create table remit.model_calls (
    id bigint generated always as identity primary key,
    conversation text collate "C" not null references remit.conversations on delete cascade,
    run_id text collate "C" not null,
    turn integer not null,
    agent text not null,
    model text not null,
    input_tokens integer not null,
    cached_tokens integer not null,
    output_tokens integer not null,
    usd double precision,                         -- null: the model has no known price
    estimated boolean not null,
    seconds double precision not null,
    at timestamptz not null default clock_timestamp()
);
create index on remit.model_calls (run_id);
create index on remit.model_calls (conversation);

-- Budget held by model calls in flight.
create table remit.reservations (
    conversation text collate "C" references remit.conversations on delete cascade,
    request text collate "C",
    tokens bigint not null,
    usd double precision not null,
    expires_at timestamptz not null,
    primary key (conversation, request)
);

-- A flow's result, when it is too large for one Temporal payload.
create table remit.pieces (
    conversation text collate "C" references remit.conversations on delete cascade,
    run_id text collate "C",
    position integer,
    text text not null,
    primary key (run_id, position)
);
create index on remit.pieces (conversation);
