"""Schedulers among a project's tasks."""

from dataclasses import replace
from typing import TypeGuard

from sericin.kg.model.tasks import CustomTask, Task

SCHEDULER = "Scheduler"


def is_scheduler(task: Task) -> TypeGuard[CustomTask]:
    return isinstance(task, CustomTask) and task.type == SCHEDULER


def switched(task: Task, *, enabled: bool) -> Task:
    """Any task but a scheduler stays as it is."""
    if not is_scheduler(task):
        return task
    templates = {name: text for name, text in task.templates.items() if name != "enabled"}
    return replace(task, parameters={**task.parameters, "enabled": str(enabled).lower()}, templates=templates)
