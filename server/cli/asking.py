"""Puts the learner's questions to a person in a terminal, or to a program on the standard streams."""

import json
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

from sericin.kg.linking.frames import Answer
from sericin.kg.linking.learning.learner import Learner, Question
from sericin.kg.linking.records import side_by_side
from sericin.kg.model.errors import InvalidInputError

if TYPE_CHECKING:
    from rich.text import Text

_LABELS = {"y": "positive", "n": "negative", "u": "unlabeled", "b": "undo"}
_SHOWN_CHARACTERS = 400


def answerer(learner: Learner) -> Answer:
    def from_program(question: Question) -> str | None:
        print(json.dumps({"source": question.pair.source, "target": question.pair.target}), flush=True)
        line = sys.stdin.readline()
        if line and line.strip().lower() not in _LABELS:
            raise InvalidInputError(f"An answer is a line with y, n or u, not '{line.strip()[:40]}'.")
        return _LABELS.get(line.strip().lower())

    def from_person(question: Question) -> str | None:
        from rich.console import Console
        from rich.prompt import Prompt
        from rich.table import Table as Grid
        from rich.text import Text

        console, grid = Console(stderr=True), Grid()
        for heading in ("", question.pair.source, question.pair.target):
            grid.add_column(_printable(heading), overflow="fold")
        for name, left, right in _side_by_side(learner, question):
            grid.add_row(
                _printable(name), *(_printable(each, "" if left == right else "yellow") for each in (left, right))
            )
        console.print(grid)
        try:
            prompt = Text("The same? (y)es, (n)o, (u)nsure, (b)ack, (f)inish")
            return _LABELS.get(
                Prompt.ask(prompt, console=console, choices=[*_LABELS, "f"], show_choices=False, case_sensitive=False)
            )
        except EOFError:
            return None

    return from_person if sys.stdin.isatty() and sys.stdout.isatty() else from_program


def _printable(text: str, style: str = "") -> Text:
    from rich.text import Text

    return Text("".join(each if each.isprintable() else " " for each in text[:_SHOWN_CHARACTERS]), style)


def _side_by_side(learner: Learner, question: Question) -> Iterator[tuple[str, str, str]]:
    _, (source,), (target,) = learner.tables.rows([question.pair])
    fields = ((each.source, each.target) for each in learner.fields if not each.repeats)
    for line in side_by_side(learner.tables, fields, source, target):
        yield line.name, " ".join(line.source), " ".join(line.target)
