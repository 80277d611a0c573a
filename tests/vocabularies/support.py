import json

from tests.driver import ok

EX = "https://example.org/zoo#"
ZOO = "https://example.org/zoo"
RDF_TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"
PREFIXES = f"""
@prefix zoo: <{EX}> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@prefix schema: <https://schema.org/> .
"""
ZOO_TURTLE = f"""{PREFIXES}
<{ZOO}> a owl:Ontology ; rdfs:label "Zoo"@en, "Tiergarten"@de ; owl:versionInfo "2" .
zoo:Animal a owl:Class ; rdfs:label "Animal"@en, "Tier"@de .
zoo:Swimmer a owl:Class ; rdfs:label "Swimmer"@en ; rdfs:subClassOf zoo:Animal .
zoo:Bird a owl:Class ; rdfs:label "Bird"@en, "Vogel"@de ; rdfs:subClassOf zoo:Animal ; rdfs:comment "Has feathers." .
zoo:Penguin a owl:Class ; rdfs:label "Penguin"@en, "Пингвин"@ru, "企鹅"@zh ; rdfs:subClassOf zoo:Bird, zoo:Swimmer .
zoo:Keeper a owl:Class ; rdfs:label "Keeper"@en, "Tierwärter"@de .
zoo:Egg a owl:Class ; rdfs:label "Egg" ; rdfs:subClassOf zoo:Hen .
zoo:Hen a owl:Class ; rdfs:label "Hen" ; rdfs:subClassOf zoo:Egg .
zoo:name a owl:DatatypeProperty ; rdfs:label "name" ; rdfs:domain [ owl:unionOf (zoo:Animal zoo:Keeper) ] .
zoo:wingSpan a owl:DatatypeProperty ; rdfs:domain zoo:Bird ; rdfs:range xsd:decimal .
zoo:keptBy a owl:ObjectProperty ; rdfs:label "kept by" ;
    schema:domainIncludes zoo:Animal ; schema:rangeIncludes zoo:Keeper .
zoo:keeps a owl:ObjectProperty ; rdfs:label "keeps" ; owl:inverseOf zoo:keptBy .
zoo:foods a skos:ConceptScheme ; skos:prefLabel "Foods" ; skos:hasTopConcept zoo:fish .
zoo:fish a skos:Concept ; skos:prefLabel "Fish"@en ; skos:narrower zoo:herring, zoo:bassFish .
zoo:herring a skos:Concept ; skos:prefLabel "Herring"@en ; skos:altLabel "Silver darling"@en ;
    skos:hiddenLabel "Hering" ; skos:notation "F-01" .
zoo:bassFish a skos:Concept ; skos:prefLabel "Bass"@en .
zoo:sounds a skos:ConceptScheme ; skos:prefLabel "Sounds" .
zoo:bassSound a skos:Concept ; skos:prefLabel "Bass"@en ; skos:inScheme zoo:sounds .
zoo:creme a skos:Concept ; skos:prefLabel "Crème brûlée"@fr ; skos:topConceptOf zoo:foods .
"""
ANIMALS = "https://example.org/animals"
ANIMALS_TURTLE = f"""{PREFIXES}
zoo:pingu a zoo:Penguin ; zoo:name "Pingu" ; zoo:keptBy zoo:ann ; zoo:eats zoo:herring ; zoo:size [ zoo:cm 70 ] .
zoo:pingu2 a zoo:Penguin ; zoo:name "Pingu" ; zoo:keptBy zoo:bob .
zoo:tweety a zoo:Bird ; zoo:name "Tweety" ; zoo:wingSpan 0.20 .
zoo:ann a zoo:Keeper ; schema:givenName "Ann" ; schema:familyName "Müller" .
zoo:bob a zoo:Keeper ; zoo:name "<script>alert('Bob')</script>" ; rdfs:comment "<img src=x onerror=alert(1)>" .
"""
TURTLE = {"Content-Type": "text/turtle"}


def install(server, content, iri=None, **parameters):
    return ok(
        server.http.put("/vocabularies", params=parameters | ({"iri": iri} if iri else {}), content=content)
    ).json()


def put_graph(server, iri, turtle):
    ok(server.http.put("/graph-store", params={"graph": iri}, content=turtle, headers=TURTLE))


def get(server, path, **parameters):
    return ok(server.http.get(path, params=parameters)).json()


def found(server, text, **parameters):
    return [each["iri"] for each in get(server, "/vocabularies/search", q=text, **parameters)["results"]]


def labels(entries):
    return [each["label"] for each in entries]


def reconciled(http, url, *queries):
    batch = {f"q{number}": {"query": each} if isinstance(each, str) else each for number, each in enumerate(queries)}
    answer = ok(http.post(url, data={"queries": json.dumps(batch)})).json()
    return [answer[key]["result"] for key in batch]


def matches(results):
    return [next((each["id"] for each in result if each["match"]), None) for result in results]
