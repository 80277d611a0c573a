"""The records of past runs, stale outputs, and where a triple came from."""

from typing import Annotated

from pyoxigraph import RdfFormat, Triple, parse

from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.runs import RunState
from sericin.kg.workspace.activities.declaration import types_of
from sericin.kg.workspace.runs.origins import Origins
from sericin.kg.workspace.runs.staleness import Staleness
from sericin.server import run_json
from sericin.server.calls import Call, Routes
from sericin.server.operations import Count
from sericin.server.routes.projects import PROJECT
from sericin.server.routes.tasks import TASK

routes = Routes()


@routes.on("GET", "/api/workspace/runs", f"{PROJECT}/runs", f"{TASK}/runs")
def list_runs(
    call: Call,
    *,
    state: RunState | None = None,
    started_by: Annotated[str, "scheduler: or job:, with its id."] = "",
    offset: Annotated[Count, "How many runs to skip."] = 0,
    limit: Annotated[Count, "At most this many runs."] = 100,
) -> list[run_json.ListedRun]:
    """Lists runs, newest first. Those of a task include the workflows in which it was a step."""
    named = call.request.path_params
    project_ids = [call.project.id] if "project" in named else call.workspace.projects.ids()
    task_id = call.task.id if "task" in named else None
    runs = [
        (project_id, each)
        for project_id in project_ids
        for each in call.workspace.records.summaries(project_id)
        if task_id in (None, each.task_id, *each.step_ids)
        and state in (None, each.state)
        and started_by in ("", each.started_by)
    ]
    runs.sort(key=lambda run: run[1].id, reverse=True)
    return [run_json.summary_json(*run) for run in runs[offset:][:limit]]


@routes.on("GET", f"{PROJECT}/runs/{{run}}")
def get_run(call: Call) -> run_json.RecordedRun:
    """Gives a run's record: its inputs with their hashes, its outputs and its report."""
    return run_json.record_json(call["project"], call.workspace.records.get(call.project.id, call["run"]))


def _staleness(call: Call) -> Staleness:
    workspace = call.workspace
    return Staleness(workspace.projects.public_context(call["project"]), workspace.records, workspace.versions)


@routes.on("GET", f"{TASK}/staleness")
def get_staleness(call: Call) -> run_json.TaskStaleness:
    """Tells whether a task's output is stale, and why."""
    return run_json.freshness_json(call["project"], call["task"], _staleness(call).of(call.task.id))


@routes.on("GET", f"{PROJECT}/staleness")
def list_staleness(call: Call) -> list[run_json.TaskStaleness]:
    """Tells of each task that can run whether its output is stale."""
    staleness = _staleness(call)
    runnable = (task.id for task in call.project.tasks.values() if any(each.recorded for each in types_of(task)))
    return [run_json.freshness_json(call["project"], each, staleness.of(each)) for each in sorted(runnable)]


@routes.on("GET", "/api/workspace/origin")
def get_origin(
    call: Call,
    *,
    triple: Annotated[str, "One triple in N-Triples."],
    graph: Annotated[str, "The graph that holds it. By default, any."] = "",
) -> list[run_json.TripleOrigin]:
    """Finds the run, rule, source and rows that gave a triple."""
    workspace = call.workspace
    origins = Origins(workspace.store, workspace.projects, workspace.records, workspace.versions, workspace.runner)
    return list(map(run_json.origin_json, origins.of(_triple(triple), graph or None)))


def _triple(line: str) -> Triple:
    example = 'such as <urn:plant:1> <https://schema.org/name> "Mallow"'
    # Oxigraph's parser overflows its stack on triple terms that are nested deeply enough.
    if line.count("<<") > 100:
        raise InvalidInputError(f"The triple is nested too deeply. Send a plain one, {example}.")
    try:
        (quad,) = parse(line.strip().removesuffix(".") + " .", RdfFormat.N_TRIPLES)
    except SyntaxError, ValueError:
        raise InvalidInputError(f"The parameter 'triple' must be one triple in N-Triples, {example}.") from None
    return Triple(quad.subject, quad.predicate, quad.object)
