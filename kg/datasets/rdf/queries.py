"""The SPARQL that selects entities and fetches the triples on their routes."""

import re
from collections.abc import Iterable, Sequence
from typing import cast

import polars as pl
from pyoxigraph import BlankNode, DefaultGraph, NamedNode, QueryResultsFormat, QuerySolutions, Store

from sericin.kg.datasets.rdf.source import Request, Route
from sericin.kg.guards.network import NetworkGuard
from sericin.kg.model.errors import ForbiddenError, InvalidInputError, located
from sericin.kg.model.names import DEFAULT_PREFIXES, Prefixes

TYPES = "?s a ?a FILTER(isIRI(?a))"

type Graphs = Sequence[NamedNode | BlankNode | DefaultGraph]


def prologue(request: Request, prefixes: Prefixes) -> str:
    """Declares the prefixes that the restriction uses, all on one line."""
    used = set(re.findall(r"((?:[^\W\d_][\w-]*(?:\.[\w-]+)*)?):", request.restriction))
    return "".join(f"PREFIX {name}: <{iri}> " for name, iri in {**DEFAULT_PREFIXES, **prefixes}.items() if name in used)


def selection_pattern(request: Request, prefixes: Prefixes) -> str:
    """A pattern that binds ?a to the selected entities, some of them more than once."""
    parts = [values_of("a", request.listed)] if request.listed else []
    binds_entity = bool(request.restriction) and _check_restriction(request, prefixes)
    if request.type_iri:
        parts.append(f"?a a {request.type_iri} .")
    elif not binds_entity:
        parts.append("?a ?any_predicate ?any_object .")
    if request.restriction:
        parts.append(f"{request.restriction}\nFILTER(!isLiteral(?a))")
    return " ".join(parts)


def _check_restriction(request: Request, prefixes: Prefixes) -> bool:
    """Refuse what is no pattern or calls a service, and tell whether the restriction itself finds entities."""
    from sericin.kg.store.outbound import check_outbound
    from sericin.kg.store.snapshots import memory_store

    query = f"{prologue(request, prefixes)}SELECT * {{ {request.restriction}\n}}"
    with located("Restriction"):
        if check_outbound(query, NetworkGuard(unrestricted=True)):
            raise ForbiddenError("it may only look at its own dataset, so it cannot use SERVICE.")
        try:
            variables = cast("QuerySolutions", memory_store().query(query)).variables
        except SyntaxError as error:
            raise InvalidInputError(f"it is not a SPARQL pattern, or uses an unknown prefix: {error}") from error
    starts_optional = request.restriction.lstrip().upper().startswith("OPTIONAL")
    return "a" in (variable.value for variable in variables) and not starts_optional


def values_of(variable: str, terms: Iterable[str]) -> str:
    return f"VALUES ?{variable} {{ {' '.join(terms)} }}"


def route_pattern(route: Route) -> str:
    """Binds ?s ?p ?o to the triples of the last hop of a route that starts at ?a."""
    stops = ["?a", *(f"?stop{number}" for number in range(len(route)))]
    triples = []
    for number, hop in enumerate(route):
        near, far = stops[number : number + 2]
        predicate = hop.predicate or f"?via{number}"
        triples.append((far, predicate, near) if hop.backward else (near, predicate, far))
    subject, predicate, object_ = triples[-1]
    patterns = " ".join(" ".join(triple) + " ." for triple in triples)
    return f"{patterns} BIND({subject} AS ?s) BIND({predicate} AS ?p) BIND({object_} AS ?o)"


def union(patterns: Iterable[str]) -> str:
    return " UNION ".join(f"{{ {pattern} }}" for pattern in patterns)


def select(store: Store, graphs: Graphs, query: str) -> pl.DataFrame:
    """The solutions as terms in Turtle syntax. The query sees `graphs` as its default graph, and no other."""
    try:
        solutions = cast("QuerySolutions", store.query(query, default_graph=list(graphs), named_graphs=[]))
    except SyntaxError as error:
        raise InvalidInputError(f"Restriction: it cannot stand beside other patterns on ?a: {error}") from error
    table = solutions.serialize(format=QueryResultsFormat.TSV) or b""
    frame = pl.read_csv(table, separator="\t", quote_char=None, infer_schema=False)
    return frame.rename(lambda name: name.removeprefix("?"))


def entities_query(request: Request, prefixes: Prefixes) -> str:
    """Without its prologue, so that it can be a subquery."""
    limit = "" if request.limit is None else f" LIMIT {request.limit}"
    return f"SELECT DISTINCT ?a {{ {selection_pattern(request, prefixes)} }}{limit}"
