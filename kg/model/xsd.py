"""The integer types of XML Schema."""

from collections.abc import Mapping

# By local name: the least and the greatest value.
INTEGER_RANGES: Mapping[str, tuple[int | None, int | None]] = {
    "integer": (None, None),
    "nonNegativeInteger": (0, None),
    "positiveInteger": (1, None),
    "nonPositiveInteger": (None, 0),
    "negativeInteger": (None, -1),
    **{name: (-(2**bits), 2**bits - 1) for name, bits in {"long": 63, "int": 31, "short": 15, "byte": 7}.items()},
    **{f"unsigned{name}": (0, 2**bits - 1) for name, bits in {"Long": 64, "Int": 32, "Short": 16, "Byte": 8}.items()},
}
