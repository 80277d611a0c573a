"""Which triples one N-Triples file has and another lacks, as the store would see them.

The store keeps values, not spellings: `"007"^^xsd:int` and `"7"^^xsd:integer` are one triple. Two such lines differ
only from the first quotation mark on, so what comes before it is a line's key. Lines are compared by hash. Only those
whose key has gained or lost a line are then read, respelled by an in-memory store, and compared exactly.
"""

import random
from collections.abc import Iterator
from pathlib import Path
from uuid import uuid4

import polars as pl
from pyoxigraph import DefaultGraph, RdfFormat, parse, serialize

from sericin.kg.store.snapshots import memory_store

_LINES_PER_PART = 250_000
_HASHES_PER_JOIN = 5_000_000

_LINE = pl.col("line")
_KEY = _LINE.str.splitn('"', 2).struct[0]
_NODE = r"(?:<[^\\<> ]*>|_:[0-9a-z]+)"
_HAS_USUAL_KEY = _LINE.str.contains(rf'^(?:{_NODE} {_NODE} (?:"|{_NODE} \.$)|$)')
_HAS_ONE_SPELLING = _LINE.str.contains(r'^[^"]*(?:"[^"\\\p{C}]*" \.)?$')


def differences(old: Path | None, new: Path, folder: Path) -> Iterator[tuple[list[str], list[str]]]:
    """The lines to remove and those to add, in parts of bounded size. No triple comes twice."""
    seed = random.getrandbits(63)  # so that a collision of hashes does not repeat in every run
    new, new_hashes = _hashed(new, seed, folder)
    old, old_hashes = _hashed(old, seed, folder) if old else (None, new_hashes.clear())
    keys = _changed_keys(old_hashes, new_hashes)
    old_rows, new_rows = (
        hashes.lazy().with_row_index("row").filter(pl.col("key").is_in(keys.implode())).select("row", "key").collect()
        for hashes in (old_hashes, new_hashes)
    )
    del old_hashes, new_hashes
    parts = (len(old_rows) + len(new_rows)) // _LINES_PER_PART + 1
    for before, after in zip(_parts(old, old_rows, parts, folder), _parts(new, new_rows, parts, folder), strict=True):
        yield _lacking(before, after), _lacking(after, before)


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


def _changed_keys(old: pl.DataFrame, new: pl.DataFrame) -> pl.Series:
    joins = max(len(old), len(new)) // _HASHES_PER_JOIN + 1
    changed = []
    for number in range(joins):
        before, after = (hashes.lazy().filter(_LINE % joins == number) for hashes in (old, new))
        for ours, theirs in ((before, after), (after, before)):
            changed.append(ours.join(theirs, on="line", how="anti").select("key").collect().to_series())
    return pl.concat(changed).unique()


def _parts(path: Path | None, rows: pl.DataFrame, parts: int, folder: Path) -> Iterator[pl.DataFrame]:
    """The given rows of the file in the store's spelling, divided by key."""
    files = [folder / uuid4().hex for _ in range(parts)]
    if path is not None and len(rows):
        wanted = _scan(path).with_row_index("row").filter(pl.col("row").is_in(rows["row"].implode()))
        done = 0
        for batch in wanted.select("line").collect_batches(chunk_size=_LINES_PER_PART):
            numbers = rows["key"].slice(done, len(batch)) % parts
            done += len(batch)
            for (number,), lines in batch.with_columns(part=numbers).group_by("part"):
                with files[number].open("ab") as file:
                    lines.select("line").write_csv(file, include_header=False, quote_style="never")
    for part in files:
        yield _respelled(_scan(part).collect() if part.exists() else pl.DataFrame(schema={"line": pl.String}))
        part.unlink(missing_ok=True)


def _respelled(lines: pl.DataFrame) -> pl.DataFrame:
    store = memory_store()
    store.extend(parse("\n".join(lines.filter(~_HAS_ONE_SPELLING)["line"].to_list()), RdfFormat.N_TRIPLES))
    dump = store.dump(format=RdfFormat.N_TRIPLES, from_graph=DefaultGraph()) or b""
    respelled = pl.DataFrame({"line": dump.decode().split("\n")})
    return pl.concat([lines.filter(_HAS_ONE_SPELLING), respelled]).filter(_LINE != "").unique()


def _lacking(ours: pl.DataFrame, theirs: pl.DataFrame) -> list[str]:
    return ours.join(theirs, on="line", how="anti")["line"].to_list()
