"""Runs a workflow up to the point where all that it wrote is staged. Nothing here changes a workspace.

A transform or a linking task with one reader does its work while that reader pulls. With more, it fills a file.
"""

import time
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from threading import Event

from sericin.kg.datasets.dataset import StagedFile, Staging, open_dataset
from sericin.kg.datasets.rdf.graphs import is_graph
from sericin.kg.frames.entities import Entities
from sericin.kg.frames.fingerprints import as_texts
from sericin.kg.frames.spool import Spool
from sericin.kg.model.errors import InvalidInputError, SericinError
from sericin.kg.model.reports import RunReport
from sericin.kg.model.tasks import CustomTask, DatasetTask, LinkingTask, Task, TransformTask, kind_of
from sericin.kg.plugins.context import PluginContext
from sericin.kg.semantics.reconciliation.transformer import reconciles
from sericin.kg.store.drafts import Draft
from sericin.kg.tasks.golden.reading import FoundLinks
from sericin.kg.tasks.products import Product, StagedRemoval, Stream
from sericin.kg.tasks.task import TASKS, Input, Run
from sericin.kg.transform.rejects import Rejects
from sericin.kg.transform.sources import compile_transform
from sericin.kg.workflow.censoring import censor_of, censored_report
from sericin.kg.workflow.execution import compile_linking, linked, transformed
from sericin.kg.workflow.flows import Mapped, OneAfterAnother, Rejected
from sericin.kg.workflow.journal import workflow_report
from sericin.kg.workflow.ordering import (
    Step,
    file_names,
    named_datasets,
    node_place,
    runs_alone,
    waiting_order,
)
from sericin.kg.workflow.outputs import Output
from sericin.kg.workflow.parameters import (
    check_credentials,
    credentials_of,
    overridden,
    secret_values,
    shown_parameters,
    waits_for_run,
    with_templates_filled,
)
from sericin.kg.workflow.pending import Pending, SeenDataset
from sericin.kg.workflow.reconfiguration import configured_values
from sericin.kg.workflow.records import Recorder
from sericin.kg.workflow.results import StagedRun
from sericin.kg.workflow.side_by_side import run_side_by_side
from sericin.kg.workflow.turns import overlap
from sericin.kg.workflow.wiring import Edge, Node, as_workflow, wired
from sericin.kg.workflow.writing import Writer

_LONGEST_STREAM = 20  # operators that pull one from the other; each holds threads, batches and stack frames


def execute_workflow(
    context: PluginContext, task_id: str, staging: Staging, tell: Callable[[object], None], outputs: Path | None
) -> StagedRun:
    """`tell` gets what a `Journal` notes. `outputs` is the folder of the store's saved outputs."""
    run = WorkflowRun(context, task_id, staging, tell, Draft(context.snapshot, staging.folder, outputs))
    return StagedRun(run.run(), run.pending.files, *run.pending.graphs.result(), run.pending.amended)


class WorkflowRun:
    def __init__(
        self, context: PluginContext, task_id: str, staging: Staging, tell: Callable[[object], None], graphs: Draft
    ) -> None:
        self._context, self._task_id, self._staging, self._tell = context, task_id, staging, tell
        wiring = wired(as_workflow(context.project, task_id), context.project)
        self._nodes = wiring.nodes
        self._waits = waiting_order(wiring, context.project)
        self._readers = Counter(edge for node in self._nodes.values() for edge in (*node.configs, *node.edges))
        self._followers = defaultdict[str, list[Node]](list)
        for node in self._nodes.values():
            for edge in node.edges:
                self._followers[edge.source].append(node)
        self._awaited = {each for node in self._nodes.values() for each in node.after}
        writes = (self._nodes[step.node] for step in self._waits if step.written is not None)
        self._written = Counter(node_place(each, context.project) for each in writes)
        self.pending = Pending(context, staging, graphs)
        self._secrets = set(secret_values(context))  # gains each node's credentials, also those from a config port
        self._recorder = Recorder(lambda report: tell(censored_report(report, self._censor())))
        self._writer = Writer(self.pending, self._recorder, staging)
        self._halt = Event()
        self._finished: list[Step] = []
        self._tasks: dict[str, Task] = {}  # by node, with the parameters of this run
        self._reports: dict[str, RunReport] = {}
        self._products: dict[Edge, Product | None] = {}
        self._custom_runs: dict[str, Run] = {}
        self._stream_lengths = Counter[str]()

    def run(self) -> RunReport:
        started = time.perf_counter()
        try:
            run_side_by_side(self._waits, self._step, self._halt)
            self._writer.shared.catch_up(self._staging)
        except SericinError as error:
            failure = self._recorder.failure or error
            raise type(failure)(self._censor()(str(failure))) from None
        for node_id, custom in self._custom_runs.items():
            self._reports[node_id].count, self._reports[node_id].unit = custom.count, custom.unit
        order = dict.fromkeys(step.node for step in self._waits)
        report = workflow_report(self._task_id, [self._reports[each] for each in order if each in self._reports])
        report.warnings, report.harvests = self._context.warnings, self._context.harvests
        report.fingerprints = as_texts(self._context.fingerprints)
        return censored_report(replace(report, seconds=time.perf_counter() - started), self._censor())

    def _censor(self) -> Callable[[str], str]:
        return censor_of(self._secrets.copy(), self._context.execution_variables.copy())

    def tasks(self) -> list[Task]:
        """Of the nodes that ran, with the parameters that they had."""
        return list(self._tasks.values())

    def _step(self, step: Step) -> None:
        node = self._nodes[step.node]
        if step.written is None:
            self._reports[node.id] = self._new_report(node)
        report = self._reports[node.id]
        context = replace(self._context, warnings=report.warnings, show_status=lambda text: self._say(node, text))
        self._say(node, "running")
        with self._recorder.working(report):
            if step.written is not None:
                self._write(node, node.edges[step.written], context, report)
            elif not node.is_replaced:
                self._start(node, context, report)
        self._finished.append(step)
        self._recorder.tell(report)

    def _new_report(self, node: Node) -> RunReport:
        def datasets(nodes: Iterable[Node]) -> list[str]:
            return list(dict.fromkeys(each.task.id for each in nodes if isinstance(each.task, DatasetTask)))

        task = node.task
        report = RunReport(task_id=task.id, node_id=node.id, kind=kind_of(task), unit="entities")
        report.plugin = task.type if isinstance(task, DatasetTask | CustomTask) else ""
        report.reads = datasets(self._nodes[edge.source] for edge in (*node.configs, *node.edges))
        report.writes = datasets(self._followers[node.id])
        return report

    def _say(self, node: Node, message: str) -> None:
        self._tell((len(self._finished) / len(self._waits), f"{node.task.metadata.label or node.id}: {message}"))

    def _start(self, node: Node, context: PluginContext, report: RunReport) -> None:
        configs = ((edge.source, self._entities(edge, context)) for edge in node.configs)
        values = configured_values(node.task, configs, context) if node.configs else {}
        task = overridden(node.task, values, context)
        if waits_for_run(task):
            task = with_templates_filled(task, context.project, context.execution_variables)
        check_credentials(task)
        self._secrets.update(credentials_of(task))
        self._tasks[node.id] = task
        report.parameters, report.overridden = shown_parameters(task, context), list(values)
        context = replace(context, project=context.project.with_task(task), task_id=task.id)
        if not isinstance(task, DatasetTask):
            self._stream_lengths[node.id] = 1 + max((self._stream_lengths[e.source] for e in node.edges), default=0)
        match task:
            case DatasetTask():
                open_dataset(task, context)  # checks the new parameters
            case TransformTask():
                self._transform(node, task, context, report)
            case LinkingTask():
                self._link(node, task, context, report)
            case CustomTask():
                self._custom(node, task, context, report)

    def _product(self, edge: Edge, context: PluginContext) -> Product | None:
        task = self._tasks[edge.source]
        if not isinstance(task, DatasetTask):
            return self._products.get(edge)
        self._writer.shared.catch_up(self._staging, [task.parameters.get("file", "")])
        counted = None if self._nodes[edge.source].edges else self._reports[edge.source]
        return SeenDataset(context, task, self.pending, counted)

    def _entities(self, edge: Edge, context: PluginContext) -> Product:
        if (product := self._product(edge, context)) is None:
            raise InvalidInputError(f"Its input '{edge.source}' gives no entities.")
        return product

    def _flow[T](self, node: Node, report: RunReport, batches: Callable[[], Iterator[T]]) -> Callable[[], Iterable[T]]:
        """Lazy if one reader is all that waits for the node."""
        readers = self._readers[Edge(node.id)]
        must_run = node.id in self._awaited or self._readers[Edge(node.id, errors=True)] or runs_alone(node.task)

        def pulled() -> Iterator[T]:
            return self._recorder.pulled(report, batches())

        if readers == 1 and not must_run and self._stream_lengths[node.id] < _LONGEST_STREAM:
            return pulled
        self._stream_lengths[node.id] = 0
        if not readers:
            deque(pulled(), maxlen=0)
            return tuple
        return Spool(self._staging.new_file(), pulled()).__iter__

    def _operator_context(self, node: Node, task: Task, context: PluginContext) -> PluginContext:
        """Operators can ask for their input's parameters, and look values up in files."""
        project, public = context.project, context.masked_project
        for source in (self._tasks[edge.source] for edge in node.edges):
            project = project.with_task(source)
            if isinstance(source, DatasetTask):
                shown = shown_parameters(source, context)
                parameters = {name: shown[name] for name in source.parameters if name in shown}
                public = public.with_task(replace(source, parameters=parameters, templates={}))
        self._writer.shared.catch_up(self._staging, file_names(task))
        context = self.pending.with_files(replace(context, project=project.with_task(task), masked_project=public))
        return self.pending.with_graphs(context) if reconciles(task) else context

    def _transform(self, node: Node, task: TransformTask, context: PluginContext, report: RunReport) -> None:
        task = replace(task, selection=replace(task.selection, input_id=self._tasks[node.edges[0].source].id))
        source = OneAfterAnother([self._entities(edge, context) for edge in node.edges])
        context = self._operator_context(node, task, context)
        plan = compile_transform(task, context)
        errors = Edge(node.id, errors=True)
        rejects = Rejects(plan, "error", self._staging.new_file()) if self._readers[errors] else None

        def entities() -> Iterator[Entities]:
            outputs = self._outputs_after(node, context)
            return transformed(
                task, plan, source, context, report, lambda news: self._say(node, news[1]), outputs, rejects
            )

        self._products[Edge(node.id)] = Mapped(context, plan.schema, self._flow(node, report, entities), self._staging)
        if rejects:
            self._products[errors] = Rejected(context, rejects.schema, rejects.batches)

    def _outputs_after(self, node: Node, context: PluginContext) -> Iterator[Output]:
        """The datasets in which a node's entities end up, as they were before the run."""
        found = [node]
        for known in found:
            for each in self._followers[known.id]:
                task = self._tasks.get(each.id, each.task)
                if Edge(known.id) not in each.edges or each in found:
                    continue
                if not isinstance(task, DatasetTask):
                    found.append(each)
                elif not waits_for_run(task):
                    yield Output(task, open_dataset(task, context), self._context)

    def _link(self, node: Node, task: LinkingTask, context: PluginContext, report: RunReport) -> None:
        ids = [self._tasks[edge.source].id for edge in node.edges]
        task = replace(task, source=replace(task.source, input_id=ids[0]), target=replace(task.target, input_id=ids[1]))
        source, target = (self._entities(edge, context) for edge in node.edges)
        context = self._operator_context(node, task, context)
        rule = compile_linking(task, context)
        report.unit = "links"
        links = partial(linked, task, rule, source, target, context, report, lambda news: self._say(node, news[1]))
        self._products[Edge(node.id)] = FoundLinks(context, task, (source, target), self._flow(node, report, links))

    def _custom(self, node: Node, task: CustomTask, context: PluginContext, report: RunReport) -> None:
        named = named_datasets(task, context.project)
        names = None if runs_alone(task) else [*file_names(task), *(each.parameters.get("file", "") for each in named)]
        self._writer.shared.catch_up(self._staging, names)
        inputs = [self._input(edge, context) if edge else None for edge in node.inputs]
        context = self.pending.with_files(context)
        names_graph = any(map(is_graph, named)) or {*self.pending.graphs.graphs()} & {*task.parameters.values()}
        if names_graph or TASKS[task.type].build(task.parameters, context).reads_store:
            context = self.pending.with_graphs(context)
        follower = next(iter(self._followers[node.id]), None)
        run = self._custom_runs[node.id] = Run(
            staging=self._staging,
            inputs=inputs,
            output_parameters=shown_parameters(self._tasks.get(follower.id, follower.task), context)
            if follower
            else {},
            progress=lambda message: self._say(node, message),
            irreversible=lambda effect: self._recorder.irreversible(report, effect),
        )
        product = TASKS[task.type].build(task.parameters, context).run(run)
        self._writer.shared.forget(each.name for each in run.changes if isinstance(each, StagedFile | StagedRemoval))
        self.pending.add(run.changes, task.id)
        is_own = all(each.product is not product for each in run.connected)
        if is_own and type(product) is Stream:
            product = Stream(product.context, product.schema, self._flow(node, report, product.batches))
        elif is_own and product and not self._readers[Edge(node.id)]:
            deque(product.batches(), maxlen=0)  # for its count and its errors
        self._products[Edge(node.id)] = product
        report.count, report.unit = run.count, run.unit
        if run.stop:
            context.warn(f"The workflow ends here. {run.stop}")
            self._halt.set()

    def _input(self, edge: Edge, context: PluginContext) -> Input | None:
        product = self._product(edge, context)
        return Input(self._tasks[edge.source].id, product, self._reports[edge.source].parameters) if product else None

    def _write(self, node: Node, edge: Edge, context: PluginContext, report: RunReport) -> None:
        task, project = self._tasks[node.id], context.project
        assert isinstance(task, DatasetTask)
        place = node_place(node, project)
        is_shared = sum(writes for other, writes in self._written.items() if overlap(place, other)) > 1
        if product := self._product(edge, context):
            self._writer.write(product, task, context, report, self._tasks[edge.source].id, is_shared)
