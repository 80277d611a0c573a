"""What the server asks a worker about shapes."""

import io
from collections.abc import Sequence

from pyoxigraph import RdfFormat

from sericin.kg.datasets.dataset import open_dataset
from sericin.kg.datasets.rdf.source import RdfDataset
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.names import resolve
from sericin.kg.model.tasks import DatasetTask, TransformTask
from sericin.kg.plugins.context import PluginContext
from sericin.kg.semantics.profiling.model import TypeProfile
from sericin.kg.semantics.triples import merged
from sericin.kg.semantics.validation.drafts import shapes_of_graph, shapes_of_mapping
from sericin.kg.semantics.validation.graph import Graph
from sericin.kg.semantics.validation.validating import Part, validate
from sericin.kg.store.syntaxes import RDF_FORMATS
from sericin.kg.transform.sources import compile_transform

TABLE_FORMS = {"application/json": "json", "text/csv": "csv", "text/plain": "txt"}


def written_report(
    context: PluginContext,
    data: Sequence[Part],
    shapes: Sequence[Part],
    fetch: bool,
    media_type: str,
    limit: int | None,
) -> tuple[bool, bytes]:
    """Whether the data conforms, and the report."""
    report, file = validate(data, shapes, fetch_imports=fetch, context=context), io.BytesIO()
    form: str | RdfFormat = TABLE_FORMS.get(media_type) or RDF_FORMATS[media_type]
    report.write(file, form, limit)
    return report.conforms, file.getvalue()


def draft_for_transform(context: PluginContext, task_id: str, profile: TypeProfile | None) -> str:
    plan = compile_transform(context.project.task_of(TransformTask, task_id), context)
    return shapes_of_mapping(plan, _namespace(context, task_id), profile)


def draft_for_dataset(context: PluginContext, task_id: str, only_class: str) -> str:
    dataset = open_dataset(context.project.task_of(DatasetTask, task_id), context)
    if not isinstance(dataset, RdfDataset):
        raise InvalidInputError(
            f"Dataset '{task_id}' is not RDF, so it has no properties for a shape to name. "
            "Ask for the shapes of a transform that reads it, with profile=true."
        )
    graph = Graph(merged(dataset.triples()))
    return shapes_of_graph(graph, _namespace(context, task_id), resolve(only_class, context.project.prefixes))


def _namespace(context: PluginContext, task_id: str) -> str:
    return f"urn:sericin:shape:{context.project.id}:{task_id}:"
