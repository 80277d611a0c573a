"""What a distance measure is: a distance between lists of values, and the blocking keys that go with it."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sericin.kg.frames.columns import Column
from sericin.kg.operators.measuring.keys import Blocking
from sericin.kg.operators.measuring.ragged import Floats, Ints
from sericin.kg.plugins.parameters import Char
from sericin.kg.plugins.registry import Registry

if TYPE_CHECKING:
    from sericin.kg.operators.measuring.wordings import Likeness

# The description of the parameters that only Silk needs, and the defaults of two of them.
UNUSED = "Tunes Silk's index, and has no effect here."
MIN_CHAR, MAX_CHAR = Char("0"), Char("z")

SLACK = 1e-9  # bounds are loosened by this much, so that rounding never costs a link


class Compared(ABC):
    """The values of all sources and all targets, prepared for one measure. It is used from several threads at once."""

    cost = 0.3  # of one distance, where making and looking up one key costs 1
    may_abstain = False  # a distance of NaN is then a missing score, and otherwise infinitely far

    @abstractmethod
    def distances(self, sources: Ints, targets: Ints, limit: float) -> Floats:
        """For pairs of rows that both have values. A distance above `limit` may be given as any number above it."""

    def blockings(self, limit: float) -> Iterator[Blocking]:
        """Alternatives, each of which finds every pair within `limit`. The engine tries them on a sample."""
        return iter(())


# From the source's column, the target's, and the comparison's threshold, at which some measures give up.
type Compare[T: Compared] = Callable[[Column, Column, float], T]


@dataclass(frozen=True, slots=True)
class Measure:
    compare: Compare[Compared]
    blocks_below: float = math.inf  # for a limit from here on, no key can rule out a pair
    counts_values: bool = False  # a distance depends on the values of the other entities too
    likeness: Likeness | None = None  # of a measure on folded texts, whose preparation can be shared


MEASURES = Registry[Measure](
    "distance measure",
    "sericin.kg.operators.measures",
    old_ids={"constant": "constantDistance", "substring": "substringDistance"},
)
measure = MEASURES.declare
