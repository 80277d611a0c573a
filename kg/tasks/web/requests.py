"""What the tasks that send HTTP requests share."""

import math
import re
from typing import Annotated
from urllib.parse import urlsplit

from sericin.kg.guards.fetching import Fetcher, Manners, Patience
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.plugins.context import PluginContext
from sericin.kg.plugins.parameters import Multiline, Password
from sericin.kg.tasks.task import Run

Accept = Annotated[str, "The header Accept."]
RequestTimeout = Annotated[int, "The most milliseconds that a request may take in all. 0 is no limit."]
ConnectionTimeout = Annotated[int, "The most milliseconds to wait for a connection."]
ReadTimeout = Annotated[int, "The most milliseconds to wait for the next part of an answer."]
Headers = Annotated[Multiline, "More headers, a line `Name: value` for each."]
AuthorizationHeader = Annotated[str, "The name of the header for the secret. By default, Authorization."]
AuthorizationValue = Annotated[Password | None, "The secret, such as `Bearer ...`."]

_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_FIRST_RETRY_SECONDS = 0.25
_LONGEST_WAIT_SECONDS = 600


def header_fields(lines: str, *more: tuple[str, str | None]) -> dict[str, str]:
    """No message quotes a value, which may be a secret."""
    fields = {}
    for number, line in enumerate(lines.splitlines(), 1):
        name, colon, value = line.partition(":")
        if line.strip() and not (colon and _HEADER_NAME.fullmatch(name.strip())):
            raise InvalidInputError(f"Line {number} of 'httpHeaders' must have the form 'Name: value'.")
        fields[name.strip().title()] = value.strip()
    fields |= {name.strip().title(): value.strip() for name, value in more if value}
    fields = {name: value for name, value in fields.items() if value}
    for name, value in fields.items():
        if not (_HEADER_NAME.fullmatch(name) and re.fullmatch(r"[\t -~]*", value)):
            raise InvalidInputError(f"The header {name!r} has a line break or a character that HTTP does not allow.")
    return fields


def manners(timeouts: tuple[int, int, int], retries: int = 0, *, checks_certificates: bool = True) -> Manners:
    """The `timeouts` are the milliseconds for the whole request, for connecting and for reading."""
    total, connect, read = (each / 1000 if each > 0 else None for each in timeouts)
    return Manners(
        retries=max(retries, 0),
        retry_seconds=_FIRST_RETRY_SECONDS,
        longest_wait=_LONGEST_WAIT_SECONDS,
        total_seconds=total or math.inf,
        connect_seconds=connect,
        timeout_seconds=read or _LONGEST_WAIT_SECONDS,
        checks_certificates=checks_certificates,
        requests_per_second=0,
    )


def fetcher(context: PluginContext, run: Run, settings: Manners, origin: str, headers: dict[str, str]) -> Fetcher:
    """Only the server of `origin` gets the headers, wherever its redirects and next pages lead."""
    try:
        urlsplit(origin).port  # noqa: B018
    except ValueError:
        raise InvalidInputError("The address is not a valid URL.") from None
    return Fetcher(context.network, Patience(settings, run.progress), origin, headers)
