"""Checks that a task's plugins exist and accept their parameters. No data is opened."""

from dataclasses import replace

from sericin.kg.datasets.dataset import open_dataset
from sericin.kg.model.tasks import CustomTask, DatasetTask, LinkingTask, Task, TransformTask
from sericin.kg.plugins.context import PluginContext
from sericin.kg.tasks.task import TASKS
from sericin.kg.transform.sources import compile_transform
from sericin.kg.workflow.execution import compile_linking


def validate(task: Task, context: PluginContext) -> None:
    match task:
        case DatasetTask():
            open_dataset(task, context)
        case TransformTask():
            compile_transform(task, context)
        case LinkingTask():
            compile_linking(task, context)
        case CustomTask():
            TASKS[task.type].build(task.parameters, replace(context, task_id=task.id))
