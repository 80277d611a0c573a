import os
import random
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import count

import httpx2
import pytest

from sericin.kg.model.names import RDF_TYPE
from tests.driver import TOKEN, Server, apply, complex_rule, direct, nested, ok, rules
from tests.workflows.support import chain, draw, failure

EX = "https://example.org/"
CUSTOMER = EX + "customer/{id}"


class Space:
    def __init__(self, project):
        self.project, self.http = project, project.http
        self.graph = project.graph_dataset("graph", clear=True)

    def mapping(self, name, parameters, mapping_rules, operation="upsert"):
        source = self.project.dataset(f"{name}Input", "absorb", parameters=parameters, operation=operation)
        self.project.transform(name, source, mapping_rules, output="graph")

    def push(self, mapping, /, **record):
        return self.http.post(f"/ws/absorb/{self.project.id}/{mapping}?wait=true", json=record)

    def batch(self, *items):
        named = [{"mapping": {"space": self.project.id, "name": name}, "parameters": each} for name, each in items]
        return self.http.post("/ws/absorb", json=named)

    def triples(self):
        rows = self.project.server.select(f"SELECT ?s ?p ?o {{ GRAPH <{self.graph}> {{ ?s ?p ?o }} }}")
        return {tuple(term.removeprefix(EX).replace(RDF_TYPE, "a") for term in row) for row in rows}


def customers(project):
    space = Space(project)
    properties = direct("name", EX + "name"), direct("vip", EX + "vip", "Boolean")
    space.mapping("put", "id:String,name:String,vip:Boolean", rules(CUSTOMER, *properties, types=[EX + "Customer"]))
    space.mapping("drop", "id:String", rules(CUSTOMER), "delete")
    return space


@pytest.fixture
def space(project):
    return customers(project)


def refused(response, status=400):
    assert response.status_code == status, response.text
    return response.json()["detail"]


def test_journey_of_pushed_events(space):
    described = ok(space.http.get(f"/ws/absorb/{space.project.id}/put")).json()
    environment = os.environ | {"SERICIN_TOKEN": TOKEN, "no_proxy": "*"}
    copied = subprocess.run(described["curl"], shell=True, env=environment, capture_output=True, check=True)
    assert b"transactionTime" in copied.stdout
    answers = [space.push("drop", id="text"), space.push("put", id="1", name="Acme", vip=False)]
    acme = {("customer/1", "a", "Customer"), ("customer/1", "name", "Acme")}
    assert space.triples() == acme | {("customer/1", "vip", "false")}
    answers.append(space.push("put", id="1", vip=True))
    assert space.triples() == acme | {("customer/1", "vip", "true")}
    answers.append(space.batch(("put", {"id": "2", "name": "Bolt"}), ("drop", {"id": "1"})))
    bolt = {("customer/2", "a", "Customer"), ("customer/2", "name", "Bolt")}
    assert space.triples() == bolt
    times = [ok(each).json()["transactionTime"] for each in answers]
    assert times == sorted(set(times))

    detail = refused(space.batch(("put", {"id": "3"}), ("drop", {"id": "2"}), ("put", {"id": "4", "vip": "false"})))
    assert detail == """Item 3 (put): The parameter 'vip' is of type Boolean: send true or false, not "false"."""
    assert space.triples() == bolt


def test_batches_equal_their_records_one_by_one(space):
    chance, expected = random.Random(8), {}
    for _ in range(12):
        items = []
        for _ in range(chance.randrange(1, 30)):
            key = str(chance.randrange(5))
            if chance.random() < 0.2:
                items.append(("drop", {"id": key}))
                expected.pop(key, None)
                continue
            choices = {"name": ["a", 'b "\\\n', "_:c", None], "vip": [True, False, None]}
            sent = {name: chance.choice(values) for name, values in choices.items() if chance.random() < 0.6}
            items.append(("put", {"id": key, **sent}))
            expected.setdefault(key, {"a": "Customer"}).update(sent)
        ok(space.batch(*items))
        assert space.triples() == {
            (f"customer/{key}", name, str(value).lower() if isinstance(value, bool) else value)
            for key, properties in expected.items()
            for name, value in properties.items()
            if value is not None
        }


@pytest.fixture(scope="module")
def typed(server):
    space = Space(server.project("typed"))
    names = ["Boolean", "Decimal", "Duration", "Instance", "Instant", "Integer", "String"]
    properties = [direct(name, EX + name) for name in names]
    space.mapping("put", ", ".join(f"{name}:{name}" for name in names), rules(EX + "it", *properties))
    return space


def push_typed(typed, kind, value):
    headers = {"Content-Type": "text/plain"}
    return typed.http.post("/ws/absorb/typed/put", content=f'{{"{kind}": {value}}}', headers=headers)


def value_of(typed, kind, value):
    ok(push_typed(typed, kind, value))
    return next(text for _, name, text in typed.triples() if name == kind)


@pytest.mark.parametrize(
    ("kind", "value", "expected"),
    [
        ("Decimal", "987.30", "987.30"),
        ("Decimal", "0.12345678901234567890123", "0.12345678901234567890123"),
        ("Decimal", "1e3", "1000"),
        ("Decimal", "-4", "-4"),
        ("Duration", "1230", "PT1.23S"),
        ("Duration", "-60000", "-PT60S"),
        ("Duration", '"P2W"', "P14D"),
        ("Instance", '"DD68F200-8475-11E4-B4A9-0800200C9A66"', "dd68f200-8475-11e4-b4a9-0800200c9a66"),
        ("Instance", "1487522985861449729", "1487522985861449729"),
        ("Instant", "1418660002223", "2014-12-15T16:13:22.223Z"),
        ("Instant", '"2014-12-12T09:34:22.000"', "2014-12-12T09:34:22Z"),
        ("Instant", '"2014-12-12T00:30:00.123456789+02:00"', "2014-12-11T22:30:00.123456789Z"),
        ("Instant", '"2014-12-12"', "2014-12-12T00:00:00Z"),
        ("Instant", '"FROM_START"', "0001-01-01T00:00:00Z"),
        ("Instant", '"UNTIL_END"', "9999-12-31T23:59:59.999Z"),
        ("Integer", "123456789012345678901234567890", "123456789012345678901234567890"),
        ("String", '""', ""),
    ],
)
def test_a_value_reaches_the_rules_as_text(typed, kind, value, expected):
    assert value_of(typed, kind, value) == expected


def test_instants_from_the_clock(typed):
    before = datetime.now(UTC)
    now, today, yesterday = (
        datetime.fromisoformat(value_of(typed, "Instant", f'"{name}"')) for name in ("NOW", "TODAY", "YESTERDAY")
    )
    after = datetime.now(UTC)
    midnights = {each.replace(hour=0, minute=0, second=0, microsecond=0) for each in (before, after)}
    assert before <= now <= after
    assert {today, yesterday + timedelta(days=1)} <= midnights


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        *(("Boolean", value) for value in ("1", '"true"')),
        *(("Decimal", value) for value in ('"1.5"', "true", "1e999999")),
        *(("Duration", value) for value in ('"90 s"', "1.5")),
        *(("Instance", value) for value in ('"abc"', "9223372036854775808")),
        *(("Instant", value) for value in ('"2014-02-30"', '"12/01/2014"', "1" + "0" * 30, "true")),
        *(("Integer", value) for value in ("1.0", "false", '"1"')),
        *(("String", value) for value in ("1", '["a"]')),
    ],
)
def test_a_value_of_another_type_is_refused(typed, kind, value):
    assert f"The parameter '{kind}' is of type {kind}" in refused(push_typed(typed, kind, value))


def test_bad_requests_name_their_cause_and_write_nothing(space):
    path = f"/ws/absorb/{space.project.id}/put"
    space.mapping("aged", "id:String,age:String", rules(CUSTOMER, direct("age", EX + "age", "Integer")))
    space.mapping("slip", "id:String,name:String", rules(CUSTOMER, direct("nmae", EX + "name")))
    assert "Did you mean 'name'?" in refused(space.push("put", id="1", nmae="x"))
    assert "IRI from 'id'" in refused(space.push("put", name="x"))
    assert "IRI from 'id'" in refused(space.push("drop", id=""))
    assert "reads 'age': Value 'old' is not a valid Integer" in refused(space.push("aged", id="1", age="old"))
    assert "reads 'nmae', which is no parameter" in refused(space.push("slip", id="1"))
    assert "Did you mean 'put'?" in refused(space.push("putt", id="1"), 404)
    assert refused(space.batch(("put", {"id": "1"}), ("other", {})), 404).startswith("Item 2:")
    assert "JSON object" in refused(space.http.post(path, json=[{"id": "1"}]))
    assert "not valid JSON" in refused(space.http.post(path, content=b'{"id": '))
    assert "JSON list" in refused(space.http.post("/ws/absorb", content=b"[" * 100_000))
    assert "Version" in refused(space.http.post(path, json={"id": "1"}, headers={"Version": "2"}))
    assert "Content-Type" in refused(space.http.post(path, data={"id": "1"}), 415)
    assert httpx2.post(space.project.server.url + path, json={"id": "1"}).status_code == 401
    assert space.triples() == set()
    ok(space.batch())


def test_a_mapping_has_an_id_a_label_and_a_uuid(space):
    project = space.project
    ok(space.http.put(f"{project.path}/tasks/put/metadata", json={"label": "Create or update"}))
    [listed] = (each for each in space.http.get("/ws/absorb").json() if each["url"].endswith(f"/{project.id}/put"))
    ok(space.push("Create or update", id="1"))
    ok(space.push(listed["uuid"], id="2"))
    ok(space.http.post("/ws/absorb", json=[{"mapping": listed["uuid"], "parameters": {"id": "3"}}]))
    assert {subject for subject, _, _ in space.triples()} == {"customer/1", "customer/2", "customer/3"}


def test_only_what_was_sent_is_replaced(project):
    space = Space(project)
    in_language = [direct(tag, EX + "label", {"nodeType": "LanguageValueType", "lang": tag}) for tag in ("en", "de")]
    mapping = rules(
        CUSTOMER,
        *in_language,
        complex_rule(apply("concat", "first", "last", glue=" "), EX + "name"),
        nested("", EX + "address", rules(None, direct("city", EX + "city"), direct("zip", EX + "zip"))),
        nested("", EX + "manager", rules(EX + "staff/{boss}", direct("bossName", EX + "name"), types=[EX + "Staff"])),
        nested("team", EX + "member", rules(EX + "team/{}"), isBackwardProperty=True),
    )
    mapping["typeRules"] = [complex_rule(apply("uriFix", "kind"), RDF_TYPE, "Uri")]
    names = ["id", "en", "de", "first", "last", "city", "zip", "boss", "bossName", "team", "kind"]
    space.mapping("put", ",".join(f"{name}:String" for name in names), mapping)

    def change(**record):
        before = space.triples()
        ok(space.push("put", id="1", **record))
        after = space.triples()
        return {each[1:] for each in before - after}, {each[1:] for each in after - before}

    assert change(en="Shop", de="Laden") == (set(), {("label", "Shop"), ("label", "Laden")})
    assert change(de="Markt") == ({("label", "Laden")}, {("label", "Markt")})
    assert change(first="Ada", last="King") == (set(), {("name", "Ada King")})
    assert "'first' and 'last'" in refused(space.push("put", id="1", first="Eve", en="Lost"), 409)
    assert {("city", "Oslo"), ("zip", "0150")} < change(city="Oslo", zip="0150")[1]
    assert change(city="Bergen") == ({("city", "Oslo")}, {("city", "Bergen")})
    assert change(boss="7", bossName="Bo") == (set(), {("manager", "staff/7"), ("a", "Staff"), ("name", "Bo")})
    assert "IRI from 'boss'" in refused(space.push("put", id="1", bossName="Al"))
    assert change(boss=None) == ({("manager", "staff/7")}, set())
    ok(space.batch(("put", {"id": "1", "team": "red"}), ("put", {"id": "1", "team": "blue"})))
    ok(space.batch(("put", {"id": "1", "team": "green"}), ("put", {"id": "2", "team": "green"})))
    assert {each for each in space.triples() if each[1] == "member"} == {
        ("team/green", "member", "customer/1"),
        ("team/green", "member", "customer/2"),
    }
    assert change(kind=EX + "Shop") == (set(), {("a", "Shop")})
    assert change(kind=EX + "Cafe") == (set(), {("a", "Cafe")})
    assert ("customer/1", "label", "Shop") in space.triples()


def test_a_rule_may_look_values_up_in_the_store(space):
    colour = f'<{EX}red> a <{EX}Colour> ; <http://www.w3.org/2000/01/rdf-schema#label> "Crimson"'
    ok(space.http.post("/sparql", data={"update": f"INSERT DATA {{ GRAPH <{space.graph}> {{ {colour} }} }}"}))
    looked_up = complex_rule(apply("reconcile", "colour", type=EX + "Colour"), EX + "colour", "Uri")
    space.mapping("paint", "id:String,colour:String", rules(CUSTOMER, looked_up))
    ok(space.push("paint", id="1", colour="crimson"))
    assert "Nothing is named 'mauve'" in refused(space.push("paint", id="1", colour="mauve"))
    assert ("customer/1", "colour", "red") in space.triples()


def test_no_run_clears_what_was_pushed(space):
    ok(space.push("put", id="1"))
    project = space.project
    assert "Post records to /ws/absorb" in project.attempt("put").text
    project.transform("load", project.source("rows.csv", "id\n9\n"), rules(CUSTOMER, types=[EX + "C"]), output="graph")
    assert f"{project.id}/put" in project.attempt("load").text
    draw(project, *chain("rows", "put", "graph"))
    assert "pushed records" in failure(project)
    assert space.triples() == {("customer/1", "a", "Customer")}


def test_a_pushed_triple_leads_to_its_rule(space):
    space.mapping("call", "id:String,name:String", rules(CUSTOMER, direct("name", EX + "called") | {"id": "called"}))
    ok(space.push("call", id="1", name="Acme"))
    triple = f'<{EX}customer/1> <{EX}called> "Acme"'
    (origin,) = ok(space.http.get("/api/workspace/origin", params={"triple": triple, "graph": space.graph})).json()
    assert (origin["task"], origin["rule"], origin["run"]) == ("call", "called", None)
    assert [each["task"] for each in origin["sources"]] == ["callInput"]
    assert not ok(space.http.get(f"{space.project.path}/tasks/call/staleness")).json()["stale"]


def test_a_bad_request_harms_none_that_shares_its_commit(project):
    space = Space(project)
    words = complex_rule(apply("tokenize", "word"), EX + "word", isAttribute=True)
    space.mapping("put", "id:Integer,word:String", rules(CUSTOMER, words))
    space.mapping("slip", "id:Integer,word:String", rules(CUSTOMER, direct("wrod", EX + "word")))
    sent = [("put", "one"), ("put", "two words"), ("slip", "one")] * 12
    with ThreadPoolExecutor(12) as clients:
        answers = list(clients.map(lambda at: space.push(sent[at][0], id=at, word=sent[at][1]), range(len(sent))))
    assert [each.status_code for each in answers] == [200, 400, 400] * 12
    assert len({each.json()["transactionTime"] for each in answers[::3]}) == 12
    assert refused(space.batch(("put", {"id": 1}), ("put", {"id": 2, "word": "a b"}))).startswith("Item 2 (put): Rule")
    assert space.triples() == {(f"customer/{at}", "word", "one") for at in range(0, 36, 3)}


def test_acknowledged_records_survive_a_kill(tmp_path):
    acknowledged, numbers, times = set(), count(), [0]

    def push_until_killed(server, enough):
        with suppress(httpx2.TransportError):
            for number in numbers:
                names = [{"space": "shop", "name": "put"}] * 2
                items = [{"mapping": name, "parameters": {"id": f"{number}-{at}"}} for at, name in enumerate(names)]
                answer = ok(server.http.post("/ws/absorb", json=items, params={"wait": number % 2 == 0}))
                acknowledged.add(str(number))
                times.append(answer.json()["transactionTime"])
                if len(acknowledged) >= enough:
                    server.process.kill()

    for round_ in (1, 2):
        with Server(tmp_path) as server, ThreadPoolExecutor(8) as clients:
            if round_ == 1:
                customers(server.project("shop"))
            earlier = len(times)
            list(clients.map(push_until_killed, [server] * 8, [100 * round_] * 8))
            assert server.process.wait() == -9
            assert min(times[earlier:]) > max(times[:earlier])
    with Server(tmp_path) as server:
        stored = [each.rpartition("/")[2].split("-") for (each,) in server.select("SELECT ?s { ?s a ?type }")]
    firsts, seconds = ({number for number, at in stored if at == half} for half in "01")
    assert acknowledged <= firsts == seconds
