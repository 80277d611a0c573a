"""What a custom task is, and what a workflow gives it to run."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar

from sericin.kg.datasets.dataset import Staging
from sericin.kg.frames.entities import Entities
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.runs import Medium
from sericin.kg.plugins.registry import Registry
from sericin.kg.tasks.products import Change, Product


@dataclass(frozen=True, slots=True)
class Input:
    task_id: str
    product: Product  # may be read any number of times, or never
    parameters: Mapping[str, str] = field(default_factory=dict)  # with their defaults, and without secrets


type OtherInput = tuple[Medium, str]  # with the name of a file or a graph

ANY_GRAPH: OtherInput = ("graph", "")
OUTSIDE: OtherInput = ("remote", "")


def _ignore(_: str) -> None:
    pass


@dataclass(slots=True, kw_only=True)
class Run:
    """One run of one node. The task fills in the last four fields."""

    staging: Staging
    inputs: Sequence[Input | None] = ()  # by position; None is an open port
    output_parameters: Mapping[str, str] = field(default_factory=dict)  # of the first task that the output leads to
    progress: Callable[[str], None] = _ignore
    irreversible: Callable[[str], None] = _ignore  # is told of what cannot be rolled back, perhaps repeatedly

    changes: list[Change] = field(default_factory=list)  # to the project's files
    stop: str = ""  # why the workflow ends here, as a success
    count: int = 0  # final only once the product has been read
    unit: str = "entities"

    @property
    def connected(self) -> list[Input]:
        return [each for each in self.inputs if each]

    def input(self, what: str) -> Product:
        """The only input. `what` tells the user what to connect."""
        if len(self.connected) != 1:
            raise InvalidInputError(f"The task needs one input, {what}, and has {len(self.connected)}.")
        return self.connected[0].product

    def counted(self, batches: Iterable[Entities]) -> Iterator[Entities]:
        """Of several readings, the longest counts."""
        count = 0
        for batch in batches:
            count += batch.height
            self.count = max(self.count, count)
            yield batch


class TaskPlugin:
    """Subclasses are declared with `@custom_task`."""

    input_ports: ClassVar[int | None] = 1  # None for any number
    has_output: ClassVar[bool] = True
    runs_alone: ClassVar[bool] = False  # it touches files that no parameter names, sets variables or ends the run
    reads_store = False  # through its own context, which must then show the run's earlier writes
    reads_outside: ClassVar[bool] = False  # such as a web service, whose changes nobody is told of

    def other_inputs(self) -> Iterable[OtherInput]:
        """What it would read now, besides its inputs and its `FileName` parameters. It decides on staleness."""
        return [OUTSIDE] if self.reads_outside else []

    def run(self, run: Run) -> Product | None:
        """Every effect has happened, or is staged, on return. Only the product may be lazy."""
        raise NotImplementedError


TASKS = Registry[TaskPlugin]("custom task", "sericin.kg.tasks")
custom_task = TASKS.declare
