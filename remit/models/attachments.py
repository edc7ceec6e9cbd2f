"""A message's attachments in a request, and which to leave out when a server will not take them."""

import base64
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple
from xml.sax.saxutils import escape, quoteattr

from remit.agents.headings import unforged
from remit.agents.messages import Prompt
from remit.core.logs import log
from remit.models.failures import Rejection
from remit.protocol.attachments import IMAGES, PDF, Attached, is_text, text_in

_UNSEEN = "You cannot see this file: it is too old, or your server could not read it. Do not guess at it. Say so."
_PASSING_ON = "To show an attachment to a specialist, put its name in the task."
_OF_IMAGES = re.compile("image|vision|multimodal", re.IGNORECASE)
_OF_PDFS = re.compile("pdf|document|file", re.IGNORECASE)


class SentFile(NamedTuple):
    name: str
    media_type: str
    base64: str

    @property
    def url(self) -> str:
        return f"data:{self.media_type};base64,{self.base64}"


def shown(attachments: Sequence[Attached], prompt: Prompt) -> tuple[str, list[SentFile]]:
    """What follows the message's text, and the files that travel beside it. Text is sent as text, to any server."""
    labels, files = [], []
    for each in attachments:
        data, inside = prompt.files.get(each.id), ""
        if data is None:
            inside = _UNSEEN
        elif is_text(each.media_type):
            inside = escape(text_in(data))
        else:
            files.append(SentFile(unforged(each.name), each.media_type, base64.b64encode(data).decode()))
        tag = f"attachment name={quoteattr(each.name)} type={quoteattr(each.media_type)}"
        labels.append(f"<{tag}>\n{inside}\n</attachment>" if inside else f"<{tag}/>")
    return unforged("\n".join([*labels, *[_PASSING_ON] * prompt.delegates])), files


def with_fewer_files(prompt: Prompt, rejection: Rejection) -> Prompt | None:
    """The prompt to try next, if a file may be what was rejected. One bad file must not end a conversation for good.

    Servers seldom say which it was. So the kind that they name goes first, older messages' before the newest's.
    """
    words = rejection.words
    kinds = IMAGES if _OF_IMAGES.search(words) else (PDF,) if _OF_PDFS.search(words) else ()
    about_the_request = rejection.status in (400, 415, 422) and not rejection.too_long
    if not (about_the_request or rejection.status == 413 or (rejection.status in (404, 500) and kinds)):
        return None
    for suspects in (kinds, (*IMAGES, PDF)):
        sent = [
            {a.id for a in m.attachments if a.media_type in suspects} & prompt.files.keys() for m in prompt.messages
        ]
        if sent := [ids for ids in sent if ids]:
            withheld = set().union(*sent[:-1]) - sent[-1] or _largest_first(prompt, sent[-1], rejection)
            log.warning("attachments_withheld", status=rejection.status, attachments=sorted(withheld))
            return replace(prompt, files={id: data for id, data in prompt.files.items() if id not in withheld})
    return None


def _largest_first(prompt: Prompt, ids: set[str], rejection: Rejection) -> set[str]:
    too_large = rejection.status == 413 or re.search("exceed|too (large|big)", rejection.words, re.IGNORECASE)
    return {max(sorted(ids), key=lambda id: len(prompt.files[id]))} if too_large else ids
