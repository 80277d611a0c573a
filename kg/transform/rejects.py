"""The error output: entities with errors, as one flat table with the extra column `error`."""

from collections.abc import Iterator
from pathlib import Path
from uuid import uuid4

import polars as pl

from sericin.kg.frames.columns import as_lists, constant, merged
from sericin.kg.frames.entities import Entities, Property, Schema
from sericin.kg.frames.spool import Spool
from sericin.kg.model.mapping import MappingTarget
from sericin.kg.transform.batches import Rejected
from sericin.kg.transform.plan import EntityPlan


class Rejects:
    """Waits in a file while the main output is written, since every entity may be among them."""

    def __init__(self, plan: EntityPlan, error_property: str, spill: Path) -> None:
        targets = (each.target for _, level in plan.walk() for each in level.properties if each.target.property)
        self._targets = tuple(dict.fromkeys(targets))
        self._spool = Spool[Entities](spill)
        self.schema = Schema(properties=tuple(map(Property, (*self._targets, MappingTarget(property=error_property)))))

    def add(self, rejected: Rejected) -> None:
        messages = pl.concat_str([failure.errors for failure in rejected.failures], separator="; ", ignore_nulls=True)
        errors = pl.select(messages).to_series()
        rows = (errors != "").arg_true()
        own = list(zip(rejected.plan.properties, rejected.columns, strict=True))
        columns = [
            merged([column.gather(rows) for each, column in own if each.target == target], len(rows))
            for target in self._targets
        ]
        nameless = constant(f"_:rejected{uuid4().hex}-", len(rows)) + rows.cast(pl.String)
        uris = as_lists(rejected.uris.gather(rows)).list.first().fill_null(nameless)
        self._spool.add(Entities(uris, [*columns, errors.gather(rows)]))

    def batches(self) -> Iterator[Entities]:
        return iter(self._spool)
