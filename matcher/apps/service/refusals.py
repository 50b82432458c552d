"""Every failure as one shape of JSON: what is wrong, and in which field."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import HTTPException, RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException as RoutingError
from starlette.requests import ClientDisconnect

from offermatch.core.errors import InputError, JudgeError, ModelError
from offermatch.io.values import text

_LOG = logging.getLogger("offermatch")


class Refusal(HTTPException):
    def __init__(self, status: int, message: str, field: str | None = None) -> None:
        super().__init__(status, message, {"WWW-Authenticate": "Bearer"} if status == 401 else None)
        self.field = field


@contextmanager
def blaming(field: str, status: int = 422) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise Refusal(status, error.plain, field) from error


def response_to(error: Exception) -> Response:
    if isinstance(error, Refusal):
        return _response(error.status_code, error.detail, error.field, error.headers)
    if isinstance(error, RoutingError) and error.status_code == 400:  # FastAPI could not decode it
        return _response(400, "The body is not JSON in UTF-8, or is nested too deeply.", "body")
    if isinstance(error, RoutingError):
        return _response(error.status_code, f"{error.detail}. The routes are listed at /docs.", None, error.headers)
    if isinstance(error, RequestValidationError):
        return response_to(_first_fault(error))
    if isinstance(error, InputError):
        return _response(422, str(error))
    if isinstance(error, ClientDisconnect):
        return _response(400, "The body was cut short.", "body")
    if isinstance(error, JudgeError):
        _LOG.error("%s", error)
        return _response(503, error.plain)
    if isinstance(error, ModelError):
        _LOG.error("%s", error)
        return _response(503, str(error))
    return _response(500, "The service failed unexpectedly. Its log has the details.")


def handle_errors(app: FastAPI) -> None:
    async def respond(_: Request, error: Exception) -> Response:
        return response_to(error)

    for kind in (RoutingError, RequestValidationError, InputError, ClientDisconnect, ModelError, JudgeError, Exception):
        app.add_exception_handler(kind, respond)


def _first_fault(error: RequestValidationError) -> Refusal:
    fault = error.errors()[0]
    part, *path = fault["loc"]
    if fault["type"] == "json_invalid":
        return Refusal(400, f"The body is not JSON: {fault['ctx']['error']}, at character {path[0]}.", "body")
    field = "".join(f"[{step}]" if isinstance(step, int) else f".{step[:100]}" for step in path).lstrip(".") or part
    problem = "There is no such field; /docs lists them" if fault["type"] == "extra_forbidden" else fault["msg"]
    return Refusal(422, f"{field}: {problem}.", field)


def _response(
    status: int, message: str, field: str | None = None, headers: Mapping[str, str] | None = None
) -> Response:
    return JSONResponse({"error": text(message), "field": text(field) or None}, status, headers)
