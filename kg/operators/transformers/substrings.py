"""Transformers that cut a part out of each value."""

from bisect import bisect_left
from itertools import accumulate
from typing import Annotated

import polars as pl

from sericin.kg.operators.distinct import by_distinct
from sericin.kg.operators.java_text import INT_MAX, utf16_lengths
from sericin.kg.operators.positions import patched
from sericin.kg.operators.transformer import Outcome, Transformer, each_value, error_where, transformer
from sericin.kg.plugins.parameters import Char
from sericin.kg.plugins.registry import Example


@transformer(
    "stripPrefix", "Strip prefix", "Substring", Example([["ID-7", "7-ID-"]], ["7", "7-ID-"], {"prefix": "ID-"})
)
def strip_prefix(*, prefix: Annotated[str, "The text to remove."]) -> Transformer:
    """Removes a text from the start of the values that have it there."""
    return each_value(lambda values: values.str.strip_prefix(prefix))


@transformer("stripPostfix", "Strip postfix", "Substring", Example([["4 kg", "4 g"]], ["4", "4 g"], {"postfix": " kg"}))
def strip_postfix(*, postfix: Annotated[str, "The text to remove."]) -> Transformer:
    """Removes a text from the end of the values that have it there."""
    return each_value(lambda values: values.str.strip_suffix(postfix))


@transformer(
    "untilCharacter",
    "Until character",
    "Substring",
    Example([["ada@example.org", "grace"]], ["ada", "grace"], {"untilCharacter": "@"}),
)
def until(*, until_character: Annotated[Char, "The character to stop at."]) -> Transformer:
    """Gives what comes before the first occurrence of a character, or the whole value if it has none."""
    return each_value(lambda values: values.str.splitn(until_character, 2).struct.field("field_0"))


@transformer(
    "substring",
    "Substring",
    "Substring",
    Example([["2031-05-17"]], ["05"], {"beginIndex": "5", "endIndex": "-3"}),
    Example([["2031"]], ValueError, {"endIndex": "7"}),
    Example([["2031"]], ["2031"], {"endIndex": "7", "stringMustBeInRange": "false"}),
    Example([["a🧵b"]], ["a🧵"], {"endIndex": "2"}),
)
def substring(
    *,
    begin_index: Annotated[int, "The first position, from 0. A negative one counts from the end."] = 0,
    end_index: Annotated[int, "The position after the last, or 0 for the end. A negative one counts from the end."] = 0,
    string_must_be_in_range: Annotated[bool, "Make it an error when a value is too short."] = True,
) -> Transformer:
    """Gives the characters between two positions.

    Most emoji take two positions. Such a character is never cut: it belongs to the part in which it begins.
    """

    def cut_by_units(value: str) -> str:
        starts = list(accumulate((1 + (character > "\uffff") for character in value), initial=0))
        begin, end, _ = slice(begin_index, end_index or None).indices(starts[-1])
        return value[bisect_left(starts, begin) : bisect_left(starts, end)]

    def cut(values: pl.Series) -> Outcome:
        lengths = utf16_lengths(values).cast(pl.Int64)
        begin = _position(begin_index, lengths)
        end = _position(end_index, lengths) if end_index else lengths
        start = begin.clip(0)
        parts = pl.select(pl.lit(values).str.slice(pl.lit(start), pl.lit((end - start).clip(0)))).to_series()
        parts = patched(parts, lengths != values.str.len_chars(), by_distinct(cut_by_units, pl.String), values)
        if not string_must_be_in_range:
            return Outcome(parts)
        outside = (begin < 0) | (end < begin) | (end > lengths)
        return Outcome(
            parts, error_where(outside, "'", values, f"' has no part from {begin_index} to {end_index or 'its end'}.")
        )

    return each_value(cut)


def _position(index: int, lengths: pl.Series) -> pl.Series:
    return lengths * int(index < 0) + max(-INT_MAX, min(index, INT_MAX))
