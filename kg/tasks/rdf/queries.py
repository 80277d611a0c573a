"""Tasks that read RDF."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Annotated, Literal

import polars as pl

from sericin.kg.datasets.files import members
from sericin.kg.datasets.rdf.syntaxes import syntax_named, syntax_of_file
from sericin.kg.datasets.rdf.terms import lexical_forms
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.tasks import DatasetTask
from sericin.kg.plugins.context import PluginContext
from sericin.kg.plugins.parameters import FileName, Named, Sparql, TaskId
from sericin.kg.tasks.columns import numbered, spooled
from sericin.kg.tasks.products import Product, Stored, flat_schema, limited
from sericin.kg.tasks.rdf.endpoints import endpoint_of
from sericin.kg.tasks.rdf.named_graphs import named_graphs
from sericin.kg.tasks.rdf.templates import SparqlTemplate, TemplatingMode, declared_prefixes
from sericin.kg.tasks.rdf.triples import Triples, parsed, triples_of
from sericin.kg.tasks.task import ANY_GRAPH, OtherInput, Run, TaskPlugin, custom_task

_NO_EFFECT = "Has no effect."


@custom_task("sparqlSelectOperator", "SPARQL select", "RDF")
class SparqlSelect(TaskPlugin):
    """Gives an entity for each solution of a query, with a property for each variable.

    The input is an RDF dataset, or a task whose entities or triples are then queried. The query is a template.
    """

    def __init__(
        self,
        context: PluginContext,
        *,
        select_query: Annotated[Sparql, "The SELECT query."],
        limit: Annotated[str, "The most solutions to give. By default, all."] = "",
        optional_input_dataset: Annotated[TaskId | None, "The dataset to query if no input is connected."] = None,
        use_default_dataset: Annotated[
            bool, "Query all data graphs of the workspace: once, or for each input entity if the template reads them."
        ] = False,
        templating_mode: TemplatingMode = "jinja",
        default_scope: Annotated[str, "The scope of the Jinja variables that name none."] = "input.entity",
        sparql_timeout: Annotated[int, "Milliseconds to wait for a remote endpoint. 0 leaves it to the dataset."] = 0,
    ) -> None:
        if not (limit.strip().removeprefix("-") or "0").isdecimal():
            raise InvalidInputError(f"The parameter 'limit' must be a whole number, not '{limit}'.")
        self._context = context
        self._template = SparqlTemplate(select_query, templating_mode, context, default_scope)
        if self._template.reads_entities and not use_default_dataset:
            raise InvalidInputError("The query reads values of entities, which needs 'useDefaultDataset'.")
        self._limit = max(int(limit.strip() or 0), 0) or None
        self._dataset_id = optional_input_dataset
        self.reads_store = use_default_dataset
        self._timeout_seconds = max(sparql_timeout, 0) / 1000
        self._graphs = named_graphs(select_query)

    def other_inputs(self) -> list[OtherInput]:
        return [*self._graphs, ANY_GRAPH] if self.reads_store else self._graphs

    def run(self, run: Run) -> Product:
        prologue = self._template.prologue
        with endpoint_of(self._queried(run), run.staging, self._timeout_seconds) as endpoint:
            queries = (prologue + query for texts in self._template.filled(run) for query in texts)
            frames = (frame for query in queries for frame in endpoint.select(query, self._limit))
            first = next(frames, pl.DataFrame())
            names = first.columns
            solutions = _values(chain([first], frames), names)
            entities = run.counted(limited(numbered(self._context, solutions), self._limit))
            return spooled(self._context, run, flat_schema(names), entities)

    def _queried(self, run: Run) -> Product:
        if self.reads_store:
            return Stored(self._context, DatasetTask(id=self._context.task_id, type="eccencaDataPlatform"))
        if self._dataset_id and not run.connected:
            return Stored(self._context, self._context.project.task_of(DatasetTask, self._dataset_id))
        return run.input("an RDF dataset")


def _values(solutions: Iterable[pl.DataFrame], names: list[str]) -> Iterator[pl.DataFrame]:
    """The answers to many small queries are put together, since each batch has a cost."""
    waiting: list[pl.DataFrame] = []
    height = 0
    for frame in chain(solutions, [None]):
        if frame is not None:
            if set(frame.columns) != set(names):
                raise InvalidInputError("The queries of the template must all select the same variables.")
            waiting.append(frame.select(names))
            height += frame.height
        if waiting and (frame is None or height >= 10_000):
            yield pl.DataFrame(list(map(lexical_forms, pl.concat(waiting, rechunk=True))))
            waiting, height = [], 0


@custom_task("sparqlCopyOperator", "SPARQL construct", "RDF")
class SparqlConstruct(TaskPlugin):
    """Gives the triples of a CONSTRUCT query on its input."""

    def __init__(
        self,
        context: PluginContext,
        *,
        query: Annotated[Sparql, "The CONSTRUCT or DESCRIBE query."],
        temp_file: Annotated[bool, "Has no effect: the query always ends before anything is written."] = True,
    ) -> None:
        self._context = context
        self._query = declared_prefixes(query, context) + query

    def other_inputs(self) -> list[OtherInput]:
        return named_graphs(self._query)

    def run(self, run: Run) -> Product:
        with endpoint_of(run.input("an RDF dataset"), run.staging) as endpoint:
            return _counted(self._context, endpoint.construct(self._query), run)


@custom_task("tripleRequestOperator", "Request RDF triples", "RDF")
class RequestTriples(TaskPlugin):
    """Gives all triples of an RDF dataset. Those of a file keep their spelling."""

    def __init__(self, context: PluginContext) -> None:
        self._context = context

    def run(self, run: Run) -> Product:
        return _counted(self._context, triples_of(run.input("an RDF dataset"), run.staging), run)


@custom_task("eccencaDataPlatformGraphStoreFileUploadOperator", "Upload file to graph", "RDF")
class UploadToGraph(TaskPlugin):
    """Gives the triples of an RDF file of the project, for the graph at its output."""

    input_ports = 0

    def __init__(
        self,
        context: PluginContext,
        *,
        file: Annotated[FileName, "The file, which may be compressed or a zip archive.", Named("fileNT")],
        max_chunk_size: Annotated[int | None, _NO_EFFECT, Named("maxChunkSizeInMB")] = None,
        content_type: Annotated[
            Literal["application/n-triples", "text/turtle"], "The syntax, if the file's extension does not tell it."
        ] = "application/n-triples",
    ) -> None:
        self._context = context
        self._file = file
        self._syntax = syntax_named(content_type)

    def run(self, run: Run) -> Product:
        documents = []
        for member in members(self._context, self._file):
            try:
                documents.append((member, syntax_of_file(member.name)))
            except InvalidInputError:
                documents.append((member, self._syntax))
        return _counted(self._context, parsed(documents, self._context), run)


def _counted(context: PluginContext, frames: Iterable[pl.DataFrame], run: Run) -> Triples:
    triples = Triples(context, frames, run.staging)
    run.count, run.unit = triples.count, "triples"
    return triples
