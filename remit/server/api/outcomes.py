"""An outcome over HTTP: its type, and the status code that a caller can ask for."""

import json
from typing import Annotated, Any

from fastapi import Query, Response
from pydantic import Field
from starlette.exceptions import HTTPException

from remit.core.data import Data, Json, JsonObject
from remit.ledger import outcomes
from remit.ledger.states import Status
from remit.server import problems

_REFUSALS = {"conflict": 409, "failed": 422, "rejected": 422}

Strictly = Annotated[
    bool, Query(description="Answer `conflict` with 409, and `failed` or `rejected` with 422, in place of 200.")
]


class Question(Data):
    text: str
    payload_hash: str


class Holder(Data):
    effect: str
    payload: JsonObject
    status: Status


class Outcome(Data):
    """What a model would be told. Only `succeeded` means that it happened. Fields that do not apply are left out."""

    status: Status
    duplicate: bool = Field(description="The key was held already, so this request sent nothing.")
    result: Json = Field(None, description="What the effect returned, if it succeeded.")
    reason: str | None = Field(None, description="Why it has not succeeded.")
    key: str | None = None
    operation_id: str | None = None
    ref: str | None = Field(None, description="The provider's own id.")
    confirmation: Question | None = Field(None, description="What the customer must agree to.")
    existing: Holder | None = Field(None, description="In a conflict: what holds the key, if the caller may see it.")
    edited_to: JsonObject | None = Field(None, description="The payload, if an approver changed it.")
    effects: Json = Field(
        None, description="The `key` and `status` of each ticket of an unfinished or failed decision."
    )
    partial: bool = Field(False, description="A failed decision of which some part stands.")
    pending: bool = False
    reversed: bool = False
    external: bool = False
    cancelled: bool = False
    compensated: bool = False


DOCUMENTED: dict[str, Any] = {"response_model": None, "responses": {200: {"model": Outcome}}}
"""A route's options. The outcome goes out as the ledger made it, with no field added or lost."""


def answer(outcome: outcomes.Outcome, *, strict: bool) -> Response:
    if not (strict and outcome.status in _REFUSALS):
        return Response(json.dumps(outcome), media_type="application/json")
    problem = problems.problem_of(HTTPException(_REFUSALS[outcome.status], outcome.reason or outcome.status))
    body = json.dumps(problem.model_dump() | {"outcome": outcome})
    return Response(body, problem.status, media_type=problems.MEDIA_TYPE)
