"""A project's variables."""

from typing import Annotated, Literal, NotRequired, TypedDict

from sericin.kg.formats.json.documents import Wire
from sericin.kg.model.errors import NotFoundError
from sericin.kg.model.project import Variable
from sericin.server.calls import Call, Routes

routes = Routes()
VARIABLES = "/api/core/variableTemplate/variables"
ProjectId = Annotated[str, "The project's id."]


class WireVariable(Wire):
    value: str = ""
    template: str = ""
    description: str = ""
    is_sensitive: bool = False


class ShownVariable(TypedDict):
    name: str
    value: str
    template: NotRequired[str]  # cmem-client refuses null
    description: NotRequired[str]
    isSensitive: bool
    scope: Literal["project"]


class Variables(TypedDict):
    variables: list[ShownVariable]


def _variables(call: Call, project_id: str) -> dict[str, ShownVariable]:
    return {each.name: _shown(each) for each in call.workspace.projects.get(project_id).variables}


def _shown(variable: Variable) -> ShownVariable:
    shown = ShownVariable(name=variable.name, value=variable.value, isSensitive=variable.sensitive, scope="project")
    if variable.template is not None:
        shown["template"] = variable.template
    if variable.description is not None:
        shown["description"] = variable.description
    return shown


@routes.on("GET", VARIABLES)
def list_variables(call: Call, *, project: ProjectId) -> Variables:
    """Lists a project's variables, in their order."""
    return Variables(variables=list(_variables(call, project).values()))


@routes.on("GET", f"{VARIABLES}/{{name}}")
def get_variable(call: Call, *, project: ProjectId) -> ShownVariable:
    """Gives a variable. The value of a sensitive one is masked."""
    if call["name"] not in (variables := _variables(call, project)):
        raise NotFoundError(f"The project has no variable '{call['name']}'.")
    return variables[call["name"]]


@routes.on("PUT", f"{VARIABLES}/{{name}}")
def put_variable(call: Call, body: WireVariable, *, project: ProjectId) -> None:
    """Creates or replaces a variable, and fills in every template again."""
    variable = Variable(
        name=call["name"],
        value=body.value,
        template=body.template or None,
        description=body.description or None,
        sensitive=body.is_sensitive,
    )
    call.workspace.tasks.set_variable(project, call["name"], variable)


@routes.on("DELETE", f"{VARIABLES}/{{name}}")
def delete_variable(call: Call, *, project: ProjectId) -> None:
    """Removes a variable, unless a template needs it."""
    call.workspace.tasks.set_variable(project, call["name"], None)
