"""Local folders and archives in which each file is a record."""

import tarfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import IO, Annotated, Literal

from sericin.kg.datasets.collectors._parts.documents import (
    MAX_RECORD_BYTES,
    File,
    collect_file,
    file_record,
    file_version,
    has_extension,
    local_name,
)
from sericin.kg.datasets.collectors._parts.harvest import Harvest
from sericin.kg.datasets.collectors.protocol import Collect, Record, protocol
from sericin.kg.guards.archives import is_clutter, open_zip, reporting_damage, zipped_files
from sericin.kg.model.errors import InvalidInputError


@protocol("filesystem", "Local folder", "Files")
def filesystem(
    *,
    extensions: Annotated[tuple[str, ...], "Those of the files to read. If empty, all but hidden files."] = (),
    file_format: Annotated[Literal["xml", "json"] | None, "If unset, `json` for names that end so."] = None,
    set_obj_identifier_from_file_name: Annotated[
        bool, "Name each record after its file, without folder and extension."
    ] = False,
    recursive: Annotated[bool, "Also read the folders below."] = True,
) -> Collect:
    """One record for each file of a folder, named by its path there. Unchanged files are not read again."""

    def read(harvest: Harvest, name: str, path: Path) -> list[Record]:
        with path.open("rb") as file:
            is_json = file_format == "json" if file_format else None
            (record,) = file_record(harvest, name, file.read(MAX_RECORD_BYTES + 1), is_json=is_json)
        return [record._replace(identifier=Path(name).stem) if set_obj_identifier_from_file_name else record]

    def collect(harvest: Harvest) -> None:
        guard = harvest.context.files
        folder = guard.locate(local_name(harvest.base_url).rstrip("/") or "/")
        if not folder.is_dir():
            raise InvalidInputError(f"The folder '{harvest.base_url}' does not exist.")
        if set_obj_identifier_from_file_name:
            harvest.identifier_path = ""
        try:
            for path in _files(folder, recursive):
                if has_extension(name := path.relative_to(folder).as_posix(), extensions):
                    target = guard.locate(str(path.absolute())) if path.is_symlink() else path
                    harvest.refresh(harvest.document(name), file_version(target), partial(read, harvest, name, target))
        except PermissionError as error:
            raise InvalidInputError(f"There is no permission to read '{error.filename}'.") from None

    return collect


def _files(folder: Path, recursive: bool) -> Iterator[Path]:
    """Links to folders are not followed."""
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") or is_clutter(path.name):
            continue
        if path.is_file():
            yield path
        elif recursive and path.is_dir(follow_symlinks=False):
            yield from _files(path, recursive)


@protocol("zip", "Zip archive", "Files")
def zip_archive() -> Collect:
    """One record for each file of a local or remote zip archive, named by its path there."""

    def entries(file: File) -> Iterator[tuple[str, IO[bytes]]]:
        with open_zip(file.path) as archive:
            for name, entry in zipped_files(archive).items():
                with reporting_damage(f"the entry '{name}'"), archive.open(entry) as stream:
                    yield name, stream

    return partial(_collect_archive, entries)


@protocol("targz", "Tar archive", "Files")
def tar_archive() -> Collect:
    """One record for each file of a local or remote tar archive, named by its path there."""

    def entries(file: File) -> Iterator[tuple[str, IO[bytes]]]:
        with (
            file.member.open() as unpacked,
            tarfile.open(fileobj=unpacked, mode="r|", stream=True) as archive,  # type: ignore[call-overload]
        ):
            for entry in archive:
                if entry.isfile() and not is_clutter(entry.name) and (stream := archive.extractfile(entry)):
                    yield entry.name.encode(errors="replace").decode().removeprefix("./"), stream
            while unpacked.read(2**16):  # only its very end shows that the compressed file is whole
                pass

    return partial(_collect_archive, entries)


def _collect_archive(entries: Callable[[File], Iterator[tuple[str, IO[bytes]]]], harvest: Harvest) -> None:
    def records(file: File) -> Iterator[Record]:
        try:
            for name, stream in entries(file):
                with reporting_damage(f"the entry '{name}'"):
                    data = stream.read(MAX_RECORD_BYTES + 1)
                try:
                    yield from file_record(harvest, name, data)
                except InvalidInputError as error:
                    yield Record(name, problem=str(error))
        except tarfile.TarError as error:
            raise InvalidInputError(f"it is truncated, or no tar archive ({error}).") from None

    collect_file(harvest, harvest.base_url, records, whole=True)
