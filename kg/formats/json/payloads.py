"""The datasets and files that a request brings along, in JSON."""

import json
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from sericin.kg.formats.json.documents import Json, Wire, check_document, validated
from sericin.kg.formats.json.posted import PostedDataset
from sericin.kg.formats.json.tasks import read_task
from sericin.kg.formats.xml.standalone import Payload
from sericin.kg.model.errors import InvalidInputError, located
from sericin.kg.model.names import Prefixes
from sericin.kg.model.tasks import DatasetTask

# `read_task` checks each, and takes more shapes than the one described.
_Datasets = Annotated[list[Json], BeforeValidator(lambda value: value, json_schema_input_type=list[PostedDataset])]


class WirePayload(Wire):
    sources: _Datasets = Field(alias="DataSources")
    sinks: _Datasets = Field(alias="Sinks")
    resources: dict[str, Any] = Field(alias="Resources")


def read_payload(document: object, prefixes: Prefixes) -> Payload:
    """A resource is a text, or else stands for its own JSON."""
    if not isinstance(document, dict):
        check_document(document)
    given = validated(WirePayload, document)

    def datasets(name: str, documents: list[Json]) -> list[DatasetTask]:
        found = []
        for position, each in enumerate(documents):
            with located(f"In /{name}/{position}"):
                if not isinstance(task := read_task(each, prefixes), DatasetTask):
                    raise InvalidInputError("the task is not a dataset.")
            found.append(task)
        return found

    texts = {
        name: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        for name, value in given.resources.items()
    }
    return Payload(datasets("DataSources", given.sources), datasets("Sinks", given.sinks), texts)
