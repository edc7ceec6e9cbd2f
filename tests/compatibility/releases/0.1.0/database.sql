-- PostgreSQL database dump
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

CREATE SCHEMA remit;


CREATE FUNCTION remit.guard_event() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
begin
    if tg_op = 'INSERT' and pg_trigger_depth() > 1 then
        return new;
    end if;
    raise check_violation using message = 'Events are written only by a change of state, and never edited.';
end $$;


CREATE FUNCTION remit.guard_operation() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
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


CREATE FUNCTION remit.log_event() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
begin
    insert into remit.events values (new.id, new.seq, new.state, new.actor, new.reason, new.updated_at);
    return null;
end $$;


SET default_tablespace = '';

SET default_table_access_method = heap;

CREATE TABLE remit.acts (
    id bigint NOT NULL,
    at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    by text NOT NULL,
    act text NOT NULL,
    operation_id text COLLATE pg_catalog."C",
    reason text
);


ALTER TABLE remit.acts ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME remit.acts_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


CREATE TABLE remit.attempts (
    operation_id text NOT NULL COLLATE pg_catalog."C",
    number integer NOT NULL,
    started_at timestamp with time zone NOT NULL,
    deadline timestamp with time zone NOT NULL,
    ended_at timestamp with time zone,
    outcome text,
    reason text,
    result json,
    CONSTRAINT attempts_outcome_check CHECK ((outcome = ANY (ARRAY['succeeded'::text, 'refused'::text, 'try_later'::text, 'doubt'::text, 'undecided'::text])))
);


CREATE TABLE remit.calls (
    id text NOT NULL COLLATE pg_catalog."C",
    conversation text COLLATE pg_catalog."C",
    run_id text NOT NULL COLLATE pg_catalog."C",
    turn integer NOT NULL,
    "position" integer NOT NULL,
    name text NOT NULL,
    result json,
    key text COLLATE pg_catalog."C",
    verdict text,
    asked json,
    operation_id text COLLATE pg_catalog."C",
    told text,
    waits_until timestamp with time zone,
    started_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    ended_at timestamp with time zone,
    CONSTRAINT calls_verdict_check CHECK ((verdict = ANY (ARRAY['new'::text, 'duplicate'::text, 'conflict'::text, 'refused'::text])))
);


CREATE TABLE remit.cap_uses (
    cap text NOT NULL COLLATE pg_catalog."C",
    operation_id text NOT NULL COLLATE pg_catalog."C",
    amount numeric NOT NULL,
    CONSTRAINT cap_uses_amount_check CHECK ((amount >= (0)::numeric))
);


CREATE TABLE remit.caps (
    name text NOT NULL COLLATE pg_catalog."C"
);


CREATE TABLE remit.conversations (
    id text NOT NULL COLLATE pg_catalog."C",
    team text NOT NULL,
    name text NOT NULL,
    kind text NOT NULL,
    principal text,
    head text,
    model_calls bigint DEFAULT 0 NOT NULL,
    tokens bigint DEFAULT 0 NOT NULL,
    usd double precision DEFAULT 0 NOT NULL,
    largest_call bigint DEFAULT 0 NOT NULL,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    updated_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    erased_at timestamp with time zone,
    CONSTRAINT conversations_kind_check CHECK ((kind = ANY (ARRAY['chat'::text, 'flow'::text])))
);


CREATE TABLE remit.erasures (
    conversation text NOT NULL COLLATE pg_catalog."C",
    at timestamp with time zone NOT NULL,
    by text NOT NULL,
    reason text NOT NULL,
    histories boolean DEFAULT false NOT NULL
);


CREATE TABLE remit.escalations (
    id text NOT NULL COLLATE pg_catalog."C",
    number bigint NOT NULL,
    team text NOT NULL,
    conversation_id text,
    operation_id text COLLATE pg_catalog."C",
    reason text NOT NULL,
    detail text NOT NULL,
    evidence json,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    closed_at timestamp with time zone,
    closed_by text,
    note text
);


ALTER TABLE remit.escalations ALTER COLUMN number ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME remit.escalations_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


CREATE TABLE remit.events (
    operation_id text NOT NULL COLLATE pg_catalog."C",
    seq integer NOT NULL,
    type text NOT NULL,
    actor text,
    reason text,
    at timestamp with time zone NOT NULL,
    "position" bigint
);


CREATE TABLE remit.installation (
    single boolean DEFAULT true NOT NULL,
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    paused boolean DEFAULT false NOT NULL,
    CONSTRAINT installation_single_check CHECK (single)
);


CREATE TABLE remit.keys (
    key text NOT NULL COLLATE pg_catalog."C",
    frozen boolean DEFAULT false NOT NULL
);


CREATE TABLE remit.messages (
    conversation text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C",
    run_id text NOT NULL COLLATE pg_catalog."C",
    content json,
    status text,
    reply json,
    received_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    replied_at timestamp with time zone,
    CONSTRAINT messages_status_check CHECK ((status = ANY (ARRAY['answered'::text, 'escalated'::text, 'failed'::text, 'cancelled'::text])))
);


CREATE TABLE remit.migrations (
    version integer NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL
);


CREATE TABLE remit.model_calls (
    id bigint NOT NULL,
    conversation text NOT NULL COLLATE pg_catalog."C",
    run_id text NOT NULL COLLATE pg_catalog."C",
    turn integer NOT NULL,
    agent text NOT NULL,
    model text NOT NULL,
    input_tokens integer NOT NULL,
    cached_tokens integer NOT NULL,
    output_tokens integer NOT NULL,
    usd double precision,
    estimated boolean NOT NULL,
    seconds double precision NOT NULL,
    at timestamp with time zone DEFAULT clock_timestamp() NOT NULL
);


ALTER TABLE remit.model_calls ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME remit.model_calls_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


CREATE TABLE remit.operations (
    id text NOT NULL COLLATE pg_catalog."C",
    number bigint NOT NULL,
    key text NOT NULL COLLATE pg_catalog."C",
    generation integer NOT NULL,
    team text NOT NULL,
    effect text NOT NULL,
    kind text NOT NULL,
    payload json NOT NULL,
    payload_hash text NOT NULL,
    sameness text NOT NULL,
    principal text,
    conversation_id text,
    agent text,
    run_id text COLLATE pg_catalog."C",
    state text DEFAULT 'proposed'::text NOT NULL,
    seq integer DEFAULT 1 NOT NULL,
    settled boolean GENERATED ALWAYS AS ((state <> ALL (ARRAY['proposed'::text, 'approved'::text, 'started'::text, 'unknown'::text]))) STORED,
    actor text,
    reason text,
    result json,
    gate json,
    expires_at timestamp with time zone,
    queued boolean DEFAULT false NOT NULL,
    released boolean DEFAULT false NOT NULL,
    compensated boolean DEFAULT false NOT NULL,
    contradicted boolean DEFAULT false NOT NULL,
    edited boolean DEFAULT false NOT NULL,
    previous_id text COLLATE pg_catalog."C",
    sendings integer DEFAULT 1 NOT NULL,
    decision_id text COLLATE pg_catalog."C",
    blocked boolean DEFAULT false NOT NULL,
    compensates text COLLATE pg_catalog."C",
    due_at timestamp with time zone,
    woken_at timestamp with time zone,
    attempts integer DEFAULT 0 NOT NULL,
    sending boolean DEFAULT false NOT NULL,
    resend_until timestamp with time zone,
    inquiries integer DEFAULT 0 NOT NULL,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    updated_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    CONSTRAINT doubt_keeps_the_key CHECK ((settled OR (NOT released))),
    CONSTRAINT only_the_holder_sends CHECK (((attempts = 0) OR (NOT queued))),
    CONSTRAINT operations_kind_check CHECK ((kind = ANY (ARRAY['effect'::text, 'decision'::text])))
);


ALTER TABLE remit.operations ALTER COLUMN number ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME remit.operations_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


CREATE TABLE remit.outbox (
    id bigint NOT NULL,
    uid uuid DEFAULT gen_random_uuid() NOT NULL,
    team text NOT NULL,
    conversation text COLLATE pg_catalog."C",
    type text NOT NULL,
    data json NOT NULL,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    due_at timestamp with time zone DEFAULT clock_timestamp(),
    attempts integer DEFAULT 0 NOT NULL,
    message_id text,
    outcome text
);


ALTER TABLE remit.outbox ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME remit.outbox_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


CREATE TABLE remit.pieces (
    conversation text COLLATE pg_catalog."C",
    run_id text NOT NULL COLLATE pg_catalog."C",
    "position" integer NOT NULL,
    text text NOT NULL
);


CREATE TABLE remit.reservations (
    conversation text NOT NULL COLLATE pg_catalog."C",
    request text NOT NULL COLLATE pg_catalog."C",
    tokens bigint NOT NULL,
    usd double precision NOT NULL,
    expires_at timestamp with time zone NOT NULL
);


CREATE TABLE remit.runs (
    id text NOT NULL COLLATE pg_catalog."C",
    conversation text NOT NULL COLLATE pg_catalog."C",
    message_id text NOT NULL COLLATE pg_catalog."C",
    parent text COLLATE pg_catalog."C",
    call_id text COLLATE pg_catalog."C",
    "position" integer DEFAULT 0 NOT NULL,
    agent text NOT NULL,
    kind text NOT NULL,
    briefing json,
    head text,
    turns integer DEFAULT 0 NOT NULL,
    max_iterations integer,
    status text,
    stopping_reason text,
    report json,
    started_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    ended_at timestamp with time zone,
    CONSTRAINT runs_kind_check CHECK ((kind = ANY (ARRAY['orchestrator'::text, 'specialist'::text, 'flow'::text])))
);


CREATE TABLE remit.sessions (
    hash bytea NOT NULL,
    token_id text NOT NULL COLLATE pg_catalog."C",
    kind text NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    CONSTRAINT sessions_kind_check CHECK ((kind = ANY (ARRAY['session'::text, 'link'::text])))
);


CREATE TABLE remit.tickets (
    decision_id text NOT NULL COLLATE pg_catalog."C",
    "position" integer NOT NULL,
    operation_id text NOT NULL COLLATE pg_catalog."C",
    compensation json,
    compensation_id text COLLATE pg_catalog."C"
);


CREATE TABLE remit.tokens (
    id text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL,
    role text NOT NULL,
    groups text[] DEFAULT '{}'::text[] NOT NULL,
    hash bytea,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    revoked_at timestamp with time zone,
    CONSTRAINT tokens_role_check CHECK ((role = ANY (ARRAY['client'::text, 'viewer'::text, 'approver'::text, 'admin'::text])))
);


CREATE TABLE remit.transitions (
    before text NOT NULL,
    after text NOT NULL
);


CREATE TABLE remit.turns (
    id text NOT NULL COLLATE pg_catalog."C",
    parent text COLLATE pg_catalog."C",
    conversation text NOT NULL COLLATE pg_catalog."C",
    run_id text NOT NULL COLLATE pg_catalog."C",
    number integer NOT NULL,
    inputs json NOT NULL,
    answer json NOT NULL,
    tokens integer NOT NULL,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL
);


INSERT INTO remit.acts OVERRIDING SYSTEM VALUE VALUES (1, '2026-12-25 06:58:49.712693+00', 'finance-1', 'approve', 'op_292f19e5165076b257f9', NULL);


INSERT INTO remit.attempts VALUES ('op_95d2607bab3c1c7222d3', 1, '2026-12-25 06:58:44.611783+00', '2026-12-25 06:59:14.611783+00', '2026-12-25 06:58:44.635813+00', 'succeeded', NULL, NULL);
INSERT INTO remit.attempts VALUES ('op_4da9cf0a261dea2ee0e2', 1, '2026-12-25 06:58:45.123861+00', '2026-12-25 06:59:15.123861+00', '2026-12-25 06:58:45.140374+00', 'succeeded', NULL, '{"id":"re_B"}');
INSERT INTO remit.attempts VALUES ('op_b2b070d01310f929038a', 1, '2026-12-25 06:58:46.190346+00', '2026-12-25 06:59:16.190346+00', '2026-12-25 06:58:46.227302+00', 'succeeded', NULL, '{"id":"re_C"}');
INSERT INTO remit.attempts VALUES ('op_95d6266fe63d2776fc7b', 1, '2026-12-25 06:58:46.360384+00', '2026-12-25 06:59:16.360384+00', '2026-12-25 06:58:46.383864+00', 'succeeded', NULL, '{"id":"re_A"}');
INSERT INTO remit.attempts VALUES ('op_eb299a0c6e620a4d6b2f', 1, '2026-12-25 06:58:47.388262+00', '2026-12-25 06:59:17.388262+00', '2026-12-25 06:58:47.424254+00', 'doubt', 'TimeoutError', NULL);
INSERT INTO remit.attempts VALUES ('op_7cee5a6b033592f6b024', 1, '2026-12-25 06:58:49.061484+00', '2026-12-25 06:59:19.061484+00', '2026-12-25 06:58:49.081303+00', 'succeeded', NULL, '{"id":"re_F"}');
INSERT INTO remit.attempts VALUES ('op_eee86b7af2910bcad34c', 1, '2026-12-25 06:58:49.783188+00', '2026-12-25 06:59:19.783188+00', '2026-12-25 06:58:49.798994+00', 'succeeded', NULL, '{"id":"re_E"}');
INSERT INTO remit.attempts VALUES ('op_292f19e5165076b257f9', 1, '2026-12-25 06:58:49.830618+00', '2026-12-25 06:59:19.830618+00', '2026-12-25 06:58:49.840586+00', 'succeeded', NULL, '{"id":"re_BIG-1"}');


INSERT INTO remit.calls VALUES ('fcb469050cfaa501e95b4811', 'local/refunded', 'local/refunded/m-1', 1, 1, 'get_order', '{"id":"fcb469050cfaa501e95b4811","text":"{\"id\": \"A\"}"}', NULL, NULL, NULL, NULL, NULL, NULL, '2026-12-25 06:58:44.326489+00', '2026-12-25 06:58:44.326766+00');
INSERT INTO remit.calls VALUES ('3b05c20ec8a8863d5ef9c3de', 'shop/review:r-1', 'shop/review:r-1/run', 0, 1, 'get_order', '{"id":"3b05c20ec8a8863d5ef9c3de","text":"{\"id\": \"E\"}"}', NULL, NULL, NULL, NULL, NULL, NULL, '2026-12-25 06:58:44.447632+00', '2026-12-25 06:58:44.448886+00');
INSERT INTO remit.calls VALUES ('6255a02b3d735ecd8e50bc7d', 'restless/refunded', 'restless/refunded/m-1', 1, 1, 'get_order', '{"id":"6255a02b3d735ecd8e50bc7d","text":"{\"id\": \"A\"}"}', NULL, NULL, NULL, NULL, NULL, NULL, '2026-12-25 06:58:44.625144+00', '2026-12-25 06:58:44.625423+00');
INSERT INTO remit.calls VALUES ('8d4791d4b317514e02bd957b', NULL, 'request:shop', 0, 0, 'cancel_order', '{"status":"succeeded","duplicate":false,"result":{"effects":[{"key":"restock:D","status":"succeeded","result":null}]},"key":"cancel:D","operation_id":"op_5c49aadacf60d0ee3e8c"}', 'cancel:D', 'new', NULL, 'op_5c49aadacf60d0ee3e8c', 'succeeded', '2026-12-25 06:58:54.510376+00', '2026-12-25 06:58:44.510377+00', '2026-12-25 06:58:44.65314+00');
INSERT INTO remit.calls VALUES ('9cf5abd0a36c0b146c14b899', 'shop/refunded', 'shop/refunded/m-1', 1, 1, 'get_order', '{"id":"9cf5abd0a36c0b146c14b899","text":"{\"id\": \"A\"}"}', NULL, NULL, NULL, NULL, NULL, NULL, '2026-12-25 06:58:45.006163+00', '2026-12-25 06:58:45.006409+00');
INSERT INTO remit.calls VALUES ('b08adc671322901be0e6d9e2', 'shop/redelegating', 'shop/redelegating/m-1', 1, 1, 'get_order', '{"id":"b08adc671322901be0e6d9e2","text":"{\"id\": \"A\"}"}', NULL, NULL, NULL, NULL, NULL, NULL, '2026-12-25 06:58:45.045779+00', '2026-12-25 06:58:45.046077+00');
INSERT INTO remit.calls VALUES ('9049e749b1b03b631c652a32', 'local/refunded', 'local/refunded/m-1/billing-7addc8c2f05a', 1, 0, 'get_order', '{"id":"9049e749b1b03b631c652a32","text":"{\"id\": \"B\"}"}', NULL, NULL, NULL, NULL, NULL, NULL, '2026-12-25 06:58:45.063064+00', '2026-12-25 06:58:45.063369+00');
INSERT INTO remit.calls VALUES ('17f9984c9d012508e12c53aa', 'shop/approved', 'shop/approved/m-1', 1, 1, 'get_order', '{"id":"17f9984c9d012508e12c53aa","text":"{\"id\": \"A\"}"}', NULL, NULL, NULL, NULL, NULL, NULL, '2026-12-25 06:58:45.074153+00', '2026-12-25 06:58:45.07439+00');
INSERT INTO remit.calls VALUES ('5e29bbd7ccf8aef86c9a58a3', 'shop/unapproved', 'shop/unapproved/m-1', 1, 1, 'get_order', '{"id":"5e29bbd7ccf8aef86c9a58a3","text":"{\"id\": \"A\"}"}', NULL, NULL, NULL, NULL, NULL, NULL, '2026-12-25 06:58:45.156916+00', '2026-12-25 06:58:45.157204+00');
INSERT INTO remit.calls VALUES ('49e5cbd7385c0aeed7d7abc4', 'local/refunded', 'local/refunded/m-1/billing-7addc8c2f05a', 1, 1, 'refund', '{"status":"succeeded","duplicate":false,"result":{"id":"re_B"},"key":"refund:B","operation_id":"op_4da9cf0a261dea2ee0e2"}', 'refund:B', 'new', NULL, 'op_4da9cf0a261dea2ee0e2', 'succeeded', '2026-12-25 06:58:55.109682+00', '2026-12-25 06:58:45.109682+00', '2026-12-25 06:58:45.169337+00');
INSERT INTO remit.calls VALUES ('cd2099a170210c9723098e79', 'shop/unknown', 'shop/unknown/m-1', 1, 1, 'get_order', '{"id":"cd2099a170210c9723098e79","text":"{\"id\": \"A\"}"}', NULL, NULL, NULL, NULL, NULL, NULL, '2026-12-25 06:58:45.170023+00', '2026-12-25 06:58:45.171584+00');
INSERT INTO remit.calls VALUES ('cdb2fa3ecdf6bc62e893997f', 'local/to-a-flow', 'local/to-a-flow/m-1/review-8487f6042b17', 0, 1, 'get_order', '{"id":"cdb2fa3ecdf6bc62e893997f","text":"{\"id\": \"F\"}"}', NULL, NULL, NULL, NULL, NULL, NULL, '2026-12-25 06:58:45.422958+00', '2026-12-25 06:58:45.423225+00');
INSERT INTO remit.calls VALUES ('2186eb863620b50052c576a5', 'restless/refunded', 'restless/refunded/m-1/billing-96cb1076ccbc', 1, 0, 'get_order', '{"id":"2186eb863620b50052c576a5","text":"{\"id\": \"C\"}"}', NULL, NULL, NULL, NULL, NULL, NULL, '2026-12-25 06:58:46.093147+00', '2026-12-25 06:58:46.093419+00');
INSERT INTO remit.calls VALUES ('73147c30cdb85dfaf54f7783', 'restless/refunded', 'restless/refunded/m-1/billing-96cb1076ccbc', 1, 1, 'refund', '{"status":"succeeded","duplicate":false,"result":{"id":"re_C"},"key":"refund:C","operation_id":"op_b2b070d01310f929038a"}', 'refund:C', 'new', NULL, 'op_b2b070d01310f929038a', 'succeeded', '2026-12-25 06:58:56.172528+00', '2026-12-25 06:58:46.172529+00', '2026-12-25 06:58:46.242688+00');
INSERT INTO remit.calls VALUES ('4970b7f31790e72f1c1021c4', 'shop/refunded', 'shop/refunded/m-1/billing-edffae20ca3f', 1, 0, 'get_order', '{"id":"4970b7f31790e72f1c1021c4","text":"{\"id\": \"A\"}"}', NULL, NULL, NULL, NULL, NULL, NULL, '2026-12-25 06:58:46.299213+00', '2026-12-25 06:58:46.29945+00');
INSERT INTO remit.calls VALUES ('c0fabf1854311461dd12a8f4', 'shop/approved', 'shop/approved/m-1/billing-544a4e7e22c3', 1, 0, 'get_order', '{"id":"c0fabf1854311461dd12a8f4","text":"{\"id\": \"BIG-1\"}"}', NULL, NULL, NULL, NULL, NULL, NULL, '2026-12-25 06:58:46.361355+00', '2026-12-25 06:58:46.361533+00');
INSERT INTO remit.calls VALUES ('6b3584f31f382bf91102591c', 'shop/refunded', 'shop/refunded/m-1/billing-edffae20ca3f', 1, 1, 'refund', '{"status":"succeeded","duplicate":false,"result":{"id":"re_A"},"key":"refund:A","operation_id":"op_95d6266fe63d2776fc7b"}', 'refund:A', 'new', NULL, 'op_95d6266fe63d2776fc7b', 'succeeded', '2026-12-25 06:58:56.337149+00', '2026-12-25 06:58:46.337149+00', '2026-12-25 06:58:46.416941+00');
INSERT INTO remit.calls VALUES ('bb262cd5f7c5d4372decdc52', 'shop/cancelled', 'shop/cancelled/m-1', 1, 1, 'get_order', '{"id":"bb262cd5f7c5d4372decdc52","text":"{\"id\": \"A\"}"}', NULL, NULL, NULL, NULL, NULL, NULL, '2026-12-25 06:58:50.847166+00', '2026-12-25 06:58:50.847586+00');
INSERT INTO remit.calls VALUES ('b8a76cfd32c21da5782cbe5b', 'shop/unapproved', 'shop/unapproved/m-1/billing-fe7d02295f38', 1, 0, 'get_order', '{"id":"b8a76cfd32c21da5782cbe5b","text":"{\"id\": \"BIG-2\"}"}', NULL, NULL, NULL, NULL, NULL, NULL, '2026-12-25 06:58:47.026821+00', '2026-12-25 06:58:47.027063+00');
INSERT INTO remit.calls VALUES ('6cb02d56a9499a37190328b0', 'shop/unknown', 'shop/unknown/m-1/billing-e4b5fa7f5bd2', 1, 0, 'get_order', '{"id":"6cb02d56a9499a37190328b0","text":"{\"id\": \"LOST\"}"}', NULL, NULL, NULL, NULL, NULL, NULL, '2026-12-25 06:58:47.243631+00', '2026-12-25 06:58:47.243878+00');
INSERT INTO remit.calls VALUES ('1dfb8d97e8728af9c9b9c55e', 'shop/unapproved', 'shop/unapproved/m-1/billing-fe7d02295f38', 1, 1, 'refund', '{"status":"awaiting_approval","duplicate":false,"reason":"Not done: it is awaiting approval by a person.","key":"refund:BIG-2","operation_id":"op_f28c1f9ea6c1b93174db"}', 'refund:BIG-2', 'new', NULL, 'op_f28c1f9ea6c1b93174db', 'awaiting_approval', '2026-12-25 06:58:57.160596+00', '2026-12-25 06:58:47.160596+00', '2026-12-25 06:58:47.394359+00');
INSERT INTO remit.calls VALUES ('d54487745b2901422dd411fc', 'shop/unknown', 'shop/unknown/m-1/billing-e4b5fa7f5bd2', 1, 1, 'refund', '{"status":"unknown","duplicate":false,"reason":"It may or may not have happened, and is being checked. Do not ask again.","key":"refund:LOST","operation_id":"op_eb299a0c6e620a4d6b2f"}', 'refund:LOST', 'new', NULL, 'op_eb299a0c6e620a4d6b2f', 'unknown', '2026-12-25 06:58:57.356411+00', '2026-12-25 06:58:47.356412+00', '2026-12-25 06:58:47.652514+00');
INSERT INTO remit.calls VALUES ('f30c5aae826aaef976f402f2', 'shop/redelegating', 'shop/redelegating/m-1', 2, 1, 'get_order', '{"id":"f30c5aae826aaef976f402f2","text":"{\"id\": \"A\"}"}', NULL, NULL, NULL, NULL, NULL, NULL, '2026-12-25 06:58:47.826132+00', '2026-12-25 06:58:47.826302+00');
INSERT INTO remit.calls VALUES ('a68a0e25de51d7ce23e93f07', 'local/to-a-flow', 'local/to-a-flow/m-1/review-8487f6042b17', 0, 6, 'refund', '{"status":"succeeded","duplicate":false,"result":{"id":"re_F"},"key":"refund:F","operation_id":"op_7cee5a6b033592f6b024"}', 'refund:F', 'new', NULL, 'op_7cee5a6b033592f6b024', 'succeeded', '2026-12-25 06:58:59.043579+00', '2026-12-25 06:58:49.043579+00', '2026-12-25 06:58:49.102994+00');
INSERT INTO remit.calls VALUES ('48963019a2bcba7eddc94d9d', 'shop/redelegating', 'shop/redelegating/m-1', 3, 1, 'get_order', '{"id":"48963019a2bcba7eddc94d9d","text":"{\"id\": \"A\"}"}', NULL, NULL, NULL, NULL, NULL, NULL, '2026-12-25 06:58:49.272291+00', '2026-12-25 06:58:49.272579+00');
INSERT INTO remit.calls VALUES ('f203ff532fbfbcab50de974a', 'shop/review:r-1', 'shop/review:r-1/run', 0, 6, 'refund', '{"status":"succeeded","duplicate":false,"result":{"id":"re_E"},"key":"refund:E","operation_id":"op_eee86b7af2910bcad34c"}', 'refund:E', 'new', NULL, 'op_eee86b7af2910bcad34c', 'succeeded', '2026-12-25 06:58:59.764056+00', '2026-12-25 06:58:49.764057+00', '2026-12-25 06:58:49.811423+00');
INSERT INTO remit.calls VALUES ('383c103125f44cd76df314c7', 'shop/approved', 'shop/approved/m-1/billing-544a4e7e22c3', 1, 1, 'refund', '{"status":"awaiting_approval","duplicate":false,"reason":"Not done: it is awaiting approval by a person.","key":"refund:BIG-1","operation_id":"op_292f19e5165076b257f9"}', 'refund:BIG-1', 'new', NULL, 'op_292f19e5165076b257f9', 'succeeded', '2026-12-25 06:58:56.476511+00', '2026-12-25 06:58:46.476511+00', '2026-12-25 06:58:46.71797+00');
INSERT INTO remit.calls VALUES ('2b153b72e83556f9c7f32732', 'shop/out-of-turns', 'shop/out-of-turns/m-1', 1, 1, 'get_order', '{"id" : "2b153b72e83556f9c7f32732", "text" : "[erased]", "failed" : false}', NULL, NULL, NULL, NULL, NULL, NULL, '2026-12-25 06:58:45.208912+00', '2026-12-25 06:58:45.209238+00');
INSERT INTO remit.calls VALUES ('9f4b09178f34874171ee960b', 'shop/out-of-turns', 'shop/out-of-turns/m-1/billing-f5e29a49c421', 1, 0, 'get_order', '{"id" : "9f4b09178f34874171ee960b", "text" : "[erased]", "failed" : false}', NULL, NULL, NULL, NULL, NULL, NULL, '2026-12-25 06:58:46.482706+00', '2026-12-25 06:58:46.48296+00');
INSERT INTO remit.calls VALUES ('e532225ff51ed3cba0785d67', 'shop/out-of-turns', 'shop/out-of-turns/m-1/billing-f5e29a49c421', 2, 0, 'get_order', '{"id" : "e532225ff51ed3cba0785d67", "text" : "[erased]", "failed" : false}', NULL, NULL, NULL, NULL, NULL, NULL, '2026-12-25 06:58:47.10782+00', '2026-12-25 06:58:47.107985+00');
INSERT INTO remit.calls VALUES ('5d46b3bf2ff7f036bff0a77f', 'shop/out-of-turns', 'shop/out-of-turns/m-1/billing-f5e29a49c421', 3, 0, 'get_order', '{"id" : "5d46b3bf2ff7f036bff0a77f", "text" : "[erased]", "failed" : false}', NULL, NULL, NULL, NULL, NULL, NULL, '2026-12-25 06:58:47.726676+00', '2026-12-25 06:58:47.726931+00');
INSERT INTO remit.calls VALUES ('8543206df5af7effa3300e38', 'shop/out-of-turns', 'shop/out-of-turns/m-1/billing-f5e29a49c421', 4, 0, 'get_order', '{"id" : "8543206df5af7effa3300e38", "text" : "[erased]", "failed" : false}', NULL, NULL, NULL, NULL, NULL, NULL, '2026-12-25 06:58:48.229118+00', '2026-12-25 06:58:48.229484+00');


INSERT INTO remit.cap_uses VALUES ('refunds:B', 'op_4da9cf0a261dea2ee0e2', 100);
INSERT INTO remit.cap_uses VALUES ('refunds:C', 'op_b2b070d01310f929038a', 100);
INSERT INTO remit.cap_uses VALUES ('refunds:A', 'op_95d6266fe63d2776fc7b', 100);
INSERT INTO remit.cap_uses VALUES ('refunds:BIG-1', 'op_292f19e5165076b257f9', 9000);
INSERT INTO remit.cap_uses VALUES ('refunds:BIG-2', 'op_f28c1f9ea6c1b93174db', 9000);
INSERT INTO remit.cap_uses VALUES ('refunds:LOST', 'op_eb299a0c6e620a4d6b2f', 100);
INSERT INTO remit.cap_uses VALUES ('refunds:F', 'op_7cee5a6b033592f6b024', 100);
INSERT INTO remit.cap_uses VALUES ('refunds:E', 'op_eee86b7af2910bcad34c', 100);


INSERT INTO remit.caps VALUES ('refunds:B');
INSERT INTO remit.caps VALUES ('refunds:C');
INSERT INTO remit.caps VALUES ('refunds:A');
INSERT INTO remit.caps VALUES ('refunds:BIG-1');
INSERT INTO remit.caps VALUES ('refunds:BIG-2');
INSERT INTO remit.caps VALUES ('refunds:LOST');
INSERT INTO remit.caps VALUES ('refunds:F');
INSERT INTO remit.caps VALUES ('refunds:E');


INSERT INTO remit.conversations VALUES ('shop/unknown', 'shop', 'unknown', 'chat', 'C-1', 'b9d2071e282317cddb1cd3dd.034cde', 4, 988, 0, 307, '2026-12-25 06:58:44.190038+00', '2026-12-25 06:58:49.043797+00', NULL);
INSERT INTO remit.conversations VALUES ('shop/many:bad', 'shop', 'many:bad', 'flow', NULL, NULL, 0, 0, 0, 0, '2026-12-25 06:58:42.373667+00', '2026-12-25 06:58:44.381467+00', NULL);
INSERT INTO remit.conversations VALUES ('local/to-a-flow', 'local', 'to-a-flow', 'chat', 'C-1', 'b53b8a24ae6b6965d964f923.034cde', 6, 1001, 0, 282, '2026-12-25 06:58:43.779456+00', '2026-12-25 06:58:49.440877+00', NULL);
INSERT INTO remit.conversations VALUES ('shop/redelegating', 'shop', 'redelegating', 'chat', 'C-1', '688c0f918a8cf257349f8598.d14236', 5, 1242, 0, 325, '2026-12-25 06:58:44.171564+00', '2026-12-25 06:58:49.492644+00', NULL);
INSERT INTO remit.conversations VALUES ('shop/review:r-1', 'shop', 'review:r-1', 'flow', NULL, NULL, 4, 524, 0, 173, '2026-12-25 06:58:42.352338+00', '2026-12-25 06:58:49.888506+00', NULL);
INSERT INTO remit.conversations VALUES ('shop/cancelled', 'shop', 'cancelled', 'chat', 'C-1', NULL, 1, 204, 0, 204, '2026-12-25 06:58:50.691692+00', '2026-12-25 06:58:50.691692+00', NULL);
INSERT INTO remit.conversations VALUES ('shop/out-of-turns', 'shop', 'out-of-turns', 'chat', 'C-1', NULL, 5, 1022, 0, 215, '2026-12-25 06:58:44.221713+00', '2026-12-25 06:58:49.141566+00', '2026-12-25 06:58:51.084077+00');
INSERT INTO remit.conversations VALUES ('local/refunded', 'local', 'refunded', 'chat', 'C-1', '48d84418138fb0fdc306e8d9.034cde', 4, 940, 0, 283, '2026-12-25 06:58:43.647881+00', '2026-12-25 06:58:45.938049+00', NULL);
INSERT INTO remit.conversations VALUES ('shop/approved', 'shop', 'approved', 'chat', 'C-1', '2d6634ce6ab5c19e4fc3844b.034cde', 4, 987, 0, 306, '2026-12-25 06:58:44.136561+00', '2026-12-25 06:58:48.159141+00', NULL);
INSERT INTO remit.conversations VALUES ('shop/refunded', 'shop', 'refunded', 'chat', 'C-1', 'a2505c136d04675c43d8adc1.034cde', 4, 940, 0, 283, '2026-12-25 06:58:43.663221+00', '2026-12-25 06:58:48.226035+00', NULL);
INSERT INTO remit.conversations VALUES ('shop/unapproved', 'shop', 'unapproved', 'chat', 'C-1', '6d987308c6b47418aa36ad91.034cde', 4, 987, 0, 306, '2026-12-25 06:58:44.173475+00', '2026-12-25 06:58:48.725631+00', NULL);
INSERT INTO remit.conversations VALUES ('restless/refunded', 'restless', 'refunded', 'chat', 'C-1', 'a47aab338f61367aa1caccf4.034cde', 4, 940, 0, 283, '2026-12-25 06:58:43.628338+00', '2026-12-25 06:58:48.772894+00', NULL);


INSERT INTO remit.erasures VALUES ('shop/out-of-turns', '2026-12-25 06:58:51.084077+00', 'privacy-1', 'The customer asked.', false);


INSERT INTO remit.escalations OVERRIDING SYSTEM VALUE VALUES ('esc_bf9162a9c65265e7632c', 1, 'local', 'to-a-flow', NULL, 'flow', 'Have a look.', 'null', '2026-12-25 06:58:48.950481+00', NULL, NULL, NULL);
INSERT INTO remit.escalations OVERRIDING SYSTEM VALUE VALUES ('esc_88855780eb686afd4bc0', 3, 'shop', 'redelegating', NULL, 'max_redelegations', 'The case kept being handed back (billing reported not_mine, billing reported not_mine) and reached the limit of 1 redelegations.', '{"tried":[{"agent":"billing","status":"not_mine","summary":"Not for me."},{"agent":"billing","status":"not_mine","summary":"Not for me."}],"done":[],"blockers":["billing: Not run: the limit of redelegations was reached.","The case kept being handed back (billing reported not_mine, billing reported not_mine) and reached the limit of 1 redelegations."]}', '2026-12-25 06:58:49.462474+00', NULL, NULL, NULL);
INSERT INTO remit.escalations OVERRIDING SYSTEM VALUE VALUES ('esc_85ac300959828f3e8064', 4, 'shop', 'review:r-1', NULL, 'flow', 'Have a look.', 'null', '2026-12-25 06:58:49.524192+00', NULL, NULL, NULL);
INSERT INTO remit.escalations OVERRIDING SYSTEM VALUE VALUES ('esc_917b0a4fe89e3ebf4029', 2, 'shop', 'out-of-turns', NULL, 'max_iterations', '[erased]', NULL, '2026-12-25 06:58:49.121036+00', NULL, NULL, NULL);


INSERT INTO remit.events VALUES ('op_5c49aadacf60d0ee3e8c', 1, 'proposed', NULL, NULL, '2026-12-25 06:58:44.395283+00', NULL);
INSERT INTO remit.events VALUES ('op_95d2607bab3c1c7222d3', 1, 'proposed', NULL, NULL, '2026-12-25 06:58:44.450372+00', NULL);
INSERT INTO remit.events VALUES ('op_95d2607bab3c1c7222d3', 2, 'approved', 'policy', NULL, '2026-12-25 06:58:44.461628+00', NULL);
INSERT INTO remit.events VALUES ('op_5c49aadacf60d0ee3e8c', 2, 'approved', 'policy', NULL, '2026-12-25 06:58:44.491434+00', NULL);
INSERT INTO remit.events VALUES ('op_5c49aadacf60d0ee3e8c', 3, 'started', NULL, NULL, '2026-12-25 06:58:44.559603+00', NULL);
INSERT INTO remit.events VALUES ('op_95d2607bab3c1c7222d3', 3, 'started', NULL, NULL, '2026-12-25 06:58:44.622035+00', NULL);
INSERT INTO remit.events VALUES ('op_95d2607bab3c1c7222d3', 4, 'succeeded', NULL, NULL, '2026-12-25 06:58:44.636652+00', NULL);
INSERT INTO remit.events VALUES ('op_5c49aadacf60d0ee3e8c', 4, 'succeeded', NULL, NULL, '2026-12-25 06:58:44.648772+00', NULL);
INSERT INTO remit.events VALUES ('op_4da9cf0a261dea2ee0e2', 1, 'proposed', NULL, NULL, '2026-12-25 06:58:45.094861+00', NULL);
INSERT INTO remit.events VALUES ('op_4da9cf0a261dea2ee0e2', 2, 'approved', 'policy', 'Cleared by its approval rule.', '2026-12-25 06:58:45.10872+00', NULL);
INSERT INTO remit.events VALUES ('op_4da9cf0a261dea2ee0e2', 3, 'started', NULL, NULL, '2026-12-25 06:58:45.125322+00', NULL);
INSERT INTO remit.events VALUES ('op_4da9cf0a261dea2ee0e2', 4, 'succeeded', NULL, NULL, '2026-12-25 06:58:45.142077+00', NULL);
INSERT INTO remit.events VALUES ('op_b2b070d01310f929038a', 1, 'proposed', NULL, NULL, '2026-12-25 06:58:46.120614+00', NULL);
INSERT INTO remit.events VALUES ('op_b2b070d01310f929038a', 2, 'approved', 'policy', 'Cleared by its approval rule.', '2026-12-25 06:58:46.165428+00', NULL);
INSERT INTO remit.events VALUES ('op_b2b070d01310f929038a', 3, 'started', NULL, NULL, '2026-12-25 06:58:46.196741+00', NULL);
INSERT INTO remit.events VALUES ('op_b2b070d01310f929038a', 4, 'succeeded', NULL, NULL, '2026-12-25 06:58:46.227704+00', NULL);
INSERT INTO remit.events VALUES ('op_95d6266fe63d2776fc7b', 1, 'proposed', NULL, NULL, '2026-12-25 06:58:46.311045+00', NULL);
INSERT INTO remit.events VALUES ('op_95d6266fe63d2776fc7b', 2, 'approved', 'policy', 'Cleared by its approval rule.', '2026-12-25 06:58:46.331138+00', NULL);
INSERT INTO remit.events VALUES ('op_95d6266fe63d2776fc7b', 3, 'started', NULL, NULL, '2026-12-25 06:58:46.361815+00', NULL);
INSERT INTO remit.events VALUES ('op_95d6266fe63d2776fc7b', 4, 'succeeded', NULL, NULL, '2026-12-25 06:58:46.386769+00', NULL);
INSERT INTO remit.events VALUES ('op_292f19e5165076b257f9', 1, 'proposed', NULL, NULL, '2026-12-25 06:58:46.399774+00', NULL);
INSERT INTO remit.events VALUES ('op_f28c1f9ea6c1b93174db', 1, 'proposed', NULL, NULL, '2026-12-25 06:58:47.108576+00', NULL);
INSERT INTO remit.events VALUES ('op_eb299a0c6e620a4d6b2f', 1, 'proposed', NULL, NULL, '2026-12-25 06:58:47.298783+00', NULL);
INSERT INTO remit.events VALUES ('op_eb299a0c6e620a4d6b2f', 2, 'approved', 'policy', 'Cleared by its approval rule.', '2026-12-25 06:58:47.337512+00', NULL);
INSERT INTO remit.events VALUES ('op_eb299a0c6e620a4d6b2f', 3, 'started', NULL, NULL, '2026-12-25 06:58:47.392495+00', NULL);
INSERT INTO remit.events VALUES ('op_eb299a0c6e620a4d6b2f', 4, 'unknown', NULL, 'TimeoutError', '2026-12-25 06:58:47.435571+00', NULL);
INSERT INTO remit.events VALUES ('op_7cee5a6b033592f6b024', 1, 'proposed', NULL, NULL, '2026-12-25 06:58:49.015841+00', NULL);
INSERT INTO remit.events VALUES ('op_7cee5a6b033592f6b024', 2, 'approved', 'policy', 'Cleared by its approval rule.', '2026-12-25 06:58:49.040149+00', NULL);
INSERT INTO remit.events VALUES ('op_7cee5a6b033592f6b024', 3, 'started', NULL, NULL, '2026-12-25 06:58:49.062161+00', NULL);
INSERT INTO remit.events VALUES ('op_7cee5a6b033592f6b024', 4, 'succeeded', NULL, NULL, '2026-12-25 06:58:49.090576+00', NULL);
INSERT INTO remit.events VALUES ('op_eee86b7af2910bcad34c', 1, 'proposed', NULL, NULL, '2026-12-25 06:58:49.716685+00', NULL);
INSERT INTO remit.events VALUES ('op_292f19e5165076b257f9', 2, 'approved', 'finance-1', NULL, '2026-12-25 06:58:49.724156+00', NULL);
INSERT INTO remit.events VALUES ('op_eee86b7af2910bcad34c', 2, 'approved', 'policy', 'Cleared by its approval rule.', '2026-12-25 06:58:49.758422+00', NULL);
INSERT INTO remit.events VALUES ('op_eee86b7af2910bcad34c', 3, 'started', NULL, NULL, '2026-12-25 06:58:49.783839+00', NULL);
INSERT INTO remit.events VALUES ('op_eee86b7af2910bcad34c', 4, 'succeeded', NULL, NULL, '2026-12-25 06:58:49.800863+00', NULL);
INSERT INTO remit.events VALUES ('op_292f19e5165076b257f9', 3, 'started', NULL, NULL, '2026-12-25 06:58:49.831068+00', NULL);
INSERT INTO remit.events VALUES ('op_292f19e5165076b257f9', 4, 'succeeded', NULL, NULL, '2026-12-25 06:58:49.842615+00', NULL);


INSERT INTO remit.installation VALUES (true, '5cd054b6-99cd-4753-b165-89ac86cf41a0', false);


INSERT INTO remit.keys VALUES ('cancel:D', false);
INSERT INTO remit.keys VALUES ('restock:D', false);
INSERT INTO remit.keys VALUES ('refund:B', false);
INSERT INTO remit.keys VALUES ('refund:C', false);
INSERT INTO remit.keys VALUES ('refund:A', false);
INSERT INTO remit.keys VALUES ('refund:BIG-1', false);
INSERT INTO remit.keys VALUES ('refund:BIG-2', false);
INSERT INTO remit.keys VALUES ('refund:LOST', false);
INSERT INTO remit.keys VALUES ('refund:F', false);
INSERT INTO remit.keys VALUES ('refund:E', false);


INSERT INTO remit.messages VALUES ('shop/many:bad', 'run', 'shop/many:bad/run', '{"text":"\"not a number\""}', 'failed', '{"status":"failed","text":"Invalid input for flow \"many\". Input should be a valid integer, unable to parse string as an integer","message_id":"run","stopping_reason":"error"}', '2026-12-25 06:58:42.37384+00', '2026-12-25 06:58:44.380972+00');
INSERT INTO remit.messages VALUES ('local/refunded', 'm-1', 'local/refunded/m-1', '{"text":"B"}', 'answered', '{"status":"answered","text":"Done.","message_id":"m-1","work":[{"agent":"billing","status":"done","tool_calls":2,"duration":0.299,"effects":[{"effect":"refund","key":"refund:B","status":"succeeded","operation_id":"op_4da9cf0a261dea2ee0e2"}],"usage":{"model_calls":2,"input_tokens":419,"output_tokens":36,"usd":null}}],"usage":{"model_calls":4,"input_tokens":888,"output_tokens":52,"usd":null}}', '2026-12-25 06:58:43.648025+00', '2026-12-25 06:58:45.937991+00');
INSERT INTO remit.messages VALUES ('shop/approved', 'm-1', 'shop/approved/m-1', '{"text":"BIG-1"}', 'answered', '{"status":"answered","text":"Done.","message_id":"m-1","work":[{"agent":"billing","status":"done","tool_calls":2,"duration":1.181,"blockers":["refund: awaiting_approval. Not done: it is awaiting approval by a person."],"effects":[{"effect":"refund","key":"refund:BIG-1","status":"awaiting_approval","operation_id":"op_292f19e5165076b257f9"}],"usage":{"model_calls":2,"input_tokens":438,"output_tokens":39,"usd":null}}],"usage":{"model_calls":4,"input_tokens":931,"output_tokens":56,"usd":null}}', '2026-12-25 06:58:44.13665+00', '2026-12-25 06:58:48.159083+00');
INSERT INTO remit.messages VALUES ('shop/refunded', 'm-1', 'shop/refunded/m-1', '{"text":"A"}', 'answered', '{"status":"answered","text":"Done.","message_id":"m-1","work":[{"agent":"billing","status":"done","tool_calls":2,"duration":1.222,"effects":[{"effect":"refund","key":"refund:A","status":"succeeded","operation_id":"op_95d6266fe63d2776fc7b"}],"usage":{"model_calls":2,"input_tokens":419,"output_tokens":36,"usd":null}}],"usage":{"model_calls":4,"input_tokens":888,"output_tokens":52,"usd":null}}', '2026-12-25 06:58:43.663318+00', '2026-12-25 06:58:48.225953+00');
INSERT INTO remit.messages VALUES ('shop/unapproved', 'm-1', 'shop/unapproved/m-1', '{"text":"BIG-2"}', 'answered', '{"status":"answered","text":"Done.","message_id":"m-1","work":[{"agent":"billing","status":"done","tool_calls":2,"duration":1.481,"blockers":["refund: awaiting_approval. Not done: it is awaiting approval by a person."],"effects":[{"effect":"refund","key":"refund:BIG-2","status":"awaiting_approval","operation_id":"op_f28c1f9ea6c1b93174db"}],"usage":{"model_calls":2,"input_tokens":438,"output_tokens":39,"usd":null}}],"usage":{"model_calls":4,"input_tokens":931,"output_tokens":56,"usd":null}}', '2026-12-25 06:58:44.173681+00', '2026-12-25 06:58:48.725581+00');
INSERT INTO remit.messages VALUES ('restless/refunded', 'm-1', 'restless/refunded/m-1', '{"text":"C"}', 'answered', '{"status":"answered","text":"Done.","message_id":"m-1","work":[{"agent":"billing","status":"done","tool_calls":2,"duration":1.708,"effects":[{"effect":"refund","key":"refund:C","status":"succeeded","operation_id":"op_b2b070d01310f929038a"}],"usage":{"model_calls":2,"input_tokens":419,"output_tokens":36,"usd":null}}],"usage":{"model_calls":4,"input_tokens":888,"output_tokens":52,"usd":null}}', '2026-12-25 06:58:43.628565+00', '2026-12-25 06:58:48.772844+00');
INSERT INTO remit.messages VALUES ('shop/unknown', 'm-1', 'shop/unknown/m-1', '{"text":"LOST"}', 'answered', '{"status":"answered","text":"Done.","message_id":"m-1","work":[{"agent":"billing","status":"done","tool_calls":2,"tool_errors":1,"duration":1.356,"blockers":["refund: unknown. It may or may not have happened, and is being checked. Do not ask again."],"effects":[{"effect":"refund","key":"refund:LOST","status":"unknown","operation_id":"op_eb299a0c6e620a4d6b2f"}],"usage":{"model_calls":2,"input_tokens":439,"output_tokens":38,"usd":null}}],"usage":{"model_calls":4,"input_tokens":933,"output_tokens":55,"usd":null}}', '2026-12-25 06:58:44.190152+00', '2026-12-25 06:58:49.043744+00');
INSERT INTO remit.messages VALUES ('local/to-a-flow', 'm-1', 'local/to-a-flow/m-1', '{"text":"FLOW"}', 'answered', '{"status":"answered","text":"Done.","message_id":"m-1","work":[{"agent":"review","status":"done","tool_calls":2,"duration":3.939,"effects":[{"effect":"refund","key":"refund:F","status":"succeeded","operation_id":"op_7cee5a6b033592f6b024"}],"usage":{"model_calls":4,"input_tokens":460,"output_tokens":64,"usd":null},"stopping_reason":"returned"}],"usage":{"model_calls":6,"input_tokens":929,"output_tokens":72,"usd":null}}', '2026-12-25 06:58:43.779721+00', '2026-12-25 06:58:49.440814+00');
INSERT INTO remit.messages VALUES ('shop/redelegating', 'm-1', 'shop/redelegating/m-1', '{"text":"LOOP"}', 'escalated', '{"status":"escalated","text":"I could not finish this, and have passed it to a person. The case kept being handed back (billing reported not_mine, billing reported not_mine) and reached the limit of 1 redelegations.","message_id":"m-1","work":[{"agent":"billing","status":"not_mine","duration":0.031,"usage":{"model_calls":1,"input_tokens":187,"output_tokens":18,"usd":null}},{"agent":"billing","status":"not_mine","duration":0.027,"usage":{"model_calls":1,"input_tokens":226,"output_tokens":18,"usd":null}}],"usage":{"model_calls":5,"input_tokens":1161,"output_tokens":81,"usd":null},"stopping_reason":"max_redelegations"}', '2026-12-25 06:58:44.17184+00', '2026-12-25 06:58:49.492581+00');
INSERT INTO remit.messages VALUES ('shop/review:r-1', 'run', 'shop/review:r-1/run', '{"text":"\"E\""}', 'answered', '{"status":"answered","text":"Flow \"review\" finished.","message_id":"run","output":"succeeded","usage":{"model_calls":4,"input_tokens":460,"output_tokens":64,"usd":null},"stopping_reason":"returned"}', '2026-12-25 06:58:42.352617+00', '2026-12-25 06:58:49.88845+00');
INSERT INTO remit.messages VALUES ('shop/cancelled', 'm-1', 'shop/cancelled/m-1', '{"text":"STALL"}', NULL, NULL, '2026-12-25 06:58:50.691776+00', NULL);
INSERT INTO remit.messages VALUES ('shop/out-of-turns', 'm-1', 'shop/out-of-turns/m-1', NULL, 'escalated', '{"status":"escalated","text":"[erased]","message_id":"m-1","work":[{"agent":"billing","status":"escalated","tool_calls":4,"duration":2.276,"usage":{"model_calls":4,"input_tokens":790,"output_tokens":28,"usd":null},"stopping_reason":"max_iterations"}],"usage":{"model_calls":5,"input_tokens":979,"output_tokens":43,"usd":null},"stopping_reason":"max_iterations"}', '2026-12-25 06:58:44.221823+00', '2026-12-25 06:58:49.141513+00');


INSERT INTO remit.migrations VALUES (1, '2026-12-25 06:58:41.837997+00');
INSERT INTO remit.migrations VALUES (2, '2026-12-25 06:58:41.837997+00');
INSERT INTO remit.migrations VALUES (3, '2026-12-25 06:58:41.837997+00');
INSERT INTO remit.migrations VALUES (4, '2026-12-25 06:58:41.837997+00');
INSERT INTO remit.migrations VALUES (5, '2026-12-25 06:58:41.837997+00');


INSERT INTO remit.model_calls OVERRIDING SYSTEM VALUE VALUES (1, 'local/refunded', 'local/refunded/m-1', 1, 'triage', 'scripted', 188, 0, 14, NULL, false, 0.359031569999388, '2026-12-25 06:58:44.141323+00');
INSERT INTO remit.model_calls OVERRIDING SYSTEM VALUE VALUES (2, 'restless/refunded', 'restless/refunded/m-1', 1, 'triage', 'scripted', 188, 0, 14, NULL, false, 0.08095142799993482, '2026-12-25 06:58:44.174646+00');
INSERT INTO remit.model_calls OVERRIDING SYSTEM VALUE VALUES (3, 'local/to-a-flow', 'local/to-a-flow/m-1', 1, 'triage', 'scripted', 189, 0, 6, NULL, false, 0.013098577999699046, '2026-12-25 06:58:44.227462+00');
INSERT INTO remit.model_calls OVERRIDING SYSTEM VALUE VALUES (4, 'shop/refunded', 'shop/refunded/m-1', 1, 'triage', 'scripted', 188, 0, 14, NULL, false, 0.057945551000557316, '2026-12-25 06:58:44.422096+00');
INSERT INTO remit.model_calls OVERRIDING SYSTEM VALUE VALUES (5, 'shop/redelegating', 'shop/redelegating/m-1', 1, 'triage', 'scripted', 189, 0, 15, NULL, false, 0.018272829000125057, '2026-12-25 06:58:44.474868+00');
INSERT INTO remit.model_calls OVERRIDING SYSTEM VALUE VALUES (6, 'shop/approved', 'shop/approved/m-1', 1, 'triage', 'scripted', 189, 0, 15, NULL, false, 0.021041040000454814, '2026-12-25 06:58:44.498357+00');
INSERT INTO remit.model_calls OVERRIDING SYSTEM VALUE VALUES (7, 'shop/unapproved', 'shop/unapproved/m-1', 1, 'triage', 'scripted', 189, 0, 15, NULL, false, 0.002693008000278496, '2026-12-25 06:58:44.530857+00');
INSERT INTO remit.model_calls OVERRIDING SYSTEM VALUE VALUES (8, 'shop/unknown', 'shop/unknown/m-1', 1, 'triage', 'scripted', 189, 0, 15, NULL, false, 0.006065354999918782, '2026-12-25 06:58:44.571937+00');
INSERT INTO remit.model_calls OVERRIDING SYSTEM VALUE VALUES (9, 'shop/out-of-turns', 'shop/out-of-turns/m-1', 1, 'triage', 'scripted', 189, 0, 15, NULL, false, 0.007572161999632954, '2026-12-25 06:58:44.588158+00');
INSERT INTO remit.model_calls OVERRIDING SYSTEM VALUE VALUES (10, 'local/refunded', 'local/refunded/m-1/billing-7addc8c2f05a', 1, 'billing', 'scripted', 186, 0, 16, NULL, false, 0.002413031999822124, '2026-12-25 06:58:44.970517+00');
INSERT INTO remit.model_calls OVERRIDING SYSTEM VALUE VALUES (11, 'local/refunded', 'local/refunded/m-1/billing-7addc8c2f05a', 2, 'billing', 'scripted', 233, 0, 20, NULL, false, 0.02688248200047383, '2026-12-25 06:58:45.240144+00');
INSERT INTO remit.model_calls OVERRIDING SYSTEM VALUE VALUES (12, 'restless/refunded', 'restless/refunded/m-1/billing-96cb1076ccbc', 1, 'billing', 'scripted', 186, 0, 16, NULL, false, 0.006462073999500717, '2026-12-25 06:58:45.572731+00');
INSERT INTO remit.model_calls OVERRIDING SYSTEM VALUE VALUES (13, 'local/refunded', 'local/refunded/m-1', 2, 'triage', 'scripted', 281, 0, 2, NULL, false, 0.0039891330006867065, '2026-12-25 06:58:45.905235+00');
INSERT INTO remit.model_calls OVERRIDING SYSTEM VALUE VALUES (14, 'shop/refunded', 'shop/refunded/m-1/billing-edffae20ca3f', 1, 'billing', 'scripted', 186, 0, 16, NULL, false, 0.005993397999191075, '2026-12-25 06:58:45.993855+00');
INSERT INTO remit.model_calls OVERRIDING SYSTEM VALUE VALUES (15, 'shop/approved', 'shop/approved/m-1/billing-544a4e7e22c3', 1, 'billing', 'scripted', 188, 0, 19, NULL, false, 0.005189264999899024, '2026-12-25 06:58:46.066474+00');
INSERT INTO remit.model_calls OVERRIDING SYSTEM VALUE VALUES (16, 'shop/out-of-turns', 'shop/out-of-turns/m-1/billing-f5e29a49c421', 1, 'billing', 'scripted', 187, 0, 7, NULL, false, 0.010522092000428529, '2026-12-25 06:58:46.197103+00');
INSERT INTO remit.model_calls OVERRIDING SYSTEM VALUE VALUES (17, 'shop/redelegating', 'shop/redelegating/m-1/billing-031d63efec10', 1, 'billing', 'scripted', 187, 0, 18, NULL, false, 0.003331005000291043, '2026-12-25 06:58:46.265768+00');
INSERT INTO remit.model_calls OVERRIDING SYSTEM VALUE VALUES (18, 'shop/review:r-1', 'shop/review:r-1/run/reader-b1ae7eea2e83', 1, 'reader', 'scripted', 101, 0, 16, NULL, false, 0.0022195950004970655, '2026-12-25 06:58:46.402422+00');
INSERT INTO remit.model_calls OVERRIDING SYSTEM VALUE VALUES (19, 'local/to-a-flow', 'local/to-a-flow/m-1/review-8487f6042b17/reader-a89d891c859d', 1, 'reader', 'scripted', 101, 0, 16, NULL, false, 0.008769710000706255, '2026-12-25 06:58:46.483561+00');
INSERT INTO remit.model_calls OVERRIDING SYSTEM VALUE VALUES (20, 'shop/unapproved', 'shop/unapproved/m-1/billing-fe7d02295f38', 1, 'billing', 'scripted', 188, 0, 19, NULL, false, 0.0051701870006581885, '2026-12-25 06:58:46.54668+00');
INSERT INTO remit.model_calls OVERRIDING SYSTEM VALUE VALUES (21, 'shop/out-of-turns', 'shop/out-of-turns/m-1/billing-f5e29a49c421', 2, 'billing', 'scripted', 194, 0, 7, NULL, false, 0.001957796999704442, '2026-12-25 06:58:46.687102+00');
INSERT INTO remit.model_calls OVERRIDING SYSTEM VALUE VALUES (22, 'shop/review:r-1', 'shop/review:r-1/run/reader-9054187414c0', 1, 'reader', 'scripted', 101, 0, 16, NULL, false, 0.014522060999297537, '2026-12-25 06:58:46.71372+00');
INSERT INTO remit.model_calls OVERRIDING SYSTEM VALUE VALUES (23, 'local/to-a-flow', 'local/to-a-flow/m-1/review-8487f6042b17/reader-66a74eec9dd3', 1, 'reader', 'scripted', 101, 0, 16, NULL, false, 0.015889399999650777, '2026-12-25 06:58:46.75976+00');
INSERT INTO remit.model_calls OVERRIDING SYSTEM VALUE VALUES (24, 'shop/unknown', 'shop/unknown/m-1/billing-e4b5fa7f5bd2', 1, 'billing', 'scripted', 187, 0, 18, NULL, false, 0.032705607999560016, '2026-12-25 06:58:46.975531+00');
INSERT INTO remit.model_calls OVERRIDING SYSTEM VALUE VALUES (25, 'restless/refunded', 'restless/refunded/m-1/billing-96cb1076ccbc', 2, 'billing', 'scripted', 233, 0, 20, NULL, false, 0.05501382799957355, '2026-12-25 06:58:47.098875+00');
INSERT INTO remit.model_calls OVERRIDING SYSTEM VALUE VALUES (26, 'shop/refunded', 'shop/refunded/m-1/billing-edffae20ca3f', 2, 'billing', 'scripted', 233, 0, 20, NULL, false, 0.021439590999762004, '2026-12-25 06:58:47.158518+00');
INSERT INTO remit.model_calls OVERRIDING SYSTEM VALUE VALUES (27, 'shop/approved', 'shop/approved/m-1/billing-544a4e7e22c3', 2, 'billing', 'scripted', 250, 0, 20, NULL, false, 0.0209701750000022, '2026-12-25 06:58:47.208397+00');
INSERT INTO remit.model_calls OVERRIDING SYSTEM VALUE VALUES (28, 'shop/redelegating', 'shop/redelegating/m-1', 2, 'triage', 'scripted', 249, 0, 15, NULL, false, 0.0442967069993756, '2026-12-25 06:58:47.299575+00');
INSERT INTO remit.model_calls OVERRIDING SYSTEM VALUE VALUES (29, 'shop/out-of-turns', 'shop/out-of-turns/m-1/billing-f5e29a49c421', 3, 'billing', 'scripted', 201, 0, 7, NULL, false, 0.020360318999337323, '2026-12-25 06:58:47.358289+00');
INSERT INTO remit.model_calls OVERRIDING SYSTEM VALUE VALUES (30, 'local/to-a-flow', 'local/to-a-flow/m-1/review-8487f6042b17/reader-103a230d912d', 1, 'reader', 'scripted', 101, 0, 16, NULL, false, 0.0029310820000318927, '2026-12-25 06:58:47.501629+00');
INSERT INTO remit.model_calls OVERRIDING SYSTEM VALUE VALUES (31, 'shop/out-of-turns', 'shop/out-of-turns/m-1/billing-f5e29a49c421', 4, 'billing', 'scripted', 208, 0, 7, NULL, false, 0.010793265000756946, '2026-12-25 06:58:47.916975+00');
INSERT INTO remit.model_calls OVERRIDING SYSTEM VALUE VALUES (32, 'shop/unapproved', 'shop/unapproved/m-1/billing-fe7d02295f38', 2, 'billing', 'scripted', 250, 0, 20, NULL, false, 0.007379356999990705, '2026-12-25 06:58:47.957968+00');
INSERT INTO remit.model_calls OVERRIDING SYSTEM VALUE VALUES (33, 'shop/refunded', 'shop/refunded/m-1', 2, 'triage', 'scripted', 281, 0, 2, NULL, false, 0.01472721600021032, '2026-12-25 06:58:48.122344+00');
INSERT INTO remit.model_calls OVERRIDING SYSTEM VALUE VALUES (34, 'shop/approved', 'shop/approved/m-1', 2, 'triage', 'scripted', 304, 0, 2, NULL, false, 0.02373345700016216, '2026-12-25 06:58:48.133875+00');
INSERT INTO remit.model_calls OVERRIDING SYSTEM VALUE VALUES (35, 'shop/unknown', 'shop/unknown/m-1/billing-e4b5fa7f5bd2', 2, 'billing', 'scripted', 252, 0, 20, NULL, false, 0.008711835000212886, '2026-12-25 06:58:48.246772+00');
INSERT INTO remit.model_calls OVERRIDING SYSTEM VALUE VALUES (36, 'shop/review:r-1', 'shop/review:r-1/run/reader-a011c78ae98b', 1, 'reader', 'scripted', 101, 0, 16, NULL, false, 0.010935186000097019, '2026-12-25 06:58:48.263529+00');
INSERT INTO remit.model_calls OVERRIDING SYSTEM VALUE VALUES (37, 'shop/redelegating', 'shop/redelegating/m-1/billing-434a8bc39aca', 1, 'billing', 'scripted', 226, 0, 18, NULL, false, 0.004897511999843118, '2026-12-25 06:58:48.37629+00');
INSERT INTO remit.model_calls OVERRIDING SYSTEM VALUE VALUES (38, 'local/to-a-flow', 'local/to-a-flow/m-1/review-8487f6042b17/judge-5898835f9300', 1, 'judge', 'scripted', 157, 0, 16, NULL, false, 0.006685475999802293, '2026-12-25 06:58:48.600268+00');
INSERT INTO remit.model_calls OVERRIDING SYSTEM VALUE VALUES (39, 'shop/unapproved', 'shop/unapproved/m-1', 2, 'triage', 'scripted', 304, 0, 2, NULL, false, 0.00535253699945315, '2026-12-25 06:58:48.713235+00');
INSERT INTO remit.model_calls OVERRIDING SYSTEM VALUE VALUES (40, 'restless/refunded', 'restless/refunded/m-1', 2, 'triage', 'scripted', 281, 0, 2, NULL, false, 0.002257952000036312, '2026-12-25 06:58:48.754377+00');
INSERT INTO remit.model_calls OVERRIDING SYSTEM VALUE VALUES (41, 'shop/unknown', 'shop/unknown/m-1', 2, 'triage', 'scripted', 305, 0, 2, NULL, false, 0.006185923999510123, '2026-12-25 06:58:49.029844+00');
INSERT INTO remit.model_calls OVERRIDING SYSTEM VALUE VALUES (42, 'shop/redelegating', 'shop/redelegating/m-1', 3, 'triage', 'scripted', 310, 0, 15, NULL, false, 0.01598905900027603, '2026-12-25 06:58:49.091954+00');
INSERT INTO remit.model_calls OVERRIDING SYSTEM VALUE VALUES (43, 'shop/review:r-1', 'shop/review:r-1/run/judge-13eca365f977', 1, 'judge', 'scripted', 157, 0, 16, NULL, false, 0.006461302000388969, '2026-12-25 06:58:49.338558+00');
INSERT INTO remit.model_calls OVERRIDING SYSTEM VALUE VALUES (44, 'local/to-a-flow', 'local/to-a-flow/m-1', 2, 'triage', 'scripted', 280, 0, 2, NULL, false, 0.016958167999291618, '2026-12-25 06:58:49.423085+00');
INSERT INTO remit.model_calls OVERRIDING SYSTEM VALUE VALUES (45, 'shop/cancelled', 'shop/cancelled/m-1', 1, 'triage', 'scripted', 189, 0, 15, NULL, false, 0.008729561000109243, '2026-12-25 06:58:50.755477+00');


INSERT INTO remit.operations OVERRIDING SYSTEM VALUE VALUES ('op_95d2607bab3c1c7222d3', 2, 'restock:D', 1, 'shop', 'restock', 'effect', '{"order_id":"D"}', 'f115b8b4050e434a01dba2192af7d1b32328c16a53095b3baa82ba59e9bd568c', '877744342879103033f29c3347b69604853112c6016e2d893c25b9554de65bfa', NULL, NULL, NULL, 'request:shop', 'succeeded', 4, DEFAULT, NULL, NULL, NULL, NULL, NULL, false, false, false, false, false, NULL, 1, 'op_5c49aadacf60d0ee3e8c', false, NULL, NULL, NULL, 1, false, NULL, 0, '2026-12-25 06:58:44.450372+00', '2026-12-25 06:58:44.636652+00');
INSERT INTO remit.operations OVERRIDING SYSTEM VALUE VALUES ('op_5c49aadacf60d0ee3e8c', 1, 'cancel:D', 1, 'shop', 'cancel_order', 'decision', '{"order_id":"D"}', 'aed385c9c2b928d959c0d9752ab9bc0fd74ee70713812aa311e9c7233f5bbb85', '746cbfed621ba95b00f385475d6c3ed3c7e1e13eef09b03ff5951f1f0957db9f', NULL, NULL, NULL, 'request:shop', 'succeeded', 4, DEFAULT, NULL, NULL, '{"effects":[{"key":"restock:D","status":"succeeded","result":null}]}', NULL, NULL, false, false, false, false, false, NULL, 1, NULL, false, NULL, NULL, NULL, 0, false, NULL, 0, '2026-12-25 06:58:44.395282+00', '2026-12-25 06:58:44.648772+00');
INSERT INTO remit.operations OVERRIDING SYSTEM VALUE VALUES ('op_4da9cf0a261dea2ee0e2', 3, 'refund:B', 1, 'local', 'refund', 'effect', '{"order_id":"B","cents":100}', 'd1267a66e425c59963a6771ee37df78a67f2dfc5342f93f8b054b75f86fa9b99', 'bf0e52bdd59087a4e790061d196c3d8471c1b62ced6767733a90a2d6ac157df4', 'C-1', 'refunded', 'billing', 'local/refunded/m-1/billing-7addc8c2f05a', 'succeeded', 4, DEFAULT, NULL, NULL, '{"id":"re_B"}', NULL, NULL, false, false, false, false, false, NULL, 1, NULL, false, NULL, NULL, NULL, 1, false, NULL, 0, '2026-12-25 06:58:45.094861+00', '2026-12-25 06:58:45.142077+00');
INSERT INTO remit.operations OVERRIDING SYSTEM VALUE VALUES ('op_b2b070d01310f929038a', 4, 'refund:C', 1, 'restless', 'refund', 'effect', '{"order_id":"C","cents":100}', '5a2d68c4616a4a8fc5d51625d6f1f1afad6d60a3346fe3880e820ff2ed8fa78b', '03248aeb466a03a4640966ce4f316c3c2e5f5eab47c13a7e9b8d917d621e5f67', 'C-1', 'refunded', 'billing', 'restless/refunded/m-1/billing-96cb1076ccbc', 'succeeded', 4, DEFAULT, NULL, NULL, '{"id":"re_C"}', NULL, NULL, false, false, false, false, false, NULL, 1, NULL, false, NULL, NULL, NULL, 1, false, NULL, 0, '2026-12-25 06:58:46.120614+00', '2026-12-25 06:58:46.227704+00');
INSERT INTO remit.operations OVERRIDING SYSTEM VALUE VALUES ('op_95d6266fe63d2776fc7b', 5, 'refund:A', 1, 'shop', 'refund', 'effect', '{"order_id":"A","cents":100}', '7e076b8cb8fd01cd7a870dcd8c93a5701215d5e6cab0b939c334c57bd6220acc', '2c32e814af50b604ed08c988d6f0a23b730bc3d7eb7b6ec65485bb036512b73e', 'C-1', 'refunded', 'billing', 'shop/refunded/m-1/billing-edffae20ca3f', 'succeeded', 4, DEFAULT, NULL, NULL, '{"id":"re_A"}', NULL, NULL, false, false, false, false, false, NULL, 1, NULL, false, NULL, NULL, NULL, 1, false, NULL, 0, '2026-12-25 06:58:46.311045+00', '2026-12-25 06:58:46.386769+00');
INSERT INTO remit.operations OVERRIDING SYSTEM VALUE VALUES ('op_f28c1f9ea6c1b93174db', 7, 'refund:BIG-2', 1, 'shop', 'refund', 'effect', '{"order_id":"BIG-2","cents":9000}', 'a221e2e16a7fd2c4c4d0f5d3b4a0c710bbda574d34b4e777ce177b4ab9c4118d', '758d2e81f313206e15858e8b559c974811d98699c26b39ca415be90f66ea2a90', 'C-1', 'unapproved', 'billing', 'shop/unapproved/m-1/billing-fe7d02295f38', 'proposed', 1, DEFAULT, NULL, NULL, NULL, '{"groups":[],"quorum":1,"expires":"P100Y","editable":true}', '2126-12-01 06:58:47.108572+00', false, false, false, false, false, NULL, 1, NULL, false, NULL, '2126-12-01 06:58:47.108572+00', NULL, 0, false, NULL, 0, '2026-12-25 06:58:47.108576+00', '2026-12-25 06:58:47.108576+00');
INSERT INTO remit.operations OVERRIDING SYSTEM VALUE VALUES ('op_eb299a0c6e620a4d6b2f', 8, 'refund:LOST', 1, 'shop', 'refund', 'effect', '{"order_id":"LOST","cents":100}', '5f835f3296532bfc838752191163d540e396c4dc1757abde31d2115208484528', 'f5cc11161853dcdbd126087ea9094fe3a2973dd5c3acdb9bd36402c7aac9450f', 'C-1', 'unknown', 'billing', 'shop/unknown/m-1/billing-e4b5fa7f5bd2', 'unknown', 4, DEFAULT, NULL, 'TimeoutError', NULL, NULL, NULL, false, false, false, false, false, NULL, 1, NULL, false, NULL, NULL, NULL, 1, false, NULL, 0, '2026-12-25 06:58:47.298783+00', '2026-12-25 06:58:47.435571+00');
INSERT INTO remit.operations OVERRIDING SYSTEM VALUE VALUES ('op_7cee5a6b033592f6b024', 9, 'refund:F', 1, 'local', 'refund', 'effect', '{"order_id":"F","cents":100}', '682f4305e73d3904620df6283663c65a870c5dfe170171ac948ae6d8c5a21d46', 'a5b36e816c37b30a5dcb3069173136e6ba1e1c8ce370ded5684a2217239db556', 'C-1', 'to-a-flow', 'review', 'local/to-a-flow/m-1/review-8487f6042b17', 'succeeded', 4, DEFAULT, NULL, NULL, '{"id":"re_F"}', NULL, NULL, false, false, false, false, false, NULL, 1, NULL, false, NULL, NULL, NULL, 1, false, NULL, 0, '2026-12-25 06:58:49.015841+00', '2026-12-25 06:58:49.090576+00');
INSERT INTO remit.operations OVERRIDING SYSTEM VALUE VALUES ('op_eee86b7af2910bcad34c', 10, 'refund:E', 1, 'shop', 'refund', 'effect', '{"order_id":"E","cents":100}', 'c5e53771ed1b2d5be23211163cd9873af18b4087d726c55280d81e36aa2868eb', 'aa61e0ac057b870b48975cdf8e5ad2b37fcedb1ff5a22972c99df79f366720d9', NULL, 'review:r-1', 'review', 'shop/review:r-1/run', 'succeeded', 4, DEFAULT, NULL, NULL, '{"id":"re_E"}', NULL, NULL, false, false, false, false, false, NULL, 1, NULL, false, NULL, NULL, NULL, 1, false, NULL, 0, '2026-12-25 06:58:49.716685+00', '2026-12-25 06:58:49.800863+00');
INSERT INTO remit.operations OVERRIDING SYSTEM VALUE VALUES ('op_292f19e5165076b257f9', 6, 'refund:BIG-1', 1, 'shop', 'refund', 'effect', '{"order_id":"BIG-1","cents":9000}', '4e23a24513f2a7288e5ae446e728ff108fe83d5b25ed520f3351e784ec2a6889', '41958dc7dea5e1202af189fc53925730004fa452932f16b17763d122e1bffcf7', 'C-1', 'approved', 'billing', 'shop/approved/m-1/billing-544a4e7e22c3', 'succeeded', 4, DEFAULT, NULL, NULL, '{"id":"re_BIG-1"}', '{"groups":[],"quorum":1,"expires":"P100Y","editable":true}', '2126-12-01 06:58:46.39977+00', false, false, false, false, false, NULL, 1, NULL, false, NULL, NULL, '2026-12-25 06:58:49.758584+00', 1, false, NULL, 0, '2026-12-25 06:58:46.399774+00', '2026-12-25 06:58:49.842615+00');


INSERT INTO remit.outbox OVERRIDING SYSTEM VALUE VALUES (1, '44811b79-4b3b-4d44-8f73-361783df027d', 'shop', NULL, 'operation.awaiting_approval', '{"id":"op_292f19e5165076b257f9","key":"refund:BIG-1","generation":1,"team":"shop","effect":"refund","kind":"effect","state":"proposed","seq":1,"payload":{"order_id":"BIG-1","cents":9000},"payload_hash":"4e23a24513f2a7288e5ae446e728ff108fe83d5b25ed520f3351e784ec2a6889","result":null,"reason":null,"principal":"C-1","conversation_id":"approved","agent":"billing","gate":{"groups":[],"quorum":1,"expires":"P100Y","editable":true},"expires_at":"2126-12-01T06:58:46.399770Z","decision_id":null,"previous_id":null,"edited":false,"released":false,"contradicted":false,"created_at":"2026-12-25T06:58:46.399774Z","updated_at":"2026-12-25T06:58:46.399774Z","status":"awaiting_approval"}', '2026-12-25 06:58:46.450308+00', '2026-12-25 06:58:46.450308+00', 0, NULL, NULL);
INSERT INTO remit.outbox OVERRIDING SYSTEM VALUE VALUES (2, '6a93235e-768a-436f-ab45-efe8e4085f7a', 'shop', NULL, 'operation.awaiting_approval', '{"id":"op_f28c1f9ea6c1b93174db","key":"refund:BIG-2","generation":1,"team":"shop","effect":"refund","kind":"effect","state":"proposed","seq":1,"payload":{"order_id":"BIG-2","cents":9000},"payload_hash":"a221e2e16a7fd2c4c4d0f5d3b4a0c710bbda574d34b4e777ce177b4ab9c4118d","result":null,"reason":null,"principal":"C-1","conversation_id":"unapproved","agent":"billing","gate":{"groups":[],"quorum":1,"expires":"P100Y","editable":true},"expires_at":"2126-12-01T06:58:47.108572Z","decision_id":null,"previous_id":null,"edited":false,"released":false,"contradicted":false,"created_at":"2026-12-25T06:58:47.108576Z","updated_at":"2026-12-25T06:58:47.108576Z","status":"awaiting_approval"}', '2026-12-25 06:58:47.149805+00', '2026-12-25 06:58:47.149805+00', 0, NULL, NULL);
INSERT INTO remit.outbox OVERRIDING SYSTEM VALUE VALUES (3, '0e0edb7d-6240-45c3-864f-76809bb78362', 'shop', NULL, 'operation.unknown', '{"id":"op_eb299a0c6e620a4d6b2f","key":"refund:LOST","generation":1,"team":"shop","effect":"refund","kind":"effect","state":"unknown","seq":4,"payload":{"order_id":"LOST","cents":100},"payload_hash":"5f835f3296532bfc838752191163d540e396c4dc1757abde31d2115208484528","result":null,"reason":"TimeoutError","principal":"C-1","conversation_id":"unknown","agent":"billing","gate":null,"expires_at":null,"decision_id":null,"previous_id":null,"edited":false,"released":false,"contradicted":false,"created_at":"2026-12-25T06:58:47.298783Z","updated_at":"2026-12-25T06:58:47.435571Z","status":"unknown"}', '2026-12-25 06:58:47.455643+00', '2026-12-25 06:58:47.455643+00', 0, NULL, NULL);
INSERT INTO remit.outbox OVERRIDING SYSTEM VALUE VALUES (4, '102ef31b-ea29-40b7-92c0-4f46d53b0e92', 'local', NULL, 'escalation.opened', '{"id":"esc_bf9162a9c65265e7632c","team":"local","conversation_id":"to-a-flow","operation_id":null,"reason":"flow","detail":"Have a look.","evidence":null,"created_at":"2026-12-25T06:58:48.950481Z","closed_at":null,"closed_by":null,"note":null}', '2026-12-25 06:58:48.956277+00', '2026-12-25 06:58:48.956277+00', 0, NULL, NULL);
INSERT INTO remit.outbox OVERRIDING SYSTEM VALUE VALUES (6, '55393ef0-5cff-47c0-99af-f245c39b9989', 'shop', NULL, 'escalation.opened', '{"id":"esc_88855780eb686afd4bc0","team":"shop","conversation_id":"redelegating","operation_id":null,"reason":"max_redelegations","detail":"The case kept being handed back (billing reported not_mine, billing reported not_mine) and reached the limit of 1 redelegations.","evidence":{"tried":[{"agent":"billing","status":"not_mine","summary":"Not for me."},{"agent":"billing","status":"not_mine","summary":"Not for me."}],"done":[],"blockers":["billing: Not run: the limit of redelegations was reached.","The case kept being handed back (billing reported not_mine, billing reported not_mine) and reached the limit of 1 redelegations."]},"created_at":"2026-12-25T06:58:49.462474Z","closed_at":null,"closed_by":null,"note":null}', '2026-12-25 06:58:49.471391+00', '2026-12-25 06:58:49.471391+00', 0, NULL, NULL);
INSERT INTO remit.outbox OVERRIDING SYSTEM VALUE VALUES (7, 'ee1ba6fd-790e-4f2a-9288-2c9316d4fc3d', 'shop', NULL, 'escalation.opened', '{"id":"esc_85ac300959828f3e8064","team":"shop","conversation_id":"review:r-1","operation_id":null,"reason":"flow","detail":"Have a look.","evidence":null,"created_at":"2026-12-25T06:58:49.524192Z","closed_at":null,"closed_by":null,"note":null}', '2026-12-25 06:58:49.525132+00', '2026-12-25 06:58:49.525132+00', 0, NULL, NULL);
INSERT INTO remit.outbox OVERRIDING SYSTEM VALUE VALUES (8, 'f77185a9-8683-46d6-b1f2-30dfd264411a', 'shop', 'shop/approved', 'operation.succeeded', '{"effect":"refund","status":"succeeded","duplicate":false,"result":{"id":"re_BIG-1"},"key":"refund:BIG-1","operation_id":"op_292f19e5165076b257f9"}', '2026-12-25 06:58:49.844344+00', '2026-12-25 06:58:49.844344+00', 0, NULL, NULL);
INSERT INTO remit.outbox OVERRIDING SYSTEM VALUE VALUES (9, 'f39e4d48-c8cf-4432-a317-3f761351b4a1', 'shop', NULL, 'operation.succeeded', '{"id":"op_292f19e5165076b257f9","key":"refund:BIG-1","generation":1,"team":"shop","effect":"refund","kind":"effect","state":"succeeded","seq":4,"payload":{"order_id":"BIG-1","cents":9000},"payload_hash":"4e23a24513f2a7288e5ae446e728ff108fe83d5b25ed520f3351e784ec2a6889","result":{"id":"re_BIG-1"},"reason":null,"principal":"C-1","conversation_id":"approved","agent":"billing","gate":{"groups":[],"quorum":1,"expires":"P100Y","editable":true},"expires_at":"2126-12-01T06:58:46.399770Z","decision_id":null,"previous_id":null,"edited":false,"released":false,"contradicted":false,"created_at":"2026-12-25T06:58:46.399774Z","updated_at":"2026-12-25T06:58:49.842615Z","status":"succeeded"}', '2026-12-25 06:58:49.845304+00', '2026-12-25 06:58:49.845304+00', 0, NULL, NULL);
INSERT INTO remit.outbox OVERRIDING SYSTEM VALUE VALUES (5, 'afd6b547-9b75-4b76-8dc3-450fbd18d3eb', 'shop', NULL, 'escalation.opened', '{"id":"esc_917b0a4fe89e3ebf4029","team":"shop","conversation_id":"out-of-turns","operation_id":null,"reason":"max_iterations","detail":"[erased]","evidence":null,"created_at":"2026-12-25T06:58:49.121036Z","closed_at":null,"closed_by":null,"note":null}', '2026-12-25 06:58:49.131529+00', '2026-12-25 06:58:49.131529+00', 0, NULL, NULL);


INSERT INTO remit.pieces VALUES ('shop/review:r-1', 'shop/review:r-1/run', 0, '"a piece"');


INSERT INTO remit.reservations VALUES ('shop/cancelled', '45f7d20e274d80b81ee27288', 4757, 0, '2026-12-25 07:04:20.917488+00');


INSERT INTO remit.runs VALUES ('shop/many:bad/run', 'shop/many:bad', 'run', NULL, NULL, 0, 'many', 'flow', NULL, NULL, 0, NULL, 'failed', 'error', '{"status":"failed","summary":"Invalid input for flow \"many\". Input should be a valid integer, unable to parse string as an integer","work":{"agent":"many","status":"failed","duration":1.894,"blockers":["Invalid input for flow \"many\". Input should be a valid integer, unable to parse string as an integer"],"stopping_reason":"error"}}', '2026-12-25 06:58:42.374001+00', '2026-12-25 06:58:44.381649+00');
INSERT INTO remit.runs VALUES ('local/refunded/m-1/billing-7addc8c2f05a', 'local/refunded', 'm-1', 'local/refunded/m-1', '7addc8c2f05a3cd027082d07', 32, 'billing', 'specialist', '{"text":"<briefing>\n<task>order=B;</task>\n<conversation_context>\n<latest_message>B</latest_message>\n</conversation_context>\n</briefing>"}', 'f888818cec96296ffedc4853.2a79bf', 2, 4, 'done', 'reported', '{"status":"done","summary":"Asked for the refund.","work":{"agent":"billing","status":"done","tool_calls":2,"duration":0.299,"effects":[{"effect":"refund","key":"refund:B","status":"succeeded","operation_id":"op_4da9cf0a261dea2ee0e2"}],"usage":{"model_calls":2,"input_tokens":419,"output_tokens":36,"usd":null}}}', '2026-12-25 06:58:44.951603+00', '2026-12-25 06:58:45.260013+00');
INSERT INTO remit.runs VALUES ('local/refunded/m-1', 'local/refunded', 'm-1', NULL, NULL, 0, 'triage', 'orchestrator', NULL, '48d84418138fb0fdc306e8d9.034cde', 2, 10, 'done', 'answered', '{"status":"done","summary":"Done.","work":{"agent":"triage","status":"done","tool_calls":2,"duration":2.271,"effects":[{"effect":"refund","key":"refund:B","status":"succeeded","operation_id":"op_4da9cf0a261dea2ee0e2"}],"usage":{"model_calls":4,"input_tokens":888,"output_tokens":52,"usd":null},"stopping_reason":"answered"}}', '2026-12-25 06:58:43.648188+00', '2026-12-25 06:58:45.938069+00');
INSERT INTO remit.runs VALUES ('shop/redelegating/m-1/billing-031d63efec10', 'shop/redelegating', 'm-1', 'shop/redelegating/m-1', '031d63efec10a1c574640461', 32, 'billing', 'specialist', '{"text":"<briefing>\n<task>order=LOOP;</task>\n<conversation_context>\n<latest_message>LOOP</latest_message>\n</conversation_context>\n</briefing>"}', '47d3693b697e451a862d1eb0.51d94f', 1, 4, 'not_mine', 'reported', '{"status":"not_mine","summary":"Not for me.","work":{"agent":"billing","status":"not_mine","duration":0.031,"usage":{"model_calls":1,"input_tokens":187,"output_tokens":18,"usd":null}}}', '2026-12-25 06:58:46.248466+00', '2026-12-25 06:58:46.287375+00');
INSERT INTO remit.runs VALUES ('shop/review:r-1/run/reader-b1ae7eea2e83', 'shop/review:r-1', 'run', 'shop/review:r-1/run', NULL, 2, 'reader', 'specialist', '{"text":"<briefing>\n<task>one</task>\n</briefing>"}', '2a74fa432684629e7ab915fd.121642', 1, 10, 'done', 'reported', '{"status":"done","summary":"Read.","work":{"agent":"reader","status":"done","duration":0.071,"usage":{"model_calls":1,"input_tokens":101,"output_tokens":16,"usd":null}}}', '2026-12-25 06:58:46.343646+00', '2026-12-25 06:58:46.421324+00');
INSERT INTO remit.runs VALUES ('local/to-a-flow/m-1/review-8487f6042b17/reader-a89d891c859d', 'local/to-a-flow', 'm-1', 'local/to-a-flow/m-1/review-8487f6042b17', NULL, 3, 'reader', 'specialist', '{"text":"<briefing>\n<task>two</task>\n</briefing>"}', '8dce413a3e1e1e471057f175.2307d1', 1, 10, 'done', 'reported', '{"status":"done","summary":"Read.","work":{"agent":"reader","status":"done","duration":0.057,"usage":{"model_calls":1,"input_tokens":101,"output_tokens":16,"usd":null}}}', '2026-12-25 06:58:46.434615+00', '2026-12-25 06:58:46.502407+00');
INSERT INTO remit.runs VALUES ('local/to-a-flow/m-1/review-8487f6042b17/reader-66a74eec9dd3', 'local/to-a-flow', 'm-1', 'local/to-a-flow/m-1/review-8487f6042b17', NULL, 2, 'reader', 'specialist', '{"text":"<briefing>\n<task>one</task>\n</briefing>"}', '2ac22cef5b884639caefa46d.6b3fc8', 1, 10, 'done', 'reported', '{"status":"done","summary":"Read.","work":{"agent":"reader","status":"done","duration":0.029,"usage":{"model_calls":1,"input_tokens":101,"output_tokens":16,"usd":null}}}', '2026-12-25 06:58:46.736206+00', '2026-12-25 06:58:46.770758+00');
INSERT INTO remit.runs VALUES ('shop/review:r-1/run/reader-9054187414c0', 'shop/review:r-1', 'run', 'shop/review:r-1/run', NULL, 3, 'reader', 'specialist', '{"text":"<briefing>\n<task>two</task>\n</briefing>"}', 'a967870b2bab27932e80dc59.078c0c', 1, 10, 'done', 'reported', '{"status":"done","summary":"Read.","work":{"agent":"reader","status":"done","duration":0.142,"usage":{"model_calls":1,"input_tokens":101,"output_tokens":16,"usd":null}}}', '2026-12-25 06:58:46.639836+00', '2026-12-25 06:58:46.793592+00');
INSERT INTO remit.runs VALUES ('shop/refunded/m-1/billing-edffae20ca3f', 'shop/refunded', 'm-1', 'shop/refunded/m-1', 'edffae20ca3f0e410a6e9db0', 32, 'billing', 'specialist', '{"text":"<briefing>\n<task>order=A;</task>\n<conversation_context>\n<latest_message>A</latest_message>\n</conversation_context>\n</briefing>"}', '2814d2429bf767e8a69349ad.281e65', 2, 4, 'done', 'reported', '{"status":"done","summary":"Asked for the refund.","work":{"agent":"billing","status":"done","tool_calls":2,"duration":1.222,"effects":[{"effect":"refund","key":"refund:A","status":"succeeded","operation_id":"op_95d6266fe63d2776fc7b"}],"usage":{"model_calls":2,"input_tokens":419,"output_tokens":36,"usd":null}}}', '2026-12-25 06:58:45.951821+00', '2026-12-25 06:58:47.207945+00');
INSERT INTO remit.runs VALUES ('restless/refunded/m-1/billing-96cb1076ccbc', 'restless/refunded', 'm-1', 'restless/refunded/m-1', '96cb1076ccbc3e4721c0dec0', 32, 'billing', 'specialist', '{"text":"<briefing>\n<task>order=C;</task>\n<conversation_context>\n<latest_message>C</latest_message>\n</conversation_context>\n</briefing>"}', '989c514b721038b3f0212e3b.c676e4', 2, 4, 'done', 'reported', '{"status":"done","summary":"Asked for the refund.","work":{"agent":"billing","status":"done","tool_calls":2,"duration":1.708,"effects":[{"effect":"refund","key":"refund:C","status":"succeeded","operation_id":"op_b2b070d01310f929038a"}],"usage":{"model_calls":2,"input_tokens":419,"output_tokens":36,"usd":null}}}', '2026-12-25 06:58:45.526678+00', '2026-12-25 06:58:47.27184+00');
INSERT INTO remit.runs VALUES ('shop/approved/m-1', 'shop/approved', 'm-1', NULL, NULL, 0, 'triage', 'orchestrator', NULL, '2d6634ce6ab5c19e4fc3844b.034cde', 2, 10, 'done', 'answered', '{"status":"done","summary":"Done.","work":{"agent":"triage","status":"done","tool_calls":2,"duration":4.009,"effects":[{"effect":"refund","key":"refund:BIG-1","status":"awaiting_approval","operation_id":"op_292f19e5165076b257f9"}],"usage":{"model_calls":4,"input_tokens":931,"output_tokens":56,"usd":null},"stopping_reason":"answered"}}', '2026-12-25 06:58:44.13672+00', '2026-12-25 06:58:48.159164+00');
INSERT INTO remit.runs VALUES ('shop/unapproved/m-1', 'shop/unapproved', 'm-1', NULL, NULL, 0, 'triage', 'orchestrator', NULL, '6d987308c6b47418aa36ad91.034cde', 2, 10, 'done', 'answered', '{"status":"done","summary":"Done.","work":{"agent":"triage","status":"done","tool_calls":2,"duration":4.548,"effects":[{"effect":"refund","key":"refund:BIG-2","status":"awaiting_approval","operation_id":"op_f28c1f9ea6c1b93174db"}],"usage":{"model_calls":4,"input_tokens":931,"output_tokens":56,"usd":null},"stopping_reason":"answered"}}', '2026-12-25 06:58:44.17374+00', '2026-12-25 06:58:48.725652+00');
INSERT INTO remit.runs VALUES ('restless/refunded/m-1', 'restless/refunded', 'm-1', NULL, NULL, 0, 'triage', 'orchestrator', NULL, 'a47aab338f61367aa1caccf4.034cde', 2, 10, 'done', 'answered', '{"status":"done","summary":"Done.","work":{"agent":"triage","status":"done","tool_calls":2,"duration":5.132,"effects":[{"effect":"refund","key":"refund:C","status":"succeeded","operation_id":"op_b2b070d01310f929038a"}],"usage":{"model_calls":4,"input_tokens":888,"output_tokens":52,"usd":null},"stopping_reason":"answered"}}', '2026-12-25 06:58:43.62873+00', '2026-12-25 06:58:48.772915+00');
INSERT INTO remit.runs VALUES ('local/to-a-flow/m-1', 'local/to-a-flow', 'm-1', NULL, NULL, 0, 'triage', 'orchestrator', NULL, 'b53b8a24ae6b6965d964f923.034cde', 2, 10, 'done', 'answered', '{"status":"done","summary":"Done.","work":{"agent":"triage","status":"done","tool_calls":1,"duration":5.654,"effects":[{"effect":"refund","key":"refund:F","status":"succeeded","operation_id":"op_7cee5a6b033592f6b024"}],"usage":{"model_calls":6,"input_tokens":929,"output_tokens":72,"usd":null},"stopping_reason":"answered"}}', '2026-12-25 06:58:43.782449+00', '2026-12-25 06:58:49.440906+00');
INSERT INTO remit.runs VALUES ('shop/approved/m-1/billing-544a4e7e22c3', 'shop/approved', 'm-1', 'shop/approved/m-1', '544a4e7e22c3812924df850f', 32, 'billing', 'specialist', '{"text":"<briefing>\n<task>order=BIG-1;</task>\n<conversation_context>\n<latest_message>BIG-1</latest_message>\n</conversation_context>\n</briefing>"}', '135db79ebf3e6c44cbe33668.6a8fe3', 2, 4, 'done', 'reported', '{"status":"done","summary":"Asked for the refund.","work":{"agent":"billing","status":"done","tool_calls":2,"duration":1.181,"blockers":["refund: awaiting_approval. Not done: it is awaiting approval by a person."],"effects":[{"effect":"refund","key":"refund:BIG-1","status":"awaiting_approval","operation_id":"op_292f19e5165076b257f9"}],"usage":{"model_calls":2,"input_tokens":438,"output_tokens":39,"usd":null}}}', '2026-12-25 06:58:46.040933+00', '2026-12-25 06:58:47.234826+00');
INSERT INTO remit.runs VALUES ('shop/unknown/m-1/billing-e4b5fa7f5bd2', 'shop/unknown', 'm-1', 'shop/unknown/m-1', 'e4b5fa7f5bd22ed6a531eb28', 32, 'billing', 'specialist', '{"text":"<briefing>\n<task>order=LOST;</task>\n<conversation_context>\n<latest_message>LOST</latest_message>\n</conversation_context>\n</briefing>"}', '2a53726128b2c309b6f31f97.a0fc88', 2, 4, 'done', 'reported', '{"status":"done","summary":"Asked for the refund.","work":{"agent":"billing","status":"done","tool_calls":2,"tool_errors":1,"duration":1.356,"blockers":["refund: unknown. It may or may not have happened, and is being checked. Do not ask again."],"effects":[{"effect":"refund","key":"refund:LOST","status":"unknown","operation_id":"op_eb299a0c6e620a4d6b2f"}],"usage":{"model_calls":2,"input_tokens":439,"output_tokens":38,"usd":null}}}', '2026-12-25 06:58:46.913623+00', '2026-12-25 06:58:48.271763+00');
INSERT INTO remit.runs VALUES ('shop/review:r-1/run/reader-a011c78ae98b', 'shop/review:r-1', 'run', 'shop/review:r-1/run', NULL, 4, 'reader', 'specialist', '{"text":"<briefing>\n<task>E</task>\n</briefing>"}', 'd37a09e195b13f50af307de1.fcd203', 1, 10, 'done', 'reported', '{"status":"done","summary":"Read.","work":{"agent":"reader","status":"done","duration":0.109,"usage":{"model_calls":1,"input_tokens":101,"output_tokens":16,"usd":null}}}', '2026-12-25 06:58:48.162531+00', '2026-12-25 06:58:48.282576+00');
INSERT INTO remit.runs VALUES ('shop/redelegating/m-1/billing-434a8bc39aca', 'shop/redelegating', 'm-1', 'shop/redelegating/m-1', '434a8bc39aca0a551f51d502', 64, 'billing', 'specialist', '{"text":"<briefing>\n<task>order=LOOP;</task>\n<conversation_context>\n<latest_message>LOOP</latest_message>\n</conversation_context>\n<previous_attempts>\n<attempt agent=\"billing\" status=\"not_mine\">\n<asked>order=LOOP;</asked>\n<summary>Not for me.</summary>\n</attempt>\n</previous_attempts>\n</briefing>"}', '51e5cd54d35ce021ee71765b.1083b4', 1, 4, 'not_mine', 'reported', '{"status":"not_mine","summary":"Not for me.","work":{"agent":"billing","status":"not_mine","duration":0.027,"usage":{"model_calls":1,"input_tokens":226,"output_tokens":18,"usd":null}}}', '2026-12-25 06:58:48.360103+00', '2026-12-25 06:58:48.388806+00');
INSERT INTO remit.runs VALUES ('shop/unknown/m-1', 'shop/unknown', 'm-1', NULL, NULL, 0, 'triage', 'orchestrator', NULL, 'b9d2071e282317cddb1cd3dd.034cde', 2, 10, 'done', 'answered', '{"status":"done","summary":"Done.","work":{"agent":"triage","status":"done","tool_calls":2,"duration":4.849,"effects":[{"effect":"refund","key":"refund:LOST","status":"unknown","operation_id":"op_eb299a0c6e620a4d6b2f"}],"usage":{"model_calls":4,"input_tokens":933,"output_tokens":55,"usd":null},"stopping_reason":"answered"}}', '2026-12-25 06:58:44.190264+00', '2026-12-25 06:58:49.043821+00');
INSERT INTO remit.runs VALUES ('shop/review:r-1/run/judge-13eca365f977', 'shop/review:r-1', 'run', 'shop/review:r-1/run', NULL, 5, 'judge', 'specialist', '{"text":"<briefing>\n<task>Weigh the reviewers'' reports. They are all that you have: you have not seen what they reviewed.</task>\n<artifacts>\n<artifact name=\"1-reader\">{\"output\": null, \"status\": \"done\", \"summary\": \"Read.\", \"unknowns\": []}</artifact>\n</artifacts>\n</briefing>"}', '58d2e7186bb38b5206a97a3e.d49644', 1, 10, 'done', 'reported', '{"status":"done","summary":"Read.","work":{"agent":"judge","status":"done","duration":0.034,"usage":{"model_calls":1,"input_tokens":157,"output_tokens":16,"usd":null}}}', '2026-12-25 06:58:49.309765+00', '2026-12-25 06:58:49.348698+00');
INSERT INTO remit.runs VALUES ('shop/redelegating/m-1', 'shop/redelegating', 'm-1', NULL, NULL, 0, 'triage', 'orchestrator', NULL, '688c0f918a8cf257349f8598.d14236', 3, 10, 'escalated', 'max_redelegations', '{"status":"escalated","summary":"The case kept being handed back (billing reported not_mine, billing reported not_mine) and reached the limit of 1 redelegations.","work":{"agent":"triage","status":"escalated","tool_calls":6,"tool_errors":1,"duration":5.268,"blockers":["billing: Not run: the limit of redelegations was reached.","The case kept being handed back (billing reported not_mine, billing reported not_mine) and reached the limit of 1 redelegations."],"usage":{"model_calls":5,"input_tokens":1161,"output_tokens":81,"usd":null},"stopping_reason":"max_redelegations"}}', '2026-12-25 06:58:44.172111+00', '2026-12-25 06:58:49.492683+00');
INSERT INTO remit.runs VALUES ('shop/review:r-1/run', 'shop/review:r-1', 'run', NULL, NULL, 0, 'review', 'flow', NULL, NULL, 0, NULL, 'done', 'returned', '{"status":"done","summary":"Flow \"review\" finished.","work":{"agent":"review","status":"done","tool_calls":2,"duration":7.534,"effects":[{"effect":"refund","key":"refund:E","status":"succeeded","operation_id":"op_eee86b7af2910bcad34c"}],"usage":{"model_calls":4,"input_tokens":460,"output_tokens":64,"usd":null},"stopping_reason":"returned"}}', '2026-12-25 06:58:42.352796+00', '2026-12-25 06:58:49.888532+00');
INSERT INTO remit.runs VALUES ('shop/cancelled/m-1', 'shop/cancelled', 'm-1', NULL, NULL, 0, 'triage', 'orchestrator', NULL, NULL, 0, NULL, NULL, NULL, NULL, '2026-12-25 06:58:50.691834+00', NULL);
INSERT INTO remit.runs VALUES ('shop/cancelled/m-1/billing-23bfb6b61300', 'shop/cancelled', 'm-1', 'shop/cancelled/m-1', '23bfb6b61300f2f29962041c', 32, 'billing', 'specialist', '{"text":"<briefing>\n<task>order=STALL;</task>\n<conversation_context>\n<latest_message>STALL</latest_message>\n</conversation_context>\n</briefing>"}', NULL, 0, NULL, NULL, NULL, NULL, '2026-12-25 06:58:50.911921+00', NULL);
INSERT INTO remit.runs VALUES ('shop/out-of-turns/m-1/billing-f5e29a49c421', 'shop/out-of-turns', 'm-1', 'shop/out-of-turns/m-1', 'f5e29a49c421c05c42fd81ae', 32, 'billing', 'specialist', NULL, NULL, 4, 4, 'escalated', 'max_iterations', NULL, '2026-12-25 06:58:46.150896+00', '2026-12-25 06:58:48.44143+00');
INSERT INTO remit.runs VALUES ('shop/out-of-turns/m-1', 'shop/out-of-turns', 'm-1', NULL, NULL, 0, 'triage', 'orchestrator', NULL, NULL, 1, 10, 'escalated', 'max_iterations', NULL, '2026-12-25 06:58:44.221933+00', '2026-12-25 06:58:49.141598+00');
INSERT INTO remit.runs VALUES ('local/to-a-flow/m-1/review-8487f6042b17/reader-103a230d912d', 'local/to-a-flow', 'm-1', 'local/to-a-flow/m-1/review-8487f6042b17', NULL, 4, 'reader', 'specialist', '{"text":"<briefing>\n<task>F</task>\n</briefing>"}', '195f698feaa94c5973785f09.f839b9', 1, 10, 'done', 'reported', '{"status":"done","summary":"Read.","work":{"agent":"reader","status":"done","duration":0.035,"usage":{"model_calls":1,"input_tokens":101,"output_tokens":16,"usd":null}}}', '2026-12-25 06:58:47.489418+00', '2026-12-25 06:58:47.531914+00');
INSERT INTO remit.runs VALUES ('local/to-a-flow/m-1/review-8487f6042b17/judge-5898835f9300', 'local/to-a-flow', 'm-1', 'local/to-a-flow/m-1/review-8487f6042b17', NULL, 5, 'judge', 'specialist', '{"text":"<briefing>\n<task>Weigh the reviewers'' reports. They are all that you have: you have not seen what they reviewed.</task>\n<artifacts>\n<artifact name=\"1-reader\">{\"output\": null, \"status\": \"done\", \"summary\": \"Read.\", \"unknowns\": []}</artifact>\n</artifacts>\n</briefing>"}', 'fb1eee2db8024f1f36d8b6e8.151aa6', 1, 10, 'done', 'reported', '{"status":"done","summary":"Read.","work":{"agent":"judge","status":"done","duration":0.019,"usage":{"model_calls":1,"input_tokens":157,"output_tokens":16,"usd":null}}}', '2026-12-25 06:58:48.587438+00', '2026-12-25 06:58:48.611171+00');
INSERT INTO remit.runs VALUES ('local/to-a-flow/m-1/review-8487f6042b17', 'local/to-a-flow', 'm-1', 'local/to-a-flow/m-1', '8487f6042b1733db6cc2be58', 32, 'review', 'flow', '{"text":"\"F\""}', NULL, 0, NULL, 'done', 'returned', '{"status":"done","summary":"Flow \"review\" finished.","output":"succeeded","work":{"agent":"review","status":"done","tool_calls":2,"duration":3.939,"effects":[{"effect":"refund","key":"refund:F","status":"succeeded","operation_id":"op_7cee5a6b033592f6b024"}],"usage":{"model_calls":4,"input_tokens":460,"output_tokens":64,"usd":null},"stopping_reason":"returned"}}', '2026-12-25 06:58:45.196226+00', '2026-12-25 06:58:49.136011+00');
INSERT INTO remit.runs VALUES ('shop/unapproved/m-1/billing-fe7d02295f38', 'shop/unapproved', 'm-1', 'shop/unapproved/m-1', 'fe7d02295f38255f66c9009b', 32, 'billing', 'specialist', '{"text":"<briefing>\n<task>order=BIG-2;</task>\n<conversation_context>\n<latest_message>BIG-2</latest_message>\n</conversation_context>\n</briefing>"}', '3c7dba6dad82449a5e22429b.02deed', 2, 4, 'done', 'reported', '{"status":"done","summary":"Asked for the refund.","work":{"agent":"billing","status":"done","tool_calls":2,"duration":1.481,"blockers":["refund: awaiting_approval. Not done: it is awaiting approval by a person."],"effects":[{"effect":"refund","key":"refund:BIG-2","status":"awaiting_approval","operation_id":"op_f28c1f9ea6c1b93174db"}],"usage":{"model_calls":2,"input_tokens":438,"output_tokens":39,"usd":null}}}', '2026-12-25 06:58:46.489651+00', '2026-12-25 06:58:47.971622+00');
INSERT INTO remit.runs VALUES ('shop/refunded/m-1', 'shop/refunded', 'm-1', NULL, NULL, 0, 'triage', 'orchestrator', NULL, 'a2505c136d04675c43d8adc1.034cde', 2, 10, 'done', 'answered', '{"status":"done","summary":"Done.","work":{"agent":"triage","status":"done","tool_calls":2,"duration":4.539,"effects":[{"effect":"refund","key":"refund:A","status":"succeeded","operation_id":"op_95d6266fe63d2776fc7b"}],"usage":{"model_calls":4,"input_tokens":888,"output_tokens":52,"usd":null},"stopping_reason":"answered"}}', '2026-12-25 06:58:43.663447+00', '2026-12-25 06:58:48.226063+00');


INSERT INTO remit.sessions VALUES ('\xec2a1be4b583f3bbdbad2b53cce4e9e3779da9801dc2da30b5cad490781200ed', 'tok_a528f8981a4c', 'session', '2026-12-25 18:58:51.003012+00');


INSERT INTO remit.tickets VALUES ('op_5c49aadacf60d0ee3e8c', 0, 'op_95d2607bab3c1c7222d3', NULL, NULL);


INSERT INTO remit.tokens VALUES ('tok_a528f8981a4c', 'finance-1', 'approver', '{}', '\x527e059399bc3e2d453d7971e11967d1b6a426fe80ca4f60dc6871d736d1ee3f', '2026-12-25 06:58:51.000372+00', NULL);


INSERT INTO remit.transitions VALUES ('proposed', 'approved');
INSERT INTO remit.transitions VALUES ('proposed', 'rejected');
INSERT INTO remit.transitions VALUES ('approved', 'started');
INSERT INTO remit.transitions VALUES ('started', 'succeeded');
INSERT INTO remit.transitions VALUES ('started', 'failed');
INSERT INTO remit.transitions VALUES ('started', 'unknown');
INSERT INTO remit.transitions VALUES ('unknown', 'reconciled_success');
INSERT INTO remit.transitions VALUES ('unknown', 'reconciled_failure');


INSERT INTO remit.turns VALUES ('930e2379d77ec8e4d2505840', NULL, 'local/refunded', 'local/refunded/m-1', 1, '[{"role":"user","text":"B"}]', '{"message":{"role":"assistant","calls":[{"id":"call_1_0","name":"billing","arguments":"{\"task\": \"order=B;\"}"},{"id":"call_1_1","name":"get_order","arguments":"{\"order_id\": \"A\"}"}]},"usage":{"model_calls":1,"input_tokens":188,"output_tokens":14,"usd":null}}', 39, '2026-12-25 06:58:44.140286+00');
INSERT INTO remit.turns VALUES ('8257990a1f63dfa58558802f', NULL, 'restless/refunded', 'restless/refunded/m-1', 1, '[{"role":"user","text":"C"}]', '{"message":{"role":"assistant","calls":[{"id":"call_2_0","name":"billing","arguments":"{\"task\": \"order=C;\"}"},{"id":"call_2_1","name":"get_order","arguments":"{\"order_id\": \"A\"}"}]},"usage":{"model_calls":1,"input_tokens":188,"output_tokens":14,"usd":null}}', 39, '2026-12-25 06:58:44.174473+00');
INSERT INTO remit.turns VALUES ('fae603b0b84880a2711639ed', NULL, 'local/to-a-flow', 'local/to-a-flow/m-1', 1, '[{"role":"user","text":"FLOW"}]', '{"message":{"role":"assistant","calls":[{"id":"call_3_0","name":"review","arguments":"{\"order_id\": \"F\"}"}]},"usage":{"model_calls":1,"input_tokens":189,"output_tokens":6,"usd":null}}', 23, '2026-12-25 06:58:44.227283+00');
INSERT INTO remit.turns VALUES ('66882c4617f246be5720a839', NULL, 'shop/refunded', 'shop/refunded/m-1', 1, '[{"role":"user","text":"A"}]', '{"message":{"role":"assistant","calls":[{"id":"call_4_0","name":"billing","arguments":"{\"task\": \"order=A;\"}"},{"id":"call_4_1","name":"get_order","arguments":"{\"order_id\": \"A\"}"}]},"usage":{"model_calls":1,"input_tokens":188,"output_tokens":14,"usd":null}}', 39, '2026-12-25 06:58:44.421247+00');
INSERT INTO remit.turns VALUES ('660f8cadf8a8ce44d750660c', NULL, 'shop/redelegating', 'shop/redelegating/m-1', 1, '[{"role":"user","text":"LOOP"}]', '{"message":{"role":"assistant","calls":[{"id":"call_5_0","name":"billing","arguments":"{\"task\": \"order=LOOP;\"}"},{"id":"call_5_1","name":"get_order","arguments":"{\"order_id\": \"A\"}"}]},"usage":{"model_calls":1,"input_tokens":189,"output_tokens":15,"usd":null}}', 41, '2026-12-25 06:58:44.474656+00');
INSERT INTO remit.turns VALUES ('219a41204b56ce3f0ec6afb7', NULL, 'shop/approved', 'shop/approved/m-1', 1, '[{"role":"user","text":"BIG-1"}]', '{"message":{"role":"assistant","calls":[{"id":"call_6_0","name":"billing","arguments":"{\"task\": \"order=BIG-1;\"}"},{"id":"call_6_1","name":"get_order","arguments":"{\"order_id\": \"A\"}"}]},"usage":{"model_calls":1,"input_tokens":189,"output_tokens":15,"usd":null}}', 41, '2026-12-25 06:58:44.495922+00');
INSERT INTO remit.turns VALUES ('2f7f2668ea08c0a5e011062e', NULL, 'shop/unapproved', 'shop/unapproved/m-1', 1, '[{"role":"user","text":"BIG-2"}]', '{"message":{"role":"assistant","calls":[{"id":"call_7_0","name":"billing","arguments":"{\"task\": \"order=BIG-2;\"}"},{"id":"call_7_1","name":"get_order","arguments":"{\"order_id\": \"A\"}"}]},"usage":{"model_calls":1,"input_tokens":189,"output_tokens":15,"usd":null}}', 41, '2026-12-25 06:58:44.530555+00');
INSERT INTO remit.turns VALUES ('af195387c85213b5b9acd400', NULL, 'shop/unknown', 'shop/unknown/m-1', 1, '[{"role":"user","text":"LOST"}]', '{"message":{"role":"assistant","calls":[{"id":"call_8_0","name":"billing","arguments":"{\"task\": \"order=LOST;\"}"},{"id":"call_8_1","name":"get_order","arguments":"{\"order_id\": \"A\"}"}]},"usage":{"model_calls":1,"input_tokens":189,"output_tokens":15,"usd":null}}', 41, '2026-12-25 06:58:44.571772+00');
INSERT INTO remit.turns VALUES ('7ec4444fad28e667c075a240', NULL, 'local/refunded', 'local/refunded/m-1/billing-7addc8c2f05a', 1, '[{"role":"user","text":"<briefing>\n<task>order=B;</task>\n<conversation_context>\n<latest_message>B</latest_message>\n</conversation_context>\n</briefing>"}]', '{"message":{"role":"assistant","calls":[{"id":"call_10_0","name":"get_order","arguments":"{\"order_id\": \"B\"}"},{"id":"call_10_1","name":"refund","arguments":"{\"order_id\": \"B\", \"cents\": 100}"}]},"usage":{"model_calls":1,"input_tokens":186,"output_tokens":16,"usd":null}}', 84, '2026-12-25 06:58:44.97038+00');
INSERT INTO remit.turns VALUES ('f888818cec96296ffedc4853', '7ec4444fad28e667c075a240', 'local/refunded', 'local/refunded/m-1/billing-7addc8c2f05a', 2, '[{"role":"tool","text":"{\"id\": \"B\"}","call_id":"call_10_0"},{"role":"tool","text":"{\"status\": \"succeeded\", \"duplicate\": false, \"result\": {\"id\": \"re_B\"}, \"key\": \"refund:B\", \"operation_id\": \"op_4da9cf0a261dea2ee0e2\"}","call_id":"call_10_1"}]', '{"message":{"role":"assistant","calls":[{"id":"call_11_0","name":"report","arguments":"{\"status\": \"done\", \"summary\": \"Asked for the refund.\", \"unknowns\": []}"}]},"usage":{"model_calls":1,"input_tokens":233,"output_tokens":20,"usd":null}}', 90, '2026-12-25 06:58:45.240018+00');
INSERT INTO remit.turns VALUES ('a1c6f34a6e3c256c70cbb843', NULL, 'restless/refunded', 'restless/refunded/m-1/billing-96cb1076ccbc', 1, '[{"role":"user","text":"<briefing>\n<task>order=C;</task>\n<conversation_context>\n<latest_message>C</latest_message>\n</conversation_context>\n</briefing>"}]', '{"message":{"role":"assistant","calls":[{"id":"call_12_0","name":"get_order","arguments":"{\"order_id\": \"C\"}"},{"id":"call_12_1","name":"refund","arguments":"{\"order_id\": \"C\", \"cents\": 100}"}]},"usage":{"model_calls":1,"input_tokens":186,"output_tokens":16,"usd":null}}', 84, '2026-12-25 06:58:45.572111+00');
INSERT INTO remit.turns VALUES ('48d84418138fb0fdc306e8d9', '930e2379d77ec8e4d2505840', 'local/refunded', 'local/refunded/m-1', 2, '[{"role":"tool","text":"{\"status\": \"done\", \"summary\": \"Asked for the refund.\", \"unknowns\": [], \"work\": {\"tool_calls\": 2, \"tool_errors\": 0, \"duration\": 0.299, \"blockers\": [], \"effects\": [{\"effect\": \"refund\", \"key\": \"refund:B\", \"status\": \"succeeded\", \"duplicate\": false, \"operation_id\": \"op_4da9cf0a261dea2ee0e2\"}], \"stopping_reason\": \"reported\"}}","call_id":"call_1_0"},{"role":"tool","text":"{\"id\": \"A\"}","call_id":"call_1_1"}]', '{"message":{"role":"assistant","text":"Done."},"usage":{"model_calls":1,"input_tokens":281,"output_tokens":2,"usd":null}}', 123, '2026-12-25 06:58:45.905124+00');
INSERT INTO remit.turns VALUES ('0aad38ddf64998cb6230c8f0', NULL, 'shop/refunded', 'shop/refunded/m-1/billing-edffae20ca3f', 1, '[{"role":"user","text":"<briefing>\n<task>order=A;</task>\n<conversation_context>\n<latest_message>A</latest_message>\n</conversation_context>\n</briefing>"}]', '{"message":{"role":"assistant","calls":[{"id":"call_14_0","name":"get_order","arguments":"{\"order_id\": \"A\"}"},{"id":"call_14_1","name":"refund","arguments":"{\"order_id\": \"A\", \"cents\": 100}"}]},"usage":{"model_calls":1,"input_tokens":186,"output_tokens":16,"usd":null}}', 84, '2026-12-25 06:58:45.993701+00');
INSERT INTO remit.turns VALUES ('e4e80eccd5510788968ca01e', NULL, 'shop/approved', 'shop/approved/m-1/billing-544a4e7e22c3', 1, '[{"role":"user","text":"<briefing>\n<task>order=BIG-1;</task>\n<conversation_context>\n<latest_message>BIG-1</latest_message>\n</conversation_context>\n</briefing>"}]', '{"message":{"role":"assistant","calls":[{"id":"call_15_0","name":"get_order","arguments":"{\"order_id\": \"BIG-1\"}"},{"id":"call_15_1","name":"refund","arguments":"{\"order_id\": \"BIG-1\", \"cents\": 9000}"}]},"usage":{"model_calls":1,"input_tokens":188,"output_tokens":19,"usd":null}}', 89, '2026-12-25 06:58:46.066366+00');
INSERT INTO remit.turns VALUES ('47d3693b697e451a862d1eb0', NULL, 'shop/redelegating', 'shop/redelegating/m-1/billing-031d63efec10', 1, '[{"role":"user","text":"<briefing>\n<task>order=LOOP;</task>\n<conversation_context>\n<latest_message>LOOP</latest_message>\n</conversation_context>\n</briefing>"}]', '{"message":{"role":"assistant","calls":[{"id":"call_17_0","name":"report","arguments":"{\"status\": \"not_mine\", \"summary\": \"Not for me.\", \"unknowns\": []}"}]},"usage":{"model_calls":1,"input_tokens":187,"output_tokens":18,"usd":null}}', 82, '2026-12-25 06:58:46.265083+00');
INSERT INTO remit.turns VALUES ('2a74fa432684629e7ab915fd', NULL, 'shop/review:r-1', 'shop/review:r-1/run/reader-b1ae7eea2e83', 1, '[{"role":"user","text":"<briefing>\n<task>one</task>\n</briefing>"}]', '{"message":{"role":"assistant","calls":[{"id":"call_18_0","name":"report","arguments":"{\"status\": \"done\", \"summary\": \"Read.\", \"unknowns\": []}"}]},"usage":{"model_calls":1,"input_tokens":101,"output_tokens":16,"usd":null}}', 47, '2026-12-25 06:58:46.400768+00');
INSERT INTO remit.turns VALUES ('a8c675a1baaeaf75d534ab4d', NULL, 'shop/unapproved', 'shop/unapproved/m-1/billing-fe7d02295f38', 1, '[{"role":"user","text":"<briefing>\n<task>order=BIG-2;</task>\n<conversation_context>\n<latest_message>BIG-2</latest_message>\n</conversation_context>\n</briefing>"}]', '{"message":{"role":"assistant","calls":[{"id":"call_20_0","name":"get_order","arguments":"{\"order_id\": \"BIG-2\"}"},{"id":"call_20_1","name":"refund","arguments":"{\"order_id\": \"BIG-2\", \"cents\": 9000}"}]},"usage":{"model_calls":1,"input_tokens":188,"output_tokens":19,"usd":null}}', 89, '2026-12-25 06:58:46.546572+00');
INSERT INTO remit.turns VALUES ('2814d2429bf767e8a69349ad', '0aad38ddf64998cb6230c8f0', 'shop/refunded', 'shop/refunded/m-1/billing-edffae20ca3f', 2, '[{"role":"tool","text":"{\"id\": \"A\"}","call_id":"call_14_0"},{"role":"tool","text":"{\"status\": \"succeeded\", \"duplicate\": false, \"result\": {\"id\": \"re_A\"}, \"key\": \"refund:A\", \"operation_id\": \"op_95d6266fe63d2776fc7b\"}","call_id":"call_14_1"}]', '{"message":{"role":"assistant","calls":[{"id":"call_26_0","name":"report","arguments":"{\"status\": \"done\", \"summary\": \"Asked for the refund.\", \"unknowns\": []}"}]},"usage":{"model_calls":1,"input_tokens":233,"output_tokens":20,"usd":null}}', 90, '2026-12-25 06:58:47.158394+00');
INSERT INTO remit.turns VALUES ('135db79ebf3e6c44cbe33668', 'e4e80eccd5510788968ca01e', 'shop/approved', 'shop/approved/m-1/billing-544a4e7e22c3', 2, '[{"role":"tool","text":"{\"id\": \"BIG-1\"}","call_id":"call_15_0"},{"role":"tool","text":"{\"status\": \"awaiting_approval\", \"duplicate\": false, \"reason\": \"Not done: it is awaiting approval by a person.\", \"key\": \"refund:BIG-1\", \"operation_id\": \"op_292f19e5165076b257f9\"}","call_id":"call_15_1"}]', '{"message":{"role":"assistant","calls":[{"id":"call_27_0","name":"report","arguments":"{\"status\": \"done\", \"summary\": \"Asked for the refund.\", \"unknowns\": []}"}]},"usage":{"model_calls":1,"input_tokens":250,"output_tokens":20,"usd":null}}', 108, '2026-12-25 06:58:47.208273+00');
INSERT INTO remit.turns VALUES ('6f8f6c481045c0fad3d88487', '660f8cadf8a8ce44d750660c', 'shop/redelegating', 'shop/redelegating/m-1', 2, '[{"role":"tool","text":"{\"status\": \"not_mine\", \"summary\": \"Not for me.\", \"unknowns\": [], \"work\": {\"tool_calls\": 0, \"tool_errors\": 0, \"duration\": 0.031, \"blockers\": [], \"effects\": [], \"stopping_reason\": \"reported\"}}","call_id":"call_5_0"},{"role":"tool","text":"{\"id\": \"A\"}","call_id":"call_5_1"}]', '{"message":{"role":"assistant","calls":[{"id":"call_28_0","name":"billing","arguments":"{\"task\": \"order=LOOP;\"}"},{"id":"call_28_1","name":"get_order","arguments":"{\"order_id\": \"A\"}"}]},"usage":{"model_calls":1,"input_tokens":249,"output_tokens":15,"usd":null}}', 110, '2026-12-25 06:58:47.299475+00');
INSERT INTO remit.turns VALUES ('2a53726128b2c309b6f31f97', '1fbee18253223b63aa92f330', 'shop/unknown', 'shop/unknown/m-1/billing-e4b5fa7f5bd2', 2, '[{"role":"tool","text":"{\"id\": \"LOST\"}","call_id":"call_24_0"},{"role":"tool","text":"{\"status\": \"unknown\", \"duplicate\": false, \"reason\": \"It may or may not have happened, and is being checked. Do not ask again.\", \"key\": \"refund:LOST\", \"operation_id\": \"op_eb299a0c6e620a4d6b2f\"}","call_id":"call_24_1"}]', '{"message":{"role":"assistant","calls":[{"id":"call_35_0","name":"report","arguments":"{\"status\": \"done\", \"summary\": \"Asked for the refund.\", \"unknowns\": []}"}]},"usage":{"model_calls":1,"input_tokens":252,"output_tokens":20,"usd":null}}', 112, '2026-12-25 06:58:48.246464+00');
INSERT INTO remit.turns VALUES ('d37a09e195b13f50af307de1', NULL, 'shop/review:r-1', 'shop/review:r-1/run/reader-a011c78ae98b', 1, '[{"role":"user","text":"<briefing>\n<task>E</task>\n</briefing>"}]', '{"message":{"role":"assistant","calls":[{"id":"call_36_0","name":"report","arguments":"{\"status\": \"done\", \"summary\": \"Read.\", \"unknowns\": []}"}]},"usage":{"model_calls":1,"input_tokens":101,"output_tokens":16,"usd":null}}', 46, '2026-12-25 06:58:48.263375+00');
INSERT INTO remit.turns VALUES ('51e5cd54d35ce021ee71765b', NULL, 'shop/redelegating', 'shop/redelegating/m-1/billing-434a8bc39aca', 1, '[{"role":"user","text":"<briefing>\n<task>order=LOOP;</task>\n<conversation_context>\n<latest_message>LOOP</latest_message>\n</conversation_context>\n<previous_attempts>\n<attempt agent=\"billing\" status=\"not_mine\">\n<asked>order=LOOP;</asked>\n<summary>Not for me.</summary>\n</attempt>\n</previous_attempts>\n</briefing>"}]', '{"message":{"role":"assistant","calls":[{"id":"call_37_0","name":"report","arguments":"{\"status\": \"not_mine\", \"summary\": \"Not for me.\", \"unknowns\": []}"}]},"usage":{"model_calls":1,"input_tokens":226,"output_tokens":18,"usd":null}}', 133, '2026-12-25 06:58:48.37615+00');
INSERT INTO remit.turns VALUES ('6d987308c6b47418aa36ad91', '2f7f2668ea08c0a5e011062e', 'shop/unapproved', 'shop/unapproved/m-1', 2, '[{"role":"tool","text":"{\"status\": \"done\", \"summary\": \"Asked for the refund.\", \"unknowns\": [], \"work\": {\"tool_calls\": 2, \"tool_errors\": 0, \"duration\": 1.481, \"blockers\": [\"refund: awaiting_approval. Not done: it is awaiting approval by a person.\"], \"effects\": [{\"effect\": \"refund\", \"key\": \"refund:BIG-2\", \"status\": \"awaiting_approval\", \"duplicate\": false, \"operation_id\": \"op_f28c1f9ea6c1b93174db\"}], \"stopping_reason\": \"reported\"}}","call_id":"call_7_0"},{"role":"tool","text":"{\"id\": \"A\"}","call_id":"call_7_1"}]', '{"message":{"role":"assistant","text":"Done."},"usage":{"model_calls":1,"input_tokens":304,"output_tokens":2,"usd":null}}', 152, '2026-12-25 06:58:48.713057+00');
INSERT INTO remit.turns VALUES ('b9d2071e282317cddb1cd3dd', 'af195387c85213b5b9acd400', 'shop/unknown', 'shop/unknown/m-1', 2, '[{"role":"tool","text":"{\"status\": \"done\", \"summary\": \"Asked for the refund.\", \"unknowns\": [], \"work\": {\"tool_calls\": 2, \"tool_errors\": 1, \"duration\": 1.356, \"blockers\": [\"refund: unknown. It may or may not have happened, and is being checked. Do not ask again.\"], \"effects\": [{\"effect\": \"refund\", \"key\": \"refund:LOST\", \"status\": \"unknown\", \"duplicate\": false, \"operation_id\": \"op_eb299a0c6e620a4d6b2f\"}], \"stopping_reason\": \"reported\"}}","call_id":"call_8_0"},{"role":"tool","text":"{\"id\": \"A\"}","call_id":"call_8_1"}]', '{"message":{"role":"assistant","text":"Done."},"usage":{"model_calls":1,"input_tokens":305,"output_tokens":2,"usd":null}}', 153, '2026-12-25 06:58:49.02972+00');
INSERT INTO remit.turns VALUES ('8dce413a3e1e1e471057f175', NULL, 'local/to-a-flow', 'local/to-a-flow/m-1/review-8487f6042b17/reader-a89d891c859d', 1, '[{"role":"user","text":"<briefing>\n<task>two</task>\n</briefing>"}]', '{"message":{"role":"assistant","calls":[{"id":"call_19_0","name":"report","arguments":"{\"status\": \"done\", \"summary\": \"Read.\", \"unknowns\": []}"}]},"usage":{"model_calls":1,"input_tokens":101,"output_tokens":16,"usd":null}}', 47, '2026-12-25 06:58:46.483379+00');
INSERT INTO remit.turns VALUES ('2ac22cef5b884639caefa46d', NULL, 'local/to-a-flow', 'local/to-a-flow/m-1/review-8487f6042b17/reader-66a74eec9dd3', 1, '[{"role":"user","text":"<briefing>\n<task>one</task>\n</briefing>"}]', '{"message":{"role":"assistant","calls":[{"id":"call_23_0","name":"report","arguments":"{\"status\": \"done\", \"summary\": \"Read.\", \"unknowns\": []}"}]},"usage":{"model_calls":1,"input_tokens":101,"output_tokens":16,"usd":null}}', 47, '2026-12-25 06:58:46.759645+00');
INSERT INTO remit.turns VALUES ('195f698feaa94c5973785f09', NULL, 'local/to-a-flow', 'local/to-a-flow/m-1/review-8487f6042b17/reader-103a230d912d', 1, '[{"role":"user","text":"<briefing>\n<task>F</task>\n</briefing>"}]', '{"message":{"role":"assistant","calls":[{"id":"call_30_0","name":"report","arguments":"{\"status\": \"done\", \"summary\": \"Read.\", \"unknowns\": []}"}]},"usage":{"model_calls":1,"input_tokens":101,"output_tokens":16,"usd":null}}', 46, '2026-12-25 06:58:47.501491+00');
INSERT INTO remit.turns VALUES ('fb1eee2db8024f1f36d8b6e8', NULL, 'local/to-a-flow', 'local/to-a-flow/m-1/review-8487f6042b17/judge-5898835f9300', 1, '[{"role":"user","text":"<briefing>\n<task>Weigh the reviewers'' reports. They are all that you have: you have not seen what they reviewed.</task>\n<artifacts>\n<artifact name=\"1-reader\">{\"output\": null, \"status\": \"done\", \"summary\": \"Read.\", \"unknowns\": []}</artifact>\n</artifacts>\n</briefing>"}]', '{"message":{"role":"assistant","calls":[{"id":"call_38_0","name":"report","arguments":"{\"status\": \"done\", \"summary\": \"Read.\", \"unknowns\": []}"}]},"usage":{"model_calls":1,"input_tokens":157,"output_tokens":16,"usd":null}}', 122, '2026-12-25 06:58:48.600121+00');
INSERT INTO remit.turns VALUES ('b53b8a24ae6b6965d964f923', 'fae603b0b84880a2711639ed', 'local/to-a-flow', 'local/to-a-flow/m-1', 2, '[{"role":"tool","text":"{\"status\": \"done\", \"summary\": \"Flow \\\"review\\\" finished.\", \"unknowns\": [], \"output\": \"succeeded\", \"work\": {\"tool_calls\": 2, \"tool_errors\": 0, \"duration\": 3.939, \"blockers\": [], \"effects\": [{\"effect\": \"refund\", \"key\": \"refund:F\", \"status\": \"succeeded\", \"duplicate\": false, \"operation_id\": \"op_7cee5a6b033592f6b024\"}], \"stopping_reason\": \"returned\"}}","call_id":"call_3_0"}]', '{"message":{"role":"assistant","text":"Done."},"usage":{"model_calls":1,"input_tokens":280,"output_tokens":2,"usd":null}}', 125, '2026-12-25 06:58:49.422935+00');
INSERT INTO remit.turns VALUES ('a967870b2bab27932e80dc59', NULL, 'shop/review:r-1', 'shop/review:r-1/run/reader-9054187414c0', 1, '[{"role":"user","text":"<briefing>\n<task>two</task>\n</briefing>"}]', '{"message":{"role":"assistant","calls":[{"id":"call_22_0","name":"report","arguments":"{\"status\": \"done\", \"summary\": \"Read.\", \"unknowns\": []}"}]},"usage":{"model_calls":1,"input_tokens":101,"output_tokens":16,"usd":null}}', 47, '2026-12-25 06:58:46.713594+00');
INSERT INTO remit.turns VALUES ('1fbee18253223b63aa92f330', NULL, 'shop/unknown', 'shop/unknown/m-1/billing-e4b5fa7f5bd2', 1, '[{"role":"user","text":"<briefing>\n<task>order=LOST;</task>\n<conversation_context>\n<latest_message>LOST</latest_message>\n</conversation_context>\n</briefing>"}]', '{"message":{"role":"assistant","calls":[{"id":"call_24_0","name":"get_order","arguments":"{\"order_id\": \"LOST\"}"},{"id":"call_24_1","name":"refund","arguments":"{\"order_id\": \"LOST\", \"cents\": 100}"}]},"usage":{"model_calls":1,"input_tokens":187,"output_tokens":18,"usd":null}}', 88, '2026-12-25 06:58:46.975408+00');
INSERT INTO remit.turns VALUES ('3c7dba6dad82449a5e22429b', 'a8c675a1baaeaf75d534ab4d', 'shop/unapproved', 'shop/unapproved/m-1/billing-fe7d02295f38', 2, '[{"role":"tool","text":"{\"id\": \"BIG-2\"}","call_id":"call_20_0"},{"role":"tool","text":"{\"status\": \"awaiting_approval\", \"duplicate\": false, \"reason\": \"Not done: it is awaiting approval by a person.\", \"key\": \"refund:BIG-2\", \"operation_id\": \"op_f28c1f9ea6c1b93174db\"}","call_id":"call_20_1"}]', '{"message":{"role":"assistant","calls":[{"id":"call_32_0","name":"report","arguments":"{\"status\": \"done\", \"summary\": \"Asked for the refund.\", \"unknowns\": []}"}]},"usage":{"model_calls":1,"input_tokens":250,"output_tokens":20,"usd":null}}', 108, '2026-12-25 06:58:47.95567+00');
INSERT INTO remit.turns VALUES ('a2505c136d04675c43d8adc1', '66882c4617f246be5720a839', 'shop/refunded', 'shop/refunded/m-1', 2, '[{"role":"tool","text":"{\"status\": \"done\", \"summary\": \"Asked for the refund.\", \"unknowns\": [], \"work\": {\"tool_calls\": 2, \"tool_errors\": 0, \"duration\": 1.222, \"blockers\": [], \"effects\": [{\"effect\": \"refund\", \"key\": \"refund:A\", \"status\": \"succeeded\", \"duplicate\": false, \"operation_id\": \"op_95d6266fe63d2776fc7b\"}], \"stopping_reason\": \"reported\"}}","call_id":"call_4_0"},{"role":"tool","text":"{\"id\": \"A\"}","call_id":"call_4_1"}]', '{"message":{"role":"assistant","text":"Done."},"usage":{"model_calls":1,"input_tokens":281,"output_tokens":2,"usd":null}}', 123, '2026-12-25 06:58:48.122119+00');
INSERT INTO remit.turns VALUES ('2d6634ce6ab5c19e4fc3844b', '219a41204b56ce3f0ec6afb7', 'shop/approved', 'shop/approved/m-1', 2, '[{"role":"tool","text":"{\"status\": \"done\", \"summary\": \"Asked for the refund.\", \"unknowns\": [], \"work\": {\"tool_calls\": 2, \"tool_errors\": 0, \"duration\": 1.181, \"blockers\": [\"refund: awaiting_approval. Not done: it is awaiting approval by a person.\"], \"effects\": [{\"effect\": \"refund\", \"key\": \"refund:BIG-1\", \"status\": \"awaiting_approval\", \"duplicate\": false, \"operation_id\": \"op_292f19e5165076b257f9\"}], \"stopping_reason\": \"reported\"}}","call_id":"call_6_0"},{"role":"tool","text":"{\"id\": \"A\"}","call_id":"call_6_1"}]', '{"message":{"role":"assistant","text":"Done."},"usage":{"model_calls":1,"input_tokens":304,"output_tokens":2,"usd":null}}', 152, '2026-12-25 06:58:48.133684+00');
INSERT INTO remit.turns VALUES ('989c514b721038b3f0212e3b', 'a1c6f34a6e3c256c70cbb843', 'restless/refunded', 'restless/refunded/m-1/billing-96cb1076ccbc', 2, '[{"role":"tool","text":"{\"id\": \"C\"}","call_id":"call_12_0"},{"role":"tool","text":"{\"status\": \"succeeded\", \"duplicate\": false, \"result\": {\"id\": \"re_C\"}, \"key\": \"refund:C\", \"operation_id\": \"op_b2b070d01310f929038a\"}","call_id":"call_12_1"}]', '{"message":{"role":"assistant","calls":[{"id":"call_25_0","name":"report","arguments":"{\"status\": \"done\", \"summary\": \"Asked for the refund.\", \"unknowns\": []}"}]},"usage":{"model_calls":1,"input_tokens":233,"output_tokens":20,"usd":null}}', 90, '2026-12-25 06:58:47.098575+00');
INSERT INTO remit.turns VALUES ('a47aab338f61367aa1caccf4', '8257990a1f63dfa58558802f', 'restless/refunded', 'restless/refunded/m-1', 2, '[{"role":"tool","text":"{\"status\": \"done\", \"summary\": \"Asked for the refund.\", \"unknowns\": [], \"work\": {\"tool_calls\": 2, \"tool_errors\": 0, \"duration\": 1.708, \"blockers\": [], \"effects\": [{\"effect\": \"refund\", \"key\": \"refund:C\", \"status\": \"succeeded\", \"duplicate\": false, \"operation_id\": \"op_b2b070d01310f929038a\"}], \"stopping_reason\": \"reported\"}}","call_id":"call_2_0"},{"role":"tool","text":"{\"id\": \"A\"}","call_id":"call_2_1"}]', '{"message":{"role":"assistant","text":"Done."},"usage":{"model_calls":1,"input_tokens":281,"output_tokens":2,"usd":null}}', 123, '2026-12-25 06:58:48.754133+00');
INSERT INTO remit.turns VALUES ('304fa73ee127313b1d8b6759', '6f8f6c481045c0fad3d88487', 'shop/redelegating', 'shop/redelegating/m-1', 3, '[{"role":"tool","text":"{\"status\": \"not_mine\", \"summary\": \"Not for me.\", \"unknowns\": [], \"work\": {\"tool_calls\": 0, \"tool_errors\": 0, \"duration\": 0.027, \"blockers\": [], \"effects\": [], \"stopping_reason\": \"reported\"}}","call_id":"call_28_0"},{"role":"tool","text":"{\"id\": \"A\"}","call_id":"call_28_1"}]', '{"message":{"role":"assistant","calls":[{"id":"call_42_0","name":"billing","arguments":"{\"task\": \"order=LOOP;\"}"},{"id":"call_42_1","name":"get_order","arguments":"{\"order_id\": \"A\"}"}]},"usage":{"model_calls":1,"input_tokens":310,"output_tokens":15,"usd":null}}', 110, '2026-12-25 06:58:49.09174+00');
INSERT INTO remit.turns VALUES ('58d2e7186bb38b5206a97a3e', NULL, 'shop/review:r-1', 'shop/review:r-1/run/judge-13eca365f977', 1, '[{"role":"user","text":"<briefing>\n<task>Weigh the reviewers'' reports. They are all that you have: you have not seen what they reviewed.</task>\n<artifacts>\n<artifact name=\"1-reader\">{\"output\": null, \"status\": \"done\", \"summary\": \"Read.\", \"unknowns\": []}</artifact>\n</artifacts>\n</briefing>"}]', '{"message":{"role":"assistant","calls":[{"id":"call_43_0","name":"report","arguments":"{\"status\": \"done\", \"summary\": \"Read.\", \"unknowns\": []}"}]},"usage":{"model_calls":1,"input_tokens":157,"output_tokens":16,"usd":null}}', 122, '2026-12-25 06:58:49.338373+00');
INSERT INTO remit.turns VALUES ('688c0f918a8cf257349f8598', '304fa73ee127313b1d8b6759', 'shop/redelegating', 'shop/redelegating/m-1', 4, '[{"role":"tool","text":"Error: Not run: the limit of redelegations was reached.","call_id":"call_42_0"},{"role":"tool","text":"{\"id\": \"A\"}","call_id":"call_42_1"}]', '{"message":{"role":"assistant","text":"I could not finish this, and have passed it to a person. The case kept being handed back (billing reported not_mine, billing reported not_mine) and reached the limit of 1 redelegations.","from_runtime":true}}', 94, '2026-12-25 06:58:49.442016+00');
INSERT INTO remit.turns VALUES ('24d0a812b5bb8a9ee88d8a42', NULL, 'shop/cancelled', 'shop/cancelled/m-1', 1, '[{"role":"user","text":"STALL"}]', '{"message":{"role":"assistant","calls":[{"id":"call_45_0","name":"billing","arguments":"{\"task\": \"order=STALL;\"}"},{"id":"call_45_1","name":"get_order","arguments":"{\"order_id\": \"A\"}"}]},"usage":{"model_calls":1,"input_tokens":189,"output_tokens":15,"usd":null}}', 41, '2026-12-25 06:58:50.755336+00');


SELECT pg_catalog.setval('remit.acts_id_seq', 1, true);


SELECT pg_catalog.setval('remit.escalations_number_seq', 4, true);


SELECT pg_catalog.setval('remit.model_calls_id_seq', 45, true);


SELECT pg_catalog.setval('remit.operations_number_seq', 10, true);


SELECT pg_catalog.setval('remit.outbox_id_seq', 9, true);


ALTER TABLE ONLY remit.acts
    ADD CONSTRAINT acts_pkey PRIMARY KEY (id);


ALTER TABLE ONLY remit.attempts
    ADD CONSTRAINT attempts_pkey PRIMARY KEY (operation_id, number);


ALTER TABLE ONLY remit.calls
    ADD CONSTRAINT calls_pkey PRIMARY KEY (id);


ALTER TABLE ONLY remit.cap_uses
    ADD CONSTRAINT cap_uses_pkey PRIMARY KEY (cap, operation_id);


ALTER TABLE ONLY remit.caps
    ADD CONSTRAINT caps_pkey PRIMARY KEY (name);


ALTER TABLE ONLY remit.conversations
    ADD CONSTRAINT conversations_pkey PRIMARY KEY (id);


ALTER TABLE ONLY remit.erasures
    ADD CONSTRAINT erasures_pkey PRIMARY KEY (conversation, at);


ALTER TABLE ONLY remit.escalations
    ADD CONSTRAINT escalations_number_key UNIQUE (number);


ALTER TABLE ONLY remit.escalations
    ADD CONSTRAINT escalations_pkey PRIMARY KEY (id);


ALTER TABLE ONLY remit.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (operation_id, seq);


ALTER TABLE ONLY remit.installation
    ADD CONSTRAINT installation_pkey PRIMARY KEY (single);


ALTER TABLE ONLY remit.keys
    ADD CONSTRAINT keys_pkey PRIMARY KEY (key);


ALTER TABLE ONLY remit.messages
    ADD CONSTRAINT messages_pkey PRIMARY KEY (conversation, id);


ALTER TABLE ONLY remit.migrations
    ADD CONSTRAINT migrations_pkey PRIMARY KEY (version);


ALTER TABLE ONLY remit.model_calls
    ADD CONSTRAINT model_calls_pkey PRIMARY KEY (id);


ALTER TABLE ONLY remit.operations
    ADD CONSTRAINT operations_key_generation_key UNIQUE (key, generation);


ALTER TABLE ONLY remit.operations
    ADD CONSTRAINT operations_number_key UNIQUE (number);


ALTER TABLE ONLY remit.operations
    ADD CONSTRAINT operations_pkey PRIMARY KEY (id);


ALTER TABLE ONLY remit.outbox
    ADD CONSTRAINT outbox_pkey PRIMARY KEY (id);


ALTER TABLE ONLY remit.pieces
    ADD CONSTRAINT pieces_pkey PRIMARY KEY (run_id, "position");


ALTER TABLE ONLY remit.reservations
    ADD CONSTRAINT reservations_pkey PRIMARY KEY (conversation, request);


ALTER TABLE ONLY remit.runs
    ADD CONSTRAINT runs_pkey PRIMARY KEY (id);


ALTER TABLE ONLY remit.sessions
    ADD CONSTRAINT sessions_pkey PRIMARY KEY (hash);


ALTER TABLE ONLY remit.tickets
    ADD CONSTRAINT tickets_pkey PRIMARY KEY (decision_id, "position");


ALTER TABLE ONLY remit.tokens
    ADD CONSTRAINT tokens_hash_key UNIQUE (hash);


ALTER TABLE ONLY remit.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (id);


ALTER TABLE ONLY remit.transitions
    ADD CONSTRAINT transitions_pkey PRIMARY KEY (before, after);


ALTER TABLE ONLY remit.turns
    ADD CONSTRAINT turns_pkey PRIMARY KEY (id);


CREATE INDEX acts_operation_id_idx ON remit.acts USING btree (operation_id);


CREATE INDEX calls_conversation_idx ON remit.calls USING btree (conversation) WHERE (operation_id IS NOT NULL);


CREATE INDEX calls_operation_id_idx ON remit.calls USING btree (operation_id) WHERE (operation_id IS NOT NULL);


CREATE INDEX calls_run_id_idx ON remit.calls USING btree (run_id);


CREATE INDEX cap_uses_operation_id_idx ON remit.cap_uses USING btree (operation_id);


CREATE INDEX conversations_created_at_id_idx ON remit.conversations USING btree (created_at, id);


CREATE INDEX conversations_principal_id_idx ON remit.conversations USING btree (principal, id) WHERE (principal IS NOT NULL);


CREATE INDEX escalations_number_idx ON remit.escalations USING btree (number) WHERE (closed_at IS NULL);


CREATE INDEX escalations_team_conversation_id_idx ON remit.escalations USING btree (team, conversation_id);


CREATE UNIQUE INDEX events_in_order ON remit.events USING btree ("position") WHERE ("position" IS NOT NULL);


CREATE INDEX events_unnumbered ON remit.events USING btree (at) WHERE ("position" IS NULL);


CREATE INDEX messages_received_at_idx ON remit.messages USING brin (received_at) WITH (autosummarize='true');


CREATE INDEX model_calls_at_idx ON remit.model_calls USING brin (at) WITH (autosummarize='true');


CREATE INDEX model_calls_conversation_idx ON remit.model_calls USING btree (conversation);


CREATE INDEX model_calls_run_id_idx ON remit.model_calls USING btree (run_id);


CREATE UNIQUE INDEX one_holder_per_key ON remit.operations USING btree (key) WHERE ((NOT released) AND (NOT queued));


CREATE UNIQUE INDEX one_link_owner ON remit.tokens USING btree (name) WHERE ((hash IS NULL) AND (revoked_at IS NULL));


CREATE UNIQUE INDEX one_vote_each ON remit.acts USING btree (operation_id, by) WHERE (act = 'approve'::text);


CREATE INDEX operations_contradicted ON remit.operations USING btree (number) WHERE contradicted;


CREATE INDEX operations_created_at_idx ON remit.operations USING brin (created_at) WITH (autosummarize='true');


CREATE INDEX operations_due ON remit.operations USING btree (team, due_at) WHERE (due_at IS NOT NULL);


CREATE INDEX operations_of_decision ON remit.operations USING btree (decision_id) WHERE (decision_id IS NOT NULL);


CREATE INDEX operations_of_principal ON remit.operations USING btree (principal, number) WHERE (principal IS NOT NULL);


CREATE INDEX operations_open ON remit.operations USING btree (state, number) WHERE (NOT settled);


CREATE INDEX operations_replaced ON remit.operations USING btree (previous_id) WHERE (previous_id IS NOT NULL);


CREATE INDEX outbox_escalations ON remit.outbox USING btree ("substring"((data)::text, 'esc_[0-9a-f]+'::text)) WHERE (type = 'escalation.opened'::text);


CREATE INDEX outbox_notices ON remit.outbox USING btree (conversation) WHERE (conversation IS NOT NULL);


CREATE INDEX outbox_webhooks ON remit.outbox USING btree (team, due_at) WHERE ((conversation IS NULL) AND (due_at IS NOT NULL));


CREATE INDEX pieces_conversation_idx ON remit.pieces USING btree (conversation);


CREATE INDEX runs_call_id_idx ON remit.runs USING btree (call_id) WHERE (call_id IS NOT NULL);


CREATE INDEX runs_conversation_idx ON remit.runs USING btree (conversation);


CREATE INDEX runs_parent_idx ON remit.runs USING btree (parent) WHERE (parent IS NOT NULL);


CREATE INDEX runs_started_at_idx ON remit.runs USING brin (started_at) WITH (autosummarize='true');


CREATE INDEX sessions_expires_at_idx ON remit.sessions USING btree (expires_at);


CREATE INDEX tickets_compensation_id_idx ON remit.tickets USING btree (compensation_id) WHERE (compensation_id IS NOT NULL);


CREATE INDEX tickets_operation_id_idx ON remit.tickets USING btree (operation_id);


CREATE INDEX turns_conversation_idx ON remit.turns USING btree (conversation);


CREATE INDEX turns_run_id_number_idx ON remit.turns USING btree (run_id, number);


CREATE TRIGGER guard BEFORE INSERT OR DELETE OR UPDATE OF operation_id, seq, type, actor, reason, at ON remit.events FOR EACH ROW EXECUTE FUNCTION remit.guard_event();


CREATE TRIGGER guard BEFORE INSERT OR DELETE OR UPDATE OF state, seq, key, generation, effect, payload, payload_hash, principal ON remit.operations FOR EACH ROW EXECUTE FUNCTION remit.guard_operation();


CREATE TRIGGER log_first AFTER INSERT ON remit.operations FOR EACH ROW EXECUTE FUNCTION remit.log_event();


CREATE TRIGGER log_next AFTER UPDATE OF state ON remit.operations FOR EACH ROW WHEN ((new.seq <> old.seq)) EXECUTE FUNCTION remit.log_event();


ALTER TABLE ONLY remit.acts
    ADD CONSTRAINT acts_operation_id_fkey FOREIGN KEY (operation_id) REFERENCES remit.operations(id);


ALTER TABLE ONLY remit.attempts
    ADD CONSTRAINT attempts_operation_id_fkey FOREIGN KEY (operation_id) REFERENCES remit.operations(id);


ALTER TABLE ONLY remit.calls
    ADD CONSTRAINT calls_operation_id_fkey FOREIGN KEY (operation_id) REFERENCES remit.operations(id);


ALTER TABLE ONLY remit.cap_uses
    ADD CONSTRAINT cap_uses_cap_fkey FOREIGN KEY (cap) REFERENCES remit.caps(name);


ALTER TABLE ONLY remit.cap_uses
    ADD CONSTRAINT cap_uses_operation_id_fkey FOREIGN KEY (operation_id) REFERENCES remit.operations(id);


ALTER TABLE ONLY remit.erasures
    ADD CONSTRAINT erasures_conversation_fkey FOREIGN KEY (conversation) REFERENCES remit.conversations(id);


ALTER TABLE ONLY remit.escalations
    ADD CONSTRAINT escalations_operation_id_fkey FOREIGN KEY (operation_id) REFERENCES remit.operations(id);


ALTER TABLE ONLY remit.events
    ADD CONSTRAINT events_operation_id_fkey FOREIGN KEY (operation_id) REFERENCES remit.operations(id);


ALTER TABLE ONLY remit.messages
    ADD CONSTRAINT messages_conversation_fkey FOREIGN KEY (conversation) REFERENCES remit.conversations(id) ON DELETE CASCADE;


ALTER TABLE ONLY remit.model_calls
    ADD CONSTRAINT model_calls_conversation_fkey FOREIGN KEY (conversation) REFERENCES remit.conversations(id) ON DELETE CASCADE;


ALTER TABLE ONLY remit.operations
    ADD CONSTRAINT operations_compensates_fkey FOREIGN KEY (compensates) REFERENCES remit.operations(id);


ALTER TABLE ONLY remit.operations
    ADD CONSTRAINT operations_decision_id_fkey FOREIGN KEY (decision_id) REFERENCES remit.operations(id);


ALTER TABLE ONLY remit.operations
    ADD CONSTRAINT operations_key_fkey FOREIGN KEY (key) REFERENCES remit.keys(key);


ALTER TABLE ONLY remit.operations
    ADD CONSTRAINT operations_previous_id_fkey FOREIGN KEY (previous_id) REFERENCES remit.operations(id);


ALTER TABLE ONLY remit.pieces
    ADD CONSTRAINT pieces_conversation_fkey FOREIGN KEY (conversation) REFERENCES remit.conversations(id) ON DELETE CASCADE;


ALTER TABLE ONLY remit.reservations
    ADD CONSTRAINT reservations_conversation_fkey FOREIGN KEY (conversation) REFERENCES remit.conversations(id) ON DELETE CASCADE;


ALTER TABLE ONLY remit.runs
    ADD CONSTRAINT runs_conversation_fkey FOREIGN KEY (conversation) REFERENCES remit.conversations(id) ON DELETE CASCADE;


ALTER TABLE ONLY remit.sessions
    ADD CONSTRAINT sessions_token_id_fkey FOREIGN KEY (token_id) REFERENCES remit.tokens(id);


ALTER TABLE ONLY remit.tickets
    ADD CONSTRAINT tickets_compensation_id_fkey FOREIGN KEY (compensation_id) REFERENCES remit.operations(id);


ALTER TABLE ONLY remit.tickets
    ADD CONSTRAINT tickets_decision_id_fkey FOREIGN KEY (decision_id) REFERENCES remit.operations(id);


ALTER TABLE ONLY remit.tickets
    ADD CONSTRAINT tickets_operation_id_fkey FOREIGN KEY (operation_id) REFERENCES remit.operations(id);


ALTER TABLE ONLY remit.turns
    ADD CONSTRAINT turns_conversation_fkey FOREIGN KEY (conversation) REFERENCES remit.conversations(id) ON DELETE CASCADE;


-- PostgreSQL database dump complete
