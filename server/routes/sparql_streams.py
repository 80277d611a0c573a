"""Request and response bodies of the SPARQL and Graph Store protocols, as streams."""

import asyncio
import logging
import zlib
from collections.abc import AsyncGenerator, AsyncIterable
from contextlib import aclosing

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from sericin.kg.model.errors import InvalidInputError, LimitExceededError, SericinError, UnsupportedFormatError
from sericin.kg.store.service import Chunks

MAX_GZIP_RATIO = 300  # RDF shrinks to a fiftieth at best; a bomb to a thousandth
_PIECE_BYTES = 1 << 20
_QUICK_SECONDS = 0.05

logger = logging.getLogger(__name__)


class ChunkedResponse(Response):
    """An error before the first chunk gets its status, a later one breaks the connection, and a client that leaves
    ends the work."""

    def __init__(self, chunks: Chunks) -> None:
        self._chunks = chunks
        self._started = False
        self.status_code, self.background = 200, None
        self.raw_headers = [(b"vary", b"Accept"), (b"x-content-type-options", b"nosniff")]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        loop = asyncio.get_running_loop()
        watchers: list[asyncio.Task[None]] = []
        connection = asyncio.timeout(None)

        async def watch() -> None:
            while (await receive())["type"] != "http.disconnect":
                pass
            connection.reschedule(0)

        # Most queries are over before a task to watch them would pay off.
        timer = loop.call_later(_QUICK_SECONDS, lambda: watchers.append(loop.create_task(watch())))
        try:
            async with connection, aclosing(self._chunks):
                try:
                    await self._send_chunks(send, with_length=scope["method"] != "HEAD")
                finally:
                    timer.cancel()
                    for watcher in watchers:
                        watcher.cancel()
        except TimeoutError:
            if not connection.expired():
                raise
        except SericinError as error:
            if not self._started:
                raise
            logger.warning("A response was broken off: %s", error)

    async def _send_chunks(self, send: Send, *, with_length: bool) -> None:
        async for (content_type, data), last in self._chunks:
            if not self._started:
                self._started = True
                self.raw_headers.append((b"content-type", content_type.encode()))
                if last and with_length:
                    self.raw_headers.append((b"content-length", b"%d" % len(data)))
                await send({"type": "http.response.start", "status": self.status_code, "headers": self.raw_headers})
            await send({"type": "http.response.body", "body": data, "more_body": not last})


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
