"""The server's routes, and a project that has something for each of them to work on."""

import re
from types import SimpleNamespace

from sericin.server.app import create_app
from sericin.server.calls import DeclaredRoute
from tests.driver import Project, ok
from tests.workflows.support import chain, draw, run

ORIGINAL = "example"
VOCABULARY = "https://example.org/vocab/"
PLANT, OFFER = "https://example.org/garden/1", "https://example.org/shop/S-101/plant"
ROUTES = [each for each in create_app(SimpleNamespace(sparql=None), None).routes if isinstance(each, DeclaredRoute)]

_TERMS = """
    @prefix : <https://example.org/vocab/> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
    @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
    : a owl:Ontology .
    :Plant a owl:Class ; rdfs:label "plant" .
    :Herb a owl:Class ; rdfs:label "herb" ; rdfs:subClassOf :Plant .
    :species a owl:DatatypeProperty ; rdfs:label "species" ; rdfs:domain :Plant .
    :growsBeside a owl:ObjectProperty ; rdfs:label "grows beside" ; rdfs:domain :Plant ; rdfs:range :Plant .
"""
# The first pattern that is found in a route's path tells which task the route is for.
_TASKS = {
    r"/records|/builtInMapping": "harvest",
    r"/datasets/\{task\}/shapes": "gardenGraph",
    r"/datasets/|^/profiling": "gardenTable",
    r"^/linking|/EvaluateLinking": "linkPlants",
    r"/workflow": "flow",
    r"": "mapGarden",
}
_ACTIVITIES = {r"/tasks/": "ExecuteTransform", r"/projects/": "DatasetMatcher", r"": "GlobalVocabularyCache"}
_NAMES = {r"/resources/": "garden.csv", r"": "season"}


def furnish(server):
    project, http = Project(server, ORIGINAL), server.http
    ok(http.put("/vocabularies", content=_TERMS, headers={"Content-Type": "text/turtle"}))
    ok(http.put("/api/core/variableTemplate/variables/season", params={"project": ORIGINAL}, json={"value": "spring"}))
    pair = {"source": PLANT, "target": OFFER, "linkType": "positive"}
    ok(http.put(f"/linking/tasks/{ORIGINAL}/linkPlants/referenceLink", params=pair))
    project.dataset("harvest", "collector", protocol="oai", baseUrl="http://localhost/oai", format="oai_dc")
    project.dataset("dump", "file", file="garden.nt")
    draw(project, *chain("gardenTable", "mapGarden", "dump"))
    ok(http.patch(f"{project.path}/tasks/mapGarden", json={"data": {"parameters": {"output": "dump"}}}))
    run(project)


def label(route):
    return f"{route.method} {route.path_format}"


def real_parameters(route, project_id):
    """For each parameter of the path that can name something in the furnished project, that name."""

    def choice(by_pattern):
        return next(value for pattern, value in by_pattern.items() if re.search(pattern, route.path_format))

    known = {
        "project": project_id,
        "task": choice(_TASKS),
        "activity": choice(_ACTIVITIES),
        "name": choice(_NAMES),
        "rule": "family",
        "format": "xmlZip",
        "prefix": "ex",
        "space": project_id,
        "mapping": "mapGarden",
        "pluginId": "csv",
        "pluginType": "org.silkframework.dataset.Dataset",
    }
    return {name: known[name] for name in route.param_convertors if name in known}
