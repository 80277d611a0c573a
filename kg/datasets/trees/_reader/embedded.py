"""Reading many documents that entities hold as values, as one run of nodes."""

import io
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from xml.parsers import expat

import msgspec
import numpy as np
import polars as pl

from sericin.kg.datasets.files import Member
from sericin.kg.datasets.trees._reader.json_syntax import JsonSyntax
from sericin.kg.datasets.trees._reader.reading import Reading
from sericin.kg.datasets.trees._reader.syntax import Syntax
from sericin.kg.datasets.trees._reader.tree import Kind
from sericin.kg.datasets.trees._reader.values import Values
from sericin.kg.datasets.trees._reader.walks import Walk
from sericin.kg.datasets.trees._reader.xml_parser import new_parser
from sericin.kg.datasets.trees._reader.xml_syntax import XmlSyntax
from sericin.kg.plugins.context import PluginContext

# Each call gives all documents again, in frames of `uri` and `text`.
type Texts = Callable[[], Iterable[pl.DataFrame]]

_XML_DECLARATION = r"\A\s*<\?xml\s[^>]*\?>"
_JSON_CHECKER = msgspec.json.Decoder(msgspec.Raw)


def _member(text: str, place: str) -> Member:
    return Member("value", place, lambda: io.BufferedReader(io.BytesIO(text.encode())))


ALL_DOCUMENTS = [_member("", "The input")]  # stands for the texts, which the syntax knows


def _rows(
    texts: Iterable[pl.DataFrame],
    is_plain: Callable[[str], bool],
    together: Callable[[pl.Series], Iterator[pl.DataFrame]],
    alone: Callable[[Member], Iterator[pl.DataFrame]],
) -> Iterator[pl.DataFrame]:
    """With the columns `document`, which is its entity's URI, and `number`, which counts the nodes within it.

    A call of a reader has a cost, so neighbours that are plainly well-formed share one. Any other gets its own error.
    """
    for frame in texts:
        start = 0
        for are_plain, run in groupby(map(is_plain, frame["text"].to_list())):
            part = frame.slice(start, len(list(run)))
            start += part.height
            if are_plain:
                yield from _numbered(together(part["text"]), part["uri"])
                continue
            for uri, text in part.iter_rows():
                yield from _numbered(alone(_member(text, f"Entity <{uri}>")), pl.Series([uri]))


def _numbered(pieces: Iterable[pl.DataFrame], uris: pl.Series) -> Iterator[pl.DataFrame]:
    documents = last_number = 0
    for rows in pieces:
        if rows.is_empty():
            continue
        is_top = (rows["depth"].to_numpy() == 1) & (rows["kind"].to_numpy() != Kind.TEXT)
        is_top &= documents + np.cumsum(is_top) <= len(uris)  # JSON Lines has several in one document
        positions = last_number + np.cumsum(rows["kind"].to_numpy() != Kind.TEXT)
        numbers = positions - np.maximum.accumulate(np.where(is_top, positions, 0))
        indexes = documents + np.cumsum(is_top)
        documents, last_number = indexes[-1], numbers[-1]
        yield rows.with_columns(document=uris.gather(indexes - 1), number=numbers)


class EmbeddedJson(JsonSyntax):
    def __init__(self, texts: Texts, navigate_into_arrays: bool) -> None:
        super().__init__(navigate_into_arrays)
        self._texts = texts

    def rows(self, member: Member, with_places: bool) -> Iterator[pl.DataFrame]:
        def alone(member: Member) -> Iterator[pl.DataFrame]:
            return JsonSyntax.rows(self, member, with_places)

        def is_plain(text: str) -> bool:
            try:
                _JSON_CHECKER.decode(text)
            except msgspec.DecodeError, RecursionError:
                return False
            return not with_places

        return _rows(
            self._texts(), is_plain, lambda texts: alone(_member(texts.str.join("\n").item(), member.place)), alone
        )


class EmbeddedXml(XmlSyntax):
    def __init__(self, texts: Texts) -> None:
        self._texts = texts

    def rows(self, member: Member, with_places: bool) -> Iterator[pl.DataFrame]:
        def alone(member: Member) -> Iterator[pl.DataFrame]:
            return XmlSyntax.rows(self, member, with_places)

        def together(texts: pl.Series) -> Iterator[pl.DataFrame]:
            for rows in alone(_member(f"<all>{texts.str.join().item()}</all>", member.place)):
                is_between = (pl.col("depth") == 2) & (pl.col("kind") == Kind.TEXT)
                yield rows.filter(pl.col("depth") > 1, ~is_between).with_columns(pl.col("depth") - 1)

        def is_plain(text: str) -> bool:
            if with_places or re.search("<!DOCTYPE", text):
                return False
            try:
                new_parser().Parse(text, True)
            except expat.ExpatError:
                return False
            return True

        # A value is text already, whatever encoding it declares.
        texts = (frame.with_columns(pl.col("text").str.replace(_XML_DECLARATION, "")) for frame in self._texts())
        return _rows(texts, is_plain, together, alone)


class EmbeddedReading(Reading):
    """A node's URI is that of its entity and the `suffix`. Without one, all but the top get their number."""

    def __init__(self, syntax: Syntax, suffix: str, context: PluginContext) -> None:
        super().__init__(syntax, ALL_DOCUMENTS, "", context)
        self._values = _EmbeddedValues(syntax, ALL_DOCUMENTS, suffix, context.project.prefixes)


class _EmbeddedValues(Values):
    def __init__(self, *arguments: object) -> None:
        super().__init__(*arguments)  # type: ignore[arg-type]
        self._has_suffix, self._has_pattern = self._has_pattern, True

    def _pattern_uris(self, entities: Walk) -> pl.Series:
        uris = entities.tree.get("document", entities.nodes)
        if self._has_suffix:
            return uris + super()._pattern_uris(entities)
        return uris + ("/" + entities.tree.get("number", entities.nodes).cast(pl.String)).replace("/0", "")
