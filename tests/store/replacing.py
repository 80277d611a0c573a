"""Replaces two graphs with ever new editions. As a program it does so until it is killed."""

import sys
from itertools import count
from pathlib import Path

from sericin.kg.store.graphs import GraphStore, GraphWrite

ROWS = {"urn:x:large": 3000, "urn:x:small": 5}


def write_edition(store, folder, edition, rows=ROWS):
    writes = []
    for graph, size in rows.items():
        path = folder / f"{graph}-{edition}.nt"
        path.write_text("".join(f'<urn:x:{row:0700}> <urn:x:edition> "{edition}" .\n' for row in range(size)))
        writes.append(GraphWrite(path, graph, clear=True, writer="p/task"))
    return store.write_outputs(writes)


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    store = GraphStore(folder / "store")
    for edition in count(int(sys.argv[2])):
        write_edition(store, folder, edition)
        print(edition, flush=True)
