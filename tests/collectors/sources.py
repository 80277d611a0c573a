"""Web servers on loopback: one that answers as a test says, and a real OAI-PMH repository behind it."""

import threading
from dataclasses import dataclass, field
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit
from xml.sax.saxutils import escape

import oai_repo
from lxml import etree

OAI_DC = "http://www.openarchives.org/OAI/2.0/oai_dc/"
DC = "http://purl.org/dc/elements/1.1/"
HTML_ERROR = "<!DOCTYPE html><html><body><h1>We will be back soon</h1></body></html>"


@dataclass
class Request:
    target: str
    headers: dict
    body: bytes

    @property
    def path(self):
        return urlsplit(self.target).path

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.target).query, keep_blank_values=True))


@dataclass
class Reply:
    body: str | bytes = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    is_cut_off: bool = False


class Web:
    """`answer` is a function of the request, or a dictionary by path. It gives a `Reply`, or only its body."""

    def __init__(self, answer=None):
        self.answer, self.requests = answer, []
        web = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

            def do_GET(self):
                request = Request(self.path, self.headers, self.rfile.read(int(self.headers.get("Content-Length", 0))))
                web.requests.append(request)
                reply = web.answer(request) if callable(web.answer) else web.answer.get(request.path, Reply(status=404))
                reply = reply if isinstance(reply, Reply) else Reply(reply)
                body = reply.body.encode() if isinstance(reply.body, str) else reply.body
                self.send_response_only(reply.status)
                for name, value in {"Content-Length": len(body), **reply.headers}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(body[: len(body) // 2] if reply.is_cut_off else body)
                self.close_connection = reply.is_cut_off

            def do_POST(self):
                self.do_GET()

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.handle_error = lambda *_: None  # clients hang up on purpose
        self.host = f"127.0.0.1:{self._server.server_port}"
        self.url = f"http://{self.host}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def asked(self, verb):
        """The arguments of the OAI-PMH requests with this verb."""
        return [each.query for each in self.requests if each.query.get("verb") == verb]


def dublin_core(title):
    return f'<dc xmlns="{OAI_DC}"><title xmlns="{DC}">{escape(title)}</title></dc>'


def oai_record(name, title=None):
    """Without a title, it is deleted."""
    header = f"<identifier>oai:x:{name}</identifier><datestamp>2024-01-01</datestamp></header>"
    if title is None:
        return f'<record><header status="deleted">{header}</record>'
    return f"<record><header>{header}<metadata>{dublin_core(title)}</metadata></record>"


def oai_answer(content, date="2024-03-01T08:00:00Z"):
    return (
        f'<OAI-PMH xmlns="http://www.openarchives.org/OAI/2.0/"><responseDate>{date}</responseDate>{content}</OAI-PMH>'
    )


def oai_page(*records, token="", **date):
    return oai_answer(
        f"<ListRecords>{''.join(records)}<resumptionToken>{token}</resumptionToken></ListRecords>", **date
    )


class Repository(oai_repo.DataInterface):
    """The library `oai-repo` speaks the protocol. It never reports a deletion."""

    limit = 10

    def __init__(self, count=25, granularity="YYYY-MM-DDThh:mm:ssZ"):
        self.granularity, self.records = granularity, {}
        for number in range(count):
            self.put(number, f"Title {number}", datetime(2020, 1, 1, tzinfo=UTC))

    def put(self, number, title, time=None, sets=None):
        sets = sets or ["odd" if number % 2 else "even", *["thirds"] * (number % 3 == 0)]
        self.records[f"oai:x:{number}"] = (title, time or datetime.now(UTC), sets)

    def __call__(self, request):
        return bytes(oai_repo.OAIRepository(self).process(request.query))

    def get_identify(self):
        earliest = "2020-01-01T00:00:00Z"[: len(self.granularity)]
        return oai_repo.Identify(
            "Tides", "https://example.org/oai", ["a@example.org"], earliest, "no", self.granularity
        )

    def is_valid_identifier(self, identifier):
        return identifier in self.records

    def get_metadata_formats(self, identifier=None):
        return [oai_repo.MetadataFormat("oai_dc", "http://www.openarchives.org/OAI/2.0/oai_dc.xsd", OAI_DC)]

    def get_record_header(self, identifier):
        return oai_repo.RecordHeader(identifier, *self.records[identifier][1:])

    def get_record_metadata(self, identifier, metadataprefix):
        return etree.fromstring(dublin_core(self.records[identifier][0]))

    def get_record_abouts(self, identifier):
        return []

    def list_set_specs(self, identifier=None, cursor=0):
        return ["even", "odd", "thirds"], 3, None

    def get_set(self, setspec):
        return oai_repo.Set(setspec, f"The {setspec} ones", [])

    def list_identifiers(self, metadataprefix, filter_from=None, filter_until=None, filter_set=None, cursor=0):
        found = [
            name
            for name, (_, time, sets) in self.records.items()
            if (filter_from or time) <= time <= (filter_until or time) and filter_set in (None, *sets)
        ]
        return found[cursor : cursor + self.limit], len(found), None
