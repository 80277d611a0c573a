"""The files of a zip archive or a folder, by name, once they are known to be safe to unpack."""

import stat
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path
from typing import IO
from zipfile import ZipFile, ZipInfo

from sericin.kg.guards.archives import check_count, is_clutter, open_zip, reporting_damage, zipped_files
from sericin.kg.guards.files import check_file_name
from sericin.kg.model.errors import InvalidInputError

type Opener = Callable[[], AbstractContextManager[IO[bytes]]]


def file_opener(path: Path) -> Opener:
    return lambda: path.open("rb")


def folder_entries(folder: Path) -> dict[str, Opener]:
    entries = {}
    for parent, folders, names in folder.walk():
        folders[:] = [name for name in folders if not is_clutter(name)]
        for path in (parent / name for name in names if not is_clutter(name)):
            name = path.relative_to(folder).as_posix()
            _check_file(name, path.lstat().st_mode)
            entries[name] = file_opener(path)
        check_count(len(entries))
    return entries


@contextmanager
def zip_entries(path: Path) -> Iterator[dict[str, Opener]]:
    with open_zip(path) as archive:
        entries: dict[str, Opener] = {}
        for name, member in zipped_files(archive).items():
            _check_file(name, member.external_attr >> 16)
            entries[name] = partial(_opened_member, archive, member)
            with entries[name]():  # compares the two copies of the name, since a damaged one would hide a task
                pass
        folders = {name[:position] for name in entries for position, sign in enumerate(name) if sign == "/"}
        if both := folders.intersection(entries):
            raise InvalidInputError(f"The zip holds '{min(both)}' both as a file and as a folder.")
        yield entries


@contextmanager
def _opened_member(archive: ZipFile, member: ZipInfo) -> Iterator[IO[bytes]]:
    with reporting_damage(f"'{member.filename}'"), archive.open(member) as stream:
        yield stream


def _check_file(name: str, mode: int) -> None:
    check_file_name(name)
    if stat.S_IFMT(mode) not in (0, stat.S_IFREG):
        raise InvalidInputError(f"'{name}' is a link or a special file. An archive holds only ordinary files.")
