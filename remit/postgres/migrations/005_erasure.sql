-- Who erased a conversation's text, when and why. A conversation that goes on can be erased again.
create table remit.erasures (
    conversation text collate "C" references remit.conversations,
    at timestamptz not null,
    by text not null,
    reason text not null,
    histories boolean not null default false,     -- Temporal has agreed to delete its copies too
    primary key (conversation, at)
);

create index on remit.conversations (principal, id) where principal is not null;
-- A webhook's copy of an escalation begins with its id. JSON operators would refuse any text that holds NUL.
create index outbox_escalations on remit.outbox (substring(data::text from 'esc_[0-9a-f]+'))
    where type = 'escalation.opened';
