"""Imported by a worker while it waits for work, so that a preview or a transform does not wait for its code to load.

An idle worker is to stay small. So a custom task loads when it is used, and linking, with NumPy, beside Numba.
"""

from sericin.kg.datasets.dataset import DATASETS
from sericin.kg.operators.transformer import TRANSFORMERS
from sericin.kg.semantics.matching import transforms
from sericin.kg.workflow import execution, inspection, running

__all__ = ["execution", "inspection", "running", "transforms"]

for registry in (DATASETS, TRANSFORMERS):
    iter(registry)
