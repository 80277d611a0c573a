"""Pushed records: one through one mapping, or a list as one transaction."""

import codecs
import json
import shlex
from typing import Annotated, Literal, TypedDict

import msgspec

from sericin.kg.model.errors import InvalidInputError, LimitExceededError, UnsupportedFormatError, located
from sericin.kg.workspace.absorption.mappings import Mapping
from sericin.server.bodies import whole_body
from sericin.server.calls import JSON, Call, Routes

MAX_BODY_BYTES = 32 << 20
MAX_ITEMS = 100_000
_TYPES = (JSON, "text/json", "text/plain")
_Record = dict[str, str | float | bool | None]
_Wait = Annotated[bool, "Makes no difference: the answer always follows the commit."]

routes = Routes()


class _Name(msgspec.Struct, frozen=True):
    space: str
    name: str


class _Item(msgspec.Struct):
    mapping: _Name | str
    parameters: msgspec.Raw  # read in a worker


class MappingName(TypedDict):
    space: str
    name: str


class MappingInput(TypedDict):
    mapping: MappingName | str
    parameters: _Record


class Absorbed(TypedDict):
    transactionTime: int


class DescribedMapping(MappingName):
    label: str | None
    uuid: str
    operation: Literal["upsert", "delete"]
    graph: str
    parameters: dict[str, str]
    url: str
    curl: str


@routes.on("POST", "/ws/absorb/{space}/{mapping:path}", takes={JSON: _Record}, streams=True)
async def absorb_record(call: Call, *, wait: _Wait = False) -> Absorbed:
    """Pushes one JSON record through a mapping."""
    body, absorption = await _body(call), call.workspace.absorption
    mapping = absorption.mappings.named(call["space"], call["mapping"])
    return Absorbed(transactionTime=await absorption.absorb([(mapping, body)], numbered=False))


@routes.on("POST", "/ws/absorb", takes={JSON: list[MappingInput]}, streams=True)
async def absorb_batch(call: Call, *, wait: _Wait = False) -> Absorbed:
    """Pushes a list of records, each through its mapping, as one transaction."""
    items, absorption = _items(await _body(call)), call.workspace.absorption
    known, mappings = absorption.mappings, dict[_Name | str, Mapping]()
    for number, name in enumerate((item.mapping for item in items), 1):
        if name not in mappings:
            with located(f"Item {number}"):
                mappings[name] = known.with_uuid(name) if isinstance(name, str) else known.named(name.space, name.name)
    records = [(mappings[item.mapping], bytes(item.parameters)) for item in items]
    return Absorbed(transactionTime=await absorption.absorb(records, numbered=True))


@routes.on("GET", "/ws/absorb")
def list_mappings(call: Call) -> list[DescribedMapping]:
    """Lists the mappings that take records."""
    return [_description(call, mapping) for mapping in call.workspace.absorption.mappings.all()]


@routes.on("GET", "/ws/absorb/{space}/{mapping:path}")
def describe_mapping(call: Call) -> DescribedMapping:
    """Gives a mapping's UUID and parameters, and a command that pushes a record."""
    return _description(call, call.workspace.absorption.mappings.named(call["space"], call["mapping"]))


async def _body(call: Call) -> bytes:
    if call.request.headers.get("version", "1").strip() != "1":
        raise InvalidInputError("The header Version must be 1.")
    if call.media_type not in (*_TYPES, ""):
        raise UnsupportedFormatError(f"The Content-Type must be one of {', '.join(_TYPES)}.")
    return (await whole_body(call.request, MAX_BODY_BYTES)).removeprefix(codecs.BOM_UTF8)


def _items(body: bytes) -> list[_Item]:
    try:
        items = msgspec.json.decode(body, type=list[_Item])
    except (ValueError, RecursionError) as error:
        raise InvalidInputError(
            f"The body must be a JSON list of objects with 'mapping' and 'parameters': {error}"
        ) from None
    if len(items) > MAX_ITEMS:
        raise LimitExceededError(f"A request can have {MAX_ITEMS:,} items, and this one has {len(items):,}.")
    return items


def _description(call: Call, mapping: Mapping) -> DescribedMapping:
    url = f"{str(call.request.base_url).rstrip('/')}/ws/absorb/{mapping.space}/{mapping.task.id}"
    parameters = mapping.source.parameters
    example = json.dumps({name: kind.example for name, kind in parameters.items()}, ensure_ascii=False)
    arguments = ["-H", "Version: 1", "-H", f"Content-Type: {JSON}", "-d", example, f"{url}?wait=true"]
    return {
        "space": mapping.space,
        "name": mapping.task.id,
        "label": mapping.task.metadata.label,
        "uuid": mapping.uuid,
        "operation": mapping.source.operation,
        "graph": mapping.graph,
        "parameters": {name: kind.name for name, kind in parameters.items()},
        "url": url,
        "curl": f'curl -u "admin:$SERICIN_TOKEN" {shlex.join(arguments)}',
    }
