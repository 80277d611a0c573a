"""Shows how given pairs come by their scores."""

import math
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from sericin.kg.frames.entities import Entities, Shape
from sericin.kg.linking.rules import CompiledComparison, CompiledRule, Node
from sericin.kg.linking.scoring import Scorer
from sericin.kg.linking.sides import Side, evaluate_inputs, joined
from sericin.kg.model.linkage import Pair
from sericin.kg.operators.measuring.ragged import Ints
from sericin.kg.transform.inputs import CompiledInput, Evaluated, NodeValues


@dataclass(frozen=True, slots=True)
class NodeScore:
    """An aggregation has `children`, and a comparison has `source` and `target`."""

    operator_id: str
    score: float | None  # None where it is missing
    children: tuple[NodeScore, ...] = ()
    source: NodeValues | None = None
    target: NodeValues | None = None


@dataclass(frozen=True, slots=True)
class Explained:
    confidence: float  # the pair links from 0 on
    tree: NodeScore | None  # None for a rule without an operator


class _Traced:
    """A side that keeps the values at every operator. It holds the entities with `uris`, or all."""

    def __init__(
        self, inputs: Sequence[CompiledInput], shape: Shape, batches: Iterable[Entities], uris: pl.Series | None
    ) -> None:
        self._starts = [0]
        self._evaluated: list[list[Evaluated]] = []
        parts = []
        for batch in batches:
            if uris is not None:
                wanted = batch.uris.is_in(uris.implode())
                batch = Entities(batch.uris.filter(wanted), [column.filter(wanted) for column in batch.columns])
            if batch.height:
                self._starts.append(self._starts[-1] + batch.height)
                self._evaluated.append(evaluate_inputs(inputs, shape, batch))
                parts.append(Side(batch.uris, [each.values for each in self._evaluated[-1]]))
        self.side = joined(parts, len(inputs))

    def rows(self, name: str) -> pl.DataFrame:
        return self.side.uris.alias(name).to_frame().with_row_index(f"{name}_row").cast({f"{name}_row": pl.Int64})

    def values(self, comparison: int, row: int) -> NodeValues:
        batch = bisect_right(self._starts, row) - 1
        return self._evaluated[batch][comparison].at(row - self._starts[batch])


def explain_pairs(
    rule: CompiledRule, sources: Iterable[Entities], targets: Iterable[Entities], pairs: Sequence[Pair]
) -> list[Explained | None]:
    """None for a pair with an entity that is not there. Where a URI recurs, its best-scoring entity counts."""
    columns = {"source": [pair.source for pair in pairs], "target": [pair.target for pair in pairs]}
    asked = pl.DataFrame(columns, schema=dict.fromkeys(columns, pl.String)).with_row_index("pair")
    needs_all = any(each.measure.counts_values for each in rule.comparisons)
    source_uris, target_uris = (None, None) if needs_all else (asked["source"], asked["target"])
    source = _Traced([each.source for each in rule.comparisons], rule.source_shape, sources, source_uris)
    target = _Traced([each.target for each in rule.comparisons], rule.target_shape, targets, target_uris)
    found = asked.join(source.rows("source"), on="source").join(target.rows("target"), on="target")
    explained: dict[int, Explained] = dict.fromkeys(found["pair"], Explained(-1.0, None))
    if rule.root and found.height:
        scorer = Scorer(rule, source.side, target.side)
        scores = scorer.scores(rule.root, found["source_row"].to_numpy(), found["target_row"].to_numpy())
        found = found.with_columns(confidence=np.where(np.isnan(scores), -1.0, scores))
        found = found.sort("confidence", "source_row", "target_row", descending=[True, False, False])
        best = found.unique("pair", keep="first")
        trees = _trees(rule.root, scorer, source, target, best["source_row"].to_numpy(), best["target_row"].to_numpy())
        explained = dict(zip(best["pair"], map(Explained, best["confidence"], trees, strict=True), strict=True))
    return [explained.get(position) for position in range(len(pairs))]


def _trees(node: Node, scorer: Scorer, source: _Traced, target: _Traced, left: Ints, right: Ints) -> list[NodeScore]:
    scores = [None if math.isnan(score) else score for score in scorer.scores(node, left, right).tolist()]
    if isinstance(node, CompiledComparison):
        return [
            NodeScore(node.id, score, (), source.values(node.position, one), target.values(node.position, other))
            for score, one, other in zip(scores, left.tolist(), right.tolist(), strict=True)
        ]
    children = [_trees(child, scorer, source, target, left, right) for child in node.inputs]
    return [NodeScore(node.id, score, tuple(below)) for score, *below in zip(scores, *children, strict=True)]
