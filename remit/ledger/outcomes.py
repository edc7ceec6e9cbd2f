"""What the caller of an effect is told."""

from typing import Literal

from remit.core.data import Json, JsonObject

Status = Literal["succeeded", "failed", "awaiting_approval", "rejected", "in_progress", "unknown", "conflict"]


class Outcome(JsonObject):
    """An effect's result as a model sees it: a JSON object, whose main fields are attributes too."""

    @property
    def status(self) -> Status:
        status: Status = self["status"]
        return status

    @property
    def duplicate(self) -> bool:
        return bool(self.get("duplicate"))

    @property
    def result(self) -> Json:
        return self.get("result")

    @property
    def reason(self) -> str | None:
        return self.get("reason")

    @property
    def key(self) -> str | None:
        return self.get("key")

    @property
    def operation_id(self) -> str | None:
        return self.get("operation_id")
