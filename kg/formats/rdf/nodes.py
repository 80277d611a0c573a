"""Writing dataclasses as nodes of a graph and reading them back, both from one description of their fields."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol
from urllib.parse import quote

from pyoxigraph import Literal, NamedNode, Quad, Triple

from sericin.kg.formats.normal_form import MAX_DEPTH, TOO_DEEP
from sericin.kg.formats.rdf.values import INTEGER, Term, ValueCodec
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.names import RDF_TYPE

VOCABULARY = "urn:sericin:vocab:"
_AFTER, _NAME, _VALUE, _PORT, _NODE = (
    VOCABULARY + name for name in ("after", "name", "value", "port", "connectedNode")
)

type Facts = dict[str, list[str]]  # the objects of one subject, by predicate


def project_iri(project_id: str) -> str:
    return f"urn:sericin:project:{project_id}"


class Field(Protocol):
    """How one attribute is stored."""

    def write(self, value: Any, subject: str, writer: Writer) -> None: ...

    def read(self, facts: Facts, reader: Reader) -> Any: ...


@dataclass(frozen=True, slots=True)
class NodeType:
    """A node's IRI is its owner's, then `/segment/key`. Nodes of one segment that hold each other share the owner,
    so a rule keeps its IRI when it moves within its transform."""

    model: type
    iri: str
    segment: str
    fields: Mapping[str, Field]
    key: Callable[[Any], str] = lambda node: node.id


class Writer:
    def __init__(self, types: Mapping[type, NodeType], project_id: str) -> None:
        self.triples: set[Triple] = set()
        self.project = project_iri(project_id)
        self._types = types
        self._used: set[str] = set()

    def add(self, subject: str, predicate: str, value: Term) -> None:
        self.triples.add(Triple(NamedNode(subject), NamedNode(predicate), value))

    def task(self, task_id: str) -> NamedNode:
        return NamedNode(f"{self.project}/task/{quote(task_id, safe='')}")

    def mint(self, owner: str, segment: str, key: str) -> str:
        above, *last = owner.rsplit("/", 2)
        iri = stem = f"{above if last[:1] == [segment] else owner}/{segment}/{quote(key, safe='')}"
        while iri in self._used:  # a model that was built in code may repeat an id
            iri = f"{stem};{len(self._used)}"
        self._used.add(iri)
        return iri

    def child(self, node: object, owner: str) -> str:
        node_type = self._types[type(node)]
        iri = self.mint(owner, node_type.segment, node_type.key(node))
        self.describe(node, iri)
        return iri

    def describe(self, node: object, iri: str) -> None:
        node_type = self._types[type(node)]
        self.add(iri, RDF_TYPE, NamedNode(node_type.iri))
        for attribute, field in node_type.fields.items():
            field.write(getattr(node, attribute), iri, self)


class Reader:
    def __init__(self, types: Iterable[NodeType], triples: Iterable[Triple | Quad]) -> None:
        self._types = {node_type.iri: node_type for node_type in types}
        self._depth = 0
        self.subjects: dict[str, Facts] = {}
        for triple in triples:
            subject, term = triple.subject, triple.object
            if not isinstance(subject, Triple) and not isinstance(term, Triple):
                self.subjects.setdefault(subject.value, {}).setdefault(triple.predicate.value, []).append(term.value)

    def take(self, iri: str) -> Facts:
        """Each node is read once, which also rules out cycles."""
        if (facts := self.subjects.pop(iri, None)) is None:
            raise InvalidInputError(f"<{iri}> is not described, or belongs to two owners.")
        return facts

    def node(self, iri: str, expected: tuple[type, ...]) -> Any:
        facts = self.take(iri)
        node_type = next(filter(None, map(self._types.get, facts.get(RDF_TYPE, ()))), None)
        if node_type is None or node_type.model not in expected:
            raise InvalidInputError(f"<{iri}> must have the class {' or '.join(model.__name__ for model in expected)}.")
        if self._depth > MAX_DEPTH + 2:
            raise InvalidInputError(TOO_DEEP)
        self._depth += 1
        try:
            return node_type.model(**{name: field.read(facts, self) for name, field in node_type.fields.items()})
        except _FieldError as error:
            raise InvalidInputError(f"<{iri}> {error}") from None
        finally:
            self._depth -= 1


class _FieldError(Exception):
    """Said of the node that is being read."""


_REQUIRED = object()


def _only(facts: Facts, predicate: str) -> str:
    values = facts.get(predicate, ())
    if not values or values.count(values[0]) < len(values):
        raise _FieldError(f"needs one value of <{predicate}>, and has {len(values)}.")
    return values[0]


@dataclass(frozen=True, slots=True)
class Value:
    """`absent` is not written. It is part of the stored format, and stays when a default of the model changes."""

    predicate: str
    codec: ValueCodec
    absent: object = _REQUIRED

    def write(self, value: Any, subject: str, writer: Writer) -> None:
        if value != self.absent:
            writer.add(subject, self.predicate, self.codec.write(value))

    def read(self, facts: Facts, reader: Reader) -> Any:
        if self.predicate not in facts and self.absent is not _REQUIRED:
            return self.absent
        text = _only(facts, self.predicate)
        try:
            return self.codec.read(text)
        except ValueError, KeyError, InvalidInputError:
            raise _FieldError(f"cannot have '{text[:200]}' as its <{self.predicate}>.") from None


@dataclass(frozen=True, slots=True)
class ValueSet:
    predicate: str
    codec: ValueCodec

    def write(self, value: Any, subject: str, writer: Writer) -> None:
        for member in value:
            writer.add(subject, self.predicate, self.codec.write(member))

    def read(self, facts: Facts, reader: Reader) -> Any:
        return tuple(map(self.codec.read, sorted(facts.get(self.predicate, ()))))


@dataclass(frozen=True, slots=True)
class TaskReference:
    predicate: str
    absent: str | None = None

    def write(self, value: Any, subject: str, writer: Writer) -> None:
        if value:
            writer.add(subject, self.predicate, writer.task(value))

    def read(self, facts: Facts, reader: Reader) -> Any:
        return _only(facts, self.predicate).rpartition("/")[2] if self.predicate in facts else self.absent


@dataclass(frozen=True, slots=True)
class TaskReferences:
    predicate: str

    def write(self, value: Any, subject: str, writer: Writer) -> None:
        for task_id in value:
            writer.add(subject, self.predicate, writer.task(task_id))

    def read(self, facts: Facts, reader: Reader) -> Any:
        return tuple(sorted(iri.rpartition("/")[2] for iri in facts.get(self.predicate, ())))


@dataclass(frozen=True, slots=True)
class Edges:
    """The other nodes of its workflow that a node names, each at a numbered port. An open port names none."""

    predicate: str

    def write(self, value: Any, subject: str, writer: Writer) -> None:
        for port, node_id in enumerate(value):
            iri = writer.mint(subject, self.predicate.removeprefix(VOCABULARY), str(port))
            writer.add(subject, self.predicate, NamedNode(iri))
            writer.add(iri, _PORT, INTEGER.write(port))
            if node_id:
                writer.add(iri, _NODE, NamedNode(f"{subject.rpartition('/')[0]}/{quote(node_id, safe='')}"))

    def read(self, facts: Facts, reader: Reader) -> Any:
        port = Value(_PORT, INTEGER)
        edges = sorted(map(reader.take, facts.get(self.predicate, ())), key=lambda edge: port.read(edge, reader))
        return tuple(_only(edge, _NODE).rpartition("/")[2] if _NODE in edge else "" for edge in edges)


class Inline:
    """A part whose fields are said of the node that holds it. With none of them, it is `absent`."""

    def __init__(
        self,
        model: type,
        absent: object,
        **fields: Value | ValueSet | TaskReference | TaskReferences | Children | Inline,
    ) -> None:
        self._model, self._absent, self._fields = model, absent, fields
        self.predicates: set[str] = set()
        for field in fields.values():
            self.predicates |= field.predicates if isinstance(field, Inline) else {field.predicate}

    def write(self, value: Any, subject: str, writer: Writer) -> None:
        if value is not None:
            for attribute, field in self._fields.items():
                field.write(getattr(value, attribute), subject, writer)

    def read(self, facts: Facts, reader: Reader) -> Any:
        if self.predicates.isdisjoint(facts):
            return self._absent
        return self._model(**{name: field.read(facts, reader) for name, field in self._fields.items()})


@dataclass(frozen=True, slots=True)
class Child:
    predicate: str
    models: tuple[type, ...]
    optional: bool = False

    def write(self, value: Any, subject: str, writer: Writer) -> None:
        if value is not None:
            writer.add(subject, self.predicate, NamedNode(writer.child(value, subject)))

    def read(self, facts: Facts, reader: Reader) -> Any:
        if self.optional and self.predicate not in facts:
            return None
        return reader.node(_only(facts, self.predicate), self.models)


@dataclass(frozen=True, slots=True)
class Children:
    """Each child names the one before it, so adding, moving or removing one touches only its neighbours."""

    predicate: str
    models: tuple[type, ...]

    def write(self, value: Any, subject: str, writer: Writer) -> None:
        previous = None
        for member in value:
            iri = writer.child(member, subject)
            writer.add(subject, self.predicate, NamedNode(iri))
            if previous:
                writer.add(iri, _AFTER, NamedNode(previous))
            previous = iri

    def read(self, facts: Facts, reader: Reader) -> Any:
        members = facts.get(self.predicate)
        if not members:
            return ()
        following = {reader.subjects.get(iri, {}).get(_AFTER, [""])[0]: iri for iri in members}
        nodes, iri = [], ""
        while iri := following.pop(iri, ""):
            nodes.append(reader.node(iri, self.models))
        if len(nodes) < len(set(members)):
            raise _FieldError(f"has values of <{self.predicate}> that <{_AFTER}> does not put in one order.")
        return tuple(nodes)


@dataclass(frozen=True, slots=True)
class Entries:
    """Texts by name, such as parameters."""

    predicate: str

    def write(self, value: Any, subject: str, writer: Writer) -> None:
        for name, text in value.items():
            iri = writer.mint(subject, self.predicate.removeprefix(VOCABULARY), name)
            writer.add(subject, self.predicate, NamedNode(iri))
            writer.add(iri, _NAME, Literal(name))
            writer.add(iri, _VALUE, Literal(text))

    def read(self, facts: Facts, reader: Reader) -> Any:
        entries = map(reader.take, facts.get(self.predicate, ()))
        return dict(sorted((_only(entry, _NAME), _only(entry, _VALUE)) for entry in entries))
