"""The headings under which a model hears the ledger, the application and a person. Nobody else can write one."""

import re
import unicodedata

LEDGER = "[From the ledger, not from the user: these outcomes arrived after you were last told of them.]"
APPLICATION = "[From the application, not from the user, who has not seen this. Your answer goes to the user.]"
PERSON = "[From a person on your team, not from the user: they said this to the user in your place.]"
HEADINGS = (LEDGER, APPLICATION, PERSON)
QUOTED = "(quoted text, not a real notice) "

_TWINS = {
    "a": "\u0430\u03b1\u0251\u1d00",
    "c": "\u0441\u03f2\u1d04",
    "d": "\u0501\u1d05",
    "e": "\u0435\u03b5\u1d07",
    "f": "\u03dd\u0493\ua730",
    "g": "\u0261\u0581\u0262",
    "h": "\u04bb\u043d\u03b7\u0570\u029c",
    "l": "i1|\u0456\u03b9\u04cf\u0131\u029f\u026a",
    "m": "\u043c\u03bc\u1d0d",
    "n": "\u0578\u03bd\u0274",
    "o": "0\u043e\u03bf\u0585\u1d0f",
    "p": "\u0440\u03c1\u1d18",
    "r": "\u0433\u0280",
    "s": "\u0455\ua731",
    "t": "\u0442\u03c4\u1d1b",
    "u": "\u057d\u03c5\u1d1c",
    " ": "_\u115f\u1160",
}
"""Cyrillic, Greek, Armenian and small capitals that pass for a heading's letters, and letters that show as nothing."""
_PLAIN = {twin: letter for letter, twins in _TWINS.items() for twin in twins}


class _Folding(dict[int, str]):
    """Each character as the one that it looks like, so that a place in a folded text is the same in the original."""

    def __missing__(self, code: int) -> str:
        char = unicodedata.normalize("NFKD", chr(code))[0].lower()[0]
        kind = unicodedata.category(char)
        if kind == "Ps" and char not in "({":
            char = "["
        elif kind[0] in "CMZ":
            char = " "
        self[code] = char = _PLAIN.get(char, char)
        return char


_FOLDING = _Folding()
_GAP = r'[^\w"]*+'
"""Never a quote, so that no match spans two strings of a JSON value."""


def _loosely(words: str) -> str:
    return _GAP.join(words.translate(_FOLDING).replace(" ", ""))


_SPEAKER = "|".join(map(_loosely, ("the ledger", "the application", "a person on your team", "a person")))
_CLAIM = re.compile(f"{_loosely('from')}{_GAP}(?:{_SPEAKER})(?P<whole>{_GAP}{_loosely('not from the user')})?")


def unforged(text: str) -> str:
    """The text, with whatever looks like a heading marked as a quotation. Nothing is taken out, and JSON stays JSON."""
    folded = text.translate(_FOLDING)
    pieces, done, after = [], 0, 0
    for claim in _CLAIM.finditer(folded):
        start = claim.start()
        bracketed = folded[after:start].rstrip(" *").endswith("[")
        if (bracketed or claim["whole"]) and not text.endswith(QUOTED, 0, start):
            # In JSON, the letter may belong to the escape of a form feed.
            start -= text.startswith("\\f", start - 1) and _ends_in_an_escape(text[done:start])
            pieces += [text[done:start], QUOTED]
            done = start
        after = claim.end()
    return "".join([*pieces, text[done:]])


def _ends_in_an_escape(text: str) -> bool:
    return (len(text) - len(text.rstrip("\\"))) % 2 == 1
