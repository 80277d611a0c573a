"""Catches what Oxigraph's parsers let through: RDF/XML that is cut short, entity bombs and deep JSON-LD."""

import codecs
import io
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from itertools import accumulate
from typing import BinaryIO
from xml.parsers import expat

from pyoxigraph import RdfFormat

from sericin.kg.model.errors import InvalidInputError, LimitExceededError

MAX_ENTITY_CHARACTERS = 1_000_000
MAX_JSON_DEPTH = 200

type Read = Callable[[int], bytes]


@contextmanager
def screened(
    open_file: Callable[[], AbstractContextManager[BinaryIO]], place: str, syntax: RdfFormat
) -> Iterator[Read]:
    """A function that reads the file on, in UTF-8."""
    with open_file() as stream:
        if syntax == RdfFormat.RDF_XML:
            with open_file() as again:
                yield _Prolog(stream, place).reader(again)
        elif syntax == RdfFormat.JSON_LD:
            # The parser holds the whole document too, and needs memory by the square of its depth.
            document = stream.read()
            brackets = re.sub(rb'(?s)"(?:[^"\\]++|\\.?)*+"?|[^][{}"]++', b"", document)
            if max(accumulate(1 if bracket in b"[{" else -1 for bracket in brackets), default=0) > MAX_JSON_DEPTH:
                raise LimitExceededError(f"{place}: it is nested more than {MAX_JSON_DEPTH} levels deep.")
            yield io.BytesIO(document).read
        else:
            yield stream.read


class _Prolog:
    """What precedes the root element of an XML file, once Expat has found the whole file well-formed.

    Expat bounds what the uses of entities expand to. Oxigraph also expands the entities that are never used.
    """

    def __init__(self, stream: BinaryIO, place: str) -> None:
        self._place = place
        self._encoding = "utf-8"
        self._entities: dict[str, str] = {}
        self._sizes: dict[str, int] = {}
        self._characters = self._end = self._lines = 0
        self._parser = parser = expat.ParserCreate()
        parser.XmlDeclHandler = self._declaration
        parser.EntityDeclHandler = self._entity
        parser.StartElementHandler = self._root
        try:
            while chunk := stream.read(2**20):
                parser.Parse(chunk)
            parser.Parse(b"", True)
        except expat.ExpatError as error:
            cause = expat.errors.messages[error.code]
            cause = "it ends before its elements do" if cause == expat.errors.XML_ERROR_NO_ELEMENTS else cause
            raise InvalidInputError(f"{place}, line {error.lineno}: not valid RDF/XML: {cause}.") from error
        except (ValueError, LookupError) as error:
            raise InvalidInputError(f"{place}: the encoding {self._encoding} cannot be read. Use UTF-8.") from error

    def reader(self, stream: BinaryIO) -> Read:
        """Reads the file a line at a time, with a prolog of only the entities that were checked."""
        start = stream.read(self._end)
        by_mark = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
        text = io.TextIOWrapper(stream, by_mark.get(start[:2], self._encoding))
        entities = "".join(f'<!ENTITY {name} "{value}">' for name, value in self._entities.items())
        prolog = io.BytesIO(f"<!DOCTYPE RDF [{entities}]>".encode() + b"\n" * self._lines)
        return lambda size: prolog.read(size) or text.readline(max(1, size // 4)).encode()

    def _declaration(self, version: str, encoding: str | None, standalone: int) -> None:
        self._encoding = encoding or self._encoding

    def _entity(self, name: str, is_parameter: bool, value: str | None, *origin: object) -> None:
        place = f"{self._place}, line {self._parser.CurrentLineNumber}"
        if value is None or is_parameter or "<" in value:
            raise InvalidInputError(f"{place}: the entity '{name}' is not plain text, and no other kind is expanded.")
        self._sizes[name] = len(value) + sum(self._sizes.get(used, 0) for used in re.findall("&([^&;]+);", value))
        self._characters += self._sizes[name]
        if self._characters > MAX_ENTITY_CHARACTERS:
            raise LimitExceededError(
                f"{place}: its entities expand to more than {MAX_ENTITY_CHARACTERS:,} characters, like an entity bomb."
            )
        self._entities[name] = value.replace('"', "&quot;").replace(">", "&gt;").replace("\n", "&#10;")

    def _root(self, name: str, attributes: object) -> None:
        self._end, self._lines = self._parser.CurrentByteIndex, self._parser.CurrentLineNumber - 1
        self._parser.StartElementHandler = None
