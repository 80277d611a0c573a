"""The indexes in which to look for a name."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from pathlib import Path

from pyoxigraph import NamedNode

from sericin.kg.model.names import OWL
from sericin.kg.semantics.vocabularies.catalog import Catalog
from sericin.kg.semantics.vocabularies.data import TYPE, Data, node_of
from sericin.kg.semantics.vocabularies.index import Among, TermIndex
from sericin.kg.semantics.vocabularies.index_files import IndexFiles
from sericin.kg.semantics.vocabularies.model import TOP_CLASSES, Vocabulary
from sericin.kg.semantics.vocabularies.statements import KIND_OF_TYPE
from sericin.kg.store.revisions import revision

_KEPT_ENTITY_INDEXES = 20
_TERM_TYPES = frozenset(map(NamedNode, (*KIND_OF_TYPE, OWL + "Ontology")))


@dataclass(frozen=True, slots=True)
class Sources:
    indexes: Sequence[TermIndex]
    among: Among


def among_types(catalog: Catalog, types: Collection[str]) -> Among:
    """`types` are classes, which include their subclasses, or concept schemes."""
    if not types or not TOP_CLASSES.isdisjoint(types):
        return Among()
    # rdfs:Class and owl:Class, say, both stand for every class, however it is declared.
    if all(each in KIND_OF_TYPE and each.endswith(("#Class", "#Property", "#Concept")) for each in types):
        return Among(kinds={KIND_OF_TYPE[each] for each in types})
    return Among(groups={each for type_ in types for each in (type_, *catalog.descendants(type_))})


def with_entities(data: Data, files: IndexFiles, vocabularies: Sequence[TermIndex], types: Collection[str]) -> Sources:
    """The terms of those types, and the entities of the data."""
    among = among_types(data.catalog, types)
    vocabularies = [index for index in vocabularies if index.may_have(among)]
    classes = sorted(among.groups or [each for each, kind in KIND_OF_TYPE.items() if kind in among.kinds])
    if classes:
        classes = [each for each in classes if any(True for _ in data.quads(None, TYPE, node_of(each)))]
        if not classes:
            return Sources(vocabularies, among)
    names = [graph.value if isinstance(graph, NamedNode) else None for graph in data.graphs]
    state = blake2b(repr(sorted((str(name), revision(data.store, name)) for name in names)).encode()).hexdigest()
    files = IndexFiles(files.folder / "entities")
    index = files.find_or_make(" ".join(classes), state, lambda: _entities(data, classes))
    _forget_oldest(files.folder)
    return Sources([*vocabularies, index], among)


def _entities(data: Data, classes: Sequence[str]) -> Vocabulary:
    """Without the classes, properties and concepts of vocabularies, which have their own indexes."""
    vocabularies = {NamedNode(each.iri) for each in data.catalog.vocabularies}
    iris = {
        quad.subject.value
        for class_ in (map(NamedNode, classes) if classes else [None])
        for quad in data.quads(None, TYPE, class_)
        if isinstance(quad.subject, NamedNode) and not (quad.graph_name in vocabularies and quad.object in _TERM_TYPES)
    }
    return Vocabulary(iri="", terms={iri: data.described(iri) for iri in sorted(iris)})


def _forget_oldest(folder: Path) -> None:
    paths = list(folder.glob("*.sqlite"))
    if len(paths) > _KEPT_ENTITY_INDEXES:
        try:
            min(paths, key=lambda path: path.stat().st_mtime).unlink()
        except FileNotFoundError:
            return  # another worker was quicker
