"""Tasks that steer a workflow."""

from collections.abc import Sequence
from typing import Annotated, Literal

import polars as pl

from sericin.kg.datasets.dataset import StagedGraph, Staging
from sericin.kg.datasets.rdf.endpoint import SparqlEndpoint
from sericin.kg.datasets.rdf.graphs import GraphDataset
from sericin.kg.datasets.sql.jdbc import SqlDataset
from sericin.kg.frames.entities import Shape
from sericin.kg.guards.files import check_file_name
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.tasks import Selection
from sericin.kg.operators.transformers.templating import check_variable_name
from sericin.kg.plugins.context import PluginContext
from sericin.kg.plugins.parameters import Iri, KeyValuePairs, Sql
from sericin.kg.tasks.columns import first_texts, table
from sericin.kg.tasks.products import Change, Command, Product, StagedRemoval, Target, flat_schema
from sericin.kg.tasks.task import Run, TaskPlugin, custom_task

_CAN_BE_EMPTY = ("csv", "file", "json", "text", "xml")


@custom_task("CancelWorkflow", "Cancel workflow", "Workflow")
class CancelWorkflow(TaskPlugin):
    """Ends the workflow if the input has no entities, and otherwise passes the input on.

    Unless the workflow is to fail, it counts as a success, and what it has written so far is kept.
    """

    runs_alone = True

    def __init__(
        self,
        *,
        type_uri: Annotated[Iri | None, "The type of the entities that count."] = None,
        condition: Annotated[Literal["empty"], "When to end."] = "empty",
        invert_condition: Annotated[bool, "End if the input does have entities."] = False,
        fail_workflow: Annotated[bool, "End with an error, so that no output changes."] = False,
    ) -> None:
        self._selection = Selection(type_uri=type_uri or "")
        self._inverted = invert_condition
        self._fails = fail_workflow

    def run(self, run: Run) -> Product:
        product = run.input("the entities to look at")
        is_empty = not any(batch.height for batch in product.read(self._selection, Shape(with_uris=False), limit=1))
        if is_empty != self._inverted:
            reason = f"'{run.connected[0].task_id}' gives {'no entities' if is_empty else 'entities'}"
            if self._fails:
                raise InvalidInputError(f"The workflow is set to fail, since {reason}.")
            run.stop = f"Its input {reason}."
        return product


@custom_task("setExecutionVariableOperator", "Set execution variable", "Workflow")
class SetExecutionVariable(TaskPlugin):
    """Keeps a value of the input's first entity in a variable, and passes the input on.

    Without such a value, the variable stays as it was.
    """

    runs_alone = True

    def __init__(
        self,
        context: PluginContext,
        *,
        variable_name: Annotated[str, "Later steps of the run read it as `{{execution.name}}`."] = "myVariable",
        source_path: Annotated[str, "The path to the value. By default, the first property has it."] = "",
    ) -> None:
        check_variable_name(variable_name)
        self._context = context
        self._name = variable_name
        self._path = source_path

    def run(self, run: Run) -> Product:
        product = run.input("which has the value")
        run.unit = "variables"
        for batch in first_texts(product, self._path, self._context, limit=1):
            for value in batch.columns[0].drop_nulls():
                self._context.execution_variables[self._name] = value
                run.count = 1
        return product


@custom_task("setParameters", "Set parameters", "Workflow")
class SetParameters(TaskPlugin):
    """Gives one entity with a property for each parameter, for the config port of another node."""

    input_ports = 0

    def __init__(
        self,
        context: PluginContext,
        *,
        output: Annotated[str, "The task whose parameters an editor offers. It has no effect on a run."] = "",
        parameters: Annotated[KeyValuePairs | None, "In YAML: a line such as `limit: 10` for each."] = None,
    ) -> None:
        import yaml

        try:
            values = yaml.load(parameters or "", yaml.BaseLoader) or {}  # so that 007 and `no` stay as they are
        except (yaml.YAMLError, RecursionError) as error:
            mark = getattr(error, "problem_mark", None)
            line = f" in line {mark.line + 1}" if mark else ""
            raise InvalidInputError(f"The parameters are not valid YAML{line}. Put unusual values in quotes.") from None
        if not isinstance(values, dict) or not all(isinstance(value, str) for value in values.values()):
            raise InvalidInputError("Each parameter needs a line 'name: value'. Put a value with brackets in quotes.")
        self._context = context
        self._values: dict[str, str] = values

    def run(self, run: Run) -> Product:
        run.count, run.unit = len(self._values), "parameters"
        return table(self._context, pl.DataFrame({name: [value] for name, value in self._values.items()}))


@custom_task("clearDataset", "Clear dataset", "Workflow")
class ClearDataset(TaskPlugin):
    """Empties the dataset at its output: a graph, an endpoint's graph, a table or a file.

    A CSV, JSON, XML, RDF or text file is left without entities. Any other file is deleted.
    """

    input_ports = 0

    def __init__(self, context: PluginContext) -> None:
        self._context = context

    def run(self, run: Run) -> Product:
        run.unit = "datasets"

        def clear(target: Target, staging: Staging) -> Sequence[Change]:
            run.count += 1
            return _cleared(target, staging)

        return Command(self._context, "an order to clear a dataset", clear)


def _cleared(target: Target, staging: Staging) -> Sequence[Change]:
    match target.dataset:
        case GraphDataset() as graph:
            staged = graph.staged(staging)
            staged.path.touch()
            return [StagedGraph(staged.path, staged.graph, clear=True)]
        case SparqlEndpoint() as endpoint:
            with endpoint.connected() as client:
                name = client.endpoint.graph
                client.update(f"CLEAR SILENT {f'GRAPH {name}' if name else 'DEFAULT'}")
            return []
        case SqlDataset() as database:
            return database.delete_rows(staging)
        case dataset if target.task.type in _CAN_BE_EMPTY:
            return dataset.write(flat_schema(()), (), staging)
    if file := target.task.parameters.get("file"):
        return [StagedRemoval(check_file_name(file))]
    raise InvalidInputError(f"Dataset '{target.task.id}' is of a type that cannot be cleared.")


@custom_task("sqlUpdateQueryOperator", "SQL update", "SQL")
class SqlUpdate(TaskPlugin):
    """Runs SQL statements on the database at its output, in one transaction."""

    input_ports = 0

    def __init__(
        self, context: PluginContext, *, sql_statement: Annotated[Sql, "Statements, separated by semicolons."]
    ) -> None:
        self._context = context
        self._script = sql_statement

    def run(self, run: Run) -> Product:
        run.unit = "scripts"

        def execute(target: Target, staging: Staging) -> Sequence[Change]:
            if not isinstance(target.dataset, SqlDataset):
                raise InvalidInputError(f"SQL runs on a SQL database, which dataset '{target.task.id}' is not.")
            with target.dataset.transaction(staging) as (database, staged):
                database.run_script(self._script)
            run.count += 1
            return staged

        return Command(self._context, "SQL statements", execute)
