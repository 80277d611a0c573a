"""Profiles a type of a source, or a whole dataset."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import polars as pl

from sericin.kg.datasets.dataset import Dataset, Source, SourcePath
from sericin.kg.frames.parallel import map_in_order
from sericin.kg.model.paths import Path
from sericin.kg.model.tasks import Selection
from sericin.kg.semantics.profiling.model import UNLIMITED, Limits, PathProfile, TypeProfile
from sericin.kg.semantics.profiling.statistics import describe
from sericin.kg.semantics.profiling.tallies import tally_paths

_MAX_KEY_LENGTH = 200
_KEY_NAME = re.compile(r"(?:(?<![a-z])(?i:id|key|no|nr|pk)|I[Dd]|Key|N[or]|(?i:uuid|guid|code|number|nummer|sku))\W*$")


@dataclass(frozen=True, slots=True)
class Profiled:
    """A profile, with the counts of all values, from which relations are found."""

    profile: TypeProfile
    counts: dict[Path, pl.DataFrame]


def profile_paths(
    source: Source, selection: Selection, paths: Sequence[SourcePath], limits: Limits = UNLIMITED, start: Path = ()
) -> Profiled:
    """`paths` lead on from the nodes at `start`. Only those with values are read."""
    tallies = tally_paths(source, selection, [each.path for each in paths if each.has_values], limits, start)

    def described(each: SourcePath) -> PathProfile:
        if each.path not in tallies.by_path:
            return PathProfile(path=each.path, has_objects=each.has_objects)
        return describe(each, tallies.by_path[each.path], tallies.entities)

    profiles = tuple(map_in_order(described, paths))
    keys = sorted(filter(_may_be_key, profiles), key=_oddness_as_key)
    ranks = {each.path: rank for rank, each in enumerate(keys, 1)}
    profile = TypeProfile(
        type_uri=selection.type_uri,
        entities=tallies.entities,
        limit=limits.entities,
        is_complete=tallies.is_complete,
        paths=tuple(replace(each, key_rank=ranks.get(each.path, 0)) for each in profiles),
    )
    return Profiled(profile, {path: tally.counts() for path, tally in tallies.by_path.items()})


def profile_type(dataset: Dataset, type_uri: str = "", limits: Limits = UNLIMITED) -> Profiled:
    selection = Selection(type_uri=type_uri)
    return profile_paths(dataset, selection, dataset.paths(selection, sample=limits.entities), limits)


def profile_types(
    dataset: Dataset,
    limits: Limits = UNLIMITED,
    progress: Callable[[float, str], None] = lambda *_: None,
) -> Iterator[Profiled]:
    types = (dataset.types() or [""])[: limits.types]
    left = limits.elements
    for done, type_uri in enumerate(types):
        if left is not None and left <= 0:
            return
        progress(done / len(types), f"Profiling '{type_uri}'" if type_uri else "Profiling")
        selection = Selection(type_uri=type_uri)
        paths = dataset.paths(selection, sample=limits.entities)[: left and left - 1]
        left = left and left - 1 - len(paths)
        yield profile_paths(dataset, selection, paths, limits)


def is_named_as_key(profile: PathProfile) -> bool:
    return bool(_KEY_NAME.search(profile.name))


def _may_be_key(profile: PathProfile) -> bool:
    """Measures and lists can be unique by chance."""
    is_measure = profile.reading.kind in ("Decimal", "Boolean", "Duration") or profile.currency
    return profile.is_unique and not is_measure and not profile.separator and profile.longest <= _MAX_KEY_LENGTH


def _oddness_as_key(profile: PathProfile) -> tuple[bool, bool, bool]:
    has_spaces = any(" " in each for each in profile.examples)
    return not is_named_as_key(profile), profile.reading.kind not in ("String", "Integer", "Uri"), has_spaces
