"""SHACL: validating graphs and documents, and drafting shapes."""

from pathlib import Path

from starlette.datastructures import UploadFile
from starlette.responses import Response

from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.tasks import TransformTask
from sericin.kg.plugins.context import PluginContext
from sericin.kg.semantics.validation.validating import Part, StoredGraphs
from sericin.kg.store.syntaxes import RDF_FORMATS
from sericin.kg.workflow.shapes import TABLE_FORMS, draft_for_dataset, draft_for_transform, written_report
from sericin.server.bodies import MULTIPART, multipart_form, pieces_of, request_body
from sericin.server.calls import Call, Routes
from sericin.server.negotiation import negotiate
from sericin.server.routes.graph_store import saved_document
from sericin.server.routes.sparql_streams import while_connected

_REPORT_TYPES = tuple(dict.fromkeys([*TABLE_FORMS, *RDF_FORMATS]))
_DEFAULT_ROWS = 1000

routes = Routes()


@routes.on("GET", "/validate", streams=True)
@routes.on("POST", "/validate", streams=True)
async def validate(call: Call) -> Response | None:
    """Validate graphs or posted documents against SHACL shapes."""
    workspace, media_type = call.workspace, negotiate(call.request, _REPORT_TYPES)
    limit = call.number("limit", 0 if media_type == "text/csv" else _DEFAULT_ROWS) or None
    with workspace.sparql.scratch() as folder:
        data, shapes = await _inputs(call, folder)
        async with while_connected(call.request.receive), workspace.sparql.snapshot() as snapshot:
            context = PluginContext(network=workspace.settings.network, snapshot=snapshot)
            arguments = (context, data, shapes, call.flag("fetchImports"), media_type, limit)
            deadline = workspace.sparql.limits.update_seconds
            conforms, report = await workspace.workers.call(written_report, *arguments, deadline=deadline)
            return Response(report, headers={"Sericin-Conforms": str(conforms).lower()}, media_type=media_type)
    return None  # the client has left


async def _inputs(call: Call, folder: Path) -> tuple[list[Part], list[Part]]:
    request, max_bytes = call.request, call.workspace.sparql.limits.upload_bytes
    data, shapes = (
        list[Part]([StoredGraphs(names)] if (names := request.query_params.getlist(name)) else [])
        for name in ("graph", "shapes")
    )
    if call.media_type == MULTIPART:
        async with multipart_form(request, max_bytes) as form:
            for name, file in form.multi_items():
                if name not in ("data", "shapes") or not isinstance(file, UploadFile):
                    raise InvalidInputError(f"The part '{name}' is not a file named 'data' or 'shapes'.")
                document = await saved_document(pieces_of(file), file.content_type, file.filename or "", folder)
                (data if name == "data" else shapes).append(document)
    elif request.headers.get("content-length", "0") != "0" or "transfer-encoding" in request.headers:
        document = await saved_document(request_body(request, max_bytes), call.media_type, "", folder)
        (data if shapes else shapes).append(document)
    if not shapes:
        raise InvalidInputError("Send the shapes as the body, or name their graph with '?shapes=IRI'.")
    return data or [StoredGraphs()], shapes


@routes.on("GET", "/transform/tasks/{project}/{task}/shapes")
def shapes_of_transform(call: Call) -> Response:
    """Draft SHACL shapes for what a transform writes."""
    workspace, selection = call.workspace, call.task_of(TransformTask).selection
    profile = None
    if call.flag("profile"):
        _, profile = workspace.profiles.of_type(call["project"], selection.input_id, selection.type_uri)
    turtle = workspace.runner.ask(call["project"], draft_for_transform, call["task"], profile)
    return Response(turtle, media_type="text/turtle")


@routes.on("GET", "/workspace/projects/{project}/datasets/{task}/shapes")
def shapes_of_dataset(call: Call) -> Response:
    """Draft SHACL shapes for the classes of an RDF dataset."""
    turtle = call.workspace.runner.ask(call["project"], draft_for_dataset, call["task"], call.text("class", ""))
    return Response(turtle, media_type="text/turtle")
