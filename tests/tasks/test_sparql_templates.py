"""The template languages, and the two steps that work on whole columns against what a store makes of them."""

import random

import polars as pl
import pytest
from pyoxigraph import CanonicalizationAlgorithm, Dataset, Store

from sericin.kg.datasets.dataset import Staging
from sericin.kg.frames.columns import from_lists
from sericin.kg.frames.entities import Entities
from sericin.kg.model.errors import SericinError
from sericin.kg.model.project import Project, Variable
from sericin.kg.plugins.context import PluginContext
from sericin.kg.tasks.products import Stream, flat_schema
from sericin.kg.tasks.rdf.merging import merged_operations
from sericin.kg.tasks.rdf.templates import SparqlTemplate
from sericin.kg.tasks.task import Input, Run

VARIABLES = (Variable(name="pattern", value="?s ?p ?o"), Variable(name="key", value="secret", sensitive=True))


def filled(template, mode, tmp_path, **columns):
    context = PluginContext(project=Project(id="p", variables=VARIABLES), execution_variables={"day": "1 2"})
    height = len(next(iter(columns.values())))
    batch = Entities(pl.Series([f"urn:e:{at}" for at in range(height)]), list(map(from_lists, columns.values())))
    source = Input("in", Stream(context, flat_schema(columns), lambda: [batch]), {"limit": "20"})
    run = Run(staging=Staging(tmp_path), inputs=[source], output_parameters={"graph": "urn:g:1"})
    return [text for texts in SparqlTemplate(template, mode, context).filled(run) for text in texts]


@pytest.mark.parametrize(
    ("mode", "template", "expected"),
    [
        ("jinja", "<urn:x:{{ name }}>", ["<urn:x:Ada%20%3CK%3E>"]),
        ("jinja", "ex:{{ n }} {{ n | int + 1 }} {{ n == '7' }}", ["ex:7 8 true"]),
        ("jinja", "?a <{{ n }} && ?b > 1 # {{ name }}", ["?a <7 && ?b > 1"]),
        ("jinja", "{{ name | safe }}", ["Ada <K>"]),
        ("jinja", "'{{ name | lowerCase | urlEncode }}'", ["'ada+%3Ck%3E'"]),
        ("jinja", "{{ project.pattern }} '{{ execution.day }}' {{ input.config.limit }}", ["?s ?p ?o '1 2' 20"]),
        ("jinja", "'{{ tags }}'", ["'a'", r"'b\''"]),
        ("jinja", "{% for tag in tags %}'{{ tag }}' {% endfor %}", [r"'a' 'b\''"]),
        ("jinja", "'{{ tags | join('-') }}' '{{ none_ | default('x') }}'", [r"'a-b\'' 'x'"]),
        ("jinja", "{% macro q(v) %}'{{ v }}'{% endmacro %}{{ q(tags | last) }} a", [r"'b\'' a"]),
        ("jinja", "{% if none_ %}a{% else %}b{% endif %}", ["b"]),
        ("jinja", "{% if n %}'{{ none_ }}'{% endif %}", []),
        ("simple", '{{ ${"n"}^^xsd:int }} {%', ['{{ "7"^^xsd:int }} {%']),
        ("velocity", '#if($row.exists("none_")) a #elseif(!$row.exists("n") || 1 eq 2) b #{else}c#end', ["c"]),
        ("velocity", '$s ${o} $!gone \\$row.uri("n") $row.rawUnsafe("n")', ['$s ${o}  $row.uri("n") 7']),
        ("velocity", '#set($v = $row.rawUnsafe("name"))#set($w = "[${v}]")$w.toUpperCase()', ["[ADA <K>]"]),
        ("velocity", "#foreach($i in [1..3])#set($last = $i)$i#if($foreach.hasNext),#end#end $last", ["1,2,3 3"]),
        ("velocity", '## a\n#* b *#<urn:x#endpoint> #[[$row]]# $outputProperties.uri("graph")', None),
        ("velocity", '#if($inputProperties.exists("nope"))a#else$inputProperties.plainLiteral("limit")#end', ['"20"']),
    ],
)
def test_templates(tmp_path, mode, template, expected):
    expected = ["<urn:x#endpoint> $row <urn:g:1>"] if expected is None else expected
    columns = {"name": [["Ada <K>"]], "n": [["7"]], "tags": [["a", "b'"]], "none_": [[]]}
    assert filled(template, mode, tmp_path, **columns) == expected


@pytest.mark.parametrize(
    ("template", "value", "message"),
    [
        ("{{ execution.day }}", "", "not a single term"),
        ("'{{ project.key }}'", "", "There is no variable 'project.key'"),
        ("'{{ v }}'", "a\ufdd5b", "U+FDD0 to U+FDD5"),
        ("'{{ w }}'", "", "The input has no 'w'"),
        ("{% for i in range(99999) %}{% for j in range(99999) %}{% endfor %}{% endfor %}", "", "works through more"),
    ],
)
def test_refusals(tmp_path, template, value, message):
    with pytest.raises(SericinError, match=message.replace("+", r"\+")):
        filled(template, "jinja", tmp_path, v=[[value]])


@pytest.mark.parametrize("quote", ['"', "'", '"""', "'''"])
@pytest.mark.parametrize("around", ["{}", "{{% if v is string %}}{}{{% endif %}}"])
def test_any_text_arrives_as_it_is(tmp_path, quote, around):
    rng = random.Random(1)
    texts = ["".join(rng.choices("\"'\\\n\r\t#;{}<>$u0 é😀\0", k=rng.randrange(12))) for _ in range(300)]
    template = around.format(f"INSERT DATA {{ <urn:s:{{{{ n }}}}> <urn:p:#> {quote}{{{{ v }}}}{quote} }} ; # end\n")
    updates = filled(template, "jinja", tmp_path, v=[[text] for text in texts], n=[[str(n)] for n in range(300)])
    store = Store()
    store.update(" ;\n".join(merged_operations(pl.Series(updates))))
    assert {quad.subject.value: quad.object.value for quad in store} == {f"urn:s:{n}": v for n, v in enumerate(texts)}


@pytest.mark.parametrize("seed", range(5))
def test_merged_operations_have_the_effect_of_the_single_ones(seed):
    rng = random.Random(seed)
    bodies = ["<a:s> <a:p> {0}", "<a:s> <a:p> {0} .", 'GRAPH <a:g> {{ <a:s> <a:p> "}} {0}" }}', "<a:s> <a:q> {0};", ""]

    def operation():
        number, verb = rng.randrange(4), rng.choice(["INSERT DATA", "insert data", "DELETE DATA"])
        body = rng.choice(bodies + ([] if verb.startswith("DELETE") else ["[] <a:b> {0}", "_:x <a:b> {0}"]))
        single = f"{verb} {{ {body.format(number)} }}"
        return rng.choice([single] * 8 + [f"{single} ; DELETE DATA {{ <a:s> <a:p> 1 }}", "DELETE WHERE { ?s <a:q> 2 }"])

    def outcome(updates):
        store = Store()
        for update in updates:
            store.update(update)
        dataset = Dataset(store)
        dataset.canonicalize(CanonicalizationAlgorithm.UNSTABLE)
        return set(dataset)

    updates = [operation() for _ in range(25)]
    merged = merged_operations(pl.Series(updates))
    assert len(merged) < len(updates)
    assert outcome(merged) == outcome(updates)
