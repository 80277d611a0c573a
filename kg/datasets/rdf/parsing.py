"""Parses an RDF file into frames of triples. It is strict, but for two slips that leave no doubt."""

import codecs
import io
import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import IO, cast
from urllib.parse import quote

import polars as pl
from pyoxigraph import Quad, RdfFormat, parse, serialize

from sericin.kg.datasets.files import Member
from sericin.kg.guards.rdf import Read, screened
from sericin.kg.model.errors import InvalidInputError, LimitExceededError

MAX_TRIPLE_TERM_DEPTH = 2_000

_TERMS = r'^(?<s>[^ ]+) (?<p>[^ ]+) (?<o><<\(.*\)>>|".*"[^ ]*|[^ ]+)(?: (?<g>[^ ]+))? \.$'
_FIRST_BATCH, _LARGEST_BATCH = 8_000, 64_000

_LINE_BASED = (RdfFormat.N_TRIPLES, RdfFormat.N_QUADS)
_WITH_FINAL_DOT = (RdfFormat.TURTLE, RdfFormat.TRIG)
_TAIL_SIZE = 4096


def read_triples(
    member: Member, syntax: RdfFormat, warn: Callable[[str], None], *, rename_blank_nodes: bool = False
) -> Iterator[pl.DataFrame]:
    """Growing batches of terms in canonical N-Triples: `s`, `p`, `o` and, where the syntax has graphs, `g`."""
    with screened(member.open, member.place, syntax) as read:
        feed = _Feed(read, syntax, member.place)
        base = None if syntax in _LINE_BASED else f"file:///{quote(member.name)}"
        quads = parse(cast("IO[bytes]", feed), syntax, base_iri=base, rename_blank_nodes=rename_blank_nodes)
        size = _FIRST_BATCH
        while lines := _next_lines(quads, size, feed, warn):
            yield split_terms(pl.read_lines(lines)["line"], syntax)
            size = min(2 * size, _LARGEST_BATCH)
    if feed.added_dot_was_needed:
        if not feed.ended_after_term():
            raise InvalidInputError(f"{member.place}, line {feed.line}: it ends in the middle of a statement.")
        warn(f"{member.place}: the last statement lacks its final dot.")


def canonical_triples(lines: IO[bytes]) -> Iterator[pl.DataFrame]:
    """Of N-Triples that Oxigraph or Sericin wrote, which need no parser."""
    while block := lines.read(2**23) + lines.readline():
        yield split_terms(pl.read_lines(block)["line"], RdfFormat.N_TRIPLES)


def split_terms(lines: pl.Series, syntax: RdfFormat) -> pl.DataFrame:
    if syntax.supports_datasets:
        return lines.str.extract_groups(_TERMS).struct.unnest()
    return lines.str.strip_suffix(" .").str.splitn(" ", 3).struct.rename_fields(["s", "p", "o"]).struct.unnest()


def _next_lines(quads: Iterator[Quad], count: int, feed: _Feed, warn: Callable[[str], None]) -> bytes:
    lines = io.BytesIO()
    batch = islice(quads, count)
    while True:
        try:
            serialize(batch, lines, RdfFormat.N_QUADS)
            return lines.getvalue()
        except SyntaxError as error:
            # The parser goes on after an error, and after these two it has lost nothing.
            if "Only a single triple or quad" in error.msg:
                warn(f"{feed.place}: some lines hold more than one statement.")
            elif not feed.rejected_added_dot(error):
                raise _refusal(error, feed) from error
        except MemoryError as error:
            raise LimitExceededError(f"{feed.place}, line {feed.line}: a term is too long ({error}).") from error


def _refusal(error: SyntaxError, feed: _Feed) -> InvalidInputError:
    cause = re.sub(r"^Parser error [^:]*: ", "", error.msg)[:300]
    if "LoadDocumentCallback" in cause:
        return InvalidInputError(f"{feed.place}: remote JSON-LD contexts are not fetched. Put the context in the file.")
    line = error.lineno or feed.line
    if feed.has_ended and (error.end_lineno or 0) > feed.line:
        line, cause = min(line, feed.line), "it ends in the middle of a statement"
    elif error.offset:
        cause += f" (column {error.offset})"
    return InvalidInputError(f"{feed.place}, line {line}: not valid {feed.syntax.name}: {cause}.")


class _Feed:
    """Hands a file to the parser, and follows Turtle with one more dot. A whole file has no use for that dot."""

    def __init__(self, read: Read, syntax: RdfFormat, place: str) -> None:
        self.place = place
        self.syntax = syntax
        self.has_ended = False
        self.added_dot_was_needed = False
        self._read = read
        self._tail = b""
        self._line_feeds = self._returns = self._open_triple_terms = 0

    @property
    def line(self) -> int:
        """The last one handed over. For RDF/XML, whose parser tells no position, it is the one being parsed."""
        is_open = self.syntax != RdfFormat.RDF_XML or not self._tail.endswith(b"\n")
        return max(self._line_feeds, self._returns) + is_open

    def read(self, size: int) -> bytes:
        data = self._read(size)
        if data:
            data = data if self._tail else data.removeprefix(codecs.BOM_UTF8)
            self._line_feeds += data.count(b"\n")
            self._returns += data.count(b"\r") if not self._line_feeds else 0
            self._tail = self._tail[-_TAIL_SIZE:] + data
            if self._open_triple_terms or b"<<(" in data:
                self._follow_triple_terms(data)
        elif not self.has_ended:
            self.has_ended = True
            if self.syntax in _WITH_FINAL_DOT:
                self.added_dot_was_needed = True
                return b" \n."
        return data

    def _follow_triple_terms(self, data: bytes) -> None:
        """Nesting them many thousand times overflows the parser's stack."""
        opened, closed = data.count(b"<<("), data.count(b")>>")
        self._open_triple_terms = max(0, self._open_triple_terms + opened - closed)
        if self._open_triple_terms > MAX_TRIPLE_TERM_DEPTH:
            raise LimitExceededError(
                f"{self.place}, line {self.line}: triple terms are nested more than {MAX_TRIPLE_TERM_DEPTH:,} deep."
            )

    def rejected_added_dot(self, error: SyntaxError) -> bool:
        rejected = (
            self.added_dot_was_needed and (error.lineno or 0) > self.line and ". is not a valid subject" in error.msg
        )
        self.added_dot_was_needed &= not rejected
        return rejected

    def ended_after_term(self) -> bool:
        """Not within a name or a number, which may have been cut, and not where more was announced."""
        announces_more = re.search(rb";(?:\s|#[^\r\n]*+)*+\Z", self._tail)
        return not announces_more and re.search(rb"[\s>\"')\]]\Z", self._tail) is not None
