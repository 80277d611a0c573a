"""The transformers of text, each beside a plain statement of what it does."""

import hashlib
import itertools
import random
import re
import string
import uuid

import jellyfish
import polars as pl
import pyoxigraph
import pytest

from sericin.kg.frames.columns import from_lists, to_lists
from sericin.kg.model.errors import LimitExceededError
from sericin.kg.model.names import form_encode
from sericin.kg.operators.transformer import TRANSFORMERS
from sericin.kg.plugins.context import PluginContext
from tests.operators.running import transform


def built(plugin_id, **parameters):
    return TRANSFORMERS[plugin_id].build(parameters, PluginContext())


def texts(alphabet, count=300, longest=7):
    chance = random.Random(0)
    return ["".join(chance.choices(alphabet, k=chance.randint(0, longest))) for _ in range(count)]


def units(text):
    return text.encode("utf-16-be")


def each(function):
    return lambda *inputs: [function(value) for values in inputs for value in values]


def camel_case_tokens(text):
    cuts = [at for at in range(1, len(text)) if text[at - 1].islower() and text[at].isupper()]
    return [text[start:end] for start, end in itertools.pairwise([0, *cuts, len(text)]) if text]


ORACLES = [
    ("concat", {"glue": "-"}, 3, lambda *inputs: list(map("-".join, itertools.product(*inputs)))),
    ("concatPairwise", {}, 3, lambda *inputs: list(map("".join, zip(*inputs, strict=False)))),
    ("concatMultiValues", {"glue": "+"}, 2, lambda *inputs: ["+".join(values) for values in inputs if values]),
    ("zip", {}, 2, lambda *inputs: list(map("".join, itertools.zip_longest(*inputs, fillvalue="")))),
    ("coalesce", {}, 3, lambda *inputs: next(filter(None, inputs), [])),
    ("containsAllOf", {}, 2, lambda have, want: [str(set(want) <= set(have)).lower()] if want else []),
    ("containsAnyOf", {}, 2, lambda have, want: [str(bool(set(want) & set(have))).lower()] if want else []),
    ("ifContains", {"search": "a"}, 3, lambda test, yes, no: yes if any("a" in text for text in test) else no),
    ("getValueByIndex", {"index": "1"}, 2, lambda *inputs: [values[1] for values in inputs if len(values) > 1]),
    ("sort", {}, 2, lambda first, second: sorted(first + second, key=units)),
    ("removeDuplicates", {}, 2, lambda first, second: list(dict.fromkeys(first + second))),
    ("filterByLength", {"max": "2"}, 2, lambda first, _: [text for text in first if len(units(text)) <= 4]),
    ("replace", {"search": "", "replace": "$0"}, 1, each(lambda text: text.replace("", "$0"))),
    ("untilCharacter", {"untilCharacter": "a"}, 1, each(lambda text: text.partition("a")[0])),
    ("urlEncode", {}, 2, each(form_encode)),
    ("camelcasetokenizer", {}, 1, lambda values: [token for text in values for token in camel_case_tokens(text)]),
    ("uuid", {}, 1, each(lambda text: str(uuid.UUID(bytes=hashlib.md5(text.encode()).digest(), version=3)))),
    ("TemplateTransformer", {"template": "{{input2}}!{{input1}}"}, 2, lambda a, b: ["".join([*b, "!", *a])]),
    ("TemplateTransformer", {"template": "{{input2 ~ '!'}}{{input1}}"}, 2, lambda a, b: ["".join([*b, "!", *a])]),
    (
        "mapWithDefaultInput",
        {"map": "a:1,:2"},
        2,
        lambda values, defaults: [
            {"a": "1", "": "2"}.get(text, defaults[: at + 1][-1]) for at, text in enumerate(values) if defaults
        ],
    ),
]


@pytest.mark.parametrize(
    ("plugin_id", "parameters", "arity", "oracle"), ORACLES, ids=[f"{row[0]}{row[1]}" for row in ORACLES]
)
@pytest.mark.parametrize("most", [1, 3])
def test_against_plain_python(plugin_id, parameters, arity, oracle, most):
    chance = random.Random(most)
    pool = ["a", ""] * 20 + texts("aabBÉé ~%🧵\uff21", count=60, longest=5)
    inputs = [[chance.choices(pool, k=chance.randint(0, most)) for _ in range(200)] for _ in range(arity)]
    outcome = built(plugin_id, **parameters)(list(map(from_lists, inputs)), 200)
    assert to_lists(outcome.values) == list(map(oracle, *inputs, strict=True))


@pytest.mark.parametrize(("begin", "end"), list(itertools.product([-3, 0, 2], [-2, 0, 1, 4])))
def test_substring_counts_utf16_units_and_never_cuts_a_character(begin, end):
    values = texts("abé🧵", count=60)
    expected = []
    for value in values:
        slots = [slot for character in value for slot in (character, "")[: len(units(character)) // 2]]
        expected.append("".join(slots[begin : end or None]))
    parameters = {"beginIndex": str(begin), "endIndex": str(end), "stringMustBeInRange": "false"}
    assert transform("substring", [values], parameters) == expected


def test_uri_fix_gives_iris_that_it_then_leaves_alone():
    rests = texts([*'a:/?#[]@% é"<|^+&\n', "%20", "//", "[::1]", "🧵"], count=600)
    fixed = transform("uriFix", [[start + rest for start in ("", "http://", "x:") for rest in rests]])
    assert [pyoxigraph.NamedNode(iri).value for iri in fixed] == fixed
    assert transform("uriFix", [fixed]) == fixed


@pytest.mark.parametrize(
    ("plugin_id", "quotes", "padding"),
    [("escape_literal", "'", ""), ("escape_literal", '"', ""), ("escape_multiline_literal", '"""', " ")],
)
def test_an_escaped_value_reads_back_in_sparql(plugin_id, quotes, padding):
    values = texts("a\"\"''\\\n\r\t}", count=100)
    literals = " ".join(quotes + text + padding + quotes for text in transform(plugin_id, [values]))
    solutions = pyoxigraph.Store().query(f"SELECT ?text {{ VALUES ?text {{ {literals} }} }}")
    assert [solution["text"].value for solution in solutions] == [value + padding for value in values]


def test_classic_soundex_agrees_with_jellyfish():
    # In Silk's variant, h or w after a vowel keeps that vowel from separating two like consonants.
    words = [word for word in texts(string.ascii_lowercase, 2000) if word and not re.search("[aeiouy][hw]", word)]
    assert transform("soundex", [words], {"refined": "false"}) == [jellyfish.soundex(word).lower() for word in words]


@pytest.mark.parametrize(
    ("plugin_id", "refined", "codes"),
    [
        ("soundex", "true", "Braz:b1905 Caren:c30908 Hayers:h093 Lambert:l7081096 O'Neil:o0807 Émile:"),
        (
            "metaphone",
            "",
            "dumb:tm smith:sm0 school:skhl merci:mrs aebersold:ebrslt gnagy:nj knuth:n0 wright:rht white:wt "
            "xavier:sfr nation:nxn watch:wx signed:snt cyan:syn accent:aksnt ahead:aht noah:n box:bks w:",
        ),
        (
            "NYSIIS",
            "false",
            "phone:ffan knight:nnagt aggregate:agragat accuracy:acaracy encyclopedia:encyclapad schmidt:ssnad "
            "mckee:mcy ohara:ohar bowman:banan stevens:stafan kelley:caly a:a ee:y",
        ),
        (
            "NYSIIS",
            "true",
            "edwards:edwad parez:par macintosh:mcantas phillipson:falapsan haddix:hadac essex:esac moye:my "
            "heitschmidt:hatsnad evers:evar devito:dafat leighton:lagtan wooldridge:waldrag mcknight:mcnagt "
            "vasquez:vasg bashaw:bas heywood:had seawright:saragt kratzer:cratsar canaday:canady crepeau:crap",
        ),
        ("stem", "", "ponies:poni relational:relat possibly:possibl biology:biologi analogies:analog is:is"),
    ],
)
def test_codes_of_words(plugin_id, refined, codes):
    expected = dict(pair.split(":") for pair in codes.split())
    found = transform(plugin_id, [list(expected)], {"refined": refined})
    assert dict(zip(expected, found, strict=True)) == expected


def test_an_entity_with_too_many_combinations_gets_an_error_and_the_others_their_values():
    column = from_lists([["a"], list("0123456789") * 100])
    outcome = built("concat")([column] * 8, 2)
    assert to_lists(outcome.values) == [["a" * 8], []]
    assert outcome.errors.to_list() == [None, "The inputs have more than 1,000,000 combinations."]


def test_a_batch_with_too_many_combinations_ends_the_run():
    with pytest.raises(LimitExceededError, match="concatPairwise"):
        built("concat")([from_lists([list("0123456789")] * 50)] * 6, 50)


def test_each_entity_gets_its_own_random_uuid():
    apply = built("uuid")
    identifiers = [*apply([], 500).values, *apply([], 500).values]
    assert len(set(identifiers)) == 1000
    assert {(parsed.version, str(parsed) == text) for text in identifiers for parsed in [uuid.UUID(text)]} == {
        (4, True)
    }
    assert apply([], 0).values.is_empty()


def test_each_entity_gets_its_own_random_numbers():
    apply = built("randomNumber", min="-5", max="5", minCount="0", maxCount="2")
    rows = to_lists(apply([pl.Series(["same"] * 500)], 500).values)
    numbers = [float(number) for row in rows for number in row]
    assert set(map(len, rows)) == {0, 1, 2}
    assert len(set(numbers)) == len(numbers)
    assert -5 <= min(numbers) < -4
    assert 4 < max(numbers) <= 5


@pytest.mark.parametrize(
    ("plugin_id", "inputs", "parameters"),
    [
        ("convertCharset", [["Café"]], {}),
        ("convertCharset", [["a"]], {"sourceCharset": "rot13"}),
        ("urlEncode", [["€"]], {"encoding": "ISO-8859-1"}),
        ("randomNumber", [], {"minCount": "2"}),
        ("randomNumber", [], {"max": "Infinity"}),
        ("regexSelect", [["x"], ["("], ["a"]], {}),
        ("htmlCleaner", [["<p>"]], {"selectors": "//p["}),
        ("htmlCleaner", [["<p>"]], {"selectors": "p >", "method": "cssSelector"}),
        ("htmlCleaner", [["<p>"]], {"selectors": "//p[nothing()]"}),
        ("htmlCleaner", [["<p>"], ["not an address"]], {}),
        ("setExecutionVariable", [["a"]], {"variableName": "a b"}),
    ],
)
def test_refusals(plugin_id, inputs, parameters):
    assert transform(plugin_id, inputs, parameters) is ValueError


def test_cleaned_html_runs_no_script():
    page = '<a href="javascript:go()">a</a><img src=x onerror=go()><svg><script>go()</script></svg><p title="</p><p>">'
    assert transform("htmlCleaner", [[page]]) == ['<a>a</a><img src="x"><p></p>']


def test_css_alternatives_select_in_the_order_of_the_page():
    parameters = {"selectors": "i | b[class|=x]", "method": "cssSelector", "defaultTagsAndAttributes": "false"}
    assert transform("htmlCleaner", [['<b class="x-1">1</b><b>2</b><i>é</i>', ""]], parameters) == ["1", "é"]
