"""Silk's own project exports give the results that their README states."""

import io
import re
import zipfile

import pytest

from tests.driver import JSON, Project, Server, apply, complex_rule, ok, triples
from tests.reference import SHARED, needs_shared

pytestmark = needs_shared
EXPORTS = SHARED / "silk/projects"
LINK_COUNTS = {
    "movies-example": {"movies": 110},
    "reverse-matching": {"prefixLinking": 1, "prefixLinkingReverse": 3},
    "boolean-filters": {
        "AndWithFilterAndPathComparison": 2,
        "AndFilterIntersect": 4,
        "OrFilterUnion": 12,
        "OrFilterUnionWithAndPathComparison": 12,
        "OrFilterUnionWithPathComparison": 16,
        "ComplexBooleanExpression1": 4,
        "ComplexBooleanExpression2": 9,
        "OrWithFilterFromBothSources": 12,
        "numericLinkingExact": 1,
        "numericLinkingLoose": 4,
    },
}
BROKEN = {
    "broken-reference": {"transform-with-unknown-input"},
    "broken-task-xml": {"testCsv", "rest"},
    "docs-kafka": {"Readrecords1_2c77504d96c5ea76", "Readrecords2_30f93045218dfa62", "DemoWf2_85839c47f54be13f"},
}


def load(project, name):
    content = (EXPORTS / f"{name}.zip").read_bytes()
    return ok(project.http.post(f"{project.path}/import/xmlZip", files={"file": (f"{name}.zip", content)})).json()


def described_archives():
    """Each project's tasks by kind, as the README lists them."""
    text = (EXPORTS / "README.md").read_text() if EXPORTS.is_dir() else ""
    for name, listed in re.findall(r"### (\S+)\.zip\n.*\n- Tasks: (.*)", text):
        groups = (group.split(" ", 1) for group in listed.split("; "))
        yield pytest.param(name, {kind: sorted(re.findall("`(.*?)`", ids)) for kind, ids in groups}, id=name)


@pytest.mark.parametrize(("name", "tasks"), list(described_archives()))
def test_an_export_imports_and_survives_each_format(server, project, name, tasks):
    def state(each):
        ids = [task for listed in server.http.get(each.path).json()["tasks"].values() for task in listed]
        documents = {task: server.http.get(f"{each.path}/tasks/{task}").json() for task in ids}
        return {task: (document["metadata"], document["data"]) for task, document in documents.items()}

    failed = {each["taskId"] for each in load(project, name)["failedTasks"]}
    found = server.http.get(project.path).json()["tasks"]
    assert all(set(ids) <= set(found[kind]) for kind, ids in tasks.items())
    assert failed == BROKEN.get(name, set())
    for format_ in ("xmlZipWithoutResources", "rdfTurtle"):
        copy = Project(server, f"{project.id}-{format_}")
        export = ok(server.http.get(f"{project.path}/export/{format_}")).content
        ok(server.http.post(f"{copy.path}/import/{format_}", content=export))
        assert state(copy) == state(project)


@pytest.mark.parametrize("name", LINK_COUNTS)
def test_link_counts(project, name):
    load(project, name)
    assert {task: project.run(task)["entityCount"] for task in LINK_COUNTS[name]} == LINK_COUNTS[name]


def test_the_movies_give_exactly_their_links(project):
    load(project, "movies-workflow")
    expected = triples(project.file("output.nt"))
    project.upload("output.nt", "")
    ok(project.http.put(f"/linking/tasks/{project.id}/movies", params={"output": "output"}))
    assert "more than one statement" in " ".join(project.run("movies")["warnings"])
    assert triples(project.file("output.nt")) == expected
    assert len(expected) == 110
    score = ok(project.http.get(f"/linking/tasks/{project.id}/movies/referenceLinksEvaluated")).json()[
        "evaluationScore"
    ]
    assert (score["truePositives"], score["trueNegatives"], score["fMeasure"]) == (110, 101, 1)


def test_a_workspace_export_replaces_all_projects(tmp_path):
    with Server(tmp_path) as server:
        server.project("old")
        ok(server.http.post("/workspace/import/xmlZip", content=(EXPORTS / "movies-workspace.zip").read_bytes()))
        ok(
            server.http.post(
                "/workspace/import/xmlZip", content=ok(server.http.get("/workspace/export/xmlZip")).content
            )
        )
        assert server.http.post("/workspace/import/xmlZip", content=b"PK broken").status_code == 400
        ids = [each["name"] for each in server.http.get("/workspace/projects").json()]
        assert {each: Project(server, each).run("movies")["entityCount"] for each in ids} == {
            "example": 110,
            "movies": 110,
        }


def test_an_attribute_becomes_an_entity(project):
    load(project, "xml-attribute-object")
    project.run("f5f24c45-1d0f-45e8-99ce-12fb5c0dbd95_TransformXML")
    lines = project.file("output.nt").decode().splitlines()
    assert all("attr_count" in line and "attribute" in line for line in lines)
    assert len(lines) == 3
    assert {"urn:type:Type", "2"} < {value for *_, value in triples("\n".join(lines))}


def test_a_shared_child_is_repeated_in_xml(project):
    load(project, "rdf-to-xml-shared-child")
    project.upload("output.xml", "")
    assert project.run("transformRDF2XML")["warnings"]
    children = (
        f"<child><shared><label>non shared {n}</label></shared><shared><label>shared</label></shared></child>"
        for n in "12"
    )
    assert (
        re.sub(r"<\?.*?\?>|\n *", "", project.file("output.xml").decode())
        == f"<Root><Child>{''.join(children)}</Child></Root>"
    )


@pytest.mark.parametrize(
    ("pattern", "object_path", "uri"),
    [("urn:{Name}/{Events/Birth}", "", "urn:Max+Doe/May+1900"), ("urn:{Birth}", "Events", "urn:May+1900")],
)
def test_a_uri_rule_is_previewed(project, pattern, object_path, uri):
    load(project, "hierarchical-person")
    address = f"/transform/tasks/{project.id}/Transform/peak/root/childRule?objectPath={object_path}"
    results = ok(project.http.post(address, json={"type": "uri", "pattern": pattern})).json()["results"]
    assert [each["transformedValues"] for each in results] == [[uri]]


def test_source_paths_of_json(project):
    load(project, "hierarchical-json")
    paths = ok(project.http.get(f"/transform/tasks/{project.id}/personJsonTransform/rule/root/valueSourcePaths")).json()
    assert {"id", "name", "phoneNumbers", "phoneNumbers/type", "phoneNumbers/number"} <= set(paths)


def test_rules_are_evaluated(project):
    load(project, "evaluate-transform")
    tasks = f"/transform/tasks/{project.id}"
    rule = complex_rule(apply("lowerCase", "loanState"), "state")
    first, *_ = ok(project.http.post(f"{tasks}/transform_b45e924cf97d1208/rule/root/evaluateRule", json=rule)).json()
    assert first["values"] == ["arizona"]

    def evaluated(rule_id):
        address = f"{tasks}/Complextransform_f100e44e303cc4fb/rule/{rule_id}/evaluated?showOnlyEntitiesWithUris=true"
        return ok(project.http.get(address)).json()

    assert [len(evaluated(each)["rules"]) for each in ("root", "child")] == [5, 3]
    assert len(evaluated("childRare")["evaluatedEntities"]) == 1


def test_variables_and_tags_are_imported(project):
    load(project, "variables-and-tags")
    variables = ok(project.http.get("/api/core/variableTemplate/variables", params={"project": project.id})).json()
    assert [(each["name"], each.get("template")) for each in variables["variables"]] == [
        ("linkLimit", None),
        ("linkLimitTimesTen", "{{project.linkLimit}}0"),
    ]
    export = zipfile.ZipFile(io.BytesIO(project.http.get(f"{project.path}/export/xmlZip").content))
    assert export.read(f"{project.id}/tags.xml").count(b"<Tag ") == 2


def test_the_web_api_transform_runs_into_a_local_graph(project):
    load(project, "docs-web-api")
    assert project.run("Create_Repository_Triples")["graphs"][0]["added"] > 0


def test_a_standalone_link_specification_imports(project):
    ok(project.http.post(f"{project.path}/import/xmlZip", content=(EXPORTS / "movies-linkSpec.xml").read_bytes()))
    with zipfile.ZipFile(EXPORTS / "movies-workflow.zip") as movies:
        for name in ("source.nt", "target.nt"):
            project.upload(name, movies.read(f"resources/{name}"))
    project.run(project.http.get(project.path, headers=JSON).json()["tasks"]["linking"][0])
    assert len(project.file("links.nt").splitlines()) == 110


def test_what_is_no_project_creates_nothing(server):
    path = "/workspace/projects/nothing"
    response = server.http.post(f"{path}/import/xmlZip", content=(EXPORTS / "not-a-project.zip").read_bytes())
    assert (response.status_code, server.http.get(path).status_code) == (400, 404)
    assert "config.xml" in response.json()["detail"]
