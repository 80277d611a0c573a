"""The comparisons that a learned rule can be made of, and the rule that weights make of them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sericin.kg.frames.parallel import map_in_order
from sericin.kg.linking.deciding import unpacked
from sericin.kg.linking.learning.fields import Field, is_numeric, likeness_of
from sericin.kg.linking.learning.regression import KNOTS, Design, curves, design
from sericin.kg.linking.tables import Paths, Tables
from sericin.kg.model.inputs import Input, PathInput, TransformInput
from sericin.kg.model.linkage import Aggregation, Comparison
from sericin.kg.model.names import unused_identifier
from sericin.kg.model.paths import format_path
from sericin.kg.operators.measuring.ragged import Floats, Ints
from sericin.kg.operators.measuring.wordings import likenesses

_SHORT_TEXT = 60  # characters on average
_LEAST_EVIDENCE = 0.02  # a comparison that never adds or takes more log odds is left out of the rule


@dataclass(frozen=True, slots=True)
class Feature:
    id: str
    field: Field
    metric: str
    of_record: bool = False


def features_of(tables: Tables, fields: Sequence[Field], record: tuple[Paths, Paths] | None) -> list[Feature]:
    found: list[Feature] = []
    names: list[str] = []
    for field in fields:
        last_step = re.split(r"[/#:]", format_path(field.source[0][-1:]))[-1]
        names.append(unused_identifier(last_step, [*names, "record"], "field"))
        found += [Feature(f"{names[-1]}_{metric}", field, metric) for metric in _metrics(tables, field)]
    if record and all((each.source, each.target) != record for each in fields):
        whole = Field(*record, repeats=True)
        metrics = ["gramCosine", "wordCosine", "gramContainment", "sharedCode", "codeConflict"]
        found += [Feature(f"record_{metric}", whole, metric, of_record=True) for metric in metrics]
    return found


def _metrics(tables: Tables, field: Field) -> list[str]:
    pair = tables.pair(field.source, field.target)
    samples = pair.source.sample, pair.target.sample

    def shares(pattern: str) -> list[float]:
        return [float(each.texts.str.contains(pattern).to_numpy().mean()) for each in samples]

    short = min(each.units.mean_count for each in samples) <= _SHORT_TEXT
    numeric, wordy = is_numeric(pair.source) and is_numeric(pair.target), max(shares(" ")) > 0.3
    coded = wordy and min(shares(r"\d")) > 0.05
    suits = {
        "typos": short,
        "gramCosine": True,
        "sharedRarity": True,
        "numberRatio": numeric,
        "abbreviations": short and not numeric,
        "wordCosine": wordy,
        "gramContainment": wordy,
        "sharedCode": coded,
        "codeConflict": coded,
    }
    return [metric for metric, suitable in suits.items() if suitable]


def cheap_choices(features: Sequence[Feature]) -> Iterator[NDArray[np.bool]]:
    """Ever more of the features, from the first one of each field on."""
    firsts = {each.field: each for each in reversed(features)}
    own = np.array([not each.field.repeats for each in features])
    kept = own & np.array([firsts[each.field] is each for each in features])
    for more in ((), ("sharedRarity",), ("gramCosine", "abbreviations", "numberRatio")):
        kept = kept | own & np.array([each.metric in more for each in features])
        yield kept
    yield np.array([not each.of_record for each in features])


def measured(tables: Tables, features: Sequence[Feature], pairs: Ints) -> Design:
    sources, targets = unpacked(pairs)

    def of_field(field: Field) -> list[Floats]:
        texts = tables.pair(field.source, field.target)
        return [
            likenesses(texts, likeness_of(each.metric), sources, targets) for each in features if each.field == field
        ]

    fields = dict.fromkeys(each.field for each in features)
    return design([row for rows in map_in_order(of_field, fields) for row in rows])


def operator_of(
    features: Sequence[Feature], weights: Floats, usual: Floats, threshold: float, kept: set[str]
) -> Aggregation:
    """Each curve is shifted to be 0 at the `usual` row of the design, so that it tells of evidence for and against."""
    prior, inputs = float(weights @ usual), []
    levels = (weights * usual)[:-1].reshape(len(features), -1).sum(axis=1)
    for feature, curve, level in zip(features, curves(weights), levels, strict=True):
        if max(curve.at_knots[-1], abs(curve.missing)) < _LEAST_EVIDENCE and feature.id not in kept:
            continue
        points = ", ".join(
            f"{knot:g}:{_rounded(odds - level)}" for knot, odds in zip(KNOTS, curve.at_knots, strict=True)
        )
        source, target = (
            _input(feature.field.source, f"{feature.id}_source"),
            _input(feature.field.target, f"{feature.id}_target"),
        )
        comparison = Comparison(id=feature.id, metric=feature.metric, source=source, target=target, threshold=1.0)
        parameters = {"points": points, "missing": _rounded(curve.missing - level)}
        inputs.append(
            Aggregation(id=f"{feature.id}_evidence", aggregator="evidence", inputs=(comparison,), parameters=parameters)
        )
    parameters = {"prior": _rounded(prior), "threshold": _rounded(threshold)}
    return Aggregation(id="match", aggregator="probability", inputs=tuple(inputs), parameters=parameters)


def _rounded(number: float) -> str:
    return f"{np.round(number, 2) + 0.0:g}"


def _input(paths: Paths, operator_id: str) -> Input:
    if len(paths) == 1:
        return PathInput(id=operator_id, path=paths[0])
    inputs = tuple(PathInput(id=f"{operator_id}{number}", path=path) for number, path in enumerate(paths, 1))
    return TransformInput(id=operator_id, function="merge", inputs=inputs)
