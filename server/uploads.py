"""Receives a file that comes as a request's body, as a form upload or as an address to fetch."""

import shutil
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from pathlib import Path

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import Message

from sericin.kg.guards.network import NetworkGuard
from sericin.kg.model.errors import InvalidInputError, RemoteError
from sericin.server.calls import Call

MAX_UPLOAD_BYTES = 100 << 30
_URL_FIELD = b"resource-url="


@asynccontextmanager
async def received_file(call: Call) -> AsyncIterator[Path]:
    """The whole file, in a temporary folder of the workspace."""
    request = _limited(call.request)
    with call.workspace.folder.scratch() as folder:
        path = folder / "upload"
        if call.media_type == "multipart/form-data":
            async with request.form() as form:
                upload = form.get("file") or next((each for each in form.values() if not isinstance(each, str)), None)
                url = form.get("resource-url")
                await run_in_threadpool(_from_form, upload, url, path, call.workspace.settings.network)
        else:
            with path.open("wb") as file:
                async for chunk in request.stream():
                    file.write(chunk)
            # curl labels any body as a form, so only the field's name tells that it is one.
            if call.media_type == "application/x-www-form-urlencoded" and _starts_with(path, _URL_FIELD):
                url = Call(call.request, path.read_bytes()).settings()["resource-url"]
                await run_in_threadpool(_download, url, path, call.workspace.settings.network)
        yield path


def _limited(request: Request) -> Request:
    declared = request.headers.get("content-length", "")
    _check_size(int(declared) if declared.isdecimal() else 0)
    size = 0

    async def receive() -> Message:
        nonlocal size
        message = await request.receive()
        size += len(message.get("body", b""))
        _check_size(size)
        return message

    return Request(request.scope, receive)


def _check_size(size: int) -> None:
    if size > MAX_UPLOAD_BYTES:
        raise HTTPException(413, f"The file is larger than {MAX_UPLOAD_BYTES >> 30} GB.")


def _starts_with(path: Path, start: bytes) -> bool:
    with path.open("rb") as file:
        return file.read(len(start)) == start and path.stat().st_size < 1 << 16


def _from_form(
    upload: UploadFile | str | None, url: UploadFile | str | None, path: Path, network: NetworkGuard
) -> None:
    if isinstance(upload, UploadFile) and not url:
        with path.open("wb") as file:
            shutil.copyfileobj(upload.file, file)
    elif isinstance(upload, str) and not url:
        path.write_bytes(upload.encode())
    elif isinstance(url, str) and upload is None:
        _download(url, path, network)
    else:
        raise InvalidInputError("The form must have either a 'file' or a 'resource-url'.")


def _download(url: str, path: Path, network: NetworkGuard) -> None:
    import httpx2

    network.check_url(url)
    try:
        with network.http_client() as client, client.stream("GET", url) as response:
            if not response.is_success:
                raise InvalidInputError(f"The resource-url answered {response.status_code} {response.reason_phrase}.")
            _save(response.iter_bytes(), path)
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise RemoteError(f"The resource-url could not be fetched: {type(error).__name__}, {error}") from error


def _save(chunks: Iterable[bytes], path: Path) -> None:
    with path.open("wb") as file:
        for chunk in chunks:
            _check_size(file.tell() + len(chunk))
            file.write(chunk)
