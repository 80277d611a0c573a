"""From a snapshot to the least change of an inferred graph. A server calls this in a worker."""

from pathlib import Path

from pyoxigraph import NamedNode

from sericin.kg.semantics.reasoning.closure import infer
from sericin.kg.semantics.triples import stored_triples, write_triples
from sericin.kg.store.patches import Action, Step
from sericin.kg.store.snapshots import data_graphs, open_snapshot


def plan_inference(snapshot: Path, graph: str, rules: bool, same_as: bool, folder: Path) -> list[Step]:
    """All terms come from the store, so equal triples are equal texts."""
    store = open_snapshot(snapshot)
    new = infer(stored_triples(store, data_graphs(store)), rules=rules, same_as=same_as)
    old = stored_triples(store, [NamedNode(graph)])
    steps = [Step(Action.CREATE, graph)]
    for action, ours, theirs in ((Action.REMOVE, old, new), (Action.ADD, new, old)):
        with (folder / action.name).open("wb") as file:
            write_triples(ours.join(theirs, ours.columns, "anti"), file)
        steps.append(Step(action, graph, folder / action.name))
    return steps
