"""A loopback server that sends exactly the scripted bytes, however wrong they are."""

import json

from aiohttp import web

from remit.agents.messages import Message, Prompt
from remit.agents.model import Model
from remit.core.capability import ToolSpec

HELLO = Message(role="user", text="Refund order A.")
REFUND = ToolSpec(name="refund", description="Refund an order.", parameters={"type": "object"})
USAGE = {"prompt_tokens": 10, "completion_tokens": 5}


class WireServer:
    def __init__(self):
        self.replies, self.bodies, self.requests = [], [], []
        self.url = self.endpoints = None

    async def serve(self, request):
        self.requests.append(request)
        self.bodies.append(json.loads(await request.read()))
        reply = self.replies.pop(0) if self.replies else whole({"content": "ok"})
        if callable(reply):
            return await reply(request)
        if isinstance(reply, web.Response):
            return reply
        return web.Response(body=reply if isinstance(reply, bytes) else json.dumps(reply).encode())

    async def ask(self, *replies, messages=(HELLO,), on_text=None, name="scripted", tools=(REFUND,), schema=None, **kw):
        self.replies += replies
        prompt = Prompt(system="Be brief.", messages=messages, tools=tools, output_schema=schema)
        return await self.endpoints.ask(Model(name, **kw), prompt, on_text)

    async def stream(self, *events, **options):
        return await self.ask(sse(*events), **{"on_text": len, **options})


def whole(message, finish="stop", usage=USAGE):
    return {"choices": [{"message": {"role": "assistant", **message}, "finish_reason": finish}], "usage": usage}


def response(text="ok", **more):
    message = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}
    return {"status": "completed", "output": [message], **more}


def message(*content, stop="end_turn", usage=None, **more):
    """An answer of Anthropic's Messages API."""
    usage = usage or {"input_tokens": 10, "output_tokens": 5}
    return {"type": "message", "content": list(content), "stop_reason": stop, "usage": usage, **more}


def delta(finish=None, **fields):
    return {"choices": [{"index": 0, "delta": fields, "finish_reason": finish}]}


def tool_call(arguments='{"order":"A"}', *, id="c1", name="refund", **more):
    return {"id": id, "type": "function", "function": {"name": name, "arguments": arguments}, **more}


def sse(*events):
    return b"".join(e if isinstance(e, bytes) else f"data: {json.dumps(e)}\n\n".encode() for e in events)


def error(status, message, *, headers=None, **fields):
    return web.json_response({"error": {"message": message, **fields}}, status=status, headers=headers)


def exchange(*answers):
    """A transcript in which every call of these answers has its result."""
    messages = [HELLO]
    for answer in answers:
        stored = Message.model_validate_json(answer.message.model_dump_json(exclude_defaults=True))
        messages += [stored, *(Message(role="tool", call_id=call.id, text="done") for call in stored.calls)]
    return messages
