"""The date patterns that a value's spelling allows."""

import re
from collections.abc import Iterator, Sequence

from sericin.kg.semantics.profiling.model import DataKind, Reading

_LANGUAGES = ("en", "de", "fr", "es", "it", "nl", "pt")
_TIME = (
    r"(?P<hour>\d{1,2}):\d\d(?::\d\d(?:\.\d+)?)?(?P<half> ?[AaPp][Mm])?(?P<zone> ?(?:[A-Z]{1,4}|[+-]\d\d(?::?\d\d)?))?"
)
_WITH_TIME = re.compile(rf"(?P<date>.+?)(?:(?P<gap>T|,? +(?:at |um )?){_TIME})?")
_YEAR_FIRST = re.compile(r"\d{4}([-/.])\d\d?\1\d\d?(?P<zone>Z|[+-]\d\d:\d\d)?")
_YEAR_LAST = re.compile(r"\d\d?([-/]|\. ?)\d\d?\1(?P<year>\d{4}|\d\d)")
_WEEKDAY = r"(?:(?P<weekday>[^\W\d]{2,}\.?), )?"
_MONTH = r"[^\W\d]{3,}\.?"
_DAY_THEN_NAME = re.compile(
    rf"{_WEEKDAY}\d\d?(?P<a>\.? de |\.? |[-/]){_MONTH}(?P<b> de |,? |[-/])(?P<year>\d{{4}}|\d\d)"
)
_NAME_THEN_DAY = re.compile(rf"{_WEEKDAY}{_MONTH}(?P<a>[ -])\d\d?(?P<b>,? |-)(?P<year>\d{{4}})")
_SERIAL = re.compile(r"([1-6]\d{4})(?:[.,]\d+)?")  # 1927 to 2091
_PACKED = re.compile(r"(?:19|20)\d{6}")


def date_readings(value: str, *, may_be_packed: bool) -> Iterator[Reading]:
    """With `may_be_packed`, eight digits count as a date."""
    if re.fullmatch(r"(?:19|20)\d\d-[01]\d", value):
        yield _parsing("YearMonth", "uuuu-MM", "w3c YearMonth", "year and month")
    elif time := re.fullmatch(_TIME, value):
        yield _parsing("Time", _time_pattern(time), "xsdTime", "time of day")
    elif parts := _WITH_TIME.fullmatch(value):
        for pattern, label, language in _day_patterns(parts["date"], may_be_packed=may_be_packed):
            if parts["hour"]:
                pattern = f"{pattern}['{parts['gap']}'{_time_pattern(parts)}]"
                yield _parsing("DateTime", pattern, "w3cDateTime", f"{label}, with time", language)
            elif "uuuu" in pattern:
                yield _parsing("Date", pattern, "w3c Date", label, language)
            else:  # only this parser puts a year such as 85 in the past
                parameters = {"format": pattern.replace("uu", "yy"), "locale": language}
                yield Reading("Date", "parseDate", parameters, f"{label}, two-digit year")


def serial_readings(sample: Sequence[str]) -> Iterator[Reading]:
    """A spreadsheet's day numbers, unless they could all be a year and a day of that year, as in 24085."""
    days = [int(found[1]) for each in sample if (found := _SERIAL.fullmatch(each))]
    if len(days) >= 0.9 * len(sample) and not all(1 <= each % 1000 <= 366 for each in days):
        parameters = {"inputDateFormatId": "spreadsheet serial", "outputDateFormatId": "w3cDateTime"}
        yield Reading("DateTime", "DateTypeParser", parameters, "spreadsheet serial, with time")


def as_date(reading: Reading) -> Reading:
    """The same reading without the time."""
    parameters = {**reading.parameters, "outputDateFormatId": "w3c Date"}
    return Reading("Date", reading.parser, parameters, reading.label.removesuffix(", with time"))


def _day_patterns(text: str, *, may_be_packed: bool) -> Iterator[tuple[str, str, str]]:
    if found := _YEAR_FIRST.fullmatch(text):
        yield f"uuuu{found[1]}M{found[1]}d{'[XXX]' * bool(found['zone'])}", "year first", ""
    elif found := _YEAR_LAST.fullmatch(text):
        mark, year = found[1], "u" * len(found["year"])
        yield f"d{mark}M{mark}{year}", "day first", ""
        yield f"M{mark}d{mark}{year}", "month first", ""
        if (mark, year) == ("-", "uu"):
            yield "uu-M-d", "year first", ""
    elif may_be_packed and _PACKED.fullmatch(text):
        yield "uuuuMMdd", "year first", ""
    elif found := _DAY_THEN_NAME.fullmatch(text) or _NAME_THEN_DAY.fullmatch(text):
        weekday = f"{'EEEE' if len(found['weekday']) > 4 else 'EEE'}, " if found["weekday"] else ""
        for language in _LANGUAGES:
            for month in ("MMM", "MMMM"):
                first, second = ("d", month) if found.re is _DAY_THEN_NAME else (month, "d")
                pattern = f"{weekday}{first}'{found['a']}'{second}'{found['b']}'{'u' * len(found['year'])}"
                yield pattern, "with the month's name", language


def _time_pattern(time: re.Match[str]) -> str:
    clock = f"h:mm[:ssf]{' ' * time['half'].startswith(' ')}a" if time["half"] else "H:mm[:ssf]"
    zone = time["zone"] or ""
    letters = "z" if re.search("[A-Z]{2}", zone) else "XX" if re.search(r"\d{4}", zone) else "XXX"
    letters = "X" if re.fullmatch(r" ?[+-]\d\d", zone) else letters
    return f"{clock}[{' ' * zone.startswith(' ')}{letters}]"


def _parsing(kind: DataKind, pattern: str, output: str, label: str, language: str = "") -> Reading:
    parameters = {"alternativeInputFormat": pattern, "outputDateFormatId": output}
    return Reading(kind, "DateTypeParser", parameters | ({"inputLocale": language} if language else {}), label)
