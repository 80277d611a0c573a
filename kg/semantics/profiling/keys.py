"""Checks keys, and finds how the keys and columns of several types relate."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from sericin.kg.model.paths import Forward, Path, format_path
from sericin.kg.semantics.profiling.model import Column, Frequency, PathProfile, Relation, step_name
from sericin.kg.semantics.profiling.profiles import Profiled, is_named_as_key
from sericin.kg.semantics.profiling.statistics import most_frequent

MIN_FOUND = 0.8  # of a foreign key's values
_PROBES = 500


@dataclass(frozen=True, slots=True)
class Containment:
    total: int
    missing: int
    missing_values: tuple[Frequency, ...]


def unpacked(counts: pl.DataFrame, separator: str) -> pl.DataFrame:
    """The counts of the items of packed lists."""
    if not separator:
        return counts
    items = counts.with_columns(pl.col("value").str.split(separator)).explode("value")
    return items.group_by(pl.col("value").str.strip_chars()).sum().filter(pl.col("value") != "")


def containment(references: pl.DataFrame, keys: pl.DataFrame) -> Containment:
    missing = references.join(keys, "value", how="anti")
    return Containment(int(references["count"].sum()), int(missing["count"].sum()), most_frequent(missing))


@dataclass(frozen=True, slots=True)
class _Side:
    column: Column
    profile: PathProfile
    counts: pl.DataFrame
    is_key: bool
    is_first_key: bool

    @property
    def table(self) -> tuple[str, str]:
        return self.column.dataset, self.column.type_uri

    def __str__(self) -> str:
        return f"'{format_path(self.column.path)}' of '{'/'.join(filter(None, self.table))}'"


def find_relations(datasets: Mapping[str, Sequence[Profiled]]) -> list[Relation]:
    """Foreign-key candidates, and keys that share values. The likeliest come first."""
    sides = [
        _Side(
            Column(dataset, each.profile.type_uri, path.path),
            path,
            unpacked(each.counts[path.path], path.separator),
            path.path in each.profile.keys and path.reading.kind in ("String", "Integer", "Uri"),
            [path.path] == each.profile.keys[:1],
        )
        for dataset, types in datasets.items()
        for each in types
        for path in each.profile.paths
        if path.count and path.reading.kind in ("String", "Integer", "Uri") and not path.alternatives
    ]
    documents = {dataset for dataset, types in datasets.items() if len(types) > 1 and not types[0].profile.type_uri}
    united = list(_united_keys([each for each in sides if each.column.dataset in documents]))
    best: dict[tuple[object, ...], Relation] = {}
    for found in filter(None, (_relation(*pair) for pair in _overlapping(sides, united))):
        # Of a document's keys of one name, the one that holds most of the values.
        place = found.target.dataset if found.target.dataset in documents else found.target
        rivals = found.kind, found.source, place, found.target.path[-1]
        if rivals not in best or found.found > best[rivals].found:
            best[rivals] = found
    return sorted(best.values(), key=lambda each: -each.confidence)


def _united_keys(sides: Sequence[_Side]) -> Iterator[_Side]:
    """A document can have one kind of entity in several places, as managers and employees are both people."""
    by_path = defaultdict[tuple[str, Path], list[_Side]](list)
    for each in sides:
        by_path[each.column.dataset, each.column.path].append(each)
    for (dataset, path), group in by_path.items():
        if len(group) > 1 and all(each.is_key for each in group):
            counts = pl.concat(each.counts for each in group).unique("value")
            yield _Side(Column(dataset, "", (Forward("**"), *path)), group[0].profile, counts, True, False)


def _overlapping(sides: Sequence[_Side], united: Sequence[_Side]) -> Iterator[tuple[_Side, _Side]]:
    """A few values of every column are looked up in each key at once, so that not every pair needs a join."""
    if not sides:
        return
    probes = pl.concat(
        each.counts.select(pl.col("value").bottom_k_by(pl.col("value").hash(), _PROBES), side=at)
        for at, each in enumerate(sides)
    )
    for key in (each for each in (*sides, *united) if each.is_key):
        found = key.counts.join(probes, "value")["side"].unique().sort()
        own = key.column.dataset, key.column.path[-1]
        for source in map(sides.__getitem__, found):
            is_within = key.column.path[0] == Forward("**") and (source.column.dataset, source.column.path[-1]) == own
            if source is not key and not is_within:
                yield source, key


def _relation(source: _Side, target: _Side) -> Relation | None:
    is_named = _refers_by_name(source, target)
    # Small numbers lie in any range of ids, so there the name must agree.
    is_by_chance = source.profile.reading.kind == "Integer" and source.profile.longest < 5 and not is_named
    if is_by_chance or (source.is_first_key and source.table == target.table):
        return None
    inside = containment(source.counts, target.counts)
    found, share = inside.total - inside.missing, 1 - inside.missing / inside.total
    if source.is_first_key and target.is_first_key and not is_named:
        if (source.profile.count, str(source)) > (target.profile.count, str(target)):
            return None  # it is reported the other way round
        return Relation(
            kind="sharedKey",
            source=source.column,
            target=target.column,
            confidence=share,
            reason=f"{found:,} of the {inside.total:,} keys in {source} are also keys in {target}. "
            "One IRI pattern for both would fuse these entities.",
            total=inside.total,
            found=found,
            examples=most_frequent(source.counts.join(target.counts, "value", how="semi")),
        )
    if share < (0.5 if is_named else MIN_FOUND) or (source.table == target.table and source.is_key):
        return None
    gaps = f" {inside.missing:,} are not, such as '{inside.missing_values[0].value}'." if inside.missing else ""
    return Relation(
        kind="foreignKey",
        source=source.column,
        target=target.column,
        confidence=share * (1 if is_named or target.is_first_key else 0.8),
        reason=f"{found:,} of the {inside.total:,} values in {source} are keys in {target}.{gaps}",
        separator=source.profile.separator,
        total=inside.total,
        found=found,
        examples=inside.missing_values,
    )


def _refers_by_name(source: _Side, target: _Side) -> bool:
    """As `customer_id` refers to the `id` of `customers`, or to another `customer_id`."""

    def letters(text: str) -> str:
        return re.sub(r"[\W_]", "", text.casefold())

    def noun(table: str) -> str:
        return re.sub("(?:ies|e?s|e|y)$", "", letters(step_name(table).rpartition("/")[2].partition(".")[0]))

    own_name = letters(source.profile.name)
    if source.table == target.table:
        return target.is_first_key and bool(re.search("parent|manager|reportsto|supervisor", own_name))
    tables = [name for each in target.table if len(name := noun(each)) > 2]
    if any(table in own_name for table in tables) or (source.is_first_key and noun(source.table[1]) in tables):
        return is_named_as_key(source.profile) or is_named_as_key(target.profile)
    return own_name == letters(target.profile.name) and len(own_name) > 4 and not source.is_first_key
