"""Sends a file."""

import os
from collections.abc import Iterator
from mimetypes import guess_file_type
from pathlib import Path, PurePosixPath
from typing import BinaryIO
from urllib.parse import quote

from starlette.responses import Response, StreamingResponse

_CHUNK_BYTES = 1 << 20


def download(path: Path, name: str, media_type: str | None = None) -> Response:
    """The file is opened at once, so the answer stays whole when the file is then replaced or deleted."""
    file = path.open("rb")
    guessed, compression = guess_file_type(name)
    headers = {
        # The type is not given with a charset, which only a dataset knows.
        "Content-Type": media_type or (not compression and guessed) or "application/octet-stream",
        "Content-Length": str(os.fstat(file.fileno()).st_size),
        # An uploaded page must never run as a page of this server.
        "Content-Disposition": f"attachment; filename*=UTF-8''{quote(PurePosixPath(name).name, safe='')}",
        "Content-Security-Policy": "sandbox",
        "X-Content-Type-Options": "nosniff",
    }
    return StreamingResponse(_chunks(file), headers=headers)


def _chunks(file: BinaryIO) -> Iterator[bytes]:
    with file:
        while chunk := file.read(_CHUNK_BYTES):
            yield chunk
