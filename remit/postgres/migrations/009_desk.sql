alter table remit.conversations add column tenant text collate "C";
create index on remit.conversations (tenant, created_at, id) where tenant is not null;

-- While a conversation is held, a person answers it and no model does.
alter table remit.conversations
    add column held_at timestamptz,
    add column held_by text,                      -- null while held: the agent asked, and nobody has come yet
    add check (held_by is null or held_at is not null);

create table remit.takeovers (
    conversation text collate "C" not null references remit.conversations on delete cascade,
    act text not null check (act in ('take_over', 'hand_back')),
    by text not null,
    at timestamptz not null default clock_timestamp()
);
create index on remit.takeovers (conversation);

-- A message that no model answered (blocked, held, imported) may have no run.
alter table remit.messages
    add column role text not null default 'user',
    add column author text,                       -- of a person's words
    add column shown_with text collate "C",       -- if held or imported: the message with which the model was shown it
    add column due_at timestamptz,                -- set until it has been closed: see store/news.py
    drop constraint messages_status_check,
    -- Not valid, so that the upgrade reads no rows: those that exist meet both.
    add constraint messages_status_check
        check (status in ('answered', 'escalated', 'failed', 'cancelled', 'blocked', 'held', 'imported')) not valid,
    add check (role in ('user', 'application', 'ledger', 'person', 'assistant')) not valid;
create index messages_aside on remit.messages (conversation, shown_with) where status in ('held', 'imported');
create index messages_due on remit.messages (due_at) where due_at is not null;

-- A message from the application whose time has not come. A cancelled one stays, so that a retry does not revive it.
create table remit.follow_ups (
    conversation text collate "C" references remit.conversations on delete cascade,
    id text collate "C",
    content json,
    fires_at timestamptz not null,
    due_at timestamptz,                           -- when to wake its conversation next
    cancelled boolean not null default false,
    primary key (conversation, id),
    check ((cancelled or content is not null) and cancelled = (due_at is null))
);
create index on remit.follow_ups (due_at) where due_at is not null;

alter table remit.outbox add column quotes text collate "C";  -- the conversation whose words a webhook carries
create index outbox_quotes on remit.outbox (quotes) where quotes is not null;
create index outbox_unshown on remit.outbox (team, due_at) where conversation is not null and due_at is not null;
