"""Imported by a worker while it waits for work, so that a run does not wait for the plugins to load."""

from sericin.kg.datasets.dataset import DATASETS
from sericin.kg.operators.transformer import TRANSFORMERS
from sericin.kg.semantics.matching import transforms
from sericin.kg.tasks.task import TASKS
from sericin.kg.workflow import execution, inspection, running, trials

__all__ = ["execution", "inspection", "running", "transforms", "trials"]

for registry in (DATASETS, TRANSFORMERS, TASKS):
    iter(registry)
