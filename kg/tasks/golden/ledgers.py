"""The two project files that consolidation keeps: the clusters' ids, and where each golden value came from."""

from datetime import datetime

import polars as pl

from sericin.kg.linking.grouping import REGISTER
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.plugins.context import PluginContext

ORIGINS = pl.Schema(
    {
        **dict.fromkeys(("cluster", "property", "rule", "value", "record", "source"), pl.String()),
        **dict.fromkeys(("chosen", "survives"), pl.Boolean()),
        "written": pl.Datetime("us", "UTC"),
    }
)


def register_name(linking_id: str) -> str:
    return f"clusters/{linking_id}.ids.parquet"


def origins_name(consolidation_id: str) -> str:
    return f"clusters/{consolidation_id}.origins.parquet"


def read_register(context: PluginContext, linking_id: str) -> pl.DataFrame:
    return _read(context, register_name(linking_id), REGISTER).drop_nulls().unique("record", maintain_order=True)


def read_origins(context: PluginContext, consolidation_id: str, cluster_id: str) -> pl.DataFrame:
    return _read(context, origins_name(consolidation_id), ORIGINS, pl.col("cluster") == cluster_id)


def as_origins(name: str, rule: str, contest: pl.DataFrame, written: datetime) -> pl.DataFrame:
    found = contest.with_columns(property=pl.lit(name), rule=pl.lit(rule), written=pl.lit(written, ORIGINS["written"]))
    return found.select(ORIGINS.names())


def _read(context: PluginContext, name: str, schema: pl.Schema, *filters: pl.Expr) -> pl.DataFrame:
    if not (path := context.files.locate(name)).is_file():
        return schema.to_frame()
    try:
        return pl.scan_parquet(path, glob=False).select(schema.names()).cast(schema).filter(True, *filters).collect()
    except pl.exceptions.PolarsError:
        raise InvalidInputError(
            f"The file '{name}' is not as a consolidation wrote it. Restore it, or delete it to start afresh."
        ) from None
