"""The keys of the targets, arranged so that the rows for a source key are one span of an array."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sericin.kg.operators.measuring.keys import SCRAMBLE
from sericin.kg.operators.measuring.ragged import Ints, run_starts

_SLOTS_PER_KEY = 32

# For the source keys that found something: their rows, and the start and length of their spans.
type Found = tuple[Ints, Ints, Ints]


class SortedIndex:
    """Exact, and it answers ranges."""

    def __init__(self, frame: pl.DataFrame) -> None:
        frame = frame.sort("key")
        self._keys = frame["key"].to_numpy()
        self.rows = frame["row"].to_numpy().astype(np.int32)

    def find(self, frame: pl.DataFrame) -> Found:
        starts = np.searchsorted(self._keys, frame["key"].to_numpy())
        counts = (
            np.searchsorted(self._keys, frame.get_column("last", default=frame["key"]).to_numpy(), "right") - starts
        )
        found = counts > 0
        return frame["row"].to_numpy()[found], starts[found], counts[found]


class HashedIndex:
    """A key is hashed to a bit, and the set bits before that one number its span. This takes one or two looks at
    memory where a search takes twenty. A few keys in a hundred hit another's bit, which only adds candidates.
    """

    def __init__(self, frame: pl.DataFrame) -> None:
        bits = min(max((_SLOTS_PER_KEY * frame.height).bit_length(), 6), 32)
        self._shift = np.uint64(64 - bits)
        packed = self._slots(frame) << np.uint64(32)
        packed |= frame["row"].to_numpy().astype(np.uint32)
        packed.sort()
        self.rows = packed.astype(np.int32)
        packed >>= np.uint64(32)
        starts = np.flatnonzero(run_starts(packed))
        self._offsets = np.append(starts, len(packed))
        self._words = np.zeros(1 << bits - 6, np.uint64)
        np.add.at(self._words, _word(packed[starts]), _bit(packed[starts]))
        set_bits = np.bitwise_count(self._words)
        self._before = np.cumsum(set_bits, dtype=np.uint32) - set_bits

    def find(self, frame: pl.DataFrame) -> Found:
        slots = self._slots(frame)
        words = self._words.take(_word(slots))
        found = np.flatnonzero((words & _bit(slots)) != 0)
        slots, words = slots[found], words[found]
        spans = self._before.take(_word(slots)).astype(np.int64) + np.bitwise_count(
            words & (_bit(slots) - np.uint64(1))
        )
        starts = self._offsets.take(spans)
        return frame["row"].to_numpy()[found], starts, self._offsets.take(spans + 1) - starts

    def _slots(self, frame: pl.DataFrame) -> NDArray[np.uint64]:
        slots: NDArray[np.uint64] = frame["key"].to_numpy() * SCRAMBLE
        slots >>= self._shift
        return slots


def _word(slots: NDArray[np.uint64]) -> Ints:
    return (slots >> np.uint64(6)).view(np.int64)


def _bit(slots: NDArray[np.uint64]) -> NDArray[np.uint64]:
    return np.uint64(1) << (slots & np.uint64(63))
