"""Frames as sources. One is handed to the engine as a temporary file, so it is read like any other."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from hashlib import sha256
from os import PathLike
from pathlib import Path
from typing import Any, Protocol
from uuid import uuid4

import polars as pl

from sericin.kg.datasets.cells import as_text, with_text_leaves
from sericin.kg.datasets.dataset import Dataset, open_dataset
from sericin.kg.guards.files import FileGuard
from sericin.kg.library.files import File, existing, scratch_folder
from sericin.kg.library.pandas_frames import from_pandas
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.tasks import DatasetTask
from sericin.kg.plugins.context import PluginContext
from sericin.kg.workflow.file_sources import file_source

_NAMING_ROWS = 100


class PandasFrame(Protocol):
    """As much of one as tells it apart, since pandas is no dependency."""

    @property
    def iloc(self) -> Any: ...


type Frame = pl.DataFrame | pl.LazyFrame | PandasFrame
type Table = File | Frame
type Settings = Mapping[str, str | int | float | bool]


def as_frame(value: object) -> pl.DataFrame:
    match value:
        case pl.DataFrame():
            return value
        case pl.LazyFrame():
            return value.collect()
        case _ if hasattr(value, "iloc") and hasattr(value, "columns"):
            return from_pandas(value)
    raise InvalidInputError(
        f"A path, or a Polars or pandas frame, is needed here, not a value of the type {type(value).__name__}."
    )


def file_or_frame(table: object) -> Path | pl.DataFrame:
    return existing(table) if isinstance(table, str | PathLike) else as_frame(table)


def as_parameters(settings: Settings | None) -> dict[str, str]:
    return {name: value if isinstance(value, str) else json.dumps(value) for name, value in (settings or {}).items()}


def staged_frame(frame: pl.DataFrame, name: str, folder: Path) -> tuple[DatasetTask, Path]:
    """A dataset whose file is called `name`, and the file to read for it. With structs it is a tree, not a table."""
    if not frame.width:
        raise InvalidInputError("The frame has no columns.")
    path = folder / uuid4().hex
    if any(map(_has_structs, frame.dtypes)):
        pl.DataFrame(map(with_text_leaves, frame)).write_json(path)
        return DatasetTask(id="source", type="json", parameters={"file": name}), path
    texts = pl.DataFrame(as_text(each).alias(each.name) for each in frame)
    texts.write_parquet(path, compression="uncompressed", statistics=False)
    return DatasetTask(id="source", type="parquet", parameters={"file": name}), path


def item_type(dtype: object) -> object:
    return item_type(dtype.inner) if isinstance(dtype, pl.List | pl.Array) else dtype


def _has_structs(dtype: object) -> bool:
    return isinstance(item_type(dtype), pl.Struct)


def _name_of(frame: pl.DataFrame) -> str:
    """From its content, so that the records of two frames do not share IRIs because they share ids."""
    ends = pl.concat([frame.head(_NAMING_ROWS), frame.tail(_NAMING_ROWS)])
    content = [frame.columns, frame.height, *(as_text(each).to_list() for each in ends)]
    return f"frame-{sha256(json.dumps(content).encode()).hexdigest()[:12]}"


@dataclass(frozen=True, slots=True)
class Source:
    task: DatasetTask
    context: PluginContext
    path: Path
    frame: pl.DataFrame | None = None

    @property
    def name(self) -> str:
        return self.task.parameters["file"]

    def dataset(self) -> Dataset:
        return open_dataset(self.task, self.context)


@contextmanager
def opened(table: Table, name: str | None = None, settings: Settings | None = None) -> Iterator[Source]:
    """`name` takes the place of the file's name in IRIs."""
    parameters, given = as_parameters(settings), file_or_frame(table)
    if isinstance(given, Path):
        context = PluginContext(files=FileGuard(stand_ins={given.name: given, name or given.name: given}))
        task = file_source(given.name, context, parameters.get("zipFileRegex", ".*"))
        named = replace(task, parameters={**task.parameters, "file": name or given.name})
        yield Source(_with_settings(named, parameters), context, given)
        return
    with scratch_folder() as folder:
        task, path = staged_frame(given, name := name or _name_of(given), folder)
        context = PluginContext(files=FileGuard(stand_ins={name: path}))
        yield Source(_with_settings(task, parameters), context, path, given)


def _with_settings(task: DatasetTask, parameters: Mapping[str, str]) -> DatasetTask:
    if not parameters:  # a small job then need not load what workflows need
        return task
    from sericin.kg.workflow.standalone import with_parameters

    return with_parameters(task, parameters)
