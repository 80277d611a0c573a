"""A task's parameters in one run: templates filled in, values overridden, and all of it fit to be shown."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any
from urllib.parse import unquote_plus

from sericin.kg.datasets.dataset import DATASETS
from sericin.kg.datasets.sql.urls import ServerAddress, parse_url
from sericin.kg.guards.credential_patterns import MASK, Span, in_parameter, is_address_name, is_secret_name, masked
from sericin.kg.model.errors import ForbiddenError, InvalidInputError, located
from sericin.kg.model.project import Project
from sericin.kg.model.tasks import CustomTask, DatasetTask, LinkingTask, Selection, Task, TransformTask, UnloadedTask
from sericin.kg.plugins.context import PluginContext
from sericin.kg.plugins.parameters import Parameter, Password
from sericin.kg.plugins.templates import compiled, evaluate, public_variables
from sericin.kg.tasks.task import TASKS
from sericin.kg.workflow.censoring import censor_of

_PARAMETER_IRI = re.compile(r"(?:.*/)?param_[^/]*?_([^/_]+)")
_HOST = re.compile(r"([\w+.:-]*://)?(?:[^/?#]*@)?([^/?#]*)")


def waits_for_run(task: Task) -> bool:
    """Whether a template needs execution variables."""
    return not isinstance(task, UnloadedTask) and any(map(_needs_execution, task.templates.values()))


def _needs_execution(template: str) -> bool:
    return "execution" in template and "execution" in compiled(template).names


def with_templates_filled[T: Task](task: T, project: Project, execution: Mapping[str, str] | None = None) -> T:
    """Outside a run, a parameter whose template lacks an execution variable keeps its value."""
    if isinstance(task, UnloadedTask):
        return task
    values = {}
    for name, template in task.templates.items():
        try:
            with located(f"The template of '{name}'"):
                values[name] = evaluate(template, project, execution or {})
        except InvalidInputError:
            if execution is not None or not _needs_execution(template):
                raise
    return _with_values(task, values, project) if values else task


def with_execution_variables(context: PluginContext, task_id: str) -> Project:
    """For the run of a single task. In a workflow, each node's templates wait until its turn."""
    project = context.project
    for each in filter(waits_for_run, map(project.task, (task_id, *project.referenced(task_id)))):
        with located(f"Task '{each.id}'"):
            project = project.with_task(with_templates_filled(each, project, context.execution_variables))
    return project


def _with_values[T: Task](task: T, values: Mapping[str, str], project: Project) -> T:
    if isinstance(task, DatasetTask | CustomTask):
        return replace(task, parameters={**task.parameters, **values})
    from sericin.kg.formats.json import merge_task  # imports pydantic

    parameters: dict[str, Any] = {}
    for name, value in values.items():
        outer, dot, inner = name.partition(".")
        parameters[outer] = parameters.get(outer, {}) | {inner: value} if dot else value
    merged = merge_task(task, {"data": {"parameters": parameters}}, project.prefixes)
    assert isinstance(merged, type(task))
    return merged


def declared_parameters(task: DatasetTask | CustomTask) -> tuple[Parameter, ...]:
    plugin = DATASETS[task.type] if isinstance(task, DatasetTask) else TASKS[task.type]
    return plugin.parameters_for(task.parameters)


def parameter_values(task: Task) -> dict[str, str]:
    """All that a config port can override, with defaults. Inputs and outputs are the edges' to decide."""

    def of_selection(name: str, selection: Selection) -> dict[str, str]:
        return {f"{name}-typeUri": selection.type_uri, f"{name}-restriction": selection.restriction}

    match task:
        case DatasetTask() | CustomTask():
            values = {each.id: task.parameters.get(each.id, each.default_text) for each in declared_parameters(task)}
            return values | ({"uriProperty": task.uri_property or ""} if isinstance(task, DatasetTask) else {})
        case TransformTask():
            aborts = str(task.abort_on_errors).lower()
            settings = {"abortIfErrorsOccur": aborts, "targetVocabularies": task.target_vocabularies}
            return of_selection("selection", task.selection) | settings
        case LinkingTask():
            limits = {"linkLimit": task.link_limit, "matchingExecutionTimeout": task.timeout_seconds}
            texts = {name: "" if limit is None else str(limit) for name, limit in limits.items()}
            return of_selection("source", task.source) | of_selection("target", task.target) | texts
    return {}


def parameter_named(property_name: str, parameters: Mapping[str, str]) -> str | None:
    """A property gives a parameter's name, or the IRI that DataIntegration has for it."""
    name = unquote_plus(property_name).strip()
    name = match[1] if (match := _PARAMETER_IRI.fullmatch(name)) else name
    return next((each for each in (name, name.replace(".", "-")) if each in parameters), None)


def overridden[T: Task](task: T, values: Mapping[str, str], context: PluginContext) -> T:
    """The task with other values for some of its `parameter_values`, which then win over templates too."""
    if isinstance(task, UnloadedTask) or not values:
        return task
    changes: dict[str, Any] = {}
    if isinstance(task, DatasetTask | CustomTask):
        _check_address(task, values, context)
        values = dict(values)
        if task.type == "Jdbc" and values.get("sourceQuery", "").strip():
            values.setdefault("queryStrategy", "query")  # or a stored table would win
        if isinstance(task, DatasetTask) and "uriProperty" in values:
            changes["uri_property"] = values.pop("uriProperty") or None
    else:
        values = {name.replace("-", "."): value for name, value in values.items()}
    changes["templates"] = {name: template for name, template in task.templates.items() if name not in values}
    return _with_values(replace(task, **changes), values, context.project)


def _check_address(task: DatasetTask | CustomTask, values: Mapping[str, str], context: PluginContext) -> None:
    """A stored credential is for its task's host, so data must not send it to another."""
    stored = parameter_values(task)
    shown = shown_parameters(task, context)
    if kept := [name for name, value in stored.items() if shown[name] != value and name not in values]:
        for name, value in values.items():
            if is_address_name(name) and _host(value) != _host(stored.get(name, "")):
                raise ForbiddenError(
                    f"The new '{name}' leads to another host, which must not get the stored credential in "
                    f"'{kept[0]}'. Set '{kept[0]}' as well, or use a task of its own for that host."
                )


def _host(address: str) -> object:
    """With the scheme, since plain HTTP would show the credential to the whole way there."""
    with suppress(InvalidInputError):
        if isinstance(database := parse_url(address), ServerAddress):  # an option of its URL may name the host
            return database.host.casefold(), database.port
    match = _HOST.match(address.strip().casefold())
    return match.groups() if match else address


def shown_parameters(task: Task, context: PluginContext) -> dict[str, str]:
    """`parameter_values` without credentials, be they stored, made by a template or sent to a config port."""
    secrets = secret_values(context)
    censor = censor_of([*secrets, *credentials_of(task)], {})
    stored = context.masked_project.tasks.get(task.id)
    public = parameter_values(stored) if stored else {}
    shown = {}
    for name, value, spans in _with_credential_spans(task):
        shown[name] = masked(value, spans)
        # To mask a secret in a text that anybody can read would give it away, and spoil the text.
        if value != public.get(name):
            shown[name] = MASK if value in secrets else censor(shown[name])
    for name, template in {} if isinstance(task, UnloadedTask) else task.templates.items():
        # A filter may have changed a secret beyond recognition.
        if secrets and shown.get(name := name.replace(".", "-")) and _uses_secret(template, context):
            shown[name] = MASK
    return shown


def credentials_of(task: Task) -> list[str]:
    return [value[span.start : span.end] for _, value, spans in _with_credential_spans(task) for span in spans]


def _with_credential_spans(task: Task) -> Iterator[tuple[str, str, list[Span]]]:
    declared = declared_parameters(task) if isinstance(task, DatasetTask | CustomTask) else ()
    passwords = {each.id for each in declared if each.annotation is Password}
    for name, value in parameter_values(task).items():
        yield name, value, in_parameter(name, value, secret=name in passwords)


def secret_values(context: PluginContext) -> list[str]:
    """Of the variables."""
    public = public_variables(context.project)
    values = [each.value for each in context.project.variables if each.name not in public]
    values += (value for name, value in context.execution_variables.items() if is_secret_name(name))
    return list(filter(None, values))


def _uses_secret(template: str, context: PluginContext) -> bool:
    variables = tuple(each for each in context.project.variables if each.name in public_variables(context.project))
    execution = {name: value for name, value in context.execution_variables.items() if not is_secret_name(name)}
    try:
        public = evaluate(template, replace(context.project, variables=variables), execution)
        return public != evaluate(template, context.project, context.execution_variables)
    except InvalidInputError:
        return True


def check_credentials(task: Task) -> None:
    """An export has no credentials. Say so, rather than let a database refuse the mask."""
    if isinstance(task, DatasetTask | CustomTask):
        for name, value in task.parameters.items():
            is_text = isinstance(task, CustomTask) and not in_parameter(name, value, secret=False)  # a row of stars
            if MASK in value and not is_text:
                kind = "Dataset" if isinstance(task, DatasetTask) else "Task"
                raise InvalidInputError(f"{kind} '{task.id}': the credential in '{name}' has to be entered again.")
