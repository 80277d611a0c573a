"""Parsers for coordinates and for the names of places."""

import re
import unicodedata
from functools import cache
from typing import Annotated, Literal

import polars as pl

from sericin.kg.operators.distinct import by_distinct, on_distinct
from sericin.kg.operators.java_numbers import divided, format_doubles
from sericin.kg.operators.locales import find_locale
from sericin.kg.operators.refusals import or_refused
from sericin.kg.operators.transformer import Transformer, each_value, transformer
from sericin.kg.plugins.registry import Example

_CONTINENTS = {"AF": "Africa", "AN": "Antarctica", "AS": "Asia", "EU": "Europe", "NA": "North America"}
_CONTINENTS |= {"OC": "Oceania", "SA": "South America"}
_STATES = dict(
    entry.split(" ", 1)
    for entry in re.split(
        r",\s+",
        """AL Alabama, AK Alaska, AZ Arizona, AR Arkansas, CA California, CO Colorado, CT Connecticut, DE Delaware,
        DC District of Columbia, FL Florida, GA Georgia, HI Hawaii, ID Idaho, IL Illinois, IN Indiana, IA Iowa,
        KS Kansas, KY Kentucky, LA Louisiana, ME Maine, MD Maryland, MA Massachusetts, MI Michigan, MN Minnesota,
        MS Mississippi, MO Missouri, MT Montana, NE Nebraska, NV Nevada, NH New Hampshire, NJ New Jersey,
        NM New Mexico, NY New York, NC North Carolina, ND North Dakota, OH Ohio, OK Oklahoma, OR Oregon,
        PA Pennsylvania, RI Rhode Island, SC South Carolina, SD South Dakota, TN Tennessee, TX Texas, UT Utah,
        VT Vermont, VA Virginia, WA Washington, WV West Virginia, WI Wisconsin, WY Wyoming""",
    )
)
# CLDR leads these former codes (ISO 3166-3) to the countries that took their place.
_WITHDRAWN_CODES = {"BUR", "DDR", "FXX", "TMP", "YMD", "ZAR"}

_NUMBER = r"[0-9]+(?:[.,][0-9]+)?"


def _angle(name: str, *, side_first: bool) -> str:
    side = f"(?<{name}_side>[NSEW])"
    angle = (
        rf"(?<{name}_sign>[+−-])?(?<{name}_degrees>{_NUMBER})"
        rf"(?:\s*[°º˚](?:\s*(?<{name}_minutes>{_NUMBER})\s*['′’](?:\s*(?<{name}_seconds>{_NUMBER})\s*(?:''|[\"″”]))?)?)?"
    )
    return rf"{side}\s*{angle}" if side_first else rf"{angle}\s*{side}?"


def _coordinates(values: pl.Series) -> pl.Series:
    def parts(*, side_first: bool) -> pl.Series:
        first, second = _angle("a", side_first=side_first), _angle("b", side_first=side_first)
        pair = rf"^\s*\(?{first}(?:\s*[,;/]\s*|\s+){second}\)?\s*$"
        return values.str.to_uppercase().str.extract_groups(pair)

    after, before = parts(side_first=False).struct.unnest(), parts(side_first=True).struct.unnest()
    fields = pl.DataFrame([column.fill_null(before[column.name]) for column in after])
    (first, first_side), (second, second_side) = _degrees(fields, "a"), _degrees(fields, "b")
    swapped = first_side.is_in(["E", "W"]) | second_side.is_in(["N", "S"])
    straight = first_side.is_in(["N", "S"]) | second_side.is_in(["E", "W"])
    latitude, longitude = second.zip_with(swapped, first), first.zip_with(swapped, second)
    # `48,2` is one number with a decimal comma as much as it is two.
    valid = ~(swapped & straight) & (latitude.abs() <= 90) & (longitude.abs() <= 180)
    valid &= ~values.str.contains(r"^\s*[+−-]?[0-9]+(?:,[0-9]+){1,2}\s*$")
    written = "GeoCoordinate(" + format_doubles(latitude) + "," + format_doubles(longitude) + ")"
    return pl.select(pl.when(valid).then(written)).to_series()


def _degrees(fields: pl.DataFrame, name: str) -> tuple[pl.Series, pl.Series]:
    """The signed angle, and the letter of its side."""
    degrees, minutes, seconds = (
        fields[f"{name}_{part}"].str.replace(",", ".").cast(pl.Float64) for part in ("degrees", "minutes", "seconds")
    )
    minutes, seconds, side = minutes.fill_null(0), seconds.fill_null(0), fields[f"{name}_side"].fill_null("")
    size = degrees + divided(minutes, 60) + divided(seconds, 3600)
    minus = fields[f"{name}_sign"].fill_null("+") != "+"
    negative = (minus | side.is_in(["S", "W"])) & (size > 0)
    valid = (minutes < 60) & (seconds < 60) & ~(minus & (side != ""))
    return pl.select(pl.when(valid).then((-size).zip_with(negative, size))).to_series(), side


@transformer(
    "GeoCoordinateParser",
    "Parse geo coordinate",
    "Parser",
    Example(
        [["33°52'30\" S, 151°12' E", "W 3.5 N 40.25"]], ["GeoCoordinate(-33.875,151.2)", "GeoCoordinate(40.25,-3.5)"]
    ),
    Example([["95.0, 10.0"]], ValueError),
)
def parse_coordinate() -> Transformer:
    """Reads two angles, in decimal degrees or with minutes and seconds, and gives `GeoCoordinate(latitude,longitude)`.

    The latitude comes first, unless N, S, E or W before or after the angles say otherwise. Any other value, and an
    angle out of range, is an error.
    """
    complaint = "is not a latitude and a longitude, such as 48.2, 16.4 or 48°12' N, 16°24' E."
    return each_value(lambda values: or_refused(values, on_distinct(values, _coordinates), complaint))


def _key(name: str) -> str:
    """Without letter case, accents and punctuation."""
    folded = unicodedata.normalize("NFKD", name.casefold().replace("&", "and"))
    return "".join(filter(str.isalnum, re.sub(r"\bst\b", "saint", folded)))


@cache
def _countries() -> dict[str, str]:
    from babel.core import get_global

    codes = {
        successors[0]: code
        for code, successors in get_global("territory_aliases").items()
        if re.fullmatch("[A-Z]{3}", code) and len(successors) == 1 and code not in _WITHDRAWN_CODES
    }
    found: dict[str, str] = {}
    for language in ("es", "fr", "de", "en"):  # a later one wins
        names = find_locale(language).territories
        found |= {_key(names[short]): code for short, code in codes.items() if short in names}
    return found | {_key(spelling): code for short, code in codes.items() for spelling in (short, code)}


@transformer(
    "GeoLocationParser",
    "Parse geo location",
    "Parser",
    Example([["new zealand", "Österreich", "jp"]], ["NZL", "AUT", "JPN"], {"parseTypeId": "country"}),
    Example([["Vermont", "Bavaria"]], ["VT", "Bavaria"], {"parseTypeId": "state", "fullStateName": "false"}),
)
def parse_location(
    *,
    parse_type_id: Annotated[Literal["continent", "country", "state", "city"], "The kind of place."],
    full_state_name: Annotated[bool, "Give a state's name, not its two-letter code."] = True,
) -> Transformer:
    """Gives one spelling for each place that it knows, whatever the letter case, accents and punctuation.

    A continent becomes its two-letter code. A country, given by its code or its usual English, German, French or
    Spanish name, becomes its three-letter ISO code. A state of the USA becomes its name or postal code. Cities and
    all other names only lose their surplus spaces.
    """

    def known() -> dict[str, str]:
        if parse_type_id == "country":
            return _countries()
        places = {"continent": _CONTINENTS, "state": _STATES}.get(parse_type_id, {})
        by_name = parse_type_id == "state" and full_state_name
        return {_key(each): name if by_name else code for code, name in places.items() for each in (code, name)}

    def parse(values: pl.Series) -> pl.Series:
        spellings = known()
        return by_distinct(lambda name: spellings.get(_key(name)) or " ".join(name.split()), pl.String)(values)

    return each_value(parse)
