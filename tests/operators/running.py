"""Runs a transformer on Python lists."""

from sericin.kg.frames.columns import from_lists, to_lists
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.operators.transformer import TRANSFORMERS
from sericin.kg.plugins.context import PluginContext


def transform(plugin_id, inputs, parameters=None, context=None):
    """The values for one entity, or `ValueError` if the transformer refuses its parameters or records an error."""
    try:
        apply = TRANSFORMERS[plugin_id].build(parameters or {}, context or PluginContext())
    except InvalidInputError:
        return ValueError
    outcome = apply([from_lists([values]) for values in inputs], 1)
    (values,) = to_lists(outcome.values)
    if outcome.errors is None or outcome.errors[0] is None:
        return values
    assert values == []
    return ValueError
