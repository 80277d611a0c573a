"""Documents at addresses and in local files, each read again only when it has changed."""

import json
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from hashlib import file_digest, sha256
from pathlib import Path
from urllib.parse import unquote

from sericin.kg.datasets.charsets import Utf8Reader
from sericin.kg.datasets.collectors._parts.harvest import Harvest
from sericin.kg.datasets.collectors._parts.ledger import Document
from sericin.kg.datasets.collectors._parts.paging import ahead
from sericin.kg.datasets.collectors._parts.splitting import whole_record
from sericin.kg.datasets.collectors._parts.xml_text import WEB_PAGE, is_html, serialised
from sericin.kg.datasets.collectors.protocol import Record
from sericin.kg.datasets.csv.lines import line_blocks
from sericin.kg.datasets.files import Member, members
from sericin.kg.guards.fetching import MAX_ANSWER_BYTES, Answer, PassingError, shown
from sericin.kg.guards.files import FileGuard
from sericin.kg.model.errors import InvalidInputError, LimitExceededError, located
from sericin.kg.plugins.context import PluginContext

MAX_RECORD_BYTES = MAX_ANSWER_BYTES
GONE = (404, 410)
_NOT_MODIFIED = 304
_PREVIEW_BYTES = 2**22
_EMPTY = "it is empty."  # more likely a failed export than a source that has lost all its records


@dataclass(frozen=True, slots=True)
class File:
    """A local file, or the copy of a remote one."""

    name: str
    path: Path
    context: PluginContext  # in which `name` means `path`

    @classmethod
    def of(cls, harvest: Harvest, name: str, path: Path) -> File:
        return cls(name, path, replace(harvest.context, files=FileGuard(stand_ins={name: path})))

    @property
    def member(self) -> Member:
        """Its content, unpacked if it is compressed."""
        return next(members(self.context, self.name, None))


def is_remote(address: str) -> bool:
    return address.lower().startswith(("http://", "https://"))


def local_name(address: str) -> str:
    """A file of the project or an absolute path, also from a `file:` URL."""
    if address.lower().startswith("file:"):
        return unquote(address[5:].removeprefix("//localhost").removeprefix("//"))
    return address


def file_version(path: Path) -> str:
    status = path.stat()
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def has_extension(name: str, extensions: Sequence[str]) -> bool:
    return not extensions or name.lower().endswith(tuple("." + each.lstrip("*.").lower() for each in extensions))


def file_record(harvest: Harvest, name: str, data: bytes, *, is_json: bool | None = None) -> list[Record]:
    """A file that is one record. Unless told, its extension says whether it is JSON."""
    if len(data) > MAX_RECORD_BYTES:
        raise LimitExceededError(f"{name}: a record is larger than {MAX_RECORD_BYTES >> 20} MB.")
    with located(name):
        is_json = has_extension(name, ["json", "jsonld"]) if is_json is None else is_json
        return [Record(name, serialised(harvest.parse_json(data) if is_json else whole_record(data)))]


def collect_file(
    harvest: Harvest, address: str, read: Callable[[File], Iterable[Record]], *, whole: bool = False
) -> None:
    """One document of any size, which must be readable. Unless it is needed `whole`, a preview gets only its start."""
    document = harvest.document(address)
    only_first = _PREVIEW_BYTES if harvest.context.is_preview and not whole else None
    file, version = _obtain(harvest, address, document.version, only_first)
    if version == document.version:
        harvest.ledger.keep(document)
    else:
        with located(f"File '{file.name}'"):
            harvest.replace(document, read(file), version)


def obtain(harvest: Harvest, address: str) -> File:
    """For a file that lists documents, and so is needed each time."""
    return _obtain(harvest, address, None, None)[0]


def _obtain(harvest: Harvest, address: str, known: str | None, only_first: int | None) -> tuple[File, str | None]:
    if not is_remote(address):
        name = local_name(address)
        if not (path := harvest.context.files.existing(name)).stat().st_size:
            raise InvalidInputError(f"File '{name}': {_EMPTY}")
        return File.of(harvest, name, path), file_version(path)
    path = harvest.scratch / sha256(address.encode()).hexdigest()

    def version(answer: Answer) -> str | None:
        if answer.response.status_code == _NOT_MODIFIED:
            return known
        with path.open("rb") as file:
            if not (start := file.read(4096)) or is_html(start):
                raise PassingError(f"{WEB_PAGE}." if start else _EMPTY)
            file.seek(0)
            return version_of(answer, file_digest(file, sha256).hexdigest())

    tolerated = [_NOT_MODIFIED] if known else []
    found = harvest.http.fetch(
        address, version, headers=conditions_of(known), tolerated=tolerated, into=path, only_first=only_first
    )
    return File.of(harvest, shown(address), path), found


def version_of(answer: Answer, digest: str) -> str:
    headers = answer.response.headers
    # A date in the very second of the answer would hide a change later in that second.
    modified = headers.get("Last-Modified") if headers.get("Last-Modified") != headers.get("Date") else None
    return json.dumps({"If-None-Match": headers.get("ETag"), "If-Modified-Since": modified, "digest": digest})


def conditions_of(version: str | None) -> dict[str, str]:
    return {name: value for name, value in json.loads(version or "{}").items() if value and name != "digest"}


# What an address holds. It raises `InvalidInputError` for a bad record, and gives None for a page without any data.
type Convert = Callable[[str, Answer], Sequence[Record] | None]


def collect_addresses(
    harvest: Harvest,
    urls: Iterable[str],
    convert: Convert | None = None,
    *,
    html: bool = False,
    is_nested: bool = False,
) -> None:
    """Small documents, each at an address of its own. By default each is one record in XML or JSON."""
    http, convert = harvest.http, convert or partial(_address_record, harvest)

    def checked(answer: Answer) -> Answer:
        if answer.response.is_success and not html and is_html(answer.content):
            raise PassingError(f"{WEB_PAGE}.")
        return answer

    previous: tuple[Document, Answer | None] | None = None
    for url in urls:
        document = harvest.document(url, is_nested=is_nested)
        conditions = conditions_of(document.version)
        tolerated = (*GONE, _NOT_MODIFIED) if conditions else GONE
        fetch = partial(http.fetch, url, checked, headers=conditions, tolerated=tolerated)
        upcoming = None if document.is_done else ahead(fetch)
        if previous:
            _file_answer(harvest, convert, *previous)
        previous = document, upcoming.result() if upcoming else None
    if previous:
        _file_answer(harvest, convert, *previous)


def _file_answer(harvest: Harvest, convert: Convert, document: Document, answer: Answer | None) -> None:
    place = shown(document.key)
    if answer is None or answer.response.status_code == _NOT_MODIFIED:
        harvest.ledger.keep(document)
    elif answer.response.status_code in GONE:
        harvest.replace(document, [Record(None, problem=f"{place}: it answered {answer.response.status_code}.")])
    else:
        try:
            records = convert(document.key, answer)
            if records is None and harvest.ledger.has_records(document):  # most likely an error page
                raise InvalidInputError("the page no longer holds any data.")
        except InvalidInputError as error:
            harvest.spoil(document, f"{place}: {error}")
        else:
            harvest.replace(document, records or (), version_of(answer, ""))


def _address_record(harvest: Harvest, url: str, answer: Answer) -> list[Record]:
    """It is named by what its address adds to the base URL, which may hold a credential."""
    is_json = answer.content.removeprefix(BOM_UTF8).lstrip().startswith((b"{", b"["))
    root = harvest.parse_json(answer.content) if is_json else whole_record(answer.content)
    return [
        Record(url.removeprefix(harvest.base_url) if url.startswith(harvest.base_url) else shown(url), serialised(root))
    ]


def lines(file: File) -> Iterator[str]:
    """Those that are not blank, trimmed."""
    with file.member.open() as stream, located(f"File '{file.name}'"):
        for block in line_blocks(Utf8Reader(stream, None), 2**16):
            yield from filter(None, (line.decode(errors="replace").strip() for line in block.splitlines()))
