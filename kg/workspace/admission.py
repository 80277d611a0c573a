"""What a task goes through before it is stored or run: templates are filled in, and plugins check their parameters."""

from dataclasses import replace
from typing import Any

from sericin.kg.formats.archives import unloaded
from sericin.kg.formats.json import merge_task
from sericin.kg.model.errors import InvalidInputError, SericinError, located
from sericin.kg.model.project import Project
from sericin.kg.model.tasks import CustomTask, DatasetTask, Task, UnloadedTask, output_ids
from sericin.kg.plugins.context import PluginContext
from sericin.kg.plugins.templates import evaluate
from sericin.kg.workflow.validation import validate
from sericin.kg.workspace.credentials import MASK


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


def with_templates_filled(task: Task, project: Project) -> Task:
    if isinstance(task, UnloadedTask) or not task.templates:
        return task
    values = {}
    for name, template in task.templates.items():
        with located(f"The template of '{name}'"):
            values[name] = evaluate(template, project)
    if isinstance(task, DatasetTask | CustomTask):
        return replace(task, parameters={**task.parameters, **values})
    parameters: dict[str, Any] = {}
    for name, value in values.items():
        outer, dot, inner = name.partition(".")
        parameters[outer] = parameters.get(outer, {}) | {inner: value} if dot else value
    return merge_task(task, {"data": {"parameters": parameters}}, project.prefixes)


def check_credentials(project: Project, task_id: str) -> None:
    """An export has no credentials. Say so, rather than let a database refuse the mask."""
    for each in (*output_ids(project.task(task_id)), *project.upstream(task_id)):
        if isinstance(task := project.tasks.get(each), DatasetTask):
            for name, value in task.parameters.items():
                if MASK in value:
                    raise InvalidInputError(f"Dataset '{each}': the credential in '{name}' has to be entered again.")
