"""The files of a zip archive or a folder, by name, once they are known to be safe to unpack."""

import stat
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from sericin.kg.guards.files import check_file_name
from sericin.kg.model.errors import InvalidInputError, LimitExceededError

MAX_ENTRIES = 200_000
MAX_EXPANSION = 300  # times the zip's size; N-Triples, the most repetitive real content, reaches about 50
FREE_EXPANSION = 64 << 20  # bytes that any zip may unpack to

type Opener = Callable[[], AbstractContextManager[IO[bytes]]]

_CLUTTER = {"__MACOSX", ".DS_Store", "Thumbs.db", "desktop.ini", ".git"}


def _is_clutter(name: str) -> bool:
    return any(part in _CLUTTER or part.startswith("._") for part in name.split("/"))


def file_opener(path: Path) -> Opener:
    return lambda: path.open("rb")


def folder_entries(folder: Path) -> dict[str, Opener]:
    entries = {}
    for parent, folders, names in folder.walk():
        folders[:] = [name for name in folders if not _is_clutter(name)]
        for path in (parent / name for name in names if not _is_clutter(name)):
            name = check_file_name(path.relative_to(folder).as_posix())
            _check_regular(name, path.lstat().st_mode)
            entries[name] = file_opener(path)
        _check_count(len(entries))
    return entries


@contextmanager
def zip_entries(path: Path) -> Iterator[dict[str, Opener]]:
    with _opened_zip(path) as archive:
        members = archive.infolist()
        _check_count(len(members))
        _check_expansion(members, path.stat().st_size)
        entries: dict[str, Opener] = {}
        for member in members:
            name = member.filename.replace("\\", "/").removeprefix("./")  # Windows tools separate folders with '\'
            if name and not name.endswith("/") and not _is_clutter(name):
                _check_member(name, member)
                if name in entries:
                    raise InvalidInputError(f"The zip holds '{name}' twice.")
                entries[name] = partial(_opened_member, archive, member)
                with entries[name]():  # compares the two copies of the name, since a damaged one would hide a task
                    pass
        folders = {name[:position] for name in entries for position, sign in enumerate(name) if sign == "/"}
        if both := folders.intersection(entries):
            raise InvalidInputError(f"The zip holds '{min(both)}' both as a file and as a folder.")
        yield entries


def _opened_zip(path: Path) -> ZipFile:
    try:
        try:
            return ZipFile(path, metadata_encoding="utf-8")  # macOS and Linux write UTF-8 names without saying so
        except UnicodeDecodeError:
            return ZipFile(path)
    except (BadZipFile, NotImplementedError, ValueError, OSError) as error:
        raise InvalidInputError(f"The zip is truncated or damaged ({error}).") from None


@contextmanager
def _opened_member(archive: ZipFile, member: ZipInfo) -> Iterator[IO[bytes]]:
    try:
        with archive.open(member) as stream:
            yield stream
    except (BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError) as error:
        raise InvalidInputError(f"'{member.filename}' is damaged in the zip ({error or 'it ends early'}).") from None


def _check_count(count: int) -> None:
    if count > MAX_ENTRIES:
        raise LimitExceededError(f"An archive holds at most {MAX_ENTRIES:,} files.")


def _check_expansion(members: Iterable[ZipInfo], zip_size: int) -> None:
    """`zipfile` never inflates past an entry's stated size, and an entry that understates it fails its checksum."""
    size = sum(member.file_size for member in members)
    if size > max(FREE_EXPANSION, MAX_EXPANSION * zip_size):
        raise LimitExceededError(
            f"The zip would unpack to {size:,} bytes, more than {MAX_EXPANSION} times its size, like a zip bomb."
        )


def _check_member(name: str, member: ZipInfo) -> None:
    if PureWindowsPath(name).drive:
        raise InvalidInputError(f"'{name}' is not a valid file name: it must be relative.")
    check_file_name(name)
    _check_regular(name, member.external_attr >> 16)
    if member.flag_bits & 1:
        raise InvalidInputError(f"'{name}' is encrypted. Zip the project without a password.")
    if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):  # the others are inflated without a bound
        raise InvalidInputError(f"'{name}' uses an unusual compression method. Zip the project with deflate.")
    if member.header_offset < 0 or b"PK\1\2" in member.comment + member.extra:  # a wrong length hides later entries
        raise InvalidInputError(f"'{name}' is damaged in the zip.")


def _check_regular(name: str, mode: int) -> None:
    if stat.S_IFMT(mode) not in (0, stat.S_IFREG):
        raise InvalidInputError(f"'{name}' is a link or a special file. An archive holds only ordinary files.")
