"""Profiles as triples: VoID where it fits, and the terms of `vocab/profiles.ttl` for the rest."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from pyoxigraph import NamedNode, Triple

from sericin.kg.formats.rdf.nodes import (
    VOCABULARY,
    Child,
    Children,
    Entries,
    Facts,
    NodeType,
    Reader,
    TaskReference,
    Value,
    ValueSet,
    Writer,
)
from sericin.kg.formats.rdf.values import BOOLEAN, DOUBLE, INTEGER, NAME, PATH, TEXT, TIME, one_of
from sericin.kg.model.names import RDF, RDF_TYPE, RDFS
from sericin.kg.model.paths import Forward, format_path
from sericin.kg.semantics.profiling.model import (
    Bin,
    Column,
    DataKind,
    DatasetProfile,
    Frequency,
    PathProfile,
    Reading,
    Relation,
    RelationKind,
    TypeProfile,
)

VOID = "http://rdfs.org/ns/void#"
_DCTERMS = "http://purl.org/dc/terms/"
_SN = VOCABULARY


def _count(name: str) -> Value:
    return Value(_SN + name, INTEGER)


def _text(name: str) -> Value:
    return Value(_SN + name, TEXT, "")


@dataclass(frozen=True, slots=True)
class _Property(Value):
    """A path that is one property is also that of a VoID partition."""

    def write(self, value: Any, subject: str, writer: Writer) -> None:
        Value.write(self, value, subject, writer)
        match value:
            case (Forward(name),) if isinstance(iri := NAME.write(name), NamedNode):
                writer.add(subject, VOID + "property", iri)


@dataclass(frozen=True, slots=True)
class _Class(Value):
    def write(self, value: Any, subject: str, writer: Writer) -> None:
        Value.write(self, value, subject, writer)
        if isinstance(iri := NAME.write(value), NamedNode):
            writer.add(subject, VOID + "class", iri)


class _Subject:
    """The node's own IRI, which the reader of the graph fills in."""

    def write(self, value: Any, subject: str, writer: Writer) -> None:
        writer.add(subject, RDF_TYPE, NamedNode(VOID + "Dataset"))

    def read(self, facts: Facts, reader: Reader) -> str:
        return ""


_FREQUENCIES = (Frequency,)
_NODE_TYPES = (
    NodeType(
        DatasetProfile,
        _SN + "DatasetProfile",
        "profile",
        {
            "dataset": TaskReference(_SN + "profiledDataset"),
            "uri": _Subject(),
            "uri_prefix": _text("uriPrefix"),
            "created": Value(_DCTERMS + "created", TIME),
            "version": _text("fileVersion"),
            "types": Children(VOID + "classPartition", (TypeProfile,)),
        },
    ),
    NodeType(
        TypeProfile,
        _SN + "TypeProfile",
        "type",
        {
            "type_uri": _Class(_SN + "profiledType", TEXT),
            "entities": Value(VOID + "entities", INTEGER),
            "limit": Value(_SN + "entityLimit", INTEGER, None),
            "is_complete": Value(_SN + "isComplete", BOOLEAN),
            "paths": Children(VOID + "propertyPartition", (PathProfile,)),
        },
    ),
    NodeType(
        PathProfile,
        _SN + "PathProfile",
        "path",
        {
            "path": _Property(_SN + "profiledPath", PATH),
            "has_objects": Value(_SN + "hasObjects", BOOLEAN, False),
            "count": Value(VOID + "triples", INTEGER),
            "distinct": Value(VOID + "distinctObjects", INTEGER),
            "gaps": _count("gaps"),
            "most_per_entity": _count("mostPerEntity"),
            "key_rank": Value(_SN + "keyRank", INTEGER, 0),
            "reading": Child(_SN + "reading", (Reading,)),
            "alternatives": Children(_SN + "alternativeReading", (Reading,)),
            "is_xsd_spelled": Value(_SN + "isXsdSpelled", BOOLEAN),
            "misfit_count": _count("misfitCount"),
            "placeholder_count": _count("placeholderCount"),
            "misfits": Children(_SN + "misfit", _FREQUENCIES),
            "currency": _text("currency"),
            "separator": _text("listSeparator"),
            "minimum": _text("minimum"),
            "maximum": _text("maximum"),
            "mean": Value(_SN + "mean", DOUBLE, None),
            "shortest": _count("shortest"),
            "longest": _count("longest"),
            "mean_length": Value(_SN + "meanLength", DOUBLE),
            "histogram": Children(_SN + "bin", (Bin,)),
            "top_values": Children(_SN + "topValue", _FREQUENCIES),
            "samples": Children(_SN + "sampleValue", _FREQUENCIES),
            "warnings": ValueSet(_SN + "profileWarning", TEXT),
        },
    ),
    NodeType(
        Reading,
        _SN + "Reading",
        "reading",
        {
            "kind": Value(_SN + "dataKind", one_of(DataKind)),
            "parser": _text("parser"),
            "parameters": Entries(_SN + "parserParameter"),
            "label": Value(RDFS + "label", TEXT),
        },
        lambda reading: reading.kind,
    ),
    NodeType(
        Frequency,
        _SN + "Frequency",
        "value",
        {"value": Value(RDF + "value", TEXT), "count": _count("occurrences")},
        lambda _: "n",
    ),
    NodeType(
        Bin,
        _SN + "Bin",
        "bin",
        {"low": _text("minimum"), "high": _text("maximum"), "count": _count("occurrences")},
        lambda each: each.low,
    ),
    NodeType(
        Relation,
        _SN + "Relation",
        "relation",
        {
            "kind": Value(_SN + "relationKind", one_of(RelationKind)),
            "source": Child(_SN + "fromColumn", (Column,)),
            "target": Child(_SN + "toColumn", (Column,)),
            "confidence": Value(_SN + "relationConfidence", DOUBLE),
            "reason": Value(RDFS + "comment", TEXT),
            "separator": _text("listSeparator"),
            "total": _count("occurrences"),
            "found": _count("foundValues"),
            "examples": Children(_SN + "sampleValue", _FREQUENCIES),
        },
        lambda relation: relation.kind,
    ),
    NodeType(
        Column,
        _SN + "Column",
        "column",
        {
            "dataset": TaskReference(_SN + "profiledDataset"),
            "type_uri": Value(_SN + "profiledType", TEXT),
            "path": Value(_SN + "profiledPath", PATH),
        },
        lambda column: format_path(column.path),
    ),
)
_BY_MODEL = {each.model: each for each in _NODE_TYPES}


class _ProfileWriter(Writer):
    """Names types and paths as the profile says."""

    def __init__(self, project_id: str, profile: DatasetProfile) -> None:
        super().__init__(_BY_MODEL, project_id)
        self._profile, self._type_uri = profile, ""

    def child(self, node: object, owner: str) -> str:
        if isinstance(node, TypeProfile):
            self._type_uri, iri = node.type_uri, self._profile.type_iri(node.type_uri)
        elif isinstance(node, PathProfile):
            iri = self._profile.path_iri(self._type_uri, node.path)
        else:
            return super().child(node, owner)
        self.describe(node, iri)
        return iri


def profile_triples(project_id: str, profile: DatasetProfile) -> set[Triple]:
    writer = _ProfileWriter(project_id, profile)
    writer.describe(profile, profile.uri)
    return writer.triples


def read_profile(triples: Iterable[Triple]) -> DatasetProfile | None:
    reader = Reader(_NODE_TYPES, triples)
    for iri, facts in reader.subjects.items():
        if _BY_MODEL[DatasetProfile].iri in facts.get(RDF_TYPE, ()):
            profile: DatasetProfile = reader.node(iri, (DatasetProfile,))
            return replace(profile, uri=iri)
    return None


def relation_triples(project_id: str, relations: Iterable[Relation]) -> set[Triple]:
    writer = Writer(_BY_MODEL, project_id)
    for relation in relations:
        writer.child(relation, writer.project)
    return writer.triples
