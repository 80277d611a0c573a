"""Checks that a task's plugins exist and accept their parameters. No data is opened."""

from dataclasses import replace

from sericin.kg.datasets.dataset import open_dataset
from sericin.kg.model.tasks import CustomTask, DatasetTask, LinkingTask, Task, TransformTask
from sericin.kg.model.workflows import WorkflowTask
from sericin.kg.plugins.context import PluginContext
from sericin.kg.tasks.task import TASKS
from sericin.kg.transform.sources import compile_transform
from sericin.kg.workflow.execution import compile_linking
from sericin.kg.workflow.parameters import declared_parameters, waits_for_run
from sericin.kg.workflow.wiring import check_edges


def validate(task: Task, context: PluginContext) -> None:
    if isinstance(task, DatasetTask | CustomTask) and waits_for_run(task):
        declared_parameters(task)  # only the type can be checked yet
        return
    match task:
        case WorkflowTask():
            check_edges(task)
        case DatasetTask():
            open_dataset(task, context)
        case TransformTask():
            compile_transform(task, context)
        case LinkingTask():
            compile_linking(task, context)
        case CustomTask():
            TASKS[task.type].build(task.parameters, replace(context, task_id=task.id))
