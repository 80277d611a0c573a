"""Where Java's strings differ from those of Python and Polars."""

import codecs

import polars as pl

from sericin.kg.model.errors import InvalidInputError

INT_MAX = 2**31 - 1
BEYOND_16_BITS = r"[\U00010000-\U0010FFFF]"

_TRIMMED = "".join(map(chr, range(0x21)))


def trimmed(values: pl.Series) -> pl.Series:
    return values.str.strip_chars(_TRIMMED)


def utf16_lengths(values: pl.Series) -> pl.Series:
    lengths = values.str.len_chars()
    # A character of two units has four bytes.
    return (
        lengths + values.str.count_matches(BEYOND_16_BITS) if (values.str.len_bytes() > lengths + 2).any() else lengths
    )


def sort_keys(values: pl.Series) -> pl.Series:
    """Strings that sort as Java sorts the values: by UTF-16 unit, which puts emoji before U+E000 to U+FFFF."""
    return values.str.replace_all(r"[\uE000-\uFFFF]", "\U0010ffff${0}")


def charset(name: str) -> str:
    """Python's name for a character set."""
    try:
        "".encode(name)
    except (LookupError, ValueError) as error:
        raise InvalidInputError(f"There is no character set '{name}'.") from error
    return codecs.lookup(name).name
