"""Saved SPARQL queries."""

from typing import Annotated, NotRequired, TypedDict
from uuid import uuid4

from pydantic import Field

from sericin.kg.formats.json.documents import Wire
from sericin.kg.semantics.vocabularies.model import Text, Texts, in_language
from sericin.kg.workspace.stored_queries import DEFAULT_CATALOG, QueryCatalog, StoredQuery
from sericin.server.calls import Call, Routes

routes = Routes()
_CATALOG = "/dataplatform/api/querycatalog"
MAX_CHARACTERS = 1_000_000

Context = Annotated[str, "The graph that holds the queries."]
_Text = Annotated[str, Field(max_length=MAX_CHARACTERS)]


class GivenText(Wire):
    value: _Text
    lang: str = ""


class NewQuery(Wire):
    iri: str = ""
    query_text: _Text = Field(min_length=1)
    labels: list[GivenText] = Field([], max_length=1000)
    descriptions: list[GivenText] = Field([], max_length=1000)

    def stored(self, iri: str) -> StoredQuery:
        labels, descriptions = (
            tuple(Text(each.value, each.lang) for each in texts) for texts in (self.labels, self.descriptions)
        )
        return StoredQuery(iri, self.query_text, labels, descriptions)


class ChangedQuery(NewQuery):
    iri: str


class CatalogText(TypedDict):
    value: str
    lang: str


class CatalogQuery(TypedDict):
    iri: str
    queryText: str
    queryTypes: list[str]
    labels: list[CatalogText]
    descriptions: list[CatalogText]
    created: NotRequired[CatalogText]
    modified: NotRequired[CatalogText]


class CatalogQueries(TypedDict):
    payload: list[CatalogQuery]


@routes.on("GET", _CATALOG)
def list_queries(
    call: Call,
    *,
    context_graph: Context = DEFAULT_CATALOG,
    lang_pref: Annotated[str, "The language of the label and the description that come first."] = "",
    owl_imports_resolution: Annotated[bool, "Add the queries of the graphs that it imports."] = True,
) -> CatalogQueries:
    """Lists the saved queries."""
    found = QueryCatalog(call.workspace.store, context_graph).all(imports=owl_imports_resolution)
    return CatalogQueries(payload=[_query_json(each, lang_pref) for each in found])


@routes.on("POST", _CATALOG, status=201)
def add_query(call: Call, body: NewQuery, *, context_graph: Context = DEFAULT_CATALOG) -> CatalogQuery:
    """Saves a new query or update, and gives it an IRI if it has none."""
    query = body.stored(body.iri or f"{context_graph}{uuid4()}")
    return _query_json(QueryCatalog(call.workspace.store, context_graph).add(query))


@routes.on("PUT", _CATALOG)
def change_query(call: Call, body: ChangedQuery, *, context_graph: Context = DEFAULT_CATALOG) -> CatalogQuery:
    """Changes a saved query.

    An empty list leaves the labels or descriptions as they are. One description with an empty value removes all.
    """
    return _query_json(QueryCatalog(call.workspace.store, context_graph).change(body.stored(body.iri)))


@routes.on("DELETE", _CATALOG, status=204)
def delete_query(
    call: Call, *, query_iri: Annotated[str, "The query's IRI."], context_graph: Context = DEFAULT_CATALOG
) -> None:
    """Deletes a saved query."""
    QueryCatalog(call.workspace.store, context_graph).delete(query_iri)


def _query_json(query: StoredQuery, language: str = "") -> CatalogQuery:
    document = CatalogQuery(
        iri=query.iri,
        queryText=query.text,
        queryTypes=list(query.types),
        labels=_texts_json(query.labels, language),
        descriptions=_texts_json(query.descriptions, language),
    )
    if query.created:
        document["created"] = CatalogText(value=query.created, lang="")
    if query.modified:
        document["modified"] = CatalogText(value=query.modified, lang="")
    return document


def _texts_json(texts: Texts, language: str) -> list[CatalogText]:
    best = in_language(texts, language)
    return [CatalogText(value=value, lang=lang) for value, lang in sorted(texts, key=lambda text: text.value != best)]
