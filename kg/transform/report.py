"""What a transform did, and which values it rejected."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

import polars as pl

from sericin.kg.frames.columns import to_lists
from sericin.kg.model.paths import format_path
from sericin.kg.model.reports import RuleError, RuleResult
from sericin.kg.transform.batches import Failure, MappedBatch, Rejected
from sericin.kg.transform.plan import SOURCE_URI

SAMPLES_PER_RULE = 10


@dataclass(slots=True)
class Tally:
    rows: int = 0
    entities: int = 0
    entities_with_errors: int = 0
    rules: dict[str, RuleResult] = field(default_factory=dict)

    def add(self, batch: MappedBatch) -> None:
        for rejected in batch.rejected:
            failed = pl.any_horizontal(failure.errors.is_not_null() for failure in rejected.failures)
            self.entities_with_errors += pl.select(failed.sum()).item()
            for failure in rejected.failures:
                result = self.rules.setdefault(failure.rule.rule.id, RuleResult())
                result.error_count += failure.errors.count()
                result.samples += islice(self._samples(rejected, failure), SAMPLES_PER_RULE - len(result.samples))
        self.rows += batch.source_height
        self.entities += batch.entities.height

    def _samples(self, rejected: Rejected, failure: Failure) -> Iterator[RuleError]:
        paths = [path for path in failure.rule.paths if path != SOURCE_URI]
        for row in failure.errors.is_not_null().arg_true().head(SAMPLES_PER_RULE):
            yield RuleError(
                row=self.rows + rejected.nodes.root_rows[row] + 1,
                entity=next(iter(to_lists(rejected.uris.slice(row, 1))[0]), ""),
                paths=[format_path(path) for path in paths],
                values=[to_lists(rejected.nodes.columns[path].slice(row, 1))[0] for path in paths],
                message=failure.errors[row],
            )
