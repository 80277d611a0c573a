"""From changes to single subjects, in their order, to the patch that has their joint effect."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from pyoxigraph import BlankNode, NamedNode, Store

from sericin.kg.model.errors import ConflictError
from sericin.kg.store.database import Database
from sericin.kg.store.patches import Action, Step


class Mode(Enum):
    REPLACE = auto()
    ADD = auto()
    FILL = auto()  # a conflict if the property has other values
    DELETE = auto()  # the subject, with all its properties


@dataclass(frozen=True, slots=True, eq=False)
class Slot:
    """What a change does to which values. Values in other languages are not its business."""

    graph: str
    mode: Mode
    predicate: str = ""
    language: str = ""
    backward: bool = False
    conflict: str = ""  # the message for FILL


type Change = tuple[str, Slot, Sequence[str]]  # a subject and its values, in N-Triples syntax
type Item = Sequence[Change]
type _Properties = Mapping[str, frozenset[str]]
type _Key = tuple[str, str]  # a graph and a subject

_NONE = frozenset[str]()


class ItemConflictError(ConflictError):
    item: int = 0


class Upserts:
    """The store as it would be after some transactions. The caller holds the locks of their graphs."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._stored: dict[_Key, _Properties] = {}
        self._accepted: dict[_Key, _Properties] = {}
        self._draft: dict[_Key, dict[str, frozenset[str]]] = {}
        # For each predicate that is written backward, and each value: the subjects that may have it.
        self._pointing: dict[tuple[str, str], defaultdict[str, set[str]]] = {}

    def add(self, transaction: Sequence[Item]) -> None:
        """Takes all of its items, or raises and takes none."""
        self._draft = {}
        for position, item in enumerate(transaction):
            replaced: set[object] = set()
            for subject, slot, values in item:
                if slot.mode is Mode.DELETE:
                    self._properties(slot.graph, subject).clear()
                    continue
                # Two rules of one record may reach the same property, and the second must not undo the first.
                place = (subject, slot.predicate, slot.language, slot.backward)
                old = _NONE if slot.mode is Mode.ADD or place in replaced else self._values(subject, slot)
                replaced.add(place)
                if old and slot.mode is Mode.FILL and old != frozenset(values):
                    error = ItemConflictError(slot.conflict)
                    error.item = position
                    raise error
                self._exchange(subject, slot, old, values)
        self._accepted.update(self._draft)

    def patch(self) -> list[Step]:
        removed, added = defaultdict[str, list[str]](list), defaultdict[str, list[str]](list)
        for (graph, subject), after in self._accepted.items():
            before = self._stored[graph, subject]
            removed[graph] += _lacking(subject, before, after)
            added[graph] += _lacking(subject, after, before)
        # Removals go first, since the store takes "07" and "7" of a numeric type for the same value.
        changes = ((Action.REMOVE, removed), (Action.ADD, added))
        return [
            Step(action, graph, "".join(lines).encode())
            for action, by_graph in changes
            for graph, lines in by_graph.items()
            if lines
        ]

    def _values(self, subject: str, slot: Slot) -> frozenset[str]:
        if slot.backward:
            candidates = self._subjects_by_value(slot)[subject]
            candidates |= self._database.read(lambda store: _stored_subjects(store, slot, subject))
            return frozenset(
                each for each in candidates if subject in self._properties(slot.graph, each).get(slot.predicate, _NONE)
            )
        values = self._properties(slot.graph, subject).get(slot.predicate, _NONE)
        return values and frozenset(value for value in values if _language(value) == slot.language)

    def _exchange(self, subject: str, slot: Slot, old: frozenset[str], new: Iterable[str]) -> None:
        if not slot.backward:
            self._set(slot, subject, old, new)
            return
        for other in old:
            self._set(slot, other, frozenset({subject}), ())
        for other in new:
            self._set(slot, other, _NONE, (subject,))

    def _set(self, slot: Slot, subject: str, old: frozenset[str], new: Iterable[str]) -> None:
        properties = self._properties(slot.graph, subject)
        known = properties.get(slot.predicate)
        properties[slot.predicate] = (known - old).union(new) if known else frozenset(new)
        if self._pointing and (index := self._pointing.get((slot.graph, slot.predicate))) is not None:
            for value in new:
                index[value].add(subject)

    def _subjects_by_value(self, slot: Slot) -> defaultdict[str, set[str]]:
        if (index := self._pointing.get((slot.graph, slot.predicate))) is None:
            index = self._pointing[slot.graph, slot.predicate] = defaultdict(set)
            for (_, subject), properties in (*self._accepted.items(), *self._draft.items()):
                for value in properties.get(slot.predicate, _NONE):
                    index[value].add(subject)
        return index

    def _properties(self, graph: str, subject: str) -> dict[str, frozenset[str]]:
        key = graph, subject
        if (properties := self._draft.get(key)) is None:
            if key not in self._stored:
                self._stored[key] = self._database.read(lambda store: _stored_properties(store, graph, subject))
            properties = self._draft[key] = dict(self._accepted.get(key, self._stored[key]))
        return properties


def _lacking(subject: str, ours: _Properties, theirs: _Properties) -> Iterator[str]:
    for predicate, values in ours.items():
        for value in values - theirs.get(predicate, _NONE):
            yield f"{subject} {predicate} {value} .\n"


def _language(term: str) -> str:
    suffix = term.rpartition('"')[2]
    return suffix[1:] if suffix.startswith("@") else ""


def _node(term: str) -> NamedNode | BlankNode:
    return BlankNode(term[2:]) if term.startswith("_:") else NamedNode(term[1:-1])


def _stored_properties(store: Store, graph: str, subject: str) -> _Properties:
    found = defaultdict[str, list[str]](list)
    for quad in store.quads_for_pattern(_node(subject), None, None, NamedNode(graph)):
        _, predicate, value = str(quad.triple).split(" ", 2)
        found[predicate].append(value)
    return {predicate: frozenset(values) for predicate, values in found.items()}


def _stored_subjects(store: Store, slot: Slot, value: str) -> set[str]:
    quads = store.quads_for_pattern(None, NamedNode(slot.predicate[1:-1]), _node(value), NamedNode(slot.graph))
    return {str(quad.subject) for quad in quads}
