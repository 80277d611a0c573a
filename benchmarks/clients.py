"""DataPlatform's routes beside Sericin's own, and its lists at two sizes."""

import statistics
import time
from functools import partial

from benchmarks.harness import row
from tests.driver import N_TRIPLES, ok

PLATFORM = "/dataplatform"
_IMPORTS = "<http://www.w3.org/2002/07/owl#imports>"
_LABEL = "<http://www.w3.org/2000/01/rdf-schema#label>"


def _medians(times, *requests):
    """In turns, so that a change of the machine's load hits all alike."""

    def seconds(request):
        started = time.perf_counter()
        ok(request())
        return time.perf_counter() - started

    return map(statistics.median, zip(*([seconds(each) for each in requests] for _ in range(times)), strict=True))


def _store(server, quads):
    ok(server.http.post("/graph-store", content="".join(quads), headers={"Content-Type": "application/n-quads"}))


def platform_queries(project, triples=100_000):
    http = project.http
    for graph, first in (("urn:main", 0), ("urn:imported", triples * 9 // 10)):
        numbers = range(first, first + triples)
        _store(project.server, (f'<urn:e:{each}> {_LABEL} "Entity {each}" <{graph}> .\n' for each in numbers))
    _store(project.server, [f"<urn:main> {_IMPORTS} <urn:imported> <urn:main> .\n"])

    def query(path, text, **fields):
        return partial(http.post, path, data={"query": text, **fields}, headers={"Accept": "text/csv, text/plain"})

    one, both, sparql = "FROM <urn:main>", "FROM <urn:main> FROM <urn:imported>", f"{PLATFORM}/proxy/default/sparql"
    look_up = "SELECT * {} {{ <urn:e:7> ?p ?o }}".format
    download = partial(http.get, f"{PLATFORM}/proxy/default/graph?graph=urn:main", headers=N_TRIPLES)
    for work, times, ours, plain in (
        ("A look-up with imports", 200, query(sparql, look_up(one)), query("/sparql", look_up(both))),
        ("A look-up with a limit", 200, query(sparql, look_up(""), limit=1), query("/sparql", look_up("") + "LIMIT 1")),
        (
            f"Download two graphs of {triples:,} triples, merged",
            3,
            download,
            query("/sparql", f"CONSTRUCT {{ ?s ?p ?o }} {both} {{ ?s ?p ?o }}"),
        ),
    ):
        seconds, peer = _medians(times, ours, plain)
        row(
            work, f"{seconds * 1000:,.1f} ms", f"/sparql: {peer * 1000:,.1f} ms", f"{seconds / peer:.2f} times its time"
        )


def platform_lists(project):
    http, taken = project.http, {}
    catalog = "<https://ns.eccenca.com/data/queries/>"
    for size in (200, 2000):
        names = [f"urn:g:{each}" for each in range(size)]
        _store(project.server, (f'<{each}> {_LABEL} "Graph" <{each}> .\n' for each in names))
        text = '<https://vocab.eccenca.com/shui/queryText> "ASK {}"'
        _store(project.server, (f"<{each}> {text} {catalog} .\n" for each in names))
        requests = {
            "graphs": partial(http.get, f"{PLATFORM}/graphs/list"),
            "stored queries": partial(http.get, f"{PLATFORM}/api/querycatalog"),
            "titles": partial(http.post, f"{PLATFORM}/api/explore/titles", json=names),
        }
        taken[size] = dict(zip(requests, _medians(7, *requests.values()), strict=True))
    for name, seconds in taken[2000].items():
        few = taken[200][name]
        row(
            f"List 2,000 {name}",
            f"{seconds * 1000:,.1f} ms",
            f"200: {few * 1000:,.1f} ms",
            f"{seconds / few:.1f} times",
        )
