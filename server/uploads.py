"""Receives a file that comes as a request's body, as a form upload or as an address to fetch."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TypedDict

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData, UploadFile

from sericin.kg.model.errors import InvalidInputError, located
from sericin.server.bodies import FORM, MULTIPART, multipart_form, pieces_of, request_body, save
from sericin.server.calls import Call

MAX_UPLOAD_BYTES = 100 << 30
_URL_FIELD = "resource-url"

UploadForm = TypedDict("UploadForm", {"file": bytes, "resource-url": str}, total=False)
UPLOAD = {"application/octet-stream": bytes, MULTIPART: UploadForm}


@asynccontextmanager
async def received_file(call: Call) -> AsyncIterator[Path]:
    """The whole file, in a temporary folder of the workspace."""
    with call.workspace.folder.scratch() as folder:
        path = folder / "upload"
        if call.media_type == MULTIPART:
            async with multipart_form(call.request, MAX_UPLOAD_BYTES) as form:
                await _from_form(call, form, path)
        else:
            await save(request_body(call.request, MAX_UPLOAD_BYTES), path)
            # curl labels any body as a form, so only the field's name tells that it is one.
            if call.media_type == FORM and _holds_url_field(path):
                await _download(call, Call(call.request, path.read_bytes()).settings()[_URL_FIELD], path)
        yield path


def _holds_url_field(path: Path) -> bool:
    return path.stat().st_size < 1 << 16 and path.read_bytes().startswith(f"{_URL_FIELD}=".encode())


async def _from_form(call: Call, form: FormData, path: Path) -> None:
    match (
        [part for name, part in form.multi_items() if name == "file" or not isinstance(part, str)],
        form.get(_URL_FIELD),
    ):
        case [UploadFile() as file], None | "":
            await save(pieces_of(file), path)
        case [str(text)], None | "":
            path.write_bytes(text.encode())
        case [], str(url):
            await _download(call, url, path)
        case _:
            raise InvalidInputError(f"The form must have either one 'file' or a '{_URL_FIELD}'.")


async def _download(call: Call, url: str, path: Path) -> None:
    with located(f"The {_URL_FIELD}"):
        await run_in_threadpool(call.workspace.settings.network.download, url, path, MAX_UPLOAD_BYTES)
