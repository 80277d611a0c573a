"""The clusters of a linking task, their corrections and their golden records."""

from typing import Annotated, TypedDict

from pydantic import Field

from sericin.kg.formats.json.documents import Wire, WireParameters
from sericin.kg.model.errors import InvalidInputError, NotFoundError, did_you_mean
from sericin.kg.model.tasks import CustomTask, LinkingTask
from sericin.kg.tasks.golden.task import CONSOLIDATE
from sericin.kg.tasks.task import TASKS
from sericin.kg.workflow.review import clusters
from sericin.kg.workspace.review.consolidation import consolidating_tasks, consolidation_of
from sericin.server.calls import Call, Routes
from sericin.server.operations import Count
from sericin.server.routes.linking import LINKING
from sericin.server.routes.linking_review import Limit, Offset, ask

routes = Routes()
CLUSTERS = f"{LINKING}/clusters"


class RecordsToSplit(Wire):
    records: list[str] = Field(min_length=1)


class ClustersToMerge(Wire):
    clusters: list[str] = Field(min_length=2, max_length=1_000)


class ConsolidationToSet(Wire):
    output: str = ""
    parameters: WireParameters = Field(default_factory=dict)


class ConsolidationSettings(TypedDict):
    task: str
    workflow: str
    output: str | None
    parameters: dict[str, str]


def _merging(call: Call) -> CustomTask | None:
    found = consolidation_of(call.project, call["task"])
    return found.task if found else None


@routes.on("GET", CLUSTERS)
def list_clusters(
    call: Call,
    *,
    order: clusters.Order = "largest",
    min_size: Annotated[Count, "Only clusters with at least this many records."] = 2,
    record: Annotated[tuple[str, ...], "Only the cluster of this record, or with this IRI."] = (),
    offset: Offset = 0,
    limit: Limit = 100,
) -> clusters.ClusterList:
    """Lists the clusters that the task's rule and labels give now, the largest or the weakest first."""
    return ask(call, clusters.list_clusters, _merging(call), order, min_size, record, slice(offset, offset + limit))


@routes.on("GET", f"{CLUSTERS}/{{cluster}}")
def get_cluster(call: Call) -> clusters.Cluster:
    """Gives a cluster's records and links, and its golden record with the origin of each value."""
    cluster, written = ask(call, clusters.one_cluster, _merging(call), call["cluster"])
    if written and (last := cluster["consolidated"]):
        runs = (each for each in call.workspace.records.summaries(call["project"]) if last["task"] in each.step_ids)
        last["runId"] = next((each.id for each in runs if each.started <= written <= (each.ended or written)), None)
    return cluster


@routes.on("POST", f"{CLUSTERS}/{{cluster}}/split")
def split_cluster(call: Call, body: RecordsToSplit) -> clusters.ClusterList:
    """Parts some records from the rest of their cluster for good, and gives the clusters that result."""
    return _corrected(call, ask(call, clusters.split, _merging(call), call["cluster"], body.records))


@routes.on("POST", f"{CLUSTERS}/merge")
def merge_clusters(call: Call, body: ClustersToMerge) -> clusters.ClusterList:
    """Joins clusters for good, each named by its id, its IRI or a record, and gives the result."""
    return _corrected(call, ask(call, clusters.merge, _merging(call), body.clusters))


def _corrected(call: Call, correction: clusters.Correction) -> clusters.ClusterList:
    call.workspace.labels.set(call["project"], call["task"], correction.labels, correction.rule)
    return ask(call, clusters.list_clusters, _merging(call), "largest", 1, correction.records, slice(None))


@routes.on("GET", f"{LINKING}/consolidation")
def get_consolidation(call: Call) -> ConsolidationSettings:
    """Gives the survivorship rules, and the workflow that writes the golden records."""
    if not (found := consolidation_of(call.project, call.task_of(LinkingTask).id)):
        raise NotFoundError(f"No workflow consolidates the task '{call['task']}'. PUT an 'output' here to make one.")
    defaults = {each.id: each.default_text for each in TASKS[CONSOLIDATE].parameters}
    return {
        "task": found.task.id,
        "workflow": found.workflow.id,
        "output": found.output.task_id if found.output else None,
        "parameters": {**defaults, **found.task.parameters},
    }


@routes.on("PUT", f"{LINKING}/consolidation")
def put_consolidation(call: Call, body: ConsolidationToSet) -> ConsolidationSettings:
    """Sets the parameters of the task `Consolidate` and its output. The first call makes the task and its workflow."""
    known = [each.id for each in TASKS[CONSOLIDATE].parameters]
    if unknown := sorted(body.parameters.keys() - known):
        raise InvalidInputError(f"There is no parameter '{unknown[0]}'." + did_you_mean(unknown[0], known))
    with call.workspace.projects.locked(call["project"]):
        tasks = consolidating_tasks(call.project, call["task"], body.parameters, body.output)
        call.workspace.tasks.save_all(call["project"], tasks)
    return get_consolidation(call)
