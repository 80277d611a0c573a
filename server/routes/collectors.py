"""Collectors: their protocols, what an endpoint offers, their records and the built-in mappings."""

from dataclasses import replace
from typing import Annotated, TypedDict

from pydantic import Field

from sericin.kg.datasets.collectors.discovery import discover, preview_records
from sericin.kg.datasets.collectors.mappings import built_in_mapping, mapping_names
from sericin.kg.datasets.collectors.protocol import PROTOCOLS
from sericin.kg.formats.json.documents import Wire, WireParameters
from sericin.kg.model.tasks import DatasetTask
from sericin.server.calls import Call, Routes
from sericin.server.routes.datasets import DATASET
from sericin.server.routes.projects import PROJECT

routes = Routes()
Limit = Annotated[int, Field(ge=1, le=1000), "How many records."]


class ProtocolParameter(TypedDict):
    id: str
    description: str
    type: str
    required: bool
    default: str
    choices: list[str]


class CollectorProtocol(TypedDict):
    id: str
    label: str
    category: str
    description: str
    parameters: list[ProtocolParameter]


class BuiltInMapping(TypedDict):
    name: str
    label: str
    description: str


class MetadataFormat(TypedDict):
    metadataPrefix: str
    schema: str
    metadataNamespace: str


class RecordSet(TypedDict):
    setSpec: str
    setName: str


class EndpointOffer(TypedDict):
    identify: dict[str, str]
    formats: list[MetadataFormat]
    sets: list[RecordSet]
    hasMoreSets: bool


class CollectedRecord(TypedDict):
    objIdentifier: str
    xml: str


class RecordPreview(TypedDict):
    records: list[CollectedRecord]
    warnings: list[str]


class CreatedMapping(TypedDict):
    id: str


class EndpointAddress(Wire):
    base_url: str


class CollectorDraft(Wire):
    parameters: WireParameters


class MappingChoice(Wire):
    mapping: str
    id: str = ""
    output: str = ""


@routes.on("GET", "/collectors/protocols")
def list_protocols(call: Call) -> list[CollectorProtocol]:
    """Lists the protocols of collectors, each with its own parameters."""
    return [
        CollectorProtocol(
            id=plugin.id,
            label=plugin.label,
            category=plugin.category,
            description=plugin.description,
            parameters=[
                ProtocolParameter(
                    id=each.id,
                    description=each.description,
                    type=each.type_name,
                    required=each.required,
                    default=each.default_text,
                    choices=list(each.choices),
                )
                for each in plugin.parameters
            ],
        )
        for plugin in PROTOCOLS
    ]


@routes.on("GET", "/collectors/mappings")
def list_built_in_mappings(call: Call) -> list[BuiltInMapping]:
    """Lists the built-in mappings for harvested records."""
    described = {name: built_in_mapping(name, "").metadata for name in mapping_names()}
    return [
        BuiltInMapping(name=name, label=each.label or name, description=each.description or "")
        for name, each in described.items()
    ]


@routes.on("POST", f"{PROJECT}/collectors/discover")
def discover_endpoint(call: Call, body: EndpointAddress) -> EndpointOffer:
    """Lists the formats and sets of an OAI-PMH endpoint."""
    offer = call.workspace.runner.ask(call["project"], discover, body.base_url.strip())
    return EndpointOffer(
        identify=offer.identity,
        formats=[
            MetadataFormat(metadataPrefix=prefix, schema=schema, metadataNamespace=namespace)
            for prefix, schema, namespace in offer.formats
        ],
        sets=[RecordSet(setSpec=spec, setName=name) for spec, name in offer.sets.items()],
        hasMoreSets=offer.has_more_sets,
    )


def _preview(call: Call, task: DatasetTask | str, limit: int) -> RecordPreview:
    records, warnings = call.workspace.runner.ask(call["project"], preview_records, task, limit)
    return RecordPreview(
        records=[CollectedRecord(objIdentifier=name, xml=xml) for name, xml in records], warnings=warnings
    )


@routes.on("POST", f"{PROJECT}/collectors/preview")
def preview_collector(call: Call, body: CollectorDraft, *, limit: Limit = 10) -> RecordPreview:
    """Shows the first records of a collector that is not saved yet."""
    return _preview(call, DatasetTask(id="preview", type="collector", parameters=body.parameters), limit)


@routes.on("GET", f"{DATASET}/records")
def get_collected_records(call: Call, *, limit: Limit = 10) -> RecordPreview:
    """Shows the first records of a collector: those that it keeps or, before its first harvest, the source's."""
    return _preview(call, call["task"], limit)


@routes.on("POST", f"{DATASET}/builtInMapping", status=201)
def add_built_in_mapping(call: Call, body: MappingChoice) -> CreatedMapping:
    """Adds a transform that reads the collector with a built-in mapping."""
    transform = built_in_mapping(body.mapping, call.task_of(DatasetTask).id, body.output)
    return CreatedMapping(id=call.workspace.tasks.create(call["project"], replace(transform, id=body.id)).id)
