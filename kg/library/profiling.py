"""`sericin.profile`."""

from urllib.parse import unquote_plus

import polars as pl

from sericin.kg.library.calls import Progress, public, unwatched, warn
from sericin.kg.library.tables import Settings, Table, opened
from sericin.kg.model.paths import format_path
from sericin.kg.semantics.profiling.model import PathProfile, TypeProfile
from sericin.kg.semantics.profiling.profiles import profile_types

_COLUMNS = pl.Schema(
    {
        **dict.fromkeys(("table", "column", "type"), pl.String()),
        **dict.fromkeys(("values", "distinct", "gaps", "misfits"), pl.Int64()),
        "is_key": pl.Boolean(),
        **dict.fromkeys(("minimum", "maximum"), pl.String()),
        "mean": pl.Float64(),
        **dict.fromkeys(("examples", "notes"), pl.List(pl.String)),
    }
)
_EXAMPLES = 5


@public
def profile(source: Table, *, settings: Settings | None = None, progress: Progress = unwatched) -> pl.DataFrame:
    """A row for each column of a file or a frame: the type of its values, their range, its gaps and more."""
    with opened(source, None, settings) as given:
        found = profile_types(given.dataset(), progress=lambda *update: progress(update))
        rows = [_row(each.profile, path) for each in found for path in each.profile.paths]
    warn(given.context.warnings)
    table = pl.DataFrame(rows, _COLUMNS, orient="row")
    return table.with_columns(pl.col("minimum", "maximum").replace("", None))


def _row(table: TypeProfile, path: PathProfile) -> tuple[object, ...]:
    return (
        *(table.type_uri, unquote_plus(format_path(path.path)), path.reading.kind),
        *(path.count, path.distinct, path.gaps, path.misfit_count, path.key_rank > 0),
        *(path.minimum, path.maximum, path.mean, path.examples[:_EXAMPLES], list(path.warnings)),
    )
