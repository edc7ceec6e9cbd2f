import asyncio
import base64
import zlib
from contextlib import asynccontextmanager
from dataclasses import replace

import pytest
from temporalio.api.common.v1 import Payload
from temporalio.converter import DataConverter, PayloadCodec
from temporalio.worker import Worker

import remit
from remit import Plugin, Run, effect, flow, tool
from remit.core.settings import Settings
from remit.encryption import data_converter
from remit.errors import InvalidInput, RemitError
from remit.replay import replay
from remit.temporal import connect_temporal
from remit.testing import call, report, say
from remit.worker import HarnessPlugin
from tests.teams import agent, by_turn, histories, team

OLD, NEW, OTHER = (base64.b64encode(bytes([n]) * 32).decode() for n in (1, 2, 251))
SECRET = "card-4242"


@tool
async def look(what: str) -> str:
    """Look."""
    raise ValueError(f"No {what}.")


@effect(key="note:{text}")
async def note(text: str) -> str:
    """Note."""
    return text


@flow(uses=[])
async def echo(run: Run, text: str) -> str:
    """Echo."""
    return text


SUPPORT = team(agent("billing", look, note), flows=[echo])
SCRIPT = by_turn(
    triage=[call("billing", task=SECRET), say(f"About {SECRET}.")],
    billing=[[call("look", what=SECRET), call("note", text=SECRET)], report(SECRET)],
)


@asynccontextmanager
async def working(stack, keys):
    env = stack.env | {"REMIT_ENCRYPTION_KEYS": keys, "REMIT_SHUTDOWN_SECONDS": "0", "REMIT_LOG_LEVEL": "error"}
    stack.model.script = SCRIPT
    plugin = HarnessPlugin(SUPPORT, Settings.load(env))
    async with Worker(await connect_temporal(env), task_queue=SUPPORT.task_queue, plugins=[plugin]):
        yield


@asynccontextmanager
async def calling(stack, keys):
    temporal = await connect_temporal(stack.env | {"REMIT_ENCRYPTION_KEYS": keys})
    async with remit.connect(temporal=temporal, database_url=stack.database_url) as client:
        yield client


def stored(found):
    return b"".join(event.SerializeToString() for history in found for event in history.events)


@pytest.mark.parametrize("keys", ["", NEW])
async def test_histories_hold_the_text_only_without_keys(stack, keys):
    async with working(stack, keys), calling(stack, keys) as client:
        assert (await client.send("support", "c", SECRET)).text == f"About {SECRET}."
        with pytest.raises(RemitError, match="another principal"):
            await client.send("support", "c", "Hello", principal="someone-else")
        assert await client.run("support", "echo", SECRET, id="r") == SECRET
    found = [*await histories(stack, "support/c"), *await histories(stack, "support/echo:r")]
    assert len(found) == 3
    assert (SECRET.encode() in stored(found)) == (not keys)
    assert (b"another principal" in stored(found)) == (not keys)


async def test_a_conversation_goes_from_plaintext_to_a_key_to_the_next_and_replays(stack):
    for keys in ["", OLD, f"{NEW}, {OLD}"]:
        async with working(stack, keys), calling(stack, keys) as client:
            assert (await client.send("support", "c", "Hello")).status == "answered"
    history = await stack.temporal.get_workflow_handle("support/c").fetch_history()
    assert sum(event.HasField("workflow_execution_update_completed_event_attributes") for event in history.events) == 3
    assert (await replay([SUPPORT], history, "", data_converter(keys=f"{NEW},{OLD}"))).problem is None
    for keys in ["", NEW]:
        assert "REMIT_ENCRYPTION_KEYS" in (await replay([SUPPORT], history, "", data_converter(keys=keys))).problem


@pytest.mark.parametrize("workers_keys", ["", OTHER], ids=["none", "another"])
async def test_a_worker_that_lacks_the_key_gives_callers_one_line_and_loses_nothing(stack, workers_keys):
    async with working(stack, workers_keys), calling(stack, NEW) as client:
        errors = await asyncio.gather(
            client.send("support", "c", "Hello"),
            client.run("support", "echo", "Hello", id="r"),
            client.request("support", "note", {"text": "Hello"}),
            return_exceptions=True,
        )
    assert all(isinstance(error, RemitError) and "worker cannot decrypt" in str(error) for error in errors), errors
    assert (await stack.temporal.get_workflow_handle("support/c").describe()).status.name == "RUNNING"


async def test_a_client_that_lacks_the_key_is_told_so(stack):
    async with working(stack, f"{NEW},{OLD}"):
        for keys in ["", OLD]:
            async with calling(stack, keys) as client:
                with pytest.raises(InvalidInput, match="REMIT_ENCRYPTION_KEYS"):
                    await client.send("support", "c", "Hello")
                with pytest.raises(RemitError, match="REMIT_ENCRYPTION_KEYS"):
                    await client.request("support", "missing", {})


async def test_a_client_that_would_write_plaintext_is_refused(stack, monkeypatch):
    monkeypatch.setenv("REMIT_ENCRYPTION_KEYS", NEW)
    with pytest.raises(InvalidInput, match="does not encrypt"):
        Worker(stack.temporal, task_queue=SUPPORT.task_queue, plugins=[Plugin(SUPPORT)])
    with pytest.raises(InvalidInput, match="does not encrypt"):
        async with remit.connect(temporal=stack.temporal):
            pass


async def test_only_the_first_key_encrypts_and_no_two_payloads_are_alike():
    first, second = await data_converter(keys=f"{NEW},{OLD}").encode([SECRET, SECRET])
    assert first.data != second.data
    assert await data_converter(keys=NEW).decode([first]) == [SECRET]
    with pytest.raises(InvalidInput, match="not in REMIT_ENCRYPTION_KEYS"):
        await data_converter(keys=OLD).decode([first])


@pytest.mark.parametrize("damage", [lambda data: data[:-1] + bytes([data[-1] ^ 1]), lambda data: data[:3]])
async def test_an_altered_payload_is_refused(damage):
    converter = data_converter(keys=NEW)
    (payload,) = await converter.encode([SECRET])
    payload.data = damage(payload.data)
    with pytest.raises(InvalidInput, match="altered"):
        await converter.decode([payload])


async def test_a_users_own_codec_runs_inside_the_encryption():
    class Compression(PayloadCodec):
        async def encode(self, payloads):
            return [Payload(data=zlib.compress(each.SerializeToString())) for each in payloads]

        async def decode(self, payloads):
            return [Payload.FromString(zlib.decompress(each.data)) for each in payloads]

    converter = data_converter(replace(DataConverter.default, payload_codec=Compression()), keys=NEW)
    (payload,) = await converter.encode(["a" * 10_000])
    assert len(payload.data) < 200
    assert await converter.decode([payload]) == ["a" * 10_000]


@pytest.mark.parametrize("spelling", [OTHER.rstrip("="), OTHER.replace("+", "-").replace("/", "_"), f" {OTHER},\n"])
async def test_a_key_may_be_unpadded_or_url_safe(spelling):
    assert await data_converter(keys=spelling).decode(await data_converter(keys=OTHER).encode([1])) == [1]


@pytest.mark.parametrize("bad", ["hunter2", NEW[:-5], "ab" * 32, "clé"])
def test_a_bad_key_is_named_by_its_place_and_never_shown(bad):
    with pytest.raises(InvalidInput, match="Key 2 of REMIT_ENCRYPTION_KEYS") as raised:
        data_converter(keys=f"{OLD},{bad}")
    assert bad not in str(raised.value)
