"""A SPARQL endpoint on a loopback port, with the habits of real ones."""

import base64
import json
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread
from urllib.parse import parse_qs, urlsplit

from pyoxigraph import QueryResultsFormat, Store


@dataclass
class Endpoint:
    store: Store = field(default_factory=Store)
    url: str = ""
    cap: int | None = None  # the most rows in one answer
    renames_blank_nodes: bool = False
    credentials: str = ""  # `user:password`
    redirect: tuple[int, str] | None = None  # for requests to /old
    statuses: list[int] = field(default_factory=list)  # for the next requests; 200 lets one through
    requests: list[dict] = field(default_factory=list)

    def answer(self, path, headers, body):
        address = urlsplit(path)
        parameters = {name: value for name, [value] in parse_qs(f"{address.query}&{body}").items()}
        self.requests.append(parameters)
        if address.path == "/old":
            return self.redirect[0], {"Location": f"{self.redirect[1]}?{address.query}"}, b""
        if self.statuses and (status := self.statuses.pop(0)) != 200:
            return status, {}, b"Not now."
        if (
            self.credentials
            and headers["Authorization"] != "Basic " + base64.b64encode(self.credentials.encode()).decode()
        ):
            return 401, {}, b"Log in."
        if "update" in parameters:
            self.store.update(parameters["update"])
        if "query" not in parameters:
            return 200, {"Content-Type": "text/html"}, b"<p>Welcome"
        result = json.loads(self.store.query(parameters["query"]).serialize(format=QueryResultsFormat.JSON))
        rows = result["results"]["bindings"] = result["results"]["bindings"][: self.cap]
        labels = {}
        for term in (term for row in rows for term in row.values()):
            if term["type"] == "bnode" and self.renames_blank_nodes:
                term["value"] = labels.setdefault(term["value"], f"b{len(labels)}")
        return 200, {"Content-Type": "application/sparql-results+json"}, json.dumps(result).encode()


@contextmanager
def serving():
    endpoint = Endpoint()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers["Content-Length"] or 0)).decode()
            status, headers, content = endpoint.answer(self.path, self.headers, body)
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

        def do_POST(self):
            self.do_GET()

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        endpoint.url = f"http://127.0.0.1:{server.server_port}/sparql"
        thread = Thread(target=server.serve_forever, args=[0.005])
        thread.start()
        try:
            yield endpoint
        finally:
            server.shutdown()
            thread.join()
