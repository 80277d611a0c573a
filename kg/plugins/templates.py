"""Jinja templates, and the project variables that they may use. Jinja loads with the first template."""

import os
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from sericin.kg.model.errors import InvalidInputError, located
from sericin.kg.model.project import Project

if TYPE_CHECKING:
    from sericin.kg.plugins.sandbox import Template

_GLOBAL = "SERICIN_VARIABLE_"


@lru_cache(maxsize=256)
def compiled(template: str) -> Template:
    from sericin.kg.plugins.sandbox import Template

    return Template(template)


def render(template: str, variables: Mapping[str, str | Sequence[str] | Mapping[str, str]]) -> str:
    """A variable is a text, the values of an input, or a scope such as `project`."""
    from sericin.kg.plugins.sandbox import Scope, Values

    converted: dict[str, object] = {}
    for name, value in variables.items():
        if isinstance(value, str):
            converted[name] = value
        elif isinstance(value, Mapping):
            converted[name] = Scope(name, value)
        else:
            converted[name] = value[0] if len(value) == 1 else Values(value)
    return compiled(template).render(converted)


def project_variables(project: Project) -> dict[str, str]:
    """The value of each variable. A variable's template may use those before it."""
    values: dict[str, str] = {}
    for variable in project.variables:
        with located(f"Variable '{variable.name}'"):
            values[variable.name] = _filled(variable.template, values) if variable.template else variable.value
    return values


def public_variables(project: Project) -> dict[str, str]:
    """Those of `project_variables` that are not sensitive, nor made from one that is."""
    values: dict[str, str] = {}
    for variable in project.variables:
        if not variable.sensitive:
            try:
                values[variable.name] = _filled(variable.template, values) if variable.template else variable.value
            except InvalidInputError:
                continue
    return values


def global_variables() -> dict[str, str]:
    """Those of the environment whose names start with SERICIN_VARIABLE_, without that start."""
    return {name.removeprefix(_GLOBAL): value for name, value in os.environ.items() if name.startswith(_GLOBAL)}


def evaluate(template: str, project: Project, execution: Mapping[str, str] | None = None) -> str:
    """The value of a parameter's template, such as `{{project.folder}}/people.csv`."""
    return _filled(template, project_variables(project), execution)


def _filled(template: str, values: Mapping[str, str], execution: Mapping[str, str] | None = None) -> str:
    return render(template, {"project": values, "global": global_variables(), "execution": execution or {}})
