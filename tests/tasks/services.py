"""An HTTP server and an SMTP server on loopback ports."""

import json
from collections.abc import Callable
from contextlib import contextmanager
from dataclasses import dataclass, field
from email import message_from_bytes, policy
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

from aiosmtpd.controller import Controller

from tests.datasets.databases import free_port


@dataclass
class Service:
    """`answer` gives a body, which may be JSON data, or a status, headers and a body."""

    url: str = ""
    answer: Callable = lambda request: {}
    requests: list = field(default_factory=list)


@contextmanager
def serving_http(tls=None):
    service = Service()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            address = urlsplit(self.path)
            request = SimpleNamespace(
                method=self.command,
                path=address.path,
                query=dict(parse_qsl(address.query)),
                headers=self.headers,
                body=self.rfile.read(int(self.headers["Content-Length"] or 0)),
            )
            service.requests.append(request)
            answer = service.answer(request)
            status, headers, body = answer if isinstance(answer, tuple) else (200, {}, answer)
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

        do_POST = do_PUT = do_DELETE = do_GET  # noqa: N815

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        service.url = f"http{'s' if tls else ''}://127.0.0.1:{server.server_port}"
        thread = Thread(target=server.serve_forever, args=[0.005])
        thread.start()
        try:
            yield service
        finally:
            server.shutdown()
            thread.join()


@dataclass
class Mailbox:
    port: int
    replies: list[str] = field(default_factory=list)  # to the next mails, in place of accepting them
    mails: list = field(default_factory=list)

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        if self.replies and (reply := self.replies.pop(0)):
            return reply
        message = message_from_bytes(envelope.content, policy=policy.default)
        is_encrypted = server.transport.get_extra_info("ssl_object") is not None
        self.mails.append(SimpleNamespace(to=envelope.rcpt_tos, message=message, is_encrypted=is_encrypted))
        return "250 OK"


@contextmanager
def serving_mail(**options):
    mailbox = Mailbox(free_port())
    controller = Controller(
        mailbox, "127.0.0.1", mailbox.port, server_hostname="localhost", ready_timeout=60, **options
    )
    controller.start()
    try:
        yield mailbox
    finally:
        controller.stop()
