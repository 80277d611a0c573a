"""Plugins as JSON Schema, with all that a form needs."""

import re
from typing import Any, Literal, NotRequired, TypedDict, cast

from sericin.kg.datasets.collectors.protocol import PROTOCOLS
from sericin.kg.plugins.markdown import documentation
from sericin.kg.plugins.parameters import Parameter
from sericin.kg.plugins.registry import Plugin
from sericin.kg.workspace.completing import completer_of
from sericin.kg.workspace.plugin_kinds import OBJECT_PARAMETERS, Kind, KindId, ObjectParameter

# Parameters that tune speed or patience, and those that only old projects have.
_ADVANCED = re.compile(
    r"timeout|retr(y|ies)|delay|pause|(page|batch)Size|PerSecond|maxChars|zipFileRegex", re.IGNORECASE
)
_NO_EFFECT = re.compile(r"has no effect", re.IGNORECASE)
_ACRONYMS = frozenset(["uri", "url", "iri", "sql", "ssl", "json", "xml", "html", "http", "sparql", "api", "cc", "bcc"])


class AutoCompletion(TypedDict):
    allowOnlyAutoCompletedValues: bool
    autoCompleteValueWithLabels: bool
    autoCompletionDependsOnParameters: list[str]


class ParameterSchema(TypedDict):
    title: str
    description: str
    type: Literal["string", "object"]
    parameterType: str
    value: str | None
    advanced: bool
    visibleInDialog: bool
    enum: NotRequired[list[str]]
    autoCompletion: NotRequired[AutoCompletion]
    pluginId: NotRequired[str]
    properties: NotRequired[dict[str, ParameterSchema]]
    required: NotRequired[list[str]]


class Properties(TypedDict):
    properties: dict[str, ParameterSchema]
    required: list[str]


class Ports(TypedDict):
    inputs: int | None  # None for any number
    output: bool


class PluginOverview(TypedDict):
    pluginId: str
    pluginType: KindId
    title: str
    description: str
    categories: list[str]
    taskType: NotRequired[KindId]
    ports: NotRequired[Ports]
    markdownDocumentation: NotRequired[str]


class PluginSchema(PluginOverview, Properties):
    type: Literal["object"]
    # By parameter and by its value, the parameters that this value adds.
    dependentProperties: NotRequired[dict[str, dict[str, Properties]]]


def overview(kind: Kind, plugin: Plugin[Any], with_documentation: bool) -> PluginOverview:
    described = PluginOverview(
        pluginId=plugin.id,
        pluginType=kind.id,
        title=plugin.label,
        description=" ".join(plugin.description.partition("\n\n")[0].split()),
        categories=[plugin.category],
    )
    if kind.is_task:
        described["taskType"] = kind.id
    if kind.id == "CustomTask":
        task: Any = plugin.factory
        described["ports"] = Ports(inputs=getattr(task, "input_ports", 1), output=getattr(task, "has_output", True))
    if with_documentation:
        described["markdownDocumentation"] = "\n\n".join(documentation(plugin))
    return described


def schema(kind: Kind, plugin: Plugin[Any], with_documentation: bool) -> PluginSchema:
    described = cast(
        "PluginSchema", {**overview(kind, plugin, with_documentation), "type": "object", **_properties(plugin)}
    )
    if kind.id == "Dataset" and plugin.id == "collector":
        described["dependentProperties"] = {"protocol": {each.id: _properties(each) for each in PROTOCOLS}}
    return described


def _properties(plugin: Plugin[Any]) -> Properties:
    objects = OBJECT_PARAMETERS.get(plugin.id, {})
    return Properties(
        properties={name: _object_parameter(name, each) for name, each in objects.items()}
        | {each.id: _parameter(plugin, each) for each in plugin.parameters},
        required=[name for name, each in objects.items() if each.plugin]
        + [each.id for each in plugin.parameters if each.required],
    )


def _parameter(plugin: Plugin[Any], parameter: Parameter) -> ParameterSchema:
    has_effect = not _NO_EFFECT.search(parameter.description)
    described = ParameterSchema(
        title=_title(parameter.id),
        description=" ".join(parameter.description.split()),
        type="string",
        parameterType=parameter.type_name,
        value=None if parameter.required else parameter.default_text,
        advanced=not parameter.required and (not has_effect or bool(_ADVANCED.search(parameter.id))),
        visibleInDialog=has_effect,
    )
    if parameter.choices:
        described["enum"] = list(parameter.choices)
    if completer := completer_of(plugin, parameter):
        described["autoCompletion"] = AutoCompletion(
            allowOnlyAutoCompletedValues=completer.only_these,
            autoCompleteValueWithLabels=completer.has_labels,
            autoCompletionDependsOnParameters=list(completer.depends_on),
        )
    return described


def _object_parameter(name: str, parameter: ObjectParameter) -> ParameterSchema:
    described = ParameterSchema(
        title=_title(name),
        description=parameter.description,
        type="object",
        parameterType="objectParameter",
        value=None,
        advanced=False,
        visibleInDialog=parameter.plugin is not None,
    )
    if parameter.plugin:
        inner = _properties(parameter.plugin)
        described["pluginId"] = parameter.plugin.id
        described["properties"], described["required"] = inner["properties"], inner["required"]
    return described


def _title(parameter_id: str) -> str:
    words = re.findall(r"[A-Z]{2,}(?![a-z])|[A-Z]?[a-z]+|[A-Z]|\d+", parameter_id)
    text = " ".join(word.upper() if word.isupper() or word.lower() in _ACRONYMS else word.lower() for word in words)
    return text[:1].upper() + text[1:]
