"""A scripted model behind a loopback server that, like OpenAI's current models, takes tools only through Responses."""

from contextlib import asynccontextmanager

import aiohttp
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from remit.testing import ScriptedModel

REFUSAL = {
    "message": "Function tools with reasoning_effort are not supported for this model in /v1/chat/completions. "
    "To use function tools, use /v1/responses or set reasoning_effort to 'none'.",
    "type": "invalid_request_error",
    "param": "reasoning_effort",
}


@asynccontextmanager
async def current_openai(script):
    """Gives the two settings that a newcomer would make, and the list of refused requests."""
    refused = []

    async def serve(request):
        body = await request.json()
        if request.path == "/v1/chat/completions" and body.get("tools"):
            refused.append(body)
            return web.json_response({"error": REFUSAL}, status=400)
        async with aiohttp.request("POST", model.base_url + request.path.removeprefix("/v1"), json=body) as answer:
            return web.Response(body=await answer.read(), status=answer.status, content_type=answer.content_type)

    async with ScriptedModel(script) as model, RawTestServer(serve) as server:
        yield {"REMIT_MODEL": "gpt-6-luna", "OPENAI_BASE_URL": str(server.make_url("/v1"))}, refused
