"""Parameters, and the operator trees that yield values, in XML."""

import re

from sericin.kg.formats.xml.elements import Element, at, attribute, build, build_verbatim, operands, text_of
from sericin.kg.model.inputs import Input, Parameters, PathInput, TransformInput
from sericin.kg.model.names import Prefixes
from sericin.kg.model.paths import format_path, parse_path

INPUT_TAGS = ("Input", "TransformInput")
PARAMETER_TAGS = ("Param", "Params", "Template")


def read_parameters(owner: Element, tag: str = "Param") -> dict[str, str]:
    """The values or, with the tag `Template`, the templates. Nested ones get dotted names."""
    values: dict[str, str] = {}
    for element in owner.iterchildren(tag, "Params"):
        name = attribute(element, "name")
        if element.tag == "Params":
            values |= {f"{name}.{inner}": value for inner, value in read_parameters(element, tag).items()}
        else:
            values[name] = attribute(element, "value") if "value" in element.attrib else text_of(element)
    return values


def parameter_elements(parameters: Parameters, templates: Parameters | None = None) -> list[Element | None]:
    groups: dict[str, list[Element | None]] = {"": []}
    for tag, values in (("Param", parameters), ("Template", templates or {})):
        for name, value in values.items():
            outer, inner = name.split(".") if re.fullmatch(r"\w+\.\w+", name) else ("", name)
            groups.setdefault(outer, []).append(build_verbatim(tag, value, name=inner))
    return [*groups.pop(""), *(build("Params", {"name": name}, *members) for name, members in groups.items())]


def read_input(element: Element, prefixes: Prefixes) -> Input:
    operator_id = attribute(element, "id", "")
    if element.tag == "Input":
        path = attribute(element, "path")
        with at(element):
            return PathInput(id=operator_id, path=parse_path(path, prefixes))
    return TransformInput(
        id=operator_id,
        function=attribute(element, "function"),
        parameters=read_parameters(element),
        inputs=tuple(read_input(each, prefixes) for each in operands(element, INPUT_TAGS, PARAMETER_TAGS)),
    )


def input_element(operator: Input) -> Element:
    if isinstance(operator, PathInput):
        return build("Input", {"id": operator.id, "path": format_path(operator.path)})
    attributes = {"id": operator.id, "function": operator.function}
    return build(
        "TransformInput", attributes, *map(input_element, operator.inputs), *parameter_elements(operator.parameters)
    )
