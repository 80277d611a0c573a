"""Full texts that go with another collector's records, saved as files."""

import mimetypes
import shutil
from collections.abc import Iterator
from hashlib import file_digest, sha256
from typing import Annotated

from sericin.kg.datasets.collectors._parts.documents import GONE, conditions_of, is_remote, version_of
from sericin.kg.datasets.collectors._parts.documents import local_name as file_name
from sericin.kg.datasets.collectors._parts.harvest import Harvest
from sericin.kg.datasets.collectors._parts.xml_text import Element, element, is_html, leaf, parse, serialised, xpath
from sericin.kg.datasets.collectors.collector import Collector
from sericin.kg.datasets.collectors.protocol import Collect, Record, protocol
from sericin.kg.datasets.dataset import open_dataset
from sericin.kg.guards.fetching import Answer, shown
from sericin.kg.model.errors import InvalidInputError, NotFoundError, located
from sericin.kg.model.tasks import DatasetTask

BasePath = Annotated[str, "The folder for the files: one of the project, or an absolute path."]
SourceId = Annotated[str, "The id of the collector whose records are used. If empty, `baseUrl` is that id."]

_CATEGORY = "Full texts"
_PDF_LINKS = "(//text() | //@*)[starts-with(normalize-space(), 'http')][contains(translate(., 'PDF', 'pdf'), '.pdf')]"
_REFUSALS = (401, 403, *GONE)


@protocol("files_from_metadata", "Linked files", _CATEGORY)
def linked_files(
    *,
    base_path: BasePath,
    source: SourceId = "",
    link_path: Annotated[str, "An XPath to a record's links. If empty, all addresses with `.pdf` in them."] = "",
) -> Collect:
    """Downloads the files that another collector's records link to. Its own records describe them: a `file` has
    `record`, `url`, `path`, `mediaType`, `size` and `sha256`."""
    find_links = xpath(link_path or _PDF_LINKS, "linkPath")

    def links(record: Element) -> list[str]:
        found = find_links(record)
        texts = (
            [each if isinstance(each, str) else each.text or "" for each in found]
            if isinstance(found, list)
            else [found]
        )
        return list(dict.fromkeys(text for each in texts if is_remote(text := str(each).strip())))

    def collect(harvest: Harvest) -> None:
        folder = _Folder(harvest, base_path)
        for owner, record in _source_records(harvest, source):
            for url in links(record):
                _download(harvest, folder, owner, url)

    return collect


@protocol("files_from_mdstore", "Records as files", _CATEGORY)
def records_as_files(*, base_path: BasePath, source: SourceId = "") -> Collect:
    """Saves the content of another collector's records, such as JATS articles, as XML files. Its own records
    describe them, like those of `files_from_metadata`."""

    def collect(harvest: Harvest) -> None:
        folder = _Folder(harvest, base_path)
        for owner, record in _source_records(harvest, source):
            if (content := record.find("{*}metadata/*")) is not None:
                text, document, name = serialised(content), harvest.document(owner), _stem(owner) + ".xml"
                if (version := sha256(text).hexdigest()) == document.version and folder.has(name):
                    harvest.ledger.keep(document)
                else:
                    folder.incoming.write_bytes(text)
                    harvest.replace(document, [folder.saved(owner, "", name, "application/xml")], version)

    return collect


def _source_records(harvest: Harvest, source: str) -> Iterator[tuple[str, Element]]:
    harvest.identifier_path = ""
    try:
        task = harvest.context.project.task_of(DatasetTask, source.strip() or harvest.base_url)
    except NotFoundError:
        raise InvalidInputError("The parameter 'source' must be the id of a collector of the project.") from None
    dataset = open_dataset(task, harvest.context)
    if not isinstance(dataset, Collector) or dataset.protocol.category == _CATEGORY:
        raise InvalidInputError(f"The source '{task.id}' must be a collector of records.")
    with located(f"Dataset '{task.id}'"):
        for name, xml in dataset.records(harvest.limit):
            yield name, parse(xml)


def _stem(owner: str) -> str:
    return owner.replace("::", "-").lstrip(".")[:200]


def _download(harvest: Harvest, folder: _Folder, owner: str, url: str) -> None:
    document = harvest.document(f"{owner} {url}")
    name, _, known = (document.version or "").partition(" ")
    conditions = conditions_of(known) if folder.has(name) else None
    if conditions is not None and (document.is_done or not conditions):  # without a validator, once is enough
        harvest.ledger.keep(document)
        return
    tolerated = (*_REFUSALS, *([304] if conditions else []))
    answer = harvest.http.fetch(
        url, lambda answer: answer, headers=conditions, tolerated=tolerated, into=folder.incoming
    )
    if (status := answer.response.status_code) == 304:
        harvest.ledger.keep(document)
    elif status in _REFUSALS:
        harvest.spoil(document, f"{shown(url)}: it answered {status}.")
    elif folder.is_web_page():
        harvest.spoil(document, f"{shown(url)}: it is a web page, not a full text.")
    else:
        media_type = _media_type(answer)
        name = f"{_stem(owner)}-{sha256(url.encode()).hexdigest()[:8]}{mimetypes.guess_extension(media_type) or ''}"
        harvest.replace(document, [folder.saved(owner, url, name, media_type)], f"{name} {version_of(answer, '')}")


def _media_type(answer: Answer) -> str:
    stated = answer.response.headers.get("Content-Type", "").partition(";")[0].strip().lower()
    guessed = mimetypes.guess_file_type(answer.response.url.path)[0]
    return guessed if guessed and stated in ("", "application/octet-stream") else stated


class _Folder:
    """Names are made of identifiers and digests, so a source cannot choose where a file lands."""

    def __init__(self, harvest: Harvest, base_path: str) -> None:
        self._name = file_name(base_path.strip()).rstrip("/")
        self._path = harvest.context.files.locate(self._name)
        self._is_sample = harvest.is_sample
        self.incoming = harvest.scratch / "incoming"

    def has(self, name: str) -> bool:
        return bool(name) and (self._path / name).is_file()

    def is_web_page(self) -> bool:
        with self.incoming.open("rb") as file:
            return is_html(file.read(4096))

    def saved(self, owner: str, url: str, name: str, media_type: str) -> Record:
        with self.incoming.open("rb") as file:
            digest, size = file_digest(file, sha256).hexdigest(), self.incoming.stat().st_size
        if not self._is_sample:
            try:
                self._path.mkdir(parents=True, exist_ok=True)
                (unfinished := self._path / f".{name}.part").unlink(missing_ok=True)
                shutil.move(self.incoming, unfinished)
                unfinished.replace(self._path / name)
            except (PermissionError, FileExistsError, NotADirectoryError) as error:
                raise InvalidInputError(f"The folder '{self._name}' cannot be written: {error.strerror}.") from None
        facts = {"record": owner, "url": url, "path": f"{self._name}/{name}", "mediaType": media_type}
        content = "".join(leaf(*fact) for fact in facts.items()) + leaf("size", str(size)) + leaf("sha256", digest)
        return Record(f"{owner} {url}".strip(), element("file", content).encode())
