"""Searching a thesaurus, beside the cheapest request that the server answers."""

import random
import statistics
import time
from http.client import HTTPConnection
from urllib.parse import urlencode, urlsplit

from pyoxigraph import parse

from benchmarks.harness import row
from tests.driver import ok
from tests.reference import SHARED

SEARCHES = 300


def vocabulary_search(project):
    """The client is a bare connection, since a heavier one would add the same time to both and flatter the ratio."""
    server, path = project.server, SHARED / "vocabularies/physh.ttl"
    ok(server.http.put("/vocabularies", content=path.read_bytes()))
    connection = HTTPConnection(urlsplit(server.url).netloc)

    def seconds(target):
        started = time.perf_counter()
        connection.request("GET", target, headers={"Authorization": f"Bearer {server.token}"})
        answer = connection.getresponse()
        content = answer.read()
        elapsed = time.perf_counter() - started
        assert answer.status == 200, content
        return elapsed

    chance = random.Random(1)
    labels = sorted({each.object.value for each in parse(path=path) if each.predicate.value.endswith("prefLabel")})
    labels = chance.sample([each for each in labels if len(each.split()[0]) > 4], SEARCHES)
    kinds = {
        "whole labels": labels,
        "the first 1 to 6 letters": [each[: chance.randint(1, 6)] for each in labels],
        "one word": [chance.choice(each.split()) for each in labels],
        "labels with a typo": [f"{each[:2]}q{each[3:]}" for each in labels],
    }
    for kind, texts in kinds.items():
        pairs = [(seconds(f"/vocabularies/search?{urlencode({'q': text})}"), seconds("/version")) for text in texts]
        search, version = map(statistics.median, zip(*pairs, strict=True))
        row(
            f"Search PhySH for {kind}",
            f"{search * 1000:.2f} ms",
            f"/version: {version * 1000:.2f} ms",
            f"{search / version:.1f} times its time",
        )
