"""What Parquet and Avro files have in common when they are read."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Annotated

from sericin.kg.datasets.files import Member, members
from sericin.kg.datasets.tables import Rows, Table, TableDataset, given_headers
from sericin.kg.model.errors import InvalidInputError, located
from sericin.kg.plugins.context import PluginContext

UriPattern = Annotated[str, "A pattern that replaces the default URIs, such as `urn:person:{id}`."]
Properties = Annotated[str, "Separated by commas: the columns to read, or else a new name for every column."]
Charset = Annotated[str, "Has no effect: the format stores text as UTF-8."]

type RowReader = Callable[[Sequence[int], int | None], Iterable[Rows]]


class TypedFile(TableDataset):
    def __init__(self, context: PluginContext, file: str, suffix: str, uri_pattern: str, properties: str) -> None:
        self.context = context
        self.file = file
        self._suffix = suffix
        self._uri_pattern = uri_pattern
        self._given = given_headers(properties)

    def open(self, member: Member) -> tuple[Sequence[str], RowReader]:
        """The names of the columns, in which the field of a record is `home.city`, and their reader."""
        raise NotImplementedError

    def tables(self, type_uri: str) -> Iterator[Table]:
        return map(self._table, members(self.context, self.file, rf"(?i)\.{self._suffix}$"))

    def _table(self, member: Member) -> Table:
        with located(member.place):
            names, read = self.open(member)
            if self._given and set(self._given) <= set(names):
                positions = [names.index(name) for name in self._given]
            elif len(self._given) in (0, len(names)):
                positions = list(range(len(names)))
            else:
                raise InvalidInputError(f"'properties' must list some of its columns, or rename all {len(names)}.")
        return Table(
            place=member.place,
            headers=self._given or names,
            rows=lambda columns, limit: read([positions[at] for at in columns], limit),
            uri_prefix=member.uri_prefix,
            uri_pattern=self._uri_pattern,
            part=member.entry,
        )
