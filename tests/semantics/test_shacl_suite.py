"""The W3C SHACL test suite. No case is left out."""

from collections import Counter
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from pyoxigraph import BlankNode, NamedNode, RdfFormat, parse

from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.names import SHACL
from sericin.kg.semantics.validation import validate
from tests.reference import SHARED, needs_shared

SUITE = SHARED / "suites/shacl"
MANIFEST = "http://www.w3.org/2001/sw/DataAccess/tests/test-manifest#"
TEST = "http://www.w3.org/ns/shacl-test#"
COMPARED = ("focusNode", "resultPath", "value", "sourceConstraintComponent", "resultSeverity", "sourceShape")

pytestmark = needs_shared


def quads_of(path):
    return list(parse(path=path, format=RdfFormat.TURTLE, base_iri=path.as_uri()))


def objects(quads, predicate, subject=None):
    return [each.object for each in quads if each.predicate.value == predicate and subject in (None, each.subject)]


def file_of(node):
    return Path(unquote(urlsplit(node.value).path))


def cases(manifest):
    if manifest.exists():
        included = objects(quads_of(manifest), MANIFEST + "include")
        yield from (case for each in included for case in cases(file_of(each))) if included else [manifest]


def outcome(quads):
    """All blank nodes count alike."""

    def terms(result, name):
        found = objects(quads, SHACL + name, result)
        return tuple("_" if isinstance(each, BlankNode) else str(each) for each in found)

    results = Counter(tuple(terms(each, name) for name in COMPARED) for each in objects(quads, SHACL + "result"))
    return objects(quads, SHACL + "conforms")[0].value, results


CASES = list(cases(SUITE / "manifest.ttl"))


def test_the_suite_is_whole():
    assert len(CASES) == 120


@pytest.mark.parametrize("case", CASES, ids=lambda case: str(case.relative_to(SUITE)))
def test_case(case, tmp_path):
    quads = quads_of(case)
    data, shapes = (file_of(objects(quads, TEST + name)[0]) for name in ("dataGraph", "shapesGraph"))
    if objects(quads, MANIFEST + "result") == [NamedNode(TEST + "Failure")]:
        with pytest.raises(InvalidInputError):
            validate(data, None if shapes == data else shapes)
        return
    with (tmp_path / "report.ttl").open("wb") as file:
        validate(data, None if shapes == data else shapes).write(file, RdfFormat.TURTLE)
    report = quads_of(tmp_path / "report.ttl")
    assert outcome(report) == outcome(quads)
    assert {*objects(quads, SHACL + "resultMessage")} <= {*objects(report, SHACL + "resultMessage")}
