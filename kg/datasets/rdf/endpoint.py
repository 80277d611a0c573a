"""Remote SPARQL endpoints as datasets."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import urlsplit
from uuid import uuid4

import polars as pl

from sericin.kg.datasets.dataset import Staged, Staging, dataset
from sericin.kg.datasets.rdf.endpoint_client import Client, Endpoint
from sericin.kg.datasets.rdf.evaluation import TRIPLES, Extract
from sericin.kg.datasets.rdf.ntriples import write_entities
from sericin.kg.datasets.rdf.queries import TYPES, prologue, route_pattern, selection_pattern, union, values_of
from sericin.kg.datasets.rdf.source import ClearGraph, EntityList, RdfDataset, Request
from sericin.kg.datasets.rdf.terms import iri, lexical_forms
from sericin.kg.frames.entities import Entities, Schema
from sericin.kg.model.errors import InvalidInputError, RemoteError
from sericin.kg.plugins.context import PluginContext
from sericin.kg.plugins.parameters import Iri, Named, Password

UPDATE_BYTES = 500_000
_ENTITIES_PER_QUERY = 250
_SELECTED = "<urn:sericin:selected>"
# SPARQL leaves the order of literals open where their values are equal or cannot be compared.
_ORDER_KEYS = ("?s", "?p", "STR(?o)", "LANG(?o)", "DATATYPE(?o)", "?o")
_HAS_BLANK = pl.any_horizontal(pl.col("s", "o").str.starts_with("_:"))


@dataset("sparqlEndpoint", "SPARQL endpoint", "Remote")
class SparqlEndpoint(RdfDataset):
    """A graph on another server, read page by page and written by updates."""

    # On a public endpoint, millions of triples can point to one entity.
    lists_backward_paths = False

    def __init__(
        self,
        context: PluginContext,
        *,
        url: Annotated[str, "The address that takes queries.", Named("endpointURI")],
        update_url: Annotated[str, "The address that takes updates, if it is another.", Named("updateURI")] = "",
        login: Annotated[str, "The user name for HTTP Basic authentication."] = "",
        password: Annotated[Password | None, "The password of that user."] = None,
        graph: Annotated[Iri | None, "The graph to read or write. By default, the endpoint's default graph."] = None,
        strategy: Annotated[
            Literal["simple", "subQuery", "parallel"],
            "subQuery sorts in a subquery, which Virtuoso needs beyond 10,000 results. The other two are alike.",
        ] = "parallel",
        use_order_by: Annotated[bool, "Sort results, without which pages can overlap or leave gaps."] = True,
        sparql_timeout: Annotated[int, "Milliseconds to wait for an answer. 0 stands for a minute."] = 0,
        page_size: Annotated[int, "The most results to ask for at once."] = 1000,
        entity_list: EntityList = None,
        pause_time: Annotated[int, "Milliseconds to wait before each request."] = 0,
        retry_count: Annotated[int, "How often to repeat a request after a passing failure."] = 3,
        retry_pause: Annotated[int, "Milliseconds to wait before repeating it."] = 1000,
        query_parameters: Annotated[str, "More parameters for each request, like &timeout=5000."] = "",
        clear_graph_before_execution: ClearGraph = False,
    ) -> None:
        super().__init__(context, entity_list)
        url, update_url = url.strip(), update_url.strip() or url.strip()
        if not all(map(_is_web_address, (url, update_url))):
            raise InvalidInputError("An endpoint's address must start with http:// or https:// and name a host.")
        if page_size < 1 or min(sparql_timeout, pause_time, retry_count, retry_pause) < 0:
            raise InvalidInputError("'pageSize' must be at least 1, and times and retries cannot be negative.")
        self._graph = iri(graph, "graph") if graph else ""
        self.clears = clear_graph_before_execution
        self._endpoint = Endpoint(
            url=url,
            update_url=update_url,
            login=login,
            password=password or "",
            parameters=query_parameters,
            page_size=page_size,
            sorts_in_subquery=strategy == "subQuery",
            ordered=use_order_by,
            timeout_seconds=sparql_timeout / 1000,
            pause_seconds=pause_time / 1000,
            retries=retry_count,
            retry_seconds=retry_pause / 1000,
            graph=self._graph,
        )

    def types(self) -> list[str]:
        with self.connected() as client:
            return [name for page in client.pages("?a", TYPES, "?a") for name in lexical_forms(page["a"])]

    def write(self, schema: Schema, batches: Iterable[Entities], staging: Staging) -> list[Staged]:
        path = staging.new_file()
        with path.open("wb") as file:
            write_entities(schema, batches, file)
        self.write_triples(path, staging)
        path.unlink()
        return []

    def write_triples(self, lines: Path, staging: Staging) -> list[Staged]:
        with self.connected() as client:
            if self.clears and not staging.partial:
                _replace_graph(client, self._graph, lines)
            else:
                _insert(client, self._graph, lines)
        return []

    def triples(self) -> Iterator[pl.DataFrame]:
        with self.connected() as client:
            yield _triples(client, "?s ?p ?o", "", 0)

    def _extracts(self, request: Request) -> Iterator[Extract]:
        prefixes = self._context.project.prefixes
        start, selected = prologue(request, prefixes), selection_pattern(request, prefixes)
        routes = list(map(route_pattern, request.routes))
        blank_entities = batch_number = 0
        with self.connected() as client:
            for page in client.pages("?a", selected, "?a", start, request.limit):
                named = page["a"].filter(page["a"].str.starts_with("<"))
                blank_entities += page.height - len(named)
                for roots in named.to_frame().iter_slices(min(_ENTITIES_PER_QUERY, self._endpoint.page_size)):
                    pattern = f"{values_of('a', roots['a'])} {union(routes)}"
                    batch_number += 1
                    yield Extract(
                        roots["a"], _triples(client, pattern, "", batch_number) if routes else TRIPLES.to_frame()
                    )
            if blank_entities:
                # A query cannot name a blank node, so these entities come in the same answer as their triples.
                entities = (
                    f"{{ SELECT DISTINCT ?a {{ {selected} FILTER(isBlank(?a)) }} ORDER BY ?a LIMIT {blank_entities} }}"
                )
                marker = f"{entities} BIND(?a AS ?s) BIND({_SELECTED} AS ?p) BIND(?a AS ?o)"
                triples = _triples(client, union([marker, *(f"{entities} {route}" for route in routes)]), start, 0)
                yield Extract(triples.filter(p=_SELECTED)["s"], triples.filter(pl.col("p") != _SELECTED))

    @contextmanager
    def connected(self) -> Iterator[Client]:
        with self._context.network.http_client() as http:
            yield Client(self._endpoint, http)


def _is_web_address(url: str) -> bool:
    with suppress(ValueError):
        address = urlsplit(url)
        return address.scheme in ("http", "https") and bool(address.hostname)
    return False


def _triples(client: Client, pattern: str, prologue: str, batch_number: int) -> pl.DataFrame:
    """The solutions for ?s ?p ?o, in which one label is one blank node. SPARQL promises that only per answer."""
    pages = list(client.pages("?s ?p ?o", pattern, " ".join(_ORDER_KEYS), prologue))
    triples = pl.concat([TRIPLES.to_frame(), *(page.select(TRIPLES.names()) for page in pages)])
    paged = triples.filter(_HAS_BLANK)
    if sum(page.select(_HAS_BLANK.any()).item() for page in pages) > 1:
        backwards = " ".join(f"DESC({key})" for key in _ORDER_KEYS)
        with_blanks = f"{{ {pattern} }} FILTER(isBlank(?s) || isBlank(?o))"
        together = client.select(prologue + client.query("?s ?p ?o", with_blanks, backwards)).select(TRIPLES.names())
        # Where the endpoint cut that answer short, it still shows whether the labels of the pages can be trusted.
        if not together.join(paged, on=TRIPLES.names(), how="anti").is_empty() or together.height == paged.height:
            if together.height < paged.height:
                raise RemoteError(
                    "The endpoint renames blank nodes in each answer, and one answer cannot hold all that are needed. "
                    "Lower 'pageSize', or raise the endpoint's limit on results."
                )
            triples = pl.concat([triples.filter(~_HAS_BLANK), together.reverse()])
    return triples.with_columns(pl.col("s", "o").str.replace("^_:", f"_:r{batch_number}x"))


def _replace_graph(client: Client, graph: str, path: Path) -> None:
    """The old triples stay until one request swaps in the new ones."""
    if path.stat().st_size <= UPDATE_BYTES:
        target = f"GRAPH {graph}" if graph else "DEFAULT"
        client.update(f"CLEAR SILENT {target} ;\n{_insertion(graph, path.read_bytes())}")
        return
    interim = f"<urn:sericin:upload:{uuid4()}>"
    try:
        _insert(client, interim, path)
        client.update(f"MOVE {interim} TO {graph or 'DEFAULT'}", repeatable=False)
    except RemoteError:
        with suppress(RemoteError):
            client.update(f"DROP SILENT GRAPH {interim}", repeatable=False)
        raise


def _insert(client: Client, graph: str, path: Path) -> None:
    """A label means one blank node only within a request, so all triples with blank nodes go in the last."""
    with_blanks: list[bytes] = []
    with path.open("rb") as file:
        while lines := file.readlines(UPDATE_BYTES):
            ground: list[bytes] = []
            for line in lines:
                subject, _, object_ = line.split(b" ", 2)
                (with_blanks if b"_:" in (subject[:2], object_[:2]) else ground).append(line)
            if ground:
                client.update(_insertion(graph, b"".join(ground)))
    if with_blanks:
        client.update(_insertion(graph, b"".join(with_blanks)), repeatable=False)


def _insertion(graph: str, lines: bytes) -> str:
    triples = lines.decode()
    return f"INSERT DATA {{ GRAPH {graph} {{\n{triples}}} }}" if graph else f"INSERT DATA {{\n{triples}}}"
