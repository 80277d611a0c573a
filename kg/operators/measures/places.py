"""The distance between two points on the earth."""

import math
from collections.abc import Iterator
from itertools import product
from typing import Annotated, Literal

import numpy as np
import polars as pl

from sericin.kg.operators.measure import Measure, measure
from sericin.kg.operators.measuring.closest import ComparedValues, closest_values
from sericin.kg.operators.measuring.keys import Blocking, Keys, key_frame
from sericin.kg.operators.measuring.ragged import Floats, Ints, floats
from sericin.kg.plugins.registry import Example

_METRES_PER_DEGREE = 60 * 1.1515 * 1.609344 * 1000
_NUMBER = r"([-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)"
_COORDINATES = rf"^[^0-9]*?{_NUMBER}[^0-9]*?[\s,;][^0-9]*?{_NUMBER}[^0-9]*$"
_ROUNDING = 1e-6  # in radians, well above what the law of cosines loses on close points


def _radians(values: pl.Series) -> Floats:
    """The latitudes in one row and the longitudes in the other."""
    groups = values.str.extract_groups(_COORDINATES).struct.unnest()
    written = np.radians(np.stack([floats(group.cast(pl.Float64, strict=False)) for group in groups]))
    written[:, ~np.isfinite(written).all(axis=0)] = np.nan
    return np.where(values.str.contains(r"(?i)^\s*POINT").to_numpy(), written[::-1], written)


class _Places(ComparedValues):
    cost = 1.5

    def __init__(self, source: pl.Series, target: pl.Series, per_radian: float) -> None:
        super().__init__(source, target)
        self._per_radian = per_radian
        self._source, self._target = (
            np.stack([np.sin(latitudes), np.cos(latitudes), longitudes], axis=1)
            for latitudes, longitudes in (_radians(source), _radians(target))
        )

    def distances(self, sources: Ints, targets: Ints, limit: float) -> Floats:
        left, right = self._source.take(sources, axis=0).T, self._target.take(targets, axis=0).T
        cosines = left[0] * right[0] + left[1] * right[1] * np.cos(left[2] - right[2])
        angles = np.where((left == right).all(axis=0), 0.0, np.arccos(np.clip(cosines, -1, 1)))
        return np.fmin(angles * self._per_radian, np.inf)

    def blockings(self, limit: float) -> Iterator[Blocking]:
        """Cubes in space know no poles and no date line. A ball as wide as a cube touches at most eight."""
        edge = 2 * (limit / self._per_radian + _ROUNDING)
        corners = np.array(list(product((-0.5, 0.5), repeat=3)))
        yield Blocking(_cubes(self._source, edge, corners), _cubes(self._target, edge, np.zeros((1, 3))))


def _cubes(places: Floats, edge: float, offsets: Floats) -> Keys:
    readable = ~np.isnan(places[:, 0])

    def of(rows: Ints) -> pl.DataFrame:
        positions = np.flatnonzero(readable[rows])
        sines, cosines, longitudes = places[rows[positions]].T
        points = np.stack([cosines * np.cos(longitudes), cosines * np.sin(longitudes), sines], axis=1)
        cubes = np.floor(points[:, None] / edge + offsets).astype(np.int64)
        return key_frame(np.repeat(positions, len(offsets)), (cubes @ [1 << 42, 1 << 21, 1]).ravel())

    return Keys(of, readable * float(len(offsets)))


@measure(
    "wgs84",
    "Geographical distance",
    "Numbers",
    Example([["10 20"], ["POINT(20 11)"]], 111.18958),
    Example([["0 179.9995"], ["0 -179.9995"]], 111.18958, {"unit": "m"}),
)
def wgs84(*, unit: Annotated[Literal["km", "kilometer", "m", "meter"], "The unit of the distance."] = "km") -> Measure:
    """The distance along the surface of the earth between two points, each written as `latitude longitude` or as
    `POINT(longitude latitude)`."""
    per_radian = math.degrees(_METRES_PER_DEGREE) / (1000 if unit.startswith("k") else 1)
    return closest_values(
        lambda source, target, _: _Places(source, target, per_radian), blocks_below=math.pi * per_radian
    )
