"""XML as rows of nodes. NumPy finds the tags in text that Expat has found to be well-formed."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from io import BytesIO

import numpy as np
import polars as pl

from sericin.kg.datasets.charsets import codec_name
from sericin.kg.datasets.files import Member
from sericin.kg.datasets.trees._reader.source_text import SourceText
from sericin.kg.datasets.trees._reader.strings import changed, sliceable, slices
from sericin.kg.datasets.trees._reader.tree import Integers, Kind
from sericin.kg.datasets.trees._reader.xml_parser import ParsedXml, feed, new_parser
from sericin.kg.model.errors import located

SMALL_SIZE = 2**13  # below it, a call for each node costs less than setting up the arrays

_ENCODING = re.compile(rb"""<\?xml\s[^>]*?encoding\s*=\s*["']([A-Za-z][\w.-]*)""")
_PROLOG = re.compile(
    rb"""(?:\s+|<\?.*?\?>|<!--.*?-->)*+
    (?: <[^!?]
      | <!DOCTYPE \s+ [^\s\[>]+ (?P<external> \s+ (?:SYSTEM|PUBLIC) (?:\s+ (?:"[^"]*"|'[^']*')){1,2} )?
        \s* (?:>|(?P<declarations>\[))
    )""",
    re.DOTALL | re.VERBOSE,
)
_LONGEST_USUAL_PROLOG = 2**20
_CDATA = b"<![CDATA["
_SECTION_ENDS = {b"<!-": (len(b"<!--"), b"-->"), b"<![": (len(_CDATA), b"]]>"), b"<!D": (0, b">")}
_PREDEFINED = {"&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&apos;": "'"}
_IS_SIGN = bytes(byte in b"<>\"'" for byte in range(256))


def xml_rows(member: Member, with_places: bool) -> Iterator[pl.DataFrame]:
    with member.open() as stream:
        encoding = _encoding(stream.peek(200)[:200], member.place)  # type: ignore[attr-defined]
        text = SourceText(stream, encoding, member.place, with_places)
        while not ((prolog := _PROLOG.match(text.pending)) or text.ended or len(text.pending) > _LONGEST_USUAL_PROLOG):
            text.read()
        if prolog and prolog["external"]:
            # While Expat knows of a DTD that it has not read, it silently drops the entities that it misses.
            start, end = prolog.span("external")
            text.pending = text.pending[:start] + re.sub(rb".", b" ", prolog["external"]) + text.pending[end:]
        is_small = text.ended and len(text.pending) < SMALL_SIZE
        yield from _plain_rows(text) if prolog and not (prolog["declarations"] or is_small) else ParsedXml(text).rows()


def well_formed_rows(elements: bytes, place: str, with_mixed_text: bool = True) -> pl.DataFrame:
    """For whole elements in UTF-8 that a parser has checked. Text that follows an element may be left out."""
    text = SourceText(BytesIO(), "utf-8", place, with_places=False)
    text.pending = elements
    return _rows(text, *_markup(elements, ended=True), 0, with_mixed_text)[0]


def _encoding(start: bytes, place: str) -> str:
    declared = _ENCODING.match(start)
    # Some programs declare UTF-16 and write UTF-8. A declaration that reads as ASCII is not in UTF-16.
    if not declared or declared[1].lower().startswith(b"utf-"):
        return json.detect_encoding(start)
    with located(f"{place}, line 1"):
        return codec_name(declared[1].decode())


@dataclass(frozen=True, slots=True)
class _Markup:
    """Tags, comments and the like by their offsets, and the values of attributes by the offsets of their quotes."""

    starts: Integers
    ends: Integers
    attribute_owners: Integers
    attribute_starts: Integers  # of the name, or of the tag for its first attribute
    opening_quotes: Integers
    closing_quotes: Integers


def _plain_rows(text: SourceText) -> Iterator[pl.DataFrame]:
    checker = new_parser()
    feed(checker, text, text.pending)
    depth = 0
    while True:
        markup, size = _markup(text.pending, text.ended)
        if len(markup.starts):
            rows, depth = _rows(text, markup, size, depth)
            yield rows
        if text.ended:
            return
        text.consume(size)
        feed(checker, text, text.read())


def _markup(text: bytes, ended: bool) -> tuple[_Markup, int]:
    """The markup that is complete together with the text after it, and the size of both."""
    data = np.frombuffer(text, np.uint8)
    offsets = np.flatnonzero(np.frombuffer(text.translate(_IS_SIGN), np.bool_))
    signs = data[offsets]
    openers = np.flatnonzero(signs == ord("<"))
    starts = offsets[openers]
    second = data.take(starts + 1, mode="clip")
    is_section = (second == ord("!")) | (second == ord("?"))
    ends = np.zeros_like(starts)
    ends[is_section] = _section_ends(text, starts[is_section].tolist())
    real = np.flatnonzero(starts >= np.maximum.accumulate(np.append(0, ends[:-1])))
    size = len(text)
    if not ended:
        size, real = int(starts[real[-1]]), real[:-1]
    openers, starts, ends = openers[real], starts[real], ends[real]

    next_alike = np.empty_like(offsets)
    for quote in b"\"'":
        quotes = np.flatnonzero(signs == quote)
        next_alike[quotes[:-1]] = quotes[1:]
    # Each round finds one more attribute of every tag, or its end.
    tags = np.flatnonzero(~is_section[real])
    last = openers[tags]
    attributes = [np.empty((4, 0), np.int64)]
    while len(tags):
        ends[tags] = offsets[last + 1] + 1
        going_on = np.flatnonzero(signs[last + 1] != ord(">"))
        tags, last = tags[going_on], last[going_on]
        closing = next_alike[last + 1]
        attributes.append(np.stack([tags, offsets[last] + 1, offsets[last + 1], offsets[closing]]))
        last = closing
    return _Markup(starts, ends, *np.concatenate(attributes, axis=1)), size


def _section_ends(text: bytes, starts: list[int]) -> list[int]:
    """Where comments, CDATA and instructions end. What only looks like one, inside another, gets 0."""
    ends = []
    end = 0
    for start in starts:
        if start < end:
            ends.append(0)
            continue
        skipped, closer = _SECTION_ENDS.get(text[start : start + 3], (len(b"<?"), b"?>"))
        found = text.find(closer, start + skipped)
        end = len(text) if found < 0 else found + len(closer)
        ends.append(end)
    return ends


def _rows(
    text: SourceText, markup: _Markup, size: int, depth: int, with_mixed_text: bool = True
) -> tuple[pl.DataFrame, int]:
    """The nodes of the markup, and how many elements are open after it."""
    data = np.frombuffer(text.pending, np.uint8)
    starts, ends = markup.starts, markup.ends
    second = data[starts + 1]
    is_end_tag = second == ord("/")
    is_element = ~is_end_tag & (second != ord("!")) & (second != ord("?"))
    is_empty = is_element & (data[ends - 2] == ord("/"))
    opens = is_element & ~is_empty
    depths_after = depth + np.cumsum(opens.view(np.int8) - is_end_tag.view(np.int8))
    depths = depths_after + is_empty
    text.check_depth(depths, starts)
    text_ends = np.append(starts[1:], size)
    spaces = np.append(np.flatnonzero(data <= ord(" ")), len(data))

    def first_space(offsets: Integers) -> Integers:
        return spaces[np.searchsorted(spaces, offsets)]

    whole = sliceable(text.pending)
    elements = np.flatnonzero(is_element)
    name_ends = np.minimum(first_space(starts[elements]), (ends - 1 - is_empty)[elements])
    element_names = _local_names(whole, starts[elements] + 1, name_ends)

    attribute_names = slices(whole, first_space(markup.attribute_starts), markup.opening_quotes)
    attribute_names = attribute_names.str.strip_chars(" \t\n=")
    is_attribute = (attribute_names != "xmlns") & ~attribute_names.str.starts_with("xmlns:")
    attributes = np.flatnonzero(is_attribute.to_numpy())
    owners, quotes = markup.attribute_owners[attributes], markup.opening_quotes[attributes]
    attribute_names = attribute_names.gather(attributes)
    is_prefixed = attribute_names.str.contains(":", literal=True)
    attribute_names = changed(attribute_names, is_prefixed, lambda prefixed: prefixed.str.replace(".*:", ""))

    has_tail = ~opens if with_mixed_text else ~(is_element | is_end_tag)
    tails = np.flatnonzero(has_tail & (text_ends > ends) & (depths_after > 0))
    cdata = np.flatnonzero((second == ord("!")) & (data[starts + 2] == ord("[")))
    names = pl.concat([element_names, attribute_names]).extend_constant(None, len(tails) + len(cdata))

    order = np.argsort(np.concatenate([starts[elements], quotes, ends[tails] - 1, starts[cdata]]), kind="stable")
    counts = [len(elements), len(attributes), len(tails) + len(cdata)]
    kinds = np.repeat(np.array([Kind.ELEMENT, Kind.ATTRIBUTE, Kind.TEXT], np.uint8), counts)[order]
    firsts = np.concatenate([ends[elements], quotes + 1, ends[tails], starts[cdata] + len(_CDATA)])
    own_ends, value_ends = np.where(opens, text_ends, ends)[elements], markup.closing_quotes[attributes]
    lasts = np.concatenate([own_ends, value_ends, text_ends[tails], ends[cdata] - len(b"]]>")])
    texts = slices(whole, firsts[order], lasts[order])
    values = np.flatnonzero(kinds == Kind.ATTRIBUTE)
    if len(spread := values[texts.gather(values).str.contains("[\t\n]").to_numpy()]):
        texts = texts.scatter(spread, texts.gather(spread).str.replace_all("[\t\n]", " "))
    if b"&" in text.pending:
        is_markup = pl.Series(order < len(order) - len(cdata))
        texts = changed(texts, texts.str.contains("&", literal=True) & is_markup, _with_references_resolved)

    levels = np.concatenate([depths[elements], depths[owners] + 1, depths_after[tails] + 1, depths[cdata] + 1])
    places = ends[np.concatenate([elements, owners, tails, cdata])]
    rows = text.rows(levels[order], kinds, names.gather(order), texts, places[order])
    return rows, int(depths_after[-1])


def _local_names(whole: pl.Series, starts: Integers, ends: Integers) -> pl.Series:
    names = slices(whole, starts, ends)
    colons = names.str.find(":", literal=True)
    if colons.null_count() == len(colons):
        return names
    return slices(whole, starts + (colons + 1).fill_null(0).to_numpy(), ends)


def _with_references_resolved(texts: pl.Series) -> pl.Series:
    numeric = texts.str.extract_all("&#[^;]+;").explode().drop_nulls().unique()
    characters = {each: chr(int(each[3:-1], 16) if each[2] == "x" else int(each[2:-1])) for each in numeric}
    return texts.str.replace_many(_PREDEFINED | characters)
