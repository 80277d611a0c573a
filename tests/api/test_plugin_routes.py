import pytest

from tests.driver import direct, ok, rules


def plugin(server, plugin_id, **query):
    return ok(server.http.get(f"/api/core/plugins/{plugin_id}", params=query)).json()


def offer(project, plugin_id, parameter, *depends_on, **more):
    body = {"pluginId": plugin_id, "parameterId": parameter, "projectId": project.id, **more}
    body["dependsOnParameterValues"] = depends_on
    return project.http.post("/api/workspace/pluginParameterAutoCompletion", json=body)


def values(answer):
    return [each["value"] for each in ok(answer).json()]


def test_a_schema_has_what_a_form_needs(server):
    csv = plugin(server, "csv")
    assert (csv["taskType"], csv["required"], csv["type"]) == ("Dataset", ["file"], "object")
    assert csv["properties"]["file"]["parameterType"] == "resource"
    assert csv["properties"]["zipFileRegex"].items() >= {"title": "Zip file regex", "advanced": True}.items()
    assert "SELECT" not in plugin(server, "Jdbc")["properties"]["writeStrategy"]["enum"]
    assert plugin(server, "Merge")["ports"] == {"inputs": None, "output": True}
    assert "set" in plugin(server, "collector")["dependentProperties"]["protocol"]["oai"]["properties"]
    transform = plugin(server, "transform")["properties"]
    assert transform["selection"]["pluginId"] == "datasetSelectionParameter"
    assert not transform["mappingRule"]["visibleInDialog"]


def test_documentation_and_indentation_come_on_request(server):
    assert "markdownDocumentation" not in plugin(server, "concat")
    assert "| Inputs | Result |" in plugin(server, "concat", addMarkdownDocumentation=True)["markdownDocumentation"]
    assert server.http.get("/api/core/plugins/concat?pretty=true").text.startswith('{\n  "pluginId": "concat"')


def test_an_unknown_plugin_or_type_is_named(server):
    answer = server.http.get("/api/core/plugins/CSV")
    assert (answer.status_code, "Did you mean 'csv'?" in answer.text) == (404, True)
    assert server.http.get("/core/plugins/Gadget").status_code == 404


def test_plugins_are_listed_by_type(server):
    everything = ok(server.http.get("/core/plugins")).json()
    measures = ok(server.http.get("/core/plugins/org.silkframework.rule.similarity.DistanceMeasure")).json()
    assert "levenshtein" in measures
    assert measures == {name: each for name, each in everything.items() if each["pluginType"] == "DistanceMeasure"}
    assert (everything["file"]["pluginType"], everything["TypesCache"]["pluginType"]) == ("Dataset", "Activity")


def test_task_plugins_are_filtered(server):
    def listed(**query):
        return ok(server.http.get("/api/core/taskPlugins", params=query)).json()

    assert {each["taskType"] for each in listed().values()} == {
        "Dataset",
        "Transform",
        "Linking",
        "Workflow",
        "CustomTask",
    }
    assert "multiCsv" in listed(category="file", textQuery="csv zip")
    assert "json" not in listed(category="file", textQuery="csv zip")
    assert "csv" not in listed(category="Remote")
    assert server.http.get("/api/core/taskPlugins?addMarkdownDocumentation=perhaps").status_code == 400


def test_file_datasets_are_listed(server):
    types = set(ok(server.http.get("/api/core/datasets/resourceBased")).json())
    assert types >= {"csv", "file", "excel"}
    assert "Jdbc" not in types


def test_a_form_that_keeps_the_defaults_makes_a_task(project):
    project.dataset("input", "inMemory")

    def filled(schema):
        shown = {name: each for name, each in schema["properties"].items() if each["visibleInDialog"]}
        return {
            name: filled(each) if each["type"] == "object" else "input" if each["value"] is None else each["value"]
            for name, each in shown.items()
        }

    for plugin_id in ("transform", "linking", "workflow", "csv", "excel", "json", "Scheduler", "DistinctBy"):
        schema = plugin(project.server, plugin_id)
        ok(project.put(plugin_id, {"taskType": schema["taskType"], "type": plugin_id, "parameters": filled(schema)}))
    assert len(ok(project.http.post("/workspace/searchTasks", json={"project": project.id})).json()) == 9


def test_every_parameter_that_promises_values_offers_them(project):
    for plugin_id, schema in ok(project.http.get("/core/plugins")).json().items():
        for name, parameter in schema["properties"].items():
            if "autoCompletion" in parameter:
                offered = values(offer(project, plugin_id, name, limit=0))
                assert offered == parameter.get("enum", offered)


def test_tasks_files_and_types_are_offered(project):
    project.source("shop.xml", b"<shop><item><name>pen</name></item></shop>")
    project.upload("in/other.csv", b"a\n")
    project.transform("map", "shop", rules(None, direct("name", "urn:name"), types=["urn:Item"]))
    ok(project.http.put(f"{project.path}/tasks/map/metadata", json={"label": "Scheduled mapping"}))
    assert offer(project, "Scheduler", "task", textQuery="sched").json() == [
        {"value": "map", "label": "Scheduled mapping"}
    ]
    assert values(offer(project, "transform", "output")) == ["shop"]
    assert values(offer(project, "csv", "file", offset=1)) == ["shop.xml"]
    assert "item" in values(offer(project, "datasetSelectionParameter", "typeUri", "shop"))
    assert values(offer(project, "datasetSelectionParameter", "typeUri", "map")) == ["urn:Item"]


@pytest.mark.parametrize(("plugin_id", "name"), [("gone", "file"), ("csv", "gone"), ("csv", "regexFilter")])
def test_what_has_no_values_is_not_found(project, plugin_id, name):
    assert offer(project, plugin_id, name).status_code == 404


def test_files_are_offered_only_for_a_project(project):
    assert "'projectId'" in offer(project, "csv", "file", projectId=None).json()["detail"]
