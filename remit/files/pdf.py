"""The text of a PDF, with what was typed into its form."""

import io
import logging
import math
from collections.abc import Iterator, Sequence
from typing import Any

from remit.core.data import well_formed
from remit.files.source import MAX_BYTES, MIB, Unreadable, damaged_as, require

MAX_PAGES = 2_000

_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "\x00": ""})
# With no handler at all, Python prints pypdf's notes about repaired files to the terminal.
_QUIET = logging.NullHandler()


def read_pdf(raw: bytes) -> str:
    require("pypdf", "a PDF")
    from pypdf import PdfReader
    from pypdf.errors import DependencyError

    logging.getLogger("pypdf").addHandler(_QUIET)
    encrypted = Unreadable("The PDF is encrypted. Open it, with its password if it asks, and save a copy without one.")
    pages, size = [], 0
    with damaged_as("a PDF"):
        try:
            reader = PdfReader(io.BytesIO(raw))
            # A PDF that only restricts printing or editing opens with the empty password.
            if reader.is_encrypted and not reader.decrypt(""):
                raise encrypted
            if len(reader.pages) > MAX_PAGES:
                raise Unreadable(f"The PDF is over the limit of {MAX_PAGES:,} pages. Split it.")
            for number, page in enumerate(reader.pages, 1):
                content = page.get_contents()
                size += len(content.get_data()) if content is not None else 0
                if size > MAX_BYTES:
                    raise Unreadable(f"The PDF's pages unpack to over {MAX_BYTES // MIB} MiB. Split it.")
                text = _page_text(page).strip()
                pages.append(text or (f"[Page {number} is a picture with no text.]" if len(page.images) else ""))
                pages.append("\n".join(dict.fromkeys(_typed_in(page))))
        except DependencyError:
            raise encrypted from None
    if all(not page or page.endswith("is a picture with no text.]") for page in pages):
        raise Unreadable("The PDF has no text, so it is probably a scan. Run text recognition (OCR) on it first.")
    return well_formed("\n\n".join(filter(None, pages))).translate(_LIGATURES)


def _page_text(page: Any) -> str:
    """A small, raised number comes out as ^1, or a footnote mark would turn 5000 into 50001."""
    joins: list[tuple[str, str]] = []
    last, last_size, last_height = "", 0.0, 0.0

    def visit(text: str, user: Sequence[float], own: Sequence[float], _font: object, font_size: float) -> None:
        nonlocal last, last_size, last_height
        if text.strip():
            height = own[4] * user[1] + own[5] * user[3] + user[5]
            size = font_size * math.hypot(own[2], own[3]) * math.hypot(user[2], user[3])
            if text[0].isdigit() and size < 0.85 * last_size and 0.15 * last_size < height - last_height < last_size:
                joins.append((last, text))
            last, last_size, last_height = text, size, height

    whole: str = page.extract_text(visitor_text=visit)
    parts, done = [], 0
    for before, mark in joins:
        if not before[-1].isspace() and (found := whole.find(before + mark, done)) >= 0:
            parts.append(whole[done : (done := found + len(before))])
    return "^".join([*parts, whole[done:]])


def _typed_in(page: Any) -> Iterator[str]:
    """Form fields and text boxes lie over the page, and are not part of its content."""
    for reference in page.annotations or ():
        note = reference.get_object()
        if not isinstance(note, dict):
            continue
        if note.get("/Subtype") == "/FreeText" and "/Contents" in note:
            yield f"[Typed on the page: {note['/Contents']}]"
        elif note.get("/Subtype") == "/Widget":
            field: Any = note if "/T" in note or "/Parent" not in note else note["/Parent"]
            value = field.get_inherited("/V")
            if field.get_inherited("/FT") != "/Sig" and value:
                chosen = ", ".join(map(_shown, value if isinstance(value, list) else [value]))
                yield f"[Form field {field.get('/TU') or field.get('/T', '')}: {chosen}]"


def _shown(value: Any) -> str:
    from pypdf.generic import NameObject, StreamObject, create_string_object

    value = value.get_object()
    if isinstance(value, StreamObject):
        return str(create_string_object(value.get_data()))
    return value[1:] if isinstance(value, NameObject) else str(value)
