"""Works out what a screen may show from operation events that arrive late, twice or out of order."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass, field

from remit.core.data import Data, Json
from remit.errors import InvalidInput
from remit.ledger.states import TRANSITIONS


class OperationView(Data):
    """What the events seen so far establish about one operation."""

    state: str | None = None
    """`None` before the first event is reached, and for good once the events conflict."""
    waiting_for: int | None = None
    """The missing `seq`, while later events are buffered and there is no conflict."""
    conflicted: bool = False


@dataclass(slots=True)
class _Track:
    # Consumed events stay, or a late rival for their seq would pass unnoticed.
    events: dict[int, dict[str, Json]] = field(default_factory=dict)
    reached: int = 0
    state: str | None = None

    def accept(self, seq: int, event: dict[str, Json]) -> bool:
        """False if the event contradicts the others."""
        if self.events.setdefault(seq, event) != event:
            return False
        while (following := self.events.get(self.reached + 1)) is not None:
            if following["type"] not in TRANSITIONS[self.state]:
                return False
            self.state = following["type"]
            self.reached += 1
        return True


class Reducer:
    """Feed it events in any order, any number of times: the same events always end in the same views."""

    def __init__(self) -> None:
        self._tracks: dict[object, _Track] = {}
        self._conflicted: set[object] = set()

    def apply(self, event: Mapping[str, Json]) -> None:
        """Take one event: a mapping with `operation_id`, `seq`, `type` and any other content."""
        operation_id, seq = _slot(event)
        if operation_id in self._conflicted:
            return
        content = _snapshot(event)
        if not self._tracks.setdefault(operation_id, _Track()).accept(seq, content):
            self._conflicted.add(operation_id)
            del self._tracks[operation_id]

    def view(self, operation_id: str) -> OperationView:
        """The operation as it stands now. Ask again after each event, since any event can revoke a state."""
        track = self._tracks.get(operation_id)
        if track is None:
            return OperationView(conflicted=operation_id in self._conflicted)
        gap = len(track.events) > track.reached
        return OperationView(state=track.state, waiting_for=track.reached + 1 if gap else None)


def _slot(event: object) -> tuple[str, int]:
    if not isinstance(event, Mapping):
        raise InvalidInput(f"An event must be a mapping with operation_id, seq and type, not {type(event).__name__}.")
    operation_id, seq = event.get("operation_id"), event.get("seq")
    if not isinstance(operation_id, str) or not operation_id:
        raise InvalidInput('An event needs an "operation_id" that is a non-empty string.')
    if not isinstance(seq, int) or isinstance(seq, bool) or seq < 1:
        raise InvalidInput('An event needs a "seq" that is a whole number, 1 or more.')
    if not isinstance(event.get("type"), str):
        raise InvalidInput('An event needs a "type" that is a string, such as "proposed".')
    return operation_id, seq


def _snapshot(value: Json) -> Json:
    """A private copy that compares as JSON does: true is not 1, 1 is 1.0, and the order of keys is nothing."""
    if isinstance(value, bool):
        return ("bool", value)
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return value if value == value else ("nan",)
    if isinstance(value, Mapping):
        return {key: _snapshot(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_snapshot(item) for item in value]
    return copy.deepcopy(value)
