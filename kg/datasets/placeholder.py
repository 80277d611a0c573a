"""A dataset that only holds a place."""

from collections.abc import Iterable, Iterator

from sericin.kg.datasets.dataset import Dataset, Staged, Staging, dataset
from sericin.kg.frames.entities import Entities, Schema, Shape
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.tasks import Selection

_NO_DATA = "a variable dataset has no data of its own. Put another dataset in its place."


@dataset("variableDataset", "Variable dataset", "Embedded")
class VariableDataset(Dataset):
    """Stands for data that a request brings along, as with `transformInput`. A plain run that uses it fails."""

    def read(self, selection: Selection, shape: Shape, limit: int | None = None) -> Iterator[Entities]:
        raise InvalidInputError(_NO_DATA)

    def write(self, schema: Schema, batches: Iterable[Entities], staging: Staging) -> list[Staged]:
        raise InvalidInputError(_NO_DATA)
