"""Projects as graphs, and as Turtle."""

from collections.abc import Iterable
from dataclasses import replace

from pyoxigraph import Literal, NamedNode, Quad, RdfFormat, Triple, parse, serialize

from sericin.kg.formats.normal_form import normal_project, normal_task
from sericin.kg.formats.rdf.node_types import DCTERMS, NODE_TYPES, TASKS
from sericin.kg.formats.rdf.nodes import VOCABULARY, Reader, Writer
from sericin.kg.model.errors import InvalidInputError, located
from sericin.kg.model.names import DEFAULT_PREFIXES, RDF_TYPE, SYSTEM_GRAPHS, check_identifier
from sericin.kg.model.project import Project
from sericin.kg.model.tasks import Task

FORMAT_VERSION = 1  # rises only when an older release would misread the graph

_TYPES_BY_MODEL = {node_type.model: node_type for node_type in NODE_TYPES}
_IN_PROJECT = VOCABULARY + "inProject"
_VERSION = VOCABULARY + "formatVersion"


def project_graph(project_id: str) -> str:
    return f"{SYSTEM_GRAPHS}project:{project_id}"


def project_triples(project: Project) -> set[Triple]:
    """Of the project itself, without its tasks."""
    writer = Writer(_TYPES_BY_MODEL, project.id)
    writer.describe(project, writer.project)
    writer.add(writer.project, _VERSION, Literal(FORMAT_VERSION))
    return writer.triples


def task_triples(project_id: str, task: Task) -> set[Triple]:
    """No other task, nor the project, has any of these."""
    writer = Writer(_TYPES_BY_MODEL, project_id)
    writer.add(writer.child(task, writer.project), _IN_PROJECT, NamedNode(writer.project))
    return writer.triples


def read_project(triples: Iterable[Triple | Quad]) -> Project:
    """The project exactly as it was written, with its tasks in the order of their ids."""
    projects = _read_projects(triples)
    if len(projects) != 1:
        raise InvalidInputError(f"The graph describes {len(projects)} projects, not one.")
    return projects[0]


def read_task(iri: str, triples: Iterable[Triple]) -> Task:
    task: Task = Reader(NODE_TYPES, triples).node(iri, TASKS)
    return task


def _read_projects(triples: Iterable[Triple | Quad]) -> list[Project]:
    reader = Reader(NODE_TYPES, triples)
    members: dict[str, list[str]] = {}
    for iri, facts in reader.subjects.items():
        if VOCABULARY + "Project" in facts.get(RDF_TYPE, ()):
            if facts.get(_VERSION, ["1"]) not in [[str(version)] for version in range(1, FORMAT_VERSION + 1)]:
                raise InvalidInputError(f"<{iri}> was written by a later release of Sericin. Upgrade to open it.")
            members.setdefault(iri, [])
        for owner in facts.get(_IN_PROJECT, ()):
            members.setdefault(owner, []).append(iri)
    projects = []
    for iri, task_iris in sorted(members.items()):
        project = reader.node(iri, (Project,))
        tasks = {task.id: task for task in (reader.node(task_iri, TASKS) for task_iri in task_iris)}
        if len(tasks) < len(task_iris):
            raise InvalidInputError(f"Two tasks of <{iri}> have the same id.")
        projects.append(replace(project, tasks=dict(sorted(tasks.items()))))
    return projects


def write_turtle(projects: Iterable[Project]) -> bytes:
    triples: list[Triple] = []
    for project in projects:
        parts = (project_triples(project), *(task_triples(project.id, task) for task in project.tasks.values()))
        triples += (triple for part in parts for triple in sorted(part, key=_reading_order))
    prefixes = {"sn": VOCABULARY, "dcterms": DCTERMS, **DEFAULT_PREFIXES}
    return serialize(triples, format=RdfFormat.TURTLE, prefixes=prefixes) or b""


def _reading_order(triple: Triple) -> tuple[str, bool, str]:
    return str(triple.subject).rstrip(">"), triple.predicate.value != RDF_TYPE, str(triple)


def read_turtle(data: bytes) -> list[Project]:
    """The projects of an export, checked like any other input."""
    try:
        projects = _read_projects(dict.fromkeys(parse(data.removeprefix(b"\xef\xbb\xbf"), RdfFormat.TURTLE)))
    except SyntaxError as error:
        raise InvalidInputError(f"This is not valid Turtle. {error.msg}") from None
    if not projects:
        raise InvalidInputError(f"The Turtle describes no project: nothing is a <{VOCABULARY}Project>.")
    if len({project.id for project in projects}) < len(projects):
        raise InvalidInputError("Two projects have the same id.")
    return list(map(_checked, projects))


def _checked(project: Project) -> Project:
    tasks = {}
    for task_id, task in project.tasks.items():
        with located(f"Task '{task_id}' of project '{project.id}'"):
            tasks[check_identifier(task_id, "task")] = normal_task(task, project.prefixes)
    return replace(normal_project(project), tasks=tasks)
