"""Files in the Alignment format as datasets."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import batched, islice
from typing import Annotated

import polars as pl

from sericin.kg.datasets.dataset import Staged, Staging, dataset
from sericin.kg.datasets.files import Member, members, staged_file
from sericin.kg.datasets.tables import Rows, Table, TableDataset, batch_rows
from sericin.kg.frames.entities import Entities, Schema
from sericin.kg.model.errors import InvalidInputError, located
from sericin.kg.model.linkage import LinkageRule
from sericin.kg.model.names import SAME_AS
from sericin.kg.plugins.context import PluginContext
from sericin.kg.plugins.parameters import FileName

_CELLS = pl.Schema({"entity1": pl.String, "entity2": pl.String, "relation": pl.String, "measure": pl.Float64})


@dataset("alignment", "Alignment", "File")
class AlignmentFile(TableDataset):
    """Links with their confidences. Each cell is read as an entity with entity1, entity2, relation and measure."""

    def __init__(
        self, context: PluginContext, *, file: Annotated[FileName, "The file in the Alignment format."]
    ) -> None:
        self.context = context
        self._file = file

    def tables(self, type_uri: str) -> Iterator[Table]:
        for member in members(self.context, self._file):
            rows = partial(_rows, member)
            yield Table(
                place=member.place, headers=_CELLS.names(), rows=rows, uri_prefix=member.uri_prefix, part=member.name
            )

    def write(self, schema: Schema, batches: Iterable[Entities], staging: Staging) -> list[Staged]:
        raise InvalidInputError("An alignment holds links, so only a linking task can write it.")

    def write_links(self, rule: LinkageRule, links: Iterable[pl.DataFrame], staging: Staging) -> list[Staged]:
        from sericin.kg.formats.xml.alignment import Cell, write_alignment

        def cells() -> Iterator[Cell]:
            for frame in links:
                for source, target, confidence in frame.iter_rows():
                    yield Cell(source, target, _relation(rule.link_type), confidence)
                    if rule.inverse_link_type:
                        yield Cell(target, source, _relation(rule.inverse_link_type), confidence)

        with staged_file(staging, self._file) as (file, staged):
            write_alignment(cells(), file)
        return [staged]


def _relation(link_type: str) -> str:
    return "=" if link_type == SAME_AS else link_type


def _rows(member: Member, wanted: Sequence[int], limit: int | None) -> Iterator[Rows]:
    from sericin.kg.formats.xml.alignment import read_alignment

    with member.open() as file, located(member.place):
        cells = ((cell.source, cell.target, cell.relation, cell.measure) for cell in read_alignment(file))
        for rows in batched(islice(cells, limit), batch_rows(len(_CELLS)), strict=False):
            yield Rows(pl.DataFrame(rows, _CELLS, orient="row")[:, wanted])
