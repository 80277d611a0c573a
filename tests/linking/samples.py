"""Random values and rules, drawn so that many pairs lie close to a threshold, and a short way to run a rule."""

from dataclasses import dataclass

import polars as pl

from sericin.kg.frames.columns import from_lists
from sericin.kg.frames.entities import LINKS, Entities
from sericin.kg.linking.engine import compile_rule, find_links
from sericin.kg.model.inputs import PathInput
from sericin.kg.model.linkage import Aggregation, Comparison, LinkageRule
from sericin.kg.model.paths import Forward
from sericin.kg.plugins.context import PluginContext


def mistyped(rng, stems, alphabet):
    letters = list(rng.choice(stems))
    for _ in range(rng.choice([0, 0, 1, 1, 2, 3])):
        at = rng.randint(0, len(letters))
        letters[at : at + rng.randint(0, 1)] = rng.choices(alphabet, k=rng.randint(0, 1))
    return "".join(letters)


def place(rng):
    latitude = min(90, rng.choice([0, 51.5, 89.98, -90]) + rng.randint(0, 9) / 200)
    longitude = rng.choice([0, 179.97, -180]) + rng.randint(0, 6) / 200
    return rng.choice([f"{latitude:.3f} {longitude:.3f}", f"POINT({longitude:.3f} {latitude:.3f})"])


STEMS = ["", "ab", "bead", "Gabled", "old dogleg", "a bald eagle dabbled", "😀bell-ﬁ", "éloge", "ababababab"]
VALUES = {
    "name": lambda rng: mistyped(rng, STEMS, "abdeglÉ 😀"),
    "phrase": lambda rng: mistyped(
        rng, ["the old mill", "Mill, old", "old hill road 7", "road of the mill", "7"], "ilo "
    ),
    "token": lambda rng: rng.choice(["ant", "ants", "bee", "beet", "cod", "doe", "eel", "fly", "gnu"]),
    "vector": lambda rng: ";".join(f"{rng.choice('abcde')} {rng.randint(-1, 6) / 8}" for _ in range(rng.randint(0, 4))),
    "number": lambda rng: rng.choice(
        [str(rng.randint(-9, 30)), str(rng.randint(-9, 30) / 10), rng.choice(["x", "Infinity", "1e300", "😀", "ﬁ"])]
    ),
    "day": lambda rng: rng.choice(
        [f"1969-12-{rng.randint(20, 33)}", f"1970-01-{rng.randint(1, 12):02}", "1970", "1970-01"]
    ),
    "moment": lambda rng: (
        f"2020-03-01T0{rng.randint(1, 2)}:00:{rng.randint(50, 61)}{rng.choice(['', 'Z', '+01:00', '.9Z'])}"
    ),
    "quantity": lambda rng: (
        f"{rng.choice([0, 1, 2, 59, 60, 61, 999, 1000])} {rng.choice(['m', 'km', 's', 'min', '?'])}"
    ),
    "interval": lambda rng: rng.choice(["-", " - "]).join(
        str(rng.randint(-9, 40) / 2) for _ in range(rng.choice([1, 1, 2, 2, 3]))
    ),
    "place": lambda rng: place(rng) if rng.random() < 0.9 else "nowhere",
    "hangul": lambda rng: mistyped(rng, ["한국어", "바다", "서울 사람", "강"], "한하바파도강간a"),
    "han": lambda rng: mistyped(rng, ["山川", "国家", "國家 主義", "祚"], "山國国祚胙主a"),
}


@dataclass
class Usage:
    kind: str
    thresholds: list
    parameters: tuple = ({},)


SHARES, BOOLEAN, COUNTS = [0, 0.1, 0.2, 1 / 3, 0.5, 0.7, 1], [0, 0, 0, 0.5, 1], [0, 1, 2, 2.5, 3, 6]
ORDERS = (
    {},
    {"orEqual": "true"},
    {"reverse": "true"},
    *({"order": x} for x in ["Alphabetical", "Numerical", "Integer"]),
)
TOKENWISE = (
    {},
    {"metricName": "jaro", "orderingImpact": "0.5", "stopwords": "the,of"},
    {"metricName": "jaroWinkler", "matchThreshold": "0.8", "adjustByTokenLength": "true"},
)
USAGES = {
    "equality": Usage("token", BOOLEAN),
    "inequality": Usage("token", BOOLEAN),
    "relaxedEquality": Usage("name", BOOLEAN),
    "constantDistance": Usage("token", SHARES, ({}, {"value": "0.2"}, {"value": "0"})),
    "levenshteinDistance": Usage("name", COUNTS),
    "levenshtein": Usage("name", SHARES),
    "jaro": Usage("name", SHARES),
    "jaroWinkler": Usage("name", SHARES),
    "qGrams": Usage("name", SHARES, ({}, {"q": "1"}, {"q": "5"})),
    "substringDistance": Usage("name", SHARES, ({}, {"granularity": "1"})),
    "tokenwiseDistance": Usage("phrase", [0.15, 0.37, 0.71], TOKENWISE),
    "jaccard": Usage("token", SHARES),
    "dice": Usage("token", SHARES),
    "softjaccard": Usage("token", SHARES, ({}, {"maxDistance": "2"})),
    "cosine": Usage("vector", [0.5, 0.75, 0.875, 1]),
    "num": Usage("number", [0, 0.1, 0.3, 2]),
    "numericEquality": Usage("number", BOOLEAN, ({}, {"precision": "0.1"})),
    "date": Usage("day", COUNTS),
    "dateTime": Usage("moment", COUNTS),
    "PhysicalQuantitiesDistance": Usage("quantity", COUNTS),
    "lowerThan": Usage("number", BOOLEAN, ORDERS),
    "greaterThan": Usage("number", BOOLEAN, ORDERS),
    "insideNumericInterval": Usage("interval", BOOLEAN),
    "wgs84": Usage("place", [0.3, 1, 2.5, 6000, 15000]),
    "startsWith": Usage("name", BOOLEAN, ({}, {"reverse": "true"}, {"minLength": "0", "maxLength": "3"})),
    "isSubstring": Usage("name", BOOLEAN, ({}, {"reverse": "true"})),
    "koreanTranslitDistance": Usage("name", COUNTS),
    "koreanPhonemeDistance": Usage("hangul", [0, 1, 3, 4, 7]),
    "cjkReadingDistance": Usage("han", COUNTS),
}


def random_column(rng, kind, height):
    most = rng.choice([1, 7 if kind == "token" else 2])
    return [[VALUES[kind](rng) for _ in range(rng.randint(rng.random() > 0.2, most))] for _ in range(height)]


def compare(metric, path, threshold=0.0, *, weight=1, indexing=True, **parameters):
    side = PathInput(id=path, path=(Forward(path),))
    return Comparison(
        id=f"{metric}-{path}",
        metric=metric,
        source=side,
        target=side,
        threshold=threshold,
        weight=weight,
        indexing=indexing,
        parameters=parameters,
    )


def combine(aggregator, *inputs, weight=1, **parameters):
    return Aggregation(id=aggregator, aggregator=aggregator, inputs=inputs, weight=weight, parameters=parameters)


def random_operator(rng, metrics, depth):
    weight = rng.choice([1, 1, 2, 7])
    if not depth:
        usage = USAGES[metric := rng.choice(metrics)]
        threshold, indexing = rng.choice(usage.thresholds), rng.random() < 0.8
        return compare(metric, usage.kind, threshold, weight=weight, indexing=indexing, **rng.choice(usage.parameters))
    of_one = ["negate", "scale", "handleMissingValues", "handleMissingValues"]
    aggregator = rng.choice(
        [*["min", "average"] * 4, "max", "max", "geometricMean", "quadraticMean", "firstNonEmpty", *of_one]
    )
    count = 1 if aggregator in of_one else rng.choice([0, 1, *[2, 3] * 6])
    inputs = [random_operator(rng, metrics, rng.randrange(depth)) for _ in range(count)]
    factor, default = rng.choice(["-1", "0", "0.5", "0.5", "3"]), rng.choice(["-2", "-1", "-0.5", "0", "1"])
    return combine(aggregator, *inputs, weight=weight, factor=factor, defaultValue=default)


def in_batches(entities, shape, size=25):
    """From dictionaries with a `uri` and, for each path, a list of values."""
    for start in range(0, len(entities), size):
        batch = entities[start : start + size]
        columns = [from_lists([each[path[0].name] for each in batch]) for path in shape.paths]
        yield Entities(pl.Series([each["uri"] for each in batch]), columns)


def named(prefix, **columns):
    rows = enumerate(zip(*columns.values(), strict=True))
    return [{"uri": f"{prefix}{row}", **dict(zip(columns, values, strict=True))} for row, values in rows]


def compiled(rule):
    return compile_rule(rule if isinstance(rule, LinkageRule) else LinkageRule(operator=rule), PluginContext())


def links(rule, sources, targets, *, batch=25, **options):
    rule = compiled(rule)
    sides = in_batches(sources, rule.source_shape, batch), in_batches(targets, rule.target_shape, batch)
    frames = find_links(rule, *sides, **{"progress": lambda *_: None, "warn": lambda _: None} | options)
    return pl.concat([LINKS.to_frame(), *frames]).rows()
