-- Only then must a request also be looked up as release 0.1.0 spelled it.
alter table remit.installation add column upgraded boolean not null default false;
update remit.installation set upgraded = exists (select from remit.operations);

alter table remit.operations
    add column provider_key text,                          -- null: derived as in release 0.1.0
    add column sources json,                               -- what the payload cannot give back; null: of 0.1.0
    add column place bigint,                               -- in its key's queue, if it has taken over another's
    add column undoes_key text collate "C" references remit.keys,
    add column undoing boolean not null default false,     -- an undo of it may have happened
    add column overruled boolean not null default false,   -- a person ruled that its state is wrong
    add column cancelled boolean not null default false,
    add column restored boolean not null default false,    -- it may have been sent after the backup was taken
    add column held boolean not null default false,        -- by a pause
    add column retry_at timestamptz,                       -- no attempt before this, whoever wakes it
    add column edited_by text,
    add column edit_reason text;

create function remit.refuse_rewrite() returns trigger language plpgsql as $$
begin
    raise check_violation using message = 'An operation''s provider key and arguments are fixed.';
end $$;
create trigger guard_sending before update of provider_key, sources on remit.operations for each row
    when ((new.provider_key, new.sources::text) is distinct from (old.provider_key, old.sources::text))
    execute function remit.refuse_rewrite();

-- What an undo was sent against: one operation, or a decision and its tickets.
create table remit.undone (
    undo_id text collate "C" references remit.operations,
    operation_id text collate "C" references remit.operations,
    primary key (undo_id, operation_id)
);
create index on remit.undone (operation_id);

create index on remit.escalations (operation_id) where operation_id is not null;
create index messages_unanswered on remit.messages (conversation) where status is null;
drop index remit.operations_due;
create index operations_due on remit.operations (team, effect, due_at) where due_at is not null;
create index operations_held on remit.operations (team, number) where held;
create index operations_live on remit.operations (key) where not released;
create index operations_being_undone on remit.operations (key) where undoing;
create index open_undos on remit.operations (undoes_key) where undoes_key is not null and (contradicted or not settled);

-- The twin of remit.ledger.states.status_of.
create function remit.status(op remit.operations) returns text language sql immutable as $$
    select case
        when op.contradicted or op.state = 'unknown' then 'unknown'
        when op.state = 'proposed' then 'awaiting_approval'
        when op.state in ('approved', 'started') then 'in_progress'
        when op.state = 'rejected' or op.cancelled then 'rejected'
        when op.state in ('failed', 'reconciled_failure') or op.compensated or op.overruled then 'failed'
        when op.undoing then 'unknown'
        else 'succeeded' end
$$;

-- Whether some attempt may have had an effect.
create function remit.in_doubt(id text) returns boolean language sql stable as $$
    select exists (select from remit.attempts where operation_id = id collate "C"
                   and (outcome is null or outcome not in ('refused', 'try_later')))
$$;

-- Whether a decision may go on past this ticket: it stands, or a later ticket of the same decision undid it.
create function remit.fulfilled(ticket remit.operations, decision text) returns boolean language sql stable as $$
    select remit.status(ticket) = 'succeeded' or ticket.state in ('succeeded', 'reconciled_success')
        and not ticket.contradicted and not ticket.overruled and exists (
            select from remit.undone u join remit.tickets later on later.operation_id = u.undo_id
            join remit.tickets own on own.decision_id = later.decision_id and own.operation_id = ticket.id
            where u.operation_id = ticket.id and later.decision_id = decision collate "C" and later.position > own.position)
$$;

-- What an undo of this key would undo now: its newest success, or a decision of which some part stands.
create function remit.standing(under text) returns text language sql stable as $$
    select id from (
        select id, compensated from remit.operations
        where key = under collate "C" and (state in ('succeeded', 'reconciled_success') and not overruled
                                           or kind = 'decision' and state = 'failed')
        order by coalesce(place, number) desc, number desc limit 1) newest
    where coalesce((select bool_or(t.settled and remit.status(t) in ('succeeded', 'unknown'))
                    from remit.tickets join remit.operations t on t.id = tickets.operation_id
                    where tickets.decision_id = newest.id), not compensated)
$$;

-- What release 0.1.0 left unsaid.
update remit.operations set retry_at = due_at where state = 'started' and not settled and not sending;
update remit.operations o set cancelled = true
where state in ('rejected', 'failed') and reason like 'Cancelled: %'
  and exists (select from remit.acts where act = 'cancel' and operation_id in (o.id, o.decision_id));
update remit.operations o set overruled = true
from remit.operations correction join remit.events e on e.operation_id = correction.id and e.seq = 2
where correction.previous_id = o.id and e.reason = 'It corrects ' || o.id || '.';
with recursive edits as (
    select o.id, a.by, a.reason
    from remit.operations o join remit.acts a on a.operation_id = o.previous_id and a.act = 'edit' where o.sendings = 1
    union all select o.id, edits.by, edits.reason
    from remit.operations o join edits on o.previous_id = edits.id where o.sendings > 1
)
update remit.operations o set edited_by = edits.by, edit_reason = edits.reason from edits where o.id = edits.id;
update remit.operations undo set undoes_key = target.key from remit.operations target where target.id = undo.compensates;
insert into remit.undone
select id, compensates from remit.operations where compensates is not null and (attempts > 0 or sendings > 1)
union select undo.id, ticket.id from remit.operations undo
join remit.tickets t on t.decision_id = undo.compensates join remit.operations ticket on ticket.id = t.operation_id
where undo.attempts > 0 or undo.sendings > 1;
update remit.operations o set compensated = true, released = true
from remit.undone u join remit.operations undo on undo.id = u.undo_id
where o.id = u.operation_id and o.settled and remit.status(undo) = 'succeeded';
update remit.operations o set undoing = true
from remit.undone u join remit.operations undo on undo.id = u.undo_id
where o.id = u.operation_id and not o.compensated and not undo.settled and remit.in_doubt(undo.id);
update remit.operations d set compensated = true, released = true
from remit.tickets t join remit.operations ticket on ticket.id = t.operation_id
where d.id = t.decision_id and d.state = 'succeeded' and remit.status(ticket) = 'failed'
  and not remit.fulfilled(ticket, d.id);

-- Caps keep running totals, so that a request costs the same however long the history.
-- A use counts for every window that began before its counts_at, and for none if that is null.
alter table remit.cap_uses add column counts_at timestamptz;

create function remit.has_standing_ticket(decision text) returns boolean language sql stable as $$
    select exists (select from remit.operations t
                   where t.decision_id = decision collate "C" and t.settled and remit.status(t) in ('succeeded', 'unknown'))
$$;

-- A decision that is partly done has spent, but only once together with its retries, which reuse what it did.
create function remit.counts_at(op remit.operations) returns timestamptz language sql stable as $$
    select case
        when not op.settled or op.contradicted then 'infinity'
        when remit.status(op) in ('succeeded', 'unknown') then op.updated_at
        when op.kind = 'decision' and remit.has_standing_ticket(op.id) and not exists (
            select from remit.operations retry
            where retry.key = op.key and retry.generation > op.generation and retry.sameness = op.sameness
              and (remit.status(retry) not in ('failed', 'rejected') or remit.has_standing_ticket(retry.id))
        ) then op.updated_at end
$$;
update remit.cap_uses u set counts_at = remit.counts_at(o) from remit.operations o where o.id = u.operation_id;
create index cap_uses_in_time on remit.cap_uses (cap, counts_at) where counts_at is not null;

-- The sum of a cap's uses that count after `since`. It is read and written only under the lock on the cap's row.
create table remit.cap_totals (
    cap text collate "C" references remit.caps,
    span interval,                                         -- the window, or zero for none
    since timestamptz not null,
    total numeric not null check (total >= 0),
    primary key (cap, span)
);

create function remit.keep_totals() returns trigger language plpgsql as $$
begin
    update remit.cap_totals
    set total = total + case when new.counts_at > since then new.amount else 0 end
                      - case when old.counts_at > since then old.amount else 0 end
    where cap = new.cap and (new.amount is distinct from old.amount
                             or coalesce(new.counts_at > since, false) <> coalesce(old.counts_at > since, false));
    return null;
end $$;
create trigger keep_totals after insert or update on remit.cap_uses for each row execute function remit.keep_totals();

create function remit.cap_total(name text, length interval) returns numeric language plpgsql as $$
declare
    start timestamptz := coalesce(clock_timestamp() - length, '-infinity');
    result numeric;
begin
    update remit.cap_totals t set since = greatest(since, start), total = total - (
        select coalesce(sum(amount), 0) from remit.cap_uses u
        where u.cap = t.cap and u.counts_at > t.since and u.counts_at <= start)
    where cap = name collate "C" and span = coalesce(length, '0') returning total into result;
    if not found then
        insert into remit.cap_totals
        select name, coalesce(length, '0'), start, coalesce(sum(amount), 0) from remit.cap_uses
        where cap = name collate "C" and counts_at > start returning total into result;
    end if;
    return result;
end $$;

-- Bring up to date the uses of an operation, and of the decisions that it bears on.
create function remit.recount(changed remit.operations) returns void language plpgsql as $$
declare
    ids text[] collate "C" := array[changed.id];
begin
    if changed.kind = 'decision' or changed.decision_id is not null then
        ids := ids || array(select id from remit.operations where key = (
            select key from remit.operations where id = coalesce(changed.decision_id, changed.id)));
    end if;
    perform from remit.caps where name = any(array(select cap from remit.cap_uses where operation_id = any(ids)))
        order by name for no key update;
    if found then
        update remit.cap_uses u set counts_at = remit.counts_at(o) from remit.operations o
        where o.id = any(ids) and u.operation_id = any(ids) and u.operation_id = o.id
          and u.counts_at is distinct from remit.counts_at(o);
    end if;
end $$;

create function remit.recount_changed() returns trigger language plpgsql as $$
begin
    perform remit.recount(new);
    return null;
end $$;
create trigger recount after update of state, compensated, contradicted, overruled, updated_at on remit.operations
    for each row when (new.settled) execute function remit.recount_changed();
