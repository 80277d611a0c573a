"""The job API. `server/envelope.py` wraps its answers."""

import json
from collections.abc import Mapping
from typing import Any

from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.project import Project
from sericin.kg.workspace.jobs.scenarios import scenario_named, scenarios
from sericin.server.calls import Call, Routes
from sericin.server.envelope import JOB_API
from sericin.server.lineage_json import lineage_json

routes = Routes()


def _fields(call: Call) -> dict[str, Any]:
    return {**call.request.query_params, **(call.json_object() if call.body.strip() else {})}


def _text(fields: Mapping[str, Any], name: str) -> str:
    """An id may come as a number."""
    value = fields.get(name)
    if value in (None, ""):
        raise InvalidInputError(f"{name} parameter is required.")
    if type(value) not in (str, int):
        raise InvalidInputError(f"{name} must be a string.")
    return str(value)


def _object(fields: Mapping[str, Any], name: str, *, required: bool = True) -> Mapping[str, Any]:
    if (value := fields.get(name)) is None and required:
        raise InvalidInputError(f"{name} parameter is required.")
    if not isinstance(value, dict | None):
        raise InvalidInputError(f"{name} must be a JSON object.")
    return value or {}


def _app(call: Call) -> Project:
    return call.workspace.projects.get(_text(_fields(call), "appId"))


def _variables(parameters: Mapping[str, Any]) -> dict[str, str]:
    """Variables are texts. Any other value arrives as its JSON, and null as no variable."""
    given = {name: value for name, value in parameters.items() if value is not None}
    return {
        name: each if isinstance(each, str) else json.dumps(each, ensure_ascii=False) for name, each in given.items()
    }


@routes.on("POST", JOB_API + "executeJob")
def execute_job(call: Call) -> object:
    project, fields = _app(call), _fields(call)
    operation = _object(fields, "operation")
    if (name := _text(operation, "opName")) != "RunScenario":
        raise InvalidInputError(f"There is no operation '{name}'. The only one is RunScenario.")
    given = _object(operation, "opParams")
    variables = _variables(_object(given, "parameters", required=False))
    job_id = None if fields.get("jobId") in (None, "") else _text(fields, "jobId")
    return {"jobId": call.workspace.jobs.execute(project.id, _text(given, "scenario"), variables, job_id).id}


@routes.on("GET", JOB_API + "getJobStatus")
def get_job_status(call: Call) -> object:
    job = call.workspace.jobs.get(_app(call).id, _text(_fields(call), "jobId"))
    return {"jobId": job.id, "state": job.state} | ({"message": job.error} if job.state == "failed" else {})


@routes.on("POST", JOB_API + "cancelJob")
def cancel_job(call: Call) -> object:
    call.workspace.jobs.cancel(_app(call).id, _text(_fields(call), "jobId"))
    return get_job_status(call)


@routes.on("GET", JOB_API + "getScenarios")
def get_scenarios(call: Call) -> object:
    project, with_lineage = _app(call), call.flag("withLineage")
    return [
        {
            "id": each.id,
            "name": each.metadata.label or each.id,
            "scenarioName": each.metadata.label or each.id,
            "description": each.metadata.description or "",
        }
        | ({"lineage": lineage_json(project, each)} if with_lineage else {})
        for each in scenarios(project)
    ]


@routes.on("GET", JOB_API + "getLineage")
def get_lineage(call: Call) -> object:
    project = _app(call)
    return lineage_json(project, scenario_named(project, _text(_fields(call), "scenarioName")))
