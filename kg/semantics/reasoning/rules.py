"""The rules that are evaluated as joins, under their names in the OWL 2 RL profile.

A body is joined in its order, so it starts with the schema. Predicates like `:this` hold intermediate results, which
let a rule walk along a list. Transitivity, keys and equality have algorithms of their own.
"""

from dataclasses import dataclass

from pyoxigraph import Literal

from sericin.kg.model.names import DEFAULT_PREFIXES, resolve

WORKING = "urn:sericin:reasoning:"
CONTRADICTION = "<urn:sericin:vocab:contradiction>"

_RULES = """
prp-dom   ?p rdfs:domain ?c . ?x ?p ?y => ?x a ?c
prp-rng   ?p rdfs:range ?c . ?x ?p ?y => ?y a ?c
prp-spo1  ?p rdfs:subPropertyOf ?q . ?p != ?q . ?x ?p ?y => ?x ?q ?y
cax-sco   ?c rdfs:subClassOf ?d . ?c != ?d . ?x a ?c => ?x a ?d
prp-symp  ?p a owl:SymmetricProperty . ?x ?p ?y => ?y ?p ?x
prp-inv1  ?p owl:inverseOf ?q . ?x ?p ?y => ?y ?q ?x
prp-inv2  ?p owl:inverseOf ?q . ?x ?q ?y => ?y ?p ?x
prp-fp    ?p a owl:FunctionalProperty . ?x ?p ?y . ?x ?p ?z . ?y != ?z => ?y :same ?z
prp-ifp   ?p a owl:InverseFunctionalProperty . ?x ?p ?z . ?y ?p ?z . ?x != ?y => ?x :same ?y

prp-spo2  ?p owl:propertyChainAxiom ?l => ?l :inChain ?p
prp-spo2  ?l :inChain ?p . ?l rdf:rest ?r => ?r :inChain ?p
prp-spo2  ?l :inChain ?p . ?l rdf:rest rdf:nil . ?l rdf:first ?q . ?x ?q ?y => ?x ?l ?y
prp-spo2  ?l :inChain ?p . ?l rdf:rest ?r . ?l rdf:first ?q . ?x ?q ?y . ?y ?r ?z => ?x ?l ?z
prp-spo2  ?p owl:propertyChainAxiom ?l . ?x ?l ?y => ?x ?p ?y

scm-int   ?c owl:intersectionOf ?l => ?l :inIntersection ?c
scm-int   ?l :inIntersection ?c . ?l rdf:rest ?r => ?r :inIntersection ?c
scm-int   ?l :inIntersection ?c . ?l rdf:first ?d => ?c rdfs:subClassOf ?d
cls-int1  ?l :inIntersection ?c . ?l rdf:rest rdf:nil . ?l rdf:first ?d . ?x a ?d => ?x :inAll ?l
cls-int1  ?l :inIntersection ?c . ?l rdf:rest ?r . ?l rdf:first ?d . ?x :inAll ?r . ?x a ?d => ?x :inAll ?l
cls-int1  ?c owl:intersectionOf ?l . ?x :inAll ?l => ?x a ?c
scm-uni   ?c owl:unionOf ?l => ?l :inUnion ?c
scm-uni   ?l :inUnion ?c . ?l rdf:rest ?r => ?r :inUnion ?c
scm-uni   ?l :inUnion ?c . ?l rdf:first ?d => ?d rdfs:subClassOf ?c
cls-oo    ?c owl:oneOf ?l => ?l :inEnumeration ?c
cls-oo    ?l :inEnumeration ?c . ?l rdf:rest ?r => ?r :inEnumeration ?c
cls-oo    ?l :inEnumeration ?c . ?l rdf:first ?x => ?x a ?c

cls-svf1  ?r owl:someValuesFrom ?c . ?r owl:onProperty ?p . ?x ?p ?y . ?y a ?c => ?x a ?r
cls-svf2  ?r owl:someValuesFrom owl:Thing . ?r owl:onProperty ?p . ?x ?p ?y => ?x a ?r
cls-avf   ?r owl:allValuesFrom ?c . ?r owl:onProperty ?p . ?x a ?r . ?x ?p ?y => ?y a ?c
cls-hv1   ?r owl:hasValue ?y . ?r owl:onProperty ?p . ?x a ?r => ?x ?p ?y
cls-hv2   ?r owl:hasValue ?y . ?r owl:onProperty ?p . ?x ?p ?y => ?x a ?r

scm-cls   ?c a owl:Class => ?c rdfs:subClassOf ?c . ?c rdfs:subClassOf owl:Thing
scm-cls   ?r owl:someValuesFrom owl:Thing => owl:Thing rdfs:subClassOf owl:Thing
scm-op    ?p a owl:ObjectProperty => ?p rdfs:subPropertyOf ?p
scm-dp    ?p a owl:DatatypeProperty => ?p rdfs:subPropertyOf ?p
rdfs6     ?p a rdf:Property => ?p rdfs:subPropertyOf ?p
scm-eqc1  ?c owl:equivalentClass ?d => ?c rdfs:subClassOf ?d . ?d rdfs:subClassOf ?c
scm-eqc2  ?c rdfs:subClassOf ?d . ?d rdfs:subClassOf ?c => ?c owl:equivalentClass ?d
scm-eqp1  ?p owl:equivalentProperty ?q => ?p rdfs:subPropertyOf ?q . ?q rdfs:subPropertyOf ?p
scm-eqp2  ?p rdfs:subPropertyOf ?q . ?q rdfs:subPropertyOf ?p => ?p owl:equivalentProperty ?q
scm-dom1  ?p rdfs:domain ?c . ?c rdfs:subClassOf ?d => ?p rdfs:domain ?d
scm-dom2  ?q rdfs:domain ?c . ?p rdfs:subPropertyOf ?q => ?p rdfs:domain ?c
scm-rng1  ?p rdfs:range ?c . ?c rdfs:subClassOf ?d => ?p rdfs:range ?d
scm-rng2  ?q rdfs:range ?c . ?p rdfs:subPropertyOf ?q => ?p rdfs:range ?c
scm-hv    ?r owl:hasValue ?v . ?s owl:hasValue ?v . ?r owl:onProperty ?p . ?s owl:onProperty ?q .
          ?p rdfs:subPropertyOf ?q => ?r rdfs:subClassOf ?s
scm-svf1  ?r owl:someValuesFrom ?c . ?c rdfs:subClassOf ?d . ?s owl:someValuesFrom ?d . ?r owl:onProperty ?p .
          ?s owl:onProperty ?p => ?r rdfs:subClassOf ?s
scm-svf2  ?r owl:someValuesFrom ?c . ?s owl:someValuesFrom ?c . ?r owl:onProperty ?p . ?s owl:onProperty ?q .
          ?p rdfs:subPropertyOf ?q => ?r rdfs:subClassOf ?s
scm-avf1  ?r owl:allValuesFrom ?c . ?c rdfs:subClassOf ?d . ?s owl:allValuesFrom ?d . ?r owl:onProperty ?p .
          ?s owl:onProperty ?p => ?r rdfs:subClassOf ?s
scm-avf2  ?r owl:allValuesFrom ?c . ?s owl:allValuesFrom ?c . ?r owl:onProperty ?p . ?s owl:onProperty ?q .
          ?p rdfs:subPropertyOf ?q => ?s rdfs:subClassOf ?r

cax-dw    ?c owl:disjointWith ?d => ?c :excludes ?d
cls-com   ?c owl:complementOf ?d => ?c :excludes ?d
cax-adc   ?a a owl:AllDisjointClasses . ?a owl:members ?l => ?l :upTo ?l
cax-adc   ?l :upTo ?k . ?k rdf:rest ?r => ?l :upTo ?r . ?r :upTo ?r
cax-adc   ?l :upTo ?k . ?l != ?k . ?l rdf:first ?c . ?k rdf:first ?d => ?c :excludes ?d
"""

# What each says of ?x.
_CONTRADICTIONS = {
    "It is an instance of two disjoint classes.": "?c :excludes ?d . ?x a ?c . ?x a ?d",
    "It is an instance of owl:Nothing.": "?x a owl:Nothing",
    "An irreflexive property links it to itself.": "?p a owl:IrreflexiveProperty . ?x ?p ?x",
    "An asymmetric property links it both ways.": "?p a owl:AsymmetricProperty . ?x ?p ?y . ?y ?p ?x",
    "Two disjoint properties give it the same value.": "?p owl:propertyDisjointWith ?q . ?x ?p ?y . ?x ?q ?y",
    "It is the same as something that it is different from.": "?x owl:differentFrom ?y . ?x owl:sameAs ?y",
}

type Atom = tuple[str, str, str]  # of variables and terms; the predicate may be `!=`


@dataclass(frozen=True, slots=True)
class Rule:
    body: tuple[Atom, ...]
    head: tuple[Atom, ...]


def term(name: str) -> str:
    """For a name as the rules spell it."""
    if name.startswith(("?", "!")):
        return name
    return f"<{resolve('rdf:type' if name == 'a' else name, {**DEFAULT_PREFIXES, '': WORKING})}>"


def _atoms(text: str) -> tuple[Atom, ...]:
    return tuple((term(s), term(p), term(o)) for s, p, o in map(str.split, text.split(" . ")))


def _rule(line: str) -> Rule:
    body, head = line.partition(" ")[2].split("=>")
    return Rule(_atoms(body), _atoms(head))


RULES = (
    *(_rule(line) for line in _RULES.replace("\n ", " ").splitlines() if line),
    *(Rule(_atoms(body), (("?x", CONTRADICTION, str(Literal(text))),)) for text, body in _CONTRADICTIONS.items()),
)
