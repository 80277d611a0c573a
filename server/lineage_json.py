"""What a scenario runs, reads and creates, in the words of the job API."""

from collections.abc import Iterable, Sequence
from typing import NotRequired, TypedDict

from sericin.kg.datasets.rdf.graphs import graph_of
from sericin.kg.model.errors import located
from sericin.kg.model.project import Project
from sericin.kg.model.runs import Flow
from sericin.kg.model.tasks import CustomTask, DatasetTask, LinkingTask, kind_of
from sericin.kg.model.workflows import WorkflowTask
from sericin.kg.tasks.golden.task import CONSOLIDATE
from sericin.kg.workflow.lineage import flows_of


class LineageTable(TypedDict):
    sourceName: str
    tableName: str


class Specification(TypedDict):
    specificationName: str
    specificationType: str
    taskId: str
    tablesRead: list[LineageTable]
    tablesCreated: list[LineageTable]
    matchTableName: NotRequired[str | None]
    consolidatedTableName: NotRequired[str | None]


class Lineage(TypedDict):
    specifications: list[Specification]
    tablesCreated: list[LineageTable]
    tablesRead: list[LineageTable]


def lineage_json(project: Project, scenario: WorkflowTask) -> Lineage:
    with located(f"Scenario '{scenario.id}'"):
        flows = flows_of(project, scenario.id)
    return {
        "specifications": [_specification(project, flow, flows) for flow in flows],
        "tablesCreated": _tables(project, (each for flow in flows for each in flow.target_ids)),
        "tablesRead": _tables(project, (each for flow in flows for each in flow.upstream_ids)),
    }


def _specification(project: Project, flow: Flow, flows: Sequence[Flow]) -> Specification:
    task = project.tasks[flow.task_id]
    document: Specification = {
        "specificationName": task.metadata.label or task.id,
        "specificationType": kind_of(task).capitalize(),
        "taskId": task.id,
        "tablesRead": _tables(project, flow.upstream_ids),
        "tablesCreated": _tables(project, flow.target_ids),
    }
    match task:
        case DatasetTask():
            document["specificationType"] = "Copy"
        case CustomTask():
            document["specificationType"] = task.type
        case LinkingTask():
            has_one_source = len(flow.input_ids) == 1 and task.source.type_uri == task.target.type_uri
            document["specificationType"] = "MatchOneSource" if has_one_source else "MatchTwoSources"
            merged = _consolidated(project, flow, flows)
            document["matchTableName"] = _first_table(project, (each for each in flow.target_ids if each not in merged))
            document["consolidatedTableName"] = _first_table(project, merged)
    return document


def _consolidated(project: Project, linking: Flow, flows: Sequence[Flow]) -> Sequence[str]:
    """What the custom tasks write that take the links, from the linking task itself or from where it put them."""
    links = {linking.task_id, *linking.target_ids}
    later = flows[flows.index(linking) + 1 :]
    merging = (flow for flow in later if isinstance(project.tasks[flow.task_id], CustomTask))
    taking = [flow for flow in merging if links.intersection(flow.input_ids)]
    golden = [flow for flow in taking if getattr(project.tasks[flow.task_id], "type", "") == CONSOLIDATE]
    return [each for flow in golden or taking for each in flow.target_ids]


def _tables(project: Project, task_ids: Iterable[str]) -> list[LineageTable]:
    datasets = (task for task in map(project.tasks.get, dict.fromkeys(task_ids)) if isinstance(task, DatasetTask))
    return [{"sourceName": each.id, "tableName": _table_name(each, project)} for each in datasets]


def _first_table(project: Project, task_ids: Iterable[str]) -> str | None:
    return next((each["tableName"] for each in _tables(project, task_ids)), None)


def _table_name(task: DatasetTask, project: Project) -> str:
    names = map(task.parameters.get, ("table", "file", "graph"))
    return graph_of(task, project) or next(filter(None, names), task.id)
