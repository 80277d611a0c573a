"""Any input as something that answers SPARQL queries."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import IO, cast
from urllib.parse import urlencode

import polars as pl
from pyoxigraph import DefaultGraph, QueryResultsFormat, QuerySolutions, QueryTriples, RdfFormat, Store, parse

from sericin.kg.datasets.dataset import Staging
from sericin.kg.datasets.files import Member
from sericin.kg.datasets.rdf.endpoint import SparqlEndpoint
from sericin.kg.datasets.rdf.endpoint_client import Client
from sericin.kg.datasets.rdf.file import RdfFile
from sericin.kg.datasets.rdf.graphs import GraphDataset
from sericin.kg.datasets.rdf.parsing import canonical_triples
from sericin.kg.model.errors import InvalidInputError, RemoteError, located
from sericin.kg.plugins.context import PluginContext
from sericin.kg.store.queries import Dataset, Query, evaluate, own_dataset
from sericin.kg.store.scanner import Scanner
from sericin.kg.store.snapshots import memory_store
from sericin.kg.tasks.products import Product, Stored
from sericin.kg.tasks.rdf.triples import n_triples, parsed, triples_of

RELATIVE_BASE = "urn:sericin:relative/"  # Silk accepts <name> without a BASE


@dataclass(frozen=True, slots=True)
class LocalEndpoint:
    """Solutions and triples are frames of terms."""

    store: Store
    dataset: Dataset  # unless a query has FROM
    context: PluginContext
    staging: Staging

    def select(self, query: str, limit: int | None) -> Iterator[pl.DataFrame]:
        """At least one frame, so that the variables are known."""
        if limit is not None and not _outer_keywords(query) & {"LIMIT", "VALUES"}:
            query += f"\nLIMIT {limit}"
        with self._answer(query, QuerySolutions, QueryResultsFormat.TSV) as lines:
            schema = dict.fromkeys(re.findall(r"[?$](\S+)", lines.readline().decode()), pl.String)
            yield pl.DataFrame(schema=schema)
            while schema and (block := lines.read(2**22) + lines.readline()):
                cells = pl.read_lines(block)["line"].str.splitn("\t", len(schema))
                yield cells.struct.rename_fields(list(schema)).struct.unnest().select(pl.all().replace("", None))

    def construct(self, query: str) -> Iterator[pl.DataFrame]:
        with self._answer(query, QueryTriples, RdfFormat.N_TRIPLES) as lines:
            yield from canonical_triples(lines)

    @contextmanager
    def _answer(self, query: str, kind: type, syntax: QueryResultsFormat | RdfFormat) -> Iterator[IO[bytes]]:
        """Oxigraph's results must not change threads, so they are written out first."""
        dataset = own_dataset(Query(query, RELATIVE_BASE)) or self.dataset
        path = self.staging.new_file()
        with path.open("w+b") as lines:
            path.unlink()
            with evaluate(self.store, query, RELATIVE_BASE, dataset, self.context.network) as results:
                if not isinstance(results, kind):
                    raise InvalidInputError(
                        f"It must be a {'SELECT' if kind is QuerySolutions else 'CONSTRUCT'} query."
                    )
                results.serialize(lines, syntax)  # type: ignore[arg-type]
            lines.seek(0)
            yield lines


@dataclass(frozen=True, slots=True)
class RemoteEndpoint:
    client: Client
    context: PluginContext

    def select(self, query: str, limit: int | None) -> Iterator[pl.DataFrame]:
        """By pages, since endpoints cut long answers short without saying so."""
        client, keywords = self._client_for(query), _outer_keywords(query)
        if keywords & {"LIMIT", "OFFSET", "VALUES"}:
            yield client.select(query)
            return
        yield (header := client.select(f"{query}\nLIMIT 0"))
        if header.height:  # it ignores limits, so that was all
            return
        if client.endpoint.ordered and header.width and "ORDER" not in keywords:
            query += "\nORDER BY " + " ".join(f"?{name}" for name in header.columns)
        yield from client.pages_of(query + "\n", limit, distinct=False)

    def construct(self, query: str) -> Iterator[pl.DataFrame]:
        response = self._client_for(query).construct(query)
        media_type = response.headers.get("content-type", "")
        if not (syntax := RdfFormat.from_media_type(media_type)):
            raise RemoteError(f"The endpoint answered with '{media_type}', which is not an RDF syntax.")
        member = Member("answer", "The endpoint's answer", lambda: io.BufferedReader(io.BytesIO(response.content)))
        return parsed([(member, syntax)], self.context)

    def _client_for(self, query: str) -> Client:
        """The dataset's graph counts unless the query names graphs itself."""
        endpoint = self.client.endpoint
        if not endpoint.graph or any(key in ("FROM", "GRAPH") for key, _ in _keywords(query)):
            return self.client
        graph = urlencode({"default-graph-uri": endpoint.graph[1:-1]})
        return replace(self.client, endpoint=replace(endpoint, parameters=f"{endpoint.parameters}&{graph}"))


@contextmanager
def endpoint_of(
    product: Product, staging: Staging, timeout_seconds: float = 0
) -> Iterator[LocalEndpoint | RemoteEndpoint]:
    context = product.context
    match product.dataset if isinstance(product, Stored) else None:
        case SparqlEndpoint() as remote:
            with remote.connected() as client:
                settings = replace(client.endpoint, timeout_seconds=timeout_seconds or client.endpoint.timeout_seconds)
                yield RemoteEndpoint(replace(client, endpoint=settings), context)
            return
        case GraphDataset() as graph:
            store, graphs = graph.open()
            yield LocalEndpoint(store, Dataset(cast("list[DefaultGraph]", graphs)), context, staging)
            return
        case RdfFile() as file:
            with located(f"Dataset '{context.task_id}'"):
                store = _in_memory(file.quads())
        case _:
            store = _in_memory(triples_of(product, staging))
    yield LocalEndpoint(store, Dataset([DefaultGraph()]), context, staging)


def _in_memory(frames: Iterator[pl.DataFrame]) -> Store:
    """The default graph has the triples of all graphs. Unlike loading, extending keeps the labels of blank nodes."""
    store = memory_store()
    for frame in frames:
        store.extend(parse(n_triples(frame), RdfFormat.N_TRIPLES, lenient=True))
        if "g" in frame.columns:
            store.extend(parse(n_triples(frame.drop_nulls("g"), "g"), RdfFormat.N_QUADS, lenient=True))
    return store


def _keywords(query: str) -> Iterator[tuple[str, int]]:
    """Each with the number of braces around it."""
    scanner, depth = Scanner(query), 0
    while scanner.next.kind != "end":
        token = scanner.take()
        depth += (token.text == "{") - (token.text == "}")
        if token.kind == "word":
            yield token.key, depth


def _outer_keywords(query: str) -> set[str]:
    return {key for key, depth in _keywords(query) if not depth}
