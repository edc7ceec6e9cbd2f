"""Which of a conversation's attachments a model is shown."""

import re
from collections.abc import Iterable, Sequence

from remit.agents.messages import Message
from remit.agents.quotes import texts_in
from remit.core import limits
from remit.core.data import Json
from remit.protocol.attachments import Attached


def in_request(messages: Sequence[Message]) -> list[Attached]:
    """The newest that fit into one request."""
    return _fitting(each for message in reversed(messages) for each in message.attachments)


def named_in(told: Json, known: Sequence[Attached]) -> list[Attached]:
    """Those whose name stands anywhere in `told`. `known` is oldest first, and the newest go first."""
    folded = "\n".join(texts_in(told)).casefold()
    return _fitting(each for each in reversed(known) if re.search(_alone(each.name.casefold()), folded))


def _alone(name: str) -> str:
    return rf"(?<![\w-]){re.escape(name)}(?![\w-])"


def _fitting(attachments: Iterable[Attached]) -> list[Attached]:
    kept: list[Attached] = []
    left = limits.ATTACHMENT_BYTES
    for each in dict.fromkeys(attachments):
        if each.size <= left and len(kept) < limits.ATTACHMENTS_IN_REQUEST:
            kept.append(each)
            left -= each.size
    return kept
