"""Runs a transformer on many entities at once."""

from sericin.kg.frames.columns import from_lists, to_lists
from sericin.kg.operators.transformer import TRANSFORMERS
from sericin.kg.plugins.context import PluginContext


def _outcome(plugin_id, entities, parameters):
    apply = TRANSFORMERS[plugin_id].build(parameters or {}, PluginContext())
    return apply([from_lists(column) for column in zip(*entities, strict=True)], len(entities))


def transform_all(plugin_id, entities, parameters=None):
    """For each entity, given as the values of each input: its values, or `ValueError` if it has an error."""
    outcome = _outcome(plugin_id, entities, parameters)
    errors = [None] * len(entities) if outcome.errors is None else outcome.errors
    return [ValueError if error else values for values, error in zip(to_lists(outcome.values), errors, strict=True)]


def error_of(plugin_id, inputs, parameters=None):
    return _outcome(plugin_id, [inputs], parameters).errors[0]
