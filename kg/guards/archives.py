"""Which zip archives and compressed files are safe to unpack."""

import lzma
import zlib
from collections.abc import Iterator
from compression import zstd
from contextlib import ExitStack, contextmanager
from errno import EINVAL
from pathlib import Path, PureWindowsPath
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from sericin.kg.model.errors import InvalidInputError, LimitExceededError

# Real tables and graphs shrink to a fiftieth at best, and a bomb to a thousandth or less.
MAX_RATIO = 500
SIZE_AT_ANY_RATIO = 128 * 2**20
MAX_UNPACKED_SIZE = 2**40
MAX_ENTRIES = 200_000

_CLUTTER = {"__MACOSX", ".DS_Store", "Thumbs.db", "desktop.ini", ".git"}
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zstd.ZstdError, BadZipFile, UnicodeDecodeError)


def open_zip(file: Path | IO[bytes]) -> ZipFile:
    """An archive that is within the limits. `zipfile` never inflates an entry past its stated size."""
    with reporting_damage():
        try:
            archive = ZipFile(file, metadata_encoding="utf-8")  # macOS and Linux write UTF-8 names without saying so
        except UnicodeDecodeError:
            archive = ZipFile(file)
    with ExitStack() as on_refusal:
        on_refusal.enter_context(archive)
        entries = archive.infolist()
        check_count(len(entries))
        for entry in entries:
            _check_entry(entry)
        # Entries can overlap, so the sizes that they state for their packed form may add up to too much.
        packed = min(sum(entry.compress_size for entry in entries), archive.start_dir)
        check_expansion(packed, sum(entry.file_size for entry in entries))
        on_refusal.pop_all()
    return archive


def zipped_files(archive: ZipFile) -> dict[str, ZipInfo]:
    """By name, without folders and without what operating systems add."""
    files: dict[str, ZipInfo] = {}
    for entry in archive.infolist():
        name = entry.filename.replace("\\", "/").removeprefix("./")  # Windows tools separate folders with '\'
        is_file = name and not name.endswith("/") and not is_clutter(name)
        if is_file and files.setdefault(name, entry) is not entry:
            raise InvalidInputError(f"the archive holds '{name}' twice.")
    return files


def is_clutter(name: str) -> bool:
    return any(part in _CLUTTER or part.startswith("._") for part in name.split("/"))


def check_count(count: int) -> None:
    if count > MAX_ENTRIES:
        raise LimitExceededError(f"an archive holds at most {MAX_ENTRIES:,} files.")


def check_expansion(packed: int, unpacked: int) -> None:
    if unpacked > MAX_UNPACKED_SIZE:
        raise LimitExceededError(f"it unpacks to more than {MAX_UNPACKED_SIZE // 2**30:,} GB.")
    if unpacked > max(SIZE_AT_ANY_RATIO, packed * MAX_RATIO):
        raise LimitExceededError(
            f"it unpacks to over {MAX_RATIO} times its size, like a zip bomb. If it is real, unpack it first."
        )


@contextmanager
def reporting_damage(what: str = "it") -> Iterator[None]:
    try:
        yield
    except PermissionError as error:
        raise InvalidInputError("there is no permission to read it.") from error
    except NotImplementedError as error:
        raise InvalidInputError(f"{what} is packed in a way that cannot be read ({error}).") from error
    except _DAMAGE as error:
        if isinstance(error, OSError) and error.errno not in (None, EINVAL):  # such as a full disk
            raise
        raise InvalidInputError(f"{what} is truncated or damaged ({str(error) or 'it ends early'}).") from error


def _check_entry(entry: ZipInfo) -> None:
    name, path = entry.filename, PureWindowsPath(entry.filename)
    if path.anchor or ".." in path.parts:
        raise InvalidInputError(f"the entry '{name}' points outside the archive: it must be relative, without '..'.")
    if entry.flag_bits & 1:
        raise InvalidInputError(f"the entry '{name}' is encrypted. Zip it without a password.")
    if entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):  # the others are inflated without a bound
        raise InvalidInputError(f"the entry '{name}' uses an unusual compression method. Zip it with deflate.")
    if entry.header_offset < 0 or b"PK\1\2" in entry.comment + entry.extra:  # a wrong length hides later entries
        raise InvalidInputError(f"the entry '{name}' is damaged.")
