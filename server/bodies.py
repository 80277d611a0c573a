"""Reads a request's body: bounded, without its Content-Encoding, and never a part of it as if it were all."""

import asyncio
import zlib
from collections.abc import AsyncGenerator, AsyncIterable, AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from starlette.datastructures import FormData, UploadFile
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import ClientDisconnect, Request

from sericin.kg.model.errors import InvalidInputError, LimitExceededError, UnsupportedFormatError

MAX_GZIP_RATIO = 300  # RDF shrinks to a fiftieth at best; a bomb to a thousandth
MULTIPART = "multipart/form-data"
FORM = "application/x-www-form-urlencoded"
_PIECE_BYTES = 1 << 20


def media_type_of(request: Request) -> str:
    return request.headers.get("content-type", "").partition(";")[0].strip().lower()


async def whole_body(request: Request, max_bytes: int) -> bytes:
    return b"".join([piece async for piece in request_body(request, max_bytes)])


async def request_body(request: Request, max_bytes: int) -> AsyncGenerator[bytes]:
    """The body without its Content-Encoding."""
    encoding = request.headers.get("content-encoding", "identity").lower()
    if encoding not in ("identity", "gzip", "x-gzip"):
        raise UnsupportedFormatError(f"The Content-Encoding '{encoding}' is not supported. Use gzip, or none.")
    too_large = HTTPException(413, f"The request is larger than the limit of {max_bytes >> 20:,} MB.")
    if (length := request.headers.get("content-length", "")).isdecimal() and int(length) > max_bytes:
        raise too_large
    size = 0
    try:
        async for piece in request.stream() if encoding == "identity" else gunzipped(request.stream()):
            if (size := size + len(piece)) > max_bytes:
                raise too_large
            yield piece
    except ClientDisconnect:
        raise InvalidInputError("The connection closed before the request was complete.") from None


async def gunzipped(pieces: AsyncIterable[bytes]) -> AsyncGenerator[bytes]:
    member = zlib.decompressobj(wbits=31)
    packed = unpacked = 0
    async for data in pieces:
        packed += len(data)
        while data:
            if member.eof:
                member = zlib.decompressobj(wbits=31)
            try:
                piece = member.decompress(data, _PIECE_BYTES)
            except zlib.error as error:
                raise InvalidInputError(f"The content is not valid gzip: {error}") from None
            data = member.unused_data if member.eof else member.unconsumed_tail
            if (unpacked := unpacked + len(piece)) > 32 * _PIECE_BYTES + MAX_GZIP_RATIO * packed:
                raise LimitExceededError(f"The gzip content expands to more than {MAX_GZIP_RATIO} times its size.")
            yield piece
            await asyncio.sleep(0)
    if not member.eof:
        raise InvalidInputError("The gzip content is cut short.")


class _FormParser(MultiPartParser):
    has_ended = False

    def on_end(self) -> None:
        self.has_ended = True


@asynccontextmanager
async def multipart_form(request: Request, max_bytes: int) -> AsyncIterator[FormData]:
    parser = _FormParser(request.headers, request_body(request, max_bytes))
    try:
        form = await parser.parse()
    except MultiPartException as error:
        raise InvalidInputError(f"The multipart content is not valid: {error.message}") from None
    try:
        if not parser.has_ended:
            raise InvalidInputError("The multipart content is cut short: it lacks its closing boundary.")
        yield form
    finally:
        await form.close()


async def pieces_of(file: UploadFile) -> AsyncGenerator[bytes]:
    while piece := await file.read(_PIECE_BYTES):
        yield piece


async def save(pieces: AsyncIterable[bytes], path: Path) -> None:
    with path.open("wb") as file:
        async for piece in pieces:
            file.write(piece)
