"""The dataset `binaryFile`."""

import mimetypes
import re
import shutil
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import PurePosixPath
from typing import Annotated

import polars as pl

from sericin.kg.datasets.dataset import Staged, StagedFile, Staging, dataset
from sericin.kg.datasets.files import Member, copy_into, members
from sericin.kg.datasets.tables import Rows, Table, TableDataset
from sericin.kg.frames.columns import flatten
from sericin.kg.frames.entities import Entities, Schema
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.operators.java_regex import JavaRegex
from sericin.kg.plugins.context import PluginContext
from sericin.kg.plugins.parameters import FileName

# Silk's vocabulary for entities that stand for files.
_NAMESPACE = "https://vocab.eccenca.com/di/entity/"
FILE_TYPE = _NAMESPACE + "File"
FILE_PATH = _NAMESPACE + "path"
FILE_HEADERS = (FILE_PATH, _NAMESPACE + "fileType", _NAMESPACE + "mimeType")


@dataset("binaryFile", "Binary file", "File")
class BinaryFileDataset(TableDataset):
    """Any file, such as a PDF or an image, as an entity that has its path and media type.

    Writing copies the file that an entity's path names. Several files go into a zip archive.
    """

    def __init__(
        self,
        context: PluginContext,
        *,
        file: Annotated[FileName, "The file."],
        zip_file_regex: Annotated[str, "Which entries of a .zip file are read. If empty, the archive itself."] = ".*",
    ) -> None:
        self.context = context
        self._file = file
        self._zip_file_regex = JavaRegex(zip_file_regex).pattern

    def types(self) -> list[str]:
        return [FILE_TYPE]

    def tables(self, type_uri: str) -> Iterator[Table]:
        whole = self._whole(self._file)
        names: list[str] = [self._file]
        if _is_zip(self._file) and self._zip_file_regex:
            entries = members(self.context, self._file, self._zip_file_regex)
            names = [f"{self._file}/{member.entry}" if member.entry else self._file for member in entries]
        kind = "Local" if PurePosixPath(self._file).is_absolute() else "Project"
        rows = [(name, kind, mimetypes.guess_file_type(name)[0] or "application/octet-stream") for name in names]
        frame = pl.DataFrame(rows, schema=dict.fromkeys(FILE_HEADERS, pl.String), orient="row")
        yield Table(
            place=whole.place,
            headers=FILE_HEADERS,
            rows=lambda columns, limit: [Rows(frame[:, list(columns)])],
            uri_prefix=whole.uri_prefix,
        )

    def write(self, schema: Schema, batches: Iterable[Entities], staging: Staging) -> list[Staged]:
        names = [each.target.property for each in schema.properties]
        if FILE_PATH not in names:
            raise InvalidInputError(f"Only files can be written to '{self._file}': entities with a <{FILE_PATH}>.")
        paths = dict.fromkeys(path for batch in batches for path in flatten(batch.columns[names.index(FILE_PATH)])[1])
        files = list(self.find(paths))
        staged = StagedFile(staging.new_file(), self._file)
        if len(files) == 1 and (_is_zip(files[0].name) or not _is_zip(self._file)):
            with files[0].open() as source, staged.path.open("wb") as copy:
                shutil.copyfileobj(source, copy)
        elif _is_zip(self._file):
            _pack(files, staged)
        else:
            raise InvalidInputError(
                f"'{self._file}' can take one file, not {len(files)}. A .zip file takes any number."
            )
        return [staged]

    def _whole(self, name: str) -> Member:
        path = self.context.files.existing(name)
        return Member(name.lstrip("/"), f"File '{name}'", lambda: path.open("rb"), path)

    def find(self, paths: Iterable[str]) -> Iterator[Member]:
        """A path such as `scans.zip/1.pdf` leads into an archive."""

        @cache
        def entries(archive: str) -> dict[str, Member]:
            is_file = self.context.files.locate(archive).is_file()
            return {member.entry: member for member in members(self.context, archive)} if is_file else {}

        for path in paths:
            inside = re.fullmatch(r"(?is)(.*?\.zip)/(.+)", path)
            yield (inside and entries(inside[1]).get(inside[2])) or self._whole(path)


def _is_zip(name: str) -> bool:
    return name.lower().endswith(".zip")


def _pack(files: list[Member], staged: StagedFile) -> None:
    if repeated := [name for name, count in Counter(file.name for file in files).items() if count > 1]:
        raise InvalidInputError(f"Two of the files for '{staged.name}' have the name '{repeated[0]}'.")
    with zipfile.ZipFile(staged.path, "w", zipfile.ZIP_DEFLATED) as archive:
        for file in files:
            copy_into(archive, file)
