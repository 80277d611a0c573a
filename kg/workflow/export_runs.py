"""A workflow of an export, run without a workspace. Its graphs start empty, and end up as files."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

from sericin.kg.datasets.dataset import Staging, open_dataset
from sericin.kg.datasets.rdf.file import RdfFile
from sericin.kg.datasets.rdf.graphs import graph_of, is_graph
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.names import identifier_characters, unused_identifier
from sericin.kg.model.reports import RunReport
from sericin.kg.model.tasks import DatasetTask
from sericin.kg.plugins.context import PluginContext
from sericin.kg.store.drafts import Draft
from sericin.kg.store.outputs import GraphWrite
from sericin.kg.tasks.rdf.triples import n_triples
from sericin.kg.workflow.parameters import waits_for_run
from sericin.kg.workflow.running import WorkflowRun
from sericin.kg.workflow.standalone import with_file_sinks
from sericin.kg.workflow.wiring import as_workflow


def run_exported_workflow(
    context: PluginContext, task_id: str, given: Mapping[str, Path], staging: Staging, tell: Callable[[object], None]
) -> tuple[RunReport, dict[str, Path]]:
    """`given` has RDF files with the stored content of graph datasets. A written graph becomes `DATASET.nt`."""
    project = with_file_sinks(context.project, as_workflow(context.project, task_id))
    context = replace(context, project=project)
    stored = Draft(None, staging.folder)
    graph: str | None
    for dataset_id, file in given.items():
        graph = graph_of(project.task_of(DatasetTask, dataset_id), project) or f"urn:sericin:given:{dataset_id}"
        stored.write(GraphWrite(_as_triples(file, context, staging), graph, clear=False, writer=dataset_id))
    graphs = Draft(stored.snapshot(stored.version) if given else None, staging.folder)
    run = WorkflowRun(context, task_id, staging, tell, graphs)
    report = run.run()
    names: dict[str | None, str] = {}
    for task in run.tasks():
        if is_graph(task) and not waits_for_run(task):
            names.setdefault(graph := graph_of(task, project), task.id)
            if task.id not in given and graph not in graphs.graphs() and task.id in report.reads:
                context.warn(
                    f"Dataset '{task.id}' is a graph of a workspace, and is empty here. "
                    f"Give its triples with --input {task.id}=FILE."
                )
    files = {name: path for name, path in run.pending.files.items() if path}
    for graph in graphs.graphs():
        taken = [name.removesuffix(".nt") for name in files]
        name = unused_identifier(names.get(graph) or identifier_characters(graph or ""), taken, "default")
        files[f"{name}.nt"] = graphs.dump(graph) if given else graphs.content(graph)
    return report, files


def _as_triples(file: Path, context: PluginContext, staging: Staging) -> Path:
    if not file.is_file():
        raise InvalidInputError(f"The file '{file}' does not exist.")
    dataset = open_dataset(DatasetTask(id=file.stem, type="file", parameters={"file": str(file.absolute())}), context)
    assert isinstance(dataset, RdfFile)
    with (path := staging.new_file()).open("wb") as lines:
        lines.writelines(map(n_triples, dataset.triples()))
    return path
