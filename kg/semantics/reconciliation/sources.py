"""The indexes in which to look for a name."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from pathlib import Path

from pyoxigraph import Literal, NamedNode

from sericin.kg.semantics.vocabularies.catalog import Catalog
from sericin.kg.semantics.vocabularies.data import TYPE, Data, node_of, values_clause
from sericin.kg.semantics.vocabularies.entities import entity_term, part_played
from sericin.kg.semantics.vocabularies.index import Among, TermIndex
from sericin.kg.semantics.vocabularies.index_files import IndexFiles
from sericin.kg.semantics.vocabularies.model import TOP_CLASSES, Text, Vocabulary
from sericin.kg.semantics.vocabularies.statements import KIND_OF_TYPE
from sericin.kg.store.revisions import revision

_KEPT_ENTITY_INDEXES = 20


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
    types = defaultdict[str, set[str]](set)
    vocabularies = {NamedNode(each.iri) for each in data.catalog.vocabularies}
    for class_ in map(NamedNode, classes) if classes else [None]:
        for subject, _, type_, graph in data.quads(None, TYPE, class_):
            is_term = graph in vocabularies and isinstance(type_, NamedNode) and type_.value in KIND_OF_TYPE
            if isinstance(subject, NamedNode) and isinstance(type_, NamedNode) and not is_term:
                types[subject.value].add(type_.value)
    texts = defaultdict[str, list[tuple[str, Text]]](list)
    typed = f"{values_clause('?class', classes)} ?s a ?class ." if classes else ""
    predicates = [row[0] for row in data.select(f"SELECT DISTINCT ?p {{ {typed} ?s ?p ?o }}")] if types else []
    for predicate in (each for each in predicates if part_played(each.value)):
        name = predicate.value
        for subject, value in data.select(f"SELECT ?s ?o {{ {typed} ?s {predicate} ?o }}"):
            if isinstance(value, Literal) and isinstance(subject, NamedNode):
                texts[subject.value].append((name, Text(value.value, value.language or "")))
    return Vocabulary(iri="", terms={iri: entity_term(iri, types[iri], texts[iri]) for iri in sorted(types)})


def _forget_oldest(folder: Path) -> None:
    paths = list(folder.glob("*.sqlite"))
    if len(paths) > _KEPT_ENTITY_INDEXES:
        try:
            min(paths, key=lambda path: path.stat().st_mtime).unlink()
        except FileNotFoundError:
            return  # another worker was quicker
