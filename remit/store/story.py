"""One conversation or flow run, read back as a tree for `remit show` and the console."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from remit.agents.messages import Message, ToolCall
from remit.core import ids
from remit.core.data import JsonObject, clip
from remit.core.reach import EVERYTHING, Reach
from remit.core.usage import Usage
from remit.errors import InvalidInput, NotFound
from remit.ledger.records import Escalation, Operation
from remit.postgres.database import Row, Sql
from remit.protocol.results import Reply, Report
from remit.store.reaching import within
from remit.store.story_views import CallStory, Exchange, FollowUp, Heading, Notice, RunStory, Story, TurnStory

TEXT_CHARS = 4_000
STEPS = 100
"""The most turns that one page shows of a run, or calls and children of a flow."""
_RUNS = 300
_TURNS = 1_000
_NEWS = 200

_HEADING = """select c.*, c.name as conversation_id,
                  (select count(*) from remit.messages where conversation = c.id) as messages,
                  (select coalesce(status, 'running') from remit.messages where conversation = c.id
                   order by received_at desc, id desc limit 1) as status,
                  {usage} as usage
              from remit.conversations c"""
_USAGE = """(select json_build_object(
                'model_calls', count(*), 'input_tokens', coalesce(sum(input_tokens), 0),
                'cached_tokens', coalesce(sum(cached_tokens), 0), 'output_tokens', coalesce(sum(output_tokens), 0),
                'usd', case when count(usd) = count(*) then coalesce(sum(usd), 0) end,
                'estimated', coalesce(bool_or(estimated), false))
             from remit.model_calls m where {})"""
_HEADINGS = _HEADING.format(usage=_USAGE.format("m.conversation = c.id"))
_RUN_USAGE = _USAGE.format("m.run_id = r.id or m.run_id > r.id || '/' and m.run_id < r.id || '0'")


async def listed(
    sql: Sql,
    *,
    team: str | None = None,
    named: str | None = None,
    reach: Reach = EVERYTHING,
    after: str | None = None,
    limit: int = 50,
) -> list[Heading]:
    """Newest first. For the next page, pass the last one's `id` as `after`."""
    where, given = within(reach)
    rows = await sql.rows(
        f"""{_HEADINGS} where {where} and ($team::text is null or team = $team)
              and ($named::text is null or name = $named
                   or kind = 'flow' and substr(name, strpos(name, ':') + 1) = $named)
              and ($after::text is null
                   or (created_at, id) < (select created_at, id from remit.conversations where id = $after and {where}))
            order by created_at desc, id desc limit $limit""",
        team=team,
        named=named,
        after=after,
        limit=_checked(limit, 1_000),
        **given,
    )
    return [Heading.model_validate(dict(row)) for row in rows]


async def story(
    sql: Sql,
    team: str,
    conversation_id: str,
    *,
    tenant: str | None = None,
    before: str | None = None,
    limit: int = 20,
    run: str | None = None,
    start: int = 0,
) -> Story:
    """The newest `limit` messages, oldest first, or those `before` a message id.

    With `run`, only that run's message, and the tree from that run down, skipping its first `start` steps.
    """
    if not 0 <= start < 2**31 - STEPS - 1:
        raise InvalidInput(f"The start is {start}. Give the number of steps to skip, from 0.")
    heading = await _heading(sql, team, conversation_id, tenant)
    rows = await sql.rows(
        """select * from remit.messages where conversation = $1
             and ($2::text is null or (received_at, id) < (
                 select received_at, id from remit.messages where conversation = $1 and id = $2))
             and ($3::text is null or id = (select message_id from remit.runs where conversation = $1 and id = $3))
           order by received_at desc, id desc limit $4""",
        *(heading.id, before, run, _checked(limit, 200) + 1),
    )
    if run is not None and not rows:
        raise NotFound(f'"{heading.id}" has no run "{run}". Show the whole conversation to see its runs.')
    page = rows[:limit]
    roots = [run or row["run_id"] for row in page]
    tree = _Tree(sql, tenant, starts={run: start} if run else {})
    await tree.read(roots)
    notices = await sql.rows(
        "select * from remit.outbox where conversation = $1 order by id desc limit $2", heading.id, _NEWS
    )
    escalations = await sql.rows(
        """select * from remit.escalations
           where team = $1 and conversation_id = $2 and tenant is not distinct from $3 order by number desc limit $4""",
        *(team, heading.conversation_id, tenant, _NEWS),
    )
    follow_ups = await sql.rows(
        "select * from remit.follow_ups where conversation = $1 and not cancelled order by fires_at limit $2",
        *(heading.id, _NEWS),
    )
    return Story(
        conversation=heading,
        messages=[_exchange(row, tree.run(root)) for row, root in zip(page, roots, strict=True)][::-1],
        earlier=page[-1]["id"] if len(rows) > limit else None,
        notices=[Notice.model_validate(dict(row)) for row in reversed(notices)],
        escalations=[Escalation.model_validate(dict(row)) for row in reversed(escalations)],
        follow_ups=[FollowUp(id=row["id"], text=_text(row["content"]), fires_at=row["fires_at"]) for row in follow_ups],
    )


def _checked(limit: int, most: int) -> int:
    if not 1 <= limit <= most:
        raise InvalidInput(f"The limit is {limit}. Use 1 to {most:,}.")
    return limit


async def _heading(sql: Sql, team: str, name: str, tenant: str | None) -> Heading:
    # The key alone would let a team called "support@acme" name a tenant's conversation.
    owned = f"{_HEADINGS} where team = $1 and tenant is not distinct from $2"
    rows = await sql.rows(f"{owned} and id = $3", team, tenant, ids.conversation_key(team, name, tenant))
    rows = rows or await sql.rows(
        f"{owned} and kind = 'flow' and substr(name, strpos(name, ':') + 1) = $3 limit 5", team, tenant, name
    )
    if not rows:
        whose = f'for the tenant "{tenant}"' if tenant else "without a tenant"
        raise NotFound(
            f'Team "{team}" has no conversation or flow run "{name}" {whose}. List them with `remit show {team}`.'
        )
    if len(rows) > 1:
        raise InvalidInput(f'Several flows have a run "{name}". Name one: {", ".join(r["name"] for r in rows)}.')
    return Heading.model_validate(dict(rows[0]))


def _text(stored: JsonObject | None) -> str | None:
    return clip(stored["text"], TEXT_CHARS) if stored and stored.get("text") is not None else None


def _exchange(row: Row, run: RunStory | None) -> Exchange:
    # What was imported, or said by a person, has a reply only so that a repeat of it can be answered.
    asked = row["status"] != "imported" and row["role"] not in ("person", "assistant")
    reply = Reply.model_validate(row["reply"]) if row["reply"] and asked else None
    return Exchange(
        id=row["id"],
        role=row["role"],
        author=row["author"],
        text=_text(row["content"]),
        attachments=(row["content"] or {}).get("attachments", []),
        status=row["status"] or "running",
        reply=reply,
        received_at=row["received_at"],
        replied_at=row["replied_at"],
        run=run,
    )


@dataclass
class _Tree:
    """Reads a level of runs at a time, so that the number of queries does not grow with the conversation."""

    sql: Sql
    tenant: str | None
    starts: dict[str, int]
    runs: dict[str, Row] = field(default_factory=dict)
    turns: dict[str, list[Row]] = field(default_factory=lambda: defaultdict(list))
    calls: dict[str, Row] = field(default_factory=dict)
    delegated: dict[str, str] = field(default_factory=dict)
    steps: dict[str, list[Row]] = field(default_factory=lambda: defaultdict(list))
    operations: dict[str, Operation] = field(default_factory=dict)
    tickets: dict[str, list[Operation]] = field(default_factory=lambda: defaultdict(list))
    opened: set[str] = field(default_factory=set)

    async def read(self, level: Sequence[str]) -> None:
        room = _TURNS
        while level:
            rows = await self.sql.rows(
                f"""select r.*, {_RUN_USAGE} as usage,
                        (select least(coalesce(max(number), 0), $2) from remit.turns where run_id = r.id) as size
                    from unnest($1::text[]) with ordinality wanted (id, n) join remit.runs r on r.id = wanted.id
                    order by n""",
                *(level, STEPS),
            )
            opening = []
            for row in rows:
                self.runs[row["id"]] = row
                if room > 0 and len(self.runs) <= _RUNS:
                    opening.append(row)
                    room -= STEPS if row["kind"] == "flow" else row["size"]
            self.opened.update(row["id"] for row in opening)
            level = await self._open(opening)
        await self._read_operations()

    async def _open(self, runs: list[Row]) -> list[str]:
        """Read these runs' steps, and one more of each to tell whether there are more. Returns their children."""
        wanted = ([row["id"] for row in runs], [self.starts.get(row["id"], 0) for row in runs], STEPS + 1)
        usage = _USAGE.format("m.run_id = t.run_id and m.turn = t.number")
        # After a reset a run may have several turns of one number. The newest is the one that counted.
        turns = await self.sql.rows(
            f"""select t.*, {usage} as usage,
                    (select model from remit.model_calls where run_id = t.run_id and turn = t.number
                     order by id desc limit 1) as model
                from unnest($1::text[], $2::int[]) r (id, start), lateral (
                    select distinct on (number) * from remit.turns
                    where run_id = r.id and number > r.start and number <= r.start + $3
                    order by number, created_at desc) t""",
            *wanted,
        )
        for turn in turns:
            self.turns[turn["run_id"]].append(turn)
        asked = [call_id for row in runs for turn in self.turns[row["id"]][:STEPS] for call_id in _asked(turn)]
        children = await self.sql.rows("select id, call_id from remit.runs where call_id = any($1)", asked)
        self.delegated.update((row["call_id"], row["id"]) for row in children)
        below = [row["id"] for row in children]
        for flow in (row["id"] for row in runs if row["kind"] == "flow"):
            self.steps[flow] = await self.sql.rows(
                """select id, started_at, true as is_run from remit.runs where parent = $1
                   union all select id, started_at, false from remit.calls where run_id = $1
                   order by started_at, id offset $2 limit $3""",
                *(flow, self.starts.get(flow, 0), STEPS + 1),
            )
            for step in self.steps[flow][:STEPS]:
                (below if step["is_run"] else asked).append(step["id"])
        calls = await self.sql.rows("select * from remit.calls where id = any($1)", asked)
        self.calls.update((row["id"], row) for row in calls)
        return below

    async def _read_operations(self) -> None:
        wanted = [row["operation_id"] for row in self.calls.values() if row["operation_id"]]
        # A tenant's call can meet a key that is held with no tenant. That operation is not the tenant's to see.
        query = "select * from remit.operations where id = any($1) and ($2::text is null or tenant = $2)"
        for row in await self.sql.rows(query, wanted, self.tenant):
            self.operations[row["id"]] = Operation.model_validate(dict(row))
        for row in await self.sql.rows(
            """select o.*, t.decision_id as owner from remit.tickets t
               join remit.operations o on o.id in (t.operation_id, t.compensation_id)
               where t.decision_id = any($1) order by o.id <> t.operation_id, t.position""",
            list(self.operations),
        ):
            self.tickets[row["owner"]].append(Operation.model_validate(dict(row)))

    def run(self, run_id: str) -> RunStory | None:
        row = self.runs.get(run_id)
        if row is None:
            return None
        turns, steps = self.turns[run_id], self.steps[run_id]
        start, opened = self.starts.get(run_id, 0), run_id in self.opened
        return RunStory(
            id=run_id,
            workflow_id=run_id if row["parent"] else row["conversation"],
            agent=row["agent"],
            kind=row["kind"],
            status=row["status"] or "running",
            stopping_reason=row["stopping_reason"],
            briefing=_text(row["briefing"]),
            report=Report.model_validate(row["report"]) if row["report"] else None,
            usage=Usage.model_validate(row["usage"]),
            started_at=row["started_at"],
            ended_at=row["ended_at"],
            turns=[self._turn(turn, turns[n + 1 : n + 2]) for n, turn in enumerate(turns[:STEPS])],
            calls=[self._flow_step(step) for step in steps[:STEPS] if step["id"] in self.runs or not step["is_run"]],
            more=start if not opened else start + STEPS if len(turns) + len(steps) > STEPS else None,
        )

    def _turn(self, row: Row, following: list[Row]) -> TurnStory:
        message = _answer(row)
        # A call that never ran, such as one that a brake stopped, has its result only in the next turn.
        told = {given.get("call_id"): given.get("text") for turn in following for given in turn["inputs"] or ()}
        return TurnStory(
            number=row["number"],
            model=row["model"],
            text=clip(message.text, TEXT_CHARS),
            from_runtime=message.from_runtime,
            usage=Usage.model_validate(row["usage"]),
            at=row["created_at"],
            calls=[
                self._call(call_id, call.name, call.arguments, told.get(call.id))
                for call_id, call in _asked(row).items()
            ],
        )

    def _flow_step(self, step: Row) -> CallStory:
        if step["is_run"]:
            child = self.run(step["id"])
            return CallStory(id=step["id"], name=self.runs[step["id"]]["agent"], kind="delegation", run=child)
        return self._call(step["id"], self.calls[step["id"]]["name"], None, None)

    def _call(self, call_id: str, name: str, arguments: str | None, told: str | None) -> CallStory:
        call = CallStory(
            id=call_id,
            name=name,
            arguments=arguments and clip(arguments, TEXT_CHARS),
            result=told and clip(told, TEXT_CHARS),
            failed=bool(told and told.startswith("Error:")),
        )
        row = self.calls.get(call_id)
        if call_id in self.delegated:
            return call.model_copy(update={"kind": "delegation", "run": self.run(self.delegated[call_id])})
        if row is None:
            return call
        stored = row["result"] or {}
        if row["verdict"] is None:
            return call.model_copy(update={"result": _text(stored), "failed": bool(stored.get("failed"))})
        operation = self.operations.get(row["operation_id"])
        denied = {"conflict": "conflict", "refused": "failed"}.get(row["verdict"])
        status = denied or (operation.status if operation else None)
        effect = {
            "kind": "effect",
            "result": clip(json.dumps(stored, ensure_ascii=False), TEXT_CHARS) if stored else None,
            "failed": status in ("failed", "conflict", "rejected"),
            "key": row["key"],
            "verdict": row["verdict"],
            "status": status,
            "reason": stored.get("reason") if denied or operation is None else operation.reason,
            "operation": operation,
            "tickets": self.tickets[row["operation_id"]],
        }
        return call.model_copy(update=effect)


def _answer(turn: Row) -> Message:
    return Message.model_validate((turn["answer"] or {}).get("message") or {"role": "assistant"})


def _asked(turn: Row) -> dict[str, ToolCall]:
    return {
        ids.call_id(turn["run_id"], turn["number"], position, call.name, json.loads(call.arguments)): call
        for position, call in enumerate(_answer(turn).calls)
    }
