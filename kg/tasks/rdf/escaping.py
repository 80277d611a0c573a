"""Puts values into SPARQL so that each stays a value.

A template marks what it inserts. The text around a mark then tells whether that is in an IRI, in a string, or bare.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from urllib.parse import quote

import polars as pl

from sericin.kg.datasets.rdf.terms import escaped, joined
from sericin.kg.frames.columns import constant
from sericin.kg.frames.iris import are_iris
from sericin.kg.model.errors import InvalidInputError

# Unicode reserves these for a program's own use. A value follows the mark of its kind, and END follows it.
DATA, URI, CONFIGURED, RAW, MISSING, END = map(chr, range(0xFDD0, 0xFDD6))
ANY_MARK = f"[{DATA}-{END}]"
_MARKED = f"([{DATA}-{RAW}])[^{END}]*{END}"

_IRI = r'<[^<>"{}|^`\x00-\x20]*>'
_IN_QUOTES = r"QQQ(?:Q?Q?(?:[^Q\\]|\\.))*QQQ|Q(?:[^Q\\\n]|\\.)*Q"
_STRING = "|".join(_IN_QUOTES.replace("Q", quote_mark) for quote_mark in "\"'")
IRI_OR_STRING = f"{_IRI}|{_STRING}"
_PLACES = re.compile(rf"(?P<iri>{_IRI})|(?P<string>{_STRING})|\\.|(?P<comment>#[^\r\n]*)")
_NAME = r"[\w-]+(?:\.[\w-]+)*"
_ONE_TERM = (
    rf"\A(?:[+-]?\.?{_NAME}|[?$]\w+|(?:{_NAME})?:(?:{_NAME})?|{_IRI}"
    rf'|"[^"\\\n]*"(?:@[\w-]+|\^\^(?:{_IRI}|{_NAME}:{_NAME}))?|)\z'
)
_NOT_IN_IRIS = {character: quote(character) for character in [*map(chr, range(0x21)), *'<>"{}|^`\\\x7f']}


class BadValueError(InvalidInputError):
    row = 0


def sealed(marked: pl.Series) -> pl.Series:
    """The texts with their values in place, and without comments or a final semicolon."""
    frame = pl.DataFrame(
        {"skeleton": marked.str.replace_all(_MARKED, "${1}"), "values": marked.str.extract_all(_MARKED)}
    ).with_row_index("row")
    parts = [
        pl.DataFrame({"row": group["row"], "text": _filled(str(skeleton), group)})
        for (skeleton,), group in frame.group_by("skeleton", maintain_order=True)
    ]
    return tidied(pl.concat(parts).sort("row")["text"] if parts else marked)


def tidied(texts: pl.Series) -> pl.Series:
    if texts.str.contains("#", literal=True).any():
        texts = texts.str.replace_all(rf"({IRI_OR_STRING}|\\.)|#[^\r\n]*", "${1}")
    return texts.str.strip_chars().str.strip_suffix(";").str.strip_chars_end()


def _filled(skeleton: str, group: pl.DataFrame) -> pl.Series:
    texts = re.split(ANY_MARK, skeleton)
    pieces: list[str | pl.Series] = [constant(texts[0], group.height)]
    for at, (kind, place) in enumerate(_places(skeleton)):
        values = group["values"].list.get(at).str.slice(1).str.strip_suffix(END)
        pieces += [_fit(values, kind, place, group["row"]), texts[at + 1]]
    return joined(pieces)


@lru_cache(maxsize=256)
def _places(skeleton: str) -> list[tuple[str, str]]:
    """For each mark, its kind and where it stands."""

    def found() -> Iterator[tuple[str, str]]:
        position = 0
        for token in _PLACES.finditer(skeleton):
            yield from ((kind, "bare") for kind in re.findall(ANY_MARK, skeleton[position : token.start()]))
            place = "whole IRI" if re.fullmatch(f"<{ANY_MARK}>", token[0]) else token.lastgroup or "bare"
            yield from ((kind, place) for kind in re.findall(ANY_MARK, token[0]))
            position = token.end()
        yield from ((kind, "bare") for kind in re.findall(ANY_MARK, skeleton[position:]))

    return list(found())


def _fit(values: pl.Series, kind: str, place: str, rows: pl.Series) -> pl.Series:
    def check(is_fit: pl.Series, complaint: str) -> None:
        if not is_fit.all():
            at = int((~is_fit).arg_true()[0])
            error = BadValueError(f"{values[at][:200]!r} {complaint}")
            error.row = rows[at]
            raise error

    if kind == RAW or (kind, place) == (CONFIGURED, "bare"):
        return values
    if kind == URI or place == "whole IRI":
        check(are_iris(values), "is not an absolute IRI.")
    match place:
        case "comment":
            return constant("", len(values))
        case "string":
            return escaped(values).str.replace_all("'", "\\'", literal=True)
        case "bare":
            check(
                values.str.contains(_ONE_TERM),
                "is not a single term. Put the variable in quotes or in <>, or add '| safe' if it is meant as SPARQL.",
            )
    return values.str.replace_many(_NOT_IN_IRIS) if place == "iri" else values
