"""The SPARQL routes on a real server."""

import socket
import threading
import time
from contextlib import closing, contextmanager
from dataclasses import dataclass

import httpx2
import uvicorn
from starlette.applications import Starlette

from sericin.kg.guards.network import NetworkGuard
from sericin.kg.store.graphs import GraphStore
from sericin.kg.store.service import SparqlService
from sericin.server.errors import ERROR_HANDLERS
from sericin.server.routes import graph_store, sparql


@dataclass
class Endpoint:
    client: httpx2.Client
    store: GraphStore

    def query(self, text, accept="*/*", **parameters):
        return self.client.post("/sparql", data={"query": text, **parameters}, headers={"Accept": accept})

    def rows(self, text):
        response = self.query(text, "text/tab-separated-values")
        assert response.status_code == 200, response.text
        return sorted(response.text.splitlines()[1:])

    def try_update(self, text):
        return self.client.post("/sparql", data={"update": text})

    def update(self, text):
        response = self.try_update(text)
        assert response.status_code == 204, response.text

    def send(self, method, content, media_type="text/turtle", **parameters):
        headers = {"Content-Type": media_type}
        return self.client.request(method, "/graph-store", params=parameters, content=content, headers=headers)


@contextmanager
def serving(folder, network=None, limits=None):
    app = Starlette(routes=[*sparql.routes, *graph_store.routes], exception_handlers=ERROR_HANDLERS)
    with (
        closing(GraphStore(folder)) as store,
        closing(SparqlService(store, network or NetworkGuard(), limits)) as app.state.sparql,
        socket.create_server(("127.0.0.1", 0)) as listener,
    ):
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, lifespan="off"))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            with httpx2.Client(base_url=address, timeout=60, trust_env=False) as client:
                yield Endpoint(client, store)
        finally:
            server.should_exit = True
            thread.join()


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
