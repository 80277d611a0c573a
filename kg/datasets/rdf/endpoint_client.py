"""Sends queries and updates to a SPARQL endpoint, and pages through results."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import count
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qsl, quote, urlsplit

import polars as pl

from sericin.kg.datasets.rdf.terms import escaped, joined
from sericin.kg.frames.iris import are_iris
from sericin.kg.model.errors import RemoteError
from sericin.kg.model.names import XSD

if TYPE_CHECKING:
    import httpx2

# Servers and proxies commonly refuse addresses of more than 4 to 8 kB, and encoding can triple a query.
_LONGEST_GET = 1300
_TRANSIENT = (408, 429, 500, 502, 503, 504)
_TERM = pl.Struct(dict.fromkeys(("type", "value", "datatype", "xml:lang"), pl.String))


@dataclass(frozen=True, kw_only=True)
class Endpoint:
    url: str
    update_url: str
    graph: str  # as `<iri>`, or empty
    login: str
    password: str = field(repr=False)
    parameters: str = field(repr=False)  # more for the query string, which may hold a key
    page_size: int
    sorts_in_subquery: bool
    ordered: bool
    timeout_seconds: float | None
    pause_seconds: float
    retries: int
    retry_seconds: float


@dataclass(frozen=True)
class Client:
    endpoint: Endpoint
    http: httpx2.Client  # the network guard's, so that it checks every request and redirect

    def query(self, variables: str, pattern: str, order: str) -> str:
        dataset = f"FROM {self.endpoint.graph}" if self.endpoint.graph else ""
        body = f"{{ {pattern} }} ORDER BY {order}" if self.endpoint.ordered else f"{{ {pattern} }}"
        if self.endpoint.sorts_in_subquery:
            return f"SELECT {variables} {dataset} {{ SELECT DISTINCT {variables} {body} }}"
        return f"SELECT DISTINCT {variables} {dataset} {body}"

    def pages(
        self, variables: str, pattern: str, order: str, prologue: str = "", limit: int | None = None
    ) -> Iterator[pl.DataFrame]:
        """The distinct solutions."""
        return self.pages_of(prologue + self.query(variables, pattern, order), limit, distinct=True)

    def pages_of(self, query: str, limit: int | None, *, distinct: bool) -> Iterator[pl.DataFrame]:
        """An endpoint may answer with fewer solutions than asked, so a short page may not be the last."""
        offset = longest = 0
        previous = pl.DataFrame()
        while limit is None or offset < limit:
            size = self.endpoint.page_size if limit is None else min(self.endpoint.page_size, limit - offset)
            page = self.select(f"{query} LIMIT {size} OFFSET {offset}")
            if page.is_empty():
                return
            if distinct and page.equals(previous) and not any(column.str.starts_with("_:").any() for column in page):
                raise self._failure("it repeats a page, so it does not page in a stable order.")
            yield page
            if page.height < longest:
                return
            offset, longest, previous = offset + page.height, page.height, page

    def select(self, query: str) -> pl.DataFrame:
        """The solutions as terms in N-Triples syntax."""
        response = self._send(query, is_update=False, retries=self.endpoint.retries)
        try:
            answer = response.json()
            bindings = answer["results"]["bindings"]
            return pl.DataFrame({name: _terms([row.get(name) for row in bindings]) for name in answer["head"]["vars"]})
        except (ValueError, KeyError, TypeError, AttributeError, pl.exceptions.PolarsError) as error:
            kind = response.headers.get("content-type", "no content type")
            raise self._failure(f"its answer ({kind}) is not a whole SPARQL result in JSON: {error}") from error

    def construct(self, query: str) -> httpx2.Response:
        accept = "application/n-triples, text/turtle;q=0.9, application/rdf+xml;q=0.8"
        return self._send(query, is_update=False, retries=self.endpoint.retries, accept=accept)

    def update(self, update: str, *, repeatable: bool = True) -> None:
        self._send(update, is_update=True, retries=self.endpoint.retries if repeatable else 0)

    def _send(self, text: str, *, is_update: bool, retries: int, accept: str = "") -> httpx2.Response:
        import httpx2

        method, url, headers, body = self._request(text, is_update)
        headers = {**headers, "Accept": accept} if accept else headers
        timeout = self.endpoint.timeout_seconds or self.http.timeout
        for attempt in count():
            time.sleep(self.endpoint.retry_seconds if attempt else self.endpoint.pause_seconds)
            try:
                response = self.http.request(method, url, headers=headers, content=body, timeout=timeout)
            except (httpx2.HTTPError, httpx2.InvalidURL) as error:
                cause, transient = f"the request failed ({type(error).__name__}: {error}).", True
            else:
                cause, transient = _complaint(response, method), response.status_code in _TRANSIENT
                if not cause:
                    return response
            if attempt >= retries or not transient:
                break
        raise self._failure(cause)

    def _request(self, text: str, is_update: bool) -> tuple[str, str, Mapping[str, str], Any]:
        from SPARQLWrapper import JSON, POST, SPARQLWrapper

        endpoint = self.endpoint
        url, own_parameters = _split_query(endpoint.update_url if is_update else endpoint.url)
        wrapper = SPARQLWrapper(url, returnFormat=JSON, agent="Sericin")
        wrapper.setOnlyConneg(True)
        wrapper.setQuery(text)
        if is_update or len(text) > _LONGEST_GET:
            wrapper.setMethod(POST)
        if endpoint.login:
            wrapper.setCredentials(endpoint.login, endpoint.password)
        for name, value in (*own_parameters, *parse_qsl(endpoint.parameters.lstrip("?&"), keep_blank_values=True)):
            wrapper.addParameter(name, value)
        request = wrapper._createRequest()
        return request.get_method(), request.full_url, dict(request.header_items()), request.data

    def _failure(self, cause: str) -> RemoteError:
        address = urlsplit(self.endpoint.url)
        given = [*parse_qsl(address.query), *parse_qsl(self.endpoint.parameters)]
        for secret in (self.endpoint.password, *(value for _, value in given if len(value) > 7)):
            cause = cause.replace(secret, "***") if secret else cause
        return RemoteError(f"SPARQL endpoint {address.netloc.rpartition('@')[2]}{address.path}: {cause}")


def _split_query(url: str) -> tuple[str, list[tuple[str, str]]]:
    address = urlsplit(url)
    return address._replace(query="", fragment="").geturl(), parse_qsl(address.query, keep_blank_values=True)


def _complaint(response: httpx2.Response, method: str) -> str:
    if response.request.method != method:
        return f"it has moved, and the redirect drops the request. Use the address {_split_query(str(response.url))[0]}"
    if not response.is_success:
        return f"it answered {response.status_code} {response.reason_phrase}. {response.text[:500].strip()}"
    if response.status_code == 206 or response.headers.get("X-SQL-State") == "S1TAT":
        return "it ran out of time and gave only a part of the result."
    return ""


def _terms(bindings: list[Any]) -> pl.Series:
    kind, value, datatype, language = pl.Series(bindings, dtype=_TERM).struct.unnest()
    is_iri = kind == "uri"
    # Public data has IRIs with spaces and the like, which no output could hold.
    if not (broken := value.filter(is_iri & ~are_iris(value)).unique()).is_empty():
        mended = pl.Series([quote(each, safe="%/:?#@!$&'()*+,;=") for each in broken])
        if not are_iris(mended).all():
            raise ValueError(f"'{broken.filter(~are_iris(mended))[0]}' is not an IRI.")
        value = value.replace(broken, mended).zip_with(is_iri, value)
    typed = ("^^<" + datatype + ">").replace(f"^^<{XSD}string>", "")
    suffix = ("@" + language.str.to_lowercase()).fill_null(typed).fill_null("")
    return pl.select(
        pl.when(is_iri)
        .then(joined(("<", value, ">")))
        .when(kind == "bnode")
        .then("_:" + value)
        .otherwise(joined(('"', escaped(value), '"', suffix)))
    ).to_series()
