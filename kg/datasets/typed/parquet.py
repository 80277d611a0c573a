"""The dataset `parquet`."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from typing import Annotated, Any

import polars as pl

from sericin.kg.datasets.dataset import Staged, Staging, dataset
from sericin.kg.datasets.files import Member, staged_file
from sericin.kg.datasets.tables import Rows, batch_rows
from sericin.kg.datasets.typed import typed_file
from sericin.kg.datasets.typed.columns import typed_table
from sericin.kg.datasets.typed.typed_file import RowReader, TypedFile
from sericin.kg.frames.entities import Entities, Schema
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.plugins.context import PluginContext
from sericin.kg.plugins.parameters import FileName

_BATCHES_PER_QUERY = 8
_COMPRESSIONS: dict[str, Any] = {"": "zstd", "none": "uncompressed", "zlib": "gzip"} | {
    name: name for name in ("uncompressed", "snappy", "gzip", "lz4", "brotli", "zstd")
}


@dataset("parquet", "Parquet", "File")
class ParquetDataset(TypedFile):
    """An Apache Parquet file, with one entity for each row. A zip archive of such files is read as one table."""

    def __init__(
        self,
        context: PluginContext,
        *,
        file: Annotated[FileName, "The file."],
        uri_pattern: typed_file.UriPattern = "",
        properties: typed_file.Properties = "",
        partition: Annotated[str, "A column whose equal values are written next to each other, in the one file."] = "",
        compression: Annotated[str, "For writing: snappy, gzip, lz4, brotli, none or, if empty, zstd."] = "",
        charset: typed_file.Charset = "UTF-8",
    ) -> None:
        super().__init__(context, file, "parquet", uri_pattern, properties)
        if compression.strip().lower() not in _COMPRESSIONS:
            raise InvalidInputError(
                f"The compression '{compression}' is none of {', '.join(filter(None, _COMPRESSIONS))}."
            )
        self._compression = _COMPRESSIONS[compression.strip().lower()]
        self._partition = partition.strip()

    def open(self, member: Member) -> tuple[Sequence[str], RowReader]:
        with _reporting_damage(member):
            table = pl.scan_parquet(member.path or member.seekable(), glob=False, hive_partitioning=False)
            dtypes = table.collect_schema().items()
        leaves = [leaf for at, (name, dtype) in enumerate(dtypes) for leaf in _leaves(name, pl.nth(at), dtype)]

        def read(columns: Sequence[int], limit: int | None) -> Iterator[Rows]:
            chosen = table.select(leaves[at][1].alias(str(at)) for at in columns).slice(0, limit)
            size = batch_rows(len(columns))
            # One query for the whole file would read far ahead of the consumer, and keep the file's pages resident.
            for start in count(0, size * _BATCHES_PER_QUERY):
                with _reporting_damage(member):
                    frame = chosen.slice(start, size * _BATCHES_PER_QUERY).collect()
                yield from map(Rows, frame.iter_slices(size))
                if frame.height < size * _BATCHES_PER_QUERY:
                    return

        return [name for name, _ in leaves], read

    def write(self, schema: Schema, batches: Iterable[Entities], staging: Staging) -> list[Staged]:
        table = typed_table(schema, batches, staging)
        if self._partition:
            if self._partition not in (names := table.collect_schema().names()):
                raise InvalidInputError(f"The partition '{self._partition}' is none of the columns {', '.join(names)}.")
            table = table.sort(pl.nth(names.index(self._partition)), maintain_order=True)
        with staged_file(staging, self.file, entry_suffix=".parquet") as (stream, staged):
            table.sink_parquet(stream, compression=self._compression)
        return [staged]


def _leaves(name: str, values: pl.Expr, dtype: object) -> Iterator[tuple[str, pl.Expr]]:
    if isinstance(dtype, pl.Struct):
        for at, field in enumerate(dtype.fields):
            yield from _leaves(f"{name}.{field.name}", values.struct[at], field.dtype)
    else:
        yield name, values


@contextmanager
def _reporting_damage(member: Member) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        cause = str(error).partition("\n")[0]
        raise InvalidInputError(f"{member.place}: it is not a Parquet file, or it is damaged ({cause}).") from error
