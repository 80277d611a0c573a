"""Text files as UTF-8, whatever charset they are saved in."""

import codecs
import re
from collections.abc import Callable, Iterator
from typing import BinaryIO

from sericin.kg.datasets.files import Member
from sericin.kg.model.errors import InvalidInputError, located

UNDECODABLE_CAUSE = "it has bytes that are not in the charset. Set the charset that the file was saved in."

_CHARSETS = {  # that are detected, by Python's name and by Java's
    **{f"cp{number}": f"windows-{number}" for number in range(1250, 1257)},
    **{name.lower(): name for name in ("UTF-8", "UTF-16", "UTF-32", "KOI8-R", "GB18030")},
    "utf-8-sig": "UTF-8-BOM",
    "utf-16-le": "UTF-16LE",
    "utf-16-be": "UTF-16BE",
    "iso8859-2": "ISO-8859-2",
    "cp932": "MS932",
    "cp949": "MS949",
    "cp850": "IBM850",
    "mac-roman": "MacRoman",
}
_SAMPLE_SIZE = 2**16
_BEYOND_ASCII = re.compile(rb"[\x80-\xff]")
_WORD = re.compile(rb"[@-\xff]+")
# A few names fit many charsets about equally. So it takes some lead in confidence to doubt the commonest one,
# and more to trust another.
_DOUBT, _TRUST = 0.015, 0.035
_SAY_NOTHING = {*range(0x80), *"€…‘’“”•–—™\xa0¢§©«®°±²µ·»½".encode("cp1252")}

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
            if convert is None and (not block.isascii() or (first and b"\0" in block[:100])):
                block += self._stream.read(_SAMPLE_SIZE)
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
    sample = _telling_part(block)
    if b"\0" not in sample and _is_utf8(sample):
        return "UTF-8-BOM" if block.startswith(codecs.BOM_UTF8) else "UTF-8"
    import chardet

    guesses = chardet.detect_all(sample, ignore_threshold=True, include_encodings=_CHARSETS)
    readings: dict[str, tuple[str, float]] = {}  # charsets that give the same text are no rivals
    for guess in guesses:
        codec = codec_name(guess["encoding"] or "utf-8")
        readings.setdefault(sample.decode(codec, "replace"), (_CHARSETS.get(codec, codec), guess["confidence"]))
    (best, confidence), (second, rival), *_ = *readings.values(), ("windows-1252", 0.0)
    if best.startswith("UTF"):
        return best
    lead = confidence - readings.get(sample.decode("cp1252", "replace"), ("", 0.0))[1]
    letters = len(set(sample) - _SAY_NOTHING)
    if lead < _DOUBT or letters < 2:
        return "windows-1252"
    if lead < _TRUST or letters < 4 or confidence - rival < _DOUBT / 3:
        raise InvalidInputError(f"it is not Unicode, and could be in {best} or {second}. Set the parameter 'charset'.")
    return best


def _telling_part(block: bytes) -> bytes:
    """The words beyond ASCII, since ids and figures would drown them. If the first is UTF-8, a bad one is damage."""
    if (
        b"\0" in block[:100]
        or block.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        or not (found := _BEYOND_ASCII.search(block))
    ):
        return block[:_SAMPLE_SIZE]
    start = max(found.start() - 20, 0)
    words = [word for word in _WORD.findall(block, start, start + _SAMPLE_SIZE) if not word.isascii()]
    telling = (
        words[:1] if _is_utf8(words[0]) else [word for word in words if not _SAY_NOTHING.issuperset(word)] or words
    )
    # Blanks follow, since a character that is cut short at the very end would pass for UTF-8.
    return b" ".join(dict.fromkeys(telling)) + b"   "


def _is_utf8(data: bytes) -> bool:
    return data.decode(errors="ignore").encode() == data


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
