"""Scores suggestions on labelled tables."""

import random
import re
from dataclasses import replace
from functools import cache
from pathlib import Path

import polars as pl

from sericin.kg.datasets.dataset import SourcePath
from sericin.kg.model.names import form_encode
from sericin.kg.model.paths import Forward
from sericin.kg.semantics.matching.properties import match_properties
from sericin.kg.semantics.profiling.model import PathProfile
from sericin.kg.semantics.profiling.statistics import describe
from sericin.kg.semantics.profiling.tallies import ValueTally

POOLS = {
    "word": "alpha|beta|gamma",
    "name alternateName legalName": "Blue Heron|North Star|Old Mill",
    "person employee legalRepresentative": "Ada Park|Bo Lind|Cy Reed",
    "givenName additionalName": "Ada|Bo|Cy",
    "familyName": "Park|Lind|Reed",
    "honorificPrefix": "Mr|Ms|Dr",
    "gender": "F|M|F",
    "email": "a@example.org|b@example.org|c@example.org",
    "telephone faxNumber": "+44 20 7946 0001|+44 20 7946 0002|+44 20 7946 0003",
    "url sameAs hasMap": "https://example.org/a|https://example.org/b|https://example.org/c",
    "image logo photo": "https://example.org/a.jpg|https://example.org/b.jpg|https://example.org/c.jpg",
    "birthDate foundingDate startDate endDate releaseDate": "2001-02-03|1999-12-24|2010-06-30",
    "year": "1976|2005|1998",
    "time": "19:00|20:30|09:00",
    "code identifier productID sku mpn model branchCode asin taxID vatID companyRegistration": "A1001|B2002|C3003",
    "number numberOfEmployees maximumAttendeeCapacity inventoryLevel reviewCount": "12|340|56",
    "price weight aggregateRating": "4.5|1.25|3.9",
    "latitude longitude": "48.137|11.57549|52.52",
    "gtin13": "4006381333931|5901234123457|4012345678901",
    "gtin12": "036000291452|012345678905|042100005264",
    "address streetAddress extendedAddress": "10 Fleet Street|7 Mill Lane|221 High Road",
    "postalCode": "30159|50667|01067",
    "addressLocality location workLocation homeLocation": "Leeds|Lyon|Bremen",
    "addressCountry nationality": "France|Spain|Canada",
    "priceCurrency": "EUR|USD|EUR",
    "publicAccess": "true|false|true",
    "description": "Known for good work.|A short note on it.|Nothing more to say.",
}
VALUES = {name: values.split("|") for names, values in POOLS.items() for name in names.split()}


@cache
def _described(pool):
    tally = ValueTally(10)
    tally.add(pl.Series(VALUES.get(pool, VALUES["word"])))
    return describe(SourcePath(()), tally, 3)


def profile(header, pool):
    return replace(PathProfile(path=()) if pool is None else _described(pool), path=(Forward(form_encode(header)),))


def damaged(header, chance):
    """With two letters swapped, one missing, or the vowels of a long word left out."""
    word = max(re.findall(r"[A-Z]?[^\W\dA-Z_]+", header), key=len, default="")
    if len(word) < 6:
        return header
    at = chance.randrange(1, len(word) - 1)
    swapped = word[:at] + word[at + 1] + word[at] + word[at + 2 :]
    return header.replace(word, chance.choice([swapped, word[:at] + word[at + 1 :], re.sub(r"\B[aeiou]", "", word)]))


def outcomes(name, catalog, *, with_values=True, damage=False):
    """For each labelled column: its class, its header, the first suggestion, and the right ones."""
    chance = random.Random(1)
    for line in (Path(__file__).parent / name).read_text().splitlines():
        class_name, columns = line.split(": ", 1)
        profiles, answers = [], []
        for column in columns.split("; "):
            header, right, pool = re.fullmatch(r"([^=]+)=?([^@]*)@?(.*)", column).groups()
            answers.append(right.split())
            pool = pool or (answers[-1] or [""])[0].rpartition("/")[2]
            profiles.append(profile(damaged(header, chance) if damage else header, pool if with_values else None))
        first = {}
        for match in match_properties(profiles, catalog, [f"https://schema.org/{class_name}"]):
            first.setdefault(match.path, "/".join(each.name for each in (match.target.link, match.target.term) if each))
        yield from (
            (class_name, each.name, first.get(each.path), right)
            for each, right in zip(profiles, answers, strict=True)
            if right
        )


def accuracy(name, catalog, **options):
    found = list(outcomes(name, catalog, **options))
    return sum(first in right for *_, first, right in found) / len(found), len(found)
