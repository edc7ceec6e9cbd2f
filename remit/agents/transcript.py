"""Fitting a transcript into a context window."""

from collections.abc import Sequence
from dataclasses import dataclass

from remit.agents.messages import CHARS_PER_TOKEN, Message
from remit.core.limits import bounded

GAP = Message(role="user", text="[Earlier messages were left out to fit the context window.]", from_runtime=True)


@dataclass(frozen=True)
class Trim:
    """How a request was cut down: to `opening`, and then the transcript's newest `kept` messages."""

    opening: Sequence[Message]
    kept: int


@dataclass(frozen=True)
class Window:
    """What a model is sent of a transcript. Between two trims it only grows, so that a provider's cache hits."""

    opening: Sequence[Message] = ()
    """What the last trim put in place of the older messages."""
    recent: Sequence[Message] = ()
    """The newest messages, exactly as stored."""

    @property
    def messages(self) -> list[Message]:
        return [*self.opening, *self.recent]

    def plus(self, messages: Sequence[Message]) -> "Window":
        return Window(self.opening, [*self.recent, *messages])

    def trim_to(self, sent: Sequence[Message]) -> Trim | None:
        """The trim that turns this window into `sent`, if they differ."""
        if list(sent) == self.messages:
            return None
        most = min(len(sent), len(self.recent))
        kept = next((n for n in range(most) if sent[-1 - n] != self.recent[-1 - n]), most)
        return Trim(sent[: len(sent) - kept], kept)

    def after(self, trim: Trim | None) -> "Window":
        return Window(trim.opening, self.recent[max(len(self.recent) - trim.kept, 0) :]) if trim else self


def size(messages: Sequence[Message]) -> int:
    return sum(message.tokens for message in messages)


def opens(message: Message) -> bool:
    """Whether this is a person's message or a briefing: the thing being answered."""
    return message.role == "user" and (message.prompts or not message.from_runtime)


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
