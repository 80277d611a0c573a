"""The Reconciliation Service API. Each route is there twice: for the admin's credential, and under a key."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from pydantic import Field
from starlette.middleware.cors import CORSMiddleware
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Send
from starlette.types import Scope as Connection

from sericin.kg.model.errors import InvalidInputError, NotFoundError
from sericin.kg.semantics.reconciliation import service
from sericin.kg.semantics.reconciliation.service import Scope, Service
from sericin.kg.semantics.vocabularies.browsing import View
from sericin.kg.semantics.vocabularies.catalog import Catalog
from sericin.kg.semantics.vocabularies.data import node_of
from sericin.server import reconciliation_json as json
from sericin.server.access import KEYED_PATH, PREFIX
from sericin.server.calls import Call, Routes
from sericin.server.operations import Count
from sericin.server.reconciliation_json import (
    DataExtension,
    ProposedProperties,
    ReconciliationResult,
    ServiceManifest,
    Suggestions,
)
from sericin.server.reconciliation_keys import key_for, scope_of
from sericin.server.term_pages import missing_preview, preview_page

routes = Routes()
_SUGGESTIONS = 10
_DEFAULT_TYPES = 20

Vocabulary = Annotated[str, "Offer only this vocabulary's terms. A key has this built in."]
Type = Annotated[str, "Offer only the instances of this class, or the concepts of this scheme."]
Language = Annotated[str, "The language of names. A key has this built in."]
Prefix = Annotated[str, "What has been typed so far."]
Cursor = Annotated[int, Field(ge=0, le=10_000), "How many suggestions to skip."]


def _paths(rest: str = "") -> tuple[str, str]:
    return f"/reconcile{rest}", f"{KEYED_PATH}{{key}}{rest}"


def _scope(call: Call, vocabulary: str, type_iri: str, language: str) -> Scope:
    if "key" in call.request.path_params:
        return scope_of(call["key"])
    vocabulary = vocabulary and call.workspace.vocabularies.index(vocabulary).iri
    return Scope(vocabulary, type_iri and node_of(type_iri).value, language)


def _service(call: Call, scope: Scope) -> Callable[[Path], Service]:
    vocabularies = call.workspace.vocabularies
    indexes = vocabularies.indexes()
    catalog = Catalog(index.vocabulary for index in indexes)
    offered = [vocabularies.index(scope.vocabulary)] if scope.vocabulary else indexes
    return lambda snapshot: Service(scope, View(snapshot, catalog), offered, vocabularies.files)


@routes.on("GET", *_paths())
@routes.on("POST", *_paths(), form=True)
def reconcile(
    call: Call,
    *,
    queries: Annotated[str | None, "A batch of queries, as JSON."] = None,
    extend: Annotated[str | None, "Entities and the properties to fetch for them, as JSON."] = None,
    vocabulary: Vocabulary = "",
    type: Type = "",
    lang: Language = "",
) -> ServiceManifest | dict[str, ReconciliationResult] | DataExtension:
    """Finds the terms and entities that names stand for. With no queries, gives the service's manifest."""
    scope, ask = _scope(call, vocabulary, type, lang), call.workspace.vocabularies.ask
    if queries is not None:
        results = ask(_service(call, scope), service.reconcile, json.read_queries(queries))
        return {key: json.result(found, scope.language) for key, found in results.items()}
    if extend is not None:
        properties, rows = ask(_service(call, scope), service.extend, *json.read_extension(extend))
        return json.extension(properties, rows, scope.language)
    if call.request.method == "POST":
        raise InvalidInputError("Send a form with the field 'queries' or 'extend'.")
    return _manifest(call, scope)


def _manifest(call: Call, scope: Scope) -> ServiceManifest:
    vocabularies, request = call.workspace.vocabularies, call.request
    types = vocabularies.ask(_service(call, scope), service.offered_types, "", _DEFAULT_TYPES)
    names = ["Sericin"]
    names += [vocabularies.index(scope.vocabulary).vocabulary.label(scope.language)] if scope.vocabulary else []
    names += [types[0].label(scope.language)] if scope.type else []
    root = f"{request.url.scheme}://{request.url.netloc}{request.scope.get('root_path', '')}"
    url = root + KEYED_PATH + key_for(scope, request.app.state.credentials)
    manifest = json.manifest(": ".join(names), url, types, scope.language)
    if "key" not in request.path_params:
        manifest["authentication"] = {"type": "apiKey", "name": "apiKey", "in": "query"}
    return manifest


@routes.on("GET", *_paths("/suggest/entity"))
def suggest_entity(
    call: Call, *, prefix: Prefix, cursor: Cursor = 0, vocabulary: Vocabulary = "", type: Type = "", lang: Language = ""
) -> Suggestions:
    """Completes the name of a term or an entity."""
    scope, arguments = _scope(call, vocabulary, type, lang), (prefix, [type] if type else [], cursor + _SUGGESTIONS)
    found = call.workspace.vocabularies.ask(_service(call, scope), service.suggest_entities, *arguments)
    return Suggestions(result=[json.suggestion(each.term, scope.language, each.types) for each in found[cursor:]])


@routes.on("GET", *_paths("/suggest/type"))
def suggest_type(
    call: Call, *, prefix: Prefix, cursor: Cursor = 0, vocabulary: Vocabulary = "", lang: Language = ""
) -> Suggestions:
    """Completes the name of a class that has instances, or of a concept scheme."""
    scope = _scope(call, vocabulary, "", lang)
    found = call.workspace.vocabularies.ask(_service(call, scope), service.offered_types, prefix, cursor + _SUGGESTIONS)
    return Suggestions(result=[json.suggestion(each, scope.language) for each in found[cursor:]])


@routes.on("GET", *_paths("/suggest/property"))
def suggest_property(
    call: Call, *, prefix: Prefix, cursor: Cursor = 0, vocabulary: Vocabulary = "", lang: Language = ""
) -> Suggestions:
    """Completes the name of a property that entities have."""
    scope, arguments = _scope(call, vocabulary, "", lang), (prefix, "", cursor + _SUGGESTIONS)
    found = call.workspace.vocabularies.ask(_service(call, scope), service.offered_properties, *arguments)
    return Suggestions(result=[json.suggestion(each, scope.language) for each in found[cursor:]])


@routes.on("GET", *_paths("/properties"))
def propose_properties(
    call: Call,
    *,
    type: Type = "",
    limit: Annotated[Count, "At most this many."] = 100,
    vocabulary: Vocabulary = "",
    lang: Language = "",
) -> ProposedProperties:
    """Lists the properties that entities of a type have."""
    scope = _scope(call, vocabulary, "", lang)
    found = call.workspace.vocabularies.ask(_service(call, scope), service.offered_properties, "", type, limit)
    return ProposedProperties(type=type, limit=limit, properties=[json.named(each, scope.language) for each in found])


@routes.on("GET", *_paths("/preview"), gives={"text/html": str}, also={404: {"text/html": str}})
def preview_entity(call: Call, *, id: Annotated[str, "The entity's IRI."], lang: Language = "") -> Response:
    """Shows a term or an entity on a small page."""
    scope = _scope(call, "", "", lang)
    try:
        term, facts = call.workspace.vocabularies.ask(_service(call, scope), service.describe, id)
    except NotFoundError as error:
        return missing_preview(str(error))
    return preview_page(term, facts, scope.language)


class OpenToOtherSites:
    """The specification demands CORS. Browsers attach no cookie to what they let another site read this way."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._opened = CORSMiddleware(app, allow_origins=["*"], allow_methods=["GET", "POST"], allow_headers=["*"])

    async def __call__(self, connection: Connection, receive: Receive, send: Send) -> None:
        is_ours = connection["type"] == "http" and connection["path"].startswith(("/reconcile", f"{PREFIX}/reconcile"))
        await (self._opened if is_ours else self._app)(connection, receive, send)
