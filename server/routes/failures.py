"""The tasks that could not be loaded or refer to missing ones, and reloading."""

from typing import TypedDict

from starlette.responses import PlainTextResponse, Response

from sericin.kg.model.errors import NotFoundError
from sericin.kg.model.project import Project
from sericin.kg.model.tasks import UnloadedTask
from sericin.kg.workspace.relations import relations_of
from sericin.server.calls import JSON, Call, Routes
from sericin.server.negotiation import negotiate
from sericin.server.routes.projects import PROJECT, PROJECT_API

routes = Routes()
_MARKDOWN = "text/markdown"


class FailedTask(TypedDict):
    projectId: str
    taskId: str
    taskLabel: str
    taskDescription: str
    errorSummary: str
    errorMessage: str


class ProjectStatus(TypedDict):
    projectId: str
    projectLabel: str
    failedTaskCount: int
    failedTasks: list[FailedTask]


class WorkspaceStatus(TypedDict):
    projectCount: int
    failedProjectCount: int
    failedTaskCount: int
    projects: list[ProjectStatus]


def failed_tasks(project: Project) -> list[FailedTask]:
    failures = []
    for task_id, cause in relations_of(project).failures.items():
        task = project.tasks[task_id]
        label = task.metadata.label or task_id
        failures.append(
            FailedTask(
                projectId=project.id,
                taskId=task_id,
                taskLabel=label,
                taskDescription=task.metadata.description or "",
                errorSummary=f"{'Loading failed' if isinstance(task, UnloadedTask) else 'Broken'}: {label}",
                errorMessage=cause,
            )
        )
    return failures


def _as_markdown(call: Call, failures: list[FailedTask]) -> Response | None:
    if negotiate(call.request, (JSON, _MARKDOWN)) == JSON:
        return None
    sections = (f"\n## `{each['taskId']}`\n\n    {' '.join(each['errorMessage'].split())}\n" for each in failures)
    return PlainTextResponse(f"# Failed tasks of `{call['project']}`\n{''.join(sections)}", media_type=_MARKDOWN)


@routes.on("GET", f"{PROJECT_API}/failedTasksReport", gives={_MARKDOWN: str})
def report_failed_tasks(call: Call) -> list[FailedTask] | Response:
    """Lists the tasks that could not be loaded, and those that refer to a missing task."""
    failures = failed_tasks(call.project)
    return _as_markdown(call, failures) or failures


@routes.on("GET", f"{PROJECT_API}/failedTasksReport/{{task}}", gives={_MARKDOWN: str})
def report_failed_task(call: Call) -> FailedTask | Response:
    """Tells what is wrong with a task."""
    failures = [each for each in failed_tasks(call.project) if each["taskId"] == call["task"]]
    if not failures:
        raise NotFoundError(f"Project '{call['project']}' has no failed task '{call['task']}'.")
    return _as_markdown(call, failures) or failures[0]


@routes.on("GET", "/api/workspace/status")
def get_workspace_status(call: Call) -> WorkspaceStatus:
    """Lists the failed tasks of all projects."""
    projects = call.workspace.projects.all()
    failing = [
        ProjectStatus(
            projectId=each.id,
            projectLabel=each.metadata.label or each.id,
            failedTaskCount=len(failures),
            failedTasks=failures,
        )
        for each in projects
        if (failures := failed_tasks(each))
    ]
    return WorkspaceStatus(
        projectCount=len(projects),
        failedProjectCount=len(failing),
        failedTaskCount=sum(each["failedTaskCount"] for each in failing),
        projects=failing,
    )


@routes.on("POST", f"{PROJECT}/reload")
def reload_project(call: Call) -> None:
    """Reads a project from its graph again, and retries the tasks that could not be loaded."""
    call.workspace.tasks.reload(call["project"])


@routes.on("POST", "/workspace/reload")
def reload_workspace(call: Call) -> None:
    """Reloads every project."""
    for project_id in call.workspace.projects.ids():
        call.workspace.tasks.reload(project_id)
