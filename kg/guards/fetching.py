"""Well-mannered HTTP: a pace for each host, retries that back off, and credentials that stay with their origin."""

import fcntl
import math
import threading
import time
from base64 import b64encode
from collections.abc import Callable, Container, Mapping
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from functools import cached_property
from hashlib import sha256
from io import BytesIO
from pathlib import Path
from typing import IO, TYPE_CHECKING, Self
from urllib.parse import unquote, urljoin, urlsplit

from sericin.kg.guards.archives import check_expansion
from sericin.kg.guards.network import TIMEOUT_SECONDS, NetworkGuard
from sericin.kg.model.errors import CancelledError, InvalidInputError, LimitExceededError, RemoteError, located

if TYPE_CHECKING:
    import httpx2

MAX_ANSWER_BYTES = 256 << 20  # of one that is held in memory
USUAL_REQUESTS_PER_SECOND = 10
_LONGEST_BACK_OFF = 60
_PASSING_STATUSES = (408, 425, 429, 500, 502, 503, 504)
_REQUESTED_WAITS_PER_RETRY = 5  # a server that says when to come back is not failing, so it gets more patience


class PassingError(RemoteError):
    """Worth another try."""

    retry_after: float | None = None


class RefusalError(RemoteError):
    """The server understood the request, and would answer the same again."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Manners:
    retries: int = 4
    retry_seconds: float = 1  # before the first retry; it doubles for each further one
    longest_wait: float = 3600  # that a server may ask for
    timeout_seconds: float = TIMEOUT_SECONDS
    connect_seconds: float | None = None  # if it differs from `timeout_seconds`
    total_seconds: float = math.inf  # for one try, up to the end of its answer
    checks_certificates: bool = True
    requests_per_second: float | None = None  # 0 is no limit. If unset, the usual one, and none for this machine
    pace_folder: Path | None = None  # where processes that share the limit note their turns


def shown(url: str) -> str:
    """An address for messages, without the parts that may hold a credential."""
    with suppress(ValueError):
        parts = urlsplit(url)
        return parts._replace(netloc=parts.netloc.rpartition("@")[2], query="", fragment="").geturl()
    return "the address"


def basic_login(user: str, password: str) -> dict[str, str]:
    return {"Authorization": "Basic " + b64encode(f"{user}:{password}".encode()).decode()}


class Patience:
    """Paces and repeats requests of any protocol. Several threads may share it."""

    def __init__(self, manners: Manners, on_wait: Callable[[str], None] = lambda _: None) -> None:
        self.manners = manners
        self._on_wait = on_wait
        self._stopped = threading.Event()
        self._lock = threading.Lock()
        self._next_turns: dict[str, float] = {}

    def stop(self) -> None:
        self._stopped.set()

    def persist[T](self, attempt: Callable[[], T]) -> T:
        """Call `attempt` again for as long as it raises a `PassingError` and retries are left."""
        manners = self.manners
        failures = requested_waits = 0
        while True:
            try:
                return attempt()
            except PassingError as error:
                seconds = min(manners.retry_seconds * 2 ** min(failures, 30), _LONGEST_BACK_OFF)
                if error.retry_after is None:
                    failures += 1
                else:
                    requested_waits += 1
                    seconds = max(error.retry_after, min(manners.retry_seconds, 1))
                    if seconds > manners.longest_wait:
                        raise RemoteError(f"{error} It asks for a wait of {seconds:,.0f} seconds.") from None
                if failures > manners.retries or requested_waits > manners.retries * _REQUESTED_WAITS_PER_RETRY:
                    tries = failures + requested_waits
                    raise RemoteError(f"{error} It was tried {tries} times." if tries > 1 else str(error)) from None
                self._on_wait(f"{error} Trying again in {seconds:.0f} s")
            self._wait(seconds)

    def await_turn(self, host: str) -> None:
        rate = self.manners.requests_per_second
        if rate is None:
            is_local = host in ("localhost", "::1") or host.startswith("127.")
            rate = 0 if is_local else USUAL_REQUESTS_PER_SECOND
        self._wait(self._booked(host, 1 / rate) - time.time() if rate else 0)

    def _booked(self, host: str, interval: float) -> float:
        """The time of the next free turn, which is now taken."""
        if not (folder := self.manners.pace_folder):
            with self._lock:
                turn = max(time.time(), self._next_turns.get(host, 0))
                self._next_turns[host] = turn + interval
            return turn
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / sha256(host.encode()).hexdigest()[:32]).open("a+") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            file.seek(0)
            now, free = time.time(), float(file.read() or 0)
            turn = free if now < free < now + self.manners.longest_wait else now  # the clock may have been set back
            file.truncate(0)
            file.write(str(turn + interval))
        return turn

    def _wait(self, seconds: float) -> None:
        if self._stopped.wait(max(seconds, 0)):
            raise CancelledError("The request is no longer needed.")


@dataclass(frozen=True, slots=True)
class Answer:
    response: httpx2.Response  # for its status, headers and final address
    content: bytes  # empty if it went to a file

    def address_of(self, link: str) -> str:
        """Where a link in this answer leads. It does not inherit a login."""
        try:
            return urljoin(str(self.response.url.copy_with(userinfo=b"")), link.strip())
        except ValueError:
            raise InvalidInputError("it links to an address that is not valid.") from None

    def check_status(self) -> None:
        response = self.response
        if not response.is_success:
            message = f"it answered {response.status_code} {response.reason_phrase}".strip() + "."
            if response.status_code not in _PASSING_STATUSES:
                raise RefusalError(message)
            error = PassingError(message)
            error.retry_after = _seconds_until(response.headers.get("Retry-After", ""))
            raise error


class Fetcher:
    """`headers`, and the login in `origin`, are sent to that scheme, host and port only."""

    def __init__(
        self, guard: NetworkGuard, patience: Patience, origin: str = "", headers: Mapping[str, str] | None = None
    ) -> None:
        self._guard, self._patience, self._origin, self._headers = guard, patience, origin, headers or {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if "_client" in vars(self):
            self._client.close()

    @cached_property
    def _client(self) -> httpx2.Client:
        manners = self._patience.manners
        parts = urlsplit(self._origin)
        login = basic_login(unquote(parts.username), unquote(parts.password or "")) if parts.username else {}
        client = self._guard.http_client(self._origin, {**login, **self._headers}, manners.checks_certificates)
        client.headers["User-Agent"] = "Sericin"
        client.timeout = min(manners.timeout_seconds, manners.total_seconds)
        client.timeout.connect = min(manners.connect_seconds or manners.timeout_seconds, manners.total_seconds)
        client.event_hooks["request"].append(lambda request: self._patience.await_turn(request.url.host))
        return client

    def fetch[T](
        self,
        url: str,
        read: Callable[[Answer], T],
        *,
        method: str = "GET",
        headers: Mapping[str, str] | None = None,
        content: bytes | None = None,
        tolerated: Container[int] = (),
        into: Path | None = None,
        only_first: int | None = None,
    ) -> T:
        """What `read` makes of the answer. It raises `PassingError` for one that is broken, which is then asked again.

        It sees successes and the `tolerated` statuses. The content goes `into` a file, if one is named, and may be
        cut off after the `only_first` bytes.
        """
        import httpx2

        def attempt() -> T:
            started = time.monotonic()
            try:
                with (
                    self._client.stream(method, url, headers=headers, content=content) as response,
                    into.open("wb") if into else BytesIO() as body,
                ):
                    if response.status_code not in tolerated:
                        Answer(response, b"").check_status()
                    _receive(response, body, only_first, started + self._patience.manners.total_seconds)
                    answer = Answer(response, body.getvalue() if isinstance(body, BytesIO) else b"")
            except (httpx2.InvalidURL, httpx2.UnsupportedProtocol, UnicodeError) as error:
                raise InvalidInputError(f"it is not a valid HTTP address ({type(error).__name__}).") from None
            except httpx2.LocalProtocolError:  # its message would quote the header
                raise InvalidInputError("a request header holds a character that HTTP does not allow.") from None
            except httpx2.HTTPError as error:
                is_lasting = isinstance(error, httpx2.TooManyRedirects) or "CERTIFICATE_VERIFY_FAILED" in str(error)
                kind = RemoteError if is_lasting else PassingError
                raise kind(f"the request failed ({str(error).rstrip('.') or type(error).__name__}).") from None
            return read(answer)

        with located(shown(url)):
            return self._patience.persist(attempt)


def _receive(response: httpx2.Response, body: IO[bytes], only_first: int | None, deadline: float) -> None:
    for chunk in response.iter_bytes():
        if time.monotonic() > deadline:
            raise PassingError("its answer took longer than the request may.")
        body.write(chunk)
        check_expansion(response.num_bytes_downloaded, body.tell())
        if isinstance(body, BytesIO) and body.tell() > MAX_ANSWER_BYTES:
            raise LimitExceededError(f"its answer is larger than {MAX_ANSWER_BYTES >> 20} MB.")
        if only_first and body.tell() >= only_first:
            return


def _seconds_until(retry_after: str) -> float | None:
    if retry_after.strip().isdecimal():
        return float(retry_after)
    with suppress(ValueError):
        return parsedate_to_datetime(retry_after).timestamp() - time.time()
    return None
