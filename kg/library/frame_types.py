"""Gives the rules that lift a frame the datatypes of its columns."""

from collections.abc import Mapping
from dataclasses import replace
from urllib.parse import unquote_plus

import polars as pl

from sericin.kg.library.tables import item_type
from sericin.kg.model.inputs import TransformInput, input_paths
from sericin.kg.model.mapping import ObjectRule, Rule, ValueType
from sericin.kg.model.names import XSD
from sericin.kg.model.paths import Forward, Path
from sericin.kg.model.project import Project
from sericin.kg.model.tasks import TransformTask

_DATATYPES: Mapping[object, str] = {
    pl.Boolean: "boolean",
    pl.Decimal: "decimal",
    pl.Date: "date",
    pl.Datetime: "dateTime",
    pl.Time: "time",
    pl.Duration: "duration",
    pl.Binary: "hexBinary",
}


def with_datatypes(project: Project, schema: pl.Schema) -> Project:
    for task in project.tasks.values():
        if isinstance(task, TransformTask):
            start = tuple(map(Forward, filter(None, task.selection.type_uri.split("/"))))
            project = project.with_task(replace(task, root=_object(task.root, pl.Struct(schema), start)))
    return project


def _object(rule: ObjectRule, dtype: object, path: Path) -> ObjectRule:
    inner = _type_at(dtype, path)
    return replace(rule, property_rules=tuple(_rule(each, inner) for each in rule.property_rules))


def _rule(rule: Rule, dtype: object) -> Rule:
    if isinstance(rule, ObjectRule):
        return _object(rule, dtype, rule.source_path)
    (path,) = input_paths(rule.operator)
    if not (rule.target and (name := _datatype(_type_at(dtype, path)))):
        return rule
    if name == "double":
        spelling = {"search": "Infinity", "replace": "INF"}
        rule = replace(
            rule, operator=TransformInput(id="xsd", function="replace", parameters=spelling, inputs=(rule.operator,))
        )
    assert rule.target
    # The column's type vouches for its values, which a custom datatype does not check again.
    return replace(rule, target=replace(rule.target, value_type=ValueType("Custom", datatype=XSD + name)))


def _type_at(dtype: object, path: Path) -> object:
    for step in path:
        if step == Forward("#value"):
            continue
        if not (isinstance(dtype, pl.Struct) and isinstance(step, Forward)):
            return None
        fields = {name: item_type(each.dtype) for each in dtype.fields for name in (each.name.strip(), each.name)}
        dtype = fields.get(unquote_plus(step.name), fields.get(step.name))
    return dtype


def _datatype(dtype: object) -> str | None:
    if not isinstance(dtype, pl.DataType):
        return None
    return "integer" if dtype.is_integer() else "double" if dtype.is_float() else _DATATYPES.get(dtype.base_type())
