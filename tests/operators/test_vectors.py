"""Every transformer against its published description and vectors, and against its own examples."""

import json

import pytest

from sericin.kg.operators.transformer import TRANSFORMERS
from tests.operators.running import transform
from tests.reference import SHARED, needs_shared

CATALOGUE = SHARED / "silk" / "operators.json"
PUBLISHED = [
    plugin
    for plugin in (json.loads(CATALOGUE.read_text(encoding="utf-8")) if CATALOGUE.exists() else [])
    if plugin["kind"] == "transformer" and plugin["backend"] == "native"
]
VECTORS = [
    pytest.param(plugin["id"], vector, id=f"{plugin['id']}-{number}")
    for plugin in PUBLISHED
    for number, vector in enumerate(plugin.get("examples", []), 1)
]
EXAMPLES = [
    pytest.param(plugin.id, example, id=f"{plugin.id}-{number}")
    for plugin in TRANSFORMERS
    for number, example in enumerate(plugin.examples, 1)
]

# The vectors of its transformer leave it out, and presume English stop words.
OPTIONAL_HERE = {"stopWordList"}

# Silk's harness takes an error for an empty result, and a vector of each of these relies on that.
REFUSING_FOR_EMPTY = {"aggregateNumbers", "numOperation"}

# Silk reads the address of the geocoder, and its key, from the server's configuration.
GEOCODERS = ("RetrieveCoordinates", "RetrieveLatitude", "RetrieveLongitude")
ADDED_PARAMETERS = dict.fromkeys(GEOCODERS, frozenset(["url", "apiKey", "apiKeyParameter", "pauseTime"]))

WITHOUT_EXAMPLE = dict.fromkeys(GEOCODERS, "needs a service") | {
    "currentDate": "changes every day",
    "Excel_RAND": "is random",
    "datasetParameter": "needs a project",
    "excelMap": "needs a file",
    "fileHash": "needs a file",
    "inputFileAttributes": "needs a file",
    "inputTaskAttributes": "needs a project",
    "readParameter": "needs a file",
    "reconcile": "needs a vocabulary",
}


@needs_shared
def test_the_catalogue_is_read():
    assert len(PUBLISHED) > 200
    assert len(VECTORS) > 200


@needs_shared
@pytest.mark.parametrize(("plugin_id", "vector"), VECTORS)
def test_published_vector(plugin_id, vector):
    assert TRANSFORMERS[plugin_id].id == plugin_id  # or an unknown id would pass for the expected error
    expected = vector.get("output", ValueError)
    accepted = [expected, ValueError] if expected == [] and plugin_id in REFUSING_FOR_EMPTY else [expected]
    assert transform(plugin_id, vector["inputs"], vector["parameters"]) in accepted


@needs_shared
@pytest.mark.parametrize("published", PUBLISHED, ids=lambda plugin: plugin["id"])
def test_published_parameters(published):
    plugin = TRANSFORMERS[published["id"]]
    declared = {parameter.id: parameter for parameter in plugin.parameters}
    assert plugin.category == published["category"]
    assert declared.keys() - ADDED_PARAMETERS.get(plugin.id, ()) == {each["id"] for each in published["parameters"]}
    for expected in published["parameters"]:
        parameter = declared[expected["id"]]
        assert parameter.required == (expected.get("required", False) and parameter.id not in OPTIONAL_HERE), (
            parameter.id
        )
        assert parameter.default_text == (expected.get("default") or ""), parameter.id
        assert set(expected.get("enum") or ()) <= set(parameter.choices), parameter.id


@pytest.mark.parametrize(("plugin_id", "example"), EXAMPLES)
def test_declared_example(plugin_id, example):
    assert transform(plugin_id, example.inputs, example.parameters) == example.output


def test_every_transformer_has_an_example():
    assert {plugin.id for plugin in TRANSFORMERS if not plugin.examples} == set(WITHOUT_EXAMPLE)
