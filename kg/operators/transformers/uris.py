"""Transformers that build, repair and take apart URIs."""

import re
from typing import Annotated
from urllib.parse import unquote

import polars as pl

from sericin.kg.frames.iris import are_iris, form_encoded
from sericin.kg.model.names import form_encode
from sericin.kg.operators.distinct import by_distinct
from sericin.kg.operators.java_text import charset, trimmed
from sericin.kg.operators.positions import patched
from sericin.kg.operators.transformer import Transformer, each_distinct, each_value, transformer
from sericin.kg.plugins.registry import Example

_SCHEME = r"\A[A-Za-z][A-Za-z0-9+.-]*:"
# Looser than an IRI, like java.net.URI.
_JAVA_URI = _SCHEME + r"""(?:[^\p{Z}\p{Cc}"<>\\^`{|}%]|%[0-9A-Fa-f]{2})+\z"""
_FORM_TO_URI = {"+": "%20"} | {form_encode(character): character for character in "~!$&'()+,;=:@/?"}


@transformer(
    "urlEncode",
    "Encode URL",
    "Normalize",
    Example([["Café 1/2"]], ["Caf%C3%A9+1%2F2"]),
    Example([["Café"]], ["Caf%E9"], {"encoding": "ISO-8859-1"}),
)
def url_encode(*, encoding: Annotated[str, "The character set whose bytes are written."] = "UTF-8") -> Transformer:
    """Encodes each value as an HTML form does: `A-Z a-z 0-9 . - _ *` stay, a space becomes `+` and the rest `%XX`.

    A character that the character set lacks is an error.
    """
    codec = charset(encoding)
    if codec == "utf-8":
        return each_value(form_encoded)

    def escape(run: re.Match[str]) -> str:
        return "%" + run[0].encode(codec).hex("%").upper()

    return each_distinct(lambda value: re.sub(r"[^A-Za-z0-9.*_ -]+", escape, value).replace(" ", "+"))


def _escaped(uris: pl.Series) -> pl.Series:
    """Everything is encoded, and then what a URI may hold is restored."""
    return (
        form_encoded(uris.str.normalize("NFC"))
        .str.replace_many(_FORM_TO_URI)
        .str.replace("%23", "#", literal=True)
        .str.replace(rf"({_SCHEME}//(?:[^/?#@]*@)?)%5B([0-9A-Fa-f.]*:[0-9A-Fa-f:.]*)%5D", "${1}[${2}]")
        .str.replace_all("%25([0-9A-Fa-f]{2})", "%${1}")
    )


def _are_uris(values: pl.Series) -> pl.Series:
    return are_iris(values) & ~values.str.contains(rf"{_SCHEME}(?://)?\z")


@transformer(
    "uriFix",
    "Fix URI",
    "Normalize",
    Example([[" https://example.org/menu/Café Noir#a#b"]], ["https://example.org/menu/Caf%C3%A9%20Noir#a%23b"]),
    Example([["https://example.org/50%/a%20b"]], ["https://example.org/50%25/a%20b"]),
    Example([["http://[::1]:80/a [1]"]], ["http://[::1]:80/a%20%5B1%5D"]),
    Example([["Café Noir"]], ["urn:menu:Caf%C3%A9+Noir"], {"uriPrefix": "urn:menu:"}),
)
def uri_fix(
    *, uri_prefix: Annotated[str, "Goes before a value that is not shaped like a URI."] = "urn:url-encoded-value:"
) -> Transformer:
    """Makes an absolute URI of each value.

    After trimming, a value like `scheme:rest` has the characters that a URI cannot hold percent-encoded; escapes
    that it already has stay. Any other value is encoded as by `urlEncode`, and put after the prefix.
    """

    def prefixed(values: pl.Series) -> pl.Series:
        return pl.select(pl.lit(uri_prefix) + form_encoded(values)).to_series()

    def repaired(values: pl.Series) -> pl.Series:
        uris = patched(values, values.str.contains(_SCHEME), _escaped, values)
        return patched(uris, ~_are_uris(uris), prefixed, values)

    def fix(values: pl.Series) -> pl.Series:
        values = trimmed(values)
        sound = _are_uris(values) & (values.str.len_bytes() == values.str.len_chars())
        return patched(values, ~sound, repaired, values)

    return each_value(fix)


@transformer(
    "stripUriPrefix",
    "Strip URI prefix",
    "Substring",
    Example([["https://example.org/menu#Caf%C3%A9_Noir", "no URI/at_all"]], ["Café Noir", "no URI/at_all"]),
    Example([["urn:part:M8_bolt+nut"]], ["M8_bolt nut"], {"decodeUnderscoresToSpaces": "false"}),
)
def strip_uri_prefix(
    *, decode_underscores_to_spaces: Annotated[bool, "Also turn underscores into spaces."] = True
) -> Transformer:
    """Gives what follows the last `/`, `#` or `:` of a URI, decoded. A value that is no URI stays as it is."""
    spaces = ["+", "_"] if decode_underscores_to_spaces else ["+"]

    def strip(values: pl.Series) -> pl.Series:
        names = values.str.extract(r"[^/#:]*\z", 0).str.replace_many(dict.fromkeys(spaces, " "))
        names = patched(names, names.str.contains("%", literal=True), by_distinct(unquote, pl.String), names)
        return names.zip_with(values.str.contains(_JAVA_URI).fill_null(False), values)

    return each_value(strip)
