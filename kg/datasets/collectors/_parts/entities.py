"""Kept records as entities. They go through the reader of XML files, as documents that follow one another."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from io import BytesIO

import numpy as np
import polars as pl

from sericin.kg.datasets.collectors._parts.envelope import FIELD_NAMES, Envelope, bare
from sericin.kg.datasets.collectors._parts.ledger import KeptRecord, Records
from sericin.kg.datasets.collectors.mappings import built_in_paths
from sericin.kg.datasets.dataset import SourcePath
from sericin.kg.datasets.files import Member
from sericin.kg.datasets.trees._reader.moves import URI
from sericin.kg.datasets.trees._reader.outline import Outline
from sericin.kg.datasets.trees._reader.reading import Reading
from sericin.kg.datasets.trees._reader.tree import Integers, Kind, Tree
from sericin.kg.datasets.trees._reader.windows import Documents
from sericin.kg.datasets.trees._reader.xml_nodes import well_formed_rows
from sericin.kg.datasets.trees._reader.xml_syntax import XmlSyntax
from sericin.kg.frames.entities import Entities, Shape
from sericin.kg.frames.parallel import map_in_order
from sericin.kg.model.paths import Forward, Path, format_path
from sericin.kg.plugins.context import PluginContext

URI_PREFIX = "urn:record:"
_FIRST_BATCH_BYTES, _BATCH_BYTES = 2**17, 2**22
_PLACE = "A record"
_MEMBERS = [Member("records", _PLACE, BytesIO)]
_MAY_TOUCH_ENVELOPE = re.compile("|".join([*FIELD_NAMES, r"\*", r"\b_\b", "#text", "#position"]))


def read_entities(
    records: Records, context: PluginContext, envelope: Envelope, selected: Path, shape: Shape, limit: int | None
) -> Iterator[Entities]:
    steps = " ".join(map(format_path, (selected, *_paths(shape))))
    syntax = _RecordSyntax(records, envelope, bool(_MAY_TOUCH_ENVELOPE.search(steps)), "#" in steps or "[" in steps)
    return _RecordReading(syntax, _MEMBERS, "", context).entities(selected, shape, limit)


def read_paths(
    records: Records, envelope: Envelope, selected: Path, depth: int, sample: int | None
) -> list[SourcePath]:
    return Outline(Documents(_RecordSyntax(records, envelope), _MEMBERS), selected, depth, sample).paths()


def _paths(shape: Shape) -> Iterator[Path]:
    yield from shape.paths
    for path, nested in shape.nested:
        yield from (path, *_paths(nested))


class _RecordReading(Reading):
    def _may_be_absent(self, path: Path) -> bool:
        """Unless no other path finds content either, as when the records have another format."""
        matched = (each for (_, each), has_matched in self._has_matched.items() if has_matched and each)
        content = built_in_paths().intersection(each for each in matched if each[0] != Forward("header"))
        return path in built_in_paths() and bool(content)


class _RecordSyntax(XmlSyntax):
    """A node's id is its record's, and its number in the record. So other records do not change it."""

    cuts_top_nodes = False
    placed_readings = frozenset({"#id", URI})
    readings = XmlSyntax.readings - {"#line", "#column"}

    def __init__(
        self, records: Records, envelope: Envelope, with_envelope: bool = True, with_mixed_text: bool = True
    ) -> None:
        """Most mappings read neither the envelope nor the text between elements, which are half of all nodes."""
        self._records, self._envelope = records, envelope
        self._with_envelope, self._with_mixed_text = with_envelope, with_mixed_text

    def rows(self, member: Member, with_places: bool) -> Iterator[pl.DataFrame]:
        return map_in_order(partial(self._nodes, with_places), _batches(self._records()))

    def ids(self, tree: Tree, nodes: Integers) -> tuple[pl.Series, pl.Series]:
        numbers = ("-" + tree.get("number", nodes).cast(pl.String)).replace("-0", "")
        return tree.get("record", nodes) + numbers, tree.get("position", nodes)

    def uri_prefixes(self, tree: Tree, nodes: Integers, members: Sequence[Member]) -> pl.Series:
        return pl.repeat(URI_PREFIX, len(nodes), eager=True)

    def _nodes(self, with_ids: bool, records: list[KeptRecord]) -> pl.DataFrame:
        if not (self._with_envelope or with_ids):
            return well_formed_rows(b"".join([bare(xml) for _, _, xml in records]), _PLACE, self._with_mixed_text)
        names, texts = zip(*(self._envelope.around(*record) for record in records), strict=True)
        rows = well_formed_rows(b"".join(texts), _PLACE, self._with_mixed_text)
        if not with_ids:
            return rows
        is_top = rows["depth"].to_numpy() == 1
        owners, positions = np.cumsum(is_top) - 1, np.cumsum(rows["kind"].to_numpy() != Kind.TEXT)
        return rows.with_columns(record=pl.Series(names).gather(owners), number=positions - positions[is_top][owners])


def _batches(records: Iterator[KeptRecord]) -> Iterator[list[KeptRecord]]:
    """The first are small, so that a preview is quick."""
    batch: list[KeptRecord] = []
    size, enough = 0, _FIRST_BATCH_BYTES
    for record in records:
        batch.append(record)
        if (size := size + len(record[2])) >= enough:
            yield batch
            batch, size, enough = [], 0, min(2 * enough, _BATCH_BYTES)
    if batch:
        yield batch
