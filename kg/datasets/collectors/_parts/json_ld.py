"""The schema.org descriptions in web pages, and the sitemaps that list such pages."""

import gzip
import re
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO
from typing import Any

from lxml import etree

from sericin.kg.datasets.charsets import Utf8Reader
from sericin.kg.datasets.collectors._parts.harvest import Harvest
from sericin.kg.datasets.collectors._parts.json_xml import load_json
from sericin.kg.datasets.collectors._parts.xml_text import local_name, parse, parsed_page
from sericin.kg.guards.archives import reporting_damage
from sericin.kg.guards.fetching import MAX_ANSWER_BYTES, Answer
from sericin.kg.model.errors import InvalidInputError, LimitExceededError

type Node = dict[str, Any]

_SCHEMA_PREFIX = re.compile(r"(?:https?://(?:www\.)?(?:bio)?schemas?\.org/|schema:|sdo:|sc:)")
_WRAPPING = re.compile(r"\A\s*(?://\s*)?(?:<!--|<!\[CDATA\[)|(?://\s*)?(?:-->|\]\]>)\s*\Z")
_MAX_SITEMAP_DEPTH = 5
_MAX_NESTING = 50


def sitemap_pages(harvest: Harvest, url: str, charset: str, above: tuple[str, ...] = ()) -> Iterator[str]:
    """A sitemap or an index of sitemaps. Its content shows whether it is XML or text, and whether it is gzipped."""
    if len(above) > _MAX_SITEMAP_DEPTH:
        raise LimitExceededError(f"Indexes of sitemaps are nested deeper than {_MAX_SITEMAP_DEPTH} levels.")

    def read(answer: Answer) -> tuple[bool, list[str]]:
        is_index, links = parsed_page(answer, lambda data: _sitemap(data, charset))
        return is_index, list(map(answer.address_of, links))

    is_index, links = harvest.http.fetch(url, read)
    for link in links:
        if not is_index:
            yield link
        elif link not in (*above, url):
            yield from sitemap_pages(harvest, link, charset, (*above, url))


def _sitemap(data: bytes, charset: str) -> tuple[bool, list[str]]:
    if data.startswith(b"\x1f\x8b"):
        with reporting_damage(), gzip.open(BytesIO(data)) as stream:
            if len(data := stream.read(MAX_ANSWER_BYTES + 1)) > MAX_ANSWER_BYTES:
                raise LimitExceededError(f"it unpacks to more than {MAX_ANSWER_BYTES >> 20} MB.")
    if b"<" in data.lstrip()[:4]:
        root = parse(data)
        if local_name(root) in ("sitemapindex", "urlset"):
            return local_name(root) == "sitemapindex", [each.text for each in root.iterfind("*/{*}loc") if each.text]
    elif (links := _text(data, charset).split()) and all("://" in each for each in links):
        return False, links
    raise InvalidInputError("it is no sitemap.")


def _text(data: bytes, charset: str | None) -> str:
    return b"".join(Utf8Reader(BytesIO(data), charset or None).blocks(2**20)).decode(errors="replace")


def described_things(answer: Answer, charset: str) -> list[Node] | None:
    """The top nodes of a page's JSON-LD, or None if it has none. Nodes that they refer to by `@id` are put in place."""
    if answer.content.lstrip().startswith((b"{", b"[")):
        documents = [load_json(answer.content)]
    else:
        declared = re.search(rb"""<meta[^>]+charset=["']?([\w-]+)""", answer.content[:2048], re.IGNORECASE)
        text = _text(answer.content, charset or answer.response.charset_encoding or (declared and declared[1].decode()))
        page = etree.HTML(text.encode() or b" ", etree.HTMLParser(encoding="utf-8", huge_tree=True))
        scripts = [] if page is None else page.iter("script")
        texts = [each.text for each in scripts if "ld+json" in each.get("type", "").lower() and each.text]
        documents = []
        for script in texts:
            with suppress(InvalidInputError):  # a site's broken breadcrumbs need not spoil its data
                documents.append(load_json(_WRAPPING.sub("", script)))
        if len(documents) < len(texts) and not any(nodes_of(documents, "@type") or nodes_of(documents, "@graph")):
            raise InvalidInputError("its JSON-LD is not valid JSON.")
        if not texts:
            return None
    tops = [node for top in nodes_of(documents) for node in (nodes_of(top["@graph"]) if "@graph" in top else [top])]
    by_id = {node["@id"]: node for node in tops if isinstance(node.get("@id"), str)}
    return [_plain(node, by_id, 0) for node in tops]


def _plain(value: Any, by_id: dict[str, Node], depth: int) -> Any:
    """Without contexts, prefixes of schema.org and wrappers of values. References are followed for one step."""
    if depth > _MAX_NESTING:
        raise InvalidInputError(f"its JSON-LD is nested deeper than {_MAX_NESTING} levels.")
    if isinstance(value, list):
        return [_plain(item, by_id, depth + 1) for item in value]
    if not isinstance(value, dict):
        return value
    for wrapper in ("@value", "@list", "@set"):
        if wrapper in value:
            return _plain(value[wrapper], by_id, depth + 1)
    if value.keys() == {"@id"} and str(value["@id"]) in by_id:
        value, by_id = by_id[value["@id"]], {}
    node = {
        _SCHEMA_PREFIX.sub("", key): _plain(each, by_id, depth + 1) for key, each in value.items() if key != "@context"
    }
    if types := texts_of(node.get("@type")):
        node["@type"] = [_SCHEMA_PREFIX.sub("", each) for each in types]
    return node


def items_of(value: Any) -> list[Any]:
    return (
        [each for item in value for each in items_of(item)]
        if isinstance(value, list)
        else [value] * (value is not None)
    )


def nodes_of(value: Any, having: str = "") -> list[Node]:
    return [each for each in items_of(value) if isinstance(each, dict) and (not having or having in each)]


def texts_of(value: Any, *keys: str) -> list[str]:
    """Plain values as they are; of a node, the first of `keys` that it has."""
    texts = []
    for item in items_of(value):
        if isinstance(item, dict):
            texts += next(filter(None, (texts_of(item.get(key)) for key in keys)), [])[:1]
        elif text := str(item).strip():
            texts.append(text)
    return texts
