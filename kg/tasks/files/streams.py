"""Files as what a task reads or gives."""

import mimetypes
import shutil
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

import polars as pl
from pyoxigraph import RdfFormat

from sericin.kg.datasets.binary import FILE_HEADERS, FILE_PATH, FILE_TYPE, BinaryFileDataset
from sericin.kg.datasets.dataset import DATASETS, StagedFile, Staging
from sericin.kg.datasets.files import Member, copy_into, members, plain_name, staged_file
from sericin.kg.datasets.rdf.source import RdfDataset
from sericin.kg.datasets.rdf.syntaxes import syntax_of_file
from sericin.kg.datasets.tables import distinct_names
from sericin.kg.frames.columns import flatten
from sericin.kg.frames.entities import Entities, Schema, Shape
from sericin.kg.guards.files import FileGuard
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.paths import Forward
from sericin.kg.model.tasks import Selection
from sericin.kg.plugins.context import PluginContext
from sericin.kg.plugins.parameters import FileName
from sericin.kg.tasks.columns import numbered
from sericin.kg.tasks.products import Change, Product, Stored, Target, flat_schema, property_names
from sericin.kg.tasks.rdf.triples import Triples, parsed

_RDF_SUFFIXES = {".nt", ".nq", ".ttl", ".trig", ".n3", ".rdf", ".owl", ".jsonld"}


@dataclass(frozen=True, slots=True)
class File:
    name: str  # in the project, or else one that suits it
    path: Path
    given_type: str = ""
    in_project: bool = False

    @classmethod
    def of_project(cls, context: PluginContext, name: str, media_type: str = "") -> File:
        return cls(name, context.files.existing(name), media_type, in_project=True)

    @classmethod
    def of_member(cls, member: Member, staging: Staging) -> File:
        if member.path:
            return cls(member.name, member.path)
        with member.open() as source, (path := staging.new_file()).open("wb") as copy:
            shutil.copyfileobj(source, copy)
        return cls(member.name, path)

    @property
    def base_name(self) -> str:
        return PurePosixPath(self.name).name

    @property
    def media_type(self) -> str:
        guessed, compression = mimetypes.guess_file_type(self.name)
        return self.given_type or (not compression and guessed) or "application/octet-stream"

    def rdf_documents(self) -> Iterator[tuple[Member, RdfFormat]]:
        """A media type that was given counts before the name, unless it is one that servers give to anything."""
        is_vague = self.given_type.startswith(("text/plain", "application/json", "application/xml", "text/xml"))
        given = None if is_vague else RdfFormat.from_media_type(self.given_type)
        return ((member, given or syntax_of_file(member.name)) for member in self.contents())

    def contents(self, zip_file_regex: str | None = ".*") -> Iterator[Member]:
        """Unpacked, if it is compressed or an archive."""
        return members(PluginContext(files=FileGuard(stand_ins={self.name: self.path})), self.name, zip_file_regex)


class Files(Product):
    """As entities, they have a path and a media type. A dataset gets their content."""

    def __init__(self, context: PluginContext, files: Sequence[File]) -> None:
        self.context = context
        self.files = files

    @property
    def schema(self) -> Schema:
        return flat_schema(FILE_HEADERS, type_uri=FILE_TYPE)

    def batches(self) -> Iterator[Entities]:
        rows = [(each.name, "Project" if each.in_project else "Local", each.media_type) for each in self.files]
        return numbered(self.context, [pl.DataFrame(rows, dict.fromkeys(FILE_HEADERS, pl.String), orient="row")])

    def write_to(self, target: Target, staging: Staging) -> Sequence[Change]:
        name = target.task.parameters.get("file")
        if self.files and isinstance(target.dataset, RdfDataset) and not (name and self._suit_as_they_are(name)):
            documents = [document for each in self.files for document in each.rdf_documents()]
            return Triples(self.context, parsed(documents, self.context), staging).write_to(target, staging)
        if not name and self.files:
            raise InvalidInputError(f"Dataset '{target.task.id}' has no file and holds no RDF, so it takes no files.")
        if name and is_zip(name) and not (len(self.files) == 1 and is_zip(self.files[0].name)):
            return [StagedFile(packed(self.files, staging), name)]
        if not (name and self.files):
            self.context.warn(f"Task '{self.context.task_id}' gives no file, so '{target.task.id}' stays as it was.")
            return []
        if len(self.files) > 1:
            raise InvalidInputError(
                f"'{name}' can take one file, not {len(self.files):,}. A .zip file takes any number."
            )
        return [_copied(self.files[0], name, staging)]

    def _suit_as_they_are(self, name: str) -> bool:
        """For an RDF file. They are converted only if their extensions plainly name another syntax."""
        suffixes = {PurePosixPath(plain_name(each.name)).suffix.lower() for each in self.files}
        is_same = len(self.files) == 1 and suffixes == {PurePosixPath(plain_name(name)).suffix.lower()}
        return is_zip(name) or is_same or not suffixes <= _RDF_SUFFIXES


def _copied(file: File, name: str, staging: Staging) -> StagedFile:
    """A name such as `people.csv.gz` compresses a file that is not so already."""
    if plain_name(name) == name or plain_name(file.name) != file.name:
        return StagedFile(file.path.copy(staging.new_file()), name)
    with file.path.open("rb") as source, staged_file(staging, name) as (stream, staged):
        shutil.copyfileobj(source, stream)
    return staged


def is_zip(name: str) -> bool:
    return name.lower().endswith(".zip")


def packed(files: Sequence[File], staging: Staging) -> Path:
    names = [PurePosixPath(each.name.lstrip("/")) for each in files]
    if len(set(names)) < len(names):
        stems = distinct_names([each.stem for each in names])
        names = [each.with_stem(stem) for each, stem in zip(names, stems, strict=True)]
    with zipfile.ZipFile(path := staging.new_file(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, file in zip(names, files, strict=True):
            copy_into(archive, Member(str(name), file.name, lambda path=file.path: path.open("rb")))  # type: ignore[misc]
    return path


def files_of(product: Product, staging: Staging) -> Sequence[File]:
    """A task's files, a dataset's own file, or the project's files that entities name."""
    if isinstance(product, Files):
        return product.files
    if isinstance(product, Stored):
        name = product.task.parameters.get("file")
        if name and not isinstance(product.dataset, BinaryFileDataset):
            return [File.of_project(product.context, name)]
    if FILE_PATH not in property_names(product.schema):
        raise InvalidInputError(
            f"'{product.context.task_id}' gives no files. Connect a dataset that has a file, or a task that gives some."
        )
    batches = product.read(Selection(), Shape(paths=((Forward(FILE_PATH),),), with_uris=False))
    paths = [path for batch in batches for path in flatten(batch.columns[0])[1]]
    finder = BinaryFileDataset(product.context, file=FileName(""))
    return [File.of_member(member, staging) for member in finder.find(paths)]


def documents_of(product: Product, staging: Staging) -> Iterator[File]:
    """The same, unpacked. Of a dataset's archive, these are the entries that the dataset reads."""
    pattern = ""
    if isinstance(product, Stored):
        defaults = {each.id: each.default_text for each in DATASETS[product.task.type].parameters}
        pattern = {**defaults, **product.task.parameters}.get("zipFileRegex", "")
    for file in files_of(product, staging):
        for member in file.contents(pattern or ".*"):
            yield replace(File.of_member(member, staging), name=member.entry or member.name)
