"""What FTP and SFTP share: walking a folder, and fetching the files that have changed."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass
from functools import partial
from posixpath import join
from typing import Annotated, Protocol
from urllib.parse import unquote, urlsplit

from sericin.kg.datasets.collectors._parts.documents import file_record, has_extension
from sericin.kg.datasets.collectors._parts.harvest import Harvest
from sericin.kg.datasets.collectors.protocol import Record
from sericin.kg.guards.archives import is_clutter
from sericin.kg.guards.fetching import PassingError, RefusalError, shown
from sericin.kg.model.errors import InvalidInputError, LimitExceededError, located

Recursive = Annotated[bool, "Also read the folders below."]
Extensions = Annotated[tuple[str, ...], "Those of the files to read. If empty, all but hidden files."]

MAX_DEPTH = 50


@dataclass(frozen=True, slots=True)
class Address:
    scheme: str
    host: str
    port: int | None
    path: str
    username: str
    password: str

    @classmethod
    def of(cls, url: str, schemes: Sequence[str], username: str, password: str | None) -> Address:
        """A login in the URL serves where the parameters give none."""
        try:
            parts = urlsplit(url if "://" in url else f"{schemes[0]}://{url}")
            port = parts.port
        except ValueError:
            raise InvalidInputError("The parameter 'baseUrl' is not a valid URL.") from None
        if parts.scheme not in schemes or not parts.hostname:
            raise InvalidInputError(f"The parameter 'baseUrl' must start with {':// or '.join(schemes)}:// and a host.")
        login = username or unquote(parts.username or ""), password or unquote(parts.password or "")
        return cls(parts.scheme, parts.hostname, port, unquote(parts.path), *login)


@dataclass(frozen=True, slots=True)
class Entry:
    name: str
    is_folder: bool
    size: int | None = None
    modified: float | None = None

    @property
    def version(self) -> str | None:
        """Times are in whole seconds, so a file of this very second may change again unseen."""
        is_settled = self.modified is not None and not 0 <= time.time() - int(self.modified) < 1
        return f"{self.size} {self.modified}" if is_settled else None


class Connection(Protocol):
    def entries(self, folder: str) -> list[Entry]: ...

    def read(self, path: str) -> bytes: ...


@dataclass
class RemoteFolder:
    harvest: Harvest
    address: Address
    connect: Callable[[], AbstractContextManager[Connection]]
    is_passing: Callable[[Exception], bool | None]  # None for an error that is not the connection's
    _connection: Connection | None = None

    def collect(self, recursive: bool, extensions: Sequence[str]) -> None:
        harvest = self.harvest
        with ExitStack() as self._opened, located(shown(harvest.base_url)):
            for name, entry in self._files("", recursive):
                if has_extension(name, extensions):
                    harvest.refresh(harvest.document(name), entry.version, partial(self._record, name))

    def _record(self, name: str) -> list[Record]:
        data = self._attempt(name, lambda connection: connection.read(join(self.address.path, name)))
        return file_record(self.harvest, name, data)

    def _files(self, folder: str, recursive: bool) -> Iterator[tuple[str, Entry]]:
        if folder.count("/") >= MAX_DEPTH:
            raise LimitExceededError(f"folders are nested deeper than {MAX_DEPTH} levels.")
        path = join(self.address.path, folder) if folder else self.address.path
        for entry in sorted(
            self._attempt(folder, lambda connection: connection.entries(path)), key=lambda each: each.name
        ):
            if entry.name.startswith(".") or "/" in entry.name or is_clutter(entry.name):
                continue
            if not entry.is_folder:
                yield join(folder, entry.name), entry
            elif recursive:
                yield from self._files(join(folder, entry.name), recursive)

    def _attempt[T](self, name: str, action: Callable[[Connection], T]) -> T:
        """After a failure, it connects anew."""

        def attempt() -> T:
            self.harvest.patience.await_turn(self.address.host)
            try:
                self._connection = self._connection or self._opened.enter_context(self.connect())
                return action(self._connection)
            except Exception as error:
                if (is_passing := self.is_passing(error)) is None:
                    raise
                self._connection = None
                self._opened.close()
                cause = str(error).rstrip(".") or type(error).__name__
                message = f"{f"'{name}'" if name else 'it'} could not be read ({cause})."
                raise (PassingError if is_passing else RefusalError)(message) from None

        return self.harvest.patience.persist(attempt)
