"""Evaluate a client's query on a snapshot. Nothing here limits time or memory: a server calls it in a worker."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path
from typing import IO, NamedTuple, cast

from pyoxigraph import (
    NamedNode,
    QueryBoolean,
    QueryResultsFormat,
    QuerySolutions,
    QueryTriples,
    RdfFormat,
    Store,
    Triple,
    serialize,
)

from sericin.kg.guards.network import NetworkGuard
from sericin.kg.model.errors import (
    BusyError,
    InvalidInputError,
    LimitExceededError,
    NotAcceptableError,
    NotFoundError,
    RemoteError,
)
from sericin.kg.model.names import Prefixes
from sericin.kg.store.equals import STANDS_FOR_ITS_EQUALS, equals_in
from sericin.kg.store.imports import with_imports
from sericin.kg.store.merging import merge_default_graph
from sericin.kg.store.outbound import check_outbound
from sericin.kg.store.patches import graph_iri, graph_node
from sericin.kg.store.scanner import Scanner, check_query_syntax, resolve, syntax_error
from sericin.kg.store.snapshots import Graph, data_graphs, open_snapshot
from sericin.kg.store.syntaxes import RDF_FORMATS, RESULT_FORMATS, content_type
from sericin.kg.workers.child import report_progress

# A result is held back until it has this size, so that most errors come before its first byte.
CHUNK_BYTES = 256 << 10
_CONTROLS = bytes(set(range(32)) - set(b"\t\n\r"))
_FORM = re.compile(
    r"(?:\s++|#[^\r\n]*+|(?:prefix|base)[^<#]*+<[^>]*+>)*+"
    r"(?:(select|ask|construct|describe)|(?:insert|delete|with|load|clear|drop|create|add|move|copy)\b)",
    re.IGNORECASE,
)
_FROM = re.compile("from", re.IGNORECASE)
_DESCRIBE = re.compile("describe", re.IGNORECASE)

type Chunk = tuple[str, bytes]  # the content type, and a piece of the content
type Results = QuerySolutions | QueryBoolean | QueryTriples


class Query(NamedTuple):
    text: str
    base: str | None = None
    default_graphs: Sequence[str] = ()  # these two override the query's FROM and FROM NAMED
    named_graphs: Sequence[str] = ()
    results_type: str | None = next(iter(RESULT_FORMATS))  # None if the client accepts no such type
    rdf_type: str | None = next(iter(RDF_FORMATS))
    inferred: str | None = None  # a graph that joins the default graph
    merges_equals: bool = False  # that graph lets entities that are the same share their triples
    imports: bool = False  # whether the graphs that it names bring along those that they import
    seconds: float = math.inf  # a time limit below the server's


class Dataset(NamedTuple):
    default: Sequence[Graph]
    named: Sequence[NamedNode] | None = None  # None is every named graph
    merges_equals: bool = False

    def with_imports(self, store: Store) -> Dataset:
        return Dataset(with_imports(store, self.default), self.named and with_imports(store, self.named))


def form_of(text: str) -> str | None:
    """SELECT, ASK, CONSTRUCT, DESCRIBE or UPDATE, by the first keyword. The text need not be valid."""
    return (match[1] or "update").upper() if (match := _FORM.match(text)) else None


def answer(snapshot: Path, query: Query, network: NetworkGuard) -> Chunk:
    """Returns the last chunk. The ones before it leave the worker as progress."""
    return answer_from(*opened(snapshot), query, network)


def answer_from(store: Store, everything: Dataset, query: Query, network: NetworkGuard) -> Chunk:
    if form_of(query.text) == "UPDATE":
        raise InvalidInputError("This is an update, not a query. Send it by POST to /sparql, as 'update'.")
    dataset = _read_dataset(store, query) or everything
    if query.inferred:
        if not store.contains_named_graph(inferred := NamedNode(query.inferred)):
            raise BusyError("Too many queries reason over different graphs at once. Try again.")
        dataset = Dataset([*dataset.default, inferred], dataset.named, query.merges_equals)
    with evaluate(store, query.text, query.base, dataset, network) as results:
        if not isinstance(results, QueryTriples):
            if query.results_type is None:
                raise NotAcceptableError(f"The results of SELECT and ASK come as {', '.join(RESULT_FORMATS)}.")
            output = _Output(RESULT_FORMATS[query.results_type])
            results.serialize(output.as_file(), RESULT_FORMATS[query.results_type])
            return output.rest()
        if query.rdf_type is None:
            raise NotAcceptableError(f"The results of CONSTRUCT and DESCRIBE come as {', '.join(RDF_FORMATS)}.")
        output = _Output(RDF_FORMATS[query.rdf_type])
        if len(dataset.default) > 1 and _DESCRIBE.search(query.text):
            serialize(dict.fromkeys(results), output.as_file(), RDF_FORMATS[query.rdf_type])
        else:
            results.serialize(output.as_file(), RDF_FORMATS[query.rdf_type])
        return output.rest()


def dump_graph(
    snapshot: Path, graph: str | None, media_type: str, headers_only: bool, imports: bool, prefixes: Prefixes
) -> Chunk:
    store, _ = opened(snapshot)
    if graph is not None and not store.contains_named_graph(graph_iri(graph)):
        raise NotFoundError(f"The graph <{graph}> does not exist.")
    output = _Output(RDF_FORMATS[media_type])
    if headers_only:
        return output.rest()
    name = graph_node(graph)
    if imports and len(graphs := with_imports(store, [name])) > 1:
        serialize(_merged(store, graphs), output.as_file(), RDF_FORMATS[media_type], prefixes=dict(prefixes))
    else:
        store.dump(output.as_file(), RDF_FORMATS[media_type], from_graph=name, prefixes=dict(prefixes))
    return output.rest()


def _merged(store: Store, graphs: Sequence[Graph]) -> Iterator[Triple]:
    """Of named graphs: each triple once, without keeping those already seen."""
    for position, graph in enumerate(graphs):
        unseen = f"CONSTRUCT {{ ?s ?p ?o }} {{ GRAPH {graph} {{ ?s ?p ?o }} FILTER NOT EXISTS {{ ?s ?p ?o }} }}"
        yield from cast("QueryTriples", store.query(unseen, default_graph=[*graphs[:position]]))


def dump_data_graphs(snapshot: Path, media_type: str, headers_only: bool) -> Chunk:
    store, everything = opened(snapshot)
    output = _Output(RDF_FORMATS[media_type])
    if not headers_only:
        quads = (quad for graph in everything.default for quad in store.quads_for_pattern(None, None, None, graph))
        serialize(quads, output.as_file(), RDF_FORMATS[media_type])
    return output.rest()


@contextmanager
def evaluate(store: Store, text: str, base: str | None, dataset: Dataset, network: NetworkGuard) -> Iterator[Results]:
    """Results are computed as they are read, so read them inside the block, which explains their errors."""
    calls_out = check_outbound(text, network, base)
    functions = None
    try:
        if len(dataset.default) > 1:
            check_query_syntax(text, base)
            equals = equals_in(store, dataset.default, text, base) if dataset.merges_equals else None
            functions = {STANDS_FOR_ITS_EQUALS: equals.stands} if equals else None
            text = merge_default_graph(text, base, partial(_is_shared, store, dataset.default), equals)
        named = None if dataset.named is None else [*dataset.named]
        yield store.query(
            text,
            base_iri=base,
            default_graph=[*dataset.default],
            named_graphs=named,  # type: ignore[arg-type]
            custom_functions=functions,  # type: ignore[arg-type]
        )
    except RecursionError:
        raise LimitExceededError("The query is nested too deeply.") from None
    except (SyntaxError, OSError, RuntimeError, ValueError) as error:
        if calls_out:
            raise RemoteError(f"A SERVICE clause failed: {error}") from None
        if isinstance(error, SyntaxError):
            raise syntax_error(error) from None
        if isinstance(error, OSError):
            raise
        raise InvalidInputError(f"The query cannot be evaluated: {error}") from None


def may_choose_graphs(query: Query) -> bool:
    """Without parsing it."""
    return bool(query.default_graphs or query.named_graphs or _FROM.search(query.text))


def chosen_default_graphs(snapshot: Path, query: Query) -> list[str] | None:
    """None if the query reads all data graphs."""
    dataset = _read_dataset(opened(snapshot)[0], query)
    return dataset and [each.value for each in dataset.default if isinstance(each, NamedNode)]


def _read_dataset(store: Store, query: Query) -> Dataset | None:
    dataset = chosen_dataset(query)
    return dataset.with_imports(store) if dataset and query.imports else dataset


def chosen_dataset(query: Query) -> Dataset | None:
    return given_dataset(query.default_graphs, query.named_graphs) or own_dataset(query)


def given_dataset(default: Sequence[str], named: Sequence[str]) -> Dataset | None:
    if not (default or named):
        return None
    return Dataset([*map(graph_iri, dict.fromkeys(default))], [*map(graph_iri, dict.fromkeys(named))])


def _is_shared(store: Store, graphs: Sequence[Graph], predicate: NamedNode) -> bool:
    users = (graph for graph in graphs if next(store.quads_for_pattern(None, predicate, None, graph), None))
    return len(list(islice(users, 2))) == 2


def own_dataset(query: Query) -> Dataset | None:
    if not _FROM.search(query.text):
        return None
    check_query_syntax(query.text, query.base)
    scanner = Scanner(query.text)
    prologue = scanner.prologue()
    if scanner.keyword("CONSTRUCT") and scanner.next.text == "{":
        scanner.block()
    default: list[str] = []
    named: list[str] = []
    while scanner.next.kind != "end" and scanner.next.text != "{":
        if scanner.next.kind == "word" and scanner.keyword("FROM"):
            graphs = named if scanner.next.kind == "word" and scanner.keyword("NAMED") else default
            graphs.append(resolve(scanner.iri(), prologue, query.base).value)
        elif scanner.take().key == "EXISTS":
            scanner.block()
    return given_dataset(default, named)


@lru_cache(maxsize=1)
def opened(snapshot: Path) -> tuple[Store, Dataset]:
    store = open_snapshot(snapshot)
    return store, Dataset(data_graphs(store))


class _Output:
    def __init__(self, syntax: RdfFormat | QueryResultsFormat) -> None:
        self._content_type = content_type(syntax)
        self._pending = bytearray()

    def as_file(self) -> IO[bytes]:
        return cast("IO[bytes]", self)

    def write(self, data: bytes) -> int:
        if len(self._pending) >= CHUNK_BYTES:
            report_progress(self.rest())
        self._pending += data
        return len(data)

    def flush(self) -> None:
        pass

    def rest(self) -> Chunk:
        data, self._pending = bytes(self._pending), bytearray()
        if self._content_type.endswith("+xml") and len(data.translate(None, _CONTROLS)) < len(data):
            raise NotAcceptableError("The result has a control character, which XML cannot hold. Ask for another type.")
        return self._content_type, data
