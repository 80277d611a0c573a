"""A plugin's description, parameters and examples in Markdown."""

import json
import re
from collections.abc import Iterator
from typing import Any

from sericin.kg.plugins.parameters import Parameter
from sericin.kg.plugins.registry import Example, Plugin


def documentation(plugin: Plugin[Any]) -> Iterator[str]:
    """Block by block."""
    yield plugin.description
    if plugin.parameters:
        yield table(["Parameter", "Type", "Default", "Meaning"], list(map(_parameter_row, plugin.parameters)))
    if plugin.examples:
        start = 0 if any(example.parameters for example in plugin.examples) else 1
        yield table(
            ["Parameters", "Inputs", "Result"][start:], [_example_row(each)[start:] for each in plugin.examples]
        )


def _parameter_row(parameter: Parameter) -> list[str]:
    kind = ", ".join(map(_code, parameter.choices)) or parameter.type_name
    default = "required" if parameter.required else _code(parameter.default_text)
    return [_code(parameter.id), kind, default, " ".join(parameter.description.split())]


def _example_row(example: Example) -> list[str]:
    parameters = ", ".join(f"{name} = {_code(value)}" for name, value in example.parameters.items())
    result = "error" if example.output is ValueError else _json(example.output)
    return [parameters, " ".join(map(_json, example.inputs)), result]


def _json(value: object) -> str:
    return _code(json.dumps(round(value, 4) if isinstance(value, float) else value, ensure_ascii=False))


def _code(text: str) -> str:
    if not text:
        return ""
    if text != text.strip() or not text.isprintable():
        text = json.dumps(text, ensure_ascii=False)
    fence = "`" * max(map(len, re.findall("`+", text)), default=0)
    return f"`{fence} {text} {fence}`" if fence else f"`{text}`"


def table(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |" for line in lines)
