"""Trees of terms, and the view of one term or entity."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field
from starlette.responses import JSONResponse, Response

from sericin.kg.model.errors import NotFoundError
from sericin.kg.model.term_uses import term_uses
from sericin.kg.semantics.vocabularies import browsing
from sericin.kg.semantics.vocabularies.browsing import View
from sericin.kg.semantics.vocabularies.catalog import Catalog
from sericin.kg.semantics.vocabularies.model import KINDS
from sericin.kg.semantics.vocabularies.trees import MAX_DEPTH, Extent, paths_to
from sericin.kg.store.syntaxes import RDF_FORMATS, content_type
from sericin.server import term_json
from sericin.server.calls import JSON, Call, Routes
from sericin.server.negotiation import negotiate
from sericin.server.operations import Count
from sericin.server.routes.vocabularies import Chosen, Kinds, Language, chosen_indexes, language_of
from sericin.server.term_json import DescribedResource, EntityPage, TermTree, UsedTerm, UsedTerms, VocabularyTrees
from sericin.server.term_pages import resource_page

routes = Routes()
_HTML = "text/html"
_OFFERED = (JSON, _HTML, *(each for each in RDF_FORMATS if each != JSON))
_VARY = {"Vary": "Accept, Accept-Language"}

Graph = Annotated[str, "Read only this graph, in place of all data graphs."]
Infer = Annotated[bool, "Also read what follows by reasoning."]
SameAs = Annotated[bool, "Let entities that are linked by owl:sameAs share their triples."]
Offset = Annotated[Count, "How many to skip."]
Limit = Annotated[int, Field(ge=0, le=100_000), "At most this many."]


def _view(call: Call, lang: str, graph: str = "", infer: bool = False, same_as: bool = False) -> Callable[[Path], View]:
    workspace = call.workspace
    chosen = [graph] if graph else None
    inferred = [workspace.inference.graph(infer=infer, same_as=same_as, chosen=chosen)] if infer or same_as else []
    catalog, language = workspace.vocabularies.catalog(), language_of(call, lang)
    return partial(View, catalog=catalog, language=language, graph=graph or None, inferred_graphs=inferred)


@routes.on("GET", "/vocabularies/tree")
def get_tree(
    call: Call,
    *,
    iri: Annotated[str, "A vocabulary or a term. By default, all vocabularies."] = "",
    vocabulary: Chosen = (),
    kind: Kinds = (),
    depth: Annotated[int, Field(ge=1, le=MAX_DEPTH), "How many levels to unfold."] = MAX_DEPTH,
    offset: Offset = 0,
    limit: Limit = 1000,
    lang: Language = "",
    infer: Infer = False,
) -> VocabularyTrees | TermTree:
    """Gives the class, property and concept trees of vocabularies, or the tree below a term."""
    vocabularies, extent = call.workspace.vocabularies, Extent(depth=depth, limit=limit, offset=offset)
    whole = vocabularies.find(iri) if iri and not vocabulary else None
    within = Catalog(index.vocabulary for index in ([whole] if whole else chosen_indexes(call, vocabulary)))
    view, language = _view(call, lang, infer=infer), language_of(call, lang)
    if whole or not iri:
        trees = vocabularies.ask(view, browsing.top_trees, within, kind or KINDS, extent)
        return term_json.vocabulary_trees(trees, whole.vocabulary if whole else None, language)
    if (term := within.get(iri)) is None:
        raise NotFoundError(f"<{iri}> is neither an installed vocabulary nor a term of one.")
    paths = [list(map(within.term, path)) for path in paths_to(within, iri)]
    return term_json.term_tree(term, paths, vocabularies.ask(view, browsing.tree_below, within, term, extent), language)


@routes.on("GET", "/vocabularies/usage")
def get_usage(call: Call, *, graph: Graph = "", lang: Language = "", infer: Infer = False) -> UsedTerms:
    """Lists the classes and properties that the data uses, with counts."""

    def counted(kind: Literal["class", "property"]) -> list[UsedTerm]:
        found = call.workspace.vocabularies.ask(_view(call, lang, graph, infer), browsing.used_terms, kind)
        return [term_json.used(term, count, language_of(call, lang)) for term, count in found]

    return UsedTerms(classes=counted("class"), properties=counted("property"))


@routes.on("GET", "/resource", gives=dict.fromkeys(_OFFERED[1:], str))
def get_resource_description(
    call: Call,
    *,
    iri: Annotated[str, "A term or an entity."],
    graph: Graph = "",
    offset: Offset = 0,
    limit: Limit = 1000,
    lang: Language = "",
    infer: Infer = False,
    same_as: SameAs = False,
) -> DescribedResource | Response:
    """Describes a term or an entity, as JSON, as a page or as RDF."""
    media_type, ask = negotiate(call.request, _OFFERED), call.workspace.vocabularies.ask
    view, language = _view(call, lang, graph, infer, same_as), language_of(call, lang)
    if media_type not in (JSON, _HTML):
        document = ask(view, browsing.resource_rdf, iri, media_type)
        return Response(document, headers=_VARY, media_type=content_type(RDF_FORMATS[media_type]))
    found = ask(view, browsing.resource, iri, Extent(limit=limit, offset=offset))
    uses = [use for project in call.workspace.projects.all() for use in term_uses(project, iri)]
    if media_type == JSON:
        return JSONResponse(term_json.resource(found, uses, language), headers=_VARY)
    response = resource_page(found, uses, language)
    response.headers.update(_VARY)
    return response


@routes.on("GET", "/resource/instances")
def list_instances(
    call: Call,
    *,
    iri: Annotated[str, "A class."],
    direct: Annotated[bool, "Leave out the instances of subclasses."] = False,
    graph: Graph = "",
    offset: Offset = 0,
    limit: Limit = 100,
    lang: Language = "",
    infer: Infer = False,
) -> EntityPage:
    """Lists the instances of a class."""
    view, extent = _view(call, lang, graph, infer), Extent(limit=limit, offset=offset)
    page = call.workspace.vocabularies.ask(view, browsing.instances, iri, not direct, extent)
    return term_json.page(page, language_of(call, lang))


@routes.on("GET", "/resource/referrers")
def list_referrers(
    call: Call,
    *,
    iri: Annotated[str, "A term or an entity."],
    property: Annotated[str, "The property that points at it."],
    graph: Graph = "",
    offset: Offset = 0,
    limit: Limit = 100,
    lang: Language = "",
    infer: Infer = False,
    same_as: SameAs = False,
) -> EntityPage:
    """Lists the entities that point at a resource."""
    view, extent = _view(call, lang, graph, infer, same_as), Extent(limit=limit, offset=offset)
    page = call.workspace.vocabularies.ask(view, browsing.referrers, iri, property, extent)
    return term_json.page(page, language_of(call, lang))
