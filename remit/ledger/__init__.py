"""The ledger: each write to the outside world happens once under its business key, and callers are told the truth.

It needs Postgres and nothing else. One refund, from request to outcome:

1. `effects` declares it: the function, its key, its approval and its caps. `catalog` holds a team's declarations.
2. `requester` takes the request. If the same call was made before, it gets the recorded answer.
3. `proposing` validates the arguments once and runs `prepare`. `payloads` proves that storage gives them back, and
   `keys` builds the business key from their `canonical` form. Nothing is written yet.
4. `store.recording` locks the key and asks `admission` whether this is new, a duplicate or a conflict. One transaction
   writes the operation, its share of each cap (`store.caps`) and the caller's request (`store.requests`).
5. It may wait for the customer's yes (`store.confirmations`), and then for votes (`store.approvals`).
6. `sender` advances it. `store.attempts` locks it, `next_step` chooses from that frozen `rows.Snapshot`, and the
   attempt is committed before the effect's code runs.
7. `interpreting` sorts what the code did into done, certainly not done, or doubt. `retries` says whether to send
   again. Doubt that cannot be resent goes to the provider (`store.inquiries`) or to a person (`store.admin`).
8. Every change of state goes through `store.transitions`. `outcomes` words it for a caller who is waiting, and
   `store.news` queues a notice and a webhook for those who are not. `webhooks` delivers those.

Whatever is not finished has a due time, or waits for something that will give it one. `sweeper` finds what is due.

Steps 4 to 8 of a first success with nobody to wait for are two round trips (`store.shortcut`).

The provider may finish later, or reverse it: `store.settlements` keeps its word, `settling` judges that, and
`store.provider` acts on it. `store.outside` records what was done without Remit. `tenancy` scopes keys and caps.

A decision is an operation whose tickets are operations too (`store.decisions`). An undo is tied to what it undoes when
it is sent (`store.undoing`). `legacy` keeps the records of release 0.1.0 matching.
"""
