"""Looking at a source before it is harvested. Nothing is kept."""

from dataclasses import dataclass, replace

from sericin.kg.datasets.collectors.collector import Collector
from sericin.kg.datasets.dataset import open_dataset
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.tasks import DatasetTask
from sericin.kg.plugins.context import PluginContext

MAX_SETS = 10_000
_MAX_PAGES_OF_SETS = 200


@dataclass(frozen=True, slots=True, kw_only=True)
class Offer:
    """What an OAI-PMH endpoint says of itself."""

    identity: dict[str, str]
    formats: list[tuple[str, str, str]]  # prefix, schema and namespace
    sets: dict[str, str]  # names by setSpec
    has_more_sets: bool


def discover(context: PluginContext, url: str) -> Offer:
    from sericin.kg.datasets.collectors._parts.oai_pmh import ask, items, text_of, token_of
    from sericin.kg.datasets.collectors._parts.xml_text import local_name
    from sericin.kg.guards.fetching import Fetcher, Manners, Patience

    context.network.check_url(url)
    with Fetcher(context.network, Patience(Manners(retries=1, longest_wait=5, timeout_seconds=20)), url) as http:
        identity = {
            local_name(each): text
            for each in items(ask(http, url, "Identify", {}), "*")
            if (text := (each.text or "").strip())
        }
        formats = [
            (text_of(each, "metadataPrefix"), text_of(each, "schema"), text_of(each, "metadataNamespace"))
            for each in items(ask(http, url, "ListMetadataFormats", {}), "metadataFormat")
        ]
        sets: dict[str, str] = {}
        tokens = [""]
        while len(sets) < MAX_SETS and len(tokens) <= _MAX_PAGES_OF_SETS:
            page = ask(http, url, "ListSets", {"resumptionToken": tokens[-1]} if tokens[-1] else {})
            for each in items(page, "set"):
                sets[text_of(each, "setSpec")] = text_of(each, "setName")
            tokens.append(token_of(page)[0])
            if tokens[-1] in tokens[:-1]:
                break
    return Offer(identity=identity, formats=formats, sets=sets, has_more_sets=bool(tokens[-1]))


def preview_records(
    context: PluginContext, task: DatasetTask | str, limit: int
) -> tuple[list[tuple[str, str]], list[str]]:
    """The objIdentifier and XML of the first records, and any warnings. `task` may be an id."""
    task = context.project.task_of(DatasetTask, task) if isinstance(task, str) else task
    context = replace(context, is_preview=True, warnings=[])
    if not isinstance(dataset := open_dataset(task, context), Collector):
        raise InvalidInputError(f"Dataset '{task.id}' is not a collector.")
    records = [(name, xml.decode()) for name, xml in dataset.records(limit)]
    return records, context.warnings
