import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx2
import pytest

from sericin.kg.guards.network import NetworkGuard
from sericin.kg.store.service import SparqlLimits
from tests.store.serving import serving

NUMBERS = " ".join(map(str, range(300)))
ENDLESS = "{ " + " ".join(f"VALUES ?{name} {{ {NUMBERS} }}" for name in "abcde") + " }"
COUNT = f"SELECT (COUNT(*) AS ?n) {ENDLESS}"


@pytest.fixture(scope="module")
def hasty(tmp_path_factory):
    limits = SparqlLimits(query_seconds=1, update_seconds=0.5, text_bytes=1 << 20, workers=1)
    with serving(tmp_path_factory.mktemp("store"), limits=limits) as endpoint:
        yield endpoint


@pytest.fixture(scope="module")
def cramped(tmp_path_factory):
    limits = SparqlLimits(query_seconds=600, memory_bytes=100 << 20, workers=1)
    with serving(tmp_path_factory.mktemp("store"), limits=limits) as endpoint:
        yield endpoint


def test_the_deadline_ends_a_query_and_an_update(hasty):
    for response in (hasty.query(COUNT), hasty.try_update(f"INSERT {{ <urn:x:a> <urn:x:p> ?n }} WHERE {{ {COUNT} }}")):
        assert response.status_code == 422
        assert "time limit" in response.json()["detail"]


def test_a_late_error_breaks_the_connection(hasty):
    with pytest.raises(httpx2.RemoteProtocolError, match="incomplete"):
        hasty.query(f"SELECT * {ENDLESS}", "text/csv")


def test_a_client_that_stops_reading_keeps_no_worker_past_the_deadline(hasty):
    with hasty.client.stream("GET", "/sparql", params={"query": f"SELECT * {ENDLESS}"}):
        assert hasty.rows("SELECT (1 AS ?n) {}") == ["1"]


def test_a_long_text_is_refused(hasty):
    assert hasty.query("ASK {}" + " " * (1 << 20)).status_code == 413


def test_the_memory_cap_ends_a_query(cramped):
    assert "memory limit" in cramped.query(f"SELECT * {ENDLESS} ORDER BY ?e").json()["detail"]
    assert cramped.rows("SELECT (1 AS ?n) {}") == ["1"]


def test_deep_nesting_ends_only_a_worker(cramped):
    for response in (
        cramped.query("ASK " + "{" * 50_000 + "}" * 50_000),
        cramped.try_update("INSERT {} WHERE " + "{" * 50_000 + "}" * 50_000),
    ):
        assert response.status_code == 422
    assert cramped.rows("SELECT (1 AS ?n) {}") == ["1"]


def test_a_client_that_leaves_ends_its_update(cramped):
    with pytest.raises(httpx2.ReadTimeout):
        cramped.client.post("/sparql", data={"update": f"INSERT {{}} WHERE {{ {COUNT} }}"}, timeout=0.3)
    cramped.update("INSERT DATA { <urn:x:a> <urn:x:p> 1 }")
    assert cramped.rows("SELECT ?o { ?s ?p ?o }") == ["1"]


def test_a_client_that_leaves_frees_the_only_worker(cramped):
    with pytest.raises(httpx2.ReadTimeout):
        cramped.client.post("/sparql", data={"query": COUNT}, timeout=0.3)
    with cramped.client.stream("GET", "/sparql", params={"query": f"SELECT * {ENDLESS}"}) as response:
        assert response.status_code == 200
    assert cramped.rows("SELECT (1 AS ?n) {}") == ["1"]


class Remote(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        is_query = self.command == "POST"
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = b"?x\n42\n" if is_query else b"<#it> <urn:x:p> 42 ."
        self.send_response({"/moved": 307, "/missing": 404}.get(self.path, 200))
        self.send_header("Location", getattr(self.server, "elsewhere", "/"))
        self.send_header("Content-Type", "text/tab-separated-values" if is_query else "text/turtle")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_GET  # noqa: N815

    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="module")
def remotes():
    """Two servers on this machine. Only the first is allowed, and it can redirect to the second."""
    servers = [HTTPServer(("127.0.0.1", 0), Remote) for _ in range(2)]
    for server in servers:
        server.requests, server.url = [], f"http://127.0.0.1:{server.server_port}/"
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
    servers[0].elsewhere = servers[1].url
    yield servers
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture(scope="module")
def guarded(tmp_path_factory, remotes):
    network = NetworkGuard(frozenset({f"127.0.0.1:{remotes[0].server_port}"}))
    with serving(tmp_path_factory.mktemp("store"), network) as endpoint:
        yield endpoint


def test_an_allowed_host_can_be_reached(guarded, remotes):
    url = remotes[0].url
    assert guarded.rows(f"PREFIX r: <{url}> SELECT ?x {{ service r:service {{ ?x ?service ?o }} }}") == ["42"]
    guarded.update(f"LOAD <{url}> INTO GRAPH <urn:x:g>; LOAD SILENT <{url}missing>")
    guarded.update(f"INSERT {{ <urn:x:a> <urn:x:p> ?x }} WHERE {{ SERVICE <{url}> {{ ?x ?p ?o }} }}")
    assert guarded.rows("SELECT ?s { ?s ?p 42 }") == [f"<{url}#it>", "<urn:x:a>"]
    assert guarded.try_update(f"LOAD <{url}missing>").status_code == 400


@pytest.mark.parametrize(
    "clause",
    ["SERVICE <URL>", "service silent r:", "SERVICESILENT<URL>", "SERVICEr:", "?s ?p 1SERVICE<URL>", "SERVICE ?v"],
)
def test_service_reaches_no_other_host(guarded, remotes, clause):
    url = remotes[1].url
    pattern = f"{{ VALUES ?v {{ r: }} {clause.replace('URL', url)} {{}} }}"
    for response in (
        guarded.query(f"PREFIX r: <{url}> ASK {pattern}"),
        guarded.try_update(f"PREFIX r: <{url}> INSERT {{}} WHERE {pattern}"),
    ):
        assert response.status_code == 403
        assert "--allow-host" in response.json()["detail"]
    assert remotes[1].requests == []


def test_load_redirects_and_escapes_reach_no_other_host(guarded, remotes):
    allowed, closed = (remote.url for remote in remotes)
    for update in (f"LOAD <{closed}>", f"LOAD SILENT <{closed}>", f"LOAD <{allowed}moved>"):
        assert "--allow-host" in guarded.try_update(update).json()["detail"]
    assert guarded.try_update(f"LOAD <{closed}>; not valid").status_code == 403
    assert guarded.try_update(f"CREATE GRAPH <urn:x:e>; CREATE GRAPH <urn:x:e>; LOAD <{closed}>").status_code == 400
    assert guarded.try_update(f"MOVE <urn:x:e> TO DEFAULT; INSERT {{}} WHERE {{ SERVICE <{closed}> {{}} }}").is_error
    assert guarded.query(f"ASK {{ SERVICE <{allowed}moved> {{}} }}").status_code == 502
    ambiguous = f"PREFIX silentr: <{allowed}> PREFIX r: <{closed}> ASK {{ SERVICE silentr: {{}} }}"
    assert guarded.query(ambiguous).status_code == 403
    assert guarded.query(f"ASK {{ \\u0053ERVICE <{closed}> {{}} }}").status_code == 400
    assert remotes[1].requests == []


def test_words_that_look_like_service_are_harmless(guarded):
    query = "PREFIX service: <urn:service:> SELECT ?service { BIND('SERVICE <urn:x> {}' AS ?service) } # SERVICE"
    assert guarded.rows(query) == ['"SERVICE <urn:x> {}"']
