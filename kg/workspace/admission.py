"""What a task goes through before it is stored or run: templates are filled in, and plugins check their parameters."""

from dataclasses import replace

from sericin.kg.formats.archives import unloaded
from sericin.kg.model.errors import SericinError
from sericin.kg.model.project import Project
from sericin.kg.model.tasks import Task, UnloadedTask, output_ids
from sericin.kg.plugins.context import PluginContext
from sericin.kg.workflow.parameters import check_credentials, with_templates_filled
from sericin.kg.workflow.validation import validate


def admitted(task: Task, context: PluginContext) -> Task:
    if isinstance(task, UnloadedTask):
        return task
    task = with_templates_filled(task, context.project)
    validate(task, context)
    return task


def admitted_project(context: PluginContext) -> Project:
    """In an import, a task that is refused is kept as one that could not be loaded."""
    project = context.project
    tasks = {}
    for task in project.tasks.values():
        try:
            tasks[task.id] = admitted(task, context)
        except SericinError as error:
            tasks[task.id] = unloaded(task, str(error), project.prefixes)
    return replace(project, tasks=tasks)


def check_all_credentials(project: Project, task_id: str) -> None:
    """A workflow checks its own, since a config port may give what is missing."""
    for each in (*output_ids(project.task(task_id)), *project.upstream(task_id)):
        if task := project.tasks.get(each):
            check_credentials(task)
