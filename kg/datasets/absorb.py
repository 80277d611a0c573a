"""Records that clients push, and the parameters that they may have."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import Annotated, Literal
from uuid import UUID

import msgspec
import polars as pl

from sericin.kg.datasets.dataset import dataset
from sericin.kg.datasets.tables import Rows, Table, TableDataset
from sericin.kg.model.errors import InvalidInputError, did_you_mean
from sericin.kg.operators.xsd_dates import XSD_FORMS
from sericin.kg.plugins.context import PluginContext

NO_DATA = "it holds no data, so its transform does not run. Post records to /ws/absorb."
ABSORB = "absorb"

type Record = Mapping[str, str | None]  # the parameters that were sent, as rules see them

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_ENDS_OF_TIME = {"FROM_START": "0001-01-01T00:00:00Z", "UNTIL_END": "9999-12-31T23:59:59.999Z"}
_DAYS_AGO = {"TODAY": 0, "YESTERDAY": 1}
_FRACTION = re.compile(r"[.,]([0-9]+)")
_WEEKS = re.compile(r"([0-9]{1,9})W")
_MAX_EXPONENT = 400  # beyond any double
_JSON = msgspec.json.Decoder(float_hook=Decimal)


def _instant(value: object, now: datetime) -> str | None:
    """Always in UTC and without trailing zeros, so that one instant is one text, also inside an IRI."""
    if type(value) is int:
        return _in_utc(_EPOCH + timedelta(milliseconds=value))
    if not isinstance(value, str):
        return None
    if value == "NOW":
        return _in_utc(now)
    if value in _DAYS_AGO:
        return f"{now.date() - timedelta(days=_DAYS_AGO[value])}T00:00:00Z"
    if value in _ENDS_OF_TIME:
        return _ENDS_OF_TIME[value]
    moment, fraction = datetime.fromisoformat(value), _FRACTION.search(value)
    return _in_utc(moment.astimezone(UTC) if moment.tzinfo else moment, fraction[1] if fraction else "")


def _in_utc(moment: datetime, fraction: str = "") -> str:
    """A given `fraction` may be finer than Python's microseconds."""
    digits = (fraction or f"{moment.microsecond:06}").rstrip("0")
    return f"{moment.isoformat()[:19]}{digits and '.'}{digits}Z"


def _duration(value: object, _: datetime) -> str | None:
    if type(value) is int:
        seconds, milliseconds = divmod(abs(value), 1000)
        return f"{'-' * (value < 0)}PT{seconds}{f'.{milliseconds:03}'.rstrip('.0')}S"
    if not isinstance(value, str):
        return None
    text = _WEEKS.sub(lambda weeks: f"{7 * int(weeks[1])}D", value.upper().replace(",", "."))
    return text if re.fullmatch(XSD_FORMS["duration"], text) else None


def _instance(value: object, _: datetime) -> str | None:
    if type(value) is int:
        return str(value) if -(2**63) <= value < 2**63 else None
    if not isinstance(value, str):
        return None
    # JavaScript cannot hold a long as a number.
    return value if re.fullmatch(r"-?[0-9]{1,19}", value) else str(UUID(value))


def _decimal(value: object, _: datetime) -> str | None:
    if isinstance(value, Decimal):
        return format(value, "f") if abs(value.adjusted()) <= _MAX_EXPONENT else None
    return str(value) if type(value) is int else None


@dataclass(frozen=True, slots=True)
class ParameterType:
    name: str
    expected: str
    example: object
    text_of: Callable[[object, datetime], str | None]  # None or an error for a value of another type


_CONSTANTS = "NOW, TODAY, YESTERDAY, FROM_START or UNTIL_END"
_TYPES = {
    each.name.casefold(): each
    for each in (
        ParameterType("Boolean", "true or false", True, lambda v, _: str(v).lower() if type(v) is bool else None),
        ParameterType("Decimal", "a number", 12.5, _decimal),
        ParameterType("Duration", 'milliseconds or an ISO 8601 text like "PT90S"', "PT90S", _duration),
        ParameterType("Instance", "a UUID or a long number", "7f3c2a9e-41d6-4b0a-9c55-0e8d1b6a2f47", _instance),
        ParameterType("Instant", f"milliseconds since 1970, an ISO 8601 date, {_CONSTANTS}", "NOW", _instant),
        ParameterType("Integer", "a whole number", 1, lambda v, _: str(v) if type(v) is int else None),
        ParameterType("String", "a string", "text", lambda v, _: v if isinstance(v, str) else None),
    )
}


@dataset(ABSORB, "Pushed records", "Embedded")
class AbsorbDataset(TableDataset):
    """Records that clients post to `/ws/absorb`. A transform from this dataset to a graph is a mapping there."""

    def __init__(
        self,
        context: PluginContext,
        *,
        parameters: Annotated[
            str,
            "Names and types, such as name:String,vip:Boolean. The types are Boolean, Decimal, Duration, Instance, "
            "Instant, Integer and String.",
        ] = "",
        operation: Annotated[
            Literal["upsert", "delete"], "Whether a record sets properties of its subject, or removes the subject."
        ] = "upsert",
    ) -> None:
        self.context, self.operation = context, operation
        self.parameters = _declared(parameters)
        self.records: Sequence[Record] | None = None

    def record(self, document: bytes, now: datetime) -> Record:
        """Checks a JSON object against the parameters."""
        try:
            sent = _JSON.decode(document)
        except (ValueError, ArithmeticError, RecursionError) as error:
            raise InvalidInputError(f"The parameters are not valid JSON: {error}") from None
        if not isinstance(sent, dict):
            raise InvalidInputError("The parameters must be a JSON object.")
        return {name: self._text(name, value, now) for name, value in sent.items()}

    def tables(self, type_uri: str) -> Iterator[Table]:
        yield Table(place="Parameters", headers=list(self.parameters), rows=self._rows, uri_prefix="urn:record:")

    def _rows(self, columns: Sequence[int], limit: int | None) -> Iterator[Rows]:
        # No rows would be a result, with which a run could clear the graph.
        if self.records is None:
            raise InvalidInputError(NO_DATA)
        names = list(self.parameters)
        cells = {names[at]: [record.get(names[at]) for record in self.records] for at in columns}
        yield Rows(pl.DataFrame(cells, schema=dict.fromkeys(cells, pl.String)))

    def _text(self, name: str, value: object, now: datetime) -> str | None:
        if (kind := self.parameters.get(name)) is None:
            hint = did_you_mean(name, self.parameters) or f" It has: {', '.join(self.parameters)}."
            raise InvalidInputError(f"The mapping has no parameter '{name[:200]}'.{hint}")
        if value is None:
            return None
        try:
            text = kind.text_of(value, now)
        except ValueError, OverflowError:
            text = None
        if text is not None:
            return text
        shown = msgspec.json.Encoder(decimal_format="number").encode(value).decode()[:200]
        raise InvalidInputError(f"The parameter '{name}' is of type {kind.name}: send {kind.expected}, not {shown}.")


def _declared(text: str) -> dict[str, ParameterType]:
    declared: dict[str, ParameterType] = {}
    for entry in filter(str.strip, re.split(r"[,\n]", text)):
        name, _, kind = map(str.strip, entry.rpartition(":"))
        if not name or kind.casefold() not in _TYPES:
            types = ", ".join(each.name for each in _TYPES.values())
            raise InvalidInputError(f"Write the parameter '{entry.strip()}' as name:Type. The types are {types}.")
        if name in declared:
            raise InvalidInputError(f"The parameter '{name}' is declared twice.")
        declared[name] = _TYPES[kind.casefold()]
    return declared
