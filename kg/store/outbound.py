"""Oxigraph calls whichever endpoint a SERVICE clause names, and has no switch for that."""

import re
import secrets

from sericin.kg.guards.network import NetworkGuard
from sericin.kg.model.errors import ForbiddenError, InvalidInputError, located
from sericin.kg.store.scanner import Scanner, check_query_syntax, resolve

_SERVICE = re.compile("service", re.IGNORECASE)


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
        if (token := scanner.take()).key == "SERVICE":
            scanner.accept("SILENT")
            if scanner.next.kind == "variable":
                raise ForbiddenError("SERVICE needs an IRI here, not a variable, so that --allow-host can be checked.")
            with located("SERVICE"):
                network.check_url(resolve(scanner.iri(), prologue, base).value)
            checked.add(token.start)
    if not _is_valid_without_services(text, checked, base):
        raise ForbiddenError("Write SERVICE with a space on either side, so that --allow-host can be checked.")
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
