"""A team as an MCP server: its tools, what each is marked as, and which results are errors."""

from collections.abc import Callable
from importlib.metadata import version
from typing import Any

from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext

from remit.agents.agent import CHECK_LEDGER
from remit.core import limits
from remit.core.data import clip
from remit.embedded.toolset import Answer, Asker, Toolset
from remit.errors import RemitError, Unavailable
from remit.ledger.effects import Effect
from remit.ledger.outcomes import Outcome, conflict

Call = ServerRequestContext[Any, Any]

_INSTRUCTIONS = """\
Every tool that writes goes through a ledger, so asking twice does not act twice. Its result has a status, and only \
"succeeded" means that it was done. One that is awaiting a person or in progress goes on by itself."""


def server_of(toolset: Toolset, asker_of: Callable[[Call], Asker]) -> Server[Any]:
    tools = {name: _described(toolset, name) for name in toolset.names}

    def offered(asker: Asker) -> list[str]:
        return [name for name in tools if asker.effects is None or name in (*asker.effects, CHECK_LEDGER)]

    async def list_tools(call: Call, _: types.PaginatedRequestParams | None) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[tools[name] for name in offered(asker_of(call))])

    async def call_tool(call: Call, params: types.CallToolRequestParams) -> types.CallToolResult:
        asker = asker_of(call)
        if params.name not in offered(asker):
            known = clip(", ".join(offered(asker)), 1_000)
            raise MCPError(types.INVALID_PARAMS, f"There is no tool {clip(params.name, 64)!r} for you. Use: {known}.")
        try:
            answer = await toolset.call(params.name, params.arguments or {}, asker)
        except Unavailable:
            # The cause names the database, which is no business of a client's.
            answer = Answer("The ledger cannot be reached, so the outcome is not known. It is safe to ask again.", True)
        except RemitError as error:
            answer = Answer(str(error), failed=True)
        return _result(answer if asker.principal else _for_nobody(answer))

    return Server(
        f"remit-{toolset.team.name}",
        version=version("remit"),
        instructions=_INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def _described(toolset: Toolset, name: str) -> types.Tool:
    spec, write = toolset.spec(name), toolset.writes.get(name)
    if write is None:
        marks = types.ToolAnnotations(read_only_hint=True, open_world_hint=name != CHECK_LEDGER)
    else:
        repeats = isinstance(write, Effect) and write.repeat_after is not None
        marks = types.ToolAnnotations(
            read_only_hint=False, destructive_hint=True, idempotent_hint=not repeats, open_world_hint=True
        )
    return types.Tool(name=name, description=spec.description, input_schema=spec.parameters, annotations=marks)


def _for_nobody(answer: Answer) -> Answer:
    """Callers with no principal are not one person, so none learns more than that the key is taken."""
    outcome = answer.value
    if not (isinstance(outcome, Outcome) and outcome.duplicate):
        return answer
    return Answer(conflict(outcome.key or "", "This key is already taken. Nothing new was done."), failed=True)


def _result(answer: Answer) -> types.CallToolResult:
    text = answer.text
    whole = isinstance(answer.value, Outcome) or (isinstance(answer.value, dict) and len(text) < limits.RESULT_CHARS)
    content: list[types.ContentBlock] = [types.TextContent(text=text)]
    if not whole:
        return types.CallToolResult(content=content, is_error=answer.failed)
    return types.CallToolResult(content=content, is_error=answer.failed, structured_content=dict(answer.value))
