"""The reader and the index, without a server."""

import pickle
import random

import pytest
from rapidfuzz.distance import OSA

from sericin.kg.semantics.reconciliation._lookup import look_up
from sericin.kg.semantics.reconciliation.sources import Sources
from sericin.kg.semantics.vocabularies.catalog import Catalog
from sericin.kg.semantics.vocabularies.index import Among
from sericin.kg.semantics.vocabularies.index_files import private_index
from sericin.kg.semantics.vocabularies.model import Term, Text, Vocabulary, listings_of
from sericin.kg.semantics.vocabularies.reading import read_file
from sericin.kg.semantics.vocabularies.searching import search
from sericin.kg.semantics.vocabularies.trees import Extent, paths_to, roots, unfold
from tests.vocabularies.support import EX, PREFIXES, ZOO_TURTLE


@pytest.fixture
def read(tmp_path):
    def vocabulary(turtle):
        (path := tmp_path / "vocabulary.ttl").write_text(PREFIXES + turtle, encoding="utf-8")
        return read_file(path)

    return vocabulary


def named(*names):
    terms = {f"urn:{name}": Term(iri=f"urn:{name}", kind="concept", labels=(Text(name),)) for name in names}
    return private_index(Vocabulary(iri="urn:terms", terms=terms))


def test_owl_expressions_and_skos_xl_are_spelt_out(read):
    terms = read("""
        zoo:Pet owl:equivalentClass [ owl:intersectionOf (zoo:Animal [ owl:onProperty zoo:owner ]) ] ; a owl:Class .
        zoo:Animal a owl:Class ; owl:unionOf (zoo:Cat zoo:Dog) . zoo:Cat a owl:Class .
        zoo:owner a owl:ObjectProperty ; rdfs:range zoo:Person .
        zoo:breeder rdfs:subPropertyOf zoo:owner ; owl:deprecated true .
        zoo:age rdfs:range [ owl:onDatatype xsd:integer ] .
        zoo:x a skos:Concept ; <http://www.w3.org/2008/05/skos-xl#prefLabel>
            [ <http://www.w3.org/2008/05/skos-xl#literalForm> "Ex"@en ] .
    """).terms
    assert terms[EX + "Pet"].parents == terms[EX + "Cat"].parents == (EX + "Animal",)
    assert terms[EX + "owner"].restricted_by == (EX + "Pet",)
    assert (terms[EX + "breeder"].ranges, terms[EX + "breeder"].deprecated) == ((EX + "Person",), True)
    assert (terms[EX + "age"].takes_literals, terms[EX + "age"].takes_entities) == (True, False)
    assert terms[EX + "x"].label() == "Ex"


def test_a_class_inherits_from_another_vocabulary(read):
    catalog = Catalog([read(ZOO_TURTLE), read("<urn:farm:Goose> rdfs:subClassOf zoo:Bird ; rdfs:label 'Goose' .")])
    assert [each.name for each in catalog.properties("urn:farm:Goose")] == ["wingSpan", "keptBy", "name"]
    assert [each.name for each in roots(catalog, "class")] == ["Animal", "Keeper", "Egg"]


def test_the_index_gives_back_the_vocabulary(read):
    vocabulary = read(ZOO_TURTLE)
    assert private_index(vocabulary).vocabulary == vocabulary == pickle.loads(pickle.dumps(vocabulary))


@pytest.mark.parametrize("seed", range(30))
def test_the_tree_of_any_hierarchy_has_every_term(seed):
    chance = random.Random(seed)
    iris = [f"urn:{number}" for number in range(10)]
    parents = {iri: tuple(set(chance.sample(iris, chance.choice([0, 1, 1, 2]))) - {iri}) for iri in iris}
    terms = {iri: Term(iri=iri, kind="class", parents=parents[iri]) for iri in iris}
    catalog = Catalog([Vocabulary(iri="urn:v", terms=terms, listings=listings_of(terms))])
    forest = unfold(catalog, roots(catalog, "class"), (), Extent(limit=10**6), "")
    assert {node.iri for node in forest.walk()} == set(iris)
    assert all(paths_to(catalog, iri) for iri in iris)


def test_a_lattice_with_a_trillion_paths_is_cut_short():
    terms = {
        f"urn:{level}{side}": Term(
            iri=f"urn:{level}{side}", kind="class", parents=(f"urn:{level - 1}a", f"urn:{level - 1}b")
        )
        for level in range(41)
        for side in "ab"
    }
    catalog = Catalog([Vocabulary(iri="urn:v", terms=terms, listings=listings_of(terms))])
    assert len(list(unfold(catalog, roots(catalog, "class"), (), Extent(), "").walk())) == 1000
    assert [len(path) for path in paths_to(catalog, "urn:40a")] == [41] * 20


@pytest.mark.parametrize("seed", range(5))
def test_search_finds_what_a_scan_of_the_labels_finds(seed):
    chance = random.Random(seed)
    words = ["".join(chance.choices("abcdefghij", k=chance.randint(2, 9))) for _ in range(60)]
    names = {" ".join(chance.sample(words, chance.randint(1, 3))) for _ in range(200)}
    index = named(*names)

    def found(text, limit=1000):
        return [hit.label.text for hit in search([index], text, Among(), limit)]

    for name in chance.sample(sorted(names), 40):
        starts = [word[: chance.randint(1, 9)] for word in name.split()]
        by_words = {
            each for each in names if all(any(word.startswith(start) for word in each.split()) for start in starts)
        }
        by_start = {each for each in names if each.replace(" ", "").startswith("".join(starts))}
        everything = found(" ".join(starts))
        assert set(everything) == by_words | by_start
        assert found(" ".join(starts), 3) == everything[:3]
        assert found(name)[0] == name
    for word in (each for each in words if len(each) > 4):
        slip = f"{word[:2]}z{word[3:]}"
        near = {name for name in names if any(OSA.distance(slip, each) <= 1 for each in name.split())}
        assert near <= set(found(slip))


@pytest.mark.parametrize(
    ("value", "names", "expected"),
    [
        ("C#", ["C", "C++"], None),
        ("c++", ["C", "C++"], "C++"),
        ("1.5", ["15"], None),
        ("-5", ["5"], None),
        ("A-", ["A", "A+"], None),
        ("E-Mail", ["email"], "email"),
        ("Lodz", ["Łódź"], "Łódź"),
        ("STRASSE", ["Straße"], "Straße"),
        ("pate", ["pâté", "pate"], "pate"),
        ("?", ["!", "?"], "?"),
        ("Type II diabetis", ["Type I diabetes"], None),
        ("Type II diabetis", ["Type I diabetes", "Type II diabetes"], "Type II diabetes"),
    ],
)
def test_forgiving_stops_where_the_meaning_changes(value, names, expected):
    assert look_up(Sources([named(*names)], Among()), value, True) == (expected and f"urn:{expected}")
