"""SHACL: validating graphs and documents, and drafting shapes."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from starlette.datastructures import UploadFile
from starlette.responses import Response

from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.tasks import TransformTask
from sericin.kg.plugins.context import PluginContext
from sericin.kg.plugins.parameters import Named
from sericin.kg.semantics.validation.report import ValidationReport
from sericin.kg.semantics.validation.validating import Part, StoredGraphs
from sericin.kg.store.syntaxes import RDF_FORMATS
from sericin.kg.workflow.shapes import TABLE_FORMS, draft_for_dataset, draft_for_transform, written_report
from sericin.server.bodies import MULTIPART, multipart_form, pieces_of, request_body
from sericin.server.calls import JSON, Call, Routes
from sericin.server.negotiation import negotiate
from sericin.server.operations import Contents, Count
from sericin.server.routes.graph_store import saved_document
from sericin.server.routes.sparql_streams import while_connected

_REPORTS: Contents = dict.fromkeys([*TABLE_FORMS, *RDF_FORMATS], str) | {JSON: ValidationReport}
_TURTLE = {"text/turtle": str}
_DEFAULT_ROWS = 1000

routes = Routes()


@routes.on("GET", "/validate", gives=_REPORTS, streams=True)
@routes.on("POST", "/validate", takes=dict.fromkeys((*RDF_FORMATS, MULTIPART), bytes), gives=_REPORTS, streams=True)
async def validate(
    call: Call,
    *,
    graph: Annotated[tuple[str, ...], "A graph to validate. By default the posted data, or all data graphs."] = (),
    shapes: Annotated[tuple[str, ...], "A graph of shapes. With one, a body is data; without, the shapes."] = (),
    fetch_imports: Annotated[bool, "Fetch what the shapes import, where no graph has that name."] = False,
    limit: Annotated[Count | None, "At most this many rows of a table; 0 for all."] = None,
) -> Response | None:
    """Validates graphs or posted documents against SHACL shapes."""
    workspace, media_type = call.workspace, negotiate(call.request, tuple(_REPORTS))
    rows = _DEFAULT_ROWS if limit is None and media_type != "text/csv" else limit or None
    with workspace.sparql.scratch() as folder:
        inputs = await _inputs(call, folder, graph, shapes)
        async with while_connected(call.request.receive), workspace.sparql.snapshot() as snapshot:
            context = PluginContext(network=workspace.settings.network, snapshot=snapshot)
            arguments = (context, *inputs, fetch_imports, media_type, rows)
            deadline = workspace.sparql.limits.update_seconds
            conforms, report = await workspace.workers.call(written_report, *arguments, deadline=deadline)
            return Response(report, headers={"Sericin-Conforms": str(conforms).lower()}, media_type=media_type)
    return None  # the client has left


async def _inputs(call: Call, folder: Path, *graphs: Sequence[str]) -> tuple[list[Part], list[Part]]:
    request, max_bytes = call.request, call.workspace.sparql.limits.upload_bytes
    data, shapes = (list[Part]([StoredGraphs(names)] if names else []) for names in graphs)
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


@routes.on("GET", "/transform/tasks/{project}/{task}/shapes", gives=_TURTLE)
def shapes_of_transform(
    call: Call, *, profile: Annotated[bool, "Also require what the profile of the source shows."] = False
) -> Response:
    """Drafts SHACL shapes for what a transform writes."""
    workspace, selection = call.workspace, call.task_of(TransformTask).selection
    found = workspace.profiles.of_type(call["project"], selection.input_id, selection.type_uri)[1] if profile else None
    turtle = workspace.runner.ask(call["project"], draft_for_transform, call["task"], found)
    return Response(turtle, media_type="text/turtle")


@routes.on("GET", "/workspace/projects/{project}/datasets/{task}/shapes", gives=_TURTLE)
def shapes_of_dataset(call: Call, *, only: Annotated[str, "Only for this class.", Named("class")] = "") -> Response:
    """Drafts SHACL shapes for the classes of an RDF dataset."""
    turtle = call.workspace.runner.ask(call["project"], draft_for_dataset, call["task"], only)
    return Response(turtle, media_type="text/turtle")
