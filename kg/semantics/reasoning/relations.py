"""Transitive and equivalence relations. As joins, they would make a row for each path, and not for each pair."""

import numpy as np
import polars as pl
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components


def _matrix(edges: pl.DataFrame) -> tuple[pl.Series, csr_array]:
    nodes = pl.concat([edges["s"], edges["o"]]).unique().sort()
    rows, columns = (nodes.search_sorted(edges[side]).to_numpy() for side in "so")
    return nodes, csr_array((np.ones(edges.height, bool), (rows, columns)), shape=(len(nodes), len(nodes)))


def transitive_closure(edges: pl.DataFrame) -> pl.DataFrame:
    """Of the columns `s` and `o`."""
    nodes, paths = _matrix(edges)
    while (longer := paths + paths @ paths).nnz > paths.nnz:
        paths = longer
    rows, columns = paths.nonzero()
    return pl.DataFrame({"s": nodes.gather(rows), "o": nodes.gather(columns)})


def equivalence_classes(edges: pl.DataFrame) -> pl.DataFrame:
    """Each `member` beside the `first` of its class, which has the lowest number."""
    nodes, links = _matrix(edges)
    _, classes = connected_components(links, directed=False)
    members = pl.DataFrame({"member": nodes, "class": classes})
    return members.select("member", first=pl.col("member").min().over("class"))
