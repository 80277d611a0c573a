"""The records of past runs, stale outputs, and where a triple came from."""

from pyoxigraph import RdfFormat, Triple, parse

from sericin.kg.model.errors import InvalidInputError
from sericin.kg.workspace.activities.declaration import types_of
from sericin.kg.workspace.runs.origins import Origins
from sericin.kg.workspace.runs.staleness import Staleness
from sericin.server.calls import Call, Routes
from sericin.server.routes.projects import PROJECT
from sericin.server.routes.tasks import TASK
from sericin.server.run_json import freshness_json, origin_json, record_json, summary_json

routes = Routes()


@routes.on("GET", "/api/workspace/runs", f"{PROJECT}/runs", f"{TASK}/runs")
def list_runs(call: Call) -> object:
    named = call.request.path_params
    project_ids = [call.project.id] if "project" in named else call.workspace.projects.ids()
    task_id = call.task.id if "task" in named else None
    state, started_by = call.text("state", ""), call.text("startedBy", "")
    runs = [
        (project_id, each)
        for project_id in project_ids
        for each in call.workspace.records.summaries(project_id)
        if task_id in (None, each.task_id, *each.step_ids)
        and state in ("", each.state)
        and started_by in ("", each.started_by)
    ]
    runs.sort(key=lambda run: run[1].id, reverse=True)
    return [summary_json(*run) for run in runs[call.number("offset", 0) :][: call.number("limit", 100)]]


@routes.on("GET", f"{PROJECT}/runs/{{run}}")
def get_run(call: Call) -> object:
    return record_json(call.project.id, call.workspace.records.get(call["project"], call["run"]))


def _staleness(call: Call) -> Staleness:
    workspace = call.workspace
    return Staleness(workspace.projects.public_context(call["project"]), workspace.records, workspace.versions)


@routes.on("GET", f"{TASK}/staleness")
def get_staleness(call: Call) -> object:
    return freshness_json(call["project"], call["task"], _staleness(call).of(call.task.id))


@routes.on("GET", f"{PROJECT}/staleness")
def list_staleness(call: Call) -> object:
    staleness = _staleness(call)
    runnable = (task.id for task in call.project.tasks.values() if any(each.recorded for each in types_of(task)))
    return [freshness_json(call["project"], each, staleness.of(each)) for each in sorted(runnable)]


@routes.on("GET", "/api/workspace/origin")
def get_origin(call: Call) -> object:
    workspace = call.workspace
    origins = Origins(workspace.store, workspace.projects, workspace.records, workspace.versions, workspace.runner)
    return list(map(origin_json, origins.of(_triple(call.text("triple")), call.text("graph", "") or None)))


def _triple(line: str) -> Triple:
    example = 'such as <urn:plant:1> <https://schema.org/name> "Mallow"'
    # Oxigraph's parser overflows its stack on triple terms that are nested deeply enough.
    if line.count("<<") > 100:
        raise InvalidInputError(f"The triple is nested too deeply. Send a plain one, {example}.")
    try:
        (quad,) = list(parse(line.strip().removesuffix(".") + " .", RdfFormat.N_TRIPLES))
    except SyntaxError, ValueError:
        raise InvalidInputError(f"The parameter 'triple' must be one triple in N-Triples, {example}.") from None
    return quad.triple
