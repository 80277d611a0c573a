"""Schemathesis makes requests from the description, valid and invalid. None may get a 500 or an undescribed answer.

For a longer hunt, set SERICIN_TEST_REQUESTS to the number of requests per route.
"""

import os

import pytest
import requests
import schemathesis
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st
from schemathesis.specs.openapi import checks

from tests.contract.scenery import OFFER, PLANT, ROUTES, VOCABULARY, label, real_parameters

REQUESTS = int(os.environ.get("SERICIN_TEST_REQUESTS", "8"))
CHECKS = [
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_headers_conformance,
    checks.response_schema_conformance,
]
_TASKS = ("gardenTable", "mapGarden", "gardenGraph", "linkPlants", "flow")
_PATHS = ("species", "height_cm", "", "schema:name", "family/name")
_GRAPHS = ("https://example.org/graph/scratch",)


def real_values(project_id):
    """By the names of fields and parameters, values that get a request past the first look-up."""
    by_names = {
        "project projectId projectName appId sourceProject targetProject": (project_id,),
        "task taskId inputId output datasetId dataset datasetTask outputDatasetId": _TASKS,
        "sourceTask targetTask startTask transformTaskName transformTaskId": ("mapGarden", "mapShop"),
        "scenario scenarioName": ("flow",),
        "sourceRule ruleId afterRuleId": ("familyName", "species", "root"),
        "sourcePath dataSourcePath objectPath keyPath": _PATHS,
        "path file resourceId": ("garden.csv", *_PATHS),
        "uri iri classUri typeUri propertyUri": (f"{VOCABULARY}Plant", f"{VOCABULARY}species", PLANT, ""),
        "vocabulary": (VOCABULARY,),
        "graph contextGraph shapes": _GRAPHS,
        "source record": (PLANT, *_TASKS),
        "target": (OFFER, *_TASKS),
        "type pluginId": ("csv", "json", "file", "inMemory", "DistinctBy"),
        "function": ("lowerCase", "concat", "constant", "tokenize"),
        "metric": ("equality", "levenshteinDistance", "num"),
        "aggregator": ("min", "average"),
        "nodeType": ("StringValueType", "IntegerValueType", "UriValueType", "LanguageValueType"),
        "pattern": ("https://example.org/{id}",),
        "query": ("SELECT * { ?s ?p ?o } LIMIT 1", "ASK {}", "CONSTRUCT WHERE { ?s ?p ?o } LIMIT 1"),
        "update": ("INSERT DATA { GRAPH <urn:x:scratch> { <urn:s> <urn:p> 1 } }",),
        "id newTask newProject": ("fresh", "other"),
    }
    return {name: values for names, values in by_names.items() for name in names.split()}


_TAGS = {"root", "object", "direct", "complex", "complexUri", "uri", "type", "pathInput", "transformInput"}
_TAGS |= {"Comparison", "Aggregation"}


def made_real(value, known, random, name=None):
    match value:
        case dict():
            return {key: made_real(each, known, random, key) for key, each in value.items()}
        case list():
            return [made_real(each, known, random, name) for each in value]
        case str() if name in known and value not in _TAGS and random.random() < 0.9:
            return random.choice(known[name])
    return value


@pytest.fixture(scope="module")
def schema(server, description):
    loaded = schemathesis.openapi.from_dict(description)
    loaded.config.update(base_url=server.url)
    loaded.config.generation.update(with_security_parameters=False)
    return loaded


@pytest.fixture(scope="module")
def session(server):
    with requests.Session() as client:
        client.trust_env = False
        client.headers["Authorization"] = f"Bearer {server.token}"
        yield client


def test_the_server_of_these_tests_finds_no_host(project):
    response = project.http.put(f"{project.path}/resources/x", data={"resource-url": "http://localhost/x"})
    assert "was not found" in response.json()["detail"]


@pytest.mark.parametrize("route", ROUTES, ids=label)
def test_generated_requests_get_described_answers(route, schema, session, project):
    operation = schema[route.path_format][route.method]
    known, in_path = real_values(project.id), real_parameters(route, project.id)
    valid = operation.as_strategy(path_parameters=in_path or None)
    invalid = operation.as_strategy(schemathesis.GenerationMode.NEGATIVE, path_parameters=in_path or None)
    offered = ["*/*", *route.operation.answers]
    has_input = route.operation.parameters or route.operation.requests or route.operation.reads

    @seed(REQUESTS)
    @settings(
        max_examples=REQUESTS if has_input else 2,
        database=None,
        deadline=None,
        phases=[Phase.generate],  # a request changes the server, so it cannot be replayed to shrink it
        suppress_health_check=list(HealthCheck),
    )
    @given(valid | invalid if has_input else valid, st.randoms(use_true_random=True))
    def send(case, random):
        case.query, case.body = made_real(case.query, known, random), made_real(case.body, known, random)
        if random.random() < 0.9:
            case.headers.clear()  # a generated If-Match never holds
        accept = {"Accept": random.choice(offered)}
        exchanges.append((case, case.call(session=session, headers=accept, allow_redirects=False, timeout=120)))

    exchanges = []
    send()
    for case, response in exchanges:
        assert response.status_code != 500 or _is_specified(response), f"{response.text}\n{case.as_curl_command()}"
        case.validate_response(response, checks=CHECKS)


def _is_specified(response):
    """The specification has a 500 for a property that a generated workflow cannot select."""
    return "has no output property" in response.text
