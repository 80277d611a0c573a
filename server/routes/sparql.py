"""The SPARQL 1.1 Protocol."""

from urllib.parse import parse_qs

from python_multipart.multipart import parse_options_header
from starlette.requests import Request
from starlette.responses import Response

from sericin.kg.model.errors import InvalidInputError, LimitExceededError, UnsupportedFormatError
from sericin.kg.store.queries import Query
from sericin.kg.store.service import SparqlService
from sericin.kg.store.syntaxes import RDF_FORMATS, RESULT_FORMATS
from sericin.kg.store.updates import Update
from sericin.server.bodies import FORM, whole_body
from sericin.server.calls import Call, Routes
from sericin.server.inferring import catch_up, chosen_graph, reasoned
from sericin.server.negotiation import preferred
from sericin.server.routes.sparql_streams import ChunkedResponse, while_connected
from sericin.server.sparql_json import QueryParameters, QueryResults, SparqlParameters

MAX_FIELDS = 10_000
_FORM = FORM.encode()
_DIRECT = {b"application/sparql-query": "query", b"application/sparql-update": "update"}
_RESULT_TYPES, _RDF_TYPES = tuple(RESULT_FORMATS), tuple(RDF_FORMATS)
ANSWERS = {**dict.fromkeys((*RESULT_FORMATS, *RDF_FORMATS), str), "application/sparql-results+json": QueryResults}

routes = Routes()


@routes.on(
    "POST",
    "/sparql",
    takes={FORM: SparqlParameters, **dict.fromkeys(map(bytes.decode, _DIRECT), str)},
    reads=SparqlParameters,
    gives=ANSWERS,
    also={204: {}},
    streams=True,
)
@routes.on("GET", "/sparql", reads=QueryParameters, gives=ANSWERS, streams=True)
async def sparql(call: Call) -> Response:
    """Runs a SPARQL query or, by POST, an update."""
    request = call.request
    wanted = await requested(request, await protocol_fields(request))
    if isinstance(wanted, Update):
        return await updated(request, wanted)
    service: SparqlService = request.app.state.sparql
    return ChunkedResponse(service.query(await reasoned(request, wanted)))


async def protocol_fields(request: Request) -> dict[str, list[str]]:
    service: SparqlService = request.app.state.sparql
    try:
        return await _fields(request, service.limits.text_bytes)
    except UnicodeDecodeError:
        raise InvalidInputError("The request is not valid UTF-8.") from None
    except ValueError:
        raise LimitExceededError(f"The request has more than {MAX_FIELDS:,} parameters.") from None


async def requested(request: Request, fields: dict[str, list[str]]) -> Query | Update:
    queries, updates = fields.get("query", []), fields.get("update", [])
    if len(queries) + len(updates) != 1:
        raise InvalidInputError("The request needs exactly one 'query' or one 'update'.")
    base = f"{request.scope['scheme']}://{request.headers.get('host', 'localhost')}/sparql"
    inferred = chosen_graph(fields)
    if queries:
        graphs = _graphs(fields, "default-graph-uri"), _graphs(fields, "named-graph-uri")
        types = preferred(request, _RESULT_TYPES), preferred(request, _RDF_TYPES)
        await catch_up(request, queries[0], *graphs[0], *graphs[1])
        return Query(queries[0], base, *graphs, *types, inferred)
    if inferred:
        raise InvalidInputError(f"'infer' and 'sameAs' are for queries. An update can read GRAPH <{inferred}>.")
    if request.method != "POST":
        raise InvalidInputError("An update must be sent by POST.")
    graphs = _graphs(fields, "using-graph-uri"), _graphs(fields, "using-named-graph-uri")
    await catch_up(request, updates[0], *graphs[0], *graphs[1])
    return Update(updates[0], base, *graphs)


async def updated(request: Request, update: Update) -> Response:
    service: SparqlService = request.app.state.sparql
    async with while_connected(request.receive):
        await service.update(update)
    return Response(status_code=204)


def _graphs(fields: dict[str, list[str]], name: str) -> list[str]:
    return [graph for graph in fields.get(name, ()) if graph]  # a form sends the fields left empty too


async def _fields(request: Request, max_bytes: int) -> dict[str, list[str]]:
    encoded = request.scope["query_string"].decode()
    if request.method != "POST":
        return _parse(encoded)
    media_type, options = parse_options_header(request.headers.get("content-type", "").lower())
    if media_type != _FORM and media_type not in _DIRECT:
        names = ", ".join(name.decode() for name in (_FORM, *_DIRECT))
        raise UnsupportedFormatError(f"The Content-Type must be one of {names}.")
    if options.get(b"charset", b"").startswith((b"utf-16", b"utf-32")):
        raise UnsupportedFormatError("SPARQL must be sent in UTF-8.")
    body = (await whole_body(request, max_bytes)).decode("utf-8-sig")
    if media_type == _FORM:
        return _parse(f"{encoded}&{body}")
    fields = _parse(encoded)
    fields.setdefault(_DIRECT[media_type], []).append(body)
    return fields


def _parse(encoded: str) -> dict[str, list[str]]:
    return parse_qs(encoded, keep_blank_values=True, errors="strict", max_num_fields=MAX_FIELDS)
