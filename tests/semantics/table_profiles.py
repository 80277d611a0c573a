"""Profiles of tables that are given as columns."""

import polars as pl

from sericin.kg.datasets.dataset import open_dataset
from sericin.kg.guards.files import FileGuard
from sericin.kg.model.tasks import DatasetTask
from sericin.kg.plugins.context import PluginContext
from sericin.kg.semantics.profiling.profiles import profile_type


def profiled(folder, columns):
    pl.DataFrame(columns, schema=dict.fromkeys(columns, pl.String)).write_parquet(folder / "table.parquet")
    task = DatasetTask(id="table", type="parquet", parameters={"file": "table.parquet"})
    return profile_type(open_dataset(task, PluginContext(files=FileGuard(folder))))
