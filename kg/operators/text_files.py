"""The small text files that operators read, such as lists of words."""

from collections.abc import Iterable
from functools import partial

from sericin.kg.guards.files import FileGuard
from sericin.kg.model.errors import InvalidInputError, LimitExceededError, located

MAX_BYTES = 2**24


def text_of(chunks: Iterable[bytes]) -> str:
    content = bytearray()
    for chunk in chunks:
        content += chunk
        if len(content) > MAX_BYTES:
            raise LimitExceededError(f"It is larger than {MAX_BYTES >> 20} MB.")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InvalidInputError(f"Line {line} is not in the encoding UTF-8. Save the file as UTF-8.") from error


def read_text(files: FileGuard, name: str) -> str:
    with files.existing(name).open("rb") as file, located(f"File '{name}'"):
        return text_of(iter(partial(file.read, 2**16), b""))
