"""From a triple of an output back to its run, rule and source."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from pyoxigraph import NamedNode, Store, Triple

from sericin.kg.model.errors import NotFoundError, SericinError
from sericin.kg.model.runs import Flow, RunRecord, Version
from sericin.kg.model.tasks import TransformTask
from sericin.kg.store.graphs import GraphStore
from sericin.kg.store.snapshots import is_system_graph
from sericin.kg.workflow.lineage import flows_of
from sericin.kg.workflow.tracing import SourceRow, rows_giving
from sericin.kg.workspace.absorption.mappings import mappings_into
from sericin.kg.workspace.projects import Projects
from sericin.kg.workspace.runner import Runner
from sericin.kg.workspace.runs.records import RunRecords
from sericin.kg.workspace.runs.staleness import Staleness
from sericin.kg.workspace.runs.versions import Versions


@dataclass(frozen=True, slots=True, kw_only=True)
class Origin:
    graph: str
    project_id: str
    record: RunRecord | None  # pushed records have no run
    flow: Flow
    rule_id: str
    rows: list[SourceRow] | None = None  # those that give the triple, if the source could be mapped again

    @property
    def sources(self) -> list[Version]:
        if self.record is None:
            return [Version(medium="posted", task_id=each) for each in self.flow.input_ids]
        return [each for each in self.record.inputs if each.medium != "task" and each.task_id in self.flow.upstream_ids]


class Origins:
    def __init__(
        self, store: GraphStore, projects: Projects, records: RunRecords, versions: Versions, runner: Runner
    ) -> None:
        self._store, self._projects, self._records = store, projects, records
        self._versions, self._runner = versions, runner

    def of(self, triple: Triple, graph: str | None) -> list[Origin]:
        """Those that are confirmed, or else those that are not ruled out. A rule that is random rules itself out."""
        graphs = [each for each in self._store.database.read(partial(_graphs_with, triple)) if graph in (None, each)]
        if not graphs:
            raise NotFoundError(f"{f'The graph <{graph}> does not hold' if graph else 'No graph holds'} this triple.")
        origins = [
            self._with_rows(candidate, triple)
            for each in graphs
            for candidates in (self._of_mappings, self._of_runs)
            for candidate in candidates(each, triple.predicate.value)
        ]
        return [each for each in origins if each.rows] or [each for each in origins if each.rows is None] or origins

    def _of_mappings(self, graph: str, predicate: str) -> Iterator[Origin]:
        for project in self._projects.all():
            for flow in (flow for task in mappings_into(graph, project) for flow in flows_of(project, task.id)):
                for rule_id in (use.rule_id for use in flow.rules if use.property == predicate):
                    yield Origin(graph=graph, project_id=project.id, record=None, flow=flow, rule_id=rule_id)

    def _of_runs(self, graph: str, predicate: str) -> Iterator[Origin]:
        """Newest first. Of the runs that applied a rule to the same sources, the last stands for all."""
        seen = set()
        for project_id, record in self._records.that_wrote(graph):
            targets = {each.task_id for each in record.outputs if each.name == graph}
            for flow in (each for each in record.flows if targets.intersection(each.target_ids)):
                for rule_id in (use.rule_id for use in flow.rules if use.property == predicate):
                    origin = Origin(graph=graph, project_id=project_id, record=record, flow=flow, rule_id=rule_id)
                    sources = tuple(each.sha256 or each.revision for each in origin.sources)
                    if (key := (project_id, flow.task_id, rule_id, sources)) not in seen:
                        seen.add(key)
                        yield origin
            if any(each.cleared for each in record.outputs if each.name == graph):
                return

    def _with_rows(self, origin: Origin, triple: Triple) -> Origin:
        context, flow = self._projects.public_context(origin.project_id), origin.flow
        task = context.project.tasks.get(flow.task_id)
        if not (origin.record and isinstance(task, TransformTask)) or len(flow.input_ids) != 1:
            return origin
        if Staleness(context, self._records, self._versions).changes(task.id, origin.record):
            return origin
        task = replace(task, selection=replace(task.selection, input_id=flow.input_ids[0]))
        with suppress(SericinError):  # such as when the input is an operator, which only a workflow can run
            return replace(
                origin, rows=self._runner.ask(origin.project_id, rows_giving, task, origin.rule_id, f"{triple} .")
            )
        return origin


def _graphs_with(triple: Triple, store: Store) -> list[str]:
    graphs = (
        quad.graph_name for quad in store.quads_for_pattern(triple.subject, triple.predicate, triple.object, None)
    )
    return sorted(graph.value for graph in graphs if isinstance(graph, NamedNode) and not is_system_graph(graph))
