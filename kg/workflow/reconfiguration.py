"""Config ports: the first entity of an input overrides parameters of one node, for one run."""

from collections.abc import Iterable, Mapping

from sericin.kg.datasets.dataset import Source
from sericin.kg.frames.columns import to_lists
from sericin.kg.frames.entities import Shape
from sericin.kg.model.errors import did_you_mean
from sericin.kg.model.names import RDF_TYPE
from sericin.kg.model.paths import Forward
from sericin.kg.model.tasks import Selection, Task
from sericin.kg.plugins.context import PluginContext
from sericin.kg.workflow.parameters import parameter_named, parameter_values


def configured_values(task: Task, inputs: Iterable[tuple[str, Source]], context: PluginContext) -> dict[str, str]:
    """`inputs` are the nodes at the config port, each with its entities. The last that gives a value wins."""
    parameters = parameter_values(task)
    values = {}
    for node_id, source in inputs:
        entity = _first_entity(source)
        if entity is None:
            context.warn(f"The config input '{node_id}' has no entity, so it overrides nothing.")
        for name, given in (entity or {}).items():
            if (parameter := parameter_named(name, parameters)) is None:
                hint = did_you_mean(name, parameters) or did_you_mean(name.rpartition("/")[2], parameters)
                context.warn(f"The config input '{node_id}' gives '{name}', which names no parameter.{hint}")
            elif given:
                values[parameter] = given[0]
    return values


def _first_entity(source: Source) -> Mapping[str, list[str]] | None:
    steps = (each.path[0] for each in source.paths(Selection()) if each.has_values and len(each.path) == 1)
    names = [step.name for step in steps if isinstance(step, Forward) and step.name != RDF_TYPE]
    shape = Shape(paths=tuple((Forward(name),) for name in names), with_uris=False)
    for batch in source.read(Selection(), shape, 1):
        if batch.height:
            return {name: to_lists(column.head(1))[0] for name, column in zip(names, batch.columns, strict=True)}
    return None
