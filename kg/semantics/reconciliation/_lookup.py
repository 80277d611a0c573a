"""What the transformer does, apart from its declaration, which loads with every worker."""

from pathlib import Path
from tempfile import TemporaryDirectory

from sericin.kg.model.errors import InvalidInputError, did_you_mean
from sericin.kg.plugins.context import PluginContext
from sericin.kg.semantics.reconciliation.candidates import exact, sure_one
from sericin.kg.semantics.reconciliation.sources import Sources, among_types, with_entities
from sericin.kg.semantics.vocabularies.catalog import Catalog
from sericin.kg.semantics.vocabularies.data import Data
from sericin.kg.semantics.vocabularies.index_files import IndexFiles, private_index
from sericin.kg.semantics.vocabularies.reading import read_file
from sericin.kg.semantics.vocabularies.register import chosen_among, vocabulary_graphs
from sericin.kg.semantics.vocabularies.searching import Hit, best, with_typos
from sericin.kg.semantics.vocabularies.words import key_of, typos_allowed, words_of
from sericin.kg.store.snapshots import data_graphs, open_snapshot

_NAMED_RIVALS = 3


def open_sources(context: PluginContext, vocabulary: str, file: str, type_iri: str) -> Sources:
    types = [type_iri] if type_iri else []
    if file:
        index = private_index(read_file(context.files.existing(file)))
        return Sources([index], among_types(Catalog([index.vocabulary]), types))
    if context.snapshot is None:
        raise InvalidInputError(
            "There are no installed vocabularies here. Add the vocabulary's file to the project, and name it in 'file'."
        )
    store = open_snapshot(context.snapshot)
    installed = vocabulary_graphs(store)
    graphs = chosen_among(installed, vocabulary)
    if vocabulary and not graphs:
        raise InvalidInputError(f"The vocabulary <{vocabulary}> is not installed.{did_you_mean(vocabulary, installed)}")
    with TemporaryDirectory() as scratch:
        files = IndexFiles(context.indexes or Path(scratch))
        indexes = [files.of_graph(store, graph) for graph in graphs]
        catalog = Catalog(index.vocabulary for index in indexes)
        if vocabulary:
            return Sources(indexes, among_types(catalog, types))
        return with_entities(Data(store, data_graphs(store), catalog), files, indexes, types)


def look_up(sources: Sources, value: str, forgives_typos: bool) -> str | None:
    """Raises ValueError if several fit equally well."""
    hits = exact(sources, value, _NAMED_RIVALS)
    if hit := sure_one(hits):
        return hit.label.iri
    if not hits and forgives_typos:
        hits = _nearest(sources, value)
        if len(hits) == 1:
            return hits[0].label.iri
    if hits:
        rivals = ", ".join(f"<{hit.label.iri}>" for hit in hits if hit.score == hits[0].score)
        raise ValueError(f"'{value}' fits several terms equally well, such as {rivals}.")
    return None


def _nearest(sources: Sources, value: str) -> list[Hit]:
    """All that are the fewest slips away. Numbers and short words, as in 'Type II', must be right."""
    from rapidfuzz.distance import OSA

    if not 0 < len(words := words_of(value)) <= 16:
        return []
    key, allowed = key_of(words), min(2, sum(map(typos_allowed, words)))
    fixed = [word for word in words if not typos_allowed(word)]
    hits = [
        Hit(-slips, label, index)
        for label, index in with_typos(sources.indexes, words, sources.among, _NAMED_RIVALS)
        if (slips := OSA.distance(key, label.key)) <= allowed
        and len(found := words_of(label.text)) == len(words)
        and set(fixed) <= set(found)
    ]
    hits = best(hits, _NAMED_RIVALS)
    return [hit for hit in hits if hit.score == hits[0].score]
