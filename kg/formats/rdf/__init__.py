"""The model as triples under `vocab/sericin.ttl`. This is how a workspace stores it, so every release must read it."""

from sericin.kg.formats.rdf.projects import (
    project_graph,
    project_triples,
    read_project,
    read_task,
    read_turtle,
    task_triples,
    write_turtle,
)

__all__ = [
    "project_graph",
    "project_triples",
    "read_project",
    "read_task",
    "read_turtle",
    "task_triples",
    "write_turtle",
]
