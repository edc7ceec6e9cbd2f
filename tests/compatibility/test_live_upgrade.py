"""Release 0.1.0 itself writes a ledger and leaves workflows open. This release takes them over."""

import asyncio
import io
import json
import os
import subprocess
import sys
import tarfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest

from remit import Attachment, migrate
from remit.postgres.database import Database
from remit.testing import call, eventually, say
from tests.compatibility import upgrade_shop
from tests.compatibility.upgrade_shop import BOOKING, DONE, team
from tests.ledger.provider import approve, edit, reaches
from tests.workflows.desk import heard, in_order

RELEASE = "1a381b1"


@pytest.fixture
def old_release(tmp_path):
    archive = subprocess.run(["git", "archive", RELEASE, "remit"], cwd=Path(__file__).parents[2], capture_output=True)
    if archive.returncode:
        pytest.skip(f"This copy does not have commit {RELEASE}.")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(tmp_path, filter="data")
    return tmp_path


async def test_what_the_first_release_recorded_keeps_its_keys_and_goes_on(stack, old_release, monkeypatch):
    log = old_release / "provider.log"
    monkeypatch.setenv("PROVIDER_LOG", str(log))
    stack.model.script = lambda request: [call("stock"), call("step", name="chat"), say("Done.")][request.turn]
    async with Database(stack.database_url) as db:
        await db.execute("drop schema remit cascade")
    env = os.environ | stack.env | {"OLD_RELEASE": "1", "PYTHONPATH": str(old_release), "REMIT_LOG_LEVEL": "error"}
    old = await asyncio.create_subprocess_exec(
        sys.executable, "-P", upgrade_shop.__file__, env=env, stdout=subprocess.PIPE
    )
    assert (await old.communicate())[0].decode().startswith(str(old_release))
    await migrate(stack.database_url)

    def sent():
        return [json.loads(line) for line in log.read_text().splitlines()]

    before = sent()
    async with stack.serve(replace(team, takeover=True)) as client:

        async def under(key):
            return (await client.operations(key=key))[-1]

        def ask(name, /, **arguments):
            return client.request("shop", name, arguments)

        recorded = {op.id: (op.key, (await client.audit(op.id)).idempotency_key) for op in await client.operations()}
        assert {(key, provider_key) for key, provider_key, _ in before} <= set(recorded.values())
        for name, arguments in [*DONE, ("book", BOOKING | {"price": "9.5", "tags": [9, 10]})]:
            again = await ask(name, **arguments)
            assert (again.status, again.duplicate, again.operation_id in recorded) == ("succeeded", True, True), name

        # Open workflows.
        assert await client.run("shop", "close_month", "2026-03-01", id="march") == [True, "succeeded"]
        assert (await client.send("shop", "c-1", "Hello", message_id="m-1")).text == "Done."
        await reaches(client, (await under("step:unanswered")).id, "succeeded")

        # Its conversation goes on with what it never had.
        stack.model.script = lambda request: say("Noted.")
        await client.take_over("shop", "c-1", by="ann")
        await client.say("shop", "c-1", "Ann here.", by="ann")
        await client.hand_back("shop", "c-1", by="ann")
        assert (await client.notify("shop", "c-1", "It has shipped.")).text == "Noted."
        note = Attachment(name="note.txt", media_type="text/plain", data=b"The box was wet.")
        await client.send("shop", "c-1", "See this", metadata={"locale": "de"}, attachments=[note])
        assert in_order(heard(stack.model.requests[-1]), "Hello", "Ann here.", "It has shipped.", "The box was wet.")

        # What waited is sent as it was approved, or not at all.
        assert "exceed the cap" in (await ask("pay", name="more", amount=61)).reason
        for key in ("pay:waiting", "payout:masked"):
            await approve(client, (await under(key)).id)
        await reaches(client, (await under("pay:waiting")).id, "succeeded")

        async def masked():
            return [each for each in await client.escalations() if "masked" in each.detail]

        await eventually(masked)
        assert len((await client.audit((await under("step:later")).id)).attempts) == 1

        # An edit keeps its key, and a stored compensation is the same fact as a new request for it.
        assert (await edit(client, (await under("credit:2.0")).id, {"note": ""})).key == "credit:2.0"
        await ask("credit", size=20)
        await approve(client, (await under("order:d")).id)
        await reaches(client, (await under("order:d")).id, "failed")

        # What it left unsaid.
        assert ((await under("step:x")).status, (await under("payout:edited")).edited_by) == ("rejected", "ann")
        assert (await under("trip:b c")).status == "failed"
        for names in ("a refused", "b c"):
            assert (await ask("trip", names=names)).status == "succeeded"
        await ask("unbook", **BOOKING)
        assert not (await ask(DONE[1][0], **DONE[1][1])).duplicate
        assert (await ask("fee", day="2026-04-09")).key == "fee:2026-04"

        for operation_id, keys in recorded.items():
            audit = await client.audit(operation_id)
            assert (audit.operation.key, audit.idempotency_key) == keys

    after = sent()[len(before) :]
    old_keys = {provider_key for _, provider_key in recorded.values()}
    assert {(key, what) for key, provider_key, what in after if provider_key in old_keys} == {
        ("step:unanswered", None),
        ("pay:waiting", 4_000),
        ("step:d", None),
    }
    assert {len(provider_key) for _, provider_key, _ in after if provider_key not in old_keys} == {36}
    new = Counter(key.partition(":")[0] for key, provider_key, _ in after if provider_key not in old_keys)
    assert new == {"credit": 2, "step": 4, "unbook": 1, "book": 1, "fee": 1}
