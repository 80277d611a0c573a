"""Reasoning beside owlrl, and validation beside pyshacl: whole processes, from files to a file."""

import random
from collections import Counter
from datetime import date, timedelta

from pyoxigraph import RdfFormat, parse, serialize

from benchmarks.harness import generated, median, peer_python, row, run_program
from sericin.kg.model.names import OWL, RDF, RDFS, SHACL, XSD
from tests.driver import SERICIN

EX = "https://example.org/"
PREFIXES = "".join(
    f"@prefix {name}: <{iri}> .\n"
    for name, iri in {"": EX, "rdf": RDF, "rdfs": RDFS, "owl": OWL, "xsd": XSD, "sh": SHACL}.items()
)
ONTOLOGY = """
:Manager rdfs:subClassOf :Employee . :Engineer rdfs:subClassOf :Employee . :Employee rdfs:subClassOf :Person .
:Person rdfs:subClassOf :Agent ; owl:equivalentClass :Human . :Unit rdfs:subClassOf :Agent .
:worksFor rdfs:subPropertyOf :memberOf ; rdfs:domain :Employee . :memberOf rdfs:range :Unit ; owl:inverseOf :member .
:partOf a owl:TransitiveProperty . :knows a owl:SymmetricProperty ; rdfs:range :Person .
:name rdfs:subPropertyOf rdfs:label . :email a owl:InverseFunctionalProperty .
:locatedIn owl:propertyChainAxiom ( :worksFor :site ) .
:Networker owl:intersectionOf ( :Engineer :KnowsManager ) .
:KnowsManager owl:onProperty :knows ; owl:someValuesFrom :Manager .
"""
SHAPES = """
:Staff sh:targetClass :Employee ;
  sh:property [ sh:path :name ; sh:minCount 1 ; sh:maxCount 1 ; sh:datatype xsd:string ; sh:minLength 3 ] ,
    [ sh:path :email ; sh:maxCount 1 ; sh:pattern "^[^@ ]+@[^@ ]+$" ] ,
    [ sh:path :age ; sh:datatype xsd:integer ; sh:minInclusive 16 ; sh:maxInclusive 99 ] ,
    [ sh:path :hired ; sh:datatype xsd:date ] ,
    [ sh:path :worksFor ; sh:minCount 1 ; sh:class :Unit ] ,
    [ sh:path :knows ; sh:nodeKind sh:IRI ] .
"""
OWLRL = """import owlrl, rdflib
graph = rdflib.Graph().parse("data.nt")
owlrl.DeductiveClosure(owlrl.OWLRL_Semantics).expand(graph)
with open("peer.nt", "w") as file:
    file.writelines(f"{s.n3()} {p.n3()} {o.n3()} .\\n" for s, p, o in graph if type(s) is type(p) is rdflib.URIRef)"""
PYSHACL = """import pyshacl
pyshacl.validate("data.nt", shacl_graph="shapes.ttl")[1].serialize("peer.nt", "nt", encoding="utf-8")"""


def company(triples):
    """About that many triples, with a few faults and a few people who are there twice."""

    def write(folder):
        chance, people, units = random.Random(6), triples // 7, triples // 500
        lines = [PREFIXES, ONTOLOGY]
        lines += (f":u{at} a :Unit ; :partOf :u{at // 4} ; :site :s{at % 20} ." for at in range(1, units))
        for at in range(people):
            mailbox = at - 1 if chance.random() < 0.002 else at
            lines.append(
                f':p{at} a :{"Manager" if at % 10 == 0 else "Engineer"} ; :name "Person {at}" ; '
                f':email "p{mailbox}{" at " if chance.random() < 0.003 else "@"}example.org" ; '
                f":age {chance.randrange(16, 101 if at % 3 else 66)} ; "
                f':hired "{date(2010, 1, 1) + timedelta(chance.randrange(6000))}"^^xsd:date ; '
                f":worksFor :u{chance.randrange(units)} ; :knows :p{chance.randrange(people)} ."
            )
        serialize(parse("\n".join(lines), RdfFormat.TURTLE), folder / "data.nt", RdfFormat.N_TRIPLES)
        (folder / "shapes.ttl").write_text(PREFIXES + SHAPES)

    return generated(f"company-{triples}", write)


def _beside(peer, script, folder, work, *arguments):
    """The files `ours.nt` and `peer.nt` hold the results. A report that ends in a violation has the status 1."""
    command = ("sh", "-c", '"$@"; test $? -le 1', "sh", SERICIN, *arguments, "-o", "ours.nt")
    (folder / "ours.nt").unlink(missing_ok=True)
    ours = median(lambda: run_program(*command, cwd=folder)[0])
    theirs, _ = run_program(peer_python(peer), "-c", script, cwd=folder)
    return lambda: row(work, ours, f"{peer}: {theirs}", f"{theirs.seconds / ours.seconds:.1f} times as fast")


def _triples(path):
    return [quad.triple for quad in parse(path=path, format=RdfFormat.N_TRIPLES)]


def reasoning(_):
    folder = company(100_000)
    report = _beside("owlrl", OWLRL, folder, "Reasoning on 100,000 triples", "infer", "data.nt", "--same-as")
    reflexive = {OWL + "sameAs", OWL + "equivalentClass", OWL + "equivalentProperty", RDFS + "subClassOf"}

    def informative(name):
        values = ((each.subject.value, each.predicate.value, each.object.value) for each in _triples(folder / name))
        own = ((s, p, o) for s, p, o in values if s.startswith(EX) and not p.endswith(("Axiom", "intersectionOf")))
        return {(s, p, o) for s, p, o in own if o != OWL + "Thing" and not (s == o and p in reflexive)}

    assert informative("ours.nt") == informative("peer.nt") - informative("data.nt")
    report()


def validation(_):
    folder = company(200_000)
    report = _beside(
        "pyshacl", PYSHACL, folder, "Validating 200,000 triples", "validate", "data.nt", "-s", "shapes.ttl"
    )

    def results(name):
        fields = {}
        for each in _triples(folder / name):
            fields.setdefault(each.subject, {})[each.predicate.value.removeprefix(SHACL)] = each.object
        keys = ("focusNode", "value", "sourceConstraintComponent")
        return Counter(tuple(map(own.get, keys)) for own in fields.values() if "focusNode" in own)

    assert results("ours.nt") == results("peer.nt") != Counter()
    report()
