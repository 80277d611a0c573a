"""Measures and aggregators against Silk's published vectors and parameters, and against their own examples."""

import json
import math
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from sericin.kg.frames.columns import from_lists
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.operators.aggregator import AGGREGATORS
from sericin.kg.operators.measure import MEASURES
from sericin.kg.plugins.context import PluginContext
from tests.reference import SHARED, needs_shared

REGISTRIES = {"distancemeasure": MEASURES, "aggregator": AGGREGATORS}
CATALOGUE = SHARED / "silk" / "operators.json"
PUBLISHED = [
    each for each in (json.loads(CATALOGUE.read_text()) if CATALOGUE.exists() else []) if each["kind"] in REGISTRIES
]


def distance(metric, sources, targets, threshold=math.inf, **parameters):
    compared = (
        MEASURES[metric]
        .build(parameters, PluginContext())
        .compare(from_lists([sources]), from_lists([targets]), threshold)
    )
    return compared.distances(np.array([0]), np.array([0]), math.inf)[0]


def outcome(kind, plugin_id, parameters, inputs, weights=None):
    if kind == "distancemeasure":
        return distance(plugin_id, *inputs, **parameters)
    aggregator = AGGREGATORS[plugin_id].build(parameters, PluginContext())
    score = aggregator.combine(np.array(inputs, float)[:, None], np.array(weights or [1] * len(inputs), float))[0]
    return None if math.isnan(score) else score


@needs_shared
def test_all_published_operators_exist():
    declared = {(kind, plugin.id) for kind, registry in REGISTRIES.items() for plugin in registry}
    assert declared >= {(each["kind"], each["id"]) for each in PUBLISHED}


@needs_shared
@pytest.mark.parametrize("published", PUBLISHED, ids=lambda each: each["id"])
def test_parameters_are_the_published_ones(published):
    parameters = REGISTRIES[published["kind"]][published["id"]].parameters
    assert {each.id: each.default_text for each in parameters} == {
        each["id"]: each["default"] for each in published["parameters"]
    }


@needs_shared
@pytest.mark.parametrize(
    ("published", "vector"),
    [
        pytest.param(each, vector, id=f"{each['id']}-{at}")
        for each in PUBLISHED
        for at, vector in enumerate(each["examples"])
    ],
)
def test_published_vector(published, vector):
    found = outcome(published["kind"], published["id"], vector["parameters"], vector["inputs"], vector.get("weights"))
    assert found == (None if vector["output"] is None else pytest.approx(float(vector["output"]), abs=1e-4))


@pytest.mark.parametrize(
    ("kind", "plugin"),
    [pytest.param(kind, plugin, id=plugin.id) for kind, registry in REGISTRIES.items() for plugin in registry],
)
def test_declared_examples(kind, plugin):
    assert plugin.description
    assert plugin.examples
    found = [outcome(kind, plugin.id, example.parameters, example.inputs) for example in plugin.examples]
    assert found == pytest.approx([example.output for example in plugin.examples], abs=1e-4)


@pytest.mark.parametrize(
    ("metric", "source", "target", "parameters", "expected"),
    [
        ("constant", "a", "b", {"value": "0.5"}, 0.5),
        ("substring", "page", "Page", {}, 0),
        ("substringDistance", "-", "anything", {}, 1),
        ("levenshteinDistance", "😀", "a", {}, 2),
        ("levenshteinDistance", "😀", "😁", {}, 1),
        ("levenshteinDistance", "a\0b", "a\0c", {}, 1),
        ("jaro", "ab" * 300, "ab" * 300, {}, 0),
        ("lowerThan", "😀", "ﬁ", {}, 0),
        ("lowerThan", "9007199254740992", "9007199254740993", {"order": "Integer"}, 0),
        ("greaterThan", "many", "3", {"order": "Numerical"}, 1),
        ("num", "NaN", "NaN", {}, math.inf),
        ("date", "2020-02-30", "2020-03-01", {}, math.inf),
        ("date", "2020-03-01T23:00:00-05:00", "2020-03-03Z", {"requireMonthAndDay": "true"}, 2),
        ("date", "2020-03-05:00", "2020-03-01", {"requireMonthAndDay": "true"}, math.inf),
        ("wgs84", "51.5, -0.125", "POINT (-0.125 51.5)", {}, 0),
        ("wgs84", "90 0", "90 135", {}, 0),
        ("wgs84", "0 0", "0 180", {}, 20014.1239),
        ("wgs84", "51.5", "51.5", {}, math.inf),
        ("wgs84", "1 2 3", "1 2", {}, math.inf),
        ("insideNumericInterval", "c. 1900", "1,850-1,950", {}, 0),
        ("insideNumericInterval", "-3", "-5 to -1", {"separator": "to"}, 0),
        ("insideNumericInterval", "1900", "1900-", {}, 1),
        ("cjkReadingDistance", "祚", "胙", {}, 2),
        ("koreanPhonemeDistance", "강물", "강물소리", {}, 5),
        # A token that is in every value weighs nothing.
        ("tokenwiseDistance", "saint ann", "saint bob", {"useIncrementalIdfWeights": "true"}, 1),
        ("tokenwiseDistance", "Ann", "ann", {"ignoreCase": "false"}, 0.5),
    ],
)
def test_edge(metric, source, target, parameters, expected):
    assert distance(metric, [source], [target], **parameters) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    ("metric", "parameter", "value"),
    [
        ("qGrams", "q", "0"),
        ("numericEquality", "precision", "1"),
        ("constantDistance", "value", "-1"),
        ("softjaccard", "maxDistance", "-1"),
        ("startsWith", "maxLength", "-1"),
        ("substringDistance", "granularity", "three"),
        ("tokenwiseDistance", "orderingImpact", "2"),
        ("tokenwiseDistance", "metricName", "soundex"),
        ("wgs84", "unit", "mile"),
    ],
)
def test_a_bad_parameter_is_named(metric, parameter, value):
    with pytest.raises(InvalidInputError, match=f"'{metric}'.*'{parameter}'"):
        MEASURES[metric].build({parameter: value}, PluginContext())


def test_kernels_run_where_no_cache_can_be_written():
    # This locator serves only notebooks, which leaves none, as on a read-only system.
    environment = os.environ | {"NUMBA_CACHE_LOCATOR_CLASSES": "IPythonCacheLocator"}
    code = (
        "from tests.linking.samples import compare, links, named;"
        "print(links(compare('jaccard', 'x', 1), named('s', x=[['a', 'b']]), named('t', x=[['a']])))"
    )
    printed = subprocess.check_output(
        [sys.executable, "-c", code], env=environment, cwd=Path(__file__).parents[2], text=True
    )
    assert printed == "[('s0', 't0', 0.5)]\n"
