"""Model answers kept on disk, so that a drill pays for each distinct question once however many runs ask it."""

import os
import re
from collections.abc import Callable
from pathlib import Path

from remit.agents.messages import Answer, Prompt
from remit.agents.model import Model
from remit.core.data import digest
from remit.models import Endpoints

_INCIDENTAL = re.compile(r'\bop_[0-9a-f]{20}\b|\bremit-[0-9a-f]{40}\b|"duration": [0-9.e-]+(?=, "blockers")')


def question(model: Model, prompt: Prompt) -> str:
    """The same for two prompts that differ only in operation ids, idempotency keys and how long a specialist took."""
    said = [
        (m.role, _INCIDENTAL.sub("", m.text), [(c.name, c.arguments) for c in m.calls], [a.id for a in m.attachments])
        for m in prompt.messages
    ]
    return digest(model.name, prompt.system, prompt.instructions, [tool.name for tool in prompt.tools], said)


def remember(folder: Path, paid: Callable[[], None]) -> None:
    """Make every worker in this process answer from `folder` where it can."""
    ask = Endpoints.ask

    async def ask_once(
        self: Endpoints, model: Model, prompt: Prompt, on_text: Callable[[str], None] | None = None
    ) -> Answer:
        path = folder / question(model, prompt)
        if path.exists():
            return Answer.model_validate_json(path.read_bytes())
        paid()
        answer = await ask(self, model, prompt, on_text)
        # Renamed into place, since another run may be reading and this process may be killed.
        draft = path.with_suffix(f".{os.getpid()}")
        draft.write_text(answer.model_dump_json(), encoding="utf-8")
        draft.replace(path)
        return answer

    Endpoints.ask = ask_once  # type: ignore[method-assign]
