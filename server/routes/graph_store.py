"""The SPARQL 1.1 Graph Store Protocol."""

from collections.abc import AsyncIterable
from pathlib import Path
from urllib.parse import quote
from uuid import uuid4

from starlette.datastructures import UploadFile
from starlette.requests import Request
from starlette.responses import Response

from sericin.kg.model.errors import InvalidInputError, UnsupportedFormatError
from sericin.kg.store.patches import check_writable
from sericin.kg.store.service import SparqlService
from sericin.kg.store.syntaxes import DATASET_FORMATS, RDF_FORMATS, type_of_document
from sericin.kg.store.uploads import Document, Upload
from sericin.server.bodies import MULTIPART, gunzipped, media_type_of, multipart_form, pieces_of, request_body, save
from sericin.server.calls import Call, Routes
from sericin.server.inferring import catch_up
from sericin.server.negotiation import negotiate
from sericin.server.routes.sparql_streams import ChunkedResponse
from sericin.server.sparql_json import GraphChoice

_PATHS = ("/graph-store", "/graph-store/{name:path}")
_DOCUMENTS = dict.fromkeys(RDF_FORMATS, bytes)

routes = Routes()


@routes.on("GET", *_PATHS, gives=_DOCUMENTS, reads=GraphChoice, streams=True)
async def read_graph(call: Call) -> Response:
    """Downloads the graph that `?graph=IRI`, `?default` or the path names, or else all data graphs."""
    request = call.request
    service: SparqlService = request.app.state.sparql
    head = request.method == "HEAD"
    if not _names_graph(request):
        return ChunkedResponse(service.data_graphs(negotiate(request, tuple(DATASET_FORMATS)), headers_only=head))
    await catch_up(request, _graph(request))
    return ChunkedResponse(service.graph(_graph(request), negotiate(request, tuple(RDF_FORMATS)), headers_only=head))


@routes.on("PUT", *_PATHS, status=204, also={201: {}}, takes=_DOCUMENTS, reads=GraphChoice, streams=True)
@routes.on("POST", *_PATHS, status=204, also={201: {}}, takes=_DOCUMENTS, reads=GraphChoice, streams=True)
async def write_graph(call: Call) -> Response:
    """Replaces (PUT) or adds to (POST) the graph that `?graph=IRI`, `?default` or the path names."""
    return await written(call.request, replace=call.request.method == "PUT")


async def written(request: Request, *, replace: bool) -> Response:
    service: SparqlService = request.app.state.sparql
    named, graph = _names_graph(request), _graph(request)
    check_writable(graph)
    with service.scratch() as folder:
        documents = await _documents(request, folder, service.limits.upload_bytes)
        headers = {}
        if not named and not all(_names_own_graphs(document, replace) for document in documents):
            if replace:
                raise InvalidInputError("Say which graph to replace, with '?graph=IRI' or '?default'.")
            graph = headers["Location"] = f"{_address(request)}/{uuid4().hex}"
        created = await service.upload(Upload(documents, graph, graph or _address(request), replace, not named))
    return Response(status_code=201, headers=headers) if created else Response(status_code=204)


@routes.on("DELETE", *_PATHS, status=204, reads=GraphChoice, streams=True)
async def drop_graph(call: Call) -> Response:
    """Deletes the graph that `?graph=IRI`, `?default` or the path names."""
    request = call.request
    if not _names_graph(request):
        raise InvalidInputError("Say which graph to delete, with '?graph=IRI' or '?default'.")
    service: SparqlService = request.app.state.sparql
    await service.drop(_graph(request))
    return Response(status_code=204)


def _names_graph(request: Request) -> bool:
    parameters = request.query_params
    ways = len(parameters.getlist("graph")) + ("default" in parameters) + bool(request.path_params.get("name"))
    if ways > 1:
        raise InvalidInputError("Name one graph: by '?graph=IRI', by '?default' or by the path.")
    return ways == 1


def _graph(request: Request) -> str | None:
    return _address(request) if request.path_params.get("name") else request.query_params.get("graph")


def _address(request: Request) -> str:
    path = quote(request.scope["path"], safe="/:@!$&'()*+,;=")
    return f"{request.url.scheme}://{request.url.netloc}{path if request.path_params.get('name') else path.rstrip('/')}"


def _names_own_graphs(document: Document, replace: bool) -> bool:
    """JSON-LD can name graphs, but mostly does not: a POST makes a new graph for what it leaves unnamed."""
    syntax = RDF_FORMATS[document.media_type]
    return syntax.supports_datasets and (replace or syntax != RDF_FORMATS["application/ld+json"])


async def _documents(request: Request, folder: Path, max_bytes: int) -> list[Document]:
    if media_type_of(request) != MULTIPART:
        return [await saved_document(request_body(request, max_bytes), media_type_of(request), "", folder)]
    async with multipart_form(request, max_bytes) as form:
        files = [part for _, part in form.multi_items() if isinstance(part, UploadFile)]
        if not files:
            raise InvalidInputError("The multipart content has no file. Give each part a file name.")
        return [await saved_document(pieces_of(file), file.content_type, file.filename or "", folder) for file in files]


async def saved_document(pieces: AsyncIterable[bytes], declared: str | None, file_name: str, folder: Path) -> Document:
    name = f"The file '{file_name}'" if file_name else "The content"
    if (media_type := type_of_document(declared, file_name)) is None:
        raise UnsupportedFormatError(f"{name} has the type '{declared}'. Use one of {', '.join(RDF_FORMATS)}.")
    path = folder / uuid4().hex
    await save(gunzipped(pieces) if file_name.lower().endswith(".gz") else pieces, path)
    return Document(path, media_type, name)
