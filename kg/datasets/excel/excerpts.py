"""A copy of an xlsx workbook that has only the first rows of each sheet, since the library loads sheets whole."""

import io
import re
import zipfile
from dataclasses import replace
from typing import IO

from sericin.kg.datasets.files import Member
from sericin.kg.guards.archives import open_zip, reporting_damage
from sericin.kg.model.errors import located

EXCERPT_ROWS = 1000
SMALL_SIZE = 2**18  # of a file that is loaded as quickly as it is cut

_CHUNK_SIZE = 2**16
_LONGEST_START = 2**26
_SHEET = re.compile(r"xl/worksheets/[^/]+\.xml")
_SHARED_STRINGS = "xl/sharedStrings.xml"
_NEEDED = re.compile(r"xl/(workbook|styles)\.xml|.*\.rels|\[Content_Types]\.xml")
_STRING_NUMBER = re.compile(rb"""\st=["']s["'][^<>]*>\s*<(?:\w+:)?v>\s*(\d{1,10})""")


def excerpt(member: Member) -> Member | None:
    """None for a workbook that is small, packed, or laid out in another way."""
    if not member.path or member.path.stat().st_size < SMALL_SIZE or not zipfile.is_zipfile(member.path):
        return None
    with located(member.place), open_zip(member.path) as archive, reporting_damage():
        names = archive.namelist()
        parts: dict[str, bytes | None] = {}
        for name in filter(_SHEET.fullmatch, names):
            with archive.open(name) as stream:
                parts[name] = _start(stream, b"row", EXCERPT_ROWS, (b"sheetData", b"worksheet"))
        numbers = [int(number) for sheet in parts.values() for number in _STRING_NUMBER.findall(sheet or b"")]
        if not parts or (numbers and _SHARED_STRINGS not in names):
            return None
        if numbers:
            with archive.open(_SHARED_STRINGS) as stream:
                parts[_SHARED_STRINGS] = _start(stream, b"si", max(numbers) + 1, (b"sst",))
        for entry in filter(lambda entry: _NEEDED.fullmatch(entry.filename), archive.infolist()):
            parts[entry.filename] = archive.read(entry) if entry.file_size < _LONGEST_START else None
    with zipfile.ZipFile(content := io.BytesIO(), "w") as copy:
        for name, part in parts.items():
            if part is None:
                return None
            copy.writestr(name, part)
    return replace(member, open=lambda: io.BytesIO(content.getvalue()))


def _start(stream: IO[bytes], tag: bytes, count: int, ancestors: tuple[bytes, ...]) -> bytes | None:
    """The document up to the end of so many elements, with their ancestors closed. None if that is long."""
    end_tag = re.compile(rb"</(\w{1,20}:|)%b>" % tag)
    text, searched = bytearray(), 0
    while chunk := stream.read(_CHUNK_SIZE):
        text += chunk
        if len(text) > _LONGEST_START:
            return None
        for found in end_tag.finditer(text, max(searched, len(text) - len(chunk) - 30)):
            searched, count = found.end(), count - 1
            if not count:
                return bytes(text[:searched]) + b"".join(b"</%b%b>" % (found[1], name) for name in ancestors)
    return bytes(text)
