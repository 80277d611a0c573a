"""Sets as a few words of bits. Two sets differ in at least as many members as their sketches differ in bits.

Where keys rule out too little, comparing every pair of sketches is the quickest way to find the sets that are alike.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sericin.kg.operators.measuring.ragged import Ints, batches, run_starts

type Sketches = NDArray[np.uint64]

_MAX_WORDS = 16


def sketch_words(*mean_sizes: float) -> int:
    """A power of two that leaves most bits of a sketch unset."""
    return min(1 << int(max(mean_sizes) / 16).bit_length(), _MAX_WORDS)


def sketches_of(members: Callable[[Ints], tuple[Ints, Ints]], sizes: Ints, words: int) -> Sketches:
    """`members` takes rows, and gives `positions in those rows, members`."""
    sketches = np.zeros((len(sizes), words), np.uint64)
    for batch in batches(sizes + words):
        owners, numbers = members(np.arange(batch.start, batch.stop))
        bits = np.zeros((batch.stop - batch.start, words * 64), np.bool)
        bits[owners, numbers & (words * 64 - 1)] = True
        sketches[batch] = np.packbits(bits, axis=1).view(np.uint64)
    return sketches


@dataclass(frozen=True, slots=True)
class Sketched:
    sketches: Sketches
    sizes: Ints
    marks: NDArray[np.uint16] | None = None  # sets with equal marks may be allowed to differ more

    def marks_of(self, rows: Ints) -> NDArray[np.uint16]:
        return np.zeros(len(rows), np.uint16) if self.marks is None else self.marks[rows]


class SketchScan:
    def __init__(self, source: Sketched, target: Sketched) -> None:
        self._source = source
        self._order = np.argsort(target.sizes, kind="stable")
        starts = np.flatnonzero(run_starts(target.sizes[self._order]))
        self._sizes = target.sizes[self._order[starts]]
        columns = np.ascontiguousarray(target.sketches[self._order].T)
        self._target = np.append(starts, len(self._order)), columns, target.marks_of(self._order)
        self.cost = (1 + len(columns)) / 200  # of one pair

    def alike(self, sources: Ints, *most_differing: Callable[[Ints, Ints], Ints]) -> tuple[Ints, Ints]:
        """The pairs that may differ in as few members as their sizes allow: `positions in sources, targets`.

        A second allowance holds for equal marks.
        """
        from sericin.kg.operators.measuring.kernels import alike_sketches

        source = self._source
        bounds = np.stack([allowance(source.sizes[sources, None], self._sizes) for allowance in most_differing], -1)
        alike = alike_sketches(source.sketches[sources], source.marks_of(sources), bounds, self._target)
        owners, positions = np.divmod(np.flatnonzero(alike), max(1, len(self._order)))
        return owners, self._order[positions]
