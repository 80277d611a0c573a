"""Oxigraph calls whichever endpoint a SERVICE clause names, and has no switch for that."""

import re
import secrets

from sericin.kg.guards.network import NetworkGuard
from sericin.kg.model.errors import ForbiddenError, InvalidInputError, located
from sericin.kg.store.scanner import Scanner, check_query_syntax, resolve

_SERVICE = re.compile("service", re.IGNORECASE)
# Only spellings with one reading: Oxigraph takes `SERVICE silentx:` for `SERVICE SILENT x:`.
_ENDPOINT = re.compile(r"\s*+(?:silent(?:\s++|(?=<)))?+(?!silent)(<[^>]*+>|[^\s<{?$#]++)\s*+\{", re.IGNORECASE)


def check_outbound(text: str, network: NetworkGuard, base: str | None = None) -> bool:
    """Refuse a whole query if it would call a host that `network` keeps closed. Returns whether it calls any."""
    if not _SERVICE.search(text):
        return False
    check_query_syntax(text, base)
    if network.unrestricted:
        return not _is_valid_without_services(text, set(), base)
    scanner = Scanner(text)
    prologue = scanner.prologue()
    checked = set()
    while scanner.next.kind != "end":
        token = scanner.take()
        if token.key == "SERVICE" and (endpoint := _ENDPOINT.match(text, token.end)):
            with located("SERVICE"):
                network.check_url(resolve(endpoint[1], prologue, base).value)
            checked.add(token.start)
    if not _is_valid_without_services(text, checked, base):
        raise ForbiddenError("Write SERVICE, a space and an IRI, not a variable, so that --allow-host can be checked.")
    return bool(checked)


def _is_valid_without_services(text: str, checked: set[int], base: str | None) -> bool:
    """Oxigraph's parser decides. Misspelling the word harms no name, IRI or string, but it does harm the keyword."""
    filler = secrets.token_hex(8)
    probe = _SERVICE.sub(lambda word: word[0] if word.start() in checked else word[0][:-1] + filler + word[0][-1], text)
    try:
        check_query_syntax(probe, base)
    except InvalidInputError:
        return False
    return True
