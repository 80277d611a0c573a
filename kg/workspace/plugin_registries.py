"""Where the declaration of a plugin that a task uses is found."""

from collections.abc import Mapping
from typing import Any

from sericin.kg.datasets.dataset import DATASETS
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.plugin_uses import PluginUse
from sericin.kg.operators.transformer import TRANSFORMERS
from sericin.kg.plugins.parameters import Parameter
from sericin.kg.plugins.registry import Registry
from sericin.kg.tasks.task import TASKS

_REGISTRIES: Mapping[str, Registry[Any]] = {"dataset": DATASETS, "custom": TASKS, "transformer": TRANSFORMERS}


def parameters_of(use: PluginUse) -> tuple[Parameter, ...]:
    """None of an unknown plugin, or of a kind that has neither files nor credentials."""
    try:
        return _REGISTRIES[use.kind][use.plugin_id].parameters_for(use.parameters)
    except KeyError, InvalidInputError:
        return ()
