"""Workflows: tasks placed at nodes, and the edges between those."""

from dataclasses import dataclass, field

from sericin.kg.model.inputs import Parameters
from sericin.kg.model.metadata import Metadata, StickyNote


@dataclass(frozen=True, slots=True, kw_only=True)
class WorkflowNode:
    """Edges name nodes, so one task may stand at several."""

    id: str
    task_id: str
    x: float = 0.0
    y: float = 0.0
    inputs: tuple[str, ...] = ()  # by port; an empty text is an open one
    outputs: tuple[str, ...] = ()  # all that follow, whatever the kind of edge
    error_outputs: tuple[str, ...] = ()
    config_inputs: tuple[str, ...] = ()
    dependency_inputs: tuple[str, ...] = ()
    priority: float | None = None  # among the end nodes, the lowest runs first


@dataclass(frozen=True, slots=True, kw_only=True)
class WorkflowTask:
    id: str
    operators: tuple[WorkflowNode, ...] = ()
    datasets: tuple[WorkflowNode, ...] = ()
    replaceable_inputs: tuple[str, ...] = ()  # ids of datasets, not of nodes
    replaceable_outputs: tuple[str, ...] = ()
    notes: tuple[StickyNote, ...] = ()
    templates: Parameters = field(default_factory=dict)
    metadata: Metadata = Metadata()

    @property
    def nodes(self) -> tuple[WorkflowNode, ...]:
        return (*self.datasets, *self.operators)
