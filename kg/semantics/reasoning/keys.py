"""The rule for `owl:hasKey`. That of owlrl 7.6 ignores a key's last property, and so merges different things."""

from collections.abc import Iterator, Mapping

import polars as pl

from sericin.kg.semantics.reasoning.facts import Facts
from sericin.kg.semantics.reasoning.rules import term

VOCABULARY = _HAS_KEY, _TYPE, _FIRST, _REST = [*map(term, ("owl:hasKey", "a", "rdf:first", "rdf:rest"))]


def equalities(known: Facts, ids: Mapping[str, int]) -> Iterator[pl.DataFrame]:
    """Pairs `s` and `o` of instances that agree on every property of a key of their class."""
    for of_class, _, head in known.of(ids[_HAS_KEY]).iter_rows():
        cells = [head]
        for cell in cells:
            cells.extend(each for each in known.of(ids[_REST]).filter(s=cell)["o"] if each not in cells)
        keyed = known.of(ids[_TYPE]).filter(o=of_class).select("s")
        for key in known.of(ids[_FIRST]).filter(pl.col("s").is_in(cells))["o"].unique():
            keyed = keyed.join(known.of(key).select("s", pl.col("o").alias(str(key))), "s")
        if keyed.width > 1:
            yield keyed.select("s", o=pl.col("s").min().over(keyed.columns[1:]))
