"""The text of a document: plain text, Markdown, docx or PDF."""

import io
import logging

from remit.core.data import well_formed
from remit.files.source import (
    MAX_BYTES,
    MIB,
    FilePath,
    Unreadable,
    damaged_as,
    decode,
    is_zip,
    naming,
    read_bytes,
    require,
    suffix,
    tidy,
)
from remit.files.word import read_docx

MAX_PAGES = 2_000

_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "\x00": ""})
# With no handler at all, Python prints pypdf's notes about repaired files to the terminal.
_QUIET = logging.NullHandler()


def read_text(path: FilePath) -> str:
    """The text in reading order, ending in one line feed. A docx keeps its headings, numbering and tables."""
    with naming(path):
        raw = read_bytes(path)
        if is_zip(raw):
            text = read_docx(raw)
        elif raw.startswith(b"%PDF-") or (suffix(path) == ".pdf" and b"%PDF-" in raw[:1024]):
            text = _read_pdf(raw)
        else:
            text = decode(raw)
            if text.strip() and suffix(path) in (".pdf", ".docx"):
                raise Unreadable(f"The name ends in {suffix(path)}, but it holds text. Rename it, or save it again.")
        if not text.strip():
            raise Unreadable("The file holds no text. If it holds pictures of text, run text recognition (OCR) first.")
        return "\n".join(line.rstrip() for line in tidy(text).split("\n")).strip("\n") + "\n"


def _read_pdf(raw: bytes) -> str:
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
                text = page.extract_text().strip()
                pages.append(text or (f"[Page {number} is a picture with no text.]" if len(page.images) else ""))
        except DependencyError:
            raise encrypted from None
    if not size or all(not page or page.endswith("is a picture with no text.]") for page in pages):
        raise Unreadable("The PDF has no text, so it is probably a scan. Run text recognition (OCR) on it first.")
    return well_formed("\n\n".join(filter(None, pages))).translate(_LIGATURES)
