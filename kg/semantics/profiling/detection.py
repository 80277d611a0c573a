"""Finds the type of a path. A sample proposes readings, and their real parsers then judge every value."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import polars as pl

from sericin.kg.model.errors import InvalidInputError
from sericin.kg.operators.transformer import TRANSFORMERS, Transformer
from sericin.kg.plugins.context import PluginContext
from sericin.kg.semantics.profiling.date_readings import as_date, date_readings, serial_readings
from sericin.kg.semantics.profiling.model import NUMBERS, Reading
from sericin.kg.transform.value_types import VALIDATORS

MIN_FIT = 0.9  # of the values, placeholders aside
_MIN_SAMPLE_FIT = 0.7
_MIN_READ = 0.3  # of the sample; low, so that a column in two date orders is noticed
_STRAY_SHARE = 0.05  # below it, values that only a rival reads are taken for slips
_MAX_TYPED_LENGTH = 80
PLACEHOLDER = (
    r"(?i)^\s*(?:#?n/?a|n\.\s?a\.?|k\.\s?a\.?|nan|null|none|nil|unknown|tbd|tba|\\N|[-–—?.]+"
    r"|#(?:div/0|ref|value|num)!)\s*$"
)

_TRUTHS = {
    "true": "false", "yes": "no", "y": "n", "t": "f", "ja": "nein", "j": "n", "wahr": "falsch", "oui": "non",
    "vrai": "faux", "sí": "no", "si": "no", "sì": "no", "sim": "não",
}  # fmt: skip
_NUMBER = re.compile(r"\D{0,8}\d[\d\s.,'’．，]*(?:[eE][+-]?\d+)?\D{0,9}")
# Postal codes, phone numbers and the like, which a number would change.
_CODE = r"^\s*(?:[0０][0-9０-９]+|0[0-9]*(?:[ .][0-9]+){2,}|0[0-9]+ [0-9]+|\+[0-9 ]{7,}|[0-9]+[eE][0-9]+)\s*$"
_DATE_NAME = re.compile(r"(?i)dat[aeu]|fecha|day|dob|birth|born|created|updated|modified|_(?:at|on|dt)$")
# Any five digits could be a day's number, so only a whole word for a date will do.
_SERIAL_NAME = re.compile(r"(?:(?<![A-Za-z])(?i:date|fecha|dob|born)|Date|(?i:datum|birthdate|birthday))(?![a-z])")
_LINK = re.compile(r"(?i)(?:https?|ftp)://|(?:urn|mailto):")


@dataclass(frozen=True, slots=True)
class Detection:
    reading: Reading = Reading()
    parsed: pl.Series | None = None  # beside the values; null where the parser refuses
    alternatives: tuple[Reading, ...] = ()


def parse(reading: Reading, values: pl.Series) -> pl.Series:
    """Each value in XSD spelling, or null."""
    parser = _parser(reading.parser, tuple(reading.parameters.items()))
    parsed = parser([values], len(values)).values
    if reading.kind in ("Uri", "Duration", "Boolean"):  # their parsers refuse nothing
        return pl.select(pl.when(VALIDATORS[reading.kind](parsed)).then(parsed)).to_series()
    return parsed


@lru_cache(maxsize=200)
def _parser(plugin: str, parameters: tuple[tuple[str, str], ...]) -> Transformer:
    return TRANSFORMERS[plugin].build(dict(parameters), PluginContext())


def _are_plain_integers(values: pl.Series) -> bool:
    """Several times faster than the parser, and true of most columns of numbers."""
    return values.cast(pl.Int64, strict=False).cast(pl.String).equals(values)


def detect(name: str, values: pl.Series, counts: pl.Series, sample: Sequence[str]) -> Detection:
    """`values` are distinct, and `counts` says how often each occurs."""
    tried = pl.Series(sample, dtype=pl.String)
    tried = tried.filter(~tried.str.contains(PLACEHOLDER))
    if tried.is_empty():
        return Detection()
    if not _DATE_NAME.search(name) and _are_plain_integers(tried) and _are_plain_integers(values):
        return Detection(next(_number_readings(())), values)
    for family in _families(name, tried.str.strip_chars().to_list()):
        promising = [each for each in family if _fits_sample(each, tried)]
        if promising and (found := _best(promising, values, counts)):
            is_changed = found.parsed is None or not found.parsed.equals(values)
            if found.reading.kind in NUMBERS and is_changed and values.str.contains(_CODE).any():
                break
            return _without_midnights(found, values)
    return Detection()


def _fits_sample(reading: Reading, sample: pl.Series) -> bool:
    try:
        return parse(reading, sample).count() >= _MIN_READ * len(sample)
    except InvalidInputError:  # a spelling that makes no pattern
        return False


def _families(name: str, sample: Sequence[str]) -> Iterator[list[Reading]]:
    """The readings of one family compete with each other, the plainest first."""

    def are_most(pattern: re.Pattern[str]) -> bool:
        return sum(bool(pattern.match(each)) for each in sample) >= _MIN_SAMPLE_FIT * len(sample)

    if are_most(_LINK):
        yield [Reading("Uri", "trim", label="IRI")]
    if are_most(re.compile(r"-?PT?\d")):
        yield [Reading("Duration", "trim", label="ISO duration")]
    yield list(_truth_readings(sample))
    short = [each for each in sample if len(each) <= _MAX_TYPED_LENGTH]
    # One value of each spelling is enough, and those with a time go first, since they also read plain days.
    spellings = {re.sub(r"[^\W\d]{2,}", "a", re.sub(r"\d", "0", each)): each for each in short[::-1]}
    dates: list[Reading] = []
    for value in sorted(spellings.values(), key=len, reverse=True)[:20]:
        dates += [
            each for each in date_readings(value, may_be_packed=bool(_DATE_NAME.search(name))) if each not in dates
        ]
    yield dates
    if _SERIAL_NAME.search(name):
        yield list(serial_readings(sample))
    if sum(bool(_NUMBER.fullmatch(each)) for each in short) >= _MIN_SAMPLE_FIT * len(sample):
        yield list(_number_readings(short))


def _truth_readings(sample: Sequence[str]) -> Iterator[Reading]:
    seen = {each.lower() for each in sample}
    for yes, no in _TRUTHS.items():
        # A lone F or N is more often a code.
        if seen >= {yes, no} or (seen <= {yes, no} and len(yes) > 2):
            pairs = {
                spell(word): meaning
                for word, meaning in ((yes, "true"), (no, "false"))
                for spell in (str.lower, str.capitalize, str.upper)
            }
            table = ",".join(f"{word}:{meaning}" for word, meaning in pairs.items())
            yield Reading("Boolean", "map", {"map": table, "default": f"neither {yes} nor {no}"}, f"{yes} or {no}")
            return


def _number_readings(sample: Sequence[str]) -> Iterator[Reading]:
    text = unicodedata.normalize("NFKC", " ".join(sample))
    brackets = {"bracketsForNegative": "true"} if "(" in text else {}
    is_english = re.search(r"[$£]", text) and not re.search(r",\d\d?(?!\d)", text)
    has_points_only = "," not in text and re.search(r"\.\d\d?(?!\d)", text)
    for comma in (False,) if is_english or has_points_only else (False, True):
        for thousands in (False, True):
            parameters = {"commaAsDecimalPoint": str(comma).lower(), "thousandSeparator": str(thousands).lower()}
            label = f"decimal {'comma' if comma else 'point'}{', grouped digits' * thousands}"
            # Prices such as 2,00 are decimals, even if none has cents yet.
            if not re.search(r",\d" if comma else r"\.\d", text):
                yield Reading("Integer", "IntegerParser", parameters, "whole number" + ", grouped digits" * thousands)
            yield Reading("Decimal", "FloatTypeParser", parameters | brackets, label)


def _best(readings: Sequence[Reading], values: pl.Series, counts: pl.Series) -> Detection | None:
    def weight(where: pl.Series) -> int:
        return int(counts.filter(where).sum())

    judged: list[tuple[Reading, pl.Series]] = []
    for reading in readings:
        if not any(_is_settled_by(reading, *each, values) for each in judged):
            judged.append((reading, parse(reading, values)))
    best, parsed = max(judged, key=lambda each: weight(each[1].is_not_null()))
    if len(judged) == 1 and not parsed.has_nulls():
        return Detection(best, parsed)
    refused = parsed.is_null()
    rivals: list[tuple[Reading, pl.Series]] = []
    for reading, other in judged:
        if reading is not best and all(_disagree(reading, other, *each) for each in ((best, parsed), *rivals)):
            for_best, for_other = weight(other.is_null() & ~refused), weight(other.is_not_null() & refused)
            if for_other >= _STRAY_SHARE * for_best:
                rivals.append((reading, other))
    for _, other in rivals:
        refused &= other.is_null()
    placeholders = int(counts.filter(refused).filter(values.filter(refused).str.contains(PLACEHOLDER)).sum())
    if weight(~refused) < MIN_FIT * (int(counts.sum()) - placeholders):
        return None
    return Detection(alternatives=(best, *(each for each, _ in rivals))) if rivals else Detection(best, parsed)


def _is_settled_by(reading: Reading, earlier: Reading, parsed: pl.Series, values: pl.Series) -> bool:
    """Whether a number reading can neither read more than an earlier one, nor read anything differently."""
    if reading.kind not in NUMBERS or parsed.has_nulls():
        return False
    same_mark = reading.parameters["commaAsDecimalPoint"] == earlier.parameters["commaAsDecimalPoint"]
    return same_mark or (parsed.equals(values) and earlier.kind == "Integer")


def _disagree(reading: Reading, parsed: pl.Series, other_reading: Reading, other: pl.Series) -> bool:
    if reading.kind in NUMBERS:
        return bool((parsed.cast(pl.Float64, strict=False) != other.cast(pl.Float64, strict=False)).any())
    if reading.label.partition(",")[0] == other_reading.label.partition(",")[0]:
        return False
    return bool(parsed.ne_missing(other).any())


def _without_midnights(found: Detection, values: pl.Series) -> Detection:
    """Spreadsheets and databases give plain days a time."""
    if found.parsed is None or found.reading.kind != "DateTime" or not found.parsed.str.ends_with("T00:00:00").all():
        return found
    return Detection(as_date(found.reading), parse(as_date(found.reading), values))
