"""An OAI-PMH endpoint that costs next to nothing: `python -m benchmarks.oai_server RECORDS` prints its address."""

import random
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

PAGE_SIZE = 100
TEXT = (
    "tide sediment glacier protein lattice archive survey climate network isotope harbour grammar orbit enzyme "
    "migration spectrum Küste résumé basin model effects of the in and for with &amp;"
)
START = (
    '<?xml version="1.0" encoding="UTF-8"?>\n<OAI-PMH xmlns="http://www.openarchives.org/OAI/2.0/" '
    'xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"><responseDate>2026-01-02T00:00:00Z</responseDate>'
    "<request>https://example.org/oai</request>"
)
DC = (
    '<oai_dc:dc xmlns:oai_dc="http://www.openarchives.org/OAI/2.0/oai_dc/" xmlns:dc="http://purl.org/dc/elements/1.1/" '
    'xsi:schemaLocation="http://www.openarchives.org/OAI/2.0/oai_dc/ http://www.openarchives.org/OAI/2.0/oai_dc.xsd">'
)


def record(number, chance):
    """`@@` stands for the page's number."""

    def words(low, high):
        return " ".join(chance.choices(TEXT.split(), k=chance.randint(low, high)))

    fields = [
        ("title", f"{words(4, 12)} @@-{number}"),
        *(("creator", f"{words(1, 1)}{each}, {words(1, 2)}") for each in range(chance.randint(1, 5))),
        *(("subject", f"{words(1, 3)} {each}") for each in range(chance.randint(0, 4))),
        ("description", words(20, 120)),
        ("publisher", words(2, 3)),
        ("date", f"20{chance.randint(10, 25)}-0{chance.randint(1, 9)}-1{chance.randint(0, 9)}"),
        ("type", "info:eu-repo/semantics/article"),
        ("identifier", f"https://example.org/record/@@-{number}"),
        ("language", "eng"),
        ("rights", "info:eu-repo/semantics/openAccess"),
    ]
    elements = "".join(f"\n  <dc:{name}>{text}</dc:{name}>" for name, text in fields)
    header = (
        f"<identifier>oai:example.org:@@-{number}</identifier><datestamp>2026-01-01</datestamp><setSpec>a</setSpec>"
    )
    return f"<record><header>{header}</header>\n<metadata>{DC}{elements}\n</oai_dc:dc></metadata></record>\n"


def serve(records):
    chance = random.Random(1)
    pages = ["".join(record(each, chance) for each in range(PAGE_SIZE)).encode().split(b"@@") for _ in range(50)]

    class Handler(BaseHTTPRequestHandler):
        protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

        def do_GET(self):
            query = dict(parse_qsl(urlsplit(self.path).query))
            if query["verb"] == "Identify":
                body = b"<Identify><deletedRecord>persistent</deletedRecord></Identify>"
            elif "from" in query:
                body = b'<error code="noRecordsMatch"/>'
            else:
                page = int(query.get("resumptionToken", 0))
                token = b"%d" % (page + 1) if (page + 1) * PAGE_SIZE < records else b""
                listed = (b"%d" % page).join(pages[page % len(pages)])
                body = b"<ListRecords>%b<resumptionToken>%b</resumptionToken></ListRecords>" % (listed, token)
            body = START.encode() + body + b"</OAI-PMH>"
            self.send_response_only(200)
            self.send_header("Content-Type", "text/xml; charset=utf-8")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    print(f"http://127.0.0.1:{server.server_port}/oai", flush=True)
    server.serve_forever()


if __name__ == "__main__":
    serve(int(sys.argv[1]))
