"""The W3C's tests of the SPARQL 1.1 Protocol and Graph Store Protocol. There are no exceptions."""

from pathlib import Path
from urllib.parse import urlsplit

import pytest
import rdflib
from pyoxigraph import QueryBoolean, QueryResultsFormat, QuerySolutions, RdfFormat, parse, parse_query_results
from rdflib.compare import isomorphic

from tests.reference import SHARED, needs_shared

pytestmark = needs_shared

MF = rdflib.Namespace("http://www.w3.org/2001/sw/DataAccess/tests/test-manifest#")
HT = rdflib.Namespace("http://www.w3.org/2011/http#")
CNT = rdflib.Namespace("http://www.w3.org/2011/content#")
UT = rdflib.Namespace("http://www.w3.org/2009/sparql/tests/test-update#")
STATUS = {"OK": "200", "Created": "201", "NoContent": "204", "NotFound": "404"}

manifest = rdflib.Graph()
for path in sorted((SHARED / "suites/sparql11").glob("*/manifest*.ttl")):
    manifest.parse(path)
CASES = sorted(case for entries in manifest.objects(None, MF.entries) for case in manifest.items(entries))


def headers_of(message):
    headers = manifest.value(message, HT.headers)
    return {
        str(manifest.value(header, HT.fieldName)): str(manifest.value(header, HT.fieldValue))
        for header in (manifest.items(headers) if headers else ())
    }


def body_of(message):
    if body := manifest.value(message, HT.body):
        return manifest.value(body, CNT.chars).encode(manifest.value(body, CNT.characterEncoding) or "utf-8")
    return None


def check(response, expected):
    names = [status.partition("#")[2] for status in manifest.objects(expected, MF.expectedStatus)]
    prefixes = tuple(STATUS.get(name) or name.removeprefix("StatusCode")[0] for name in names)
    assert str(response.status_code).startswith(prefixes), response.text
    for name, value in headers_of(expected).items():
        assert response.headers[name] == value
    if body := body_of(expected):
        assert isomorphic(rdflib.Graph().parse(data=response.text), rdflib.Graph().parse(data=body))
    form = str(manifest.value(expected, MF.expectedFormat))
    if form == "RDF":
        list(parse(response.content, RdfFormat.from_media_type(response.headers["content-type"])))
    elif form != "None":
        syntax = QueryResultsFormat.from_media_type(response.headers["content-type"])
        results = parse_query_results(response.content, syntax)
        assert isinstance(results, QueryBoolean if form == "boolean" else QuerySolutions)
        if (boolean := manifest.value(expected, MF.expectedBoolean)) is not None:
            assert bool(results) == boolean.value


def test_every_case_is_found():
    assert len(CASES) == 47


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.partition("#")[2])
def test_case(endpoint, case):
    for data in manifest.objects(case, UT.graphData):
        content = Path(urlsplit(manifest.value(data, UT.graph)).path).read_bytes()
        assert endpoint.send("PUT", content, graph=str(manifest.value(data, rdflib.RDFS.label))).is_success
    location = ""
    for request in manifest.items(manifest.value(manifest.value(case, MF.action), HT.requests)):
        target = manifest.value(request, HT.absolutePath).replace("/sparql/", "/sparql", 1)
        target = target.replace("/gsp", "/graph-store", 1).replace("$LOCATION$", location)
        method = str(manifest.value(request, HT.methodName))
        response = endpoint.client.request(method, target, headers=headers_of(request), content=body_of(request))
        expected = manifest.value(request, HT.resp)
        check(response, expected)
        if manifest.value(expected, MF.expectedLocation):
            location = response.headers["location"]
