"""Encoding and checking IRIs, a column at a time."""

import polars as pl

from sericin.kg.model.names import form_encode

_NOT_FORM_SAFE = r"[^A-Za-z0-9.*_-]"
_ASCII_ESCAPES = {chr(code): form_encode(chr(code)) for code in range(128) if form_encode(chr(code)) != chr(code)}


def form_encoded(values: pl.Series) -> pl.Series:
    """`form_encode` of each string."""
    if not values.str.contains(_NOT_FORM_SAFE).any():
        return values
    beyond_ascii = values.filter(values.str.len_bytes() != values.str.len_chars()).unique()
    characters = beyond_ascii.str.extract_all(r"[^\x00-\x7F]").explode().unique()
    return values.str.replace_many(_ASCII_ESCAPES | {character: form_encode(character) for character in characters})


# The grammar of RFC 3987, which is what Oxigraph and other strict parsers accept.
# As in Java, a scheme alone is none: it is what a pattern such as `urn:{id}` makes of an empty text.
_UCS = r"\x{A0}-\x{D7FF}\x{F900}-\x{FDCF}\x{FDF0}-\x{FFEF}" + "".join(
    rf"\x{{{plane:X}{'1000' if plane == 14 else '0000'}}}-\x{{{plane:X}FFFD}}" for plane in range(1, 15)
)
_PRIVATE = r"\x{E000}-\x{F8FF}\x{F0000}-\x{FFFFD}\x{100000}-\x{10FFFD}"


def _run(extra: str, repeat: str = "*") -> str:
    return rf"(?:[A-Za-z0-9._~!$&'()*+,;={_UCS}{extra}-]|%[0-9A-Fa-f]{{2}}){repeat}"


_H16 = "[0-9A-Fa-f]{1,4}"
_OCTET = "(?:25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])"
_LS32 = rf"(?:{_H16}:{_H16}|{_OCTET}(?:\.{_OCTET}){{3}})"
_TAILS = [*(f"(?:{_H16}:){{{groups}}}{_LS32}" for groups in range(4, -1, -1)), _H16, ""]
_IPV6 = "|".join(
    [
        f"(?:{_H16}:){{6}}{_LS32}",
        f"::(?:{_H16}:){{5}}{_LS32}",
        *(f"(?:(?:{_H16}:){{0,{before}}}{_H16})?::{tail}" for before, tail in enumerate(_TAILS)),
    ]
)
_AUTHORITY = rf"(?:{_run(':')}@)?(?:\[(?:{_IPV6})\]|{_run('')})(?::[0-9]*)?"
_PATH = rf"//{_AUTHORITY}(?:/{_run(':@/')})?|/|/?{_run(':@', '+')}(?:/{_run(':@/')})?"
_IRI = rf"\A[A-Za-z][A-Za-z0-9+.-]*:(?:{_PATH})(?:\?{_run(':@/?' + _PRIVATE)})?(?:#{_run(':@/?')})?\z"


def are_iris(values: pl.Series) -> pl.Series:
    """Whether each string is an absolute IRI."""
    return values.str.contains(_IRI)
