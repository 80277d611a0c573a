"""The requests of a REST task: one for each input entity and page."""

import json
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache, partial
from itertools import islice
from typing import Literal
from urllib.parse import unquote_plus, urlsplit

from sericin.kg.frames.entities import Shape
from sericin.kg.guards.fetching import Answer, Fetcher, Manners, shown
from sericin.kg.model.errors import InvalidInputError, RemoteError
from sericin.kg.model.paths import Forward
from sericin.kg.model.tasks import Selection
from sericin.kg.operators.positions import first_values
from sericin.kg.plugins.context import PluginContext
from sericin.kg.tasks.files.making import json_fault
from sericin.kg.tasks.products import find_name, property_names
from sericin.kg.tasks.task import Run
from sericin.kg.tasks.web.requests import fetcher

PagingMethod = Literal["none", "nextPageFullUrl", "nextPageIdentifier"]

MAX_PAGES = 1_000_000
_NAMED_IN_WARNINGS = 10


@dataclass(frozen=True, slots=True)
class Response:
    url: str
    status: int
    content_type: str
    content: bytes
    charset: str

    @property
    def text(self) -> str:
        try:
            return self.content.decode("utf-8-sig" if self.charset.lower() == "utf-8" else self.charset)
        except UnicodeDecodeError:
            raise RemoteError(
                f"{shown(self.url)}: its answer is not text in {self.charset}. Turn on 'outputResultAsFile'."
            ) from None


@dataclass(frozen=True, slots=True)
class Paging:
    method: PagingMethod = "none"
    path: str = ""
    parameter: str = ""

    def next_url(self, first_url: str, response: Response) -> str | None:
        import httpx2

        if self.method == "none" or response.status == 204:
            return None
        value = json.loads(response.text, parse_int=str, parse_float=str)
        for step in self.path.strip().strip("/").split("/"):
            value = value[-1] if isinstance(value, list) and value else value
            value = value.get(step, value.get(unquote_plus(step))) if isinstance(value, dict) else None
        if not (value and isinstance(value, str)):
            return None
        try:
            if self.method == "nextPageIdentifier":
                return str(httpx2.URL(first_url).copy_set_param(self.parameter, value))
            return str(httpx2.URL(response.url).join(value))
        except httpx2.InvalidURL, ValueError:
            raise RemoteError(f"{shown(response.url)}: the address of its next page is not valid.") from None


@dataclass(frozen=True, slots=True, kw_only=True)
class Exchange:
    context: PluginContext
    url: str
    content: str
    method: str
    open_headers: dict[str, str]
    headers: dict[str, str]  # may hold secrets
    manners: Manners
    reads_input: bool
    file_parameter: str
    paging: Paging = Paging()
    wants_json: bool = False
    delay_seconds: float = 0
    tolerated_failures: float = 0
    offset: int = 0
    limit: int | None = None

    def responses(self, run: Run) -> Iterator[Response]:
        run.unit = "requests"
        failures = 0
        with ExitStack() as stack:

            @cache
            def fetcher_for(origin: str) -> Fetcher:
                return stack.enter_context(fetcher(self.context, run, self.manners, origin, self.headers))

            for url, content in self._requests(run):
                try:
                    yield from self._pages(fetcher_for(self._trusted_origin(url)), url, content, run)
                except (RemoteError, InvalidInputError) as error:
                    if (failures := failures + 1) > self.tolerated_failures:
                        raise
                    if failures <= _NAMED_IN_WARNINGS:
                        self.context.warn(f"Task '{self.context.task_id}' goes on after a failure: {error}")
        if failures > _NAMED_IN_WARNINGS:
            self.context.warn(f"Task '{self.context.task_id}': {failures:,} requests failed in all.")

    def _trusted_origin(self, url: str) -> str:
        """The server that gets the headers. Data cannot choose another than the task's own."""
        origin = _origin(self.url or url)
        if self.headers and _origin(url).lower() != origin.lower():
            self.context.warn(
                f"Task '{self.context.task_id}' sends its headers only to the server of its own 'url'. "
                "Leave that empty to send them wherever the input says."
            )
        return origin if self.url or self.headers else ""

    def _requests(self, run: Run) -> Iterator[tuple[str, str]]:
        if not self.reads_input:
            return iter([(self.url, self.content)])
        product = run.input("which has 'url' or 'content'")
        names = property_names(product.schema)
        given = [name for name in ("url", "content") if find_name(name, names)]
        if names and not given:
            raise InvalidInputError(f"The input has neither 'url' nor 'content', but {', '.join(names[:10])}.")
        end = self.offset + self.limit if self.limit else None
        shape = Shape(paths=tuple((Forward(name),) for name in given), with_uris=False)
        rows = (
            dict(zip(given, values, strict=True))
            for batch in product.read(Selection(), shape, end)
            for values in zip(*map(first_values, batch.columns), strict=True)
        )
        return (
            ((row.get("url") or "").strip() or self.url, row.get("content") or self.content)
            for row in islice(rows, self.offset, None)
        )

    def _pages(self, client: Fetcher, first_url: str, content: str, run: Run) -> Iterator[Response]:
        if not first_url:
            raise InvalidInputError("Set the parameter 'url', or give each input entity one.")
        headers, body = self._body(content)
        url: str | None = first_url
        seen: set[str] = set()
        while url and url not in seen:  # some services end by naming the last page again
            if len(seen) == MAX_PAGES:
                raise RemoteError(f"{shown(first_url)}: it has more than {MAX_PAGES:,} pages.")
            seen.add(url)
            time.sleep(self.delay_seconds if run.count else 0)
            if self.method != "GET":
                self.context.network.check_url(url)
                run.irreversible(f"{self.method} requests were sent to {urlsplit(url).hostname}.")
            run.count += 1
            run.progress(f"{run.count:,} requests")
            read: Callable[[Answer], Response] = partial(self._response, url)
            response = client.fetch(url, read, method=self.method, headers=headers, content=body)
            yield response
            url = self.paging.next_url(first_url, response)

    def _body(self, content: str) -> tuple[dict[str, str], bytes | None]:
        import httpx2

        if not self.file_parameter or self.method == "GET":
            return self.open_headers, content.encode() if content and self.method != "GET" else None
        media_type = self.open_headers.get("Content-Type", "text/plain")
        form = httpx2.Request("POST", "/", files={self.file_parameter: ("content", content.encode(), media_type)})
        return {**self.open_headers, "Content-Type": form.headers["Content-Type"]}, form.read()

    def _response(self, url: str, answer: Answer) -> Response:
        own = answer.response
        response = Response(
            url, own.status_code, own.headers.get("Content-Type", ""), answer.content, own.encoding or ""
        )
        if own.request.method != self.method and self.method != "GET" and own.history[0].status_code != 303:
            raise RemoteError(f"it has moved to {shown(str(own.url))}, and the redirect drops the request.")
        needs_json = self.paging.method != "none" or (self.wants_json and self.method == "GET")
        if needs_json and response.status != 204 and (fault := json_fault(response.text)):
            raise RemoteError(f"its answer is not JSON. {fault}.")
        return response


def _origin(url: str) -> str:
    """The scheme and the server, with any login."""
    return "/".join(url.partition("?")[0].split("/")[:3])
