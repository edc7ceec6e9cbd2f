"""Exchanging a token or a link for a session."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse

from remit.server import access
from remit.server.access import Reader
from remit.server.console.rendering import render
from remit.server.hub import Shared
from remit.store import tokens

router = APIRouter()

Field = Annotated[str, Form()]


@router.get("/sign-in")
async def sign_in_page(hub: Shared, request: Request, code: str = "", next: str = "/") -> Response:
    """A link shows a button and nothing presses it, because scanners fetch links and some run their scripts."""
    caller = await access.identify(hub, request)
    if caller and caller.in_browser and (not code or caller.token.by_link):
        return RedirectResponse(access.local_path(next), 303)
    return render("sign_in.html", code=code, next=next, error=None)


@router.post("/sign-in")
async def sign_in(hub: Shared, request: Request, token: Field = "", code: Field = "", next: Field = "/") -> Response:
    access.check_origin(request)
    found = await (tokens.use_link(hub.db, code) if code else tokens.by_secret(hub.db, token.strip()))
    if found is None:
        why = "That link has been used, or has expired." if code else "That token is not known, or has been revoked."
        refusal = access.refuse_stranger(hub, request, why)
        return render("sign_in.html", status=401, headers=refusal.headers, code="", next=next, error=why)
    if not found.may("read"):
        why = f"A {found.role} token is for an application. Use one with the role viewer, approver or admin."
        return render("sign_in.html", status=403, code="", next=next, error=why)
    response = RedirectResponse(access.local_path(next), 303)
    response.set_cookie(
        access.cookie_name(request),
        await tokens.open_session(hub.db, found.id),
        max_age=int(tokens.SESSION_LIFE.total_seconds()),
        httponly=True,
        samesite="lax",
        # The browser's word on the scheme holds behind any proxy, trusted or not.
        secure=request.scope["scheme"] == "https" or request.headers.get("origin", "").startswith("https://"),
    )
    return response


@router.post("/sign-out")
async def sign_out(hub: Shared, request: Request, caller: Reader) -> Response:
    await tokens.close_session(hub.db, caller.secret)
    response = Response(status_code=204)
    response.delete_cookie(access.cookie_name(request))
    return response
