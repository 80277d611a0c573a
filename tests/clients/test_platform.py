"""DataPlatform's routes and the token endpoint, without a client."""

import base64
import random
import time

import pytest

from sericin.server import access
from tests.driver import N_TRIPLES, ok, triples

SPARQL, UPDATE, GRAPH = (f"/dataplatform/proxy/default/{name}" for name in ("sparql", "update", "graph"))
CATALOG = "/dataplatform/api/querycatalog"
TOKENS = "/auth/realms/cmem/protocol/openid-connect/token"
IMPORTS, LABEL = "<http://www.w3.org/2002/07/owl#imports>", "<http://www.w3.org/2000/01/rdf-schema#label>"


def update(server, text, **fields):
    ok(server.http.post(UPDATE, data={"update": text, **fields}))


def values(server, query, **fields):
    answer = server.http.post(SPARQL, data={"query": query, **fields}, headers={"Accept": "text/csv"})
    return ok(answer).text.split()[1:]


def refusal(response):
    return response.status_code, response.json()["detail"]


NUMBERS = "{ VALUES ?n { 3 1 2 2 4 1 5 } }"


@pytest.mark.parametrize(
    ("query", "fields", "expected"),
    [
        (f"SELECT ?n {NUMBERS} ORDER BY ?n", {"limit": 3}, "112"),
        (f"SELECT ?n {NUMBERS} ORDER BY ?n", {"limit": 0}, ""),
        (f"SELECT ?n {NUMBERS} ORDER BY ?n # LIMIT 1", {"offset": 4, "limit": ""}, "345"),
        (f"SELECT ?n {NUMBERS} ORDER BY ?n LIMIT 2", {"limit": 5, "distinct": "true"}, "12"),
        (f"select reduced ?n {NUMBERS} order by ?n offset 1 limit 4", {"limit": 2, "distinct": "true"}, "23"),
        (f"SELECT ?n {NUMBERS} ORDER BY ?n LIMIT2OFFSET1", {"offset": 0}, "11"),
        (f"SELECT DISTINCT ?n {NUMBERS} ORDER BY ?n LIMIT 9 VALUES ?n {{ 2 4 5 }}", {"offset": 1}, "45"),
        (f"SELECT ?n {{ SELECT ?n {NUMBERS} ORDER BY DESC(?n) LIMIT 3 }} ORDER BY ?n", {"limit": 2}, "34"),
        ('PREFIX limit: <urn:> SELECT (STRLEN("} LIMIT") AS ?limit) {} ORDER BY (limit:1)', {"limit": 1}, "7"),
        ("ASK {}", {"limit": 0}, "true"),
    ],
)
def test_modifiers(server, query, fields, expected):
    assert "".join(values(server, query, **fields)) == expected


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"limit": "-1"}, "limit"),
        ({"timeout": "soon"}, "timeout"),
        ({"base64encoded": "true"}, "Base64"),
        ({"query": "SELECT * { LIMIT", "limit": 1}, "Invalid SPARQL"),
    ],
)
def test_a_wrong_field_is_named(server, fields, cause):
    status, detail = refusal(server.http.post(SPARQL, data={"query": "ASK {}"} | fields))
    assert status == 400
    assert cause in detail


def test_the_timeout_stops_a_query_and_an_update(server):
    endless = " ".join(f"VALUES ?v{each} {{ 0 1 2 3 4 5 6 7 8 9 }}" for each in range(11))
    count = f"SELECT (COUNT(*) AS ?n) {{ {endless} }}"
    for path, fields in (
        (SPARQL, {"query": count}),
        (UPDATE, {"update": f"INSERT {{ <urn:a> <urn:b> ?n }} WHERE {{ {count} }}"}),
    ):
        answer = server.http.post(path, params={"timeout": 200}, data=fields)
        assert refusal(answer) == (422, "Stopped at the time limit of 0.2 seconds.")


@pytest.mark.parametrize("seed", range(5))
def test_imports_equal_a_plain_closure(server, seed):
    chance, names = random.Random(seed), [f"urn:closure:{seed}:{each}" for each in range(7)]
    stored = names[:-1]
    edges = {name: chance.sample(names, chance.randrange(1, 3)) for name in stored}
    numbers = {name: chance.sample(range(12), 3) for name in stored}
    for name in stored:
        own = "".join(f"<{name}> {IMPORTS} <{each}> ." for each in edges[name])
        data = "".join(f"<urn:s> <urn:n> {each} ." for each in numbers[name])
        update(server, f"INSERT DATA {{ GRAPH <{name}> {{ {own} {data} <urn:other> {IMPORTS} <{names[5]}> }} }}")
    root, reached = names[0], {names[0]}
    for _ in names:
        reached |= {each for name in reached for each in edges[name] if each in stored}
    expected = sorted({str(each) for name in reached for each in numbers[name]})

    assert sorted(values(server, f"SELECT ?n FROM <{root}> {{ ?s <urn:n> ?n }}")) == expected
    assert sorted(values(server, "SELECT ?n { ?s <urn:n> ?n }", **{"default-graph-uri": root})) == expected
    assert set(values(server, f"SELECT ?g FROM NAMED <{root}> {{ GRAPH ?g {{ }} }}")) == reached
    assert len(server.select(f"SELECT ?n FROM <{root}> {{ ?s <urn:n> ?n }}")) == 3
    lines = ok(server.http.get(GRAPH, params={"graph": root}, headers=N_TRIPLES)).text.splitlines()
    assert len(lines) == len(set(lines))
    assert triples("\n".join(lines)) == set().union(*map(server.graph, reached))
    assert set(ok(server.http.get("/dataplatform/graphs/imports", params={"graph": root})).json()) == reached - {root}

    found = ok(server.http.get("/dataplatform/graphs/importTree", params={"graph": root})).json()
    branches = [each for below in found["tree"].values() for each in below]
    assert len({root, *branches}) == len(branches) + 1
    for name in reached:
        assert sorted(found["tree"].get(name, []) + found["ignored"].get(name, [])) == sorted(edges[name])


def test_using_follows_imports_and_with_does_not(server):
    update(server, f"INSERT DATA {{ GRAPH <urn:top> {{ <urn:top> {IMPORTS} <urn:low> }} }}")
    update(server, "INSERT DATA { GRAPH <urn:low> { <urn:a> <urn:deep> 1 } }")

    def copied(number, before="", using="", **fields):
        copy = f"urn:copy:{number}"
        update(server, f"{before} INSERT {{ GRAPH <{copy}> {{ ?s ?p ?o }} }} {using} WHERE {{ ?s ?p ?o }}", **fields)
        return len(server.select(f"SELECT * FROM <{copy}> {{ ?s ?p ?o }}"))

    assert copied(1, using="USING <urn:top>") == copied(2, **{"default-graph-uri": "urn:top"}) == 2
    assert copied(3, before="WITH <urn:top>") == copied(4, using="USING <urn:top>", owlImportsResolution="false") == 1


def test_graphs_are_guarded(server, project):
    turtle = {"content": "<urn:a> <urn:b> <urn:c> .", "headers": {"Content-Type": "text/turtle"}}
    assert server.http.post(GRAPH, **turtle).status_code == 400
    assert server.http.post(GRAPH, params={"graph": ""}, **turtle).status_code == 400
    assert server.http.put(GRAPH, params={"graph": "urn:sericin:system:runs"}, **turtle).status_code == 403
    for method in ("GET", "DELETE"):
        assert server.http.request(method, GRAPH, params={"graph": "urn:absent"}).status_code == 404
    for path in ("imports", "importTree"):
        assert server.http.get(f"/dataplatform/graphs/{path}", params={"graph": "no iri"}).status_code == 400
    assert not [each for each in ok(server.http.get("/dataplatform/graphs/list")).json() if "system" in each["iri"]]


def test_titles(server):
    update(
        server,
        f"""INSERT DATA {{ GRAPH <urn:t:1> {{ <urn:cat> {LABEL} "Cat"@en, "Katze"@de }}
        GRAPH <urn:t:2> {{ <urn:cat> {LABEL} "Felis" }} }}""",
    )

    def titles(*iris, language="", **parameters):
        answer = server.http.post(
            "/dataplatform/api/explore/titles", json=iris, params=parameters, headers={"Accept-Language": language}
        )
        return [(each["title"], each["lang"], each["fromIri"]) for each in ok(answer).json().values()]

    assert titles("urn:cat", "https://example.org/dog", "no iri") == [
        ("Cat", "en", False),
        ("dog", "", True),
        ("no iri", "", True),
    ]
    assert titles("urn:cat", language="de-CH") == [("Katze", "de", False)]
    assert titles("urn:cat", contextGraph="urn:t:2") == [("Felis", "", False)]
    assert server.http.post("/dataplatform/api/explore/titles", json={"iri": "urn:cat"}).status_code == 400


def test_a_stored_query_keeps_what_a_change_does_not_name(server):
    context, text = {"contextGraph": "urn:catalog:"}, 'ASK { ?s ?p """\\" }\r\n""" } # ü'
    labels = [{"value": "Any?", "lang": "en"}, {"value": "Gibt es?", "lang": "de"}]
    given = {"queryText": text, "labels": labels, "descriptions": [{"value": "Looks."}]}
    iri = ok(server.http.post(CATALOG, params=context, json=given)).json()["iri"]
    update(server, f"INSERT DATA {{ GRAPH <urn:catalog:> {{ <{iri}> <urn:owner> 'Ann' }} }}")

    def listed(**parameters):
        return ok(server.http.get(CATALOG, params=context | parameters)).json()["payload"]

    [first] = listed(langPref="de")
    assert (first["queryText"], first["labels"]) == (text, labels[::-1])
    ok(
        server.http.put(
            CATALOG, params=context, json={"iri": iri, "queryText": "DROP ALL", "labels": [{"value": "Any?"}]}
        )
    )
    [second] = listed()
    assert (second["labels"], second["descriptions"][0]["value"], second["created"]) == (
        labels,
        "Looks.",
        first["created"],
    )
    assert second["queryTypes"][0].endswith("SparqlUpdate")
    assert server.select(f"SELECT ?o {{ <{iri}> <urn:owner> ?o }}") == [("Ann",)]
    assert server.select(f"SELECT * {{ <{iri}> a <https://vocab.eccenca.com/shui/SparqlQuery> }}") == []

    renamed = {"iri": iri, "queryText": text, "labels": [{"value": "New"}], "descriptions": [{"value": ""}]}
    ok(server.http.put(CATALOG, params=context, json=renamed))
    assert [(each["labels"], each["descriptions"]) for each in listed()] == [([{"value": "New", "lang": ""}], [])]
    update(server, f"INSERT DATA {{ GRAPH <urn:catalogs> {{ <urn:catalogs> {IMPORTS} <urn:catalog:> }} }}")
    assert listed(contextGraph="urn:catalogs") == listed()
    assert listed(contextGraph="urn:catalogs", owlImportsResolution=False) == []

    assert server.http.post(CATALOG, params=context, json=renamed).status_code == 409
    ok(server.http.delete(CATALOG, params=context | {"queryIri": iri}))
    assert server.select("SELECT * FROM <urn:catalog:> { ?s ?p ?o }") == []
    assert server.http.put(CATALOG, params=context, json=renamed).status_code == 404
    assert server.http.delete(CATALOG, params=context | {"queryIri": iri}).status_code == 404


@pytest.mark.parametrize(
    ("graph", "fields", "status"),
    [
        ("urn:sericin:system:runs", {}, 403),
        ("no iri", {}, 400),
        ("urn:refused", {"iri": "no iri"}, 400),
        ("urn:refused", {"queryText": ""}, 400),
        ("urn:refused", {"queryText": "x" * 1_000_001}, 400),
        ("urn:refused", {"labels": [{"value": "a", "lang": "not a tag"}]}, 400),
    ],
    ids=range(6),
)
def test_a_wrong_stored_query_is_refused(server, graph, fields, status):
    answer = server.http.post(CATALOG, params={"contextGraph": graph}, json={"queryText": "ASK {}"} | fields)
    assert answer.status_code == status
    assert server.select("SELECT * FROM <urn:refused> { ?s ?p ?o }") == []


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def ask_for_token(server, auth=None, **form):
    return server.http.post(
        TOKENS, data={"grant_type": "client_credentials"} | form, headers={"Authorization": ""}, auth=auth
    )


def is_accepted(server, token):
    return server.http.get("/dataplatform/actuator/health", headers=bearer(token)).status_code == 200


def test_an_access_token_depends_on_the_admin_token_alone(server):
    answer = ok(ask_for_token(server, client_secret=server.token))
    assert answer.headers["cache-control"] == "no-store"
    assert is_accepted(server, ok(ask_for_token(server, auth=("any", server.token))).json()["access_token"])
    assert access.Credentials([server.token]).accept_bearer(answer.json()["access_token"])
    assert not is_accepted(server, access.Credentials(["an earlier one"]).access_token())


def test_an_access_token_expires_and_cannot_be_prolonged(server, monkeypatch):
    now = time.time()
    with monkeypatch.context() as patched:
        patched.setattr(time, "time", lambda: now - 2 * access.ACCESS_TOKEN_SECONDS)
        expired = access.Credentials([server.token]).access_token()
    fresh = access.Credentials([server.token]).access_token()
    assert (is_accepted(server, fresh), is_accepted(server, expired)) == (True, False)
    assert not is_accepted(server, fresh.rpartition(".")[0] + "." + expired.rpartition(".")[2])
    assert not is_accepted(server, fresh.rpartition(".")[0] + ".")
    assert not is_accepted(server, "e30.e30." + base64.urlsafe_b64encode(b"wrong").decode())
    assert ask_for_token(server, client_secret=fresh).status_code == 401


@pytest.mark.parametrize(
    ("form", "status", "error"),
    [
        ({}, 401, "invalid_client"),
        ({"client_secret": "wrong"}, 401, "invalid_client"),
        ({"grant_type": "password", "password": "admin"}, 400, "invalid_grant"),
        ({"grant_type": "refresh_token"}, 400, "unsupported_grant_type"),
    ],
)
def test_no_token_without_the_secret(server, form, status, error):
    answer = ask_for_token(server, **form)
    assert (answer.status_code, answer.json()["error"]) == (status, error)


def test_every_route_needs_a_credential(server):
    paths = [each for each in ok(server.http.get("/openapi.json")).json()["paths"] if each.startswith("/dataplatform/")]
    assert len(paths) > 10
    assert {server.http.get(each, headers=bearer("wrong")).status_code for each in paths} == {401}


def test_the_shapes_catalog_holds_the_shapes_of_the_package(server):
    query = "ASK FROM <https://vocab.eccenca.com/shacl/> { ?shape a <http://www.w3.org/ns/shacl#NodeShape> }"
    headers = {"Accept": "application/sparql-results+json"}
    answer = server.http.post("/dataplatform/proxy/default/sparql", data={"query": query}, headers=headers)
    assert ok(answer).json()["boolean"]
