"""The names that DataPlatform's clients show for resources and vocabularies."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, TypedDict

from pydantic import Field, RootModel

from sericin.kg.semantics.vocabularies.browsing import View
from sericin.kg.semantics.vocabularies.catalog import Catalog
from sericin.kg.semantics.vocabularies.model import Text
from sericin.kg.semantics.vocabularies.titles import Title, titles
from sericin.server.calls import Call, Routes
from sericin.server.operations import Count
from sericin.server.routes.vocabularies import language_of

routes = Routes()
MAX_TITLES = 100_000


class Iris(RootModel[Annotated[list[str], Field(max_length=MAX_TITLES)]]):
    pass


class ResourceTitle(TypedDict):
    iri: str
    title: str
    lang: str
    fromIri: bool


class CatalogVocabulary(TypedDict):
    iri: str
    installed: bool
    vocabularyLabel: str
    label: ResourceTitle


class CatalogVocabularies(TypedDict):
    vocabularies: list[CatalogVocabulary]


def title_json(iri: str, title: Title) -> ResourceTitle:
    return ResourceTitle(iri=iri, title=title.text.value, lang=title.text.language, fromIri=title.is_from_iri)


def plain_view(call: Call) -> Callable[[Path], View]:
    """Without the vocabularies' indexes, so that a list never waits for one to be built."""
    return partial(View, catalog=Catalog(()), language=language_of(call, ""))


@routes.on("POST", "/dataplatform/api/explore/titles")
def get_titles(
    call: Call, body: Iris, *, context_graph: Annotated[str, "Prefer the labels in this graph."] = ""
) -> dict[str, ResourceTitle]:
    """Gives each IRI its label in the language of Accept-Language, or else the IRI's last part."""
    found = call.workspace.vocabularies.ask(plain_view(call), titles, body.root, context_graph)
    return {iri: title_json(iri, title) for iri, title in zip(body.root, found, strict=True)}


@routes.on("GET", "/dataplatform/api/vocabs")
def list_catalog_vocabularies(
    call: Call,
    *,
    offset: Annotated[Count, "How many to skip."] = 0,
    limit: Annotated[Count, "At most this many."] = 10**9,
) -> CatalogVocabularies:
    """Lists the vocabularies of `/vocabularies`."""
    listed = []
    for vocabulary in list(call.workspace.vocabularies.catalog().vocabularies)[offset : offset + limit]:
        iri, label = vocabulary.iri, vocabulary.label(language_of(call, ""))
        text = next((each for each in vocabulary.labels if each.value == label), Text(label))
        title = title_json(iri, Title(text, not vocabulary.labels))
        listed.append(CatalogVocabulary(iri=iri, installed=True, vocabularyLabel=label, label=title))
    return CatalogVocabularies(vocabularies=listed)
