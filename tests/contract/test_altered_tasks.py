"""Generated tasks are seldom whole enough to be stored. These are real ones with one value changed, and then used."""

import os
import random

import pytest

from tests.driver import JSON, ok

CHANGES = 3 * int(os.environ.get("SERICIN_TEST_REQUESTS", "8"))
ODD_VALUES = [
    *(None, True, 0, -1, 0.5, 10**30, 1e308, [], {}, [""], [None], {"": ""}),
    *("", " ", "0", "-1", "NaN", "\0", "é/\n", "<", "{", "{}", "[", "\\", "*", "a b", "ex:", "no:prefix", "x" * 300),
    *("../x", "{{x}}", "root", "species", "gardenTable", "mapGarden", "linkPlants", "flow", "dump", "harvest"),
]
USES = {
    "gardenTable": ["GET {project}/datasets/gardenTable/types", "POST {transform}/peak/species"],
    "dump": ["POST {project}/tasks/mapGarden/activities/ExecuteTransform/startBlocking"],
    "mapGarden": [
        "GET {transform}/rule/root/evaluated",
        "GET {transform}/shapes",
        "POST {task}/activities/ExecuteTransform/startBlocking",
    ],
    "linkPlants": ["GET {linking}/referenceLinksEvaluated", "POST {task}/activities/EvaluateLinking/startBlocking"],
    "flow": ["GET /api/workflow/info/{id}/flow", "POST {task}/activities/ExecuteLocalWorkflow/startBlocking"],
}


def places(value):
    """Each container in a document, with each of its keys."""
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


@pytest.mark.parametrize("task_id", USES)
def test_an_altered_task_is_refused_or_used_without_a_500(project, task_id):
    http, path, chance = project.http, f"{project.path}/tasks/{task_id}", random.Random(CHANGES)
    addresses = {"id": project.id, "project": project.path, "task": path}
    addresses |= {
        "transform": f"/transform/tasks/{project.id}/mapGarden",
        "linking": f"/linking/tasks/{project.id}/{task_id}",
    }
    original = ok(http.get(path, headers=JSON))
    faults, stored = [], 0
    for _ in range(CHANGES):
        data = original.json()["data"]
        data = {
            name: data[name] for name in ("taskType", "type", "parameters", "templates", "uriProperty") if name in data
        }
        container, key = chance.choice(list(places(data)))
        container[key] = chance.choice(ODD_VALUES)
        responses = [http.put(path, json={"data": data})]
        if responses[0].is_success:
            stored += 1
            uses = ["GET {task}/metadata", "GET {project}/export/xmlZip", *USES[task_id]]
            responses += (http.request(*each.format(**addresses).split()) for each in uses)
        faults += (f"{each.url.path} with {key}={container[key]!r}" for each in responses if each.status_code == 500)
    assert faults == []
    assert 0 < stored < CHANGES
