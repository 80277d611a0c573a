"""OPeNDAP: the datasets of a THREDDS catalogue, as DAP 2 describes them."""

import re
from collections.abc import Iterator
from typing import Annotated

from sericin.kg.datasets.collectors._parts.documents import GONE
from sericin.kg.datasets.collectors._parts.harvest import Harvest
from sericin.kg.datasets.collectors._parts.xml_text import Element, attribute, element, leaf, parsed_page, xml_page
from sericin.kg.datasets.collectors.protocol import Collect, Record, protocol
from sericin.kg.guards.fetching import Answer, shown
from sericin.kg.model.errors import InvalidInputError, LimitExceededError

_MAX_DEPTH = 30
_TOKEN = re.compile(r'"(?:\\.|[^"\\])*"|[{};,]|[^\s{};,"]+', re.DOTALL)
_DECLARATION = re.compile(r"(\w+)\s+([^\s\[\];{}]+)\s*((?:\[[^\]]*\]\s*)*);")
_DIMENSION = re.compile(r"\[\s*(?:([^\s=\]]+)\s*=\s*)?(\d+)\s*\]")


@protocol("opendap", "OPeNDAP", "Repositories")
def opendap(*, recursive: Annotated[bool, "Also read the catalogues that this one refers to."] = True) -> Collect:
    """One `dataset` for each that the THREDDS `catalog.xml` at `baseUrl` offers by OPeNDAP, named by its `ID`. It has
    the `attributes` of its `.das` and the `variables` of its `.dds`. A later run asks only for those whose entry
    has another date or size."""

    def collect(harvest: Harvest) -> None:
        start = re.sub(r"catalog\.html$", "catalog.xml", harvest.base_url)
        start += "catalog.xml" * start.endswith("/")
        waiting, met = [(start, 0)], {start}
        while waiting:
            url, depth = waiting.pop()
            if depth > _MAX_DEPTH:
                raise LimitExceededError(f"{shown(url)}: catalogues are nested deeper than {_MAX_DEPTH} levels.")
            catalog, answer = harvest.http.fetch(url, lambda answer: (xml_page(answer, "catalog"), answer))
            for dataset, address in _datasets(catalog):
                _collect_dataset(harvest, dataset, answer.address_of(address))
            for reference in reversed(catalog.findall(".//{*}catalogRef")) if recursive else ():
                if (link := answer.address_of(attribute(reference, "href"))) not in met:
                    met.add(link)
                    waiting.append((link, depth + 1))

    return collect


def _datasets(catalog: Element) -> Iterator[tuple[Element, str]]:
    """Those that an OPeNDAP service offers, alone or as a part of a compound one."""
    bases: dict[str | None, str] = {}
    for service in catalog.iter("{*}service"):
        for part in service.iter("{*}service"):
            if part.get("serviceType", "").lower() in ("opendap", "dods"):
                bases.setdefault(service.get("name"), part.get("base", ""))
    for dataset in catalog.iter("{*}dataset"):
        for access in (dataset, *dataset.iterfind("{*}access")):
            name = _service_name(access)
            base = bases.get(name) if name else next(iter(bases.values()), None)
            if base is not None and (path := access.get("urlPath")):
                yield dataset, base + path.removeprefix("/") if base.endswith("/") else base + path
                break


def _service_name(access: Element) -> str | None:
    for node in (access, *access.iterancestors()):
        own = node.get("serviceName") or node.findtext("{*}serviceName") or node.findtext("{*}metadata/{*}serviceName")
        if own:
            return own.strip()
    return None


def _collect_dataset(harvest: Harvest, dataset: Element, url: str) -> None:
    modified = dataset.findtext("{*}date[@type='modified']")
    version = modified and f"{modified} {dataset.findtext('{*}dataSize')} {dataset.get('name')}"
    document = harvest.document(url)
    if (document.is_done and not version) or (version and version == document.version):
        harvest.ledger.keep(document)
        return
    name = dataset.get("ID") or shown(url)
    das, dds = (harvest.http.fetch(url + suffix, _description, tolerated=GONE) for suffix in (".das", ".dds"))
    if das is None or dds is None:
        harvest.replace(document, [Record(name, problem=f"{shown(url)}: it is listed, but does not exist.")])
        return
    content = element("attributes", _attributes(iter(_TOKEN.findall(das)[2:]))) + element("variables", _variables(dds))
    xml = element("dataset", content, id=name, name=dataset.get("name"), url=shown(url), modified=modified)
    harvest.replace(document, [Record(name, xml.encode())], version)


def _description(answer: Answer) -> str | None:
    def text(data: bytes) -> str:
        if not re.fullmatch(rb"\s*(Attributes|Dataset)\s*\{.*\}[^{}]*", data, re.DOTALL | re.IGNORECASE):
            raise InvalidInputError("its answer is no description in DAP 2.")
        return data.decode(errors="replace")

    return parsed_page(answer, text) if answer.response.is_success else None


def _attributes(tokens: Iterator[str], depth: int = 0) -> str:
    """Up to the brace that closes them. Each is `type name value, …;` or `name { … }`."""
    if depth > _MAX_DEPTH:
        raise LimitExceededError(f"A dataset's attributes are nested deeper than {_MAX_DEPTH} levels.")
    parts, words = [], list[str]()
    for token in tokens:
        if token == "}":
            break
        if token == "{":
            parts.append(element("group", _attributes(tokens, depth + 1), name=" ".join(words)))
        elif token == ";" and len(words) > 1:
            parts += (leaf("attribute", value, name=words[1], type=words[0]) for value in words[2:])
        if token in ("{", ";"):
            words = []
        elif token != ",":
            words.append(re.sub(r'\\(["\\])', r"\1", token[1:-1]) if token.startswith('"') else token)
    return "".join(parts)


def _variables(dds: str) -> str:
    """Those of simple types, each once: a grid repeats its axes."""
    variables = {}
    for kind, name, shape in _DECLARATION.findall(dds):
        dimensions = "".join(element("dimension", "", name=axis, size=size) for axis, size in _DIMENSION.findall(shape))
        variables[name] = element("variable", dimensions, name=name, type=kind)
    return "".join(variables.values())
