"""Operator trees that yield values, in JSON."""

from typing import Annotated, Literal

from pydantic import Field

from sericin.kg.formats.json.documents import Json, Wire, WireParameters
from sericin.kg.model.errors import located
from sericin.kg.model.inputs import Input, PathInput, TransformInput
from sericin.kg.model.names import Prefixes
from sericin.kg.model.paths import format_path, parse_path


class WirePathInput(Wire):
    type: Literal["pathInput"]
    id: str = ""
    path: str

    def read(self, prefixes: Prefixes, at: str) -> Input:
        with located(f"At {at}/path"):
            return PathInput(id=self.id, path=parse_path(self.path, prefixes))


class WireTransformInput(Wire):
    type: Literal["transformInput"]
    id: str = ""
    function: str
    parameters: WireParameters = Field(default_factory=dict)
    inputs: tuple[WireInput, ...] = ()

    def read(self, prefixes: Prefixes, at: str) -> Input:
        inputs = tuple(child.read(prefixes, f"{at}/inputs/{index}") for index, child in enumerate(self.inputs))
        return TransformInput(id=self.id, function=self.function, parameters=self.parameters, inputs=inputs)


type WireInput = Annotated[WirePathInput | WireTransformInput, Field(discriminator="type")]


def write_input(operator: Input, prefixes: Prefixes) -> Json:
    if isinstance(operator, PathInput):
        return {"type": "pathInput", "id": operator.id, "path": format_path(operator.path, prefixes)}
    return {
        "type": "transformInput",
        "id": operator.id,
        "function": operator.function,
        "parameters": dict(operator.parameters),
        "inputs": [write_input(child, prefixes) for child in operator.inputs],
    }
