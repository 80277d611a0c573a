"""A project's workflows as scenarios, which are known by id or by label."""

from sericin.kg.model.errors import InvalidInputError, NotFoundError, did_you_mean
from sericin.kg.model.project import Project
from sericin.kg.model.tasks import kind_of
from sericin.kg.model.workflows import WorkflowTask


def scenarios(project: Project) -> list[WorkflowTask]:
    return [task for _, task in sorted(project.tasks.items()) if isinstance(task, WorkflowTask)]


def scenario_named(project: Project, name: str) -> WorkflowTask:
    """An id goes before a label."""
    workflows = {task.id: task.metadata.label for task in project.tasks.values() if kind_of(task) == "workflow"}
    found = [name] if name in workflows else sorted(each for each, label in workflows.items() if label == name)
    if len(found) > 1:
        raise InvalidInputError(f"Several scenarios have the label '{name}'. Name one by its id: {', '.join(found)}.")
    if not found:
        known = filter(None, (*workflows, *workflows.values()))
        raise NotFoundError(f"App '{project.id}' has no scenario '{name}'." + did_you_mean(name, known))
    return project.task_of(WorkflowTask, found[0])
