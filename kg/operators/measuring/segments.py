"""Keys for texts that are a few edits apart.

Cut a target into `edits + kept` segments. Whatever the edits, `kept` segments stay whole. They can moreover be chosen
so that no more edits fall between two of them than segments do, which bounds how far each has moved in the source.
This extends Pass-Join (Li, Deng, Wang and Feng, 2011), where one segment is kept. Keeping more makes more keys, and
each key much rarer.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import combinations, product

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sericin.kg.operators.measuring.keys import SCRAMBLE, Blocking, Keys, key_frame
from sericin.kg.operators.measuring.ragged import Ints, Ragged, grouped

# By the number of kept segments, the most edits for which their choices and shifts stay few enough.
_MAX_EDITS = {1: 40, 2: 5, 3: 3, 4: 2}
_UNSCRAMBLE = np.uint64(pow(int(SCRAMBLE), -1, 1 << 64))
_SEGMENT_FACTOR = np.uint64(0xD6E8FEB86659FD93)

# From the length of the longer text of a pair, to the edits that the pair may have.
type Allowance = Callable[[Ints], Ints]


@dataclass(frozen=True)
class _Cuts:
    """How to make keys of a text: key `i` stands for `labels[i]` and the units from `starts[i]` to `stops[i]`."""

    labels: Ints
    starts: Ints  # one column for each kept segment
    stops: Ints

    def keys(self, units: NDArray[np.uint16]) -> NDArray[np.uint64]:
        """For a row of `units`, a row of keys. Running sums of a polynomial give the hash of any segment at once."""
        texts, length = units.shape
        sums = np.zeros((texts, length + 1), np.uint64)
        np.cumsum(units * _powers(SCRAMBLE, length), axis=1, out=sums[:, 1:])
        keys = np.tile(self._salts, (texts, 1))
        for starts, stops, factors in zip(self.starts.T, self.stops.T, self._factors.T, strict=True):
            segment = sums.take(stops, axis=1)
            segment -= sums.take(starts, axis=1)
            segment *= factors
            keys += segment
        return keys

    @cached_property
    def _salts(self) -> NDArray[np.uint64]:
        return pl.Series(self.labels).hash().to_numpy()

    @cached_property
    def _factors(self) -> NDArray[np.uint64]:
        """They undo the place of a segment in its text, and tell the segments of a key apart."""
        undone = _powers(_UNSCRAMBLE, int(self.starts.max(initial=0)) + 1)[self.starts]
        return undone * _powers(_SEGMENT_FACTOR, self.starts.shape[1])


@dataclass(frozen=True, slots=True)
class _Placements:
    """All ways for kept segments to lie in a source, a row each."""

    choices: Ints  # the number of the choice of segments
    segments: Ints
    shifts: Ints
    spent: Ints  # the edits that those shifts take
    left: Ints  # the edits that may fall behind the last kept segment


def segment_blockings(source: Ragged, target: Ragged, allowance: Allowance) -> Iterator[Blocking]:
    source_lengths, target_lengths = np.unique(source.counts), np.unique(target.counts)
    edits = np.zeros_like(target_lengths)
    partners: dict[int, Ints] = {}
    for length in source_lengths.tolist():
        longer = np.maximum(length, target_lengths)
        allowed = np.minimum(allowance(longer), longer)
        near = partners[length] = np.flatnonzero(np.abs(length - target_lengths) <= allowed)
        edits[near] = np.maximum(edits[near], allowed[near])
    typical = np.median(edits[np.searchsorted(target_lengths, target.counts)]) if len(target) else 0
    for kept in _MAX_EDITS:
        if kept > 1 and not 0 < typical <= _MAX_EDITS[kept]:
            return
        probes = {
            length: _source_cuts(length, target_lengths[near], edits[near], allowance, kept)
            for length, near in partners.items()
        }
        entries = {
            length: _target_cuts(length, most, kept)
            for length, most in zip(target_lengths.tolist(), edits.tolist(), strict=True)
        }
        yield Blocking(_keys(source, probes), _keys(target, entries))


@cache
def _placements(edits: int, wanted: int) -> _Placements:
    """With too many edits fewer segments are kept, and in the end none: the key is then the length alone."""
    kept = max((count for count, most in _MAX_EDITS.items() if count <= wanted and edits <= most), default=0)
    rows = []
    for choice, segments in enumerate(combinations(range(edits + kept), kept)):
        gaps = [after - before - 1 for before, after in zip((-1, *segments), segments, strict=False)]
        for steps in product(*(range(-gap, gap + 1) for gap in gaps)):
            rows.append((choice, sum(map(abs, steps)), edits - sum(gaps), *segments, *steps))  # noqa: PERF401
    table = np.array(rows, np.int64)
    segments_kept, shifts = table[:, 3 : 3 + kept], table[:, 3 + kept :].cumsum(axis=1)
    return _Placements(table[:, 0], segments_kept, shifts, table[:, 1], table[:, 2])


def _cuts(lengths: Ints, placements: _Placements, chosen: Ints, edits: int, width: int) -> _Cuts:
    """For targets of `lengths`, each with the placement in `chosen`. Columns up to `width` are filled with nothing."""
    segments, shifts = placements.segments[chosen], placements.shifts[chosen]
    kept = segments.shape[1]
    starts, stops = np.zeros((2, len(chosen), width), np.int64)
    starts[:, :kept] = lengths[:, None] * segments // (edits + kept) + shifts
    stops[:, :kept] = lengths[:, None] * (segments + 1) // (edits + kept) + shifts
    return _Cuts(lengths << 16 | placements.choices[chosen], starts, stops)


def _target_cuts(length: int, edits: int, kept: int) -> _Cuts:
    edits = min(edits, _MAX_EDITS[1] + 1)
    placements = _placements(edits, kept)
    unmoved = np.flatnonzero(placements.spent == 0)
    return _cuts(np.full(len(unmoved), length), placements, unmoved, edits, kept)


def _source_cuts(length: int, target_lengths: Ints, target_edits: Ints, allowance: Allowance, kept: int) -> _Cuts:
    parts = [_Cuts(np.zeros(0, np.int64), *np.zeros((2, 0, kept), np.int64))]
    for edits, positions in grouped(np.minimum(target_edits, _MAX_EDITS[1] + 1)):
        lengths = target_lengths[positions]
        placements = _placements(edits, kept)
        possible = np.ones((len(lengths), len(placements.choices)), np.bool)
        if placements.shifts.size:
            behind = np.abs((length - lengths)[:, None] - placements.shifts[:, -1])
            allowed = allowance(np.maximum(length, lengths))[:, None]
            possible = (behind <= placements.left) & (placements.spent + behind <= allowed)
        targets, chosen = np.nonzero(possible)
        parts.append(_cuts(lengths[targets], placements, chosen, edits, kept))
    starts, stops = np.concatenate([part.starts for part in parts]), np.concatenate([part.stops for part in parts])
    inside = ((starts >= 0) & (stops <= length)).all(axis=1)
    return _Cuts(np.concatenate([part.labels for part in parts])[inside], starts[inside], stops[inside])


def _keys(texts: Ragged, cuts: Mapping[int, _Cuts]) -> Keys:
    def of(rows: Ints) -> pl.DataFrame:
        owners, keys = [np.zeros(0, np.int64)], [np.zeros(0, np.uint64)]
        for length, positions in grouped(texts.counts[rows]):
            keys.append(cuts[length].keys(texts.heads(rows[positions], length)).ravel())
            owners.append(np.repeat(positions, len(cuts[length].labels)))
        return key_frame(np.concatenate(owners), np.concatenate(keys))

    efforts = np.array([len(each.labels) + length / 8 for length, each in cuts.items()])
    return Keys(of, efforts[np.searchsorted(list(cuts), texts.counts)])


def _powers(base: np.uint64, count: int) -> NDArray[np.uint64]:
    return np.asarray(np.cumprod(np.full(count, base)), np.uint64)
