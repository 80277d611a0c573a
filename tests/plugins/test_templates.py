import pytest

from sericin.kg.model.errors import InvalidInputError, LimitExceededError
from sericin.kg.model.project import Project, Variable
from sericin.kg.plugins.templates import evaluate, project_variables, render

VALUES = {"one": ["Ada"], "two": ["b", "a"], "empty": []}


def project(*variables):
    return Project(id="staff", variables=variables)


def test_a_variable_may_use_earlier_ones():
    staff = project(
        Variable(name="items", value="in"), Variable(name="file", value="old", template="{{project.items}}/a")
    )
    assert project_variables(staff) == {"items": "in", "file": "in/a"}
    assert evaluate("{{ project.file | upper }}.csv\n", staff) == "IN/A.csv\n"
    assert evaluate("{{ project.other | default('none') }}", staff) == "none"


def test_a_variable_may_not_use_later_ones():
    with pytest.raises(InvalidInputError, match=r"Variable 'a': .* no variable 'project\.b'"):
        project_variables(project(Variable(name="a", template="{{project.b}}"), Variable(name="b")))


@pytest.mark.parametrize(
    ("template", "cause"),
    [
        ("{{project.foldr}}", "no variable 'project.foldr'. Did you mean 'folder'"),
        ("{{global.folder}}", "no variable 'global.folder'"),
        ("{{folder}}", "'folder' is undefined"),
        ("{{project}}", "Name a variable"),
        ("a\n{{project.folder", "line 2"),
        ("{{project.folder | shout}}", "shout"),
        ("{{project.folder.trimm()}}", "Did you mean 'trim'"),
        ("{{1 / 0}}", "division by zero"),
        ("{{project.folder.__class__}}", "no method"),
        ("{{[].__class__}}", "unsafe"),
        ("{% include 'other' %}", "no loader"),
    ],
)
def test_a_bad_template_is_refused_with_its_cause(template, cause):
    with pytest.raises(InvalidInputError, match=cause):
        evaluate(template, project(Variable(name="folder", value="in")))


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("{{one}}|{{two}}|{{empty}}", "Ada|ba|"),
        ("{% for each in one %}{{each}}{{loop.length}}{% endfor %}", "Ada1"),
        ("{% for each in two %}{{each}}{{',' if not loop.last}}{% endfor %}", "b,a"),
        ("{{one | join('+')}} {{two | sort | join('+')}} {{two[1]}} {{one | first}}", "Ada a+b a Ada"),
        ("{{'yes' if empty else 'no'}} {{empty | default('-', true)}} {{two | upper}}", "no - BA"),
        ("{{one.toUpperCase().substring(1)}} {{one.replace('A', 'a')}} {{one == 'Ada'}}", "DA ada True"),
        ("{{'%03d' | format(one | length)}} {{(2 ** 5 / 3) | round(1)}} {{one | tojson}}", '003 10.7 "Ada"'),
        ("{% for a, b in {'x': 1}.items() %}{{a ~ b}}{% endfor %}", "x1"),
        ("{% macro tag(text) %}<{{text}}>{% endmacro %}{{tag(one)}}{{one is string}}", "<Ada>True"),
    ],
)
def test_rendering(template, expected):
    assert render(template, VALUES) == expected


def test_ordinary_work_on_large_input_fits():
    numbers = list(map(str, range(5000)))
    template = (
        "{% for each in a %}{{each}}={{b[loop.index0] if loop.index is odd}};{% endfor %}{{text | trim | length}}"
    )
    assert render(template, {"a": numbers, "b": numbers, "text": "x" * 10**6}).endswith("4998=4998;4999=;1000000")


def test_a_value_is_never_read_as_a_template():
    assert render("{{text | trim}}", {"text": "{{ 1 + 1 }}"}) == "{{ 1 + 1 }}"


@pytest.mark.parametrize(
    "template",
    [
        "{{'a' * 10 ** 10}}",
        "{{9 ** (9 ** 9)}}",
        "{{'a' | center(10 ** 10)}}",
        "{{'%9999999999d' % 1}}",
        "{{('a' * 10 ** 5) | replace('a', 'b' * 10 ** 5)}}",
        "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}",
        "{% set a = 'a' %}" + "{% set a = a ~ a %}" * 60,
        "{% set a = 'a' %}" + "{% set a = [a, a] %}" * 60,
        "{% set a = 'a' %}" + "{% set a %}{{a}}{{a}}{% endset %}" * 60,
        "{% set a = 'a' * 10 ** 6 %}{% for b in range(99999) if 'ab' in a %}{% endfor %}",
        "{% macro again() %}{{again()}}{% endmacro %}{{again()}}",
        "{{" + "(" * 2000 + "1" + ")" * 2000 + "}}",
    ],
    ids=lambda template: template[:40],
)
def test_work_is_bounded(template):
    with pytest.raises(LimitExceededError):
        render(template, {})
