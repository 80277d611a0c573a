"""Puts the learner's questions to a person in a terminal, or to a program on the standard streams."""

import json
import sys
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Literal

from sericin.kg.model.errors import InvalidInputError

if TYPE_CHECKING:
    from rich.text import Text

    from sericin.kg.library.questions import Answer, Question

type _Label = bool | Literal["unsure", "undo"]

_LABELS: Mapping[str, _Label] = {"y": True, "n": False, "u": "unsure", "b": "undo"}
_SHOWN_CHARACTERS = 400


def answerer(hide_progress: Callable[[], None]) -> Answer:
    def from_program(question: Question) -> _Label | None:
        hide_progress()
        print(json.dumps({"source": question.source_id, "target": question.target_id}), flush=True)
        line = sys.stdin.readline()
        if line and line.strip().lower() not in _LABELS:
            raise InvalidInputError(f"An answer is a line with y, n or u, not '{line.strip()[:40]}'.")
        return _LABELS.get(line.strip().lower())

    def from_person(question: Question) -> _Label | None:
        from rich.console import Console
        from rich.prompt import Prompt
        from rich.table import Table as Grid
        from rich.text import Text

        hide_progress()
        console, grid = Console(stderr=True), Grid()
        for heading in ("", question.source_id, question.target_id):
            grid.add_column(_printable(heading), overflow="fold")
        for name, left, right in question.fields:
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
