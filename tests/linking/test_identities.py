"""The names under which records with default URIs are stored."""

import random

import polars as pl
import pytest

from sericin.kg.linking.identities import Names
from sericin.kg.linking.tables import Table, Tables
from sericin.kg.model.paths import Forward
from tests.linking.shapes import Random, families


def table(rows):
    uris = pl.Series([f"urn:instance:a#{at}" for at in range(len(rows))])
    return Names(Tables(Table(uris, {(Forward(each.name),): each for each in pl.DataFrame(rows)}))), uris


def test_a_name_that_was_stored_earlier_still_fits():
    names, uris = table([{"id": "0", "town": "Ulm", "size": "10", "name": "Anna"}])
    stored = "urn:sericin:record:source:776e6691c9cdb9bba13ec43946e6420c7d123884209900000000000000000000"
    assert names.lasting(uris).to_list() == [stored]


@pytest.mark.parametrize("ids", ["none", "lasting", "renumbered"])
@pytest.mark.parametrize("seed", range(5))
def test_a_name_leads_to_its_own_record_or_to_none(ids, seed):
    rng, people = random.Random(seed), [{"sex": "", **each} for each in families(Random(seed), 300)]

    def export(numbers):
        keys = {"none": [""] * len(numbers), "lasting": numbers, "renumbered": range(len(numbers))}[ids]
        return table([{"id": str(key), **people[each]} for key, each in zip(keys, numbers, strict=True)])

    names, uris = export(list(range(250)))
    stored, edited = names.lasting(uris), set(rng.sample(range(240), 20))
    for each in edited:
        people[each]["street"] = "moved"
    numbers = [each for each in range(300) if rng.random() < 0.9]
    if seed % 2:
        rng.shuffle(numbers)
    names, uris = export(numbers)
    known = {each: uri for each, uri in zip(numbers, uris, strict=True) if ids == "lasting" or each not in edited}
    assert names.present(stored).to_list() == [known.get(each, name) for each, name in enumerate(stored)]
