import json

import httpx2
import pytest

from tests.driver import apply, complex_rule, ok, rules
from tests.vocabularies.support import EX, ZOO, ZOO_TURTLE, get, matches, reconciled

VOCABULARY = f"/reconcile?vocabulary={ZOO}"


@pytest.fixture
def stranger():
    """A client with no credential, as OpenRefine is."""
    with httpx2.Client(headers={"Origin": "http://127.0.0.1:3333"}, timeout=60) as client:
        yield client


def test_only_a_name_that_fits_one_term_is_a_match(zoo):
    names = (
        "silver DARLING",
        "creme brulee",
        "F-01",
        EX + "Bird",
        "Herrnig",
        "Bass",
        "fresh herring fillet",
        "Tweety",
        "",
    )
    results = reconciled(zoo.http, VOCABULARY, *names)
    assert matches(results) == [EX + "herring", EX + "creme", EX + "herring", EX + "Bird", *[None] * 5]
    assert [result[0]["name"] if result else None for result in results[4:]] == [
        "Herring",
        "Bass",
        "Herring",
        None,
        None,
    ]
    assert results[0][0]["type"] == [{"id": "http://www.w3.org/2004/02/skos/core#Concept", "name": "Concept"}]


def test_a_type_tells_namesakes_apart_whatever_the_limit(zoo):
    queries = (
        {"query": "bass", "type": EX + "foods"},
        {"query": "bass", "type": [EX + "sounds"]},
        {"query": "Bass", "limit": 1},
    )
    results = reconciled(zoo.http, "/reconcile", *queries)
    assert (matches(results), len(results[2])) == ([EX + "bassFish", EX + "bassSound", None], 1)


def test_entities_are_found_by_class_name_and_properties(zoo):
    def kept_by(value):
        return {"query": "Pingu", "type": EX + "Animal", "properties": [{"pid": EX + "keptBy", "v": value}]}

    by_span = {"properties": [{"pid": EX + "wingSpan", "v": 0.2}]}
    wrong_class = {"query": "Tweety", "type": EX + "Keeper"}
    queries = (
        "Ann Muller",
        "Pingu",
        kept_by("ann müller"),
        kept_by([{"id": EX + "bob"}]),
        kept_by("Eve"),
        by_span,
        wrong_class,
    )
    expected = ["ann", None, "pingu", "pingu2", None, "tweety", None]
    assert matches(reconciled(zoo.http, "/reconcile", *queries)) == [each and EX + each for each in expected]


def test_a_client_with_only_the_keyed_address_can_use_the_whole_service(zoo, stranger):
    first = ok(stranger.get(f"{zoo.url}/reconcile", params={"type": EX + "Animal", "apiKey": zoo.token}))
    assert zoo.token not in first.text
    url = first.json()["url"]
    answer = ok(stranger.get(url))
    manifest = answer.json()
    assert answer.headers["access-control-allow-origin"] == "*"
    assert (manifest["versions"], manifest["name"]) == (["0.2"], "Sericin: Animal")
    assert manifest["defaultTypes"][0] == {"id": EX + "Animal", "name": "Animal"}
    assert "authentication" not in manifest
    assert matches(reconciled(stranger, url, "tweety")) == [EX + "tweety"]
    assert ok(stranger.get(url, params={"queries": '{"a": {"query": "Pingu"}}'})).json()["a"]["result"]

    def ask(address, **parameters):
        return ok(stranger.get(address["service_url"] + address["service_path"], params=parameters)).json()

    def suggested(what, prefix, **more):
        return [each["name"] for each in ask(manifest["suggest"][what], prefix=prefix, **more)["result"]]

    assert (suggested("entity", "pin"), suggested("entity", "pin", cursor=1)) == (["Pingu", "Pingu"], ["Pingu"])
    assert (suggested("type", "pen"), suggested("property", "kept")) == (["Penguin"], ["kept by"])
    proposed = ask(manifest["extend"]["propose_properties"], type=EX + "Penguin")["properties"]
    assert {"id": EX + "keptBy", "name": "kept by"} in proposed
    extend = {"ids": [EX + "pingu"], "properties": [{"id": EX + "keptBy"}, {"id": EX + "name"}]}
    assert ok(stranger.post(url, data={"extend": json.dumps(extend)})).json()["rows"][EX + "pingu"] == {
        EX + "keptBy": [{"id": EX + "ann", "name": "Ann Müller"}],
        EX + "name": [{"str": "Pingu"}],
    }
    assert "Ann Müller" in ok(stranger.get(manifest["preview"]["url"].replace("{{id}}", f"{ZOO}%23pingu"))).text


def test_a_key_opens_nothing_beyond_its_scope(zoo, stranger):
    animals, terms = (get(zoo, "/reconcile", **scope)["url"] for scope in ({"type": EX + "Bird"}, {"vocabulary": ZOO}))
    extend = json.dumps({"ids": [EX + "ann"], "properties": [{"id": "https://schema.org/givenName"}]})
    for url in (animals, terms):
        assert reconciled(stranger, url, {"query": "Ann Müller", "type": EX + "Keeper"}) == [[]]
        assert ok(stranger.get(f"{url}/suggest/entity", params={"prefix": "ann", "type": EX + "Keeper"})).json() == {
            "result": []
        }
        assert stranger.get(f"{url}/preview", params={"id": EX + "ann"}).status_code == 404
        assert "Ann" not in ok(stranger.post(url, data={"extend": extend})).text
    forged = f"{animals.rpartition('.')[0]}.{terms.rpartition('.')[2]}"
    for url in (
        forged,
        f"{forged}/preview?id=x",
        f"{zoo.url}/reconcile",
        f"{zoo.url}/reconcile/suggest/entity?prefix=a",
    ):
        refusal = stranger.get(url)
        assert (refusal.status_code, refusal.headers["access-control-allow-origin"]) == (401, "*")
    assert stranger.get(f"{zoo.url}/sparql", params={"apiKey": animals.rpartition("/")[2]}).status_code == 401
    ok(stranger.options(f"{zoo.url}/reconcile", headers={"Access-Control-Request-Method": "POST"}))
    assert "access-control-allow-origin" not in stranger.get(f"{zoo.url}/version").headers


def test_text_stays_text_in_a_preview(zoo):
    page = ok(zoo.http.get("/reconcile/preview", params={"id": EX + "bob"})).text
    missing = zoo.http.get(
        f"{get(zoo, '/reconcile', vocabulary=ZOO)['url']}/preview", params={"id": "<img src=x>"}
    ).text
    assert "&lt;script&gt;alert" in page
    assert ["<script" in page, "<img" in page, "<img" in missing] == [False] * 3


@pytest.mark.parametrize(
    ("queries", "status", "cause"),
    [
        ("[", 400, "Expected `object`"),
        ('{"a": {"query": "x", "limit": "many"}}', 400, "limit"),
        ('{"a": {"query": "Pingu", "properties": [{"pid": "x y", "v": 1}]}}', 400, "'x y' is not an absolute IRI"),
        (json.dumps({str(number): {"query": "x"} for number in range(1001)}), 413, "1,000 queries"),
    ],
    ids=["shape", "limit", "property", "size"],
)
def test_a_bad_batch_is_refused_with_its_cause(zoo, queries, status, cause):
    answer = zoo.http.post("/reconcile", data={"queries": queries})
    assert (answer.status_code, cause in answer.json()["detail"]) == (status, True)


@pytest.fixture(scope="module")
def menu(zoo):
    project = zoo.project("menu")
    project.upload("zoo.ttl", ZOO_TURTLE)
    project.source("menu.csv", "id,food\n1,silver darling\n2,Hering\n3,Herrnig\n4,Bass\n5,Tweety\n6,F-02\n")
    return project


@pytest.mark.parametrize(
    ("parameters", "expected", "errors"),
    [
        ({"vocabulary": ZOO}, {"1": "herring", "2": "herring"}, 4),
        ({"file": "zoo.ttl", "unmatched": "drop"}, {"1": "herring", "2": "herring"}, 1),
        ({"type": "zoo:foods", "typos": "true"}, {"1": "herring", "2": "herring", "3": "herring", "4": "bassFish"}, 2),
        ({"type": "zoo:Animal", "unmatched": "drop"}, {"5": "tweety"}, 0),
    ],
)
def test_the_transformer_turns_names_into_iris_and_reports_the_rest(menu, parameters, expected, errors):
    rule = complex_rule(apply("reconcile", "food", **parameters), "zoo:eats", "Uri") | {"id": "food"}
    triples = menu.mapped("menu", rules("urn:dish:{id}", rule))
    assert {subject.removeprefix("urn:dish:"): value.removeprefix(EX) for subject, _, value in triples} == expected
    assert sum(each["errorCount"] for each in menu.report["ruleResults"].values()) == errors


def test_an_unsaved_rule_that_reconciles_can_be_previewed(zoo):
    project = zoo.project("preview")
    project.transform("map", project.source("menu.csv", "id,food\n1,fish\n"), rules("urn:dish:{id}"))

    def peek(vocabulary):
        rule = complex_rule(apply("reconcile", "food", vocabulary=vocabulary), "zoo:eats", "Uri")
        return zoo.http.post("/transform/tasks/preview/map/peak/root/childRule", json=rule)

    assert ok(peek(ZOO)).json()["results"][0]["transformedValues"] == [EX + "fish"]
    assert f"is not installed. Did you mean '{ZOO}'?" in peek(ZOO + "s").text
