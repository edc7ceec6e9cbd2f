import asyncio
import io
import socket

import pytest

import remit
from remit.server import middleware, serving
from remit.testing import eventually
from tests.server.shop import frames, new_order, sends, site_of

STREAM = {"Accept": "text/event-stream"}


def messages(conversation, team="support"):
    return f"/v1/teams/{team}/conversations/{conversation}/messages"


def is_problem(answer, status, saying=""):
    assert (answer.status, answer.headers["Content-Type"]) == (status, "application/problem+json"), answer.text
    assert answer.json["status"] == status
    return saying in answer.json["detail"]


async def test_a_message_is_answered_once_however_often_it_is_sent(site):
    body = {"text": f"{new_order()} was charged twice", "message_id": "m-1", "principal": "C-1"}
    first, again = [await site.ask("POST", messages("a%2Fb c"), "client", json=body) for _ in range(2)]
    assert first.json == again.json
    assert (first.json["status"], first.json["work"][0]["effects"][0]["status"]) == ("answered", "awaiting_approval")

    story = (await site.get("/v1/teams/support/conversations/a%2Fb c")).json
    assert [message["text"] for message in story["messages"]] == [body["text"]]
    assert "a/b c" in [each["conversation_id"] for each in (await site.get("/v1/conversations")).json["items"]]
    assert len((await site.get("/v1/operations?team=support&conversation_id=a/b c")).json["items"]) == 1
    assert (await site.get("/v1/costs?since=2020-01-01")).json["totals"]["model_calls"] >= 5


async def test_a_streamed_message_ends_with_its_reply(site):
    body = {"text": f"{new_order()} again"}
    async with site.open("POST", messages("streamed"), "client", STREAM, json=body) as response:
        assert response.content_type == "text/event-stream"
        seen = [frame async for frame in frames(response)]
    assert {frame["event"] for frame in seen} == {"delegation", "effect", "text", "reply"}
    assert "".join(f["data"]["text"] for f in seen if f["event"] == "text") == seen[-1]["data"]["reply"]["text"]


async def test_another_principal_can_neither_join_nor_cancel_a_conversation(site):
    await site.client.send("support", "hers", "Hello", principal="C-1")
    body = {"text": "Hello", "principal": "C-2"}
    assert is_problem(await site.ask("POST", messages("hers"), "client", json=body), 403, "principal")
    async with site.open("POST", messages("hers"), "client", STREAM, json=body) as response:
        assert (response.status if not response.ok else (await anext(frames(response)))["data"]["status"]) == 403
    cancel = "/v1/teams/support/conversations/hers/cancel"
    assert (await site.ask("POST", cancel, "client", json={"principal": "C-2"})).status == 404
    assert (await site.ask("POST", cancel, "client", json={"principal": "C-1"})).status == 204


async def test_a_team_with_no_worker_is_refused_and_not_queued(site):
    assert is_problem(await site.ask("POST", messages("c", "suport"), "client", json={"text": "Hi"}), 404, "suport")


async def test_flows_and_direct_requests_start_work(site):
    runs = "/v1/teams/support/flows/total/runs"
    done = await site.ask("POST", runs, "client", json={"input": "ORD-1", "id": "r-1"})
    assert done.json == {"id": "r-1", "result": 25_800}
    assert is_problem(await site.ask("POST", runs, "client", json={"input": "ORD-2", "id": "r-1"}), 409)
    assert is_problem(await site.ask("POST", runs, "client", json={"input": "broken"}), 424, "No such order")
    body = {"arguments": {"order_id": new_order(), "cents": 900}}
    asked = [await site.ask("POST", "/v1/teams/support/effects/refund/requests", "client", json=body) for _ in "ab"]
    assert [each.json["duplicate"] for each in asked] == [False, True]


async def test_the_tokens_owner_is_on_record_whatever_the_body_says(site):
    op = await site.requested()
    assert is_problem(await site.act(op, "approve", payload_hash="0" * 64), 409, "hash")
    assert (await site.act(op, "approve", payload_hash=op.payload_hash, by="someone-else")).status == 200
    audit = await site.reaches(op, "succeeded")
    assert [act.by for act in audit.acts] == ["approver-1"]
    for act in ("approve", "reject", "edit"):
        assert is_problem(await site.act(op, act, payload_hash=op.payload_hash, payload={"cents": 1}), 409)
    assert sends(op) == [12_900]


async def test_a_quorum_counts_people_of_the_group_and_not_tokens(site):
    op = await site.requested("payout")
    vote = {"payload_hash": op.payload_hash, "groups": ["finance"]}
    assert is_problem(await site.act(op, "approve", "admin", **vote), 403, "finance")
    for name in ("finance-1", "finance-1", " Finance-1"):
        answer = await site.act(op, "approve", await site.token(name, "approver", "finance"), **vote)
        assert answer.json["state"] == "proposed"
    await site.act(op, "approve", await site.token("finance-2", "approver", "finance"), **vote)
    assert (await site.reaches(op, "succeeded")).events[1].actor == "finance-1, finance-2"


async def test_a_rejection_needs_no_body_and_holds_until_reopened(site):
    op = await site.requested()
    assert (await site.ask("POST", f"/v1/operations/{op.id}/reject", "approver")).json["state"] == "rejected"
    assert (await site.act(op, "reopen", "admin", reason="A mistake")).json["released"]
    again = await site.requested(order_id=op.payload["order_id"])
    assert (await site.act(again, "cancel", "admin", reason="Withdrawn")).json["state"] == "rejected"


@pytest.mark.parametrize("whole", [True, False])
async def test_an_edit_takes_the_payload_whole_or_in_part(site, whole):
    op = await site.requested()
    edit = {"payload_hash": op.payload_hash}
    assert is_problem(await site.act(op, "edit", **edit, payload={"order_id": "ORD-1"}), 403, "order_id")
    assert is_problem(await site.act(op, "edit", **edit, payload={"cents": -1}), 422, "at least one cent")
    answer = await site.act(op, "edit", **edit, payload=(op.payload if whole else {}) | {"cents": 9_000})
    new = (await site.get(f"/v1/operations/{answer.json['operation_id']}")).json
    assert (new["payload"], new["previous_id"]) == (op.payload | {"cents": 9_000}, op.id)


async def test_an_unknown_outcome_is_resolved_once_and_only_by_a_real_boolean(site):
    op = await site.requested("credit")
    await site.reaches(op, "unknown")
    assert is_problem(await site.act(op, "resolve", happened="no", reason="Looked"), 422, "happened")
    assert is_problem(await site.act(op, "resolve", happened=True, reason=" "), 422, "reason")
    assert (await site.act(op, "resolve", happened=True, reason="Looked")).json["state"] == "reconciled_success"
    assert is_problem(await site.act(op, "resolve", happened=False, reason="Looked again"), 409)


async def test_pages_hold_each_operation_once(site):
    made = [(await site.requested(order_id=f"PAGED-{n}")).id for n in range(4)]
    query = "/v1/operations?state=proposed&key=&key_prefix=refund:PAGED&limit=2"
    first = (await site.get(query)).json
    second = (await site.get(f"{query}&after={first['next']}")).json
    assert ([each["id"] for each in first["items"] + second["items"]], second["next"]) == (made, None)
    assert [each["id"] for each in (await site.get("/v1/operations?key=refund:PAGED-2")).json["items"]] == [made[2]]
    assert is_problem(await site.get("/v1/operations?state=done"), 422, "proposed")


async def test_an_escalation_is_listed_until_it_is_closed(site):
    await site.client.send("support", "looping", f"{new_order()} loop")
    (found,) = (await site.get("/v1/escalations?conversation_id=looping")).json["items"]
    closed = await site.ask("POST", f"/v1/escalations/{found['id']}/close", "approver", json={"reason": "Called"})
    assert closed.json["closed_by"] == "approver-1"
    assert (await site.get("/v1/escalations?conversation_id=looping")).json["items"] == []


async def test_an_admin_pauses_and_resumes_sending(site):
    for act, paused in (("pause", True), ("resume", False)):
        await site.ask("POST", f"/v1/sending/{act}", "admin", json={"reason": "Drill"})
        assert (await site.get("/v1/sending")).json == {"paused": paused}


@pytest.mark.parametrize(
    ("body", "status"),
    [
        (b'{"text": ', 400),
        (b"\xff\xfe\x00", 400),
        (b"[" * 100_000, 400),
        (b"[]", 422),
        (b'{"text": 5}', 422),
        (b'{"text": " "}', 422),
        (b'{"text": "Hi", "principal": "a\\u0000"}', 422),
        (b'{"text": "%s"}' % (b"x" * 100_001), 422),
    ],
    ids=lambda value: repr(value)[:30],
)
async def test_a_bad_body_is_explained(site, body, status):
    assert is_problem(await site.ask("POST", messages("bad"), "client", data=body), status)


async def test_a_body_past_the_limit_is_refused_with_or_without_a_length(site, monkeypatch):
    async def chunks():
        yield b" " * 1_001

    monkeypatch.setattr(middleware, "BODY_BYTES", 1_000)
    for body in (b" " * 1_001, chunks()):
        assert is_problem(await site.ask("POST", messages("big"), "client", data=body), 413, "1,000")


async def test_a_body_that_is_too_deep_or_has_too_many_parts_is_refused_before_it_is_parsed(site):
    for inside, status, words in (("[" * 192, 400, "levels deep"), ("[" + "[]," * 2_100_000, 422, "8,000,000")):
        answer = await site.ask(
            "POST", "/v1/teams/support/flows/any/runs", "client", data=io.StringIO('{"input":' + inside)
        )
        assert is_problem(answer, status, words)
    text = '\\"[{' * 20_000 + "\\"
    assert (await site.ask("POST", messages("brackets"), "client", json={"text": text})).status == 200


async def test_each_token_has_its_own_rate_and_wrong_tokens_lock_nobody_out(site):
    async with site_of(site.stack, rate_limit=1) as strict:
        assert (await strict.get("/v1/sending")).status == 200
        refused = await strict.get("/v1/sending")
        assert is_problem(refused, 429) and 0 < int(refused.headers["Retry-After"]) <= 60
        wrong = await asyncio.gather(*(strict.get("/v1/sending", "wrong") for _ in range(120)))
        assert {each.status for each in wrong} == {401, 429}
        assert (await strict.get("/v1/sending", "admin")).status == 200


async def test_approvals_and_health_work_while_temporal_is_silent(site, monkeypatch):
    op = await site.requested()
    assert (await site.get("/healthz", None)).json["postgres"]
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("TEMPORAL_ADDRESS", f"127.0.0.1:{silent.getsockname()[1]}")
        monkeypatch.setattr("remit.server.hub._TEMPORAL_SECONDS", 0.1)
        async with remit.connect(database_url=site.stack.database_url) as client, site_of(site.stack, client) as cut:
            health = await cut.get("/healthz", None)
            assert (health.status, health.json["status"], health.json["temporal"]) == (200, "degraded", False)
            assert op.key in (await cut.get(f"/operations/{op.id}")).text
            assert is_problem(await cut.ask("POST", messages("c"), "client", json={"text": "Hi"}), 503, "Temporal")
            assert (await cut.act(op, "approve", payload_hash=op.payload_hash)).status == 200


async def test_the_server_says_when_postgres_is_gone_and_recovers(site, stack):
    async def healthy():
        return (await lone.get("/healthz", None)).json["status"] == "ok"

    async with site_of(stack) as lone:
        name = await lone.db.value("select current_database()")
        await site.db.execute(f"alter database {name} allow_connections false")
        await site.db.execute("select pg_terminate_backend(pid, 5000) from pg_stat_activity where datname = $1", name)
        await site.db.execute(f"alter database {name} rename to {name}_away")
        assert (await lone.get("/healthz", None)).status == 503
        assert is_problem(await lone.get("/v1/operations"), 503, "Postgres")
        assert (await lone.get("/")).status == 503
        await site.db.execute(f"alter database {name}_away rename to {name}")
        await site.db.execute(f"alter database {name} allow_connections true")
        await eventually(healthy)


async def test_a_port_in_use_is_explained(site):
    with pytest.raises(remit.errors.Unavailable, match="--port"):
        async with serving(site.client, port=int(site.server.url.rpartition(":")[2])):
            pass
