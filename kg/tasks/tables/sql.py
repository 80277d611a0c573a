"""The task `CustomSQLExecution`."""

from typing import Annotated

import polars as pl

from sericin.kg.datasets.cells import as_text
from sericin.kg.datasets.tables import distinct_names
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.plugins.context import PluginContext
from sericin.kg.plugins.parameters import Sql
from sericin.kg.tasks.columns import table, whole_columns
from sericin.kg.tasks.products import Product, property_names
from sericin.kg.tasks.task import Run, TaskPlugin, custom_task


@custom_task("CustomSQLExecution", "SQL query", "SQL")
class SqlQuery(TaskPlugin):
    """Gives the result of a query in Spark's SQL on the input, which is the table `dataset`. No Spark is needed.

    A column holds texts, or arrays if an entity has several values in it; `try_element_at(name, 1)` reads both. In
    arithmetic, and compared with a number, a text counts as a number. Backticks go around a name such as an IRI.
    """

    def __init__(self, context: PluginContext, *, command: Annotated[Sql | None, "One SELECT query."] = None) -> None:
        self._context = context
        self._command = command or ""

    def run(self, run: Run) -> Product:
        from sericin.kg.tasks.tables._spark_sql import answer, mentioned

        if not self._command.strip():
            raise InvalidInputError("Set the parameter 'command' to a query on the table 'dataset'.")
        product = run.input("a table")
        names = distinct_names(property_names(product.schema), str.casefold)
        if not names:
            return product
        used = {name: names.index(name) for name in mentioned(self._command, names)}
        result = answer(self._command, whole_columns(product, used))
        run.count = result.height
        texts = pl.DataFrame({column.name: as_text(column) for column in result})
        return table(self._context, texts, product.schema.type_uri)
