"""What a column's values look like, and whether they suit a property."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import cache, partial

from sericin.kg.model.names import XSD
from sericin.kg.model.xsd import INTEGER_RANGES
from sericin.kg.semantics.matching.lexicon import words
from sericin.kg.semantics.profiling.detection import PLACEHOLDER
from sericin.kg.semantics.profiling.model import NUMBERS, DataKind, PathProfile
from sericin.kg.semantics.vocabularies.model import Term, is_datatype, local_name

SCHEMA_ORG = ("http://schema.org/", "https://schema.org/")
_MOST = 0.7


def _matching(pattern: str) -> Callable[[str], object]:
    return re.compile(pattern, re.IGNORECASE).fullmatch


@cache
def _place_and_language_names() -> tuple[frozenset[str], frozenset[str], frozenset[str]]:
    from babel import Locale

    locales = [Locale(each) for each in ("en", "de", "fr", "es")]
    countries = {name.casefold() for each in locales for code, name in each.territories.items() if str(code).isalpha()}
    languages = {name.casefold() for each in locales for code, name in each.languages.items() if len(code) == 2}
    countries |= {"usa", "uk", *(code for code in map(str, locales[0].territories) if code.isalpha())}
    return frozenset(countries), frozenset(languages | {"en", "de", "fr", "es", "it"}), frozenset(locales[0].currencies)


def _is_gtin(value: str, length: int) -> bool:
    if not (len(value) == length and value.isascii() and value.isdigit()):
        return False
    return sum(int(digit) * (3 if at % 2 else 1) for at, digit in enumerate(value[::-1])) % 10 == 0


def _is_phone(value: str) -> bool:
    is_spelled_so = re.fullmatch(
        r"(?:\+|\(|0)[\d ()./+-]+(?: ?x\d+)?|(?:1-)?\d{3}[-. ]\d{3}[-. ]\d{4}(?: ?x\d+)?", value
    )
    is_other = re.fullmatch(r"\d+|\d\d[./-]\d\d[./-]\d+|\d\.\d+", value)
    return bool(is_spelled_so) and not is_other and sum(map(str.isdigit, value)) >= 7


# By what people call such values: the test, and how surely it tells the property.
_SHAPES: Mapping[str, tuple[Callable[[str], object], float]] = {
    "email": (_matching(r"(?:mailto:)?[^@\s]+@[^@\s]+\.\w+"), 0.8),
    "image": (_matching(r"\S+\.(?:jpe?g|png|gif|webp|svg)(?:\?\S*)?"), 0.75),
    "url": (_matching(r"(?:https?://|www\.)\S+|[\w.-]+\.(?:com|org|net|io|de|fr|uk)/?"), 0.55),
    "telephone": (_is_phone, 0.6),
    "gender": (_matching(r"[mfw]|(?:fe)?male|(?:wo)?man|männlich|weiblich|homme|femme|masculino|femenino"), 0.55),
    "honorific prefix": (_matching(r"(?:mrs?|ms|miss|mx|dr|prof|sir|rev|herr|frau|mme|mlle|sra?|sig|dott)\.?"), 0.8),
    "color": (_matching(r"#[\da-f]{6}|red|green|blue|black|white|yellow|gr[ae]y|silver|brown|pink|purple|orange"), 0.6),
    "street address": (_matching(r"\d+\w?,? \D{4,}.*|\D{5,}(?:stra(?:ss|ß)e|str\.|weg|straat|gatan) \d+.*"), 0.3),
    "opening hours": (_matching(r"(?:mo|tu|we|th|fr|sa|su|di|lu)\D*\d\d?(?::\d\d|\s?[ap]m|h)?\s?[-–].*"), 0.6),
    "country": (lambda value: bool({value, value.casefold()} & _place_and_language_names()[0]), 0.4),
    "language": (lambda value: value.casefold() in _place_and_language_names()[1] and not value.isupper(), 0.35),
    "currency": (lambda value: value in _place_and_language_names()[2], 0.6),
    **{f"gtin{n}": (partial(_is_gtin, length=n), 0.5) for n in (12, 13, 14)},
}
# A property with such a word in its name takes only values that pass this looser test.
_DEMANDS = {
    words(name)[0]: _matching(pattern)
    for name, pattern in {
        "email": r".*(?:@|\bat\b).*",
        "telephone": r"(?:\D*\d){4}.*",
        "fax": r"(?:\D*\d){4}.*",
        "url": r"\S+[./]\S+",
        "image": r"\S+[./].+",
        "gtin": r"[\d .Ee+-]{7,}",
    }.items()
}

_RANGES: Mapping[DataKind, Iterable[str]] = {
    "Integer": [*INTEGER_RANGES, "gYear", "Integer"],
    "Decimal": ["decimal", "double", "float", "Number", "Float"],
    "Boolean": ["boolean", "Boolean"],
    "Date": ["date", "Date"],
    "DateTime": ["dateTime", "dateTimeStamp", "DateTime"],
    "Time": ["time", "Time"],
    "YearMonth": ["gYearMonth"],
    "Duration": ["duration", "Duration"],
    "Uri": ["anyURI", "URL"],
}
_KIND_OF_RANGE = {name: kind for kind, names in _RANGES.items() for name in names}
_MEASURES = ("QuantitativeValue", "Distance", "Mass", "Energy", "MonetaryAmount")
# How well values of the first kind suit a range of the second, if they are not the same.
_FITS = {
    ("Integer", "Decimal"): 1.0, ("Decimal", "Integer"): 0.7, ("Integer", "Boolean"): 0.6, ("Integer", "Duration"): 0.9,
    ("Date", "DateTime"): 1.0, ("DateTime", "Date"): 0.97, ("YearMonth", "Date"): 0.95, ("Time", "DateTime"): 0.9,
    ("Time", "Duration"): 0.9, ("Decimal", "Duration"): 0.9, ("String", "Duration"): 0.85, ("DateTime", "Time"): 0.9,
    ("String", "Uri"): 0.85, ("String", "Boolean"): 0.6, ("Integer", "String"): 0.93, ("Decimal", "String"): 0.8,
    ("Uri", "String"): 0.75, ("Boolean", "String"): 0.6, ("Date", "String"): 0.6, ("DateTime", "String"): 0.6,
    ("Time", "String"): 0.7, ("YearMonth", "String"): 0.7, ("Duration", "String"): 0.7,
}  # fmt: skip


def range_kind(iri: str) -> DataKind | None:
    """None for a class of entities."""
    if iri.startswith((XSD, *SCHEMA_ORG)) and (kind := _KIND_OF_RANGE.get(local_name(iri))):
        return kind
    return "String" if is_datatype(iri) else None


def is_measure(iri: str) -> bool:
    """schema.org writes these as a number, perhaps with a unit."""
    return iri.startswith(SCHEMA_ORG) and local_name(iri) in _MEASURES


class Values:
    """The evidence in a column's values."""

    def __init__(self, profile: PathProfile) -> None:
        self.profile = profile
        self.kind = (profile.alternatives or (profile.reading,))[0].kind
        self._examples = [each.strip() for each in profile.examples if not re.match(PLACEHOLDER, each)]
        self.shapes = {name: strength for name, (test, strength) in _SHAPES.items() if self._are_most(test)}
        self.are_years = self._are_most(_matching(r"(?:1[5-9]|20)\d\d(?:\.0)?"))
        self.are_bits = self.kind == "Integer" and {profile.minimum, profile.maximum} <= {"0", "1"}
        self.have_digits = self._are_most(_matching(r".*\d.*"))
        self.are_single_words = self._are_most(_matching(r"\S+"))
        self._met = {word: self._are_most(test, 0.4) for word, test in _DEMANDS.items()}
        if "image" in self.shapes:
            self.shapes.pop("url", None)
        if profile.currency:
            self.shapes["price"] = 0.5
        if self.kind == "String" and profile.mean_length > 60 and not (self.are_single_words or profile.separator):
            self.shapes["description"] = 0.4
        if profile.key_rank == 1 and self.have_digits and self.are_single_words and not self.shapes:
            self.shapes["identifier"] = 0.3
        if self.kind in ("Date", "DateTime", "Time") or self.are_years:
            self.shapes["date"] = 0.15

    def _are_most(self, test: Callable[[str], object], share: float = _MOST) -> bool:
        return sum(bool(test(each)) for each in self._examples) >= max(share * len(self._examples), 1)

    def fit(self, term: Term, name_words: Iterable[str]) -> float:
        """From 0 to 1. Without values, everything fits."""
        if self.profile.has_objects and not self._examples:
            return 1 if term.takes_entities else 0.4
        if not self._examples:
            return 1
        fit = max(map(self._range_fit, term.ranges), default=0.95)
        return fit * (1 if all(self._met.get(word, True) for word in name_words) else 0.5)

    def _range_fit(self, iri: str) -> float:
        kind, wanted = self.kind, range_kind(iri)
        if is_measure(iri):
            return 1 if kind in NUMBERS else 0.95 if kind == "String" and self.have_digits else 0.5
        if wanted is None:  # the value would name an entity
            return {"String": 0.95, "Uri": 0.95, "Integer": 0.75}.get(kind, 0.45)
        if kind == wanted or (self.are_years and wanted == "Date") or (self.are_bits and wanted == "Boolean"):
            return 1
        if kind == "String" and self.have_digits and (kind, wanted) not in _FITS:
            return 0.8  # a number or a date in a spelling that has no parser
        return _FITS.get((kind, wanted), 0.4)
