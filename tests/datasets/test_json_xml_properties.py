"""The streaming reader, cut into tiny pieces, against paths followed on a document in memory."""

import json
import random
from xml.parsers import expat

import pytest

from sericin.kg.datasets.trees._reader import source_text, windows, xml_nodes
from sericin.kg.frames.entities import Shape
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.paths import Backward, Forward, PropertyFilter, format_path
from tests.datasets.tree_oracle import COMPARISONS, JsonDocument, XmlDocument
from tests.datasets.tree_support import TreeFile

SEEDS = range(40)
SYNTAXES = pytest.mark.parametrize(("name", "generate"), [("data.json", JsonDocument), ("data.xml", XmlDocument)])


def cut_small(monkeypatch, chance, document):
    monkeypatch.setattr(source_text, "PIECE_SIZE", max(3, len(document.source) // chance.choice([1, 5, 12, 25])))
    monkeypatch.setattr(xml_nodes, "SMALL_SIZE", 0)
    monkeypatch.setattr(windows, "CHUNK_SIZE", chance.choice([0, 0, 200]))
    monkeypatch.setattr(windows, "MAX_WAITING", chance.choice([1, 4]))


def random_path(chance, document, length, climbs=0.25):
    def step():
        if chance.random() < climbs:
            return Backward("..")
        if chance.random() < 0.15:
            return PropertyFilter(chance.choice(document.tested), chance.choice([*COMPARISONS]), chance.choice("x1"))
        return Forward(chance.choice(document.steps))

    return tuple(step() for _ in range(length))


def random_shape(chance, document, depth=2):
    paths = [random_path(chance, document, chance.randrange(4)) for _ in range(chance.randrange(1, 4))]
    paths = [(*path, Forward(chance.choice(document.specials))) if chance.random() < 0.6 else path for path in paths]
    nested = [
        (random_path(chance, document, chance.randrange(1, 3)), random_shape(chance, document, depth - 1))
        for _ in range(chance.randrange(2) if depth else 0)
    ]
    return Shape(paths=tuple(paths), with_uris=chance.random() < 0.3, nested=tuple(nested))


@SYNTAXES
@pytest.mark.parametrize("seed", SEEDS)
def test_any_shape_reads_as_in_memory(tmp_path, monkeypatch, name, generate, seed):
    chance = random.Random(seed)
    document = generate(chance)
    cut_small(monkeypatch, chance, document)
    candidates = (random_path(chance, document, chance.randrange(4), climbs=0.1) for _ in range(100))
    selected = next(filter(document.selected, candidates), ())
    shape = random_shape(chance, document)

    entities = TreeFile(tmp_path, name, document.source, **document.parameters).entities(format_path(selected), shape)

    assert entities == [document.entity(node, shape) for node in document.selected(selected)]


@SYNTAXES
@pytest.mark.parametrize("seed", SEEDS[:8])
def test_paths_do_not_depend_on_the_pieces(tmp_path, monkeypatch, name, generate, seed):
    chance = random.Random(seed)
    document = generate(chance)
    file = TreeFile(tmp_path, name, document.source, **document.parameters)
    whole = file.paths()
    cut_small(monkeypatch, chance, document)
    assert list(file.paths().items()) == list(whole.items())


def is_well_formed(name, source):
    try:
        if name.endswith(".xml"):
            expat.ParserCreate(namespace_separator="\x01").Parse(source, True)
        else:
            json.dumps(json.loads(source), ensure_ascii=False).encode()
    except expat.ExpatError, ValueError:
        return False
    return True


@SYNTAXES
@pytest.mark.parametrize("seed", SEEDS)
def test_damage_is_refused_wherever_the_pieces_end(tmp_path, monkeypatch, name, generate, seed):
    chance = random.Random(seed)
    document = generate(chance)
    while len(getattr(document, "tops", ())) > 1 or "SYSTEM" in document.source or len(document.source) < 60:
        document = generate(chance)
    cut_small(monkeypatch, chance, document)
    at = chance.randrange(1, len(document.source) - 6)
    damaged = document.source[:at] + chance.choice(["", *'",:[}<>&']) + document.source[at + chance.randrange(2) :]
    file = TreeFile(tmp_path, name, damaged)
    if is_well_formed(name, damaged):
        assert file.dataset.types()[0] == ""
    else:
        with pytest.raises(InvalidInputError, match=rf"File '{name}', line \d+"):
            file.dataset.types()
