import random
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from sericin.kg.store.graphs import GraphStore
from tests.store import replacing
from tests.store.replacing import ROWS, write_edition


def test_a_kill_leaves_one_whole_edition(tmp_path):
    rng = random.Random(1)
    edition = 0
    for _ in range(3):
        command = [sys.executable, replacing.__file__, tmp_path, str(edition + 1)]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as writer:
            writer.stdout.readline()
            started = time.monotonic()
            acknowledged = int(writer.stdout.readline())
            time.sleep(rng.random() * (time.monotonic() - started))
            writer.kill()
        with closing(GraphStore(tmp_path / "store")) as store:
            found = Counter((graph, int(triple.object.value)) for graph in ROWS for triple in store.triples(graph))
            edition = max(edition for _, edition in found)
            assert edition >= acknowledged
            assert found == {(graph, edition): size for graph, size in ROWS.items()}
            assert len(list((tmp_path / "store/data").iterdir())) == 1
            assert len(list((tmp_path / "store/outputs").iterdir())) <= len(ROWS)
    with closing(GraphStore(tmp_path / "store")) as store:  # no saved output of another edition is trusted
        assert {(change.added, change.removed) for change in write_edition(store, tmp_path, edition)} == {(0, 0)}


def test_others_read_and_write_during_a_replace(endpoint, tmp_path):
    def editions(rows):
        for edition in range(1, 4):
            write_edition(endpoint.store, tmp_path, edition, rows)

    write_edition(endpoint.store, tmp_path, 0)
    written = 0
    with ThreadPoolExecutor() as threads:
        replaces = [threads.submit(editions, rows) for rows in (ROWS, {"urn:x:rival": 4000})]
        while not all(replace.done() for replace in replaces):
            # Deleting the blank node of the round before needs it to have the same id in every copy of the store.
            endpoint.update(
                "WITH <urn:x:log> DELETE { ?last <urn:x:round> ?n } INSERT { [] <urn:x:round> ?next } "
                "WHERE { OPTIONAL { ?last <urn:x:round> ?n } BIND(COALESCE(?n + 1, 1) AS ?next) }"
            )
            written += 1
            assert endpoint.rows("SELECT ?n { ?s <urn:x:round> ?n }") == [str(written)]
            assert endpoint.rows(
                "SELECT (COUNT(*) AS ?triples) (COUNT(DISTINCT ?edition) AS ?editions) "
                "{ VALUES ?g { <urn:x:large> <urn:x:small> } GRAPH ?g { ?s ?p ?edition } }"
            ) == [f"{sum(ROWS.values())}\t1"]
        for replace in replaces:
            replace.result()
    assert endpoint.rows("SELECT ?o (COUNT(*) AS ?n) { GRAPH ?g { ?s <urn:x:edition> ?o } } GROUP BY ?o") == [
        f'"3"\t{sum(ROWS.values()) + 4000}'
    ]


def test_concurrent_increments_all_count(endpoint):
    endpoint.update("INSERT DATA { <urn:x:counter> <urn:x:value> 0 }")
    increment = "DELETE { ?s ?p ?n } INSERT { ?s ?p ?next } WHERE { ?s ?p ?n BIND(?n + 1 AS ?next) }"
    with ThreadPoolExecutor(3) as threads:
        list(threads.map(endpoint.update, [increment] * 15))
    assert endpoint.rows("SELECT ?n { ?s ?p ?n }") == ["15"]


def test_a_long_write_holds_up_no_other_graph(endpoint):
    with endpoint.store.locks.holding(["urn:x:busy"]):
        endpoint.update("INSERT DATA { GRAPH <urn:x:free> { <urn:x:s> <urn:x:p> 1 } }")
        assert endpoint.rows("SELECT ?o { ?s ?p ?o }") == ["1"]
