-- A sheet for one day reads one day. These rows arrive in time order, so block ranges suit, and cost writes little.
create index on remit.model_calls using brin (at) with (autosummarize);
create index on remit.runs using brin (started_at) with (autosummarize);
create index on remit.messages using brin (received_at) with (autosummarize);
create index on remit.operations using brin (created_at) with (autosummarize);
