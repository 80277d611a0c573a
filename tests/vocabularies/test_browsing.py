import pytest
from pyoxigraph import RdfFormat, parse

from tests.driver import apply, complex_rule, direct, nested, ok, rules
from tests.vocabularies.support import ANIMALS, EX, ZOO, found, get, labels


def shape(nodes):
    return {node["label"]: "cycle" if node["cycle"] else shape(node["children"]) for node in nodes}


def test_the_trees_show_each_parent_and_end_at_a_cycle(zoo):
    tree = get(zoo, "/vocabularies/tree", iri=ZOO)
    assert shape(tree["classes"]) == {
        "Animal": {"Bird": {"Penguin": {}}, "Swimmer": {"Penguin": {}}},
        "Egg": {"Hen": {"Egg": "cycle"}},
        "Keeper": {},
    }
    fish = {"Bass": {}, "Herring": {}}
    assert shape(tree["schemes"]) == {"Foods": {"Crème brûlée": {}, "Fish": fish}, "Sounds": {"Bass": {}}}
    assert {each["label"]: each["usage"] for each in tree["properties"]} == {
        "keeps": 0, "kept by": 2, "name": 4, "wingSpan": 1,
    }  # fmt: skip


def test_a_tree_unfolds_step_by_step_in_a_language(zoo):
    tree = get(zoo, "/vocabularies/tree", iri=ZOO, kind="class", depth=1, lang="de-AT", offset=1, limit=1)
    (animal,) = tree["classes"]
    assert (tree["label"], tree["rootCounts"]["classes"], tree["properties"]) == ("Tiergarten", 3, [])
    assert (animal["label"], animal["childCount"], "children" in animal) == ("Tier", 2, False)
    assert labels(get(zoo, "/vocabularies/tree", iri=animal["iri"], lang="de")["children"]) == ["Swimmer", "Vogel"]
    assert zoo.http.get("/vocabularies/tree", params={"iri": EX + "Unicorn"}).status_code == 404


def test_a_class_tells_its_paths_properties_and_instances(zoo):
    bird, penguin = (get(zoo, "/resource", iri=EX + name) for name in ("Bird", "Penguin"))
    assert list(map(labels, penguin["paths"])) == [["Animal", "Bird", "Penguin"], ["Animal", "Swimmer", "Penguin"]]
    assert labels(bird["ownProperties"]) == ["wingSpan"]
    inherited = {each["label"]: each["through"]["label"] for each in bird["inheritedProperties"]}
    assert inherited == {"kept by": "Animal", "name": "Animal"}
    assert labels(bird["incomingProperties"]) == ["keeps"]
    assert (bird["usage"], bird["instanceCount"]) == (1, 3)
    assert labels(get(zoo, "/resource/instances", iri=EX + "Bird", offset=1)["results"]) == ["Pingu", "Tweety"]
    assert get(zoo, "/resource/instances", iri=EX + "Bird", direct="true")["count"] == 1
    assert get(zoo, "/resource", iri=EX + "herring")["usage"] == 1
    assert list(map(labels, get(zoo, "/resource", iri=EX + "Hen")["paths"])) == [["Egg", "Hen"]]


def test_an_entity_shows_labels_origins_and_links_both_ways(zoo):
    pingu, ann = (get(zoo, "/resource", iri=EX + name) for name in ("pingu", "ann"))
    (keeper,) = (each for each in pingu["statements"] if each["predicate"]["label"] == "kept by")
    assert (keeper["object"]["label"], sorted(keeper["graphs"])) == ("Ann Müller", [ANIMALS, f"{ANIMALS}/copy"])
    assert [(each["property"]["label"], labels(each["results"])) for each in ann["referrers"]] == [
        ("kept by", ["Pingu"])
    ]
    assert get(zoo, "/resource/referrers", iri=EX + "ann", property=EX + "keptBy")["count"] == 1
    used = get(zoo, "/vocabularies/usage", graph=ANIMALS)["classes"]
    assert [(each["label"], each["usage"]) for each in used] == [("Keeper", 2), ("Penguin", 2), ("Bird", 1)]


@pytest.mark.parametrize("syntax", [RdfFormat.TURTLE, RdfFormat.N_TRIPLES, RdfFormat.RDF_XML, RdfFormat.JSON_LD])
def test_a_resource_is_served_as_rdf_with_its_blank_nodes(zoo, syntax):
    answer = ok(zoo.http.get("/resource", params={"iri": EX + "pingu"}, headers={"Accept": syntax.media_type}))
    assert answer.headers["content-type"].startswith(syntax.media_type.partition(";")[0])
    values = [each.object.value for each in parse(answer.content, syntax)]
    assert len(values) == 6
    assert {"Pingu", "70"} <= set(values)


def test_a_shared_link_opens_a_page_in_which_text_stays_text(zoo):
    headers = {"Accept": "text/html,*/*;q=0.8", "Sec-Fetch-Site": "cross-site"}
    login = ("admin", zoo.token)
    page = ok(zoo.http.get(get(zoo, "/resource", iri=EX + "bob")["url"], headers=headers, auth=login)).text
    assert "&lt;script&gt;alert" in page
    assert "<script" not in page
    assert "<img" not in page


@pytest.mark.parametrize(("iri", "status"), [(EX + "nobody", 404), ("no iri", 400), ("urn:x> } #", 400)])
@pytest.mark.parametrize("accept", ["application/json", "text/turtle"])
def test_an_unknown_resource_is_refused(zoo, iri, status, accept):
    assert zoo.http.get("/resource", params={"iri": iri}, headers={"Accept": accept}).status_code == status


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("creme brulee", "creme"),
        ("BRULÉE", "creme"),
        ("tierwarter", "Keeper"),
        ("Tierwaerter", "Keeper"),
        ("pengiun", "Penguin"),
        ("pneg", "Penguin"),
        ("пингвин", "Penguin"),
        ("鹅", "Penguin"),
        ("darlnig silver", "herring"),
        ("f-01", "herring"),
        ("wing span", "wingSpan"),
        ("span", "wingSpan"),
        ("zoo:Bird", "Bird"),
        ("zoo:peng", "Penguin"),
        (EX + "keptBy", "keptBy"),
    ],
)
def test_search_forgives(zoo, text, name):
    assert found(zoo, text)[0] == EX + name


def test_search_ranks_filters_and_pages(zoo):
    assert found(zoo, "keep") == [EX + "keeps", EX + "Keeper"]
    assert found(zoo, "keep", kind="class") == found(zoo, "keep", offset=1) == [EX + "Keeper"]
    assert get(zoo, "/vocabularies/search", q="keep", limit=1)["more"]
    (hidden,) = get(zoo, "/vocabularies/search", q="hering")["results"]
    assert (hidden["label"], hidden["matched"]) == ("Herring", None)
    for nothing in ("", '"', "* OR NEAR(", "xylophone", "\0"):
        assert found(zoo, nothing) == []
    assert zoo.http.get("/vocabularies/search", params={"q": "x" * 1001}).status_code == 422


@pytest.fixture(scope="module")
def mapping(zoo):
    project = zoo.project("mapping")
    keeper = nested("", "zoo:keptBy", rules("urn:keeper:{Keeper+name}")) | {"id": "keeper"}
    food = complex_rule(apply("constantUri", value="zoo:herring"), "zoo:eats", "Uri") | {"id": "food"}
    span = direct("span", "zoo:wingSpan") | {"id": "span"}
    source = project.source("table.csv", "id,span,Keeper name\n1,2,Ann\n")
    project.transform("birds", source, rules("urn:bird:{id}", span, keeper, food, types=["zoo:Bird"]))
    project.transform("bare", source, rules("urn:bird:{id}"), targetVocabularies="no vocabularies")
    return "/transform/tasks/mapping/birds"


def test_a_term_names_the_mappings_that_use_it(zoo, mapping):
    def uses(name):
        listed = get(zoo, "/resource", iri=EX + name)["mappings"]
        return [(each["task"], each["rule"], each["direction"]) for each in listed if each["project"] == "mapping"]

    assert uses("wingSpan") == [("birds", "span", "writes")]
    assert uses("keptBy") == [("birds", "keeper", "writes")]
    assert uses("herring") == [("birds", "food", "writes")]
    assert [task for task, *_ in uses("Bird")] == ["birds"]
    assert uses("Swimmer") == []


def test_the_target_vocabulary_is_described_as_silk_does(zoo, mapping):
    route = f"{mapping}/targetVocabulary"
    bird = get(zoo, f"{route}/type", uri="zoo:Bird")
    assert (bird["genericInfo"]["uri"], bird["parentClasses"]) == ("zoo:Bird", ["zoo:Animal"])
    span = get(zoo, f"{route}/property", uri=EX + "wingSpan")
    assert (span["domain"], span["range"]) == ("zoo:Bird", "xsd:decimal")
    assert get(zoo, f"{route}/typeOrProperty", uri="zoo:wingSpan") == span
    assert zoo.http.get(f"{route}/type", params={"uri": "zoo:wingSpan"}).status_code == 404
    assert zoo.http.get(f"{route.replace('birds', 'bare')}/type", params={"uri": "zoo:Bird"}).status_code == 404
    properties = get(zoo, f"{route}/propertiesByClass", classUri=EX + "Bird")
    domains = {each["genericInfo"]["URI"].removeprefix(EX): each["domain"].removeprefix(EX) for each in properties}
    assert domains == {"wingSpan": "Bird", "keptBy": "Animal", "name": "Animal"}
    relations = {
        name: [
            (each["property"]["genericInfo"]["label"], each["targetClass"]["genericInfo"]["label"]) for each in listed
        ]
        for name, listed in get(zoo, f"{route}/relationsOfClass", classUri="zoo:Bird").items()
    }
    assert relations == {"forwardRelations": [("kept by", "Keeper")], "backwardRelations": [("keeps", "Animal")]}
    (cached,) = get(zoo, "/workspace/globalWorkspaceActivities/GlobalVocabularyCache/value")["vocabularies"]
    assert (len(cached["classes"]), len(cached["properties"])) == (7, 4)
    ok(zoo.http.post("/workspace/projects/mapping/tasks/bare/activities/VocabularyCache/startBlocking"))
    assert get(zoo, "/workspace/projects/mapping/tasks/bare/activities/VocabularyCache/value") == {"vocabularies": []}


def test_completions_put_the_likely_first(zoo, mapping):
    def values(rule, what, **parameters):
        return [each["value"] for each in get(zoo, f"{mapping}/rule/{rule}/completions/{what}", **parameters)]

    assert values("span", "targetProperties", maxResults=4) == ["zoo:wingSpan", "zoo:keptBy", "zoo:name", "zoo:keeps"]
    assert values("span", "targetProperties", term="ke") == ["zoo:keptBy", "zoo:keeps"]
    assert values("keeper", "targetTypes")[:2] == ["zoo:Keeper", "zoo:Animal"]
    assert values("root", "targetTypes", term="zoo:peng") == values("root", "targetTypes", term="pengiun")
    assert values("root", "targetTypes", term="zoo:peng") == ["zoo:Penguin"]
    assert values("root", "targetTypes", term="xs") == ["xsd:"]
    assert values("span", "sourcePaths", term="naMe") == ["Keeper+name"]
