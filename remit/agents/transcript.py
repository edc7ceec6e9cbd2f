"""Fitting a transcript into a context window."""

from collections.abc import Sequence

from remit.agents.messages import CHARS_PER_TOKEN, Message
from remit.core.limits import bounded

GAP = Message(role="user", text="[Earlier messages were left out to fit the context window.]", from_runtime=True)


def size(messages: Sequence[Message]) -> int:
    return sum(message.tokens for message in messages)


def opens(message: Message) -> bool:
    """Whether this is a person's message or a briefing: the thing being answered."""
    return message.role == "user" and not message.from_runtime


def trimmed(messages: Sequence[Message], room: int) -> Sequence[Message]:
    """The newest messages that fit, always with the request being answered and the newest exchange.

    An assistant message and its results stay or go together. Trimming goes well under `room`, so that the next
    several requests share a prefix that the provider can cache.
    """
    if size(messages) <= room:
        return messages
    groups: list[list[Message]] = []
    for message in messages:
        if message.role == "tool" and groups:
            groups[-1].append(message)
        elif message != GAP:
            groups.append([message])
    request = max((n for n, group in enumerate(groups) if opens(group[0])), default=len(groups) - 1)
    kept = {request, len(groups) - 1}
    used = GAP.tokens + sum(size(groups[n]) for n in kept)
    for n in reversed(range(len(groups))):
        if n not in kept:
            used += size(groups[n])
            if used > room * 3 // 4:
                break
            kept.add(n)
    result = [GAP] * (len(kept) < len(groups) or messages[0] == GAP) + [m for n in sorted(kept) for m in groups[n]]
    return result if size(result) <= room else _shortened(result, room)


def _shortened(messages: list[Message], room: int) -> list[Message]:
    """The newest results alone are too long: share what room there is among them."""
    results = [message for message in messages if message.role == "tool"]
    spare = room - size(messages) + size(results)
    share = max(500, (spare // max(len(results), 1) - 5) * CHARS_PER_TOKEN)
    return [
        Message(role="tool", call_id=m.call_id, text=bounded(m.text, share * len(m.text) // len(m.text.encode())))
        if m.role == "tool" and len(m.text.encode()) > share
        else m
        for m in messages
    ]
