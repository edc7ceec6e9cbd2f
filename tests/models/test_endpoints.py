import asyncio
import resource
import subprocess
import sys
from datetime import timedelta

import pytest
from aiohttp import web

from remit.models import Endpoints, ModelError
from tests.models.wire_server import delta, message, sse, whole


def held(release, arrived=None):
    async def reply(request):
        if arrived is not None:
            arrived.put_nowait(request)
        await release.wait()
        return web.json_response(whole({"content": "ok"}))

    return reply


def streaming(data, then):
    async def reply(request):
        response = web.StreamResponse()
        await response.prepare(request)
        await response.write(data)
        await then(request)
        return response

    return reply


async def hang(request):
    await asyncio.Event().wait()


async def drop(request):
    request.transport.close()
    return web.Response()


def test_importing_loads_neither_the_client_nor_the_prices():
    code = "import sys, remit.models; sys.exit(bool({'openai', 'anthropic', 'genai_prices'} & sys.modules.keys()))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


async def test_the_model_wins_over_the_defaults_which_win_over_the_environment(wire, monkeypatch):
    await wire.ask()
    await wire.endpoints.close()
    monkeypatch.setenv("OPENAI_BASE_URL", f"{wire.url}/env/")
    monkeypatch.setenv("OPENAI_API_KEY", "env\n")
    wire.endpoints = Endpoints()
    await wire.ask()
    await wire.endpoints.close()
    wire.endpoints = Endpoints(f"{wire.url}/default", "default")
    await wire.ask()
    await wire.ask(base_url=f"{wire.url}/own?api-version=1", api_key="own")
    await wire.ask(base_url=f"{wire.url}/chat/completions", api_key="")
    await wire.ask(base_url=wire.url.replace("//", "//a:b@"))
    await wire.ask(base_url=wire.url, headers={"authorization": "Token t"})
    assert [(r.path_qs, r.headers.getall("Authorization", None)) for r in wire.requests] == [
        ("/v1/chat/completions", None),
        ("/v1/env/chat/completions", ["Bearer env"]),
        ("/v1/default/chat/completions", ["Bearer default"]),
        ("/v1/own/chat/completions?api-version=1", ["Bearer own"]),
        ("/v1/chat/completions", None),
        ("/v1/chat/completions", ["Basic YTpi"]),
        ("/v1/chat/completions", ["Token t"]),
    ]
    assert wire.requests[0].headers["User-Agent"].startswith("AsyncOpenAI")


async def test_the_second_try_after_a_stale_connection_is_always_on_a_new_one(wire):
    peers = []

    async def reply(request):
        peers.append(request.transport.get_extra_info("peername"))
        return web.json_response(whole({"content": "ok"}))

    await wire.ask(reply)
    for _ in range(2):
        await wire.ask(drop, reply)
    assert len(set(peers)) == 3


async def test_settings_add_and_remove_fields(wire):
    settings = {"temperature": 0, "stream_options": None, "tool_choice": "auto", "stream": False}
    await wire.ask(settings=settings, on_text=len, tools=())
    del wire.bodies[0]["messages"]
    assert wire.bodies == [{"model": "scripted", "temperature": 0, "stream": True}]


async def test_a_compressed_answer_is_read(wire):
    reply = web.json_response(whole({"content": "packed"}))
    reply.enable_compression(web.ContentCoding.gzip)
    assert (await wire.ask(reply)).message.text == "packed"


async def test_calls_share_one_connection(wire):
    peers = []

    async def reply(request):
        peers.append(request.transport.get_extra_info("peername"))
        return web.Response(body=sse(delta("stop", content="x"), b"data: [DONE]\n\n"))

    for _ in range(3):
        await wire.ask(reply, on_text=len)
    assert len(set(peers)) == 1


@pytest.mark.parametrize(
    ("api", "ok"), [("chat", whole({"content": "ok"})), ("anthropic", message({"type": "text", "text": "ok"}))]
)
async def test_a_pooled_connection_that_the_server_closed_is_replaced_once(wire, api, ok):
    await wire.ask(ok, api=api)
    assert (await wire.ask(drop, ok, api=api)).message.text == "ok"
    await wire.ask(ok, api=api)
    with pytest.raises(ModelError, match="disconnected") as caught:
        await wire.ask(drop, drop, api=api)
    assert caught.value.retryable and len(wire.bodies) == 6


@pytest.mark.parametrize(("tail", "then"), [(b"data: [DONE]\n\n", hang), (b"", drop)])
async def test_a_finished_answer_does_not_depend_on_how_its_connection_ends(wire, tail, then):
    answer = await wire.ask(streaming(sse(delta("stop", content="all"), tail), then), on_text=len)
    assert answer.message.text == "all"


async def test_text_is_shown_before_the_answer_ends_and_cancelling_frees_the_slot(wire):
    shown = asyncio.Queue()
    reply = streaming(sse(delta(content="first")), hang)
    asking = asyncio.create_task(wire.ask(reply, on_text=shown.put_nowait, concurrency=1))
    assert await shown.get() == "first"
    asking.cancel()
    with pytest.raises(asyncio.CancelledError):
        await asking
    assert (await wire.ask(concurrency=1)).message.text == "ok"


async def test_the_timeout_covers_a_stream_that_never_goes_quiet(wire):
    async def chatter(request):
        response = web.StreamResponse()
        await response.prepare(request)
        while True:
            await response.write(b": still here\n\n")
            await asyncio.sleep(0.01)

    with pytest.raises(ModelError, match=r"did not finish within 0\.2 s") as caught:
        await wire.ask(chatter, on_text=len, timeout=timedelta(seconds=0.2))
    assert caught.value.retryable and caught.value.usage.estimated


async def test_a_bug_in_the_readers_callback_is_not_blamed_on_the_model(wire):
    with pytest.raises(TypeError, match="abs"):
        await wire.stream(delta("stop", content="x"), on_text=abs)


async def test_concurrency_is_shared_by_the_models_of_an_endpoint(wire):
    release, arrived = asyncio.Event(), asyncio.Queue()
    asking = asyncio.gather(*(wire.ask(held(release, arrived), name=f"m{n}", concurrency=2) for n in range(5)))
    await arrived.get(), await arrived.get()
    with pytest.raises(ModelError, match="no free slot") as caught:
        await wire.ask(concurrency=2, timeout=timedelta(seconds=0.1))
    assert (len(wire.bodies), caught.value.usage) == (2, None)
    release.set()
    assert len(await asking) == 5


@pytest.mark.skipif(resource.getrlimit(resource.RLIMIT_NOFILE)[0] < 4096, reason="needs 4,096 open files")
async def test_more_than_a_thousand_requests_are_open_at_once(wire):
    release, arrived = asyncio.Event(), asyncio.Queue()
    asking = asyncio.gather(*(wire.ask(held(release, arrived)) for _ in range(1100)))
    for _ in range(1100):
        await arrived.get()
    release.set()
    assert {answer.message.text for answer in await asking} == {"ok"}
