"""Golden records as the entities of a workflow, for a table or for RDF."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import polars as pl

from sericin.kg.datasets.dataset import Staging
from sericin.kg.datasets.rdf.terms import is_node, lexical_forms
from sericin.kg.datasets.tables import batch_rows, distinct_names
from sericin.kg.frames.columns import Column, regroup
from sericin.kg.frames.entities import Entities, Property, Schema
from sericin.kg.frames.iris import are_iris
from sericin.kg.model.mapping import STRING, URI, MappingTarget, ValueType
from sericin.kg.model.names import form_encode
from sericin.kg.plugins.context import PluginContext
from sericin.kg.tasks.products import Change, Product, Stored, Target, property_names
from sericin.kg.tasks.rdf.triples import triples_of

_DERIVED_FROM = "http://www.w3.org/ns/prov#wasDerivedFrom"
_TAGS = pl.Schema(dict.fromkeys(("record", "property", "value", "tag"), pl.String))
_NODE = "<>"  # as a tag; that of a literal is what follows its closing quote

type _Field = tuple[str, ValueType, Column]


@dataclass(frozen=True, slots=True)
class Chosen:
    """The surviving values of one property, with `row`, `record` and `value`. `names` are its names in the inputs."""

    names: Sequence[str]
    values: pl.DataFrame


class GoldenRecords(Product):
    def __init__(
        self,
        context: PluginContext,
        iris: pl.Series,
        members: pl.DataFrame,
        properties: Sequence[Chosen],
        inputs: Sequence[Product],
        property_prefix: str,
    ) -> None:
        """`members` has each `record` with the `row` of its cluster in `iris`."""
        self.context, self._iris, self._properties, self._inputs = context, iris, properties, inputs
        self._prefix = property_prefix
        self._members = members.rename({"record": "value"})
        *names, own, others = distinct_names([*(each.names[0] for each in properties), "cluster", "records"])
        self._fields: list[_Field] = [(own, URI, iris), (others, URI, self._column(self._members))]
        self._fields += [
            (name, STRING, self._column(each.values)) for name, each in zip(names, properties, strict=True)
        ]

    @property
    def schema(self) -> Schema:
        return _schema(self._fields)

    def batches(self) -> Iterator[Entities]:
        return self._batches(self._fields)

    def write_to(self, target: Target, staging: Staging) -> Sequence[Change]:
        if not target.dataset.holds_rdf:
            return super().write_to(target, staging)
        records = self._members.filter(are_iris(self._members["value"]))
        fields = [(_DERIVED_FROM, URI, self._column(records)), *self._as_terms(staging)]
        return target.write(_schema(fields), self._batches(fields), staging)

    def _as_terms(self, staging: Staging) -> Iterator[_Field]:
        """A value that came from RDF keeps its datatype or language, or stays a node."""
        found = (self._tags(frame) for each in self._inputs if _is_rdf(each) for frame in triples_of(each, staging))
        tags = pl.concat([_TAGS.to_frame(), *found])
        for each in self._properties:
            own = tags.filter(pl.col("property").is_in(each.names)).drop("property").unique(maintain_order=True)
            values = each.values.join(own, ["record", "value"], "left", maintain_order="left_right")
            name = each.names[0]
            iri = name if are_iris(pl.Series([name]))[0] else self._prefix + form_encode(name)
            for (tag,), part in values.group_by("tag", maintain_order=True):
                yield iri, _value_type(tag), self._column(part)

    def _tags(self, triples: pl.DataFrame) -> pl.DataFrame:
        tag = pl.when(is_node(pl.col("o"))).then(pl.lit(_NODE)).otherwise(pl.col("o").str.extract(r'"([^"]+)\z'))
        triples = triples.with_columns(tag=tag).drop_nulls("tag")
        columns = [*(lexical_forms(triples[name]) for name in "spo"), triples["tag"]]
        return pl.DataFrame(dict(zip(_TAGS, columns, strict=True)))

    def _column(self, values: pl.DataFrame) -> Column:
        values = values.sort("row", maintain_order=True)
        return regroup(values["row"], values["value"], len(self._iris))

    def _batches(self, fields: Sequence[_Field]) -> Iterator[Entities]:
        size = batch_rows(len(fields))
        for start in range(0, len(self._iris), size):
            yield Entities(self._iris.slice(start, size), [column.slice(start, size) for _, _, column in fields])


def _schema(fields: Sequence[_Field]) -> Schema:
    targets = (MappingTarget(property=name, value_type=kind) for name, kind, _ in fields)
    return Schema(properties=tuple(map(Property, targets)))


def _is_rdf(source: Product) -> bool:
    if isinstance(source, Stored):
        return source.dataset.holds_rdf
    return are_iris(pl.Series([name for name in property_names(source.schema) if name], dtype=pl.String)).all()


def _value_type(tag: str | None) -> ValueType:
    if tag is None or tag == _NODE:
        return URI if tag else STRING
    return ValueType("Language", language=tag[1:]) if tag[0] == "@" else ValueType("Custom", datatype=tag[3:-1])
