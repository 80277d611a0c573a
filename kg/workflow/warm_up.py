"""Imported by a worker while it waits for work, so that a run does not wait for the plugins to load."""

from sericin.kg.datasets.dataset import DATASETS
from sericin.kg.operators.transformer import TRANSFORMERS
from sericin.kg.semantics.profiling import questions
from sericin.kg.workflow import execution, inspection, trials

__all__ = ["execution", "inspection", "questions", "trials"]

for registry in (DATASETS, TRANSFORMERS):
    iter(registry)
