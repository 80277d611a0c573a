"""Failures that a user can understand and act on. Anything else is a fault in Sericin."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class SericinError(Exception):
    """Takes the message as its only argument, so that it crosses process boundaries unchanged."""

    title = "Failed"


class InvalidInputError(SericinError):
    """A rule, path, parameter, file or query is wrong."""

    title = "Invalid input"


class NotFoundError(SericinError):
    title = "Not found"


class ConflictError(SericinError):
    """The request is fine, but not in the present state."""

    title = "Conflict"


class ForbiddenError(SericinError):
    title = "Forbidden"


class UnsupportedFormatError(SericinError):
    title = "Unsupported media type"


class NotAcceptableError(SericinError):
    title = "Not acceptable"


class LimitExceededError(SericinError):
    """The work passed a stated limit of size, nesting, time or memory."""

    title = "Limit exceeded"


class BusyError(SericinError):
    """The same request may succeed a little later."""

    title = "Too many requests"


class RemoteError(SericinError):
    """A database or an endpoint could not be reached, or refused."""

    title = "Remote service failed"


class CancelledError(SericinError):
    title = "Cancelled"


class SericinWarning(UserWarning):
    """The work succeeded, but something in its input deserves a look."""


@contextmanager
def located(place: str) -> Iterator[None]:
    """Put `place` in front of the message of any user error raised inside, unless it is there already."""
    try:
        yield
    except SericinError as error:
        if str(error).startswith(f"{place}: "):
            raise
        raise type(error)(f"{place}: {error}") from error


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence to append to a message, or nothing when no known name is close."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    nearest = get_close_matches(name.casefold(), by_folded, n=1)
    return f" Did you mean '{by_folded[nearest[0]]}'?" if nearest else ""
