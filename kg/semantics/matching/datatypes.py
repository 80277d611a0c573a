"""Chooses the parser and the datatype that take a path's values to a property's range."""

from dataclasses import dataclass, replace

from sericin.kg.model.mapping import STRING, URI, ValueKind, ValueType
from sericin.kg.model.names import XSD
from sericin.kg.model.xsd import INTEGER_RANGES
from sericin.kg.semantics.matching.shapes import Values, is_measure, range_kind
from sericin.kg.semantics.profiling.model import NUMBERS, DataKind, PathProfile, Reading
from sericin.kg.semantics.vocabularies.model import Term, local_name

_XSD_KINDS: dict[str, ValueKind] = {
    "integer": "Integer", "int": "Int", "long": "Long", "decimal": "Decimal", "double": "Double", "float": "Float",
    "boolean": "Boolean", "date": "Date", "dateTime": "DateTime", "time": "Time", "duration": "Duration",
    "gYear": "Year", "gYearMonth": "YearMonth", "anyURI": "UriLiteral",
}  # fmt: skip
# The kinds of range that values of a kind can go to, the best first.
_SUITED: dict[DataKind, tuple[DataKind, ...]] = {
    "Integer": ("Integer", "Decimal"),
    "Date": ("Date", "DateTime"),
}
_YEAR = XSD + "gYear"
_BITS = Reading("Boolean", "map", {"map": "1:true,0:false", "default": "neither 1 nor 0"}, "1 or 0")


@dataclass(frozen=True, slots=True)
class Conversion:
    value_type: ValueType = STRING
    parser: Reading | None = None
    warnings: tuple[str, ...] = ()


def conversion(profile: PathProfile, term: Term | None) -> Conversion:
    """Values that do not suit the range keep their own type, so that none is lost."""
    reading = profile.reading
    parser = None if profile.is_xsd_spelled else reading
    ranges = {range_kind(iri): iri for iri in reversed(term.ranges if term else ())}
    if suited := next((kind for kind in _SUITED.get(reading.kind, (reading.kind,)) if kind in ranges), None):
        if _is_within(profile, ranges[suited]):
            return _to_range(reading, parser, suited, ranges[suited])
        warning = f"The values, from {profile.minimum} to {profile.maximum}, are not all {local_name(ranges[suited])}."
        return Conversion(ValueType(reading.kind), parser, (warning,))
    if "Boolean" in ranges and Values(profile).are_bits:
        return Conversion(ValueType("Boolean"), _BITS)
    if reading.kind == "Integer" and "Date" in ranges and Values(profile).are_years and _is_within(profile, _YEAR):
        return Conversion(ValueType("Year"), parser)
    seen = (*profile.examples, profile.minimum, profile.maximum)
    has_digits_only = not profile.misfit_count and all(each.isdecimal() for each in seen)
    if reading.kind == "String" and has_digits_only and (wanted := next(filter(ranges.__contains__, NUMBERS), None)):
        whole = Reading("Integer", "IntegerParser")
        return _to_range(whole, whole, wanted, ranges[wanted])
    is_entity = reading.kind == "Uri" and None in ranges
    is_measured = reading.kind in NUMBERS and any(map(is_measure, ranges.values()))
    if "String" in ranges and not is_entity and not is_measured:
        return Conversion()
    wanted_kinds = " or ".join(filter(None, ranges))
    warning = f"The range is {wanted_kinds}, but the values are {reading.kind}."
    return Conversion(ValueType(reading.kind), parser, (warning,) if wanted_kinds and None not in ranges else ())


def _is_within(profile: PathProfile, datatype: str) -> bool:
    least, most = (1000, 9999) if datatype == _YEAR else INTEGER_RANGES.get(datatype.removeprefix(XSD), (None, None))
    ends = [int(each) for each in (profile.minimum, profile.maximum) if each.removeprefix("-").isdecimal()]
    return all((least is None or least <= each) and (most is None or each <= most) for each in ends)


def _to_range(reading: Reading, parser: Reading | None, kind: DataKind, iri: str) -> Conversion:
    if kind == "String":
        return Conversion()
    if (reading.kind, kind) == ("Integer", "Decimal"):  # the next file may have fractions
        reading = replace(reading, kind="Decimal", parser="FloatTypeParser")
        parser = parser and reading
    if not iri.startswith(XSD):  # schema.org's types are wide enough for the values as they are
        return Conversion(URI if kind == "Uri" else ValueType(reading.kind), parser)
    if (reading.kind, kind) == ("Date", "DateTime"):
        if reading.parser != "DateTypeParser":
            return Conversion(ValueType("Date"), parser)
        parser = replace(reading, parameters={**reading.parameters, "outputDateFormatId": "w3cDateTime"})
    if known := _XSD_KINDS.get(iri.removeprefix(XSD)):
        return Conversion(ValueType(known), parser)
    return Conversion(ValueType("Custom", datatype=iri), reading)  # only the parser checks these values
