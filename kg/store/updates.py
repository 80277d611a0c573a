"""Work out what a client's update changes, without touching the store. A server calls this in a worker.

Each WHERE runs as a query, and so has a query's default graph and limits. The server gets a list of triples, which it
can check and commit in bounded time.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import NamedTuple, cast
from uuid import uuid4

from pyoxigraph import BlankNode, DefaultGraph, NamedNode, Quad, QueryTriples, RdfFormat, Store, Triple

from sericin.kg.guards.network import NetworkGuard
from sericin.kg.model.errors import InvalidInputError, RemoteError, SericinError, located
from sericin.kg.store.patches import Action, Step, apply_in_bulk, check_writable, graph_node
from sericin.kg.store.patterns import FRESH
from sericin.kg.store.queries import Dataset, evaluate, given_dataset
from sericin.kg.store.scanner import Scanner, resolve, syntax_error
from sericin.kg.store.snapshots import Graph, data_graphs, is_system_graph, memory_store, named_graphs, open_snapshot
from sericin.kg.store.syntaxes import RDF_FORMATS, type_of_document
from sericin.kg.store.uploads import Document, Spool, read_document

_READING_KEYWORDS = ("WHERE", "CLEAR", "DROP", "CREATE", "ADD", "MOVE", "COPY")
_VARIABLE = f"urn:{FRESH}:variable:"
_UNNAMED, _ADD, _REMOVE = (NamedNode(f"urn:{FRESH}:{name}") for name in ("unnamed", "add", "remove"))


class Update(NamedTuple):
    text: str
    base: str | None = None
    default_graphs: Sequence[str] = ()  # the protocol's counterparts of USING and USING NAMED
    named_graphs: Sequence[str] = ()
    own_graph: str | None = None  # stands for the default graph, and is all that ALL means
    imports: bool = False  # whether the graphs of USING bring along those that they import
    seconds: float = math.inf  # a time limit below the server's


@dataclass(frozen=True, slots=True)
class UpdatePlan:
    steps: Sequence[Step]
    has_read: bool  # the steps depend on what the snapshot holds


class SnapshotNeededError(SericinError):
    """The update reads the store after all."""


def may_read(update: Update) -> bool:
    """A quick guess that spares the commonest updates, short INSERT DATA and DELETE DATA, a snapshot."""
    return len(update.text) > 100_000 or any(word in update.text.upper() for word in _READING_KEYWORDS)


def plan_update(
    snapshot: Path | None, update: Update, network: NetworkGuard, folder: Path, max_bytes: int
) -> UpdatePlan:
    planner = _Planner(snapshot, update, network, folder, max_bytes)
    try:
        return planner.plan()
    except InvalidInputError:
        if not planner.has_late_prologue:  # which the standard allows, and Oxigraph does not
            _check_syntax(update, folder / uuid4().hex)
        raise


def _check_syntax(update: Update, folder: Path) -> None:
    """Gives an error's place in the whole text. A read-only store refuses a valid update before evaluating any."""
    Store(folder).flush()
    try:
        with suppress(RuntimeError, OSError, ValueError):
            open_snapshot(folder).update(update.text, base_iri=update.base)
    except SyntaxError as error:
        raise syntax_error(error) from None


class _Planner:
    def __init__(
        self, snapshot: Path | None, update: Update, network: NetworkGuard, folder: Path, max_bytes: int
    ) -> None:
        self._snapshot, self._update, self._network = snapshot, update, network
        self._folder, self._max_bytes = folder, max_bytes
        self._scanner = Scanner(update.text)
        self._prologue = ""
        self._steps: list[Step] = []
        self._view: Store | None = None
        self._steps_in_view = 0
        self.has_late_prologue = False

    def plan(self) -> UpdatePlan:
        scanner = self._scanner
        self._prologue = scanner.prologue()
        while scanner.next.kind != "end":
            self._operation()
            if scanner.next.kind != "end":
                scanner.expect(";")
            if (prologue := scanner.prologue()).strip():
                self._prologue += prologue
                self.has_late_prologue = True
        return UpdatePlan(self._steps, has_read=self._view is not None)

    def _store(self) -> Store:
        """The snapshot as the operations so far have left it. A private copy is made once that differs."""
        if self._view is None:
            if self._snapshot is None:
                raise SnapshotNeededError
            self._view = open_snapshot(self._snapshot)
        if pending := self._steps[self._steps_in_view :]:
            if self._steps_in_view == 0:
                copy = self._folder / uuid4().hex
                self._view.backup(copy)
                self._view = Store(copy)
            apply_in_bulk(self._view, pending)
            self._steps_in_view = len(self._steps)
        return self._view

    def _operation(self) -> None:
        scanner = self._scanner
        verb = scanner.keyword("LOAD", "CLEAR", "DROP", "CREATE", "ADD", "MOVE", "COPY")
        if verb is None:
            self._modify()
            return
        silent = scanner.accept("SILENT")
        if verb == "LOAD":
            self._load(silent)
        elif verb == "CREATE":
            self._create(silent)
        elif verb in ("CLEAR", "DROP"):
            self._steps += [Step(Action[verb], graph) for graph in self._graphs_to_clear(silent)]
        else:
            self._transfer(verb, silent)

    def _iri(self) -> str:
        return resolve(self._scanner.iri(), self._prologue, self._update.base).value

    def _target(self) -> str:
        self._scanner.expect("GRAPH")
        check_writable(graph := self._iri())
        return graph

    def _graph_or_default(self) -> str | None:
        if self._scanner.accept("DEFAULT"):
            return self._update.own_graph
        self._scanner.accept("GRAPH")
        return self._iri()

    def _exists(self, graph: str | None, *, or_fail: bool) -> bool:
        exists = graph in (None, self._update.own_graph) or self._store().contains_named_graph(graph_node(graph))
        if or_fail and not exists:
            raise InvalidInputError(f"The graph <{graph}> does not exist.")
        return exists

    def _create(self, silent: bool) -> None:
        graph = self._target()
        if not silent and self._exists(graph, or_fail=False):
            raise InvalidInputError(f"The graph <{graph}> exists already.")
        self._steps.append(Step(Action.CREATE, graph))

    def _graphs_to_clear(self, silent: bool) -> list[str | None]:
        scope = self._scanner.keyword("DEFAULT", "NAMED", "ALL")
        if scope is None:
            graph = self._target()
            return [graph] if silent or self._exists(graph, or_fail=True) else []
        if self._update.own_graph:
            return [] if scope == "NAMED" else [self._update.own_graph]
        named = [] if scope == "DEFAULT" else named_graphs(self._store())
        unnamed = [] if scope == "NAMED" else [None]
        return [*unnamed, *(graph.value for graph in named if not is_system_graph(graph))]

    def _transfer(self, verb: str, silent: bool) -> None:
        source = self._graph_or_default()
        self._scanner.expect("TO")
        check_writable(target := self._graph_or_default())
        if verb == "MOVE":
            check_writable(source)
        if not self._exists(source, or_fail=not silent) or source == target:
            return
        triples = self._folder / uuid4().hex
        self._store().dump(triples, RdfFormat.N_TRIPLES, from_graph=graph_node(source))
        self._steps += [] if verb == "ADD" else [Step(Action.CLEAR, target)]
        self._steps += [Step(Action.CREATE, target), Step(Action.ADD, target, triples)]
        self._steps += [Step(Action.DROP, source)] if verb == "MOVE" else []

    def _load(self, silent: bool) -> None:
        url = self._iri()
        graph = self._target() if self._scanner.accept("INTO") else self._update.own_graph
        spool = self._spool()
        try:
            with located("LOAD"):
                read_document(_download(url, self._network, self._folder, self._max_bytes), url, graph, spool)
        except InvalidInputError, RemoteError:
            if not silent:
                raise
        else:
            self._steps += spool.steps(Action.ADD)

    def _modify(self) -> None:
        scanner = self._scanner
        has_with = scanner.keyword("WITH")
        graph = self._iri() if has_with else self._update.own_graph
        removals: list[Quad] = []
        additions: list[Quad] = []
        verb = scanner.keyword("DELETE", "INSERT")
        if verb is None:
            raise scanner.unexpected()
        if not has_with and scanner.keyword("DATA"):
            self._data(Action.ADD if verb == "INSERT" else Action.REMOVE)
            return
        if not has_with and verb == "DELETE" and scanner.keyword("WHERE"):
            pattern = scanner.block()
            self._run(self._template(pattern, graph), [], self._dataset(graph, [], []), pattern)
            return
        if verb == "DELETE":
            removals = self._template(scanner.block(), graph)
        if verb == "INSERT" or scanner.keyword("INSERT"):
            additions = self._template(scanner.block(), graph)
        default: list[str] = []
        named: list[str] = []
        while scanner.keyword("USING"):
            (named if scanner.accept("NAMED") else default).append(self._iri())
        scanner.expect("WHERE")
        self._run(removals, additions, self._dataset(graph, default, named), scanner.block())

    def _data(self, action: Action) -> None:
        quads = self._quads(f"INSERT DATA {self._scanner.data_block()}")
        if action is Action.REMOVE:
            _refuse_blank_nodes(quads)
        spool = self._spool()
        own_graph = self._update.own_graph
        spool.add_quads(self._wherever_held(quads) if action is Action.REMOVE and not own_graph else quads, own_graph)
        self._steps += spool.steps(action)

    def _template(self, block: str, graph: str | None) -> list[Quad]:
        """Oxigraph reads the template, with IRIs that stand for its variables."""
        scanner, tokens = Scanner(block), []
        while scanner.next.kind != "end":
            token = scanner.take()
            is_variable = token.kind == "variable"
            tokens.append(f"<{_VARIABLE}{token.text[1:].encode().hex()}>" if is_variable else token.text)
        quads = self._quads(f"{f'WITH <{graph}>' if graph else ''} INSERT {' '.join(tokens)} WHERE {{}}")
        for name in {quad.graph_name for quad in quads}:
            check_writable(name.value if isinstance(name, NamedNode) else None)
        return quads

    def _quads(self, insertion: str) -> list[Quad]:
        store = memory_store()
        try:
            store.update(self._prologue + insertion, base_iri=self._update.base)
        except SyntaxError as error:
            raise syntax_error(error) from None
        except ValueError as error:
            raise InvalidInputError(f"The update cannot be evaluated: {error}") from None
        return list(store)

    def _dataset(self, graph: str | None, default: Sequence[str], named: Sequence[str]) -> Dataset | None:
        own = given_dataset(default, named) or (Dataset([NamedNode(graph)]) if graph else None)
        given = given_dataset(self._update.default_graphs, self._update.named_graphs)
        if own and given:
            raise InvalidInputError(
                "An update with USING or WITH cannot have using-graph-uri or using-named-graph-uri."
            )
        dataset = own or given
        is_using = given or default or named
        return dataset.with_imports(self._store()) if dataset and is_using and self._update.imports else dataset

    def _run(self, removals: list[Quad], additions: list[Quad], chosen: Dataset | None, pattern: str) -> None:
        """The query makes a triple `graph action <<( s p o )>>` for each quad to change."""
        _refuse_blank_nodes(removals)
        template = " ".join(
            f"{_spelled(quad.graph_name)} {action} {_spelled(quad.triple)} ."
            for action, quads in ((_REMOVE, removals), (_ADD, additions))
            for quad in quads
        )
        query = f"{self._prologue}CONSTRUCT {{ {template} }} WHERE {pattern}"
        spools = {_REMOVE: self._spool(), _ADD: self._spool()}
        dataset = chosen or Dataset(data_graphs(self._store()))
        with evaluate(self._store(), query, self._update.base, dataset, self._network) as changes:
            for (name, action), group in groupby(cast("QueryTriples", changes), lambda t: (t.subject, t.predicate)):
                triples = (cast("Triple", change.object) for change in group)
                if (name, action, chosen) == (_UNNAMED, _REMOVE, None):
                    quads = (Quad(triple.subject, triple.predicate, triple.object) for triple in triples)
                    spools[action].add_quads(self._wherever_held(quads), None)
                elif isinstance(name, NamedNode):
                    spools[action].add(None if name == _UNNAMED else name.value, triples)
        self._steps += [*spools[_REMOVE].steps(Action.REMOVE), *spools[_ADD].steps(Action.ADD)]

    def _wherever_held(self, removals: Iterable[Quad]) -> Iterator[Quad]:
        """The default graph is a merge, so a triple leaves it only by leaving every data graph that holds it."""
        for quad in removals:
            if isinstance(quad.graph_name, DefaultGraph):
                holders = self._store().quads_for_pattern(quad.subject, quad.predicate, quad.object)
                yield from (held for held in holders if not is_system_graph(cast("Graph", held.graph_name)))
            else:
                yield quad

    def _spool(self) -> Spool:
        return Spool(self._folder, self._max_bytes)


def _spelled(term: object) -> str:
    if isinstance(term, Triple):
        return f"<<( {' '.join(map(_spelled, term))} )>>"
    if isinstance(term, NamedNode) and term.value.startswith(_VARIABLE):
        return "?" + bytes.fromhex(term.value.removeprefix(_VARIABLE)).decode()
    return str(_UNNAMED if isinstance(term, DefaultGraph) else term)


def _refuse_blank_nodes(statements: Iterable[Quad | Triple]) -> None:
    for statement in statements:
        if isinstance(statement.subject, BlankNode) or isinstance(statement.object, BlankNode):
            raise InvalidInputError("Invalid SPARQL: DELETE cannot name a blank node. Match it with a variable.")
        if isinstance(statement.object, Triple):
            _refuse_blank_nodes([statement.object])


def _download(url: str, network: NetworkGuard, folder: Path, max_bytes: int) -> Document:
    path = folder / uuid4().hex
    accept = ", ".join([*dict.fromkeys(syntax.media_type for syntax in RDF_FORMATS.values()), "*/*;q=0.1"])
    response = network.download(url, path, max_bytes, accept)
    declared = response.headers.get("content-type")
    if (media_type := type_of_document(declared, response.url.path)) is None:
        raise RemoteError(f"{response.url.host} answered with '{declared}', which is not an RDF syntax.")
    return Document(path, media_type, url)
