"""A project: tasks, and the prefixes and variables that they share."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace

from sericin.kg.model.errors import NotFoundError, did_you_mean
from sericin.kg.model.metadata import Metadata
from sericin.kg.model.names import DEFAULT_PREFIXES, Prefixes
from sericin.kg.model.tasks import Task, UnloadedTask, input_ids, referenced_ids


@dataclass(frozen=True, slots=True, kw_only=True)
class Variable:
    name: str
    value: str = ""
    template: str | None = None
    description: str | None = None
    sensitive: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Tag:
    uri: str
    label: str


@dataclass(frozen=True, slots=True, kw_only=True, weakref_slot=True)
class Project:
    id: str
    metadata: Metadata = Metadata()
    prefixes: Prefixes = field(default_factory=lambda: dict(DEFAULT_PREFIXES))
    variables: tuple[Variable, ...] = ()
    tags: tuple[Tag, ...] = ()
    tasks: Mapping[str, Task] = field(default_factory=dict)

    def task(self, task_id: str) -> Task:
        if task_id not in self.tasks:
            raise NotFoundError(f"Project '{self.id}' has no task '{task_id}'." + did_you_mean(task_id, self.tasks))
        return self.tasks[task_id]

    def task_of[T](self, kind: type[T], task_id: str) -> T:
        task = self.task(task_id)
        if isinstance(task, kind):
            return task
        if isinstance(task, UnloadedTask):
            raise NotFoundError(f"Task '{task_id}' could not be loaded: {task.reason}")
        raise NotFoundError(f"Task '{task_id}' is not a {kind.__name__.removesuffix('Task').lower()} task.")

    def with_task(self, task: Task) -> Project:
        return replace(self, tasks={**self.tasks, task.id: task})

    def upstream(self, task_id: str) -> list[str]:
        """The tasks that this one reads, directly or through others."""
        return self._reached(task_id, lambda known: input_ids(self.tasks[known]))

    def referenced(self, task_id: str) -> list[str]:
        """The tasks that this one reads, writes or holds, directly or through others."""
        return self._reached(task_id, lambda known: referenced_ids(self.tasks[known]))

    def _reached(self, task_id: str, neighbours: Callable[[str], Iterable[str]]) -> list[str]:
        found = [task_id]
        for known in found:
            found.extend(each for each in neighbours(known) if each in self.tasks and each not in found)
        return found[1:]
