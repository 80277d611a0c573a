"""Profiles and relations in the API's JSON."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Literal, NotRequired, TypedDict

from sericin.kg.model.names import Prefixes
from sericin.kg.model.paths import format_path
from sericin.kg.semantics.profiling.model import (
    DATES,
    NUMBERS,
    Column,
    DatasetProfile,
    Frequency,
    PathProfile,
    Reading,
    Relation,
    TypeProfile,
)

_PATTERNS = 10
_RUNS = re.compile(r"([^\W\d_]+)|(\d+)|(.)", re.DOTALL)
_PROFILE_CLASSES = {"Integer": "Long", "Decimal": "Double"}


class ValueCount(TypedDict):
    value: str
    count: int


class HistogramBin(TypedDict):
    low: str
    high: str
    count: int


class ValuePattern(TypedDict):
    count: int
    regex: str


class ParserPlugin(TypedDict):
    pluginId: str
    pluginParameters: dict[str, str]


class DataType(TypedDict):
    schemaDatatype: str
    parserPlugin: ParserPlugin
    label: str


class DiscoveredType(DataType):
    confidence: float
    ambiguous: bool
    alternatives: list[DataType]
    invalidCount: int
    invalidExamples: list[ValueCount]
    currency: str | None
    separator: str | None


class ValueStatistics(TypedDict):
    profileClassId: str
    count: int
    uniqueCount: int
    gapCount: int
    maxValuesPerEntity: int
    min: float | str | None
    max: float | str | None
    mean: float | None
    minStringLength: int
    maxStrLength: int
    meanStrLength: float
    distribution: list[int]
    histogramOf: Literal["values", "lengths"]
    histogram: list[HistogramBin]
    topValues: list[ValueCount]
    samples: list[str]
    regexPatterns: dict[str, ValuePattern]
    regexThreshold: int


class ProfilingInfo(TypedDict):
    datatypeProfile: ValueStatistics
    entitiesSampled: int
    entitySampleLimit: int | None
    profilingInfoUri: str


class SchemaPath(TypedDict):
    idx: int
    path: str
    uri: str
    hasObjects: bool
    dataTypeDiscoveryResult: DiscoveredType
    profilingInfo: ProfilingInfo
    warnings: list[str]


class SchemaClass(TypedDict):
    idx: int
    sourceType: str
    uri: str
    profiledAt: str
    entityCount: int
    isComplete: bool
    keyCandidates: list[str]
    paths: list[SchemaPath]


class RelatedPath(TypedDict):
    dataset: str
    typeUri: str
    path: str
    separator: NotRequired[str]


class PathRelation(TypedDict):
    kind: str
    source: RelatedPath
    target: RelatedPath
    confidence: float
    reason: str
    valueCount: int
    foundCount: int
    examples: list[ValueCount]


def schema_class(dataset: DatasetProfile, profile: TypeProfile, prefixes: Prefixes) -> SchemaClass:
    def schema_path(position: int, path: PathProfile) -> SchemaPath:
        uri = dataset.path_iri(profile.type_uri, path.path)
        return SchemaPath(
            idx=position,
            path=format_path(path.path, prefixes),
            uri=uri,
            hasObjects=path.has_objects,
            dataTypeDiscoveryResult=_discovered(path),
            profilingInfo=ProfilingInfo(
                datatypeProfile=_statistics(path),
                entitiesSampled=profile.entities,
                entitySampleLimit=profile.limit,
                profilingInfoUri=uri,
            ),
            warnings=list(path.warnings),
        )

    return SchemaClass(
        idx=[each.type_uri for each in dataset.types].index(profile.type_uri),
        sourceType=profile.type_uri,
        uri=dataset.type_iri(profile.type_uri),
        profiledAt=dataset.created.isoformat(),
        entityCount=profile.entities,
        isComplete=profile.is_complete,
        keyCandidates=[format_path(each, prefixes) for each in profile.keys],
        paths=[schema_path(*each) for each in enumerate(profile.paths)],
    )


def path_relation(relation: Relation, prefixes: Prefixes) -> PathRelation:
    def related(column: Column) -> RelatedPath:
        return RelatedPath(dataset=column.dataset, typeUri=column.type_uri, path=format_path(column.path, prefixes))

    source = related(relation.source)
    if relation.separator:
        source["separator"] = relation.separator
    return PathRelation(
        kind=relation.kind,
        source=source,
        target=related(relation.target),
        confidence=round(relation.confidence, 4),
        reason=relation.reason,
        valueCount=relation.total,
        foundCount=relation.found,
        examples=_counts(relation.examples),
    )


def _data_type(reading: Reading) -> DataType:
    parser = ParserPlugin(pluginId=reading.parser, pluginParameters=dict(reading.parameters))
    return DataType(schemaDatatype=f"{reading.kind}DataType$", parserPlugin=parser, label=reading.label)


def _discovered(path: PathProfile) -> DiscoveredType:
    return DiscoveredType(
        **_data_type(path.reading),
        confidence=path.confidence,
        ambiguous=bool(path.alternatives),
        alternatives=list(map(_data_type, path.alternatives)),
        invalidCount=path.misfit_count,
        invalidExamples=_counts(path.misfits),
        currency=path.currency or None,
        separator=path.separator or None,
    )


def _statistics(path: PathProfile) -> ValueStatistics:
    kind = path.reading.kind

    def typed(text: str) -> float | str | None:
        return None if not text else int(text) if kind == "Integer" else float(text) if kind == "Decimal" else text

    return ValueStatistics(
        profileClassId=f"{_PROFILE_CLASSES.get(kind, kind)} profile",
        count=path.count,
        uniqueCount=path.distinct,
        gapCount=path.gaps,
        maxValuesPerEntity=path.most_per_entity,
        min=typed(path.minimum),
        max=typed(path.maximum),
        mean=path.mean,
        minStringLength=path.shortest,
        maxStrLength=path.longest,
        meanStrLength=path.mean_length,
        distribution=[each.count for each in path.histogram],
        histogramOf="values" if kind in NUMBERS + DATES else "lengths",
        histogram=[HistogramBin(low=each.low, high=each.high, count=each.count) for each in path.histogram],
        topValues=_counts(path.top_values),
        samples=path.examples,
        regexPatterns=_patterns(path.samples),
        regexThreshold=_PATTERNS,
    )


def _counts(values: Iterable[Frequency]) -> list[ValueCount]:
    return [ValueCount(value=each.value, count=each.count) for each in values]


def _patterns(samples: Iterable[Frequency]) -> dict[str, ValuePattern]:
    """The shapes of the samples: as any run of letters or digits, and with the lengths that the runs have."""
    shapes = defaultdict[tuple[str, ...], list[tuple[list[int], int]]](list)
    for each in samples:
        runs = _RUNS.findall(each.value)
        shape = tuple(r"\p{L}+" if letters else r"\d+" if digits else re.escape(sign) for letters, digits, sign in runs)
        shapes[shape].append(([len("".join(run)) for run in runs], each.count))
    patterns = {}
    for shape, members in shapes.items():
        lengths = zip(*(lengths for lengths, _ in members), strict=True)
        parts = (
            f"{part[:-1]}{{{min(seen)},{max(seen)}}}" if part in (r"\p{L}+", r"\d+") else part
            for part, seen in zip(shape, lengths, strict=True)
        )
        patterns[f"^{''.join(shape)}$"] = ValuePattern(count=sum(n for _, n in members), regex=f"^{''.join(parts)}$")
    return dict(sorted(patterns.items(), key=lambda item: -item[1]["count"])[:_PATTERNS])
