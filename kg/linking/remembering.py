"""Keeps a rule's scores between runs on one table, so that only new and changed records are scored."""

import hashlib
from collections.abc import Mapping
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any
from uuid import uuid4
from zipfile import BadZipFile

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sericin.kg.frames.columns import Column, as_lists, is_single
from sericin.kg.linking.deciding import packed, unpacked
from sericin.kg.linking.matching import Judge, Progress, ignore
from sericin.kg.linking.nearest import nearest, views
from sericin.kg.linking.rules import CompiledAggregation, CompiledRule
from sericin.kg.linking.selecting import Hashes, select
from sericin.kg.linking.tables import Table, Tables, has_repeats
from sericin.kg.model.linkage import Aggregation, LinkageRule
from sericin.kg.operators.aggregators import Probability
from sericin.kg.operators.measuring.ragged import Floats, Ints
from sericin.kg.plugins.context import PluginContext
from sericin.kg.transform.inputs import CompiledInput

# Scores depend on how rare each term is. Once this share of the records has come, gone or changed, all are renewed.
_MOST_DRIFT = 0.25


@dataclass(frozen=True, slots=True)
class _Recalled:
    """In the rows of the present table."""

    candidates: Ints
    pairs: Ints  # ascending; with the pairs that were scored for a cluster or a label
    strengths: Floats
    new_rows: Ints
    drift: int


class RememberingJudge(Judge):
    """Finds its candidates once. For the cardinality `clusters`, it starts from what the task's last run kept."""

    def __init__(self, rule: CompiledRule, tables: Tables, context: PluginContext, task_id: str) -> None:
        self._transformed: list[Column] = []
        super().__init__(rule, tables, context.warn)
        self._file: Path | None = None
        if context.collected and rule.model.cardinality == "clusters" and not has_repeats(tables.source.uris):
            self._file = context.collected / task_id / "scores.npz"
        self._fingerprints = self._fingerprinted() if self._file else np.zeros(0, np.uint64)
        self._recalled = self._recall()
        self._candidates: tuple[Ints, Floats] | None = None
        self._origin: RememberingJudge | None = None
        self.scored_count = 0

    def _evaluated(self, operator: CompiledInput, table: Table) -> Column:
        self._transformed.append(super()._evaluated(operator, table))
        return self._transformed[-1]

    def strengths(self, pairs: Ints) -> Floats:
        found, unknown = np.zeros(len(pairs)), np.ones(len(pairs), np.bool)
        if (known := self._recalled) and len(known.pairs):
            places = np.minimum(np.searchsorted(known.pairs, pairs), len(known.pairs) - 1)
            found, unknown = known.strengths[places], known.pairs[places] != pairs
        found[unknown] = super().strengths(pairs[unknown])
        self.scored_count += int(unknown.sum())
        return found

    def candidates(self, progress: Progress = ignore) -> tuple[Ints, Floats]:
        if self._origin:
            return self._origin.candidates(progress)
        if self._candidates is None and (known := self._recalled):
            progress(0.0, f"Matching {len(known.new_rows):,} new or changed records")
            pairs = np.append(known.candidates, self._candidates_of(known.new_rows))
            self._candidates = pairs, self.strengths(pairs)
        self._candidates = self._candidates or super().candidates(progress)
        return self._candidates

    def cutting_as(self, rule: CompiledRule) -> RememberingJudge:
        """For a rule that differs only in its threshold, and so has the same candidates and strengths."""
        moved = copy(self)
        moved.rule, moved._origin = rule, self
        if isinstance(rule.root, CompiledAggregation) and isinstance(rule.root.aggregator, Probability):
            moved.threshold = rule.root.aggregator.threshold
        return moved

    def keep(self, pairs: Ints, strengths: Floats) -> None:
        """They hold whatever becomes of the run, so they need not wait for its commit."""
        if self._file is None or (self._recalled and not self.scored_count and not len(self._recalled.new_rows)):
            return
        self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        draft = self._file.with_name(f"{uuid4().hex}.npz")
        try:
            np.savez(
                draft,
                rule=self._rule_hash(),
                fingerprints=self._fingerprints,
                candidates=self.candidates()[0],
                pairs=pairs,
                strengths=strengths,
                drift=self._recalled.drift if self._recalled else 0,
            )
            draft.replace(self._file)
        finally:
            draft.unlink(missing_ok=True)

    def _rule_hash(self) -> str:
        model = at_threshold(self.rule.model, None)
        described = (model.operator, model.candidates, version("sericin"), pl.__version__)
        return hashlib.sha256(repr(described).encode()).hexdigest()

    def _fingerprinted(self) -> Hashes:
        """With what the rule's transformers make of the values, since that may depend on a file."""
        table = self.tables.source
        columns = [table.uris, *table.columns.values(), *self._transformed]
        texts = (each if is_single(each) else as_lists(each).list.join("\0") for each in columns)
        return pl.DataFrame({str(at): each.fill_null("") for at, each in enumerate(texts)}).hash_rows().to_numpy()

    def _recall(self) -> _Recalled | None:
        if self._file and len(self._fingerprints):
            with suppress(OSError, EOFError, ValueError, KeyError, BadZipFile), np.load(self._file) as kept:
                if kept["rule"] == self._rule_hash():
                    return self._in_present_rows(kept)
        return None

    def _in_present_rows(self, kept: Mapping[str, NDArray[Any]]) -> _Recalled | None:
        fingerprints = kept["fingerprints"]
        _, earlier, present = np.intersect1d(fingerprints, self._fingerprints, return_indices=True)
        rows, is_new = np.full(len(fingerprints), -1), np.ones(len(self._fingerprints), np.bool)
        rows[earlier], is_new[present] = present, False
        drift = int(kept["drift"]) + max(len(fingerprints), len(is_new)) - len(present)
        if drift > _MOST_DRIFT * len(is_new):
            return None

        def moved(some: Ints) -> Ints:
            """Negative for a pair with a record that is gone."""
            return _ordered(*(rows[side] for side in unpacked(some)))

        candidates, pairs = moved(kept["candidates"]), moved(kept["pairs"])
        order = np.argsort(pairs)[(pairs < 0).sum() :]
        strengths = kept["strengths"][order]
        return _Recalled(candidates[candidates >= 0], pairs[order], strengths, np.flatnonzero(is_new), drift)

    def _candidates_of(self, rows: Ints) -> Ints:
        if not len(rows):
            return rows
        table, selection = self.tables.source, self.rule.model.candidates
        found: list[tuple[Ints, Ints]] = []
        if selection is None:
            news = Table(table.uris[rows], {path: column[rows] for path, column in table.columns.items()})
            unclustered = replace(self.rule, model=replace(self.rule.model, cardinality=None))
            left, right = unpacked(Judge(unclustered, Tables(news, table)).candidates()[0])
            found.append((rows[left], right))
        else:
            as_two, sides = Tables(table, Table(table.uris, table.columns)), (rows, np.arange(len(table)))
            found += select(replace(selection, nearest=0), as_two, self._paths, self.texts, lambda: sides)
            for source, target in views(self.tables, self._paths) if selection.nearest else ():
                texts = table.wording(source).taken(rows), table.wording(target).taken(sides[1])
                left, right, _ = nearest(*texts, selection.nearest + 1, 0)
                found.append((rows[left], right))
        return np.unique(np.concatenate([rows[:0], *(_ordered(left, right)[left != right] for left, right in found)]))


def is_learned(rule: LinkageRule) -> bool:
    return isinstance(rule.operator, Aggregation) and rule.operator.aggregator == "probability"


def at_threshold(rule: LinkageRule, threshold: float | None) -> LinkageRule:
    """None is the default. A rule of another kind than a learned one stays as it is."""
    if not (rule.operator and is_learned(rule)):
        return rule
    parameters = {name: value for name, value in sorted(rule.operator.parameters.items()) if name != "threshold"}
    parameters |= {} if threshold is None else {"threshold": repr(threshold)}
    return replace(rule, operator=replace(rule.operator, parameters=parameters))


def _ordered(left: Ints, right: Ints) -> Ints:
    return packed(np.minimum(left, right), np.maximum(left, right))
