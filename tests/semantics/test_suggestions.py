"""Suggestions and alignment, through the library."""

import csv
from dataclasses import replace
from functools import cache

import polars as pl
import pytest

from sericin.kg.semantics.matching.alignment import align
from sericin.kg.semantics.matching.classes import match_classes
from sericin.kg.semantics.matching.datatypes import conversion
from sericin.kg.semantics.matching.properties import match_properties
from sericin.kg.semantics.profiling.detection import parse
from sericin.kg.semantics.vocabularies.catalog import Catalog
from sericin.kg.semantics.vocabularies.reading import read_file
from tests.reference import SHARED, needs_shared
from tests.semantics.business_tables import accuracy, profile

pytestmark = needs_shared
SCHEMA = "https://schema.org/"


@cache
def catalog(name):
    return Catalog([read_file(SHARED / name)])


def schema_org():
    return catalog("vocabularies/schemaorg.ttl")


@pytest.mark.parametrize("options", [{}, {"with_values": False}, {"damage": True}], ids=str)
def test_the_first_suggestion_is_right_for_most_columns_of_held_out_tables(options):
    assert accuracy("held-out.txt", schema_org(), **options)[0] >= 0.8


@pytest.mark.parametrize(
    ("class_name", "header", "pool", "expected", "reason"),
    [
        ("Product", "Weigth", "weight", "weight", "misspelling"),
        ("Product", "manufctr", "name", "manufacturer", "abbreviation"),
        ("Person", "Geburtsort", "location", "birthPlace", "translation"),
        ("Person", "date de naissance", "birthDate", "birthDate", "Date values suit"),
        ("Person", "column 7", "email", "email", "look like 'email'"),
        ("Person", "title", "honorificPrefix", "honorificPrefix", "look like"),
        ("Person", "title", "name", "jobTitle", "matches"),
        ("Organization", "employees", "number", "numberOfEmployees", "matches"),
        ("Organization", "Bradstreet", "code", "duns", "description mentions 'bradstreet'"),
        ("Organization", "zip", "postalCode", "postalCode", "address / postalCode"),
    ],
)
def test_each_kind_of_evidence_counts_and_is_given_as_the_reason(class_name, header, pool, expected, reason):
    first, *_ = match_properties([profile(header, pool)], schema_org(), [SCHEMA + class_name])
    assert first.target.term.name == expected
    assert reason in first.reason


@pytest.mark.parametrize(
    ("class_name", "header", "pool", "expected"),
    [
        ("Organization", "hq_town", "addressLocality", "address / addressLocality"),
        ("Organization", "industry_naics", "code", "naics"),
        ("Event", "ticket_price", "price", "offers / price"),
        ("Hotel", "pets", "publicAccess", "petsAllowed"),
        ("Hotel", "rooms", "number", "numberOfRooms"),
        ("Hotel", "stars", "number", "starRating / ratingValue"),
        ("Place", "rating", "price", "aggregateRating / ratingValue"),
        ("Product", "reviews", "number", "aggregateRating / reviewCount"),
        ("Person", "customer_email", "email", "email"),
        ("Person", "spouse_name", "person", "spouse"),
        ("Person", "manager_email", "email", None),
        ("Person", "emergency_phone", "telephone", None),
        ("Event", "organizer_email", "email", None),
    ],
)
def test_a_suggestion_is_confident_if_the_words_that_differ_are_accounted_for(class_name, header, pool, expected):
    first, *_ = match_properties([profile(header, pool)], schema_org(), [SCHEMA + class_name])
    assert (first.target.label if first.confidence > 0.55 else None) == expected


def test_whole_numbers_for_a_range_of_decimals_get_a_rule_that_takes_fractions():
    how = conversion(replace(profile("price", "number"), is_xsd_spelled=False), schema_org().term(SCHEMA + "price"))
    assert (how.value_type.kind, parse(how.parser, pl.Series(["5.50 USD"]))[0]) == ("Decimal", "5.5")


def test_labels_in_other_languages_count():
    first, *_ = match_properties([profile("Klíčové slovo", "word")], catalog("vocabularies/dcat.ttl"), [])
    assert first.target.term.name == "keyword"


@pytest.mark.parametrize(
    ("name", "columns", "expected"),
    [
        ("export", "first_name=givenName last_name=familyName dob=birthDate email=email", "Person"),
        ("Lieferanten", "Firma=name Gründung=year USt-Id=code Telefon=telephone", "Organization"),
        ("sheet1", "sku=sku name=name brand=name colour=word ean=gtin13", "Product"),
        ("events", "title=name start=startDate end=endDate venue=location", "Event"),
        ("hotels", "name=name lat=latitude lon=longitude phone=telephone", "Hotel"),
    ],
)
def test_a_class_is_suggested_by_the_columns_and_the_table_name(name, columns, expected):
    profiles = [profile(*each.split("=")) for each in columns.split()]
    assert match_classes(profiles, schema_org(), [name])[0].term.name == expected


def test_the_conference_ontologies_are_aligned_better_than_by_aml():
    folder = "suites/matching/oaei-conference"
    with (SHARED / folder / "reference.csv").open() as file:
        gold = {(row["pair"], row["source"], row["target"]) for row in csv.DictReader(file)}
    found = {
        (pair, each.source, each.target)
        for pair in {pair for pair, *_ in gold}
        for each in align(*(catalog(f"{folder}/ontologies/{name}.owl") for name in pair.split("-")))
    }
    assert 2 * len(found & gold) / (len(found) + len(gold)) > 0.739
