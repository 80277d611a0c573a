"""The conventions of the job API: every answer is `{"status", "result"}`, and the `apiKey` may stand in the body."""

import json
from contextlib import suppress
from http import HTTPStatus
from typing import Literal, TypedDict
from urllib.parse import urlencode

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sericin.kg.model.errors import SericinError
from sericin.server.access import PREFIX
from sericin.server.bodies import whole_body

JOB_API = "/api/v1/"
MAX_BODY_BYTES = 1 << 20  # it is read before the caller is known


class Success[T](TypedDict):
    status: Literal["success"]
    result: T


class FailureMessage(TypedDict):
    message: str


class Failure(TypedDict):
    status: Literal["error"]
    result: FailureMessage


def success[T](result: T) -> Success[T]:
    return {"status": "success", "result": result}


class Envelope:
    """Puts errors into the envelope, wherever they arise."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or not scope["path"].startswith((JOB_API, PREFIX + JOB_API)):
            await self._app(scope, receive, send)
            return
        try:
            response = await self._answer(Request(scope, receive))
        except HTTPException as error:
            response = _failure(error.status_code, error.detail)
        except SericinError as error:
            response = _failure(HTTPStatus.BAD_REQUEST, str(error))
        except Exception:
            await _failure(500, "Sericin failed. The server's log has details.")(scope, receive, send)
            raise
        await response(scope, receive, send)

    async def _answer(self, request: Request) -> JSONResponse:
        body = await whole_body(request, MAX_BODY_BYTES)
        key = _key_in(body)
        query = request.scope["query_string"] + (b"&" + urlencode({"apiKey": key}).encode() if key else b"")
        headers = [each for each in request.scope["headers"] if each[0] not in (b"content-encoding", b"content-length")]
        messages: list[Message] = []

        async def replay() -> Message:
            return {"type": "http.request", "body": body}

        async def keep(message: Message) -> None:
            messages.append(message)

        await self._app({**request.scope, "query_string": query, "headers": headers}, replay, keep)
        start, *parts = messages
        document = json.loads(b"".join(part["body"] for part in parts) or b"{}")
        if start["status"] == HTTPStatus.OK:
            return JSONResponse(document)
        message = document.get("detail", HTTPStatus(start["status"]).phrase)
        if start["status"] == HTTPStatus.UNAUTHORIZED:
            offered = key or "apiKey" in request.query_params or {"apikey", "authorization"} & set(request.headers)
            message = "The apiKey is not valid." if offered else "apiKey parameter is required."
        told = Headers(raw=start["headers"])
        return _failure(
            start["status"], message, {name: told[name] for name in told if not name.startswith("content-")}
        )


def _key_in(body: bytes) -> str:
    with suppress(ValueError, RecursionError):
        if isinstance(document := json.loads(body), dict) and isinstance(key := document.get("apiKey"), str):
            return key.encode().decode()
    return ""


def _failure(status: int, message: str, headers: dict[str, str] | None = None) -> JSONResponse:
    return JSONResponse(Failure(status="error", result={"message": message}), status, headers)
