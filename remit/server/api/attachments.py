"""The files of a conversation. They come from customers, so nothing in one may run in the console's origin."""

import asyncio
from collections.abc import Sequence
from urllib.parse import quote

from fastapi import APIRouter, Response
from pydantic import Field

from remit.core import ids, limits
from remit.core.signature import check_name
from remit.errors import NotFound
from remit.protocol.attachments import IMAGES, Attached, Attachment, checked, from_json, is_text, text_in
from remit.server.access import Application, Reader
from remit.server.hub import Shared
from remit.server.inputs import ForTenant, Strict, TenantQuery
from remit.store import attachments, queues

router = APIRouter(prefix="/teams/{team}", tags=["Conversations"])

_POLICY = "sandbox; default-src 'none'; frame-ancestors 'none'"


class File(Strict):
    name: str
    media_type: str
    data: str = Field(description="In base64.")


class Upload(ForTenant, Strict):
    attachments: list[File] = Field(max_length=limits.ATTACHMENTS)


async def decoded(files: Sequence[File]) -> Sequence[Attachment]:
    if not files:
        return ()
    return await asyncio.to_thread(lambda: checked([from_json(each.model_dump()) for each in files]))


def key_of(team: str, conversation_id: str, tenant: str | None) -> str:
    """The team is checked, or "support@acme" would name a tenant's conversation."""
    return ids.conversation_key(check_name("a team", team), limits.check_id("conversation id", conversation_id), tenant)


@router.post("/conversations/{id:path}/attachments")
async def upload_attachments(hub: Shared, caller: Application, team: str, id: str, body: Upload) -> list[Attached]:
    """Store files for a plain Temporal client, whose message names their ids within a day."""
    key = key_of(team, id, caller.token.tenant_for(body.tenant))
    return await attachments.put(hub.db, key, await decoded(body.attachments))


@router.get("/attachments/{id}", response_class=Response, responses={200: {"content": {"*/*": {}}}})
async def get_attachment(
    hub: Shared, caller: Reader, team: str, id: str, conversation_id: str, tenant: TenantQuery = ""
) -> Response:
    """An image is shown, text is served as plain text, and a PDF is a download."""
    key = key_of(team, conversation_id, caller.token.tenant_for(tenant or None))
    ours = caller.token.principal is None or caller.token.principal in await queues.owners(hub.db, key)
    if not ours or (data := await attachments.read(hub.db, key, id)) is None:
        raise NotFound("That conversation has no such attachment. Check the tenant; it may also have been erased.")
    (file,) = await attachments.find(hub.db, key, [id])
    text = is_text(file.media_type)
    shown = "inline" if text or file.media_type in IMAGES else "attachment"
    # The customer chose the name too, and a download called "invoice.html" would open as a page.
    suffix = ".txt" if text else "." + file.media_type.rpartition("/")[2]
    name = file.name if file.name.lower().replace(".jpg", ".jpeg").endswith(suffix) else file.name + suffix
    headers = {
        "Content-Disposition": f"{shown}; filename*=UTF-8''{quote(name, safe='')}",
        "Content-Security-Policy": _POLICY,
    }
    return Response(text_in(data) if text else data, 200, headers, "text/plain" if text else file.media_type)
