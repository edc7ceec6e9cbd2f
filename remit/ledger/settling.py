"""What the provider's word means for an operation. Its times decide, and never the order in which it arrives."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Literal

from remit.ledger.records import Settlement
from remit.ledger.rows import OperationRow

Ruling = Literal["agree", "succeed", "fail", "reverse", "contradict"]


def latest(words: Sequence[Settlement], *, happened: bool) -> Settlement | None:
    return max((word for word in words if word.happened == happened), key=lambda word: word.at, default=None)


def judge(op: OperationRow, known: Sequence[Settlement], new: Sequence[Settlement]) -> Ruling:
    """`known` has been applied before. What merely repeats it under another event id cannot undo a person's ruling."""
    said = {(word.happened, word.at) for word in known}
    new = [word for word in new if (word.happened, word.at) not in said]
    if op.contradicted or not new:
        return "agree"
    success, failure = (_time([*known, *new], happened=happened) for happened in (True, False))
    if not op.settled:
        if success and failure:
            return "reverse" if failure > success else "contradict"
        return "succeed" if success else "fail"
    if op.succeeded:
        if (failed := _time(new, happened=False)) is None:
            return "agree"
        # With no time from the provider, all that is certain is that it had succeeded by the time we heard.
        # A time in whole seconds may be from any moment of that second.
        heard = op.settled_at if failed.microsecond else op.settled_at - timedelta(seconds=1)
        return "reverse" if failed > (success or heard) else "contradict"
    if (succeeded := _time(new, happened=True)) is None:
        return "agree"
    if failure and failure > succeeded:
        return "agree" if op.reversed else "reverse"
    return "contradict"


def _time(words: Sequence[Settlement], *, happened: bool) -> datetime | None:
    word = latest(words, happened=happened)
    return word.at if word else None
