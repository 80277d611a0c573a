"""Who wrote each graph, and which saved outputs still describe it.

The entries are triples of a system graph, so that they change in the same transaction as the data.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from hashlib import blake2b
from uuid import uuid4

from pyoxigraph import Literal, NamedNode, Store, Triple

from sericin.kg.model.names import SYSTEM_GRAPHS
from sericin.kg.store.patches import Action, Step, n_triples

LEDGER = NamedNode(SYSTEM_GRAPHS + "outputs")
_WRITTEN_BY, _CONTAINS, _EQUALS = (NamedNode(f"{LEDGER.value}#{name}") for name in ("writtenBy", "contains", "equals"))


@dataclass(frozen=True, slots=True)
class Entry:
    graph: str
    writers: frozenset[str] = frozenset()
    contains: frozenset[str] = frozenset()  # saved outputs whose triples are all in the graph
    equals: frozenset[str] = frozenset()  # the saved output, if any, that has exactly the graph's triples

    @property
    def files(self) -> frozenset[str]:
        return self.contains | self.equals

    def outputs_of(self, writers: Iterable[str]) -> frozenset[str]:
        prefix = _prefix(writers)
        return frozenset(name for name in self.contains if name.startswith(prefix))

    def after_replacing(self, writers: frozenset[str], output: str) -> Entry:
        return Entry(self.graph, writers, frozenset({output}), frozenset({output}))

    def after_adding(self, writers: frozenset[str], output: str, added: int) -> Entry:
        contains = self.contains - self.outputs_of(writers) | {output}
        return Entry(self.graph, self.writers | writers, contains, frozenset() if added else self.equals)

    def without_outputs(self) -> Entry:
        return replace(self, contains=frozenset(), equals=frozenset())

    def triples(self) -> set[Triple]:
        values = {_WRITTEN_BY: self.writers, _CONTAINS: self.contains, _EQUALS: self.equals}
        return {Triple(NamedNode(self.graph), key, Literal(value)) for key in values for value in values[key]}


def output_name(writers: Iterable[str]) -> str:
    return f"{_prefix(writers)}{uuid4().hex}.nt"


def read_entry(store: Store, graph: str) -> Entry:
    def values(key: NamedNode) -> frozenset[str]:
        quads = store.quads_for_pattern(NamedNode(graph), key, None, LEDGER)
        return frozenset(quad.object.value for quad in quads if isinstance(quad.object, Literal))

    return Entry(graph, values(_WRITTEN_BY), values(_CONTAINS), values(_EQUALS))


def read_entries(store: Store) -> list[Entry]:
    graphs = {quad.subject for quad in store.quads_for_pattern(None, None, None, LEDGER)}
    return [read_entry(store, graph.value) for graph in graphs if isinstance(graph, NamedNode)]


def revision_steps(old: Entry, new: Entry) -> list[Step]:
    changes = {Action.REMOVE: old.triples() - new.triples(), Action.ADD: new.triples() - old.triples()}
    return [Step(action, LEDGER.value, n_triples(triples)) for action, triples in changes.items() if triples]


def _prefix(writers: Iterable[str]) -> str:
    return blake2b(" ".join(sorted(writers)).encode(), digest_size=8).hexdigest() + "-"
