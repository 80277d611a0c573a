"""The task `sparqlUpdateOperator`."""

from collections.abc import Iterator, Sequence
from itertools import batched, chain
from typing import Annotated

import polars as pl

from sericin.kg.datasets.dataset import Staging
from sericin.kg.datasets.rdf.endpoint import SparqlEndpoint
from sericin.kg.datasets.rdf.graphs import GraphDataset
from sericin.kg.frames.spool import Spool
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.plugins.context import PluginContext
from sericin.kg.plugins.parameters import Sparql
from sericin.kg.tasks.files.making import concatenate
from sericin.kg.tasks.products import Change, Command, Product, StagedUpdate, Target
from sericin.kg.tasks.rdf.endpoints import RELATIVE_BASE
from sericin.kg.tasks.rdf.merging import merged_operations
from sericin.kg.tasks.rdf.named_graphs import named_graphs
from sericin.kg.tasks.rdf.templates import SparqlTemplate, TemplatingMode
from sericin.kg.tasks.task import OtherInput, Run, TaskPlugin, custom_task

_BETWEEN = " ;\n"


@custom_task("sparqlUpdateOperator", "SPARQL update", "RDF")
class SparqlUpdate(TaskPlugin):
    """Fills a template for each input entity, and runs the updates on the graph or endpoint at its output.

    A template that reads no entity runs once. An entity that lacks a needed value is left out, with a warning.
    """

    input_ports = None

    def __init__(
        self,
        context: PluginContext,
        *,
        sparql_update_template: Annotated[Sparql, "The template of the update."],
        batch_size: Annotated[int, "How many updates one request to a remote endpoint holds."] = 1,
        templating_mode: TemplatingMode = "jinja",
    ) -> None:
        if batch_size < 1:
            raise InvalidInputError("The parameter 'batchSize' must be at least 1.")
        self._context = context
        self._template = SparqlTemplate(sparql_update_template, templating_mode, context)
        self._batch_size = batch_size
        self._graphs = named_graphs(sparql_update_template)

    def other_inputs(self) -> list[OtherInput]:
        return self._graphs

    def run(self, run: Run) -> Product:
        # All are made before the first is sent, so that a bad value changes nothing.
        spool = Spool(run.staging.new_file(), self._template.filled(run))
        updates = sum(map(len, spool))
        run.count, run.unit = -(-updates // self._batch_size), "batches"

        def execute(target: Target, staging: Staging) -> Sequence[Change]:
            return self._executed(iter(spool), target, staging, run)

        return Command(self._context, "SPARQL updates", execute)

    def _executed(self, updates: Iterator[pl.Series], target: Target, staging: Staging, run: Run) -> Sequence[Change]:
        prologue = self._template.prologue
        match target.dataset:
            case GraphDataset(graph=graph):
                staged = StagedUpdate(staging.new_file(), graph or None)
                start = f"BASE <{RELATIVE_BASE}> {prologue}"
                concatenate(staged.path, map(merged_operations, updates), (start, _BETWEEN, ""))
                return [staged]
            case SparqlEndpoint() as endpoint:
                with endpoint.connected() as client:
                    requests = batched(chain.from_iterable(updates), self._batch_size, strict=False)
                    for number, request in enumerate(requests, 1):
                        client.update(prologue + _BETWEEN.join(request), repeatable=False)
                        run.irreversible(f"SPARQL updates were run on dataset '{target.task.id}'.")
                        run.progress(f"{number:,} of {run.count:,} requests")
                return []
        raise InvalidInputError(
            f"Updates run on a graph or a SPARQL endpoint, which dataset '{target.task.id}' is not. "
            "To change a file, use a SPARQL construct task."
        )
