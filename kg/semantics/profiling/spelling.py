"""Profiles and relations in the API's JSON."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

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


def dataset_profile(profile: DatasetProfile, prefixes: Prefixes) -> object:
    types = [schema_class(profile, each, prefixes) for each in profile.types]
    return {"dataset": profile.dataset, "uri": profile.uri, "classes": types}


def schema_class(dataset: DatasetProfile, profile: TypeProfile, prefixes: Prefixes) -> object:
    def path_json(position: int, path: PathProfile) -> object:
        uri = dataset.path_iri(profile.type_uri, path.path)
        sampling = {"entitiesSampled": profile.entities, "entitySampleLimit": profile.limit, "profilingInfoUri": uri}
        return {
            "idx": position,
            "path": format_path(path.path, prefixes),
            "uri": uri,
            "hasObjects": path.has_objects,
            "dataTypeDiscoveryResult": _discovery(path),
            "profilingInfo": {"datatypeProfile": _statistics(path), **sampling},
            "warnings": list(path.warnings),
        }

    return {
        "idx": dataset.types.index(profile),
        "sourceType": profile.type_uri,
        "uri": dataset.type_iri(profile.type_uri),
        "profiledAt": dataset.created.isoformat(),
        "entityCount": profile.entities,
        "isComplete": profile.is_complete,
        "keyCandidates": [format_path(each, prefixes) for each in profile.keys],
        "paths": [path_json(*each) for each in enumerate(profile.paths)],
    }


def relation(found: Relation, prefixes: Prefixes) -> object:
    def column(each: Column) -> dict[str, str]:
        return {"dataset": each.dataset, "typeUri": each.type_uri, "path": format_path(each.path, prefixes)}

    return {
        "kind": found.kind,
        "source": column(found.source) | ({"separator": found.separator} if found.separator else {}),
        "target": column(found.target),
        "confidence": round(found.confidence, 4),
        "reason": found.reason,
        "valueCount": found.total,
        "foundCount": found.found,
        "examples": _frequencies(found.examples),
    }


def _reading(reading: Reading) -> dict[str, object]:
    return {
        "schemaDatatype": f"{reading.kind}DataType$",
        "valueType": {"nodeType": f"{reading.kind}ValueType"},
        "parserPlugin": {"pluginId": reading.parser, "pluginParameters": dict(reading.parameters)},
        "label": reading.label,
    }


def _discovery(path: PathProfile) -> object:
    return _reading(path.reading) | {
        "confidence": path.confidence,
        "ambiguous": bool(path.alternatives),
        "alternatives": list(map(_reading, path.alternatives)),
        "invalidCount": path.misfit_count,
        "invalidExamples": _frequencies(path.misfits),
        "currency": path.currency or None,
        "separator": path.separator or None,
    }


def _statistics(path: PathProfile) -> object:
    kind = path.reading.kind
    spell: Any = {"Integer": int, "Decimal": float}.get(kind, str)
    statistics = {
        "profileClassId": f"{_PROFILE_CLASSES.get(kind, kind)} profile",
        "count": path.count,
        "uniqueCount": path.distinct,
        "gapCount": path.gaps,
        "maxValuesPerEntity": path.most_per_entity,
        "min": spell(path.minimum) if path.minimum else None,
        "max": spell(path.maximum) if path.maximum else None,
        "distribution": [each.count for each in path.histogram],
        "histogramOf": "values" if kind in NUMBERS + DATES else "lengths",
        "histogram": [{"from": each.low, "to": each.high, "count": each.count} for each in path.histogram],
        "topValues": _frequencies(path.top_values),
        "samples": path.examples,
    }
    if kind in NUMBERS:
        return statistics | {"mean": path.mean}
    lengths = {"minStringLength": path.shortest, "maxStrLength": path.longest, "meanStrLength": path.mean_length}
    return statistics | lengths | {"regexPatterns": _patterns(path.samples), "regexThreshold": _PATTERNS}


def _frequencies(values: Iterable[Frequency]) -> list[object]:
    return [{"value": each.value, "count": each.count} for each in values]


def _patterns(samples: Iterable[Frequency]) -> object:
    """The shapes of the samples: as any run of letters or digits, and with the lengths that the runs have."""
    shapes = defaultdict[tuple[str, ...], list[tuple[list[int], int]]](list)
    for each in samples:
        runs = _RUNS.findall(each.value)
        shape = tuple(r"\p{L}+" if letters else r"\d+" if digits else re.escape(sign) for letters, digits, sign in runs)
        shapes[shape].append(([len("".join(run)) for run in runs], each.count))
    patterns: dict[str, dict[str, Any]] = {}
    for shape, members in shapes.items():
        lengths = zip(*(lengths for lengths, _ in members), strict=True)
        parts = (
            f"{part[:-1]}{{{min(seen)},{max(seen)}}}" if part in (r"\p{L}+", r"\d+") else part
            for part, seen in zip(shape, lengths, strict=True)
        )
        patterns[f"^{''.join(shape)}$"] = {"count": sum(n for _, n in members), "regex": f"^{''.join(parts)}$"}
    return dict(sorted(patterns.items(), key=lambda item: -item[1]["count"])[:_PATTERNS])
