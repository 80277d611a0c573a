"""Transformers that replace texts, by fixed rules or by table."""

import re
from collections.abc import Sequence
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import Annotated, Literal

import polars as pl

from sericin.kg.frames.columns import Column, counts, flatten, regroup
from sericin.kg.frames.spreadsheet_cells import cell_text
from sericin.kg.guards.workbooks import checked_workbook
from sericin.kg.model.errors import InvalidInputError, did_you_mean, located
from sericin.kg.operators.distinct import by_distinct
from sericin.kg.operators.java_text import INT_MAX
from sericin.kg.operators.positions import chosen, patched, picked, spread
from sericin.kg.operators.refusals import or_refused
from sericin.kg.operators.transformer import (
    Outcome,
    Transformer,
    checked,
    each_value,
    error_where,
    taking,
    transformer,
)
from sericin.kg.plugins.context import PluginContext
from sericin.kg.plugins.parameters import FileName
from sericin.kg.plugins.registry import Example

_Table = Annotated[dict[str, str], "Pairs like `from:to,from:to`, each side encoded as by `urlEncode`."]
_LITERAL_ESCAPES = {"\\": r"\\", '"': r"\"", "'": r"\'", "\n": r"\n", "\r": r"\r", "\t": r"\t"}


def _looked_up(values: pl.Series, table: dict[str, str]) -> pl.Series:
    keys, targets = (pl.Series(list(side), dtype=pl.String) for side in (table, table.values()))
    return values.replace_strict(keys, targets, default=None, return_dtype=pl.String)


@transformer("replace", "Replace", "Replace", Example([["1.250.000"]], ["1 250 000"], {"search": ".", "replace": " "}))
def replace_text(
    *, search: Annotated[str, "The text to look for."], replace: Annotated[str, "The text to put in its place."]
) -> Transformer:
    """Replaces every occurrence of a text."""
    return each_value(lambda values: values.str.replace_all(search, replace, literal=True))


@transformer(
    "map",
    "Map",
    "Replace",
    Example([["fr", "xx"]], ["French", "other"], {"map": "de:German,fr:French", "default": "other"}),
)
def map_values(*, map_: _Table, default: Annotated[str, "The result for a value that is not listed."]) -> Transformer:
    """Looks each value up in a table."""
    return each_value(lambda values: _looked_up(values, map_).fill_null(default).zip_with(values.is_not_null(), values))


@transformer(
    "mapWithDefaultInput",
    "Map with default",
    "Replace",
    Example([["xx", "fr", "yy"], ["first", "later"]], ["first", "French", "later"], {"map": "de:German,fr:French"}),
)
def map_with_default_input(*, map_: _Table) -> Transformer:
    """Looks each value of the first input up in a table.

    One that is not listed gives the second input's value at the same position, or its last. It must have one.
    """

    def apply(inputs: Sequence[Column], height: int) -> Outcome:
        column, defaults = inputs
        rows, positions = spread(counts(column))
        sizes = counts(defaults)
        fallback = picked(defaults, rows, positions.clip(upper_bound=pl.lit(sizes.clip(1).gather(rows) - 1)))
        values = _looked_up(flatten(column)[1], map_).fill_null(fallback)
        return checked(regroup(rows, values, height), error_where(sizes == 0, "The second input has no default value."))

    return taking(2, 2, apply)


@transformer("excelMap", "Excel map", "Replace")
def excel_map(
    context: PluginContext,
    *,
    excel_file: Annotated[FileName, "A workbook. Its cells read as in an `excel` dataset."],
    sheet_name: Annotated[str, "The sheet, or empty for the first."] = "",
    skip_lines: Annotated[int, "The number of rows above the table's values."] = 1,
    strict: Annotated[bool, "Make it an error when a value is not listed."] = True,
    conflict_strategy: Annotated[
        Literal["retain", "remove"], "What happens to a value that is not listed, unless `strict` is set."
    ] = "retain",
) -> Transformer:
    """Looks each value up in the first column of a sheet, and gives the second column of every row that has it."""
    if not 0 <= skip_lines <= INT_MAX:
        raise InvalidInputError(f"The parameter 'skipLines' must be a number of rows, not {skip_lines}.")

    @cache
    def table() -> pl.DataFrame:
        path = context.files.existing(excel_file)
        with located(f"File '{excel_file}'"):
            return _read_table(path, sheet_name, skip_lines)

    def look_up(values: pl.Series) -> Outcome:
        found = values.to_frame("key").join(table(), "key", how="left", maintain_order="left")["targets"]
        if strict:
            return or_refused(values, found, f"is not listed in '{excel_file}'.")
        return Outcome(chosen(found.is_null(), values, found) if conflict_strategy == "retain" else found)

    return each_value(look_up)


def _read_table(path: Path, sheet_name: str, skip_lines: int) -> pl.DataFrame:
    with path.open("rb") as file, checked_workbook(file) as workbook:
        names = workbook.sheet_names
        if sheet_name and sheet_name not in names:
            raise InvalidInputError(f"There is no sheet '{sheet_name}'." + did_you_mean(sheet_name, names))
        sheet = workbook.get_sheet_by_name(sheet_name or next(iter(names), ""), load_merged_cells=False)
        if sheet.width < 2:
            raise InvalidInputError("The sheet needs two columns: the values, and what replaces them.")
        rows = [[cell_text(value) or "" for value in row[:2]] for row in islice(sheet.iter_rows(), skip_lines, None)]
    pairs = pl.DataFrame(rows, {"key": pl.String, "targets": pl.String}, orient="row")
    return pairs.filter(pl.any_horizontal(pl.all() != "")).group_by("key").agg("targets")


@transformer(
    "escape_literal", "Escape SPARQL plain literal", "SPARQL", Example([["6\" o'ring\n"]], ["6\\\" o\\'ring\\n"])
)
def escape_literal() -> Transformer:
    """Escapes backslashes, quotes, tabs and line breaks, for use between the quotes of a SPARQL literal."""
    return each_value(lambda values: values.str.replace_many(_LITERAL_ESCAPES))


@transformer(
    "escape_multiline_literal",
    "Escape SPARQL multiline literal",
    "SPARQL",
    Example([['6" pipe\nC:\\']], ['6" pipe\nC:\\\\']),
    Example([["a''''b"]], ["a\\'\\'\\'\\'b"]),
)
def escape_multiline_literal() -> Transformer:
    """Escapes backslashes and runs of three or more quotes, for use between the triple quotes of a SPARQL literal.

    Put a space or a line break before the closing quotes if a value can end in a quote.
    """
    runs = "\"{3,}|'{3,}"
    escape_runs = by_distinct(partial(re.sub, runs, lambda run: ("\\" + run[0][0]) * len(run[0])), pl.String)

    def escape(values: pl.Series) -> pl.Series:
        values = values.str.replace_all("\\", "\\\\", literal=True)
        return patched(values, values.str.contains(runs), escape_runs, values)

    return each_value(escape)
