import json as json_text
import pickle

import pytest
from hypothesis import given
from pyoxigraph import NamedNode, Quad, Store

from sericin.kg.formats import json, rdf, xml
from sericin.kg.formats.archives import open_archive, write_archive
from sericin.kg.formats.normal_form import MAX_DEPTH, normal_task
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.inputs import PathInput, TransformInput
from sericin.kg.model.mapping import MappingTarget, ObjectRule, ValueRule, walk_rules
from sericin.kg.model.project import Project
from sericin.kg.model.tasks import LinkingTask, TransformTask
from tests.formats.models import PREFIXES, projects, seeded, tasks


def through_json(task):
    return json.read_task(json_text.loads(json_text.dumps(json.write_task(task, "p", PREFIXES))), PREFIXES)


def through_xml(task):
    return xml.read_task(xml.write_task(task, PREFIXES), PREFIXES)


def through_turtle(task):
    return rdf.read_turtle(rdf.write_turtle([Project(id="p", prefixes=PREFIXES).with_task(task)]))[0].tasks[task.id]


@seeded(200)
@given(tasks)
def test_a_task_and_its_rules_survive_json_and_xml(task):
    assert normal_task(task, PREFIXES) == task
    assert through_json(task) == task
    assert through_xml(task) == task
    assert json.merge_task(task, {}, PREFIXES) == task
    for codec in (json, xml):
        if isinstance(task, TransformTask):
            for rule in walk_rules(task.root):
                assert codec.read_rule(codec.write_rule(rule, PREFIXES), PREFIXES) == rule
        if isinstance(task, LinkingTask):
            assert codec.read_linkage_rule(codec.write_linkage_rule(task.rule, PREFIXES), PREFIXES) == task.rule
            assert codec.read_reference_links(codec.write_reference_links(task.reference_links)) == task.reference_links


@seeded(80)
@given(projects)
def test_a_project_survives_a_store_turtle_and_an_archive(tmp_path_factory, project):
    parts = [rdf.project_triples(project), *(rdf.task_triples(project.id, task) for task in project.tasks.values())]
    triples = set().union(*parts)
    assert len(triples) == sum(map(len, parts))
    store = Store()
    store.extend(Quad(*triple, NamedNode(rdf.project_graph(project.id))) for triple in triples)
    assert {quad.triple for quad in store} == triples
    assert rdf.read_project(store) == project

    assert rdf.read_turtle(rdf.write_turtle([project])) == [project]

    path = tmp_path_factory.getbasetemp() / "round-trip.zip"
    with path.open("wb") as out:
        write_archive(out, [(project, None)])
    with open_archive(path) as (archived,):
        assert archived.project == project


def nested(objects, operators):
    operator = PathInput(id="path", path=())
    for level in range(operators - 1):
        operator = TransformInput(id=f"trim{level}", function="trim", inputs=(operator,))
    rule = ValueRule(id="value", operator=operator, target=MappingTarget(property="urn:v:p"))
    for level in range(objects):
        rule = ObjectRule(id=f"object{level}", property_rules=(rule,))
    return TransformTask(id="deep", root=rule)


@pytest.mark.parametrize("through", [through_json, through_xml, through_turtle])
@pytest.mark.parametrize("objects", [1, MAX_DEPTH // 2, MAX_DEPTH - 2])
def test_nesting_is_read_up_to_the_limit(through, objects):
    deepest = nested(objects, MAX_DEPTH - 1 - objects)
    assert pickle.loads(pickle.dumps(through(deepest))) == deepest
    for excess in (1, 40):
        with pytest.raises(InvalidInputError, match=f"more than {MAX_DEPTH} levels"):
            through(nested(objects, MAX_DEPTH - 1 - objects + excess))
