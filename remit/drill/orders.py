"""What passes between a drill and its worker processes, as lines of JSON."""

from datetime import timedelta
from pathlib import Path
from typing import Literal

from remit.core.data import Data


class Orders(Data):
    app: str
    database_url: str
    temporal_address: str
    namespace: str
    env: dict[str, str] = {}
    path: list[str] = []
    """More folders to import from."""
    kill_at: str | None = None
    """A fault point and which passing of it, such as "send.after#1"."""
    settles_after: timedelta | None = None
    answers: Path | None = None
    """Where model answers are kept for other runs."""
    scripted: bool = False
    """Every agent talks to OPENAI_BASE_URL, whatever endpoint it names."""
    pool_size: int = 3


class News(Data):
    kind: Literal["ready", "point", "killed", "model_call", "failed"]
    text: str = ""
    operation: str | None = None
    conversation: str | None = None

    @property
    def point_name(self) -> str:
        return self.text.rpartition("#")[0] if self.kind == "point" else ""
