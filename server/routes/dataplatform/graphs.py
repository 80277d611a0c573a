"""The graphs of DataPlatform: their content, their list and their imports."""

from typing import Annotated, TypedDict

from starlette.concurrency import run_in_threadpool
from starlette.responses import Response

from sericin.kg.model.names import DEFAULT_PREFIXES
from sericin.kg.semantics.vocabularies.model import Text
from sericin.kg.semantics.vocabularies.prefixes import with_prefixes
from sericin.kg.semantics.vocabularies.titles import Title, TitledGraph, titled_graphs
from sericin.kg.store.imports import import_tree, imported_by
from sericin.kg.store.patches import graph_iri
from sericin.kg.store.queries import Query
from sericin.kg.store.syntaxes import RDF_FORMATS
from sericin.kg.workspace.stored_queries import DEFAULT_CATALOG
from sericin.server.calls import Call, Routes
from sericin.server.inferring import catch_up
from sericin.server.negotiation import negotiate
from sericin.server.routes.dataplatform.titles import ResourceTitle, plain_view, title_json
from sericin.server.routes.graph_store import written
from sericin.server.routes.sparql_streams import ChunkedResponse

routes = Routes()
_GRAPH = "/dataplatform/proxy/default/graph"
_PRETTY = "text/turtle+pretty"
_DOCUMENTS = dict.fromkeys(RDF_FORMATS, bytes)
# cmemc refuses to list the queries of a catalog that is not among the graphs, so this one always is.
_UNUSED_CATALOG = TitledGraph(DEFAULT_CATALOG, Title(Text("Stored queries"), False), ())

Graph = Annotated[str, "The graph's IRI."]


class ListedGraph(TypedDict):
    iri: str
    label: ResourceTitle
    assignedClasses: list[str]
    writeable: bool
    diProjectGraph: bool
    systemResource: bool


class GraphImportTree(TypedDict):
    tree: dict[str, list[str]]
    ignored: dict[str, list[str]]


@routes.on("GET", _GRAPH, gives=_DOCUMENTS | {_PRETTY: bytes})
async def export_graph(
    call: Call, *, graph: Graph, owl_imports_resolution: Annotated[bool, "Add the graphs that it imports."] = True
) -> Response:
    """Downloads a graph. Pretty Turtle uses the prefixes of the vocabularies."""
    media_type, prefixes = negotiate(call.request, (*RDF_FORMATS, _PRETTY)), None
    if media_type == _PRETTY:
        offered = [index.prefixes for index in await run_in_threadpool(call.workspace.vocabularies.indexes)]
        media_type, prefixes = "text/turtle", with_prefixes(DEFAULT_PREFIXES, offered)
    if await _is_unused_catalog(call, graph):
        return ChunkedResponse(call.workspace.sparql.query(Query("CONSTRUCT {} WHERE {}", rdf_type=media_type)))
    await catch_up(call.request, graph)
    head, imports = call.request.method == "HEAD", owl_imports_resolution
    return ChunkedResponse(
        call.workspace.sparql.graph(graph, media_type, headers_only=head, imports=imports, prefixes=prefixes)
    )


@routes.on("PUT", _GRAPH, status=204, also={201: {}}, takes=_DOCUMENTS, streams=True)
@routes.on("POST", _GRAPH, status=204, also={201: {}}, takes=_DOCUMENTS, streams=True)
async def import_graph(
    call: Call, *, graph: Graph, replace: Annotated[bool, "Let a POST replace the graph too."] = False
) -> Response:
    """Replaces (PUT) or adds to (POST) a graph, as `/graph-store` does."""
    graph_iri(graph)
    return await written(call.request, replace=replace or call.request.method == "PUT")


@routes.on("DELETE", _GRAPH, status=204)
async def delete_graph(call: Call, *, graph: Graph) -> None:
    """Deletes a graph, and none that it imports."""
    if not await _is_unused_catalog(call, graph):
        await call.workspace.sparql.drop(graph)


async def _is_unused_catalog(call: Call, graph: str) -> bool:
    return graph == DEFAULT_CATALOG and graph not in await run_in_threadpool(call.workspace.store.graph_names, graph)


@routes.on("GET", "/dataplatform/graphs/list")
def list_graphs(call: Call) -> list[ListedGraph]:
    """Lists the named data graphs. Configuration graphs are left out, since no client could restore them."""
    graphs = {each.iri: each for each in call.workspace.vocabularies.ask(plain_view(call), titled_graphs)}
    return [
        ListedGraph(
            iri=iri,
            label=title_json(iri, title),
            assignedClasses=list(types),
            writeable=True,
            diProjectGraph=False,
            systemResource=False,
        )
        for iri, title, types in ({DEFAULT_CATALOG: _UNUSED_CATALOG} | graphs).values()
    ]


@routes.on("GET", "/dataplatform/graphs/imports")
def list_imports(call: Call, *, graph: Graph) -> list[str]:
    """Lists the stored graphs that a graph imports, at any depth."""
    found = call.workspace.store.database.read(lambda store: imported_by(store, graph_iri(graph)))
    return [each.value for each in found]


@routes.on("GET", "/dataplatform/graphs/importTree")
def get_import_tree(call: Call, *, graph: Graph) -> GraphImportTree:
    """Shows which graph imports which, stored or not. An import of a graph that is in the tree already is `ignored`."""
    found = call.workspace.store.database.read(lambda store: import_tree(store, graph_iri(graph)))
    return GraphImportTree(tree=found.tree, ignored=found.repeats)
