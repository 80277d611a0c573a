"""The rules left to owlrl: maximum cardinalities, which find that two things are the same.

owlrl is slow, so it gets only the entities that have several values.
"""

from collections.abc import Iterator, Mapping

import polars as pl

from sericin.kg.semantics.reasoning.facts import NO_FACTS, Facts
from sericin.kg.semantics.reasoning.rules import term

VOCABULARY = [term(f"owl:{name}") for name in ("maxCardinality", "maxQualifiedCardinality", "onClass", "onProperty")]
_TYPE, _SAME_AS = term("a"), term("owl:sameAs")
_NUMBERED = "urn:term:"


def equalities(known: Facts, ids: Mapping[str, int], terms: pl.Series) -> pl.DataFrame:
    """Pairs `s` and `o`."""
    triples = pl.concat([NO_FACTS, *_of_cardinalities(known, ids, terms)])
    if triples.is_empty():
        return NO_FACTS.select("s", "o")
    import owlrl
    from rdflib import Graph, Literal, URIRef

    def node(number: int) -> URIRef:
        return URIRef(terms[number][1:-1] if number < len(ids) else f"{_NUMBERED}{number}")

    limits = {ids[each] for each in VOCABULARY[:2]}
    graph = Graph()
    for s, p, o in triples.unique().iter_rows():
        graph.add((node(s), node(p), Literal(1) if p in limits else node(o)))
    owlrl.DeductiveClosure(owlrl.OWLRL_Semantics).expand(graph)
    pairs = [
        [int(str(each).removeprefix(_NUMBERED)) for each in pair]
        for pair in graph.subject_objects(URIRef(_SAME_AS[1:-1]))
        if pair[0] != pair[1] and all(str(each).startswith(_NUMBERED) for each in pair)
    ]
    return pl.DataFrame(pairs, NO_FACTS.select("s", "o").schema, orient="row")


def _typed(known: Facts, ids: Mapping[str, int], nodes: pl.Series, classes: pl.Series) -> pl.DataFrame:
    return known.of(ids[_TYPE]).filter(pl.col("o").is_in(classes.implode()), pl.col("s").is_in(nodes.implode()))


def _of_cardinalities(known: Facts, ids: Mapping[str, int], terms: pl.Series) -> Iterator[pl.DataFrame]:
    plain, qualified, on_class, on_property = (known.of(ids[each]) for each in VOCABULARY)
    limits = pl.concat([plain, qualified])
    limits = limits.filter(terms.gather(limits["o"]).str.contains(r'^"\+?0*1"'))
    restrictions = on_property.join(limits, "s", "semi")
    values = known.of_any(restrictions["o"].unique())
    values = values.filter(pl.len().over("s", "p") > 1)
    restricted = _typed(known, ids, values["s"], restrictions["s"])
    suspects = restricted.join(restrictions.select(o="s", property="o"), "o").select("s", p="property")
    if (values := values.join(suspects, ["s", "p"], "semi")).height:
        yield from (limits, restrictions, on_class, restricted, values, _typed(known, ids, values["o"], on_class["o"]))
