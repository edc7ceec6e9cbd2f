"""Whether two writes can arrive at one business key."""

from contextlib import suppress
from dataclasses import dataclass
from string import Formatter

from remit.core.signature import Arguments
from remit.ledger.effects import Write

# A private-use character, which trimming, normalising and changing case all leave alone.
_STAND_IN = "\ue000"


@dataclass(frozen=True)
class Part:
    """One or more characters from an argument. Those in `escaped` never appear as themselves."""

    escaped: str = ":"


Shape = tuple[str | Part, ...]
"""Single characters and parts."""


def shape(write: Write) -> Shape | None:
    """None for a key function that needs more of its arguments than to write them out."""
    if isinstance(write.key.rule, str):
        return _of_template(write.key.rule)
    with suppress(Exception):
        made = write.key.build(Arguments(**dict.fromkeys((*write.signature.names, "principal"), _STAND_IN)))
        return tuple(Part() if character == _STAND_IN else character for character in made)
    return None


def _of_template(template: str) -> Shape:
    pieces = [(literal, field is not None) for literal, field, _, _ in Formatter().parse(template)]
    made: list[str | Part] = []
    for position, (literal, has_field) in enumerate(pieces):
        later = pieces[position + 1 :]
        made += literal
        if has_field:
            made.append(Part(":" + later[0][0][:1]) if any(field for _, field in later) else Part())
    return tuple(made)


def shared(one: Shape, other: Shape) -> str | None:
    """A shortest key that both shapes can make, if there is one."""
    reached = {(0, 0): ""}
    waiting = [(0, 0)]
    for here, there in waiting:
        if here == len(one) or there == len(other):
            continue
        ours, theirs = one[here], other[there]
        character = next((each for each in (ours, theirs) if isinstance(each, str)), "x")
        for step in ((here + a, there + b) for a in _moves(ours, character) for b in _moves(theirs, character)):
            if step not in reached:
                reached[step] = reached[here, there] + character
                waiting.append(step)
    return reached.get((len(one), len(other)))


def _moves(element: str | Part, character: str) -> tuple[int, ...]:
    """How far reading a character can take a shape: past this element, or still within it."""
    if isinstance(element, Part):
        return () if character in element.escaped else (1, 0)
    return (1,) if element == character else ()
