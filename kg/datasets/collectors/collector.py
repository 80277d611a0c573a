"""The dataset type `collector`."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing
from functools import partial
from hashlib import sha256
from itertools import islice
from typing import TYPE_CHECKING, Annotated, Literal
from urllib.parse import urlsplit

from sericin.kg.datasets.collectors.protocol import PROTOCOLS
from sericin.kg.datasets.dataset import Dataset, SourcePath, dataset
from sericin.kg.frames.entities import Entities, Shape
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.paths import MAX_STEPS, Forward, Path, format_path, parse_path
from sericin.kg.model.tasks import Selection
from sericin.kg.plugins.context import PluginContext
from sericin.kg.plugins.parameters import Named, Parameter, Password

if TYPE_CHECKING:
    from sericin.kg.datasets.collectors._parts.ledger import Ledger, Onlooker

PREFIX_LENGTH = 12
_SAMPLE = 100  # records for a listing of paths, before the first harvest


@dataset("collector", "Collector", "Remote")
class Collector(Dataset):
    """The records of an OAI-PMH endpoint, an API, a file server or another source, read with XML paths.
    Each run fetches what has changed, and gives all current records.
    Each [protocol](protocols.md) has further parameters."""

    def __init__(
        self,
        context: PluginContext,
        *,
        protocol: Annotated[str, "How the source is read."] = "oai",
        base_url: Annotated[str, "The source's address, or for a local protocol its file or folder."],
        identifier_path: Annotated[
            str, "An XPath to a record's identifier, if not the protocol's own.", Named("metadata_identifier_path")
        ] = "",
        ns_prefix: Annotated[str, "Up to 12 characters that start each objIdentifier. If empty, from the id."] = "",
        json_conversion: Annotated[
            Literal["dnet", "exact"], "`exact` keeps the spelling of numbers and keys named content, and drops null."
        ] = "dnet",
        incremental: Annotated[bool, "If off, each run fetches everything."] = True,
        requests_per_second: Annotated[
            float | None, "The most for one host; 0 is no limit. If unset, 10, and no limit for loopback."
        ] = None,
        retries: Annotated[int, "How often a failed request is repeated."] = 4,
        retry_delay: Annotated[float, "Seconds before the first retry. They double each time, up to 60."] = 1.0,
        timeout: Annotated[float, "Seconds for which a server may be silent."] = 60.0,
        **more: Mapping[str, str],
    ) -> None:
        from sericin.kg.datasets.collectors._parts.envelope import Envelope
        from sericin.kg.datasets.collectors._parts.harvest import Source
        from sericin.kg.datasets.collectors._parts.xml_text import text_finder
        from sericin.kg.guards.fetching import Manners

        if not (base_url := base_url.strip()):
            raise InvalidInputError("The parameter 'baseUrl' is required.")
        try:
            urlsplit(base_url)
        except ValueError:
            raise InvalidInputError("The parameter 'baseUrl' is not a valid URL.") from None
        if not all(0 <= each < 10**6 for each in (requests_per_second or 0, retries, retry_delay, timeout)):
            raise InvalidInputError("requestsPerSecond, retries, retryDelay and timeout must be from 0 to 999,999.")
        text_finder(identifier_path, "metadata_identifier_path")
        plugin = PROTOCOLS[protocol.strip() or "oai"]
        values = {name: value for name, value in more["values"].items() if value}  # D-NET's blanks mean unset
        manners = Manners(
            retries=retries,
            retry_seconds=retry_delay,
            timeout_seconds=timeout or Manners().timeout_seconds,
            requests_per_second=requests_per_second,
            pace_folder=context.collected and context.collected.parent / ".hosts",
        )
        self.protocol = plugin
        self.source = Source(
            base_url=base_url,
            identifier_path=identifier_path.strip(),
            exact_json=json_conversion == "exact",
            incremental=incremental,
            manners=manners,
            collect=plugin.build(values, context),
        )
        self._context = context
        self._envelope = Envelope(_prefix(ns_prefix.strip(), context.task_id), base_url)
        # A new password does not make it another source.
        own = [
            (each.id, values[each.id])
            for each in plugin.parameters
            if each.annotation is not Password and values.get(each.id, each.default_text) != each.default_text
        ]
        identity = [plugin.id, base_url, identifier_path.strip(), json_conversion, own]
        self._fingerprint = sha256(ascii(identity).encode()).hexdigest()[:32]

    @staticmethod
    def more_parameters(values: Mapping[str, str]) -> Sequence[Parameter]:
        return PROTOCOLS[values.get("protocol", "").strip() or "oai"].parameters

    def read(self, selection: Selection, shape: Shape, limit: int | None = None) -> Iterator[Entities]:
        from sericin.kg.datasets.collectors._parts.early_reading import EarlyReading
        from sericin.kg.datasets.collectors._parts.entities import read_entities

        read = partial(
            read_entities, envelope=self._envelope, selected=self._selected(selection), shape=shape, limit=limit
        )
        with closing(EarlyReading(read, self._context)) as early, self._records(limit, early.offer) as ledger:
            yield from early.entities(ledger)

    def types(self) -> list[str]:
        return ["", *(format_path(each.path) for each in self.paths(Selection(), MAX_STEPS) if each.has_objects)]

    def paths(self, selection: Selection, depth: int = 1, sample: int | None = 1000) -> list[SourcePath]:
        from sericin.kg.datasets.collectors._parts.entities import read_paths

        with self._records(sample and min(sample, _SAMPLE)) as ledger:
            return read_paths(ledger.records, self._envelope, self._selected(selection), depth, sample)

    def records(self, limit: int | None = None, *, enveloped: bool = True) -> Iterator[tuple[str, bytes]]:
        """The objIdentifier of each record, and its XML."""
        with self._records(limit) as ledger:
            for record in islice(ledger.records(), limit):
                name, xml = self._envelope.around(*record)
                yield name, xml if enveloped else record[-1]

    def _records(self, limit: int | None, onlooker: Onlooker | None = None) -> AbstractContextManager[Ledger]:
        from sericin.kg.datasets.collectors._parts.keeping import records_of

        return records_of(self.source, self._fingerprint, self._context, limit, onlooker)

    def _selected(self, selection: Selection) -> Path:
        path = parse_path(selection.type_uri, self._context.project.prefixes)
        return path[1:] if path[:1] == (Forward("record"),) else path


def _prefix(given: str, task_id: str) -> str:
    if given and not re.fullmatch(rf"[A-Za-z0-9_.-]{{1,{PREFIX_LENGTH}}}", given):
        raise InvalidInputError(f"The parameter 'nsPrefix' takes up to {PREFIX_LENGTH} letters, digits, '_' and '-'.")
    if len(name := given or task_id) > PREFIX_LENGTH:  # ids that start alike must not share a prefix
        name = name[:7] + sha256(name.encode()).hexdigest()[:5]
    return name.ljust(PREFIX_LENGTH, "_")
