"""Creating, changing and deleting tasks. A task that is refused changes nothing."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Literal

from sericin.kg.formats.normal_form import normal_project, normal_task
from sericin.kg.formats.task_documents import read_task_documents, task_documents
from sericin.kg.model.errors import ConflictError, InvalidInputError, NotFoundError, SericinError, located
from sericin.kg.model.metadata import Metadata
from sericin.kg.model.names import check_identifier, unused_identifier
from sericin.kg.model.project import Project, Variable
from sericin.kg.model.schedulers import switched
from sericin.kg.model.tasks import Task, TaskKind, UnloadedTask, kind_of
from sericin.kg.plugins.templates import project_variables
from sericin.kg.workflow.parameters import with_templates_filled
from sericin.kg.workspace.activities import Activities
from sericin.kg.workspace.admission import admitted
from sericin.kg.workspace.credentials import split_credentials, split_task_credentials, with_credentials, without_task
from sericin.kg.workspace.projects import Projects, stamped
from sericin.kg.workspace.relations import relations_of
from sericin.kg.workspace.secrets import Secrets


class Tasks:
    def __init__(self, projects: Projects, activities: Activities) -> None:
        self._projects, self._activities = projects, activities

    def create(self, project_id: str, task: Task) -> Task:
        """Without an id, it gets one from its label."""
        with self._projects.locked(project_id):
            project = self._projects.get(project_id)
            if not (task.id or task.metadata.label):
                raise InvalidInputError("A task needs an 'id', or a 'label' in its 'metadata'.")
            task_id = task.id or unused_identifier(task.metadata.label or "", project.tasks, kind_of(task))
            if check_identifier(task_id, "task") in project.tasks:
                raise ConflictError(f"A task with the id '{task_id}' already exists.")
            return self.save(project_id, replace(task, id=task_id))

    def save(self, project_id: str, task: Task) -> Task:
        return self.save_all(project_id, [task]).tasks[task.id]

    def save_all(self, project_id: str, tasks: Sequence[Task]) -> Project:
        with self._projects.locked(project_id):
            project, secrets = self._projects.get(project_id), self._projects.secrets(project_id)
            for task in tasks:
                task, secrets = self._prepared(project, task, secrets)
                project = project.with_task(task)
            return self._projects.save(project, secrets)

    def edit(self, project_id: str, task_id: str, change: Callable[[Task], Task]) -> Task:
        with self._projects.locked(project_id):
            project = self._projects.get(project_id)
            return self.save(project_id, normal_task(change(project.task(task_id)), project.prefixes))

    def clone(self, project_id: str, task_id: str, new_id: str | None, metadata: Metadata | None = None) -> Task:
        """Without an id, it gets one from its label."""
        task = self._projects.context(project_id).project.task(task_id)
        new_id = "" if new_id is None else check_identifier(new_id, "task")
        return self.create(project_id, replace(task, id=new_id, metadata=metadata or task.metadata))

    def reload(self, project_id: str) -> None:
        """A task that could not be loaded is tried again, since a prefix or a variable may have been added."""
        with self._projects.locked(project_id):
            prefixes = self._projects.reload(project_id).prefixes
            for old in self._projects.context(project_id).project.tasks.values():
                if isinstance(old, UnloadedTask):
                    task = read_task_documents(old.kind, old.id, task_documents(old, prefixes), prefixes)
                    if not isinstance(task, UnloadedTask):
                        with suppress(SericinError):
                            self.save(project_id, switched(task, enabled=False))

    def delete(
        self,
        project_id: str,
        task_id: str,
        dependants: Literal["refuse", "remove", "remove readers", "keep"],
        kind: TaskKind | None = None,
    ) -> None:
        """A task that does not exist is no error. Its readers are the transform and linking tasks that name it."""
        with self._projects.locked(project_id):
            project = self._projects.get(project_id)
            if task_id not in project.tasks:
                return
            if kind not in (None, kind_of(project.task(task_id))):
                raise NotFoundError(f"Task '{task_id}' is not a {kind} task.")
            users = [] if dependants == "keep" else relations_of(project).dependants(task_id)
            if users and dependants == "refuse":
                raise ConflictError(
                    f"Task '{task_id}' is used by {', '.join(users)}. Set removeDependentTasks=true to delete them too."
                )
            if dependants == "remove readers":
                direct = relations_of(project).direct_dependants(task_id)
                users = [each for each in direct if kind_of(project.task(each)) in ("transform", "linking")]
            self.delete_all(project_id, {task_id, *users})

    def delete_all(self, project_id: str, doomed: Collection[str]) -> None:
        with self._projects.locked(project_id):
            project, secrets = self._projects.get(project_id), self._projects.secrets(project_id)
            for each in doomed:
                secrets = without_task(secrets, each)
                self._activities.forget(project_id, each)
            kept = {each: task for each, task in project.tasks.items() if each not in doomed}
            self._projects.save(replace(project, tasks=kept), secrets)

    def set_variable(self, project_id: str, name: str, variable: Variable | None) -> Project:
        """Without a variable, the one of that name is deleted. Every template is filled in again."""
        with self._projects.locked(project_id):
            project = self._projects.get(project_id)
            by_name: dict[str, Variable | None] = {each.name: each for each in project.variables}
            project = normal_project(
                replace(project, variables=tuple(filter(None, (by_name | {name: variable}).values())))
            )
            project = with_credentials(*split_credentials(project, self._projects.secrets(project_id)))
            values = project_variables(project)
            project = replace(
                project, variables=tuple(replace(each, value=values[each.name]) for each in project.variables)
            )
            for task in project.tasks.values():
                with located(f"Task '{task.id}'"):
                    project = project.with_task(with_templates_filled(task, project))
            return self._projects.save(*split_credentials(project))

    def _prepared(self, project: Project, task: Task, secrets: Secrets) -> tuple[Task, Secrets]:
        old = project.tasks.get(task.id)
        if old and kind_of(old) != kind_of(task):
            raise ConflictError(f"The id '{task.id}' belongs to a {kind_of(old)} task. Delete that first.")
        # Splitting first settles which credentials are new, and which are masks of stored ones.
        task, secrets = split_task_credentials(task, project, secrets)
        alone = with_credentials(replace(project, tasks={task.id: task}), secrets)
        context = self._projects.public_context(project.id)
        task = admitted(alone.tasks[task.id], replace(context, project=replace(alone, tasks=project.tasks)))
        task = replace(task, metadata=stamped(task.metadata, old.metadata if old else None))
        return split_task_credentials(task, project, secrets)
