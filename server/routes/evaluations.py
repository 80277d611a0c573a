"""The links of a trial run."""

from typing import TypedDict

from starlette.responses import Response

from sericin.kg.formats.reports import xml_of
from sericin.kg.model.errors import NotFoundError
from sericin.kg.workflow.evaluating import Evaluation
from sericin.kg.workspace.activities.declared.evaluating import EVALUATE_LINKING
from sericin.server import trial_json
from sericin.server.calls import XML, Call, Routes, xml_response
from sericin.server.routes.tasks import TASK

routes = Routes()


class EvaluatedLinks(TypedDict):
    links: list[trial_json.EvaluatedLink]
    complete: bool
    warnings: list[str]


@routes.on("GET", f"{TASK}/activities/{EVALUATE_LINKING}/value", gives={XML: str})
def get_evaluated_links(call: Call) -> EvaluatedLinks | Response:
    """Gives the links that EvaluateLinking found, as XML unless JSON is asked for."""
    status = call.workspace.activities.get(call["project"], call["task"], EVALUATE_LINKING).status
    if not isinstance(found := status.value, Evaluation):
        raise NotFoundError(f"The activity has no value. Its status is: {status.message}")
    document = EvaluatedLinks(links=trial_json.links(found.links), complete=found.is_complete, warnings=found.warnings)
    return xml_response(xml_of("Evaluation", document)) if call.wants_xml(by_default=True) else document
