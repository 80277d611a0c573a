"""Profiles and key checks for the datasets of a project. A server calls these in a worker."""

from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

from sericin.kg.datasets.dataset import Dataset, SourcePath, open_dataset
from sericin.kg.datasets.trees.datasets import TreeDataset
from sericin.kg.model.errors import InvalidInputError, NotFoundError, did_you_mean, located
from sericin.kg.model.paths import format_path, parse_path
from sericin.kg.model.tasks import DatasetTask, Selection
from sericin.kg.plugins.context import PluginContext
from sericin.kg.semantics.profiling.keys import containment, unpacked
from sericin.kg.semantics.profiling.model import Column, Frequency, Limits, PathProfile, TypeProfile
from sericin.kg.semantics.profiling.profiles import profile_paths, profile_type, profile_types
from sericin.kg.semantics.profiling.statistics import most_frequent


@dataclass(frozen=True, slots=True)
class KeyCheck:
    total: int  # values
    faulty: int  # of a primary key, the distinct values that repeat; of a foreign key, the values that are not found
    examples: tuple[Frequency, ...]
    message: str


def dataset_of(context: PluginContext, dataset_id: str) -> Dataset:
    return open_dataset(context.project.task_of(DatasetTask, dataset_id), context)


def normal_type(context: PluginContext, dataset_id: str, type_uri: str) -> str:
    """The type as the dataset lists it."""
    dataset = dataset_of(context, dataset_id)
    with located(f"Dataset '{dataset_id}'"):
        if isinstance(dataset, TreeDataset):
            return format_path(parse_path(type_uri.rstrip("/"), context.project.prefixes))
        return type_uri if type_uri or dataset.holds_rdf else next(iter(dataset.types()), "")


def profile_one_type(context: PluginContext, dataset_id: str, type_uri: str, limits: Limits) -> TypeProfile:
    type_uri = normal_type(context, dataset_id, type_uri)
    with located(f"Dataset '{dataset_id}'"):
        dataset = dataset_of(context, dataset_id)
        profile = profile_type(dataset, type_uri, limits).profile
        if type_uri and not profile.entities and type_uri not in (types := dataset.types()):
            raise NotFoundError(f"there is no type '{type_uri}'." + did_you_mean(type_uri, types))
    return profile


def profile_dataset(
    context: PluginContext, dataset_id: str, limits: Limits, report: Callable[[tuple[float, str]], None]
) -> list[TypeProfile]:
    with located(f"Dataset '{dataset_id}'"):
        types = profile_types(dataset_of(context, dataset_id), limits, lambda *update: report(update))
        return [each.profile for each in types]


def check_primary_key(context: PluginContext, key: Column) -> KeyCheck:
    profile, counts = _values(context, key)
    repeated = counts.filter(pl.col("count") > 1)
    examples = most_frequent(repeated)
    message = "All values are unique."
    if examples:
        message = f"Validation found {repeated.height} values that are not unique. {_listed(examples)}"
    if profile.gaps:
        message += f" {profile.gaps:,} entities have no value."
    return KeyCheck(profile.count, repeated.height, examples, message)


def check_foreign_key(context: PluginContext, foreign: Column, primary: Column, separator: str) -> KeyCheck:
    (profile, references), (_, keys) = _values(context, foreign), _values(context, primary)
    found = containment(unpacked(references, separator), keys)
    message = "All foreign keys correspond to existing primary keys."
    if found.missing:
        message = f"{found.missing:,} of {found.total:,} foreign keys have no primary key. "
        message += _listed(found.missing_values)
        if profile.separator and not separator:
            message += f" The values look like lists: give the foreign key the separator '{profile.separator}'."
    return KeyCheck(found.total, found.missing, found.missing_values, message)


def _values(context: PluginContext, column: Column) -> tuple[PathProfile, pl.DataFrame]:
    with located(f"Dataset '{column.dataset}'"):
        warned = len(context.warnings)
        selection = Selection(type_uri=column.type_uri)
        found = profile_paths(dataset_of(context, column.dataset), selection, [SourcePath(column.path)])
        (profile,) = found.profile.paths
        hints = context.warnings[warned:]
        # A misspelt path must not pass for a flawless key.
        if not profile.count and (hints or not found.profile.entities):
            raise InvalidInputError(" ".join([f"the path '{format_path(column.path)}' has no values.", *hints]))
    return profile, found.counts[column.path]


def _listed(examples: tuple[Frequency, ...]) -> str:
    return "Examples: " + ", ".join(each.value for each in examples)
