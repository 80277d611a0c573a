"""Which triples one N-Triples file has and another lacks, as the store would see them.

The store keeps values, not spellings: `"007"^^xsd:int` and `"7"^^xsd:integer` are one triple. Two such lines differ
only from the first quotation mark on, so what comes before it is a line's key. Lines are compared by hash. Only those
whose key has gained or lost a line are then read, respelled by an in-memory store, and compared exactly.
"""

import random
from collections.abc import Iterator
from itertools import batched
from pathlib import Path
from typing import BinaryIO
from uuid import uuid4

import polars as pl
from pyoxigraph import DefaultGraph, RdfFormat, parse, serialize

from sericin.kg.store.snapshots import memory_store

_LINES_PER_PART = 250_000

_LINE = pl.col("line")
_KEY = _LINE.str.splitn('"', 2).struct[0]
_NODE = r"(?:<[^\\<> ]*>|_:[0-9a-z]+)"
_HAS_USUAL_KEY = _LINE.str.contains(rf'^(?:{_NODE} {_NODE} (?:"|{_NODE} \.$)|$)')
_HAS_ONE_SPELLING = _LINE.str.contains(r'^[^"]*(?:"[^"\\\p{C}]*" \.)?$')


def differences(old: Path | None, new: Path, folder: Path) -> Iterator[tuple[list[str], list[str]]]:
    """The lines to remove and those to add, in parts of bounded size. No triple comes twice."""
    seed = random.getrandbits(63)  # so that a collision of hashes does not repeat in every run
    new, lines = _hashed(new, seed, folder)
    old_hashes = lines["line"].clear()
    if old is not None:
        old_hashes = _scan(old).select(_LINE.hash(seed)).collect(engine="streaming").to_series()
    is_lost, is_gained = _unshared(old_hashes, lines["line"])

    lost = folder / uuid4().hex
    with lost.open("wb") as file:
        for batch in _rows(old, is_lost):
            _append(batch, file)
    lost, lost_lines = _hashed(lost, seed, folder)

    changed_keys = pl.concat([lost_lines["key"], lines["key"].filter(is_gained)]).unique()
    is_affected = lines["key"].is_in(changed_keys.implode())
    parts = (len(lost_lines) + int(is_affected.sum())) // _LINES_PER_PART + 1
    # One reading of the new file gives each part's kept lines, and next to them its added ones.
    halves = (lines["key"] % parts * 2 + is_gained).filter(is_affected)
    kept_and_added = batched(_parts(new, is_affected, halves, 2 * parts, folder), 2, strict=True)
    removals = _parts(lost, lost_lines["key"].is_not_null(), lost_lines["key"] % parts, parts, folder)
    for removed, (kept, added) in zip(removals, kept_and_added, strict=True):
        yield _lacking(removed, kept, added), _lacking(added, kept, removed)


def _scan(path: Path) -> pl.LazyFrame:
    return pl.scan_lines(path, glob=False)


def _hashed(path: Path, seed: int, folder: Path) -> tuple[Path, pl.DataFrame]:
    """The hashes of each line and its key. A file with unusual spacing or escapes is first written out again."""

    def hashes(file: Path) -> pl.DataFrame:
        # Keys that collide only have their lines looked at more closely, so 32 bits will do.
        key = _KEY.hash(seed).cast(pl.UInt32, wrap_numerical=True)
        return _scan(file).select(key=key, line=_LINE.hash(seed), usual=_HAS_USUAL_KEY).collect(engine="streaming")

    if not (frame := hashes(path))["usual"].all():
        source, path = path, folder / uuid4().hex
        serialize(parse(path=source, format=RdfFormat.N_TRIPLES), path, RdfFormat.N_TRIPLES)
        frame = hashes(path)
    return path, frame.drop("usual")


def _unshared(old: pl.Series, new: pl.Series) -> tuple[pl.Series, pl.Series]:
    """For each hash of either side, whether the other side lacks it. Sorting takes half the time of a join."""

    def only_in(ours: pl.Series, theirs: pl.Series) -> pl.Series:
        if theirs.is_empty():
            return ours
        return ours.filter(theirs.gather(theirs.search_sorted(ours).clip(upper_bound=len(theirs) - 1)) != ours)

    before, after = old.sort(), new.sort()
    return old.is_in(only_in(before, after).implode()), new.is_in(only_in(after, before).implode())


def _rows(path: Path | None, wanted: pl.Series) -> Iterator[pl.DataFrame]:
    if path is not None and wanted.any():
        done = 0
        for batch in _scan(path).collect_batches(chunk_size=_LINES_PER_PART):
            yield batch.filter(wanted.slice(done, len(batch)))
            done += len(batch)


def _append(lines: pl.DataFrame, file: BinaryIO) -> None:
    lines.select("line").write_csv(file, include_header=False, quote_style="never")


def _parts(path: Path, wanted: pl.Series, numbers: pl.Series, parts: int, folder: Path) -> Iterator[pl.DataFrame]:
    """The wanted lines of the file in the store's spelling, divided by their part `numbers`."""
    files = [folder / uuid4().hex for _ in range(parts)]
    done = 0
    for batch in _rows(path, wanted):
        for (number,), lines in batch.with_columns(part=numbers.slice(done, len(batch))).group_by("part"):
            with files[number].open("ab") as file:
                _append(lines, file)
        done += len(batch)
    for part in files:
        yield _respelled(_scan(part).collect() if part.exists() else pl.DataFrame(schema={"line": pl.String}))
        part.unlink(missing_ok=True)


def _respelled(lines: pl.DataFrame) -> pl.DataFrame:
    store = memory_store()
    store.extend(parse("\n".join(lines.filter(~_HAS_ONE_SPELLING)["line"].to_list()), RdfFormat.N_TRIPLES))
    dump = store.dump(format=RdfFormat.N_TRIPLES, from_graph=DefaultGraph()) or b""
    respelled = pl.DataFrame({"line": dump.decode().split("\n")})
    return pl.concat([lines.filter(_HAS_ONE_SPELLING), respelled]).filter(_LINE != "").unique()


def _lacking(ours: pl.DataFrame, *others: pl.DataFrame) -> list[str]:
    return ours.join(pl.concat(others), on="line", how="anti")["line"].to_list()
