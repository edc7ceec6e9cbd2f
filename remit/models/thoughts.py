"""Takes out of an answer's text the reasoning that a model wrote there in tags."""

import re

_CLOSER_OF = {
    **{f"<{name}>": f"</{name}>" for name in ("think", "thinking", "thought", "seed:think")},
    "[THINK]": "[/THINK]",
    "◁think▷": "◁/think▷",
}
_TAGS = (*_CLOSER_OF, *_CLOSER_OF.values())
_TAG = re.compile("|".join(map(re.escape, _TAGS)))
_LONGEST = max(map(len, _TAGS))
_PART_OF_A_TAG = re.compile("(" + "|".join(re.escape(t[:n]) for t in _TAGS for n in range(1, len(t))) + r")\Z")
_SENTENCE_GOES_ON = re.compile(r"[.,;:)]| [a-z]")


class Thoughts:
    """Reads text that is cut anywhere. A tag that is quoted, or a word in a sentence, is left as it is."""

    def __init__(self) -> None:
        self.unopened = False
        """A closing tag came first: the chat template opens the reasoning, so all before it was reasoning."""
        self.found = False
        self._said: list[str] = []
        self._unread = ""
        self._closer: str | None = None
        self._spoke_of_a_tag = False
        self._trims = False

    @property
    def text(self) -> str:
        return "".join(self._said)

    def feed(self, text: str, *, last: bool = False) -> str:
        """The text that is newly known to be outside any reasoning."""
        self._unread += text
        known, unopened = len(self._said), self.unopened
        while self._skip() if self._closer else self._read(last):
            pass
        return "".join(self._said[known if unopened == self.unopened else 0 :])

    def _skip(self) -> bool:
        _, closed, after = self._unread.partition(self._closer or "")
        self._unread = after if closed else self._unread[-_LONGEST:]
        if closed:
            self._closer = None
        return bool(closed)

    def _read(self, last: bool) -> bool:
        tag = _TAG.search(self._unread)
        if tag is None:
            part = None if last else _PART_OF_A_TAG.search(self._unread, max(len(self._unread) - _LONGEST, 0))
            end = part.start() if part else len(self._unread)
            # Blank space at the very start may yet turn out to stand before a tag.
            if last or self._said or self._unread[:end].strip():
                self._say(end)
            return False
        before, after = self.text + self._unread[: tag.start()], self._unread[tag.end() :]
        opens = tag[0] in _CLOSER_OF
        if not (opens or last) and len(after) < 2:
            return False
        if not (_begins_reasoning(before) if opens else self._ends_reasoning(before, after)):
            self._spoke_of_a_tag |= opens
            self._say(tag.end())
            return True
        if opens and before.strip():
            self._say(tag.start())
        elif not opens and not self.found:
            self._said, self.unopened = [], True
        elif not opens:
            self._say(tag.start())
        self._unread, self._closer, self.found = after, _CLOSER_OF.get(tag[0]), True
        self._trims = not self._said or self._said[-1][-1].isspace()
        return True

    def _ends_reasoning(self, before: str, after: str) -> bool:
        in_a_sentence = before.endswith(" ") and _SENTENCE_GOES_ON.match(after)
        return not (self._spoke_of_a_tag or in_a_sentence or _quoted(before))

    def _say(self, end: int) -> None:
        text, self._unread = self._unread[:end], self._unread[end:]
        if text := text.lstrip() if self._trims else text:
            self._said.append(text)
            self._trims = False


def _begins_reasoning(before: str) -> bool:
    line = before.rpartition("\n")[2].rstrip()
    return (not line or line[-1] in ".!?}。") and not _quoted(before)


def _quoted(before: str) -> bool:
    """Whether this text stops inside code, or inside a quotation such as a JSON string."""
    line = re.sub(r"\\.|```", "", before.rpartition("\n")[2])
    return bool(before.count("```") % 2 or line.count("`") % 2 or line.count('"') % 2)


def without_thoughts(text: str) -> Thoughts:
    thoughts = Thoughts()
    thoughts.feed(text, last=True)
    return thoughts
