"""A quick hash of entities, for sources with no file to hash. Their order and their batches do not matter."""

from collections.abc import Iterable, Iterator, Mapping

import polars as pl

from sericin.kg.frames.columns import is_single
from sericin.kg.frames.entities import Entities

_BETWEEN_VALUES = "\x1f"


def fingerprinted(
    batches: Iterable[Entities], dataset: str, readings: dict[str, set[int]] | None
) -> Iterator[Entities]:
    """The same batches. If all of them are read, `readings` gets their fingerprint."""
    total = 0
    for batch in batches:
        total += 0 if readings is None else _fingerprint(batch)
        yield batch
    if readings is not None:
        readings.setdefault(dataset, set()).add(total)


def _fingerprint(batch: Entities) -> int:
    """Those of several batches add up to that of all their entities. Polars' hashes may differ between its releases."""
    texts = (
        column if is_single(column) else column.list.join(_BETWEEN_VALUES) for column in (batch.uris, *batch.columns)
    )
    rows = pl.DataFrame({str(at): each.cast(pl.String).fill_null("") for at, each in enumerate(texts)}).hash_rows()
    return int(rows.cast(pl.Int128).sum()) + sum(map(_fingerprint, batch.nested))


def as_texts(readings: Mapping[str, Iterable[int]] | None) -> dict[str, str]:
    return {dataset: f"{sum(each) % 2**64:016x}" for dataset, each in (readings or {}).items()}
