"""Jobs: running a project's workflows for other systems, and telling what they create."""

import json
from typing import Annotated, Any, Literal, NotRequired, TypedDict

from pydantic import StrictInt

from sericin.kg.formats.json.documents import Wire
from sericin.kg.model.errors import InvalidInputError, SericinError
from sericin.kg.model.runs import RunState
from sericin.kg.workspace.jobs.scenarios import scenario_named, scenarios
from sericin.server.calls import Call, Routes
from sericin.server.envelope import JOB_API, Success, success
from sericin.server.lineage_json import Lineage, lineage_json

routes = Routes()
_AppId = Annotated[str, "The id of a project."]


class JobReference(Wire):
    app_id: str | StrictInt = ""
    job_id: str | StrictInt = ""


class ScenarioRun(Wire):
    scenario: str
    parameters: dict[str, Any] = {}  # noqa: RUF012 (pydantic copies it)


class JobOperation(Wire):
    op_name: Literal["RunScenario"]
    op_params: ScenarioRun


class NewJob(JobReference):
    operation: JobOperation


class StartedJob(TypedDict):
    jobId: str


class JobStatus(TypedDict):
    jobId: str
    state: RunState
    message: NotRequired[str]


class Scenario(TypedDict):
    id: str
    name: str
    scenarioName: str
    description: str
    lineage: NotRequired[Lineage]
    lineageError: NotRequired[str]


def _given(name: str, in_body: str | int, in_query: str) -> str:
    if not (value := str(in_body) or in_query):
        raise InvalidInputError(f"The parameter '{name}' is required.")
    return value


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


@routes.on("POST", JOB_API + "executeJob")
def execute_job(call: Call, body: NewJob, *, app_id: _AppId = "", job_id: str = "") -> Success[StartedJob]:
    """Starts a scenario in the background, unless the jobId is known already."""
    given = body.operation.op_params
    variables = {name: _as_text(value) for name, value in given.parameters.items() if value is not None}
    project_id = _given("appId", body.app_id, app_id)
    job = call.workspace.jobs.execute(project_id, given.scenario, variables, str(body.job_id) or job_id)
    return success(StartedJob(jobId=job.id))


@routes.on("GET", JOB_API + "getJobStatus")
def get_job_status(call: Call, *, app_id: _AppId, job_id: str) -> Success[JobStatus]:
    """Gives a job's state."""
    job = call.workspace.jobs.get(app_id, job_id)
    status = JobStatus(jobId=job.id, state=job.state)
    if job.state == "failed":
        status["message"] = job.error
    return success(status)


@routes.on("POST", JOB_API + "cancelJob")
def cancel_job(call: Call, body: JobReference, *, app_id: _AppId = "", job_id: str = "") -> Success[JobStatus]:
    """Stops a job, or takes it out of the queue."""
    app_id, job_id = _given("appId", body.app_id, app_id), _given("jobId", body.job_id, job_id)
    call.workspace.jobs.cancel(app_id, job_id)
    return get_job_status(call, app_id=app_id, job_id=job_id)


@routes.on("GET", JOB_API + "getScenarios")
def get_scenarios(call: Call, *, app_id: _AppId, with_lineage: bool = False) -> Success[list[Scenario]]:
    """Lists a project's workflows."""
    project, listed = call.workspace.projects.get(app_id), []
    for each in scenarios(project):
        name = each.metadata.label or each.id
        listed.append(Scenario(id=each.id, name=name, scenarioName=name, description=each.metadata.description or ""))
        try:
            if with_lineage:
                listed[-1]["lineage"] = lineage_json(project, each)
        except SericinError as error:  # one workflow that is miswired must not hide the others
            listed[-1]["lineageError"] = str(error)
    return success(listed)


@routes.on("GET", JOB_API + "getLineage")
def get_lineage(
    call: Call, *, app_id: _AppId, scenario_name: Annotated[str, "The id or label of a workflow."]
) -> Success[Lineage]:
    """Tells what a scenario runs, reads and creates."""
    project = call.workspace.projects.get(app_id)
    return success(lineage_json(project, scenario_named(project, scenario_name)))
