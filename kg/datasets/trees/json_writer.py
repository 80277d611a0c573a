"""Entities as JSON or JSON Lines."""

import json

import polars as pl

from sericin.kg.datasets.trees.json_text import json_strings
from sericin.kg.datasets.trees.writing import (
    Field,
    Frame,
    TreeWriter,
    check_single,
    concatenated,
    fields_by_name,
    joined_by_row,
)
from sericin.kg.frames.entities import Entities, Schema
from sericin.kg.model.errors import InvalidInputError

_OUTPUT = "{{output}}"
_NUMBER_KINDS = ("Integer", "Int", "Long", "Float", "Double", "Decimal")
_JSON_NUMBER = r"\A-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?\z"
_JAVA_NUMBER = (
    r"\A(?:\+|(?<sign>-))?(?<digits>(?:0*(?<whole>[0-9]+))?(?:(?<fraction>\.[0-9]+)|\.)?)"
    r"(?<exponent>[eE][+-]?[0-9]+)?[dDfF]?\z"
)


class JsonWriter(TreeWriter):
    def __init__(self, template: str, as_lines: bool) -> None:
        template = template.strip() or _OUTPUT
        if template.count(_OUTPUT) != 1:
            raise InvalidInputError(f"the template must hold {_OUTPUT} exactly once.")
        self._before, self._after = template.split(_OUTPUT)
        try:
            json.loads(self._before + '[""]' + self._after)
        except json.JSONDecodeError as error:
            raise InvalidInputError(f"the template is not JSON with {_OUTPUT} as a value: {error}.") from error
        self._as_lines = as_lines and template == _OUTPUT

    def frame(self, schema: Schema) -> Frame:
        if self._as_lines:
            return Frame("", "\n", "\n")
        if schema.single:
            return Frame(self._before, "", self._after + "\n", single=True, nothing="{}")
        return Frame(self._before + "[\n", ",\n", "\n]" + self._after + "\n")

    def texts(self, schema: Schema, entities: Entities) -> pl.Series:
        members = []
        for name, fields in fields_by_name(schema, entities).items():
            values = joined_by_row([(field.rows, self._values(field)) for field in fields], entities.height, ", ")
            key = json.dumps(name, ensure_ascii=False) + ": "
            if all(field.target.single for field in fields):
                check_single(name, fields)
                members.append(key + values)
            else:
                members.append(key + "[" + values.fill_null("") + "]")
        return "{" + concatenated(members, entities.height, ", ").fill_null("") + "}"

    def _values(self, field: Field) -> pl.Series:
        if isinstance(field.content, tuple):
            return self.texts(*field.content)
        values, kind = field.content, field.target.value_type.kind
        if kind == "Boolean":
            return values.zip_with(values.is_in(["true", "false"]), json_strings(values))
        return _numbers(values) if kind in _NUMBER_KINDS else json_strings(values)


def _numbers(values: pl.Series) -> pl.Series:
    """The same digits in JSON's grammar. What JSON has no number for, such as NaN, becomes a string."""
    if values.str.contains(_JSON_NUMBER).all():
        return values
    parts = values.str.strip_chars().str.extract_groups(_JAVA_NUMBER).struct.unnest()
    number = pl.concat_str("sign", pl.col("whole").fill_null("0"), "fraction", "exponent", ignore_nulls=True)
    is_number = pl.col("digits").str.contains("[0-9]")
    return parts.select(pl.when(is_number).then(number).otherwise(json_strings(values))).to_series()
