"""What graphs and resources are called. A server asks this in a worker."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from sericin.kg.model.errors import InvalidInputError
from sericin.kg.semantics.vocabularies.browsing import View
from sericin.kg.semantics.vocabularies.data import Data, node_of
from sericin.kg.semantics.vocabularies.model import Term, Text, in_language, local_name
from sericin.kg.store.imports import with_imports
from sericin.kg.store.snapshots import is_system_graph, named_graphs, open_snapshot


class Title(NamedTuple):
    text: Text
    is_from_iri: bool


class TitledGraph(NamedTuple):
    iri: str
    title: Title
    types: Sequence[str]


def titles(view: View, iris: Sequence[str], context: str) -> list[Title]:
    """A label in the `context` graph, or in what that imports, goes before those in other graphs."""
    data = view.open()
    scopes = [Data(data.store, with_imports(data.store, [node_of(context)]), view.catalog)] if context else []

    def title(iri: str) -> Title:
        with suppress(InvalidInputError):  # the clients ask about anything that they show
            for scope in (*scopes, data):
                if (term := scope.described(iri)).labels:
                    return _title(term, view.language)
        return _from_iri(iri)

    return list(map(title, iris))


def titled_graphs(view: View) -> list[TitledGraph]:
    """The named data graphs, empty ones too, each as it describes itself."""
    store = open_snapshot(view.snapshot)
    graphs = sorted((graph for graph in named_graphs(store) if not is_system_graph(graph)), key=str)
    terms = (Data(store, [graph], view.catalog).described(graph.value) for graph in graphs)
    return [TitledGraph(term.iri, _title(term, view.language), term.types) for term in terms]


def _title(term: Term, language: str) -> Title:
    label = in_language(term.labels, language)
    return next((Title(text, False) for text in term.labels if text.value == label), _from_iri(term.iri))


def _from_iri(iri: str) -> Title:
    return Title(Text(local_name(iri) or iri), True)
