"""XSD dates, Java's date patterns, timestamps and durations."""

import calendar
import operator
import random
from datetime import UTC, date, datetime, timedelta, timezone

import polars as pl
import pytest

from sericin.kg.operators.xsd_dates import XSD_FORMS, parse_date_times, parse_dates
from tests.operators.batches import error_of, transform_all
from tests.operators.running import transform

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def milliseconds(moment):
    return (moment - EPOCH) // timedelta(milliseconds=1)


def some_moments(seed, count=400):
    chance = random.Random(seed)
    zones = [UTC, timezone(timedelta(hours=2)), timezone(-timedelta(hours=9, minutes=30))]
    steps = [chance.randint(-(10**13), 10**13) // (unit := chance.choice([1, 1000])) * unit for _ in range(count)]
    return [(EPOCH + timedelta(milliseconds=step)).astimezone(chance.choice(zones)) for step in steps]


def test_only_days_of_the_calendar_are_dates():
    days = [(year, month, day) for year in (1900, 2000, 2023, 2024) for month in range(14) for day in range(33)]
    days += [(year, 2, 29) for year in range(1, 12_500)]
    texts = pl.Series([f"{year:04}-{month:02}-{day:02}" for year, month, day in days])
    exists = [1 <= month <= 12 and 1 <= day <= calendar.monthrange(year, month)[1] for year, month, day in days]
    assert texts.str.contains(XSD_FORMS["date"]).to_list() == exists
    assert parse_dates(texts).is_not_null().to_list() == exists
    assert parse_date_times(texts + "T10:00:00").is_not_null().to_list() == exists


@pytest.mark.parametrize(
    ("form", "valid", "invalid"),
    [
        ("date", ["-0044-03-15", "2024-01-01+14:00"], ["24-01-01", "2024-1-01", "2024-01-01+14:01", "2024-01-01\n"]),
        ("dateTime", ["2024-01-01T24:00:00", "2024-01-01T01:02:03.5Z"], ["2024-01-01T24:00:01", "2024-01-01 10:00:00"]),
        ("time", ["23:59:59.999-05:00"], ["23:59", "23:60:00"]),
        ("gMonthDay", ["--02-29"], ["--02-30", "--04-31"]),
        ("duration", ["P1Y", "-PT0.5S", "P1M2DT3M"], ["P", "PT", "P1YT", "P1S", "P1D1M", "P-1D"]),
    ],
)
def test_forms(form, valid, invalid):
    assert pl.Series(valid + invalid).str.contains(XSD_FORMS[form]).to_list() == [
        *map(valid.__contains__, valid + invalid)
    ]


def test_instants_and_days_agree_with_python():
    moments = some_moments(1)
    texts = pl.Series([moment.isoformat().replace("+00:00", "Z") for moment in moments])
    assert parse_date_times(texts).to_list() == list(map(milliseconds, moments))
    assert parse_dates(texts).to_list() == [(moment.date() - date(1970, 1, 1)).days for moment in moments]


def test_missing_fields_are_those_of_1970():
    texts = pl.Series(["1971", "1970-02", "1970-02-05:00", "--02", "---02", "01:00:00", "P1D", "1970-1-1"])
    hours = [365 * 24, 31 * 24, 31 * 24 + 5, 31 * 24, 24, 1, None, None]
    assert (parse_date_times(texts) // 3_600_000).to_list() == hours
    assert parse_dates(texts).to_list() == [365, 31, 31, None, None, None, None, None]


@pytest.mark.parametrize(
    ("pattern", "strftime"),
    [
        ("dd.MM.yyyy", "%d.%m.%Y"),
        ("yyyyMMddHHmmss", "%Y%m%d%H%M%S"),
        ("EEE, dd MMM yyyy HH:mm:ss Z", "%a, %d %b %Y %H:%M:%S %z"),
        ("EEEE MMMM dd yyyy 'at' hh:mm a", "%A %B %d %Y at %I:%M %p"),
        ("yyyy-DDD", "%Y-%j"),
    ],
)
def test_patterns_agree_with_strftime(pattern, strftime):
    moments = [moment.astimezone(UTC) for moment in some_moments(2)] * 3  # repeats are read only once
    written, days = [moment.strftime(strftime) for moment in moments], [str(moment.date()) for moment in moments]
    assert transform("timeToDate", [[str(milliseconds(each)) for each in moments]], {"format": pattern}) == written
    assert transform("parseDate", [written], {"format": pattern}) == days
    assert transform("DateTypeParser", [written], {"alternativeInputFormat": pattern}) == days


def test_weeks_follow_the_locale():
    days = [date(year, 1, 1) + timedelta(offset) for year in range(2015, 2030) for offset in range(-4, 5)]
    weeks, iso = [day.strftime("%G-W%V-%u") for day in days], list(map(str, days))
    pattern = "YYYY-'W'ww-e"
    assert transform("DateTypeParser", [iso], {"alternativeOutputFormat": pattern, "outputLocale": "de"}) == weeks
    assert transform("DateTypeParser", [weeks], {"alternativeInputFormat": pattern, "inputLocale": "de"}) == iso
    assert transform("DateTypeParser", [["2021-01-03"]], {"alternativeOutputFormat": pattern}) == ["2021-W02-1"]


@pytest.mark.parametrize(
    ("parameters", "value", "expected"),
    [
        ({}, "1-2-2020 junk", "2020-02-01"),
        ({}, " 01-02-20", "0020-02-01"),
        ({}, "31-02-2020", None),
        ({}, "01-13-2020", None),
        ({}, "01-01-99999999999", None),
        ({"lenient": "true"}, "0-13-2020", "2020-12-31"),
        ({"format": "d/M/yy"}, "5/6/99", "1999-06-05"),
        ({"format": "d/M/yy"}, "5/6/21", "2021-06-05"),
        ({"format": "d/M/yy"}, "5/6/1821", "1821-06-05"),
        ({"format": "YYYY-MM-dd"}, "2019-12-31", "2019-12-31"),
        ({"format": "d. MMM yyyy", "locale": "de_AT"}, "3. JÄNNER 2020", "2020-01-03"),
        ({"format": "d MMMM yyyy", "locale": "ru"}, "9 мая 1945", "1945-05-09"),
        ({"format": "EEE yyyy-MM-dd"}, "Mon 2024-02-29", None),
        ({"format": "yyyy-MM-dd HH:mm z"}, "2020-01-01 00:30 CET", "2019-12-31"),
        ({"format": "yyyy-MM-dd HH:mm z"}, "2020-01-01 00:30 XYZ", None),
        ({"format": "yyyy-MM-dd HH:mm:ss.SSS"}, "2020-01-01 23:59:59.999999", "2020-01-01"),
        ({"format": "yyyy-MM-ddTHH"}, "2020-01-01T10", None),
        ({"format": "yyyy 'open"}, "2020 open", None),
    ],
)
def test_parse_date(parameters, value, expected):
    assert transform("parseDate", [[value]], parameters) == ([expected] if expected else ValueError)


@pytest.mark.parametrize(
    ("reading", "value", "expected"),
    [
        ("dd.MM.uuuu", "29.02.2024", "2024-02-29T00:00:00"),
        ("dd.MM.uuuu", "30.02.2024", None),
        ("dd.MM.uuuu", "29.02.24", None),
        ("dd.MM.uuuu", "29.02.2024 junk", None),
        ("dd.MM.uu", "01.02.99", "2099-02-01T00:00:00"),
        ("[uuuu-MM-dd][M/d/uuuu][ h:mm a]", "7/4/2021 12:05 AM", "2021-07-04T00:05:00"),
        ("uuuu-MM-dd HH:mm:ss.SSSSSSx", "2021-07-04 10:00:00.123450-0330", "2021-07-04T10:00:00.12345-03:30"),
        ("uuuu-MM-dd HH:mm VV", "2021-07-04 10:00 Europe/Berlin", "2021-07-04T10:00:00+02:00"),
        ("uuuu-MM-dd HH:mm VV", "2021-07-04 10:00 Europe/Atlantis", None),
        ("MM/uuuu", "07/2021", None),
    ],
)
def test_conversion_to_a_date_time(reading, value, expected):
    parameters = {"alternativeInputFormat": reading, "outputDateFormatId": "w3cDateTime"}
    assert transform("DateTypeParser", [[value]], parameters) == ([expected] if expected else ValueError)


def test_a_refused_date_names_the_value_and_the_format():
    assert error_of("parseDate", [["2020/01/01"]]) == "'2020/01/01' is not a date in the format 'dd-MM-yyyy'."


@pytest.mark.parametrize(
    ("unit", "count", "moment"),
    [
        ("seconds", "-1", "1969-12-31T23:59:59Z"),
        ("day", "19782", "2024-02-29T00:00:00Z"),
        ("month", "-13", "1968-12-01T00:00:00Z"),
        ("year", "30", "2000-01-01T00:00:00Z"),
    ],
)
def test_timestamps_in_each_unit(unit, count, moment):
    assert transform("timeToDate", [[count]], {"unit": unit}) == [moment]
    assert transform("datetoTimestamp", [[moment]], {"unit": unit}) == [count]
    assert transform_all("timeToDate", [[["1.5"]], [[str(2**63 - 1)]]], {"unit": unit}) == [ValueError] * 2


@pytest.mark.parametrize(("comparator", "holds"), [("<", operator.lt), (">=", operator.ge)])
def test_dates_compare_as_instants(comparator, holds):
    moments = some_moments(3, 30)
    chance = random.Random(3)
    entities = [[chance.sample(moments, chance.randint(1, 2)) for _ in range(2)] for _ in range(300)]
    texts = [[[moment.isoformat() for moment in side] for side in entity] for entity in entities]
    expected = [[str(int(all(holds(a, b) for a in first for b in second)))] for first, second in entities]
    assert transform_all("compareDates", texts, {"comparator": comparator}) == expected


def test_a_duration_keeps_its_length():
    starts, ends = some_moments(4), some_moments(5)
    spans = transform_all("duration", [[[a.isoformat()], [b.isoformat()]] for a, b in zip(starts, ends, strict=True)])
    seconds = transform_all("durationInSeconds", [[span] for span in spans])
    assert [float(each) for (each,) in seconds] == [(b - a).total_seconds() for a, b in zip(starts, ends, strict=True)]


def test_durations_of_all_pairs():
    spans = transform("duration", [["2020-01-01", "2020-01-02"], ["2020-01-03", "2020-01-05"]])
    assert transform("durationInDays", [spans]) == ["2.0", "4.0", "1.0", "3.0"]
    assert transform("duration", [["2020-01-01"], ["soon"]]) is ValueError
    assert transform("durationInDays", [["3 days"]]) is ValueError
    assert transform("numberToDuration", [["1.001", "-90"]], {"unit": "seconds"}) == [
        "P0Y0M0DT0H0M1.001S",
        "-P0Y0M0DT0H1M30.000S",
    ]


def test_date_validators():
    year = {"minDate": "2020-01-01", "maxDate": "2020-12-31"}
    values = ["2020-01-01", "2020-12-31T23:00:00", "2020-01-01T00:30:00+01:00", "2021-01-01", "2020-02-30"]
    assert transform_all("validateDateRange", [[[value]] for value in values], year) == [
        *([value] for value in values[:2]),
        *[ValueError] * 3,
    ]
    assert transform("validateDateRange", [[]], year | {"minDate": "1.1.2020"}) is ValueError
    entities = [[["2020"], ["2020"]], [["2021", "2019"], ["2020"]], [["2020"], []], [[], ["2020"]], [["2020"], ["x"]]]
    expected = [["2020"], ValueError, ValueError, [], ValueError]
    assert transform_all("validateDateAfter", entities, {"allowEqual": "true"}) == expected


def test_the_current_date_is_now():
    before = datetime.now(UTC) - timedelta(milliseconds=1)
    (now,) = transform("currentDate", [])
    assert before <= datetime.fromisoformat(now) <= datetime.now(UTC)
