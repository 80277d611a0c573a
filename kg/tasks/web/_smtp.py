"""Making mails and sending them."""

import ipaddress
import re
import smtplib
import socket
import ssl
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from email.headerregistry import Address
from email.message import EmailMessage, MIMEPart
from email.policy import SMTP
from email.utils import formatdate, getaddresses, make_msgid
from itertools import count
from typing import Self

from sericin.kg.model.errors import ForbiddenError, InvalidInputError, LimitExceededError, RemoteError
from sericin.kg.plugins.context import PluginContext
from sericin.kg.tasks.files.streams import File

MAX_ATTACHED_BYTES = 150 << 20
_ADDRESS = re.compile(r"[^\s@\"(),:;<>\[\]\\]+@[^\s@\"(),:;<>\[\]\\]+")
_POLICY = SMTP.clone(cte_type="7bit")


@dataclass(frozen=True, slots=True, kw_only=True)
class Account:
    host: str
    port: int
    user: str
    password: str = field(repr=False)
    starts_with_tls: bool
    timeout_seconds: float | None
    retries: int
    delay_seconds: float


@dataclass(frozen=True, slots=True)
class Mail:
    sender: Address
    to: Sequence[Address]
    cc: Sequence[Address]
    bcc: Sequence[Address]
    subject: str
    text: str

    @classmethod
    def checked(cls, fields: Mapping[str, str]) -> Mail:
        senders, to, cc, bcc = (_addresses(name, fields[name]) for name in ("from", "receiver", "cc", "bcc"))
        if len(senders) != 1:
            raise InvalidInputError("'from' must be one address.")
        if not (to or cc or bcc):
            raise InvalidInputError("it has no 'receiver'.")
        return cls(senders[0], to, cc, bcc, _one_line(fields["subject"]), fields["message"])

    def message(self, is_html: bool, parts: Sequence[MIMEPart]) -> EmailMessage:
        message = EmailMessage(_POLICY)
        message["From"], message["Subject"] = self.sender, self.subject
        for name, addresses in (("To", self.to), ("Cc", self.cc)):
            if addresses:
                message[name] = addresses
        message["Date"], message["Message-ID"] = formatdate(usegmt=True), make_msgid(domain=self.sender.domain)
        message.set_content(self.text, "html" if is_html else "plain")
        if parts:
            message.make_mixed()
            for part in parts:
                message.attach(part)  # type: ignore[arg-type]
        return message


def _one_line(text: str) -> str:
    """Python would also decode what looks like an encoded word, which can hold a line break."""
    return " ".join(text.replace("=?", "=\u200b?").split())


def _addresses(name: str, text: str) -> list[Address]:
    text = _one_line(text).strip(",; ")
    found = getaddresses([text]) if text else []
    if not all(_ADDRESS.fullmatch(address) for _, address in found):
        raise InvalidInputError(f"'{name}' must be mail addresses separated by commas, not {text[:200]!r}.")
    try:
        parts = ((shown, *address.split("@")) for shown, address in found)
        return [Address(shown, user, domain.encode("idna").decode()) for shown, user, domain in parts]
    except UnicodeError:
        raise InvalidInputError(f"'{name}' has an address with an invalid domain: {text[:200]!r}.") from None


def attachments(files: Sequence[File]) -> list[MIMEPart]:
    if sum(each.path.stat().st_size for each in files) > MAX_ATTACHED_BYTES:
        raise LimitExceededError(f"A mail can have up to {MAX_ATTACHED_BYTES >> 20} MB attached.")
    parts = []
    for file in files:
        kind = re.match(r"(?!multipart|message)([\w.+-]+)/([\w.+-]+)", file.media_type)
        main, sub = kind.groups() if kind else ("application", "octet-stream")
        parts.append(MIMEPart(_POLICY))
        parts[-1].set_content(file.path.read_bytes(), main, sub, filename=_one_line(file.base_name))
    return parts


class _Connection(smtplib.SMTP):
    def __init__(self, account: Account, context: PluginContext, tls: ssl.SSLContext) -> None:
        self._account, self._guard, self._tls = account, context.network, tls
        self._guard.check_host(account.host, account.port)
        super().__init__(account.host, account.port, "localhost", account.timeout_seconds)  # type: ignore[arg-type]

    def _get_socket(self, host: str, port: int, timeout: float | None) -> socket.socket:
        connection = socket.create_connection((host, port), timeout)
        try:
            self._guard.check_peer(host, port, connection)
        except ForbiddenError:
            connection.close()
            raise
        return self._tls.wrap_socket(connection, server_hostname=host) if self._account.starts_with_tls else connection

    def secure_and_log_in(self) -> None:
        account = self._account
        self.ehlo_or_helo_if_needed()
        if not account.starts_with_tls and self.has_extn("starttls"):
            self.starttls(context=self._tls)
        if account.user and account.password:
            assert self.sock is not None
            if not (
                isinstance(self.sock, ssl.SSLSocket) or ipaddress.ip_address(self.sock.getpeername()[0]).is_loopback
            ):
                raise RemoteError(f"{account.host} offers no encryption, so the password is not sent to it.")
            # smtplib encodes as ASCII, but servers expect UTF-8.
            if (account.user + account.password).isascii():
                self.login(account.user, account.password)
            else:
                self._log_in_with_utf8()

    def _log_in_with_utf8(self) -> None:
        from base64 import b64encode

        self.ehlo_or_helo_if_needed()
        secret = b64encode(f"\0{self._account.user}\0{self._account.password}".encode()).decode()
        code, reply = self.docmd("AUTH", f"PLAIN {secret}")
        if code != 235:
            raise smtplib.SMTPAuthenticationError(code, reply)


class Session:
    """Keeps one connection for all mails, and makes another after a failure."""

    def __init__(self, account: Account, context: PluginContext) -> None:
        self._account = account
        self._context = context
        self._connection: _Connection | None = None
        self._pause = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if connection := self._connection:
            self._connection = None
            with suppress(OSError):
                connection.quit()
            connection.close()

    def send(self, mail: Mail, is_html: bool, parts: Sequence[MIMEPart]) -> None:
        message = mail.message(is_html, parts)
        receivers = list(dict.fromkeys(each.addr_spec for each in (*mail.to, *mail.cc, *mail.bcc)))
        for attempt in count():
            time.sleep(self._pause)
            self._pause = self._account.delay_seconds
            try:
                refused = self._connected().send_message(message, mail.sender.addr_spec, receivers)
                break
            except OSError as error:
                self.__exit__()
                cause, is_passing = _explained(error)
                if not is_passing or attempt >= self._account.retries:
                    raise RemoteError(f"{self._account.host}:{self._account.port} {cause}") from None
        for address, (code, reply) in refused.items():
            self._context.warn(f"The mail to {address} was refused: {code} {reply.decode(errors='replace')}")

    def _connected(self) -> _Connection:
        if self._connection is None:
            self._connection = _Connection(self._account, self._context, ssl.create_default_context())
            self._connection.secure_and_log_in()
        return self._connection


def _explained(error: OSError) -> tuple[str, bool]:
    """The cause, and whether another try may succeed."""
    match error:
        case smtplib.SMTPAuthenticationError(smtp_code=code):
            return f"refused the user or the password ({code}).", code < 500
        case smtplib.SMTPResponseException(smtp_code=code, smtp_error=reply):
            return (
                f"answered {code} {reply.decode(errors='replace') if isinstance(reply, bytes) else reply}",
                code < 500,
            )
        case smtplib.SMTPRecipientsRefused(recipients=refused):
            address, (code, reply) = next(iter(refused.items()))
            return f"refused {address}: {code} {reply.decode(errors='replace')}", code < 500
    is_lasting = isinstance(error, ssl.SSLError | smtplib.SMTPNotSupportedError)
    return f"could not be used: {error or type(error).__name__}", not is_lasting
