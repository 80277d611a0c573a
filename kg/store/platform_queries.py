"""Queries as eccenca's DataPlatform answers them: with imports, and with modifiers from outside the text."""

from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from pyoxigraph import Literal, NamedNode, Quad, RdfFormat, Store

from sericin.kg.guards.network import NetworkGuard
from sericin.kg.model.names import OWL
from sericin.kg.store.queries import Chunk, Query, answer_from, chosen_dataset, form_of, opened
from sericin.kg.store.scanner import Scanner, check_query_syntax
from sericin.kg.store.snapshots import memory_store

# The clients expect a server's own shapes under this name. Sericin's ship in its package, and are read from there.
_SHAPES = NamedNode("https://vocab.eccenca.com/shacl/")


class Modifiers(NamedTuple):
    distinct: bool = False
    offset: int | None = None  # takes the place of the query's own
    limit: int | None = None  # can only lower the query's own


def answer_for_platform(snapshot: Path, query: Query, modifiers: Modifiers, network: NetworkGuard) -> Chunk:
    form = form_of(query.text)
    if form == "SELECT" and modifiers != Modifiers():
        check_query_syntax(query.text, query.base)
        query = query._replace(text=_modified(query.text, modifiers))
    store, everything = opened(snapshot)
    dataset = chosen_dataset(query)
    if dataset and dataset.default == [_SHAPES] and not dataset.named and not store.contains_named_graph(_SHAPES):
        store = _built_in_shapes()
    content_type, data = answer_from(store, everything, query, network)
    # cmemc takes the first line for a header, and would report that there is no result.
    return content_type, b"result\r\n" + data if form == "ASK" and content_type.startswith("text/csv") else data


def _built_in_shapes() -> Store:
    store = memory_store()
    store.load(files("sericin").joinpath("shapes/configuration.ttl").read_bytes(), RdfFormat.TURTLE, to_graph=_SHAPES)
    store.add(Quad(_SHAPES, NamedNode(OWL + "versionInfo"), Literal(version("sericin")), _SHAPES))
    return store


def _modified(select: str, modifiers: Modifiers) -> str:
    """The query is valid. Its subqueries keep their own modifiers."""
    scanner = Scanner(select)
    prologue = scanner.prologue()
    scanner.keyword("SELECT")
    uniqueness = scanner.keyword("DISTINCT", "REDUCED") or ""
    start, end = scanner.position, None
    own: dict[str, int] = {}
    while scanner.next.kind != "end" and not (scanner.next.kind == "word" and scanner.next.key.startswith("VALUES")):
        before = scanner.position
        if scanner.next.kind == "word" and (keyword := scanner.keyword("LIMIT", "OFFSET")):
            end, own[keyword] = end or before, int(scanner.take().text)
        elif scanner.next.text == "{":
            scanner.block()
        else:
            scanner.take()
    offset = own.get("OFFSET", 0) if modifiers.offset is None else modifiers.offset
    limit = min((each for each in (own.get("LIMIT"), modifiers.limit) if each is not None), default=None)
    return (
        f"{prologue}SELECT {'DISTINCT' if modifiers.distinct else uniqueness} {select[start : end or scanner.position]}"
        f" OFFSET {offset} {'' if limit is None else f'LIMIT {limit}'} {select[scanner.position :]}"
    )
