"""How errors, warnings and progress reach the caller of a public function."""

import warnings
from collections.abc import Callable, Iterable
from functools import wraps
from pathlib import Path

from sericin.kg.model.errors import SericinError, SericinWarning

type Progress = Callable[[tuple[float | None, str]], None]  # the fraction done, where known, and a message

_PACKAGE = str(Path(__file__).parents[1])


def public[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """A file that cannot be read or written fails like any other input."""

    @wraps(function)
    def call(*arguments: P.args, **keywords: P.kwargs) -> R:
        try:
            return function(*arguments, **keywords)
        except OSError as error:
            raise SericinError(described(error)) from error

    return call


def described(error: OSError) -> str:
    return f"{f'{error.filename}: ' if error.filename else ''}{error.strerror or error}"


def warn(notices: Iterable[str]) -> None:
    for notice in notices:
        warnings.warn(notice, SericinWarning, skip_file_prefixes=(_PACKAGE,))


def unwatched(_: object) -> None:
    """For progress that nobody asked for."""
