"""The text of a document: plain text, Markdown, docx or PDF."""

from remit.files.pdf import read_pdf
from remit.files.source import FilePath, Unreadable, decode, is_zip, naming, read_bytes, suffix, tidy
from remit.files.word import read_docx


def read_text(path: FilePath) -> str:
    """The text in reading order, ending in one line feed. A docx keeps its headings, numbering and tables."""
    with naming(path):
        raw = read_bytes(path)
        if is_zip(raw):
            text = read_docx(raw)
        elif raw.startswith(b"%PDF-") or (suffix(path) == ".pdf" and b"%PDF-" in raw[:1024]):
            text = read_pdf(raw)
        else:
            text = decode(raw)
            if text.strip() and suffix(path) in (".pdf", ".docx"):
                raise Unreadable(f"The name ends in {suffix(path)}, but it holds text. Rename it, or save it again.")
        if not text.strip():
            raise Unreadable("The file holds no text. If it holds pictures of text, run text recognition (OCR) first.")
        return "\n".join(line.rstrip() for line in tidy(text).split("\n")).strip("\n") + "\n"
