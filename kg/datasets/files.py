"""How a dataset opens its file, be it plain, compressed or a zip archive, and how it writes one."""

import bz2
import gzip
import io
import lzma
import re
import shutil
import tempfile
import zipfile
from collections.abc import Buffer, Callable, Iterator, Mapping
from compression import zstd
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any, BinaryIO

from sericin.kg.datasets.dataset import StagedFile, Staging
from sericin.kg.guards.archives import (
    MAX_RATIO,
    SIZE_AT_ANY_RATIO,
    check_expansion,
    open_zip,
    reporting_damage,
    zipped_files,
)
from sericin.kg.model.errors import InvalidInputError, located
from sericin.kg.model.names import identifier_characters
from sericin.kg.operators.java_regex import JavaRegex
from sericin.kg.plugins.context import PluginContext

_BUFFER_SIZE = 2**16
_PROBE_SIZE = 2**14
_ZIP_SIGNATURES = (b"PK\x03\x04", b"PK\x05\x06")


@dataclass(frozen=True, slots=True)
class _Compression:
    signature: bytes  # a pattern for the first bytes
    reader: Callable[[BinaryIO], Any]
    writer: Callable[[BinaryIO], Any]


_COMPRESSIONS: Mapping[str, _Compression] = {
    ".gz": _Compression(rb"\x1f\x8b", gzip.open, lambda file: gzip.GzipFile("", "wb", 6, file, mtime=0)),
    ".bz2": _Compression(rb"BZh[1-9](1AY&SY|\x17rE8P\x90)", bz2.open, partial(bz2.open, mode="wb")),
    ".xz": _Compression(rb"\xfd7zXZ\x00", lzma.open, partial(lzma.open, mode="wb", preset=1)),
    ".zst": _Compression(
        rb"\x28\xb5\x2f\xfd",
        zstd.open,
        partial(zstd.open, mode="wb", options={zstd.CompressionParameter.checksum_flag: 1}),
    ),
}


@dataclass(frozen=True, slots=True)
class Member:
    """One file's worth of data: a plain file, the content of a compressed one, or an entry of an archive."""

    name: str  # without the suffix of its compression; in an archive, with its folders
    place: str  # for the start of a message, as in `located(member.place)`
    open: Callable[[], BinaryIO] = field(repr=False)  # a fresh buffered stream, which raises user errors only
    path: Path | None = None  # only of a plain file
    entry: str = ""  # the name, if it is in an archive

    @property
    def uri_prefix(self) -> str:
        return instance_prefix(self.name)

    def seekable(self) -> IO[bytes]:
        """For formats that are not read from start to end. What is packed goes to a temporary file."""
        if self.path:
            return self.open()
        with self.open() as stream, ExitStack() as on_failure:
            copy = on_failure.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(stream, copy)
            copy.seek(0)
            on_failure.pop_all()
        return copy


def instance_prefix(file_name: str) -> str:
    """What the default URIs of a file's entities start with."""
    return f"urn:instance:{identifier_characters(PurePosixPath(file_name).name)}#"


def plain_name(name: str) -> str:
    """`people.csv` for `people.csv.gz` and for `people.csv.zip`."""
    suffix = PurePosixPath(name).suffix
    return name.removesuffix(suffix) if suffix.lower() in (*_COMPRESSIONS, ".zip") else name


def members(context: PluginContext, name: str, zip_file_regex: str | None = ".*") -> Iterator[Member]:
    """The content of a dataset's file. Its first bytes, not its name, tell how it is packed.

    An archive gives the entries in whose path `zip_file_regex` is found, in the order of their names. With None
    it is not unpacked, which suits formats that are zip archives themselves.
    """
    path = context.files.existing(name)
    place = f"File '{name}'"
    with located(place), reporting_damage(), path.open("rb") as file:
        start = file.read(16)
    if compression := next((each for each in _COMPRESSIONS.values() if re.match(each.signature, start)), None):
        _refuse_bomb_early(path, place, compression)
        yield Member(plain_name(name), place, partial(_open_compressed, path, place, compression))
    elif zip_file_regex is not None and start.startswith(_ZIP_SIGNATURES):
        yield from _entries(path, name, zip_file_regex)
    else:
        yield Member(plain_name(name), place, lambda: path.open("rb"), path)


def _entries(path: Path, name: str, zip_file_regex: str) -> Iterator[Member]:
    with located(f"File '{name}'"):
        # It stays open for as long as one of its members lives.
        archive = open_zip(path)
        files = zipped_files(archive)
        chosen = sorted(filter(JavaRegex(zip_file_regex).finds_text, files))
        if files and not chosen:
            raise InvalidInputError(
                f"no entry matches the zipFileRegex '{zip_file_regex}'. The archive holds {', '.join(list(files)[:5])}."
            )
    for entry in chosen:
        place = f"File '{name}', entry '{entry}'"
        yield Member(entry, place, partial(_open_entry, archive, files[entry], place), entry=entry)


def _open_entry(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, place: str) -> BinaryIO:
    with located(place), reporting_damage():
        return io.BufferedReader(_Unpacking(archive.open(entry), place), _BUFFER_SIZE)


def _open_compressed(path: Path, place: str, compression: _Compression) -> BinaryIO:
    packed = path.open("rb")
    return io.BufferedReader(_Unpacking(compression.reader(packed), place, packed), _BUFFER_SIZE)


def _refuse_bomb_early(path: Path, place: str, compression: _Compression) -> None:
    """Unpacking is far quicker than mapping, so a file that starts like a bomb is first unpacked to no purpose."""
    with path.open("rb") as file:
        start = io.BytesIO(file.read(_PROBE_SIZE))
    try:
        with reporting_damage(), compression.reader(start) as stream:
            is_suspect = len(stream.read(_PROBE_SIZE * MAX_RATIO)) == _PROBE_SIZE * MAX_RATIO
    except InvalidInputError:  # the start ends sooner
        return
    if is_suspect:
        with _open_compressed(path, place, compression) as stream:
            for _ in range(4 * SIZE_AT_ANY_RATIO // _BUFFER_SIZE):
                stream.read(_BUFFER_SIZE)


class _Unpacking(io.RawIOBase):
    """Reports damage as a user error and, given the `packed` file, stops a bomb as soon as it shows."""

    def __init__(self, stream: Any, place: str, packed: BinaryIO | None = None) -> None:
        self._stream = stream
        self._place = place
        self._packed = packed
        self._unpacked = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Buffer) -> int:
        with located(self._place), reporting_damage():
            size: int = self._stream.readinto(buffer)
            self._unpacked += size
            if self._packed:
                check_expansion(self._packed.tell(), self._unpacked)
        return size

    def close(self) -> None:
        self._stream.close()
        if self._packed:
            self._packed.close()
        super().close()


@contextmanager
def staged_file(staging: Staging, name: str, entry_suffix: str = "") -> Iterator[tuple[BinaryIO, StagedFile]]:
    """A stream for the new content of the file `name`, which is compressed if the name says so.

    The one entry of a zip archive is named after it, and ends in `entry_suffix`.
    """
    staged = StagedFile(staging.new_file(), name)
    suffix = PurePosixPath(name).suffix.lower()
    with ExitStack() as stack:
        stream: Any = stack.enter_context(staged.path.open("wb"))
        if suffix == ".zip":
            archive = stack.enter_context(zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED))
            entry = plain_name(PurePosixPath(name).name).removesuffix(entry_suffix) + entry_suffix
            stream = stack.enter_context(archive.open(entry, "w", force_zip64=True))
        elif suffix in _COMPRESSIONS:
            stream = stack.enter_context(_COMPRESSIONS[suffix].writer(stream))
        yield stream, staged


def copy_into(archive: zipfile.ZipFile, member: Member) -> None:
    with member.open() as source, archive.open(member.name, "w", force_zip64=True) as copy:
        shutil.copyfileobj(source, copy)
