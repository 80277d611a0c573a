"""Text files as UTF-8, whatever charset they are saved in."""

import codecs
import re
from collections.abc import Callable, Iterator
from typing import BinaryIO

from sericin.kg.datasets.files import Member
from sericin.kg.model.errors import InvalidInputError, located

UNDECODABLE_CAUSE = "it has bytes that are not in the charset. Set the charset that the file was saved in."

# Statistics cannot tell one 8-bit charset from another by a few names, so only the commonest one is on offer.
_DETECTED = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_SAMPLE_SIZE = 4096

# What does not decode comes out as a byte that UTF-8 never has, so that the reader can name its line.
codecs.register_error("sericin.mark", lambda error: ("\udcff", error.end))


def codec_name(charset: str) -> str:
    """Python's name for a charset that is spelled as in Java."""
    name = {"utf-8-bom": "utf-8-sig", "utf8-bom": "utf-8-sig"}.get(charset.strip().lower(), charset.strip())
    try:
        "a".encode(name)
    except (LookupError, ValueError) as error:
        raise InvalidInputError(f"There is no charset '{charset}'. Try UTF-8, UTF-16 or windows-1252.") from error
    return codecs.lookup(name).name


class Utf8Reader:
    """Without a charset, the first line that is not ASCII decides, however late it comes."""

    def __init__(self, stream: BinaryIO, charset: str | None) -> None:
        self.charset = charset
        self._stream = stream

    def blocks(self, size: int) -> Iterator[bytes]:
        """Without a byte order mark. Bytes that are not in the charset come out as invalid UTF-8."""
        convert = _converter(self.charset) if self.charset else None
        first = True
        while block := self._stream.read(size):
            if convert is None and (not block.isascii() or (first and b"\0" in block[:_SAMPLE_SIZE])):
                block += self._stream.readline(_SAMPLE_SIZE)
                self.charset = _detect(block)
                convert = _converter(self.charset)
            block = convert(block) if convert else block
            yield block.removeprefix(codecs.BOM_UTF8) if first else block
            first = False
        if convert and (rest := convert(b"")):
            yield rest


def detect_charset(member: Member) -> str:
    with located(member.place), member.open() as stream:
        text = Utf8Reader(stream, None)
        return next((text.charset for _ in text.blocks(2**16) if text.charset), "UTF-8")


def _detect(block: bytes) -> str:
    import chardet

    sample = block[:_SAMPLE_SIZE]
    if b"\0" not in sample and (line := re.search(rb"[\x80-\xff][^\r\n]*", block)):
        # Blanks follow, since a character that is cut short at the very end would pass for UTF-8.
        sample = line[0][:_SAMPLE_SIZE] + b"   " * (len(line[0]) < _SAMPLE_SIZE)
    charset = chardet.detect(sample, include_encodings=_DETECTED)["encoding"] or "utf-8"
    if codec_name(charset) == "cp1252" and _is_another_script(block):
        raise InvalidInputError(
            "it is neither Unicode nor Western European text. Set its charset, such as windows-1251 or Shift_JIS."
        )
    return charset.upper().replace("-SIG", "-BOM").replace("WINDOWS", "windows").replace("16-", "16")


def _is_another_script(block: bytes) -> bool:
    """Western words have an accented letter here and there. In other scripts, whole words are beyond ASCII."""
    runs = re.findall(rb"[\x80-\xff]+", block)
    words = [run for run in runs if len(run) >= 4]
    return len(set(words)) > 4 and 2 * len(words) > len(runs)


def _converter(charset: str) -> Callable[[bytes], bytes]:
    if codec_name(charset) in ("utf-8", "utf-8-sig"):
        return bytes
    decoder = codecs.getincrementaldecoder(codec_name(charset))("sericin.mark")

    def convert(block: bytes) -> bytes:
        try:
            return decoder.decode(block, final=not block).encode("utf-8", "surrogateescape")
        except UnicodeError as error:
            raise InvalidInputError(f"it cannot be read as {charset} ({error}).") from error

    return convert


def encoder(charset: str | None) -> Callable[[bytes], bytes]:
    """A function that turns each further piece of UTF-8 into the charset."""
    if codec_name(charset or "utf-8") == "utf-8":
        return bytes
    incremental = codecs.getincrementalencoder(codec_name(str(charset)))()

    def encode(piece: bytes) -> bytes:
        try:
            return incremental.encode(piece.decode())
        except UnicodeEncodeError as error:
            raise InvalidInputError(
                f"The charset {charset} cannot hold '{error.object[error.start]}' in "
                f"{error.object[max(error.start - 20, 0) : error.start + 20]!r}. Use UTF-8."
            ) from error

    return encode
