-- Files that came with messages. A file is stored before its message is sent, perhaps before its conversation exists,
-- so there is no foreign key. One that no message takes is deleted after a day.
create table remit.attachments (
    conversation text collate "C",
    id text collate "C",                          -- a hash of the name, the media type and the data
    name text not null,
    media_type text not null,
    data bytea not null check (length(data) > 0),
    message_id text collate "C",                  -- the newest message that it came with
    stored_at timestamptz not null default clock_timestamp(),
    primary key (conversation, id)
);
-- Photos and PDFs are compressed already.
alter table remit.attachments alter data set storage external;
create index on remit.attachments (stored_at) where message_id is null;
