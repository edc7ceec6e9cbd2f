"""Every error as RFC 9457 problem details."""

import json
from collections.abc import Mapping
from http import HTTPStatus

from fastapi import Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from remit import errors
from remit.core.data import Data, clip, well_formed
from remit.core.logs import describe, log

MEDIA_TYPE = "application/problem+json"

_STATUS: dict[type[Exception], int] = {
    errors.NotAllowed: 403,
    errors.NotFound: 404,
    errors.Conflict: 409,
    errors.InvalidInput: 422,
    errors.FlowFailed: 424,
    errors.Unavailable: 503,
}
_PLAINER = {
    "Not Found": "There is nothing at this address. The API's routes are listed in /openapi.json.",
    "Method Not Allowed": "This address does not take that method. The Allow header names the one it takes.",
}


class Problem(Data):
    type: str = "about:blank"
    title: str
    status: int
    detail: str
    """The cause and the way out."""


def _explain(error: Exception) -> tuple[int, str]:
    if isinstance(error, HTTPException):
        return error.status_code, _PLAINER.get(error.detail, error.detail)
    if isinstance(error, RequestValidationError):
        found = error.errors()[:8]
        if found[0]["type"] == "json_invalid":
            return 400, f"The body is not valid JSON, from character {found[0]['loc'][-1]}."
        return 422, "; ".join(f"{'.'.join(map(str, e['loc'][1:] or e['loc']))}: {e['msg']}" for e in found) + "."
    for kind, status in _STATUS.items():
        if isinstance(error, kind):
            return status, str(error)
    log.error("request_failed", error=describe(error))
    return 500, "The server failed, and has logged why. Read the record before you try again."


def problem_of(error: Exception) -> Problem:
    status, detail = _explain(error)
    return Problem(title=HTTPStatus(status).phrase, status=status, detail=well_formed(clip(detail, 2_000)))


def headers_of(error: Exception) -> Mapping[str, str]:
    if isinstance(error, HTTPException):
        return error.headers or {}
    return {"Retry-After": "5"} if isinstance(error, errors.Unavailable) else {}


def as_json(error: Exception) -> Response:
    problem = problem_of(error)
    return Response(json.dumps(problem.model_dump()), problem.status, headers_of(error), MEDIA_TYPE)
