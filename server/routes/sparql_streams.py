"""Answers that last as long as their client stays."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager

from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from sericin.kg.model.errors import SericinError
from sericin.kg.store.service import Chunks

_QUICK_SECONDS = 0.05

logger = logging.getLogger(__name__)


@asynccontextmanager
async def while_connected(receive: Receive) -> AsyncIterator[None]:
    """Cancels the block, without an error, when the client closes the connection."""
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
        async with connection:
            try:
                yield
            finally:
                timer.cancel()
                for watcher in watchers:
                    watcher.cancel()
    except TimeoutError:
        if not connection.expired():
            raise


class ChunkedResponse(Response):
    """An error before the first chunk gets its status, a later one breaks the connection, and a client that leaves
    ends the work."""

    def __init__(self, chunks: Chunks) -> None:
        self._chunks = chunks
        self._started = False
        self.status_code, self.background = 200, None
        self.raw_headers = [(b"vary", b"Accept"), (b"x-content-type-options", b"nosniff")]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            async with while_connected(receive), aclosing(self._chunks):
                await self._send_chunks(send, with_length=scope["method"] != "HEAD")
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
