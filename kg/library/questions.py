"""What `link` asks, and the answers that it keeps."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import polars as pl

from sericin.kg.datasets.cells import as_text
from sericin.kg.library.files import parsed_json, save_json
from sericin.kg.linking.frames import interview
from sericin.kg.linking.learning import learner as learning
from sericin.kg.linking.records import side_by_side
from sericin.kg.model.errors import InvalidInputError, located
from sericin.kg.model.linkage import NO_REFERENCES, Pair, ReferenceLinks

_LABELS = {True: "positive", False: "negative", "unsure": "unlabeled", "undo": "undo", None: None}


@dataclass(frozen=True, slots=True)
class Question:
    """Are these two records the same?"""

    source_id: str
    target_id: str
    fields: list[tuple[str, str, str]]  # each with its name, the source's values and the target's


type Answer = Callable[[Question], bool | Literal["unsure", "undo"] | None]


def asked(
    learner: learning.Learner, count: int, answer: Answer, labels: ReferenceLinks, file: Path | None
) -> ReferenceLinks:
    """`file` gets each answer at once."""

    def label(question: learning.Question) -> str | None:
        _, (source,), (target,) = learner.tables.rows([question.pair])
        compared = ((each.source, each.target) for each in learner.fields if not each.repeats)
        lines = side_by_side(learner.tables, compared, source, target)
        fields = [(line.name, " ".join(line.source), " ".join(line.target)) for line in lines]
        given = answer(Question(question.pair.source, question.pair.target, fields))
        if given not in list(_LABELS):
            raise InvalidInputError(f"An answer is True, False, 'unsure', 'undo' or None, not {given!r}.")
        return _LABELS[given]

    def keep(so_far: ReferenceLinks) -> None:
        if file:
            from sericin.kg.formats.json import write_reference_links

            save_json(write_reference_links(so_far), file)

    return interview(learner, count, label, labels, keep)


def saved_labels(file: Path) -> ReferenceLinks:
    if not file.exists():
        return NO_REFERENCES
    from sericin.kg.formats.json.documents import check_document, validated
    from sericin.kg.formats.json.linkage import WireReferenceLinks

    with located(f"File '{file}'"):
        return validated(WireReferenceLinks, check_document(parsed_json(file.read_bytes()))).read()


def frame_labels(frame: pl.DataFrame) -> ReferenceLinks:
    """A null under `match` is unsure."""
    if not {"source_id", "target_id"} <= {*frame.columns} or frame.schema.get("match") != pl.Boolean:
        raise InvalidInputError("The labels need the columns source_id and target_id, and match with true or false.")

    def pairs(match: bool | None) -> tuple[Pair, ...]:
        rows = frame.filter(pl.col("match").eq_missing(match)).drop_nulls(["source_id", "target_id"])
        return tuple(sorted(set(map(Pair, as_text(rows["source_id"]), as_text(rows["target_id"]), strict=True))))

    return ReferenceLinks(positive=pairs(True), negative=pairs(False), unlabeled=pairs(None))
