"""Storing and removing a generated workflow together with the tasks that were made for it."""

from sericin.kg.formats.normal_form import normal_task
from sericin.kg.model.errors import ConflictError, NotFoundError
from sericin.kg.model.tasks import referenced_ids
from sericin.kg.model.workflows import WorkflowTask
from sericin.kg.workflow.generating import GENERATOR, MergeRequest, generated_tasks
from sericin.kg.workspace.relations import relations_of
from sericin.kg.workspace.workspace import Workspace


def generate_workflow(workspace: Workspace, project_id: str, request: MergeRequest) -> None:
    tasks = workspace.runner.ask(project_id, generated_tasks, request)
    with workspace.projects.locked(project_id):
        project = workspace.projects.get(project_id)
        if taken := [each.id for each in tasks if each.id in project.tasks]:
            raise ConflictError(f"A task with the id '{taken[-1]}' already exists.")
        workspace.tasks.save_all(project_id, [normal_task(each, project.prefixes) for each in tasks])


def delete_generated_workflow(workspace: Workspace, project_id: str, workflow_id: str) -> None:
    """A generated task stays if one that stays has come to use it."""
    with workspace.projects.locked(project_id):
        project = workspace.projects.get(project_id)
        held = (workflow_id, *referenced_ids(project.task_of(WorkflowTask, workflow_id)))
        made = {each for each in held if (task := project.tasks.get(each)) and task.metadata.created_by == GENERATOR}
        if not made:
            raise NotFoundError(f"The workflow '{workflow_id}' was not generated.")
        relations, doomed = relations_of(project), {workflow_id, *made}
        while used := {each for each in doomed - {workflow_id} if {*relations.direct_dependants(each)} - doomed}:
            doomed -= used
        workspace.tasks.delete_all(project_id, doomed)
