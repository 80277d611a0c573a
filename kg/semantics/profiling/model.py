"""Profiles, as plain data."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal
from urllib.parse import quote, unquote_plus

from sericin.kg.model.inputs import Parameters
from sericin.kg.model.paths import Backward, Forward, Path, format_path

# Each is also a `ValueKind`.
type DataKind = Literal[
    "String", "Integer", "Decimal", "Boolean", "Date", "DateTime", "Time", "YearMonth", "Duration", "Uri"
]  # fmt: skip

NUMBERS: tuple[DataKind, ...] = ("Integer", "Decimal")
DATES: tuple[DataKind, ...] = ("Date", "DateTime")


@dataclass(frozen=True, slots=True, kw_only=True)
class Limits:
    entities: int | None = None
    seconds: float | None = None
    sample: int = 200  # the values from which types are proposed
    types: int | None = None
    elements: int | None = None  # types and paths together


UNLIMITED = Limits()


@dataclass(frozen=True, slots=True)
class Reading:
    """A type, and the transformer that gives values its XSD spelling."""

    kind: DataKind = "String"
    parser: str = "StringParser"
    parameters: Parameters = field(default_factory=dict)
    label: str = "text"


@dataclass(frozen=True, slots=True)
class Frequency:
    value: str
    count: int


@dataclass(frozen=True, slots=True)
class Bin:
    """From `low` up to, and but for the last bin without, `high`."""

    low: str
    high: str
    count: int


@dataclass(frozen=True, slots=True, kw_only=True)
class PathProfile:
    path: Path
    has_objects: bool = False
    count: int = 0  # of values; blank ones are gaps
    distinct: int = 0
    gaps: int = 0  # entities with no value
    most_per_entity: int = 0
    key_rank: int = 0  # from 1, among the key candidates
    reading: Reading = Reading()
    alternatives: tuple[Reading, ...] = ()  # they fit alike and disagree, so `reading` is text
    is_xsd_spelled: bool = True  # the values are valid without the parser
    misfit_count: int = 0  # values that the parser refuses
    placeholder_count: int = 0  # those of them that only stand for no value, such as n/a
    misfits: tuple[Frequency, ...] = ()
    currency: str = ""  # several are separated by commas
    separator: str = ""  # of lists that are packed into one value
    minimum: str = ""  # in XSD spelling
    maximum: str = ""
    mean: float | None = None
    shortest: int = 0
    longest: int = 0
    mean_length: float = 0
    histogram: tuple[Bin, ...] = ()  # of numbers and dates, otherwise of lengths
    top_values: tuple[Frequency, ...] = ()
    samples: tuple[Frequency, ...] = ()  # spread over the source; the counts are within the sample
    warnings: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return path_name(self.path)

    @property
    def examples(self) -> list[str]:
        return [each.value for each in self.samples]

    @property
    def confidence(self) -> float:
        return 1 - self.misfit_count / max(self.count, 1)

    @property
    def is_unique(self) -> bool:
        return self.count == self.distinct > 0 and self.most_per_entity == 1 and not self.gaps


@dataclass(frozen=True, slots=True, kw_only=True)
class TypeProfile:
    """Of a table, a sheet, a class, or the nodes at one path of a document."""

    type_uri: str = ""
    entities: int = 0
    limit: int | None = None
    is_complete: bool = True  # no limit cut the reading short
    paths: tuple[PathProfile, ...] = ()

    @property
    def keys(self) -> list[Path]:
        """The likeliest first."""
        return [each.path for each in sorted(self.paths, key=lambda each: each.key_rank) if each.key_rank]


@dataclass(frozen=True, slots=True, kw_only=True)
class DatasetProfile:
    dataset: str
    uri: str
    uri_prefix: str  # of the names of types and paths
    created: datetime
    version: str = ""  # of the file that was profiled
    types: tuple[TypeProfile, ...] = ()

    def type_iri(self, type_uri: str) -> str:
        return self.uri_prefix + (quote(type_uri, safe="") or "_")

    def path_iri(self, type_uri: str, path: Path) -> str:
        return f"{self.type_iri(type_uri)}/{quote(format_path(path), safe='')}"


@dataclass(frozen=True, slots=True)
class Column:
    """A path of a type of a project's dataset."""

    dataset: str
    type_uri: str
    path: Path


type RelationKind = Literal["foreignKey", "sharedKey", "similar"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Relation:
    """How the values of `source` occur in `target`."""

    kind: RelationKind
    source: Column
    target: Column
    confidence: float
    reason: str
    separator: str = ""
    total: int = 0
    found: int = 0
    examples: tuple[Frequency, ...] = ()  # missing values of a foreign key; shared values of two keys


def step_name(name: str) -> str:
    """What a person calls a column, an attribute or a property."""
    if ":" in name:
        return name.rstrip("/#").replace("#", "/").replace(":", "/").rpartition("/")[2]
    return unquote_plus(name).lstrip("@")


def path_name(path: Path) -> str:
    """The name of the last step that has one of its own."""
    names = [step.name for step in path if isinstance(step, Forward | Backward)]
    return next((step_name(name) for name in reversed(names) if name[:1] not in "#*"), "")
