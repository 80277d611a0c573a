"""Functions of text. Positions count characters from 1."""

from collections.abc import Callable
from functools import partial

import polars as pl
from polars import Expr

from sericin.kg.operators.distinct import by_distinct
from sericin.kg.operators.transformers.excel.calling import Formula, function

LONGEST_REPETITION = 32_767  # characters, as in a cell
LONGEST_SUBSTITUTION = 10_000_000
LONGEST_SEARCH = 255

text_function = partial(function, null="#VALUE!")


def _whole(number: Expr, least: int) -> Expr:
    """Null below `least`."""
    return pl.when(number >= least).then(number.clip(upper_bound=2**31 - 1).cast(pl.Int64, strict=False))


def _middle(text: Expr, start: Expr, count: Expr) -> Expr:
    return pl.when(count >= 0).then(text.str.slice(_whole(start, 1) - 1, _whole(count, 0)))


def _replace(text: Expr, start: Expr, count: Expr, new: Expr) -> Expr:
    before = _whole(start, 1) - 1
    return text.str.head(before) + new + text.str.slice(before + _whole(count, 0))


def _repeated(call: str) -> str | None:
    times, text = call.split(" ", 1)
    return text * int(times) if len(text) * int(times) <= LONGEST_REPETITION else None


def _substitute(text: Expr, old: Expr, new: Expr, occurrence: Expr) -> Expr:
    pieces, position = text.str.split(old), _whole(occurrence, 1)
    fits = (pieces.list.len().cast(pl.Int64) - 1) * new.str.len_chars() <= LONGEST_SUBSTITUTION
    everywhere = pieces.list.join(pl.when(fits).then(new))
    first = position.fill_null(0)
    once = pieces.list.head(first).list.join(old) + new + pieces.list.slice(first).list.join(old)
    return (
        pl.when(occurrence.is_between(0, 1, closed="none") | (occurrence < 0))
        .then(None)
        .when((old == "") | (position >= pieces.list.len()))
        .then(text)
        .when(occurrence == 0)
        .then(everywhere)
        .otherwise(once)
    )


def _position(text_before: Callable[[Expr, Expr], Expr]) -> Formula:
    def formula(wanted: Expr, text: Expr, start: Expr) -> Expr:
        start = _whole(start, 1)
        distance = (
            pl.when(wanted == "").then(0).otherwise(text_before(text.str.slice(start - 1), wanted).str.len_chars())
        )
        return pl.when(start <= text.str.len_chars() + 1).then(start + distance)

    return formula


def _before_literal(text: Expr, wanted: Expr) -> Expr:
    pieces = text.str.splitn(wanted, 2)
    return pl.when(pieces.struct[1].is_not_null()).then(pieces.struct[0])


def _before_wildcards(text: Expr, wanted: Expr) -> Expr:
    escapes = {r"\~\~": "~", r"\~\*": r"\*", r"\~\?": r"\?", r"\\": r"\\", r"\*": ".*", r"\?": "."}
    # Only the small form of İ is longer than the letter, and would shift the positions.
    text, wanted = (each.str.replace_all("İ", "i", literal=True).str.to_lowercase() for each in (text, wanted))
    wanted = pl.when(wanted.str.len_chars() <= LONGEST_SEARCH).then(wanted)
    is_pattern = wanted.str.contains("[*?~]")
    regex = "(?s)^(.*?)" + pl.when(is_pattern).then(wanted).str.escape_regex().str.replace_many(escapes)
    return pl.when(is_pattern).then(text.str.extract(regex)).otherwise(_before_literal(text, wanted))


text_function(
    "LEFT(text: text, count=1)",
    "The first characters, by default one.",
    "Mulberry; 3 -> Mul",
    lambda text, count: text.str.head(_whole(count, 0)),
)
text_function(
    "RIGHT(text: text, count=1)",
    "The last characters, by default one.",
    "Mulberry; 5 -> berry",
    lambda text, count: text.str.tail(_whole(count, 0)),
)
text_function(
    "MID(text: text, start, count)", "Some characters from a position, counting from 1.", "cocoon; 3; 2 -> co", _middle
)
text_function(
    "REPLACE(text: text, start, count, new: text)",
    "Puts new text in the place of some characters from a position, counting from 1.",
    "AB-2023; 4; 4; 24 -> AB-24",
    _replace,
)
text_function(
    "SUBSTITUTE(text: text, old: text, new: text, occurrence=0)",
    "Replaces each occurrence of the old text, or only the one with the given number."
    f" It inserts at most {LONGEST_SUBSTITUTION:,} characters.",
    "a-b-c; -; +; 2 -> a-b+c",
    _substitute,
)
text_function(
    "REPT(text: text, times)",
    f"Repeats the text, up to {LONGEST_REPETITION:,} characters.",
    "ab; 3 -> ababab",
    lambda text, times: pl.concat_str(_whole(times, 0), text, separator=" "),
    then=by_distinct(_repeated, pl.String),
)
text_function(
    "FIND(wanted: text, text: text, start=1)",
    "Where the wanted text first occurs, counting from 1 and minding letter case. It is an error if it does not.",
    "o; cocoon; 3 -> 4",
    _position(_before_literal),
)
text_function(
    "SEARCH(wanted: text, text: text, start=1)",
    "Like `FIND`, but in any letter case. `?` stands for one character and `*` for any number, unless after a `~`."
    f" The wanted text has at most {LONGEST_SEARCH} characters.",
    "L?E; Mulberry -> 3",
    _position(_before_wildcards),
)
text_function(
    "EXACT(first: text, second: text)",
    "Whether two texts are equal, minding letter case.",
    "Silk; silk -> FALSE",
    Expr.eq,
)
text_function(
    "PROPER(text: text)",
    "Makes each letter a capital that follows no other letter, and all others small.",
    "jean-luc O'NEIL -> Jean-Luc O'Neil",
    lambda text: text.str.to_titlecase(),
)
text_function(
    "CLEAN(text: text)",
    "Removes the control characters U+0000 to U+001F, such as tabs and line breaks.",
    "one\tline -> oneline",
    lambda text: text.str.replace_all(r"[\x00-\x1f]+", ""),
)
text_function(
    "CODE(text: text)",
    "The Unicode code point of the first character.",
    "Zinc -> 90",
    lambda text: text.str.head(1),
    then=by_distinct(lambda first: ord(first) if first else None, pl.Int64),
)
