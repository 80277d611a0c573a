"""SWORD 1 and 2, and other Atom feeds."""

from collections.abc import Iterator
from functools import partial
from typing import Annotated

from sericin.kg.datasets.collectors._parts.harvest import Harvest
from sericin.kg.datasets.collectors._parts.ledger import Cursor
from sericin.kg.datasets.collectors._parts.paging import Page, collect_list
from sericin.kg.datasets.collectors._parts.xml_text import Element, local_name, serialised, xml_page
from sericin.kg.datasets.collectors.protocol import Collect, Record, protocol
from sericin.kg.guards.fetching import Answer, basic_login
from sericin.kg.model.errors import LimitExceededError
from sericin.kg.plugins.parameters import Password

_MAX_SERVICE_DOCUMENTS = 10_000


@protocol("sword", "SWORD", "Repositories")
def sword(
    *,
    username: Annotated[str, "For Basic authentication."] = "",
    password: Annotated[Password | None, "The user's password."] = None,
) -> Collect:
    """The Atom entries of each collection in the service document at `baseUrl`, named by their `id`. `baseUrl` may
    also be one collection's feed. Nothing is deposited."""

    def collect(harvest: Harvest) -> None:
        harvest.headers = basic_login(username, password or "") if username else {}
        for feed in _feeds(harvest):
            collect_list(harvest, feed, {"url": feed}, partial(_fetch, harvest))

    return collect


def _feeds(harvest: Harvest) -> Iterator[str]:
    services = [harvest.base_url]
    for url in services:
        root, answer = harvest.http.fetch(url, lambda answer: (xml_page(answer, "service", "feed"), answer))
        if local_name(root) == "feed":
            yield url
        for collection in root.iterfind("{*}workspace/{*}collection"):
            yield answer.address_of(collection.get("href", ""))
            below = (answer.address_of(each.text or "") for each in collection.iterfind("{*}service"))
            services += [each for each in below if each not in services]
        if len(services) > _MAX_SERVICE_DOCUMENTS:
            raise LimitExceededError(f"The server names more than {_MAX_SERVICE_DOCUMENTS:,} service documents.")


def _fetch(harvest: Harvest, cursor: Cursor) -> Page:
    def read(answer: Answer) -> Page:
        feed = xml_page(answer, "feed")
        link = feed.find("{*}link[@rel='next']")
        following = None if link is None else link.get("href")
        records = map(_record, feed.iterfind("{*}entry"))
        return Page(records=records, next={"url": answer.address_of(following)} if following else None)

    return harvest.http.fetch(cursor["url"], read, headers={"Accept": "application/atom+xml, application/xml"})


def _record(entry: Element) -> Record:
    return Record(entry.findtext("{*}id", ""), serialised(entry))
