"""The server and its description have every route and activity of the specification."""

import csv
import re

import httpx2
import pytest
from lxml import html
from schemathesis.openapi import from_dict

from tests.contract.scenery import ORIGINAL
from tests.driver import ok
from tests.reference import SHARED, needs_shared
from tests.workflows.support import custom

ROUTES_TO_COME = {("GET", "/workflow/editor/{}/{}"), ("POST", "/scripts/projects/{}/tasks/{}/completions")}
ACTIVITIES_TO_COME = {
    "DeploySparkWorkflow",
    "ExecuteSparkOperator",
    "ExecuteSparkWorkflow",
    "GenerateSparkView",
    "SqlEndpointStatus",  # of a Spark SQL endpoint
    "ExecuteScript",
}
FREE_ANSWERS = {
    "get_description": "OpenAPI has a schema of its own",
    "get_activity_value": "each activity has its own kind of value",
}


def table(name):
    with (SHARED / "api" / name).open(newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def unnamed(path):
    return re.sub(r"\{\w+\}", "{}", path)


def operations(description):
    return [
        (method.upper(), path, each) for path, item in description["paths"].items() for method, each in item.items()
    ]


@needs_shared
def test_the_description_has_every_route_of_the_specification(description):
    described = {(method, unnamed(path)) for method, path, _ in operations(description)}
    assert {(row["method"], unnamed(row["path"])) for row in table("routes.tsv")} - described == ROUTES_TO_COME


@needs_shared
@pytest.mark.parametrize("prefix", ["", "/dataintegration"])
def test_the_server_has_every_route_of_the_specification(server, prefix):
    """A method that no route takes is answered with the methods that the address does take, and has no effect."""

    def is_served(method, path):
        response = server.http.request("TRACE", prefix + path.replace("{}", "x"))
        return method in response.headers.get("Allow", "").split(", ")

    wanted = {(row["method"], unnamed(row["path"])) for row in table("routes.tsv")}
    assert {route for route in wanted if not is_served(*route)} == ROUTES_TO_COME


@needs_shared
def test_every_activity_of_the_specification_is_offered_with_its_parameters(project):
    custom(project, "timer", "Scheduler", task="flow", enabled=False)
    custom(project, "call", "eccencaRestOperator", url="http://localhost/")
    tasks = {
        "Dataset": "gardenTable",
        "TransformSpecification": "mapGarden",
        "LinkSpecification": "linkPlants",
        "Workflow": "flow",
        "WorkflowExecution": "flow",
        "Scheduler": "timer",
        "Custom": "call",
    }
    missing = set()
    for row in table("activities.tsv"):
        owner = project.path + ("" if row["task_type"] == "Project" else f"/tasks/{tasks.get(row['task_type'])}")
        response = project.http.get(f"{owner}/activities/{row['id']}/config")
        if response.status_code == 404:
            missing.add(row["id"])
        else:
            assert set(re.findall(r"(\w+):", row["parameters"])) <= ok(response).json().keys(), row["id"]
    assert missing == ACTIVITIES_TO_COME


def test_the_description_is_valid_and_its_names_suit_a_code_generator(description):
    from_dict(description).validate()
    ids = [each["operationId"] for *_, each in operations(description)]
    assert len(set(ids)) == len(ids)
    # Where two types have one name, pydantic puts their modules in front.
    assert [name for name in description["components"]["schemas"] if name.startswith("sericin")] == []


def test_every_operation_has_a_summary_and_typed_answers(description):
    def is_vague(schema):
        inner = schema.get("items", schema.get("additionalProperties"))
        return not schema or inner is True or (isinstance(inner, dict) and is_vague(inner))

    faults = []
    for method, path, operation in operations(description):
        answers = [each for status, each in operation["responses"].items() if status.isdigit()]
        schemas = [content["schema"] for each in answers for content in each.get("content", {}).values()]
        if not operation["summary"].endswith("."):
            faults.append(f"{method} {path} has no summary")
        if method == "GET" and not schemas:
            faults.append(f"{method} {path} does not tell what it gives")
        if any(map(is_vague, schemas)) and not operation["operationId"].startswith(tuple(FREE_ANSWERS)):
            faults.append(f"{method} {path} has an answer of any type")
    assert faults == []


def test_the_page_shows_every_operation_and_asks_no_other_server(server, description):
    response = ok(server.http.get("/api"))
    page = html.fromstring(response.text)
    shown = {tuple(each.text for each in summary[:2]) for summary in page.iter("summary")}
    assert shown == {(method, path) for method, path, _ in operations(description)}
    anchors = {f"#{each}" for each in page.xpath("//@id")}
    assert {link for _, _, link, _ in page.iterlinks()} - anchors == {"openapi.json"}
    assert response.headers["Content-Security-Policy"].startswith("default-src 'none'")


def test_just_the_operations_described_as_open_need_no_token(server, description):
    with httpx2.Client(base_url=server.url) as stranger:
        for method, path, operation in operations(description):
            if method == "GET" and "{key}" not in path:
                status = stranger.get(unnamed(path).replace("{}", ORIGINAL)).status_code
                assert (status != 401) == (operation.get("security") == []), path
