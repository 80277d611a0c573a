"""D-NET's identifiers, and the envelope in which a mapping sees a record."""

import re
from datetime import UTC, datetime
from functools import lru_cache
from hashlib import md5
from urllib.parse import quote

from sericin.kg.datasets.collectors._parts.xml_text import NAMESPACES, escaped
from sericin.kg.guards.fetching import shown

# A record that comes with a header, as those of OAI-PMH do, keeps it.
_OWN_HEADER = re.compile(rb"<(?:[\w.-]+:)?record(?: [^>]*)?>[^<]*<(?:[\w.-]+:)?header(?: [^>]*[^/>])?>")
_OWN_METADATA = re.compile(rb"<(?:[\w.-]+:)?metadata[ />]|openarchives\.org/OAI")
_OBJ_IDENTIFIER = re.compile(rb"<(?:[\w.-]+:)?objIdentifier(?: [^>]*)?>\s*([\w.:-]+)\s*<")
_DRI, _OAF = (f' xmlns:{prefix}="{NAMESPACES[prefix]}"'.encode() for prefix in ("dri", "oaf"))
_FIELDS = (
    b"<dri:objIdentifier" + _DRI + b">%b</dri:objIdentifier>"
    b"<dri:recordIdentifier" + _DRI + b">%b</dri:recordIdentifier>"
    b"<dri:dateOfCollection" + _DRI + b">%b</dri:dateOfCollection>"
    b"<oaf:datasourceprefix" + _OAF + b">%b</oaf:datasourceprefix>"
)
_ABOUT = (
    b'<about xmlns=""><provenance xmlns="http://www.openarchives.org/OAI/2.0/provenance">'
    b'<originDescription altered="true" harvestDate="%b"><baseURL>%b</baseURL></originDescription></provenance></about>'
)
_WRAPPER = (
    f'<oai:record xmlns:oai="{NAMESPACES["oai"]}">'.encode()
    + b"<oai:header>%b</oai:header><oai:metadata>%b</oai:metadata>%b</oai:record>"
)
FIELD_NAMES = ("objIdentifier", "recordIdentifier", "dateOfCollection", "datasourceprefix", "about")


def obj_identifier(prefix: str, identifier: str) -> str:
    return f"{prefix}::{md5(identifier.encode(), usedforsecurity=False).hexdigest()}"


def own_identifier(xml: bytes) -> str | None:
    """That of a finished record, which a D-NET store has put in its envelope already."""
    header = _OWN_HEADER.match(xml)
    found = header and _OBJ_IDENTIFIER.search(xml, header.end(), xml.find(b"metadata", header.end()) % (len(xml) + 1))
    return found[1].decode() if found else None


class Envelope:
    def __init__(self, prefix: str, base_url: str) -> None:
        self._prefix = prefix
        self._base_url = quote(shown(base_url), safe="").encode()

    def around(self, identifier: str, collected: int, xml: bytes) -> tuple[str, bytes]:
        """The record's identifier in D-NET, and the record in its envelope."""
        header = _header(xml)
        if header and b"objIdentifier" in xml and (own := own_identifier(xml)):
            return own, xml
        name, time = obj_identifier(self._prefix, identifier), _timestamp(collected)
        fields = _FIELDS % (name.encode(), escaped(identifier).encode(), time, self._prefix.encode())
        about = _ABOUT % (time, self._base_url)
        if not header:
            return name, _WRAPPER % (fields, xml, about)
        start, end = header.end(), xml.rindex(b"</")
        return name, b"".join((xml[:start], fields, xml[start:end], about, xml[end:]))


def bare(xml: bytes) -> bytes:
    """For paths that touch none of the `FIELD_NAMES`. It has far fewer nodes to read."""
    return xml if _header(xml) else _WRAPPER % (b"<objIdentifier/>", xml, b"")


def _header(xml: bytes) -> re.Match[bytes] | None:
    header = _OWN_HEADER.match(xml)
    return header if header and (b"openarchives.org/OAI" in header[0] or _OWN_METADATA.search(xml)) else None


@lru_cache(maxsize=16)
def _timestamp(milliseconds: int) -> bytes:
    time = datetime.fromtimestamp(milliseconds / 1000, UTC)
    return time.isoformat(timespec="milliseconds").replace("+00:00", "Z").encode()
