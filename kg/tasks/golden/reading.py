"""Reads the records of a linking task whole, with every property that they have."""

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

import polars as pl

from sericin.kg.datasets.dataset import Source
from sericin.kg.frames.columns import constant
from sericin.kg.frames.entities import Shape
from sericin.kg.model.linkage import NO_REFERENCES
from sericin.kg.model.paths import MAX_STEPS, Forward
from sericin.kg.model.tasks import LinkingTask, Selection
from sericin.kg.plugins.context import PluginContext
from sericin.kg.tasks.golden.survivorship import Records
from sericin.kg.tasks.products import Links, Product, Stored, column_name

# Every workflow loads this module, and most can do without linking and NumPy.
if TYPE_CHECKING:
    from sericin.kg.linking.tables import Table


class FoundLinks(Links):
    """The links of a task, which lead back to the source and the target that they were found in."""

    def __init__(
        self,
        context: PluginContext,
        task: LinkingTask,
        sides: tuple[Product, Product],
        frames: Callable[[], Iterable[pl.DataFrame]],
    ) -> None:
        super().__init__(context, task.rule, frames)
        self.task, self.sides = task, sides


def read_sides(task: LinkingTask, sides: Sequence[Source]) -> list[Table]:
    """One table if source and target are the same."""
    selections = dict.fromkeys((task.source, task.target))
    return [_read(side, selection) for selection, side in zip(selections, sides, strict=False)]


def _read(source: Source, selection: Selection) -> Table:
    from sericin.kg.linking.tables import Table

    if isinstance(source, Stored):
        is_flat = source.dataset.holds_rdf
        found = source.dataset.paths(selection, 1 if is_flat else MAX_STEPS, sample=None)
    else:
        is_flat, found = True, source.paths(selection, 1)
    wanted = (each.path for each in found if each.has_values or is_flat)
    paths = tuple(dict.fromkeys(path for path in wanted if all(isinstance(step, Forward) for step in path)))
    return Table.read(paths, source.read(selection, Shape(paths=paths)))


def stacked_records(task: LinkingTask, tables: Sequence[Table]) -> Records:
    """Columns of the same name are one property, whatever their letter case."""
    from sericin.kg.linking.sides import concatenated

    spellings: dict[str, str] = {}
    named = []
    for table in tables:
        columns = {}
        for path, column in table.columns.items():
            name = column_name(path)
            known = name if ":" in name else spellings.setdefault(name.casefold(), name)
            columns[name if known in columns else known] = column
        named.append(columns)
    rows = (
        pl.DataFrame({"record": table.uris, "source": constant(side.input_id, len(table))})
        for table, side in zip(tables, (task.source, task.target), strict=False)
    )

    def stacked(name: str) -> pl.Series:
        sides = zip(named, tables, strict=True)
        return concatenated([own[name] if name in own else constant(None, len(table)) for own, table in sides])

    return Records(pl.concat(rows), {name: stacked(name) for own in named for name in own})


def members_of(task: LinkingTask, sources: pl.Series, targets: pl.Series, links: pl.DataFrame) -> pl.DataFrame:
    """`record` and `group`. The labels count wherever they count for the links."""
    from sericin.kg.linking.grouping import grouped

    obeys = task.rule.apply_reference_links or task.rule.operator is None
    return grouped(sources, targets, links, task.reference_links if obeys else NO_REFERENCES)
