"""A project's variables."""

from sericin.kg.formats.json.documents import Wire, validated
from sericin.kg.model.errors import NotFoundError
from sericin.kg.model.project import Variable
from sericin.server.calls import Call, Routes

routes = Routes()
VARIABLES = "/api/core/variableTemplate/variables"


class WireVariable(Wire):
    value: str = ""
    template: str = ""
    description: str = ""
    is_sensitive: bool = False


def _variables(call: Call) -> dict[str, object]:
    return {
        each.name: {"name": each.name, "value": each.value, "template": each.template}
        | {"description": each.description, "isSensitive": each.sensitive, "scope": "project"}
        for each in call.workspace.projects.get(call.text("project")).variables
    }


@routes.on("GET", VARIABLES)
def list_variables(call: Call) -> object:
    return {"variables": list(_variables(call).values())}


@routes.on("GET", f"{VARIABLES}/{{name}}")
def get_variable(call: Call) -> object:
    if call["name"] not in (variables := _variables(call)):
        raise NotFoundError(f"The project has no variable '{call['name']}'.")
    return variables[call["name"]]


@routes.on("PUT", f"{VARIABLES}/{{name}}")
def put_variable(call: Call) -> None:
    given = validated(WireVariable, call.json_object())
    variable = Variable(
        name=call["name"],
        value=given.value,
        template=given.template or None,
        description=given.description or None,
        sensitive=given.is_sensitive,
    )
    call.workspace.tasks.set_variable(call.text("project"), call["name"], variable)


@routes.on("DELETE", f"{VARIABLES}/{{name}}")
def delete_variable(call: Call) -> None:
    call.workspace.tasks.set_variable(call.text("project"), call["name"], None)
