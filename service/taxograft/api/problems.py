"""Every error as an RFC 9457 problem document."""

import reprlib
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from taxograft import errors
from taxograft.formats import FormatError
from taxograft_models.errors import ModelError, TaxograftError

MEDIA_TYPE = "application/problem+json"
FAULTS_NAMED = 5

STATUSES: dict[type[Exception], int] = {
    errors.NotFoundError: 404,
    errors.ConflictError: 409,
    errors.TooLargeError: 413,
    errors.InputError: 422,
    FormatError: 422,
    errors.OverloadedError: 429,
    errors.NotReadyError: 503,
    errors.StoreError: 503,
    ModelError: 503,
    TaxograftError: 500,
}


class Problem(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str


def problem(status: int, detail: str, headers: Mapping[str, str] | None = None) -> Response:
    document = Problem(title=HTTPStatus(status).phrase, status=status, detail=detail)
    retry = {"Retry-After": "1"} if status in (429, 503) else {}
    return Response(document.model_dump_json(), status, {**retry, **(headers or {})}, MEDIA_TYPE)


async def _refused(request: Request, error: TaxograftError) -> Response:
    return problem(next(STATUSES[kind] for kind in type(error).__mro__ if kind in STATUSES), str(error))


async def _unrouted(request: Request, error: HTTPException) -> Response:
    if error.status_code in (404, 405):
        detail = f"There is no route {request.method} {request.scope['path']}. /docs lists them."
        return problem(error.status_code, detail, error.headers)
    return problem(error.status_code, error.detail, error.headers)


async def _invalid(request: Request, error: RequestValidationError) -> Response:
    if isinstance(error.body, bytes):
        return problem(415, "Send the body as JSON, with the header Content-Type: application/json.")
    return problem(422, " ".join(map(_described, error.errors()[:FAULTS_NAMED])))


def _described(fault: Mapping[str, Any]) -> str:
    whole, *steps = fault["loc"]
    if fault["type"] == "json_invalid":
        return f"The body is not valid JSON at character {steps[0]}: {fault['ctx']['error']}."
    place = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps).lstrip(".") or whole
    value = "" if fault["type"] in ("missing", "too_long") else f" (got {reprlib.repr(fault['input'])})"
    return f"{place[:200]}: {fault['msg'].removeprefix('Value error, ')}{value}."


HANDLERS: dict[Any, Any] = {TaxograftError: _refused, HTTPException: _unrouted, RequestValidationError: _invalid}

_CONTENT = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
RESPONSES: dict[int | str, dict[str, Any]] = {
    "4XX": {"description": "Refused, and nothing was changed. `detail` says why.", "content": _CONTENT},
    503: {"description": "No taxonomy yet, models still loading, or the store is out of reach.", "content": _CONTENT},
}
