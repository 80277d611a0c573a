"""Who has to wait for whom, when some write what others read or write."""

from collections import defaultdict
from collections.abc import Iterator, Set

# From the general to the particular, such as ("graph", iri). A shorter one stands for all that start with it.
type Place = tuple[str, ...]


def overlap(one: Place, other: Place) -> bool:
    return one[: len(other)] == other[: len(one)]


class Turns[T]:
    def __init__(self) -> None:
        self._writer: dict[Place, T] = {}
        self._readers = defaultdict[Place, list[T]](list)  # since the last writer
        self._within = defaultdict[Place, set[Place]](set)

    def take(self, step: T, reads: Set[Place], writes: Set[Place]) -> set[T]:
        """The earlier steps to wait for, without some for which those wait already."""
        touched = (other for place in reads | writes for other in self._overlapping(place))
        earlier = {self._writer[place] for place in touched if place in self._writer}
        earlier.update(each for place in writes for other in self._overlapping(place) for each in self._readers[other])
        for place in reads | writes:
            for length in range(len(place)):
                self._within[place[:length]].add(place)
            if place in writes:
                self._writer[place], self._readers[place] = step, []
            else:
                self._readers[place].append(step)
        return earlier

    def _overlapping(self, place: Place) -> Iterator[Place]:
        yield from (place[:length] for length in range(len(place) + 1))
        yield from self._within[place]
