"""The Reconciliation Service API. Each route is there twice: for the admin's credential, and under a key."""

from collections.abc import Callable
from pathlib import Path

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
from sericin.server.reconciliation_keys import key_for, scope_of
from sericin.server.term_pages import missing_preview, preview_page

routes = Routes()
_SUGGESTIONS = 10
_DEFAULT_TYPES = 20


def _paths(rest: str = "") -> tuple[str, str]:
    return f"/reconcile{rest}", f"{KEYED_PATH}{{key}}{rest}"


def _scope(call: Call) -> Scope:
    if "key" in call.request.path_params:
        return scope_of(call["key"], call.request.app.state.credentials)
    vocabulary, type_iri = call.text("vocabulary", ""), call.text("type", "")
    vocabulary = vocabulary and call.workspace.vocabularies.index(vocabulary).iri
    return Scope(vocabulary, type_iri and node_of(type_iri).value, call.text("lang", ""))


def _service(call: Call, scope: Scope) -> Callable[[Path], Service]:
    vocabularies = call.workspace.vocabularies
    indexes = vocabularies.indexes()
    catalog = Catalog(index.vocabulary for index in indexes)
    offered = [vocabularies.index(scope.vocabulary)] if scope.vocabulary else indexes
    return lambda snapshot: Service(scope, View(snapshot, catalog), offered, vocabularies.files)


@routes.on("GET", *_paths())
@routes.on("POST", *_paths())
def reconcile(call: Call) -> object:
    scope, settings, ask = _scope(call), call.settings(), call.workspace.vocabularies.ask
    if "queries" in settings:
        results = ask(_service(call, scope), service.reconcile, json.read_queries(settings["queries"]))
        return {
            key: {"result": [json.candidate(each, scope.language) for each in found]} for key, found in results.items()
        }
    if "extend" in settings:
        properties, rows = ask(_service(call, scope), service.extend, *json.read_extension(settings["extend"]))
        return json.extension(properties, rows, scope.language)
    if call.request.method == "POST":
        raise InvalidInputError("Send a form with the field 'queries' or 'extend'.")
    return _manifest(call, scope)


def _manifest(call: Call, scope: Scope) -> object:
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


def _window(call: Call) -> slice:
    start = call.number("cursor", 0, 10_000)
    return slice(start, start + _SUGGESTIONS)


@routes.on("GET", *_paths("/suggest/entity"))
def suggest_entity(call: Call) -> object:
    scope, window, types = _scope(call), _window(call), list(filter(None, call.request.query_params.getlist("type")))
    arguments = call.text("prefix"), types, window.stop
    found = call.workspace.vocabularies.ask(_service(call, scope), service.suggest_entities, *arguments)
    return {"result": [json.suggestion(each, scope.language) for each in found[window]]}


@routes.on("GET", *_paths("/suggest/type"))
def suggest_type(call: Call) -> object:
    scope, window = _scope(call), _window(call)
    found = call.workspace.vocabularies.ask(
        _service(call, scope), service.offered_types, call.text("prefix"), window.stop
    )
    return {"result": [json.described(each, scope.language) for each in found[window]]}


@routes.on("GET", *_paths("/suggest/property"))
def suggest_property(call: Call) -> object:
    scope, window = _scope(call), _window(call)
    arguments = call.text("prefix"), "", window.stop
    found = call.workspace.vocabularies.ask(_service(call, scope), service.offered_properties, *arguments)
    return {"result": [json.described(each, scope.language) for each in found[window]]}


@routes.on("GET", *_paths("/properties"))
def propose_properties(call: Call) -> object:
    scope, type_iri, limit = _scope(call), call.text("type", ""), call.number("limit", 100)
    found = call.workspace.vocabularies.ask(_service(call, scope), service.offered_properties, "", type_iri, limit)
    return {"type": type_iri, "limit": limit, "properties": [json.reference(each, scope.language) for each in found]}


@routes.on("GET", *_paths("/preview"))
def preview(call: Call) -> Response:
    scope = _scope(call)
    try:
        term, facts = call.workspace.vocabularies.ask(_service(call, scope), service.describe, call.text("id"))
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
