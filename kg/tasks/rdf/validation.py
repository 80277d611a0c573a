"""Tasks that hold their input against SHACL shapes."""

from collections.abc import Sequence
from typing import Annotated, Literal

from sericin.kg.datasets.dataset import Staging
from sericin.kg.datasets.rdf.graphs import GraphDataset
from sericin.kg.datasets.rdf.source import RdfDataset
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.plugins.context import PluginContext
from sericin.kg.plugins.parameters import FileName, Iri
from sericin.kg.semantics.triples import merged
from sericin.kg.semantics.validation import Report, validate
from sericin.kg.semantics.validation.graph import Graph
from sericin.kg.semantics.validation.validating import Part, StoredGraphs
from sericin.kg.tasks.columns import numbered
from sericin.kg.tasks.products import Change, Product, Stored, Stream, Target, flat_schema
from sericin.kg.tasks.rdf.triples import Triples, triples_of
from sericin.kg.tasks.task import OtherInput, Run, TaskPlugin, custom_task

_ShapesGraph = Annotated[Iri | None, "The graph of the workspace that holds the shapes."]
_ShapesFile = Annotated[FileName | None, "The RDF file of the project that holds the shapes."]
_FetchImports = Annotated[bool, "Fetch what the shapes import, where the workspace has no graph of that name."]
_SHOWN_RESULTS = 5


class _Validating(TaskPlugin):
    input_ports = None
    reads_store = True

    def __init__(
        self,
        context: PluginContext,
        *,
        shapes_graph: _ShapesGraph = None,
        shapes_file: _ShapesFile = None,
        fetch_imports: _FetchImports = False,
    ) -> None:
        self._context, self._fetch_imports, self._shapes_graph = context, fetch_imports, shapes_graph
        self._shapes: list[Part] = [*([StoredGraphs([shapes_graph])] if shapes_graph else [])]
        self._shapes += [shapes_file] if shapes_file else []
        if not self._shapes:
            raise InvalidInputError("Name the shapes, with 'shapesGraph' or 'shapesFile'.")

    def other_inputs(self) -> list[OtherInput]:
        return [("graph", self._shapes_graph)] if self._shapes_graph else []

    def _validate(self, products: Sequence[Product], run: Run) -> Report:
        if not products:
            raise InvalidInputError("The task needs an input: an RDF dataset, or a task that gives RDF.")
        data = [_as_graph(each, run.staging) for each in products]
        report = validate(data, self._shapes, fetch_imports=self._fetch_imports, context=self._context)
        for warning in report.warnings:
            self._context.warn(f"Task '{self._context.task_id}': {warning}")
        return report


def _as_graph(product: Product, staging: Staging) -> Graph:
    is_stored = isinstance(product, Stored) and isinstance(product.dataset, GraphDataset)
    return Graph(merged(triples_of(product, staging)), is_stored=is_stored)


@custom_task("shaclValidation", "SHACL validation", "RDF")
class ShaclValidation(_Validating):
    """Validates its inputs together, and gives the report: as triples to an RDF dataset, and otherwise as a table."""

    def run(self, run: Run) -> Product:
        report = self._validate([each.product for each in run.connected], run)
        run.count, run.unit = report.results.height, "results"
        if not report.conforms:
            self._context.warn(f"Task '{self._context.task_id}': {report.summary}.")
        return _Reported(self._context, report)


class _Reported(Stream):
    def __init__(self, context: PluginContext, report: Report) -> None:
        table, self._report = report.table(), report
        super().__init__(context, flat_schema(table.columns), lambda: numbered(context, [table]))

    def write_to(self, target: Target, staging: Staging) -> Sequence[Change]:
        if isinstance(target.dataset, RdfDataset):
            return Triples(self.context, [self._report.triples()], staging).write_to(target, staging)
        return super().write_to(target, staging)


@custom_task("shaclGate", "SHACL gate", "RDF")
class ShaclGate(_Validating):
    """Passes its first input on if it satisfies the shapes. Otherwise the workflow fails, so that no output changes.

    Further inputs, such as a vocabulary, are validated together with the first.
    """

    def __init__(
        self,
        context: PluginContext,
        *,
        shapes_graph: _ShapesGraph = None,
        shapes_file: _ShapesFile = None,
        fail_on: Annotated[Literal["violation", "warning", "info"], "The mildest result that fails."] = "violation",
        fetch_imports: _FetchImports = False,
    ) -> None:
        super().__init__(context, shapes_graph=shapes_graph, shapes_file=shapes_file, fetch_imports=fetch_imports)
        self._severities = ("violation", "warning", "info").index(fail_on) + 1

    def run(self, run: Run) -> Product:
        products = [each.product for each in run.connected]
        # What is passed on must be what was checked, and a transform may give other values when it runs again.
        if products and isinstance(products[0], Stream):
            products[0] = products[0].settled(run.staging)
        report = self._validate(products, run)
        run.count, run.unit = report.checked, "nodes"
        if any([*report.counts().values()][: self._severities]):
            raise InvalidInputError(f"The data does not satisfy the shapes: {report.sentences(_SHOWN_RESULTS)}")
        if not report.conforms:
            self._context.warn(f"Task '{self._context.task_id}': {report.sentences(_SHOWN_RESULTS)}")
        first = products[0]
        if isinstance(first, Stored) and isinstance(first.dataset, RdfDataset):
            return Triples(first.context, triples_of(first, run.staging), run.staging)
        return first
