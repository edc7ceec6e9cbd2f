-- A turn whose request was trimmed says how, so that every worker builds the next request on the same bytes.
alter table remit.turns
    add column opening json,                      -- the messages sent in place of the older ones
    add column kept integer,                      -- how many messages followed unchanged, up to this turn's last input
    add check ((opening is null) = (kept is null));
