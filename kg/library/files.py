"""The files that a call reads and writes. An output is replaced whole, or not at all."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

from sericin.kg.model.errors import InvalidInputError

type File = str | PathLike[str]


def as_path(file: File) -> Path:
    if not isinstance(file, str | PathLike):
        raise InvalidInputError(f"A path is needed here, not a value of the type {type(file).__name__}.")
    return Path(file).expanduser()


def existing(file: File) -> Path:
    if not (path := as_path(file)).is_file():
        raise InvalidInputError(f"The file '{path}' does not exist.")
    return path


def check_replaceable(path: Path, inputs: Iterable[object] = ()) -> None:
    """Of the `inputs`, only paths count."""
    if path.exists() and not path.is_file():
        raise InvalidInputError(f"'{path}' is not a file, so it cannot be the output.")
    for each in inputs:
        if isinstance(each, str | PathLike) and as_path(each).resolve() == path.resolve():
            raise InvalidInputError(f"'{each}' is the input, so it cannot be the output too.")


@contextmanager
def scratch_folder(inside: Path | None = None) -> Iterator[Path]:
    """A file that is finished in it can be renamed into the folder `inside`."""
    if inside:
        inside.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".sericin-", dir=inside) as name:
        yield Path(name).absolute()


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A stream whose content replaces the file at `path`, unless an error comes first."""
    check_replaceable(path)
    with scratch_folder(path.parent) as folder:
        with (folder / "new").open("wb") as stream:
            yield stream
        (folder / "new").replace(path)


def parsed_json(data: bytes) -> object:
    try:
        return json.loads(data)
    except ValueError as error:
        raise InvalidInputError(f"it is not JSON: {error}") from None


def save_json(document: object, path: Path) -> None:
    with replacing(path) as stream:
        stream.write(json.dumps(document, indent=2, ensure_ascii=False).encode())
