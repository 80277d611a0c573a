"""The main error of most routes: their path names something that does not exist."""

import pytest

from tests.contract.scenery import OFFER, ORIGINAL, PLANT, ROUTES, VOCABULARY, label, real_parameters
from tests.driver import compare, direct

NAMED = ("project", "task", "rule", "activity", "format", "run", "execution", "projectImportId", "pluginId", "cluster")
# Routes that create what their path names, or that need not find it.
WITHOUT_ERROR = {
    "project": {"create_project", "import_project"},
    "projectImportId": {"discard_import"},
    "task": {
        *(f"{verb}_{kind}" for verb in ("put", "delete") for kind in ("task", "dataset", "transform", "linking")),
        *("put_workflow", "delete_workflow"),
    },
}
_RULE = direct("species", "schema:name")
_LINKAGE = {"operator": compare("equality", "schema:name", "schema:name")}
# Just enough for a request to be well-formed, so that the name is its only fault.
BODIES = {
    "copy_task": {"targetProject": ORIGINAL},
    "reorder_rules": ["familyName"],
    "get_value_coverage": {"dataSourcePath": "species"},
    "generate_rules": {"correspondences": []},
    "discover_endpoint": {"baseUrl": "http://localhost/oai"},
    "preview_collector": {"parameters": {}},
    "add_built_in_mapping": {"mapping": "oai_dc"},
    "split_cluster": {"records": [PLANT]},
    "merge_clusters": {"clusters": ["a", "b"]},
    "set_labels": {"source": PLANT, "target": OFFER, "label": "match"},
    "generate": {"workflowId": "merge", "startTask": "mapGarden", "selectedTasks": [], "outputDatasetId": "dump"},
    "clone_labelled_project": {"metaData": {"label": "Copy"}},
    "clone_labelled_task": {"metaData": {"label": "Copy"}},
    "put_prefix": "https://example.org/",
    "put_linkage_rule": _LINKAGE,
    "evaluate_linkage_rule": _LINKAGE,
    **dict.fromkeys(("append_rule", "put_rules", "evaluate_posted_rule", "peek_at_child_rule"), _RULE),
}
QUERY = {
    "source": PLANT,
    "target": OFFER,
    "linkType": "positive",
    "sourceProject": ORIGINAL,
    "sourceTask": "mapGarden",
    "sourceRule": "species",
    "uri": f"{VOCABULARY}Plant",
    "classUri": f"{VOCABULARY}Plant",
}


def cases():
    return [
        pytest.param(route, name, id=f"{label(route)} {name}")
        for route in ROUTES
        for name in route.param_convertors
        if name in NAMED and route.name not in WITHOUT_ERROR.get(name, ())
    ]


@pytest.mark.parametrize(("route", "name"), cases())
def test_an_unknown_name_gets_404_and_is_named(server, route, name):
    names = dict.fromkeys(route.param_convertors, "x") | real_parameters(route, ORIGINAL) | {name: "nowhere"}
    query = {each.name: QUERY.get(each.name, "x") for each in route.operation.parameters if each.required}
    body = None if route.method == "GET" else BODIES.get(route.name, {})
    response = server.http.request(route.method, route.path_format.format(**names), params=query, json=body)
    assert (response.status_code, "nowhere" in response.json()["detail"]) == (404, True), response.text
