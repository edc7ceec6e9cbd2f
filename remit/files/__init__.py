"""Reads files as people save them. A file gives what a clean one would, or an `InvalidInput` that names the cause."""

from remit.files.documents import read_text
from remit.files.rows import read_rows
from remit.files.structured import load_params, read_data

__all__ = ["load_params", "read_data", "read_rows", "read_text"]
