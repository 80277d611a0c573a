"""Runs a query in Spark's SQL on DuckDB, which can reach neither files nor the network here."""

import duckdb
import polars as pl
import sqlglot
from sqlglot import exp

from sericin.kg.datasets.tables import distinct_names
from sericin.kg.model.errors import InvalidInputError, LimitExceededError

_SEALED = {
    "enable_external_access": False,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "temp_directory": "",
    "lock_configuration": True,
}
_NUMERIC = (
    exp.Add,
    exp.Sub,
    exp.Mul,
    exp.Div,
    exp.Mod,
    exp.Neg,
    exp.Sum,
    exp.Avg,
    exp.Round,
    exp.Abs,
    exp.Floor,
    exp.Ceil,
)
_COMPARING = (exp.EQ, exp.NEQ, exp.LT, exp.LTE, exp.GT, exp.GTE, exp.Between, exp.In)


def mentioned(query: str, names: list[str]) -> list[str]:
    """The columns that the query may need. All are kept if it seems to name one that does not exist."""
    tree = _parsed(query)
    used = {each.name.casefold() for each in tree.find_all(exp.Identifier)}
    found = [name for name in names if name.casefold() in used]
    unknown = {each.name.casefold() for each in tree.find_all(exp.Column)} - {name.casefold() for name in found}
    has_star = any(not isinstance(each.parent, exp.Count) for each in tree.find_all(exp.Star))
    return names if has_star or unknown or not found or tree.find(exp.Join) else found


def answer(query: str, table: pl.DataFrame) -> pl.DataFrame:
    text = _translated(query, {column.name.casefold() for column in table if column.dtype == pl.String})
    try:
        with duckdb.connect(config=_SEALED) as connection:  # type: ignore[arg-type]
            connection.from_arrow(table.__arrow_c_stream__()).to_table("dataset")  # the frame would need PyArrow
            relation = connection.sql(text)
            names = distinct_names(relation.columns)
            numbered = relation.project(", ".join(f"#{at + 1} AS c{at}" for at in range(len(names))))
            return pl.DataFrame(dict(zip(names, pl.DataFrame(numbered), strict=True)))
    except duckdb.OutOfMemoryException as error:
        raise LimitExceededError("The query needs more memory than there is.") from error
    except (duckdb.Error, pl.exceptions.PolarsError) as error:
        raise InvalidInputError(f"The query failed: {' '.join(str(error).partition('\nLINE')[0].split())}") from None


def _parsed(query: str) -> exp.Query:
    try:
        statements = [each for each in sqlglot.parse(query, "spark") if each]
    except sqlglot.ParseError as error:
        first = error.errors[0] if error.errors else {}
        place = f" in line {first['line']} at '{first['highlight']}'" if first else ""
        raise InvalidInputError(f"The query is not valid SQL{place}.") from None
    except (sqlglot.errors.SqlglotError, RecursionError) as error:
        raise InvalidInputError(f"The query is not valid SQL: {str(error)[:200]}") from None
    if len(statements) != 1 or not isinstance(statements[0], exp.Query):
        raise InvalidInputError("The command must be one SELECT query.")
    return statements[0]


def _translated(query: str, text_columns: set[str]) -> str:
    def is_text(node: exp.Expression) -> bool:
        return isinstance(node, exp.Column) and node.name.casefold() in text_columns

    tree = _parsed(query)
    for select in tree.find_all(exp.Select):  # or a result would be named after what it is turned into
        for each in select.expressions:
            if not (each.output_name or each.is_star) or isinstance(each, exp.Func):
                each.replace(exp.alias_(each.copy(), each.sql("spark"), quoted=True))
    for element in list(tree.find_all(exp.Bracket)):
        if is_text(element.this):
            element.set("this", exp.Array(expressions=[element.this]))
    for node in list(tree.find_all(exp.Column, exp.Bracket)):
        if (is_text(node) or isinstance(node, exp.Bracket)) and _counts_as_number(node):
            node.replace(exp.cast(node.copy(), "DOUBLE"))
    return tree.sql("duckdb")


def _counts_as_number(node: exp.Expression) -> bool:
    parent = node.parent
    if isinstance(parent, _COMPARING):
        return any(each.is_number for each in parent.iter_expressions())
    return isinstance(parent, _NUMERIC)
