"""From a snapshot to the least change of an inferred graph. A server calls this in a worker."""

from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path

import polars as pl
from pyoxigraph import NamedNode

from sericin.kg.model.names import OWL
from sericin.kg.semantics.reasoning.closure import infer
from sericin.kg.semantics.reasoning.rules import term
from sericin.kg.semantics.triples import stored_triples, write_triples
from sericin.kg.store.patches import Action, Step
from sericin.kg.store.snapshots import data_graphs, open_snapshot

_OF_SCHEMAS = "rdfs:subClassOf rdfs:subPropertyOf rdfs:domain rdfs:range rdf:first rdf:rest"
_S, _P, _O = pl.col("s"), pl.col("p"), pl.col("o")
_IS_AXIOM = (
    _P.str.starts_with(f"<{OWL}")
    | _P.is_in([*map(term, _OF_SCHEMAS.split())])
    | ((term("a") == _P) & _O.str.starts_with(f"<{OWL}"))
)


def plan_inference(
    snapshot: Path, graph: str, rules: bool, same_as: bool, chosen: Collection[str] | None, folder: Path
) -> list[Step]:
    """From the `chosen` graphs, or else all. All terms come from the store, so equal triples are equal texts."""
    store, reason = open_snapshot(snapshot), partial(infer, rules=rules, same_as=same_as)
    graphs = data_graphs(store)
    if chosen is None:
        new = reason(stored_triples(store, graphs))
    else:
        inputs = [each for each in graphs if isinstance(each, NamedNode) and each.value in chosen]
        axioms = stored_triples(store, [each for each in graphs if each not in inputs]).filter(_IS_AXIOM)
        new = _with_axioms(stored_triples(store, inputs), axioms, reason)
    old = stored_triples(store, [NamedNode(graph)])
    steps = [Step(Action.CREATE, graph)]
    for action, ours, theirs in ((Action.REMOVE, old, new), (Action.ADD, new, old)):
        with (folder / action.name).open("wb") as file:
            write_triples(_without(ours, theirs), file)
        steps.append(Step(action, graph, folder / action.name))
    return steps


def _with_axioms(
    data: pl.DataFrame, axioms: pl.DataFrame, reason: Callable[[pl.DataFrame], pl.DataFrame]
) -> pl.DataFrame:
    """What follows for the data, and its entities' `owl:sameAs` links, but nothing else that the axioms say alone."""
    axioms = _without(axioms, data)
    found = pl.concat([axioms, reason(pl.concat([data, axioms]))])
    own = _without(found, pl.concat([axioms, reason(axioms)]))
    nodes = pl.concat([each[side] for each in (data, own) for side in "so"]).implode()
    return pl.concat([own, found.filter(term("owl:sameAs") == _P, _S.is_in(nodes) | _O.is_in(nodes))]).unique()


def _without(triples: pl.DataFrame, others: pl.DataFrame) -> pl.DataFrame:
    return triples.join(others, triples.columns, "anti")
