"""Trees of terms, and the view of one term or entity."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from starlette.responses import JSONResponse, Response

from sericin.kg.model.errors import NotFoundError
from sericin.kg.model.term_uses import term_uses
from sericin.kg.semantics.vocabularies import browsing
from sericin.kg.semantics.vocabularies.browsing import View
from sericin.kg.semantics.vocabularies.catalog import Catalog
from sericin.kg.semantics.vocabularies.model import KINDS, Kind
from sericin.kg.semantics.vocabularies.trees import MAX_DEPTH, Extent, paths_to
from sericin.kg.store.syntaxes import RDF_FORMATS, content_type
from sericin.server import term_json
from sericin.server.calls import JSON, Call, Routes
from sericin.server.negotiation import negotiate
from sericin.server.routes.vocabularies import chosen_indexes, kinds_of, language_of
from sericin.server.term_pages import resource_page

routes = Routes()
_MAX_NODES = 100_000
_HTML = "text/html"
_OFFERED = (JSON, _HTML, *(each for each in RDF_FORMATS if each != JSON))
_VARY = {"Vary": "Accept, Accept-Language"}


def _view(call: Call) -> Callable[[Path], View]:
    catalog, graph = call.workspace.vocabularies.catalog(), call.text("graph", "") or None
    return partial(View, catalog=catalog, language=language_of(call), graph=graph)


def _extent(call: Call, limit: int) -> Extent:
    depth = call.number("depth", MAX_DEPTH, MAX_DEPTH)
    return Extent(depth=depth, limit=call.number("limit", limit, _MAX_NODES), offset=call.number("offset", 0))


@routes.on("GET", "/vocabularies/tree")
def tree(call: Call) -> object:
    vocabularies, iri, extent = call.workspace.vocabularies, call.text("iri", ""), _extent(call, 1000)
    whole = vocabularies.find(iri) if iri and not call.text("vocabulary", "") else None
    within = Catalog(index.vocabulary for index in ([whole] if whole else chosen_indexes(call)))
    language = language_of(call)
    if whole or not iri:
        trees = vocabularies.ask(_view(call), browsing.top_trees, within, kinds_of(call) or KINDS, extent)
        forests = {term_json.PLURALS[kind]: forest for kind, forest in trees.forests.items()}
        return {
            "iri": whole and whole.iri,
            "label": whole and whole.vocabulary.label(language),
            "rootCounts": {name: forest.count for name, forest in forests.items()},
            **{name: term_json.nodes(forest.nodes, trees) for name, forest in forests.items()},
        }
    if (term := within.get(iri)) is None:
        raise NotFoundError(f"<{iri}> is neither an installed vocabulary nor a term of one.")
    trees = vocabularies.ask(_view(call), browsing.tree_below, within, term, extent)
    return term_json.summary(term, language) | {
        "paths": [
            [{"iri": each, "label": within.label(each, language)} for each in path] for path in paths_to(within, iri)
        ],
        "childCount": trees.forests[term.kind].count,
        "children": term_json.nodes(trees.forests[term.kind].nodes, trees),
    }


@routes.on("GET", "/vocabularies/usage")
def usage(call: Call) -> object:
    def counted(kind: Kind) -> list[term_json.Json]:
        used = call.workspace.vocabularies.ask(_view(call), browsing.used_terms, kind)
        return [term_json.summary(term, language_of(call)) | {"kind": kind, "usage": count} for term, count in used]

    kinds = kinds_of(call) or KINDS
    return {term_json.PLURALS[kind]: counted(kind) for kind in KINDS[:2] if kind in kinds}


@routes.on("GET", "/resource")
def resource(call: Call) -> Response:
    vocabularies, iri, media_type = call.workspace.vocabularies, call.text("iri"), negotiate(call.request, _OFFERED)
    if media_type not in (JSON, _HTML):
        document = vocabularies.ask(_view(call), browsing.resource_rdf, iri, media_type)
        return Response(document, headers=_VARY, media_type=content_type(RDF_FORMATS[media_type]))
    found = vocabularies.ask(_view(call), browsing.resource, iri, _extent(call, 1000))
    uses = [use for project in call.workspace.projects.all() for use in term_uses(project, iri)]
    if media_type == JSON:
        return JSONResponse(term_json.resource(found, uses, language_of(call)), headers=_VARY)
    response = resource_page(found, uses, language_of(call))
    response.headers.update(_VARY)
    return response


@routes.on("GET", "/resource/instances")
def instances(call: Call) -> object:
    arguments = call.text("iri"), not call.flag("direct"), _extent(call, 100)
    page = call.workspace.vocabularies.ask(_view(call), browsing.instances, *arguments)
    return term_json.page(page, language_of(call))


@routes.on("GET", "/resource/referrers")
def referrers(call: Call) -> object:
    arguments = call.text("iri"), call.text("property"), _extent(call, 100)
    page = call.workspace.vocabularies.ask(_view(call), browsing.referrers, *arguments)
    return term_json.page(page, language_of(call))
