"""The SPARQL endpoints of DataPlatform: the protocol, with a few more fields."""

from base64 import b64decode
from typing import Annotated

from pydantic import Field
from starlette.responses import Response

from sericin.kg.formats.json.documents import Wire, validated
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.store.platform_queries import Modifiers
from sericin.kg.store.updates import Update
from sericin.server.bodies import FORM
from sericin.server.calls import Call, Routes
from sericin.server.inferring import reasoned
from sericin.server.routes.sparql import ANSWERS, protocol_fields, requested, updated
from sericin.server.routes.sparql_streams import ChunkedResponse

routes = Routes()
_SPARQL, _UPDATE = "/dataplatform/proxy/default/sparql", "/dataplatform/proxy/default/update"

_Count = Annotated[int, Field(ge=0, lt=2**63)]


class SparqlForm(Wire):
    query: str = ""
    update: str = ""
    base64encoded: bool = Field(False, alias="base64encoded", description="The query or update is in Base64.")
    owl_imports_resolution: bool = Field(True, description="Graphs bring along those that they import.")
    distinct: bool = Field(False, description="Makes a SELECT distinct.")
    offset: _Count | None = Field(None, description="Takes the place of a SELECT's own.")
    limit: _Count | None = Field(None, description="Sets or lowers that of a SELECT.")
    timeout: _Count = Field(0, description="In milliseconds. It can only lower the server's limit.")


@routes.on(
    "POST",
    _UPDATE,
    status=204,
    also={200: ANSWERS},
    takes={FORM: SparqlForm, "application/sparql-update": str},
    streams=True,
)
@routes.on(
    "POST",
    _SPARQL,
    takes={FORM: SparqlForm, "application/sparql-query": str},
    gives=ANSWERS,
    also={204: {}},
    streams=True,
)
@routes.on("GET", _SPARQL, reads=SparqlForm, gives=ANSWERS, streams=True)
async def platform_sparql(call: Call) -> Response:
    """Runs a query or an update as `/sparql` does, and follows `owl:imports`.

    The fields of the form may also stand in the address.
    """
    fields = await protocol_fields(call.request)
    form = validated(SparqlForm, {name: values[-1] for name, values in fields.items() if values[-1]})
    if form.base64encoded:
        fields |= {name: list(map(_decoded, fields.get(name, ()))) for name in ("query", "update")}
    # cmempy names an update's graphs as it names a query's.
    fields.setdefault("using-graph-uri", fields.get("default-graph-uri", []))
    fields.setdefault("using-named-graph-uri", fields.get("named-graph-uri", []))
    wanted = await requested(call.request, fields)
    wanted = wanted._replace(imports=form.owl_imports_resolution, seconds=form.timeout / 1000 or wanted.seconds)
    if isinstance(wanted, Update):
        return await updated(call.request, wanted)
    modifiers = Modifiers(form.distinct, form.offset, form.limit)
    return ChunkedResponse(call.workspace.sparql.platform_query(await reasoned(call.request, wanted), modifiers))


def _decoded(text: str) -> str:
    try:
        return b64decode("".join(text.split()), validate=True).decode("utf-8-sig")
    except ValueError as error:
        raise InvalidInputError(f"With 'base64encoded', the SPARQL must be UTF-8 in Base64: {error}") from None
