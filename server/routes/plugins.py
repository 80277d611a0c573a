"""What plugins there are, which parameters they take, and which values these can have."""

import json
from itertools import islice
from typing import Annotated, NotRequired, TypedDict

from starlette.responses import Response

from sericin.kg.datasets.dataset import DATASETS
from sericin.kg.formats.json.documents import Wire
from sericin.kg.model.errors import NotFoundError, did_you_mean
from sericin.kg.plugins.parameters import FileName
from sericin.kg.workspace.completing import completer_of
from sericin.kg.workspace.plugin_kinds import kind_named, kinds, plugin_with_id, plugins_of
from sericin.server.calls import JSON, Call, Routes, matches_words
from sericin.server.operations import Count
from sericin.server.plugin_json import PluginOverview, PluginSchema, overview, schema

routes = Routes()
Documented = Annotated[bool, "Add each plugin's whole description, with its examples, in Markdown."]


class ParameterCompletion(Wire):
    plugin_id: str
    parameter_id: str
    project_id: str = ""
    depends_on_parameter_values: tuple[str, ...] = ()
    text_query: str = ""
    offset: Count = 0
    limit: Count = 10


class ParameterValue(TypedDict):
    value: str
    label: NotRequired[str]


@routes.on("GET", "/core/plugins")
def list_plugins(_: Call, *, add_markdown_documentation: Documented = False) -> dict[str, PluginSchema]:
    """Gives the schema of every plugin, by its id."""
    return {each.id: schema(kind, each, add_markdown_documentation) for kind, each in plugins_of(kinds())}


@routes.on("GET", "/core/plugins/{pluginType}")
def list_plugins_of_type(call: Call, *, add_markdown_documentation: Documented = False) -> dict[str, PluginSchema]:
    """Gives the schemas of the plugins of one type, such as Dataset or org.silkframework.rule.input.Transformer."""
    kind = kind_named(call["pluginType"])
    return {each.id: schema(kind, each, add_markdown_documentation) for each in kind.plugins}


@routes.on("GET", "/api/core/taskPlugins")
def list_task_plugins(
    _: Call,
    *,
    add_markdown_documentation: Documented = False,
    text_query: Annotated[str, "Words that a plugin's id, title or description must hold."] = "",
    category: Annotated[str, "Only the plugins of this category."] = "",
) -> dict[str, PluginOverview]:
    """Lists the plugins of which tasks can be made."""
    return {
        each.id: overview(kind, each, add_markdown_documentation)
        for kind, each in plugins_of(kind for kind in kinds() if kind.is_task)
        if category.casefold() in ("", each.category.casefold())
        and matches_words(f"{each.id} {each.label} {each.description}", text_query)
    }


@routes.on("GET", "/api/core/plugins/{pluginId}")
def get_plugin(
    call: Call, *, add_markdown_documentation: Documented = False, pretty: Annotated[bool, "Indent the JSON."] = False
) -> PluginSchema | Response:
    """Gives a plugin's description and the schema of its parameters."""
    described = schema(*plugin_with_id(call["pluginId"]), add_markdown_documentation)
    return Response(json.dumps(described, indent=2), media_type=JSON) if pretty else described


@routes.on("GET", "/api/core/datasets/resourceBased")
def list_file_dataset_types(_: Call) -> list[str]:
    """Lists the types of dataset that keep their data in a file of the project."""
    return [each.id for each in DATASETS if any(parameter.annotation is FileName for parameter in each.parameters)]


@routes.on("POST", "/api/workspace/pluginParameterAutoCompletion")
def complete_parameter(call: Call, body: ParameterCompletion) -> list[ParameterValue]:
    """Offers values for a parameter whose schema has `autoCompletion`. A limit of 0 gives all."""
    _, plugin = plugin_with_id(body.plugin_id)
    # A collector's protocol adds parameters.
    chosen = dict(zip(["protocol"], body.depends_on_parameter_values, strict=False))
    parameters = {each.id: each for each in plugin.parameters_for(chosen)}
    if body.parameter_id not in parameters:
        hint = did_you_mean(body.parameter_id, parameters)
        raise NotFoundError(f"The plugin '{plugin.id}' has no parameter '{body.parameter_id}'.{hint}")
    if (completer := completer_of(plugin, parameters[body.parameter_id])) is None:
        raise NotFoundError(f"The parameter '{body.parameter_id}' of '{plugin.id}' has no values to offer.")
    options = completer.options(call.workspace, body.project_id, body.depends_on_parameter_values)
    fitting = (each for each in options if matches_words(f"{each.value} {each.label or ''}", body.text_query))
    return [
        ParameterValue(value=value, label=label) if label else ParameterValue(value=value)
        for value, label in islice(fitting, body.offset, body.offset + body.limit if body.limit else None)
    ]
