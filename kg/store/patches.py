"""A change to the store as plain data. It has the same effect on every copy, down to the ids of blank nodes."""

import mmap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import batched
from pathlib import Path

from pyoxigraph import DefaultGraph, Literal, NamedNode, Quad, RdfFormat, Store, Triple, parse, serialize

from sericin.kg.model.errors import ForbiddenError, InvalidInputError
from sericin.kg.store.compaction import lower_compaction_priority
from sericin.kg.store.snapshots import Graph, count_triples, is_system_graph

# What one transaction may hold: about 20,000 triples. Oxigraph needs twenty times as much memory for it.
SMALL_BYTES = 2 << 20
_TRIPLE_BYTES = 100
_BATCH = SMALL_BYTES // _TRIPLE_BYTES
_TERM = NamedNode("urn:sericin:term")


class Action(Enum):
    CREATE = auto()
    CLEAR = auto()
    DROP = auto()
    ADD = auto()
    REMOVE = auto()


@dataclass(frozen=True, slots=True)
class Step:
    action: Action
    graph: str | None  # None is the unnamed graph
    triples: bytes | Path = b""  # valid N-Triples, whose blank node labels are the store's ids

    @property
    def size(self) -> int:
        return len(self.triples) if isinstance(self.triples, bytes) else self.triples.stat().st_size

    def quads(self) -> Iterator[Quad]:
        """The triples, as quads of the default graph."""
        if isinstance(self.triples, bytes):
            return parse(self.triples, RdfFormat.N_TRIPLES)
        return parse(path=self.triples, format=RdfFormat.N_TRIPLES)


type Patch = Sequence[Step]


def graph_node(graph: str | None) -> Graph:
    return DefaultGraph() if graph is None else NamedNode(graph)


def graph_iri(iri: str) -> NamedNode:
    try:
        return NamedNode(iri)
    except ValueError as error:
        raise InvalidInputError(f"The graph name '{iri}' is not an absolute IRI: {error}") from None


def check_writable(graph: str | None) -> None:
    if graph is not None and is_system_graph(graph_iri(graph)):
        raise ForbiddenError(f"<{graph}> is a configuration graph. It can be read, but not written this way.")


def n_triples(triples: Iterable[Triple] | Iterable[Quad]) -> bytes:
    return serialize(triples, format=RdfFormat.N_TRIPLES) or b""


def invalid_triples(error: SyntaxError) -> InvalidInputError:
    return InvalidInputError(f"The triples to write are not valid N-Triples: {error.msg}")


def is_small(store: Store, patch: Patch) -> bool:
    """Whether `apply_at_once` would be quick."""
    room = SMALL_BYTES - sum(step.size + _TRIPLE_BYTES for step in patch)
    for step in patch:
        if room > 0 and step.action in (Action.CLEAR, Action.DROP):
            room -= _TRIPLE_BYTES * count_triples(store, graph_node(step.graph), at_most=_BATCH + 1)
    return room > 0


def apply_at_once(store: Store, patch: Patch) -> None:
    transaction = _Transaction()
    for step in patch:
        try:
            transaction.add(step)
        except SyntaxError as error:
            raise invalid_triples(error) from None
    transaction.commit(store)


def apply_in_bulk(store: Store, patch: Patch) -> None:
    """Fast and in bounded memory, but in many transactions: only for a copy that nobody else reads."""
    for step in patch:
        graph = graph_node(step.graph)
        match step.action:
            case Action.ADD:
                _load(store, graph, step)
            case Action.REMOVE:
                for quad in step.quads():
                    store.remove(Quad(quad.subject, quad.predicate, quad.object, graph))
            case Action.CLEAR | Action.DROP:
                for quad in store.quads_for_pattern(None, None, None, graph):
                    store.remove(quad)
                if step.action is Action.DROP:
                    store.remove_graph(graph)
            case Action.CREATE:
                store.add_graph(graph)


def apply_to_copy(folder: Path, patch: Patch) -> None:
    store = Store(folder)
    lower_compaction_priority()
    try:
        apply_in_bulk(store, patch)
    except SyntaxError as error:
        raise invalid_triples(error) from None
    store.flush()


def _load(store: Store, graph: Graph, step: Step) -> None:
    quads = (Quad(quad.subject, quad.predicate, quad.object, graph) for quad in step.quads())
    if step.size < SMALL_BYTES:
        store.extend(quads)
    elif isinstance(step.triples, Path) and not may_have_blank_nodes(step.triples):
        store.bulk_load(path=step.triples, format=RdfFormat.N_TRIPLES, to_graph=graph, lenient=True)
    else:
        store.bulk_extend(quads)  # slower than `bulk_load`, which would rename the blank nodes


def may_have_blank_nodes(path: Path) -> bool:
    if path.stat().st_size == 0:
        return False
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return content.find(b"_:") >= 0


class _Transaction:
    """One SPARQL update, which is the only transaction of deletes and inserts that pyoxigraph has."""

    def __init__(self) -> None:
        self._operations: list[str] = []
        self._unwritable: list[Quad] = []  # SPARQL text cannot name a blank node, so a function hands these in

    def add(self, step: Step) -> None:
        action, triples = step.action, step.triples
        target = "" if step.graph is None else f"GRAPH {NamedNode(step.graph)}"
        verb = "INSERT" if action is Action.ADD else "DELETE"
        if action not in (Action.ADD, Action.REMOVE):
            if target or action is not Action.CREATE:
                self._operations.append(f"{action.name} SILENT {target or 'DEFAULT'}")
        elif isinstance(triples, bytes) and b"_:" not in triples and b"<<(" not in triples:
            # Lines that Sericin itself has just written are SPARQL already.
            self._operations.append(f"{verb} DATA {_block(target, triples.decode())}")
        else:
            for batch in batched(step.quads(), _BATCH, strict=False):
                self._change(verb, target, batch)

    def commit(self, store: Store) -> None:
        def term(row: Literal, column: Literal) -> NamedNode:
            return self._unwritable[int(row.value)][int(column.value)]  # type: ignore[no-any-return]

        store.update(";\n".join(self._operations), custom_functions={_TERM: term})

    def _change(self, verb: str, target: str, quads: Iterable[Quad]) -> None:
        first_row = len(self._unwritable)
        lines = []
        for quad in quads:
            line = str(quad.triple)
            if "_:" in line or "<<(" in line:
                self._unwritable.append(quad)
            else:
                lines.append(line)
        if lines:
            self._operations.append(f"{verb} DATA {_block(target, ' .\n'.join(lines))}")
        if rows := " ".join(map(str, range(first_row, len(self._unwritable)))):
            terms = " ".join(f"BIND({_TERM}(?row, {column}) AS ?{name})" for column, name in enumerate("spo"))
            self._operations.append(f"{verb} {_block(target, '?s ?p ?o')} WHERE {{ VALUES ?row {{ {rows} }} {terms} }}")


def _block(target: str, triples: str) -> str:
    return f"{{ {target} {{ {triples} }} }}" if target else f"{{ {triples} }}"
