import random

import pytest

from tests.driver import Server, direct, ok, rules

SEARCH = "/api/workspace/searchItems"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("search")) as running:
        assert running.http.get("/api/workspace/initFrontend").json()["emptyWorkspace"]
        shop, archive = running.project("shop"), running.project("archive")
        ok(running.http.put("/api/workspace/projects/shop/metaData", json={"label": "The shop"}))
        shop.dataset("customers", "csv", file="customers.csv")
        shop.dataset("orders", "json", file="orders.json")
        shop.dataset("db", "Jdbc", url="jdbc:postgresql://db.example/shop", password="hunter2")
        shop.transform("mapCustomers", "customers", rules("urn:c:{id}", direct("name", "urn:name")), output="db")
        describe(shop, "customers", label="Kunden", description="From the production database", tags=["urn:tag:a"])
        scheduler = {"task": "mapCustomers", "enabled": "false"}
        ok(shop.put("nightly", {"taskType": "CustomTask", "type": "Scheduler", "parameters": scheduler}))
        ok(shop.put("join", {"taskType": "CustomTask", "type": "Merge"}))
        archive.dataset("old", "csv", file="old.csv")
        yield running


def describe(project, task_id, **metadata):
    ok(project.http.put(f"{project.path}/tasks/{task_id}/metadata", json=metadata))


def search(server, **body):
    return ok(server.http.post(SEARCH, json=body)).json()


def ids(server, **body):
    return [each["id"] for each in search(server, **body)["results"]]


def facet(answer, facet_id):
    (values,) = (each["values"] for each in answer["facets"] if each["id"] == facet_id)
    return {each["id"]: each["count"] for each in values}


def test_words_may_be_scattered_over_an_item(server):
    (found,) = search(server, textQuery="KUNDEN production csv")["results"]
    assert (found["id"], found["type"], found["pluginId"]) == ("customers", "Dataset", "csv")
    assert (found["projectId"], found["projectLabel"]) == ("shop", "The shop")
    assert found["itemLinks"][0]["path"] == "/workbench/projects/shop/dataset/customers"
    assert ids(server, textQuery="kunden orders") == []


@pytest.mark.parametrize("name", ["Transformation", "transform", "transformation"])
def test_a_type_has_the_names_of_old_and_new_clients(server, name):
    assert ids(server, itemType=name) == ["mapCustomers"]


def test_pages_and_order(server):
    assert ids(server, itemType="Dataset") == ["db", "customers", "old", "orders"]
    answer = search(server, itemType="Dataset", sortOrder="DESC", offset=1, limit=2)
    assert ([each["id"] for each in answer["results"]], answer["total"]) == (["old", "customers"], 4)
    assert ids(server, itemType="project", limit=0) == ["archive", "shop"]
    assert ids(server, project="archive", itemType="dataset", sortBy="modified") == ["old"]


def test_a_chosen_facet_still_counts_its_other_values(server):
    chosen = [{"facetId": "datasetType", "type": "keyword", "keywordIds": ["csv"]}]
    answer = search(server, itemType="dataset", facets=chosen)
    assert [each["id"] for each in answer["results"]] == ["customers", "old"]
    assert facet(answer, "datasetType") == {"csv": 2, "json": 1, "Jdbc": 1}
    assert facet(answer, "datasetFileResource") == {"customers.csv": 1, "old.csv": 1}
    assert ids(server, facets=[{"facetId": "tag", "keywordIds": ["urn:tag:a"]}]) == ["customers"]


def test_schedulers_come_with_their_defaults(server):
    chosen = [{"facetId": "taskType", "type": "keyword", "keywordIds": ["Scheduler"]}]
    (found,) = search(server, itemType="task", facets=chosen, addTaskParameters=True, project=None)["results"]
    assert found["parameters"].items() >= {"task": "mapCustomers", "enabled": "false", "interval": "PT15M"}.items()


def test_a_password_is_neither_shown_nor_found(server):
    assert "hunter2" not in str(search(server, addTaskParameters=True, limit=0))
    assert ids(server, textQuery="hunter2") == []


@pytest.mark.parametrize(
    ("body", "status"),
    [({"itemType": "Table"}, 400), ({"facets": [{"facetId": "colour"}]}, 400), ({"project": "gone"}, 404)],
)
def test_a_wrong_search_is_refused(server, body, status):
    assert server.http.post(SEARCH, json=body).status_code == status


def test_search_follows_edits_and_equals_a_plain_filter(server):
    chance, project, labels = random.Random(8), server.project("random"), {}
    words = ["red", "Green", "blue", "straße"]
    for _ in range(25):
        task_id = f"t{chance.randrange(10)}"
        if chance.random() < 0.25:
            ok(project.http.delete(f"{project.path}/datasets/{task_id}"))
            labels.pop(task_id, None)
        else:
            labels[task_id] = " ".join(chance.sample(words, 2))
            describe(project, project.dataset(task_id, "inMemory"), label=labels[task_id])
        word = chance.choice(words)
        expected = sorted((label.casefold(), each) for each, label in labels.items() if word in label)
        assert ids(server, project="random", textQuery=word.upper()) == [each for _, each in expected]
    ok(server.http.delete(project.path))
    assert ids(server, textQuery="t1") == []


def test_the_types_of_a_project_are_those_that_it_has(server):
    def types(**query):
        return server.http.get("/api/workspace/searchConfig/types", params=query)

    everything = ["project", "dataset", "transformation", "linking", "workflow", "task"]
    assert [each["id"] for each in types().json()["values"]] == everything
    assert types(projectId="archive").json()["values"] == [{"id": "dataset", "label": "Dataset"}]
    assert types(projectId="gone").status_code == 404


def test_tasks_are_found_with_the_parts_asked_for(server):
    def tasks(**body):
        return server.http.post("/workspace/searchTasks", json=body)

    (found,) = tasks(searchTerm="old.csv").json()
    assert found.keys() == {"id", "project", "taskType", "metadata", "data"}
    assert found["data"]["parameters"] == {"file": "old.csv"}
    options = dict.fromkeys(["includeTaskProperties", "includeRelations", "includeSchemata"], True)
    shop = {
        each["id"]: each for each in tasks(project="shop", formatOptions=options | {"includeTaskData": False}).json()
    }
    assert shop["customers"]["relations"]["dependentTasksAll"] == ["mapCustomers", "nightly"]
    assert shop["mapCustomers"]["schemata"]["output"] == {"paths": ["<urn:name>"]}
    assert {"key": "Output", "value": "db"} in shop["mapCustomers"]["properties"]
    assert "data" not in shop["db"]
    assert tasks(project="gone").status_code == 404


def test_a_frontend_learns_the_language(server):
    answer = server.http.get("/api/workspace/initFrontend", headers={"Accept-Language": "de-CH, en;q=0.5"})
    assert answer.json() == {"emptyWorkspace": False, "initialLanguage": "de"}
