"""Transformers that give hashes and UUIDs."""

import hashlib
import secrets
from collections.abc import Sequence
from typing import Annotated

import polars as pl

from sericin.kg.frames.columns import Column, merged
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.operators.positions import joined
from sericin.kg.operators.transformer import Outcome, Transformer, each_value, taking, transformer
from sericin.kg.plugins.registry import Example

Algorithm = Annotated[
    str, "MD5, SHA-1, SHA-224, SHA-256, SHA-384, SHA-512, SHA-512/224, SHA-512/256 or SHA3-224 to -512."
]

# The two highest bits of this digit name the variant of a UUID.
_VARIANT_DIGITS = {f"{digit:x}": f"{8 + digit % 4:x}" for digit in range(16)}


def hashlib_name(algorithm: str) -> str:
    name = algorithm.strip().lower().replace("sha3-", "sha3_").replace("/", "_").replace("-", "")
    name = "sha1" if name == "sha" else name
    if name not in hashlib.algorithms_available or name.startswith("shake"):
        raise InvalidInputError(f"There is no hash algorithm '{algorithm}'. Use one such as SHA-256, SHA-1 or MD5.")
    return name


def _digests(values: pl.Series, name: str) -> pl.Series:
    start = getattr(hashlib, name, lambda data: hashlib.new(name, data))
    digests = [None if data is None else start(data).hexdigest() for data in values.cast(pl.Binary).to_list()]
    return pl.Series(digests, dtype=pl.String)


def _as_uuids(digits: pl.Series, version: str) -> pl.Series:
    part = pl.lit(digits).str.slice
    variant = part(16, 1).str.replace_many(_VARIANT_DIGITS)
    layout = f"{{}}-{{}}-{version}{{}}-{{}}{{}}-{{}}"
    return pl.select(pl.format(layout, part(0, 8), part(8, 4), part(13, 3), variant, part(17, 3), part(20))).to_series()


@transformer(
    "inputHash",
    "Combined input hash",
    "Value",
    Example([["a", "b"], ["c"]], ["900150983cd24fb0d6963f7d28e17f72"], {"algorithm": "MD5"}),
)
def input_hash(*, algorithm: Algorithm = "SHA256") -> Transformer:
    """Gives one hash, in hexadecimal, of the values of all inputs written one after the other."""
    name = hashlib_name(algorithm)
    return lambda inputs, height: Outcome(_digests(joined(merged(inputs, height), ""), name))


@transformer(
    "perValueHash",
    "Per-value hash",
    "Value",
    Example(
        [["abc", ""]], ["900150983cd24fb0d6963f7d28e17f72", "d41d8cd98f00b204e9800998ecf8427e"], {"algorithm": "MD5"}
    ),
)
def per_value_hash(*, algorithm: Algorithm = "SHA256") -> Transformer:
    """Gives the hash, in hexadecimal, of each value of its one input."""
    name = hashlib_name(algorithm)
    return taking(1, 1, each_value(lambda values: _digests(values, name)))


@transformer("uuid", "UUID", "Value", Example([["abc"]], ["90015098-3cd2-3fb0-9696-3f7d28e17f72"]))
def uuid() -> Transformer:
    """Gives a UUID of version 3 for each value, always the same. With no input, each entity gets a random UUID."""
    named = each_value(lambda values: _as_uuids(_digests(values, "md5"), "3"))

    def apply(inputs: Sequence[Column], height: int) -> Outcome:
        if inputs:
            return named(inputs, height)
        digits = secrets.token_bytes(16 * height).hex(" ", 16).split()
        return Outcome(_as_uuids(pl.Series(digits, dtype=pl.String), "4"))

    return apply
