"""Name blank nodes after what is said about them, so that the outputs of two runs can be compared line by line.

The lines that are connected through blank nodes form a component. A node's id is a hash of its component's lines, the
number of equal components before it, and its place in the component. So a component that is written again gets the same
nodes whatever its labels or position, one that differs gets new nodes, and two nodes of one output never merge.
"""

import re
from collections import Counter
from collections.abc import Iterator
from hashlib import blake2b
from pathlib import Path
from typing import BinaryIO

# Matches what comes before a label, and the label.
_LABEL = re.compile(rb'((?:[^<"#_]++|<<|<[^>]*+>|"(?:[^"\\]++|\\.)*+")*+_:)([^\s<>#()]*[^\s<>#().])|(.+)', re.DOTALL)


def copy_with_stable_labels(source: Path, target: BinaryIO, scope: str) -> None:
    """Outputs of different `scope` share no blank node."""
    ids = _stable_ids(source, scope)
    with source.open("rb") as lines:
        for line in lines:
            if b"_:" in line:
                line = b"".join(
                    [before + ids[label] if label else rest for before, label, rest in _LABEL.findall(line)]
                )
            target.write(line)


def _stable_ids(source: Path, scope: str) -> dict[bytes, bytes]:
    parents: dict[bytes, bytes] = {}

    def root(label: bytes) -> bytes:
        while (parent := parents.setdefault(label, label)) != label:
            parents[label] = label = parents[parent]
        return label

    for parts in _lines_with_labels(source):
        first = root(parts[0][1])
        for _, label, _ in parts[1:]:
            if label:
                parents[root(label)] = first

    places: dict[bytes, bytes] = {}
    sizes = Counter[bytes]()
    digests: dict[bytes, bytes] = {}
    for parts in _lines_with_labels(source):
        component = root(parts[0][1])
        text = [digests.get(component) or scope.encode()]
        for before, label, rest in parts:
            if label and label not in places:
                places[label] = b"%d" % sizes[component]
                sizes[component] += 1
            text.append(before + places[label] if label else rest.rstrip())
        digests[component] = blake2b(b"".join(text), digest_size=16).digest()

    seen = Counter[bytes]()
    for component, digest in digests.items():
        seen[digest] += 1
        digests[component] = b"%s%d:" % (digest, seen[digest])
    for label, place in places.items():
        # Oxigraph stores 32 hexadecimal digits as a number, and any other id as a string that is never reclaimed.
        places[label] = b"b" + blake2b(digests[root(label)] + place, digest_size=16).hexdigest()[1:].encode()
    return places


def _lines_with_labels(source: Path) -> Iterator[list[tuple[bytes, bytes, bytes]]]:
    with source.open("rb") as lines:
        for line in lines:
            if b"_:" in line and (parts := _LABEL.findall(line))[0][1]:
                yield parts
