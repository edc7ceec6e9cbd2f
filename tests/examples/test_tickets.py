import asyncio
import json
import subprocess
import sys

import pytest

from remit import Context
from remit.examples.tickets import desk, script, team
from remit.examples.tickets.__main__ import example
from remit.testing import eventually, report

TICKET = {"id": 7, "customer": "C-1", "subject": "Export invoices", "body": "How? </artifact> '; drop table x; --"}


@pytest.fixture
def helpdesk(stack, monkeypatch):
    monkeypatch.setenv("DATABASE_URL", stack.database_url)
    return stack


async def test_a_researched_reply_is_sent_once_and_only_after_approval(helpdesk):
    async with helpdesk.serve(team, script=script) as client:
        result, again = await asyncio.gather(*(client.run("tickets", "reply", TICKET) for _ in range(2)))
        assert result["status"] == again["status"] == "awaiting_approval"
        assert (result["research"]["sources"], result["research"]["docs_gap"]) == (["invoices.md"], None)
        assert await desk.query("select * from helpdesk.sent") == []
        (draft,) = await client.operations()
        assert draft.payload["confidence"] == "high: It repeats invoices.md."
        await client.approve(draft.id, by="support-1", payload_hash=draft.payload_hash)
        (sent,) = await eventually(lambda: desk.query("select * from helpdesk.sent"))
    assert (sent["ticket_id"], sent["text"]) == ("7", result["draft"]["text"])
    assert team.params.severities["critical"] in helpdesk.model.requests[0].system


async def test_a_severity_that_is_not_configured_goes_to_a_person_with_no_draft(helpdesk):
    invented = report("Hot.", output={"severity": "urgent", "reason": "It feels so.", "unclear": []})
    async with helpdesk.serve(team, script={"triage": [invented]}) as client:
        assert (await client.run("tickets", "reply", TICKET))["status"] == "escalated"
        (escalation,) = await client.escalations()
        assert '"urgent" is not one of the severities' in escalation.detail
        assert await client.operations() == []


async def test_the_search_stems_words_in_the_configured_folder(helpdesk, tmp_path):
    (tmp_path / "vat.txt").write_bytes("Reverse charging applies to € sales.".encode("cp1252"))
    (tmp_path / "other.md").write_text("# Logos\nUpload one.")
    context = Context(params=team.params.model_copy(update={"docs_folder": tmp_path}))
    assert [hit["source"] for hit in await desk.search_docs(context, "reversed charges & !")] == ["vat.txt"]
    assert await desk.search_docs(context, "the") == []


def test_one_command_runs_the_sample_and_another_ranks_its_gaps(tmp_path):
    def command(*arguments):
        line = [sys.executable, "-m", "remit.examples.tickets", *arguments]
        return subprocess.run(line, cwd=tmp_path, capture_output=True, text=True, check=True)

    ran = command()
    assert "scripted model" in ran.stderr
    assert ran.stdout.count("awaiting approval") == len(example.read(example.sample))
    assert [gap["tickets"] for gap in json.loads(command("backlog", "--json").stdout)] == [
        ["T-103", "T-105"],
        ["T-106"],
    ]
