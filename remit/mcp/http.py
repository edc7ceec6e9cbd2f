"""Serving MCP clients over streamable HTTP, each under a bearer token."""

from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from typing import cast

from mcp import types
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from remit.embedded.toolset import Asker, Toolset
from remit.errors import InvalidInput, NotAllowed, Unavailable
from remit.mcp.offering import server_of
from remit.postgres.database import Sql
from remit.store import tokens

PATH = "/mcp"
_MAX_BODY_BYTES = 2**20

Spend = Callable[[str], None]
"""Counts a request against a name, and raises `HTTPException` past its limit."""


@asynccontextmanager
async def application(toolset: Toolset, sql: Sql, spend: Spend) -> AsyncIterator[ASGIApp]:
    """It keeps no sessions: every request is checked anew, and any process behind a balancer can answer it."""
    manager = StreamableHTTPSessionManager(
        server_of(toolset, lambda call: cast(Asker, cast(Request, call.request).state.asker)),
        json_response=True,
        stateless=True,
        # A page that rebinds a name to this address has no token, and its Origin is refused as well.
        security_settings=TransportSecuritySettings(validate_host=False),
        max_request_body_size=_MAX_BODY_BYTES,
    )

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        try:
            request.state.asker = await _asker(request, toolset, sql, spend)
        except HTTPException as refused:
            error = {"code": types.INVALID_REQUEST, "message": refused.detail}
            answer = JSONResponse({"jsonrpc": "2.0", "id": None, "error": error}, refused.status_code, refused.headers)
            await answer(scope, receive, send)
        else:
            await manager.handle_request(scope, receive, send)

    # Closed with no exception, or the library's task group would wrap the caller's own error in a group.
    running = AsyncExitStack()
    await running.enter_async_context(manager.run())
    try:
        yield app
    finally:
        await running.aclose()


async def _asker(request: Request, toolset: Toolset, sql: Sql, spend: Spend) -> Asker:
    if request.url.path.rstrip("/") != PATH:
        raise HTTPException(404, f"The MCP server is at {PATH}, over streamable HTTP.")
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    try:
        token = await tokens.by_secret(sql, secret.strip()) if scheme.lower() == "bearer" else None
    except Unavailable:
        raise HTTPException(503, "The ledger cannot be reached, and nothing was done. Try again.") from None
    spend(token.id if token else request.client.host if request.client else "")
    if token is None:
        how = "Send Authorization: Bearer TOKEN, with a live token from `remit token create NAME --role client`."
        raise HTTPException(401, how, {"WWW-Authenticate": "Bearer"})
    try:
        if not token.may("send"):
            raise NotAllowed(f"This needs the role client or admin, and yours is {token.role}. Use another token.")
        token.check_team(toolset.team.name)
        principal = token.principal_for(_header(request, "Remit-Principal"))
        tenant = token.tenant_for(_header(request, "Remit-Tenant"))
    except (NotAllowed, InvalidInput) as error:
        raise HTTPException(403 if isinstance(error, NotAllowed) else 400, str(error)) from None
    return Asker(principal=principal, tenant=tenant, asked_by=token.name, effects=token.effects or None)


def _header(request: Request, name: str) -> str | None:
    values = set(request.headers.getlist(name))
    if len(values) > 1:
        raise InvalidInput(f"The request has {len(values)} different {name} headers. Send one.")
    try:
        return values.pop().encode("latin-1").decode() if values else None
    except UnicodeError:
        raise InvalidInput(f"The header {name} is not UTF-8. Encode it so.") from None
