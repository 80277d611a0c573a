import codecs
import gzip

import pytest

from sericin.kg.model.names import RDF, SYSTEM_GRAPHS

TURTLE = '<urn:x:a> <urn:x:p> "é\\n"@fr, 1, [ <urn:x:p> <urn:x:b> ] .'
ALL = "SELECT ?g ?o { GRAPH ?g { ?s <urn:x:p> ?o } FILTER(!isBlank(?o)) }"
PART = f'--b\r\nContent-Disposition: form-data; name="f"; filename="a.ttl"\r\n\r\n{TURTLE}\r\n'
CUT_FORM = PART + PART
NESTED_TERMS = "<urn:x:a> <urn:x:p> " + "<<( <urn:x:a> <urn:x:p> " * 99 + "1" + " )>>" * 99 + " ."
ENTITY_BOMB = (
    '<!DOCTYPE r [<!ENTITY e0 "ha">'
    + "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(9))
    + ']><r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><r:Description r:value="&e9;"/></r:RDF>'
)


@pytest.mark.parametrize(
    "media_type",
    [
        "text/turtle",
        "application/n-triples",
        "application/n-quads",
        "application/trig",
        "application/rdf+xml",
        "application/ld+json",
    ],
)
def test_each_syntax_goes_out_and_in(endpoint, media_type):
    assert endpoint.send("PUT", codecs.BOM_UTF8 + TURTLE.encode(), graph="urn:x:g").status_code == 201
    response = endpoint.client.get("/graph-store", params={"graph": "urn:x:g"}, headers={"Accept": media_type})
    assert response.headers["content-type"].startswith(media_type)
    assert endpoint.send("PUT", response.content, media_type, graph="urn:x:g").status_code == 204
    assert endpoint.rows(ALL) == ['<urn:x:g>\t"é\\n"@fr', "<urn:x:g>\t1", "<urn:x:g>\t<urn:x:b>"]


def test_a_dataset_goes_to_the_graphs_that_it_names(endpoint):
    trig = "<urn:x:g> { <urn:x:a> <urn:x:p> 1 } <urn:x:h> { <urn:x:a> <urn:x:p> 2 }"
    assert endpoint.send("POST", trig, "application/trig").status_code == 204
    assert endpoint.send("PUT", "<urn:x:a> <urn:x:p> <urn:x:b> <urn:x:h> .", "application/n-quads").status_code == 204
    assert endpoint.rows(ALL) == ["<urn:x:g>\t1", "<urn:x:h>\t<urn:x:b>"]


def test_blank_nodes_of_two_uploads_stay_apart(endpoint):
    for _ in range(2):
        endpoint.send("POST", "_:same <urn:x:p> 1 .", graph="urn:x:g")
    assert len(endpoint.rows(ALL)) == 2


def test_an_empty_document_leaves_an_empty_graph(endpoint):
    endpoint.send("PUT", TURTLE, graph="urn:x:g")
    endpoint.send("PUT", "", graph="urn:x:g")
    response = endpoint.client.get("/graph-store", params={"graph": "urn:x:g"})
    assert (response.status_code, response.text) == (200, "")


def test_large_compressed_uploads_replace_and_drop(endpoint):
    def packed(rows):
        return gzip.compress("".join(f'<urn:x:{row:0400}> <urn:x:p> "{row}" .\n' for row in rows).encode(), 1)

    headers = {"Content-Type": "application/n-triples", "Content-Encoding": "gzip"}
    content = packed(range(3000)) + packed(range(3000, 6000))
    assert endpoint.client.put("/graph-store?graph=urn:x:g", content=content, headers=headers).status_code == 201
    assert endpoint.rows("SELECT (COUNT(*) AS ?n) { ?s ?p ?o }") == ["6000"]
    files = {"file": ("more.NT.gz", packed([7]), "application/octet-stream")}
    assert endpoint.client.put("/graph-store?graph=urn:x:g", files=files).status_code == 204
    assert endpoint.rows(ALL) == ['<urn:x:g>\t"7"']
    assert endpoint.client.delete("/graph-store?graph=urn:x:g").status_code == 204
    assert endpoint.client.head("/graph-store?graph=urn:x:g").status_code == 404


@pytest.mark.parametrize(
    ("method", "graph", "media_type", "content", "status", "cause"),
    [
        ("PUT", "urn:x:g", "text/turtle", "<urn:x:a> <urn:x:p> 2 .\n<urn:x:a> <urn", 400, "line 2"),
        ("PUT", "urn:x:g", "text/turtle", b'<urn:x:a> <urn:x:p> "\xe9" .', 400, "UTF-8"),
        ("PUT", "urn:x:g", "application/rdf+xml", f'<r:RDF xmlns:r="{RDF}">\n', 400, "line 2"),
        ("PUT", "urn:x:g", "application/rdf+xml", "", 400, "ends before"),
        ("PUT", "urn:x:g", "text/csv", "a,b", 415, "text/turtle"),
        ("PUT", "no iri", "text/turtle", TURTLE, 400, "absolute IRI"),
        ("GET", "no iri", "text/turtle", "", 400, "absolute IRI"),
        ("PUT", None, "text/turtle", TURTLE, 400, "which graph"),
        ("DELETE", None, "text/turtle", "", 400, "which graph"),
        ("PUT", "urn:x:g", "application/trig", f"<urn:x:h> {{ {TURTLE} }}", 400, "<urn:x:h>"),
        ("POST", None, "application/trig", f"[] {{ {TURTLE} }}", 400, "blank node"),
        ("POST", None, "application/trig", f"{TURTLE} <{SYSTEM_GRAPHS}p> {{ {TURTLE} }}", 403, "configuration"),
        ("PUT", SYSTEM_GRAPHS + "p", "text/turtle", TURTLE, 403, "configuration"),
        ("DELETE", SYSTEM_GRAPHS + "p", "text/turtle", "", 403, "configuration"),
        ("PUT", "urn:x:g", "multipart/form-data; boundary=b", "not multipart", 400, "multipart"),
        ("PUT", "urn:x:g", "application/ld+json", '{"@context": "urn:x:remote"}', 400, "context"),
        ("PUT", "urn:x:g", "application/rdf+xml", ENTITY_BOMB, 422, "entity bomb"),
        ("PUT", "urn:x:g", "text/turtle", f"PREFIX : <urn:{'x' * 50_000}> :a :p {':b,' * 999} :c .", 422, "limit"),
        ("PUT", "urn:x:g", "application/ld+json", "[" * 300 + "]" * 300, 422, "nested"),
        ("PUT", "urn:x:g", "multipart/form-data; boundary=b", CUT_FORM, 400, "cut short"),
        ("PUT", "urn:x:g", "text/turtle", NESTED_TERMS, 422, "nested"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_refused_request_changes_nothing(endpoint, method, graph, media_type, content, status, cause):
    endpoint.send("PUT", "<urn:x:a> <urn:x:p> 1 .", graph="urn:x:g")
    response = endpoint.send(method, content, media_type, **({"graph": graph} if graph else {}))
    assert response.status_code == status
    assert cause in response.json()["detail"]
    assert endpoint.rows("SELECT ?o { ?s ?p ?o }") == ["1"]


@pytest.mark.parametrize(
    ("content", "status", "cause"),
    [
        (gzip.compress(TURTLE.encode())[:-9], 400, "cut short"),
        (TURTLE.encode(), 400, "not valid gzip"),
        (gzip.compress(b" " * (8 << 20)) * 12, 422, "expands"),
    ],
    ids=["truncated", "plain", "bomb"],
)
def test_bad_gzip_is_refused(endpoint, content, status, cause):
    headers = {"Content-Type": "text/turtle", "Content-Encoding": "gzip"}
    response = endpoint.client.put("/graph-store?default", content=content, headers=headers)
    assert response.status_code == status
    assert cause in response.json()["detail"]
