"""Expat, which checks every XML file and reads the small ones and those with a DTD of their own."""

import re
from collections.abc import Iterator
from xml.parsers import expat

import numpy as np
import polars as pl

from sericin.kg.datasets.trees._reader.source_text import SourceText
from sericin.kg.datasets.trees._reader.tree import Kind
from sericin.kg.model.errors import InvalidInputError, LimitExceededError

_NAMESPACE_END = "\x01"  # no XML text holds it
_TAG = re.compile(rb"""<(?:[^>"']+|"[^"]*"|'[^']*')*+>""")
_ERRORS = expat.errors
_NOT_DECLARED = "an entity is used that the file does not declare. External DTDs are not loaded"
_CUT_SHORT = "it ends before its root element does"
_CAUSES = {
    _ERRORS.XML_ERROR_UNDEFINED_ENTITY: _NOT_DECLARED,
    _ERRORS.XML_ERROR_NO_ELEMENTS: _CUT_SHORT,
    _ERRORS.XML_ERROR_UNCLOSED_TOKEN: _CUT_SHORT,
    _ERRORS.XML_ERROR_UNCLOSED_CDATA_SECTION: _CUT_SHORT,
    _ERRORS.XML_ERROR_INVALID_TOKEN: "this character cannot stand here. In text, & and < are written &amp; and &lt;",
    _ERRORS.XML_ERROR_JUNK_AFTER_DOC_ELEMENT: "something follows the root element",
}


def new_parser() -> expat.XMLParserType:
    parser = expat.ParserCreate("utf-8", _NAMESPACE_END)
    parser.SetReparseDeferralEnabled(False)  # all that was fed must have been checked
    return parser


def feed(parser: expat.XMLParserType, text: SourceText, piece: bytes) -> None:
    try:
        parser.Parse(piece, text.ended)
    except expat.ExpatError as error:
        place = f"{text.place}, line {error.lineno}, column {error.offset + 1}"
        cause = _ERRORS.messages[error.code]
        if cause == _ERRORS.XML_ERROR_AMPLIFICATION_LIMIT_BREACH:
            raise LimitExceededError(
                f"{place}: entities expand to over 100 times the size of the text, like an entity bomb."
            ) from error
        raise InvalidInputError(f"{place}: the XML is not well-formed: {_CAUSES.get(cause, cause)}.") from error


class ParsedXml:
    """Reads with a call for each node, so that all that a DTD inside the file declares takes effect."""

    def __init__(self, text: SourceText) -> None:
        self._text = text
        self._depth = 0
        self._nodes: list[tuple[int, int, int, str | None, str]] = []
        self._parser = parser = new_parser()
        parser.buffer_text = True
        parser.SetParamEntityParsing(expat.XML_PARAM_ENTITY_PARSING_ALWAYS)
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._end
        parser.CharacterDataHandler = self._characters
        parser.EntityDeclHandler = self._declared
        parser.SkippedEntityHandler = self._skipped

    def rows(self) -> Iterator[pl.DataFrame]:
        text = self._text
        piece = text.pending
        while True:
            feed(self._parser, text, piece)
            if self._nodes:
                *numbers, names, texts = zip(*self._nodes, strict=True)
                offsets, depths, kinds = map(np.array, numbers)
                text.check_depth(depths - (kinds != Kind.ELEMENT), offsets)
                yield text.rows(depths, kinds, pl.Series(names, dtype=pl.String), pl.Series(texts), offsets)
                self._nodes.clear()
            if text.ended:
                return
            text.consume(max(0, self._offset))
            piece = text.read()

    @property
    def _offset(self) -> int:
        return self._parser.CurrentByteIndex - self._text.consumed

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        offset = self._offset
        # An element that comes from an entity has no tag here, and takes the place of the reference.
        if self._text.with_places and (tag := _TAG.match(self._text.pending, offset)):
            offset = tag.end()
        self._depth += 1
        self._nodes.append((offset, self._depth, Kind.ELEMENT, name.rpartition(_NAMESPACE_END)[2], ""))
        for attribute, value in attributes.items():
            local_name = attribute.rpartition(_NAMESPACE_END)[2]
            self._nodes.append((offset, self._depth + 1, Kind.ATTRIBUTE, local_name, value))

    def _end(self, name: str) -> None:
        self._depth -= 1

    def _characters(self, run: str) -> None:
        self._nodes.append((0, self._depth + 1, Kind.TEXT, None, run))

    def _declared(self, name: str, is_parameter: bool, value: str | None, *external: str | None) -> None:
        *_, notation = external
        if value is None and notation is None:
            raise InvalidInputError(f"{self._text.at(self._offset)}: the external entity '{name}' is not loaded.")

    def _skipped(self, name: str, is_parameter: bool) -> None:
        raise InvalidInputError(f"{self._text.at(self._offset)}: {_NOT_DECLARED}.")
