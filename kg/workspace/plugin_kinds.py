"""All plugins by kind, and the settings of transforms, linking tasks and workflows in the form of plugins."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from sericin.kg.datasets.collectors.protocol import PROTOCOLS
from sericin.kg.datasets.dataset import DATASETS
from sericin.kg.formats.spellings import VOCABULARY_CATEGORIES
from sericin.kg.model.errors import NotFoundError, did_you_mean
from sericin.kg.operators.aggregator import AGGREGATORS
from sericin.kg.operators.measure import MEASURES
from sericin.kg.operators.transformer import TRANSFORMERS
from sericin.kg.plugins.parameters import Iri, Sparql, TaskId
from sericin.kg.plugins.registry import Plugin
from sericin.kg.tasks.task import TASKS
from sericin.kg.workspace.activities.declaration import activity_types
from sericin.kg.workspace.completing import SELECTION

type KindId = Literal[
    "Dataset", "Transform", "Linking", "Workflow", "CustomTask",
    "Transformer", "DistanceMeasure", "Aggregator", "Activity", "Protocol", "Parameter",
]  # fmt: skip


@dataclass(frozen=True, slots=True)
class Kind:
    id: KindId
    plugins: Iterable[Plugin[Any]]
    is_task: bool = False
    silk_name: str = ""  # the last part of its class, where that differs


@dataclass(frozen=True, slots=True)
class ObjectParameter:
    description: str
    plugin: Plugin[Any] | None = None  # without one, it has an editor of its own


def _selection(
    *,
    input_id: Annotated[TaskId, "The dataset or transform to read."],
    type_uri: Annotated[Iri | None, "A class, sheet, table or path. Empty means the input's default."] = None,
    restriction: Annotated[Sparql | None, "For RDF, a SPARQL pattern that the entity ?a must match."] = None,
) -> None:
    """Which entities a task reads."""


def _transform(
    *,
    output: Annotated[TaskId | None, "The dataset that a run outside a workflow writes to."] = None,
    error_output: Annotated[TaskId | None, "The dataset that gets the entities on which a rule fails."] = None,
    target_vocabularies: Annotated[str, "Where editors look for classes and properties."] = VOCABULARY_CATEGORIES[0],
    abort_if_errors_occur: Annotated[bool, "Whether a rule's first error fails the run."] = False,
) -> None:
    """Maps the entities of a source to the classes and properties of a target."""


def _linking(
    *,
    output: Annotated[TaskId | None, "The dataset that a run outside a workflow writes to."] = None,
    link_limit: Annotated[int | None, "A run that finds more links fails."] = None,
    matching_execution_timeout: Annotated[int | None, "A run that takes more seconds fails."] = None,
) -> None:
    """Finds the entities of two sources that mean the same thing."""


def _workflow() -> None:
    """Runs tasks in the order of the edges between them."""


_SELECTION = Plugin(SELECTION, "Selection", "Parameter", _selection)

# By plugin, the parameters whose values are JSON objects and not text.
OBJECT_PARAMETERS: Mapping[str, Mapping[str, ObjectParameter]] = {
    "transform": {
        "selection": ObjectParameter("What a run outside a workflow reads.", _SELECTION),
        "mappingRule": ObjectParameter("The tree of mapping rules."),
    },
    "linking": {
        "source": ObjectParameter("The entities that links start at.", _SELECTION),
        "target": ObjectParameter("The entities that links lead to.", _SELECTION),
        "rule": ObjectParameter("The linkage rule. Without an operator, each run learns one."),
        "referenceLinks": ObjectParameter("The pairs that are known to match, or not to."),
    },
    "workflow": {
        "operators": ObjectParameter("The nodes that are not datasets, with their edges."),
        "datasets": ObjectParameter("The nodes that are datasets, with their edges."),
    },
}


def kinds() -> list[Kind]:
    """Where two plugins share an id, it means the earlier one."""
    return [
        Kind("Dataset", DATASETS, is_task=True),
        Kind("Transform", [Plugin("transform", "Transform", "Transform", _transform)], True, "TransformSpec"),
        Kind("Linking", [Plugin("linking", "Linking", "Linking", _linking)], True, "LinkSpec"),
        Kind("Workflow", [Plugin("workflow", "Workflow", "Workflow", _workflow)], is_task=True),
        Kind("CustomTask", TASKS, is_task=True),
        Kind("Transformer", TRANSFORMERS),
        Kind("DistanceMeasure", MEASURES),
        Kind("Aggregator", AGGREGATORS),
        Kind("Activity", (each.plugin for each in activity_types()), silk_name="WorkspaceActivityFactory"),
        Kind("Protocol", PROTOCOLS),
        Kind("Parameter", [_SELECTION], silk_name="PluginObjectParameter"),
    ]


def kind_named(name: str) -> Kind:
    """Also by the Java class that Silk has for it."""
    wanted = name.rpartition(".")[2].casefold()
    for kind in kinds():
        if wanted and wanted in (kind.id.casefold(), kind.silk_name.casefold()):
            return kind
    raise NotFoundError(f"There is no plugin type '{name}'. Use one of {', '.join(each.id for each in kinds())}.")


def plugins_of(among: Iterable[Kind]) -> Iterator[tuple[Kind, Plugin[Any]]]:
    """Each id once."""
    seen = set()
    for kind in among:
        for plugin in kind.plugins:
            if plugin.id not in seen:
                seen.add(plugin.id)
                yield kind, plugin


def plugin_with_id(plugin_id: str) -> tuple[Kind, Plugin[Any]]:
    for kind, plugin in plugins_of(kinds()):
        if plugin.id == plugin_id:
            return kind, plugin
    known = (plugin.id for _, plugin in plugins_of(kinds()))
    raise NotFoundError(f"There is no plugin '{plugin_id}'." + did_you_mean(plugin_id, known))
