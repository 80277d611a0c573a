"""Which tasks of a project refer to which, and which of them are broken."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from weakref import finalize

from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.project import Project
from sericin.kg.model.tasks import CustomTask, Task, UnloadedTask, output_ids, referenced_ids
from sericin.kg.model.workflows import WorkflowTask
from sericin.kg.plugins.parameters import TaskId
from sericin.kg.tasks.task import TASKS


def references(task: Task) -> list[str]:
    """Also the tasks that parameters name, such as the one that a scheduler starts."""
    named: list[str] = []
    if isinstance(task, CustomTask):
        with suppress(InvalidInputError):  # its plugin is no longer installed
            parameters = (each for each in TASKS[task.type].parameters if each.annotation is TaskId)
            named += (task.parameters.get(each.id, "").strip() for each in parameters)
    return [*referenced_ids(task), *filter(None, named)]


class Relations:
    def __init__(self, project: Project) -> None:
        self._tasks = project.tasks

    @cached_property
    def _users(self) -> Mapping[str, list[str]]:
        users = defaultdict(list)
        for task in self._tasks.values():
            for each in references(task):
                users[each].append(task.id)
        return dict(users)

    def direct_dependants(self, task_id: str) -> list[str]:
        return self._users.get(task_id, [])

    def dependants(self, task_id: str) -> list[str]:
        """The tasks that refer to this one, directly or through others."""
        found, seen = [task_id], {task_id}
        for known in found:
            fresh = [each for each in self.direct_dependants(known) if each not in seen]
            found += fresh
            seen.update(fresh)
        return found[1:]

    def related(self, task_id: str) -> list[Task]:
        """Those that it refers to, those that refer to it, and its neighbours in workflows."""
        users = self.direct_dependants(task_id)
        workflows = (task for each in users if isinstance(task := self._tasks[each], WorkflowTask))
        neighbours = (each for workflow in workflows for each in _neighbours(workflow, task_id))
        ids = {*references(self._tasks[task_id]), *users, *neighbours} - {task_id}
        return [self._tasks[each] for each in sorted(ids) if each in self._tasks]

    @cached_property
    def failures(self) -> Mapping[str, str]:
        """By id, why a task could not be loaded, or which missing task it needs."""
        causes = {task.id: task.reason for task in self._tasks.values() if isinstance(task, UnloadedTask)}
        for missing in sorted(self._users.keys() - self._tasks.keys()):
            broken = [missing]
            for known in broken:
                for user in (self._tasks[each] for each in self.direct_dependants(known) if each not in causes):
                    if known == missing:
                        causes[user.id] = f"It refers to the task '{missing}', which does not exist."
                    elif not isinstance(user, WorkflowTask) or isinstance(self._tasks[known], WorkflowTask):
                        causes[user.id] = f"Through '{known}' it needs the task '{missing}', which does not exist."
                    # A workflow's edges take the place of inputs and outputs, and readers need no output.
                    if user.id in causes and known not in output_ids(user):
                        broken.append(user.id)
        return causes


_OF_PROJECTS: dict[int, Relations] = {}


def relations_of(project: Project) -> Relations:
    """Kept as long as this state of the project is."""
    if id(project) not in _OF_PROJECTS:
        _OF_PROJECTS[id(project)] = Relations(project)
        finalize(project, _OF_PROJECTS.pop, id(project), None)
    return _OF_PROJECTS[id(project)]


def _neighbours(workflow: WorkflowTask, task_id: str) -> Iterator[str]:
    tasks = {node.id: node.task_id for node in workflow.nodes}
    for node in workflow.nodes:
        ends = (*node.inputs, *node.outputs, *node.error_outputs, *node.config_inputs, *node.dependency_inputs)
        joined = [tasks[each] for each in ends if each in tasks]
        if node.task_id == task_id:
            yield from joined
        elif task_id in joined:
            yield node.task_id
