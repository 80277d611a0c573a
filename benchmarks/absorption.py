"""Pushed records, beside the same triples written straight to Oxigraph."""

import asyncio
import json
import socket
import subprocess
import sys
import time
from itertools import count
from statistics import median
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

from pyoxigraph import Literal, NamedNode, Quad, Store

from benchmarks.harness import WORK, row
from sericin.kg.model.names import RDF_TYPE
from tests.driver import TOKEN, direct, ok, rules

EX = "https://example.org/"
PROPERTIES = {"name": "String", "email": "String", "city": "String", "vip": "Boolean", "orders": "Integer"}
_numbers = count()


def record(number):
    name = f"Customer {number}"
    values = (name, f"c{number}@example.org", f"City {number % 97}", number % 2 == 0, number % 1000)
    return {"id": str(number), **dict(zip(PROPERTIES, values, strict=True))}


def quads(fields):
    subject, graph = NamedNode(f"{EX}customer/{fields['id']}"), NamedNode(EX + "graph")
    values = (Quad(subject, NamedNode(EX + name), Literal(fields[name]), graph) for name in PROPERTIES)
    return [Quad(subject, NamedNode(RDF_TYPE), NamedNode(EX + "Customer"), graph), *values]


def declare(project):
    graph = project.graph_dataset("graph")
    project.dataset("input", "absorb", parameters=",".join(map(":".join, {"id": "String", **PROPERTIES}.items())))
    properties = (direct(name, EX + name, kind) for name, kind in PROPERTIES.items())
    project.transform("put", "input", rules(EX + "customer/{id}", *properties, types=[EX + "Customer"]), output="graph")
    return graph


def check_count(project, graph, records):
    [(triples,)] = project.server.select(f"SELECT (COUNT(*) AS ?n) {{ GRAPH <{graph}> {{ ?s ?p ?o }} }}")
    assert int(triples) == records * (len(PROPERTIES) + 1)


def absorb_batches(project, batches=21, size=1000):
    graph, ours, theirs = declare(project), [], []
    with TemporaryDirectory(dir=WORK) as folder:
        store = Store(folder)
        for _ in range(batches):
            records = [record(next(_numbers)) for _ in range(size)]
            mapping = {"space": project.id, "name": "put"}
            body = json.dumps([{"mapping": mapping, "parameters": each} for each in records])
            ready = [quad for each in records for quad in quads(each)]
            started = time.perf_counter()
            ok(project.http.post("/ws/absorb?wait=true", content=body))
            between = time.perf_counter()
            store.extend(ready)
            store.flush()
            ours.append(between - started)
            theirs.append(time.perf_counter() - between)
        del store
    check_count(project, graph, batches * size)
    ours, theirs = median(ours), median(theirs)
    peer = f"`Store.extend` and `flush`: {theirs * 1000:.0f} ms"
    row(f"Absorbing {size:,} new subjects", f"{ours * 1000:.0f} ms", peer, f"{theirs / ours:.2f} times its speed")


async def _push(port, path, clients, seconds):
    """Plain sockets, so that the clients take little of the machine. Returns the number of requests."""

    async def client():
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        done = 0
        while time.perf_counter() < deadline:
            body = json.dumps(record(next(_numbers)))
            head = f"POST {path} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {TOKEN}\r\nContent-Length: {len(body)}"
            writer.write(f"{head}\r\n\r\n{body}".encode())
            answer = await reader.readuntil(b"}")
            assert answer.startswith(b"HTTP/1.1 200"), answer
            done += 1
        writer.close()
        return done

    deadline = time.perf_counter() + seconds
    return sum(await asyncio.gather(*(client() for _ in range(clients))))


def _rate(port, path):
    """Requests a second, and all requests."""
    warming = asyncio.run(_push(port, path, 32, 1.5))
    started = time.perf_counter()
    done = asyncio.run(_push(port, path, 32, 5))
    return done / (time.perf_counter() - started), warming + done


def absorb_single_records(project):
    graph = declare(project)
    ours, records = _rate(urlsplit(project.server.url).port, f"/ws/absorb/{project.id}/put?wait=true")
    check_count(project, graph, records)
    with TemporaryDirectory(dir=WORK) as folder, socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        command = [sys.executable, "-m", __name__, folder, str(listener.fileno())]
        with subprocess.Popen(command, pass_fds=[listener.fileno()]) as bare:
            try:
                theirs, _ = _rate(listener.getsockname()[1], "/")
            finally:
                bare.kill()
    peer = f"Starlette, a flush to a request: {theirs:,.0f}/s"
    row("32 clients push single records", f"{ours:,.0f}/s", peer, f"{ours / theirs:.1f} times as fast")


def _serve_bare(folder, descriptor):
    import uvicorn
    from starlette.applications import Starlette
    from starlette.responses import JSONResponse
    from starlette.routing import Route

    store = Store(folder)

    async def absorb(request):
        store.extend(quads(await request.json()))
        store.flush()
        return JSONResponse({"transactionTime": time.time_ns()})

    config = uvicorn.Config(Starlette(routes=[Route("/", absorb, methods=["POST"])]), log_level="warning")
    uvicorn.Server(config).run([socket.socket(fileno=int(descriptor))])


if __name__ == "__main__":
    _serve_bare(*sys.argv[1:])
