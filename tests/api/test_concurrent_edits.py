from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.driver import JSON, compare, direct, ok, rules


@pytest.fixture
def mapping(project):
    named = [direct(name, f"urn:{name}") | {"id": name} for name in "ab"]
    project.transform("map", project.dataset("people", "csv", file="people.csv"), rules(None, *named))
    return f"/transform/tasks/{project.id}/map"


def tag(answer):
    return {"If-Match": ok(answer).headers["ETag"]}


def test_edits_of_different_parts_lose_nothing(project, mapping):
    def edit(number):
        ok(project.http.post(f"{mapping}/rule/root/rules", json=direct("a", f"urn:p{number}")))
        ok(project.http.patch(f"{project.path}/tasks/people", json={"data": {"parameters": {f"p{number}": "x"}}}))

    with ThreadPoolExecutor(8) as threads:
        list(threads.map(edit, range(24)))
    assert len(project.http.get(f"{mapping}/rule/root").json()["rules"]["propertyRules"]) == 26
    assert len(project.http.get(f"{project.path}/tasks/people").json()["data"]["parameters"]) == 25


def test_of_several_tabs_that_save_one_task_only_one_succeeds(project, mapping):
    address = f"{project.path}/tasks/map"
    read = project.http.get(address)

    def save(number):
        document = read.json() | {"metadata": {"label": str(number)}}
        return project.http.put(address, json=document, headers=tag(read)).status_code

    with ThreadPoolExecutor(8) as threads:
        statuses = list(threads.map(save, range(8)))
    assert sorted(statuses) == [200] + [409] * 7
    assert project.http.get(address).json()["metadata"]["label"] == str(statuses.index(200))


def test_a_rule_conflicts_only_with_itself(project, mapping):
    def save(rule_id, path, headers):
        return project.http.put(f"{mapping}/rule/{rule_id}", json={"sourcePath": path}, headers=headers)

    a, b, task = (tag(project.http.get(mapping + end)) for end in ("/rule/a", "/rule/b", ""))
    saved = save("a", "first", a)
    assert tag(saved) == tag(project.http.get(f"{mapping}/rule/a")) != a
    assert [save("b", "x", b).status_code, save("a", "y", a).status_code, save("a", "z", task).status_code] == [
        200,
        409,
        409,
    ]
    assert project.http.delete(f"{mapping}/rule/a", headers=a).status_code == 409
    assert project.http.get(f"{mapping}/rule/a").json()["sourcePath"] == "first"
    assert tag(save("a", "second", tag(project.http.get(mapping)))) == tag(project.http.get(mapping))


def test_a_label_does_not_get_in_the_way_of_a_linkage_rule(project, mapping):
    project.linking("link", "people", "people", compare("equality", "a", "a"))
    link = f"/linking/tasks/{project.id}/link"
    rule, labels = (project.http.get(f"{link}/{end}", headers=JSON) for end in ("rule", "referenceLinks"))
    ok(project.http.put(f"{link}/referenceLink?source=urn:a&target=urn:b&linkType=positive"))
    assert project.http.put(f"{link}/referenceLinks", json=labels.json(), headers=tag(labels)).status_code == 409
    changed = {"operator": compare("equality", "b", "b")}
    assert [project.http.put(f"{link}/rule", json=changed, headers=tag(rule)).status_code for _ in "12"] == [200, 409]


@pytest.mark.parametrize(
    "address",
    ["{p}/datasets/people", "{p}/tasks/people/metadata", "/linking/tasks/{id}/link", "/workflow/workflows/{id}/flow"],
)
def test_every_address_of_a_task_checks_its_tag(project, mapping, address):
    project.linking("link", "people", "people", compare("equality", "a", "a"))
    ok(project.put("flow", {"taskType": "Workflow", "parameters": {}}))
    address = address.format(p=project.path, id=project.id)
    read = project.http.get(address, headers=JSON)
    assert project.http.put(address, json=read.json(), headers={"If-Match": '"older"'}).status_code == 409
    ok(project.http.put(address, json=read.json(), headers=tag(read)))


def test_a_tag_outlasts_a_reload_but_not_a_deletion(project, mapping):
    read = project.http.get(mapping)
    ok(project.http.post(f"{project.path}/reload"))
    assert tag(project.http.get(mapping)) == tag(read)
    assert project.http.put(mapping, json=read.json(), headers={"If-None-Match": "*"}).status_code == 409
    ok(project.http.delete(mapping))
    assert project.http.put(mapping, json=read.json(), headers=tag(read)).status_code == 409
