"""The prefixes that come with a vocabulary."""

import re
from collections.abc import Collection, Iterable
from urllib.parse import urlsplit

from sericin.kg.model.names import DEFAULT_PREFIXES, Prefixes

# Those that cannot be read off their namespace.
_CUSTOMARY = {
    **{namespace: prefix for prefix, namespace in DEFAULT_PREFIXES.items()},
    "http://purl.org/dc/terms/": "dcterms",
    "http://purl.org/dc/elements/1.1/": "dc",
    "http://www.w3.org/ns/shacl#": "sh",
    "http://www.w3.org/2008/05/skos-xl#": "skosxl",
    "http://purl.org/goodrelations/v1#": "gr",
    "http://purl.org/linked-data/cube#": "qb",
    "http://www.w3.org/2003/01/geo/wgs84_pos#": "wgs84",
    "http://www.opengis.net/ont/geosparql#": "geo",
}
_VAGUE_PARTS = re.compile(r"www|ns|core|terms?|def|id|schema|vocab(ulary)?|ont(ology)?|resource|v\d*")
_PREFIX = re.compile(r"[^\W\d_][\w-]*")
_SCHEMES = ("http", "https", "urn")


def prefixes_for(namespace: str, preferred: str, declared: Prefixes, used: Collection[str]) -> dict[str, str]:
    """The declared ones for the `used` namespaces. The main `namespace` always gets one, which comes first."""
    usable = {
        prefix: each
        for prefix, each in sorted(declared.items())
        if _is_prefix(prefix) and (each in used or each == namespace) and each not in DEFAULT_PREFIXES.values()
    }
    if not re.fullmatch(r'[A-Za-z][A-Za-z0-9+.-]*:[^\x00-\x20<>"{}|\\^`]*', namespace):
        return usable
    names = [preferred, *(prefix for prefix, each in usable.items() if each == namespace), _invented(namespace)]
    main = next(filter(_is_prefix, names), "vocabulary")
    return {main: namespace} | {prefix: each for prefix, each in usable.items() if prefix != main}


def with_prefixes(own: Prefixes, offered: Iterable[Prefixes]) -> dict[str, str]:
    """`own` keeps each of its prefixes, and gains those for namespaces that it has no name for."""
    result = dict(own)
    named = set(result.values())
    for prefixes in offered:
        for prefix, namespace in prefixes.items():
            if prefix not in result and prefix not in DEFAULT_PREFIXES and namespace not in named:
                result[prefix] = namespace
                named.add(namespace)
    return result


def _is_prefix(name: str) -> bool:
    return _PREFIX.fullmatch(name) is not None and name not in _SCHEMES


def _invented(namespace: str) -> str:
    if namespace in _CUSTOMARY:
        return _CUSTOMARY[namespace]
    address = urlsplit(namespace.lower().replace("[", "").replace("]", ""))
    parts = [re.sub(r"\.(owl|rdf|ttl)$", "", part) for part in re.split(r"[/:]", address.path)]
    telling = [part for part in parts if _is_prefix(part) and not _VAGUE_PARTS.fullmatch(part)]
    return telling[-1] if telling else next((part for part in address.netloc.split(".") if part != "www"), "")
