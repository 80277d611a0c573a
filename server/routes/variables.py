"""A project's variables."""

from typing import Annotated, Literal, TypedDict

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
    template: str | None
    description: str | None
    isSensitive: bool
    scope: Literal["project"]


class Variables(TypedDict):
    variables: list[ShownVariable]


def _variables(call: Call, project_id: str) -> dict[str, ShownVariable]:
    return {
        each.name: ShownVariable(
            name=each.name,
            value=each.value,
            template=each.template,
            description=each.description,
            isSensitive=each.sensitive,
            scope="project",
        )
        for each in call.workspace.projects.get(project_id).variables
    }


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
