"""Every error leaves the server as JSON with `title` and `detail`."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any, TypedDict

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Match, Route

from sericin.kg.guards.disk import DiskFullError, disk_full
from sericin.kg.model import errors

_STATUS: Mapping[type[errors.SericinError], int] = {
    errors.InvalidInputError: 400,
    errors.ForbiddenError: 403,
    errors.NotFoundError: 404,
    errors.NotAcceptableError: 406,
    errors.ConflictError: 409,
    errors.CancelledError: 409,
    errors.UnsupportedFormatError: 415,
    errors.LimitExceededError: 422,
    errors.BusyError: 429,
    errors.RemoteError: 502,
    DiskFullError: 507,
}


class Problem(TypedDict):
    type: str
    title: str
    detail: str
    status: int


def problem(status: int, title: str, detail: str, headers: Mapping[str, str] | None = None) -> JSONResponse:
    # A message may quote input that is not valid Unicode.
    detail = detail.encode(errors="replace").decode()
    return JSONResponse(Problem(type="about:blank", title=title, detail=detail, status=status), status, headers)


async def _user_error(_: Request, error: errors.SericinError) -> JSONResponse:
    status = next((_STATUS[kind] for kind in type(error).__mro__ if kind in _STATUS), 500)
    return problem(status, error.title, str(error), {"Retry-After": "1"} if status == 429 else None)


async def _http_error(request: Request, error: HTTPException) -> JSONResponse:
    detail, headers, path = error.detail, error.headers, request.scope["path"]
    if error.status_code == HTTPStatus.NOT_FOUND:
        detail = f"There is no route {path}."
    elif error.status_code == HTTPStatus.METHOD_NOT_ALLOWED:
        # Each method has a route of its own, and Starlette tells only of the first.
        routes = (route for route in request.app.routes if isinstance(route, Route))
        matching = (route for route in routes if route.matches(request.scope)[0] != Match.NONE)
        methods = ", ".join(sorted({method for route in matching for method in route.methods or ()}))
        detail, headers = f"{path} takes {methods}, but not {request.method}.", {"Allow": methods}
    return problem(error.status_code, HTTPStatus(error.status_code).phrase, detail, headers)


async def _system_error(request: Request, error: OSError) -> JSONResponse:
    if full := disk_full(error):
        return await _user_error(request, full)
    raise error


async def _fault(_: Request, error: Exception) -> JSONResponse:
    return problem(500, "Internal error", f"Sericin failed with {type(error).__name__}. The server's log has details.")


ERROR_HANDLERS: Mapping[Any, Any] = {
    errors.SericinError: _user_error,
    HTTPException: _http_error,
    OSError: _system_error,
    Exception: _fault,
}
