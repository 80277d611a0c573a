import random

import polars as pl
import pytest

from sericin.kg.model.errors import InvalidInputError, LimitExceededError
from sericin.kg.operators import java_regex
from sericin.kg.operators.java_regex import JavaRegex

# What Java 17 gives for text.replaceAll(pattern, "<$0>").
AS_IN_JAVA = [
    (r"\w+", "Größe_1", "<Gr>öß<e_1>"),
    (r"(?U)\w+", "Größe_1", "<Größe_1>"),
    (r"\d\s", "٣ 3\u00a03 ", "٣ 3\u00a0<3 >"),
    ("(?i)é|k", "ÉéK\u212a", "É<é><K>\u212a"),
    ("(?iu)é|k", "ÉéK\u212a", "<É><é><K><\u212a>"),
    ("a(?i)b|c", "aBC Ab", "<aB><C> Ab"),
    (r"\p{Alpha}+|\p{Punct}", "né¿?", "<n>é¿<?>"),
    (r"\p{IsGreek}|\p{InCyrillic}", "aβж", "a<β><ж>"),
    ("[a-z&&[^aeiou]]+", "silk", "<s>i<lk>"),
    ("[^a[b]]", "abc", "ab<c>"),
    ("[]~~-]", "a]~-", "a<]><~><->"),
    (r"\Q1+1\E=\Q(", "1+1=(", "<1+1=(>"),
    (".+", "a\rb\u2028c", "<a>\r<b>\u2028<c>"),
    ("b$", "ab\r\n", "a<b>\r\n"),
    ("(?m)^.", "a\rb\n", "<a>\r<b>\n"),
    ("a*", "baac", "<>b<aa><>c<>"),
    ("a*?", "a", "<>a<>"),
    (r"\bé", "é aé", "<é> aé"),
    (r"e\b", "e\u0301 e", "e\u0301 <e>"),
    (r"(?<x>.)\k<x>", "aabcc", "<aa>b<cc>"),
    (r"\G\d", "12a3", "<1><2>a3"),
    ("a++a|b", "aab", "aa<b>"),
    ("(?x) a \\  b # comment", "a b", "<a b>"),
    (r"\uD83E\uDDF5|\x41|\0102|\cI", "🧵AB\t", "<🧵><A><B><\t>"),
]


@pytest.mark.parametrize(("pattern", "text", "expected"), AS_IN_JAVA)
def test_a_pattern_means_what_it_does_in_java(pattern, text, expected):
    regex = JavaRegex(pattern)
    assert regex.replace_text(text, "<$0>") == expected
    assert regex.replacer("<$0>")(pl.Series([text, None])).to_list() == [expected, None]


@pytest.mark.parametrize(
    ("pattern", "replacement", "expected"),
    [("(a)(x)?", "[$2$1x]", "[ax]b"), ("(a)", "$11", "a1b"), ("a", r"\$1\\", "$1\\b"), ("(?<n>a)", "${n}${n}", "aab")],
)
def test_replacements(pattern, replacement, expected):
    regex = JavaRegex(pattern)
    assert regex.replacer(replacement)(pl.Series(["ab"])).item() == regex.replace_text("ab", replacement) == expected


@pytest.mark.parametrize(
    ("pattern", "text", "expected"),
    [
        (",", "", [""]),
        (",", ",,", []),
        (",", ",a,,b,,", ["", "a", "", "b"]),
        ("", "ab", ["a", "b"]),
        (r"\b", "a b", ["a", " ", "b"]),
    ],
)
def test_splitting(pattern, text, expected):
    assert JavaRegex(pattern).split(pl.Series([text])).to_list() == [expected]


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("(a", "not closed"),
        ("a)", "has no"),
        ("[a", "not closed"),
        ("*.csv", "anything to repeat"),
        ("{name}", "anything to repeat"),
        ("[z-a]", "reversed"),
        (r"C:\data\y", "not a valid escape"),
        (r"\p{Letters}", "no property"),
        (r"\p{IsKlingon}", "property"),
        ("(?P<name>a)", "no known kind of group"),
        ("(" * 500 + ")" * 500, "nested"),
        ("((a{1000}){1000}){1000}", "multiply"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_pattern_is_refused_with_its_cause(pattern, cause):
    with pytest.raises(InvalidInputError, match=cause):
        JavaRegex(pattern)


@pytest.mark.parametrize("replacement", ["5$", "$x", "$2", "${name}", "a\\"])
def test_a_bad_replacement_is_refused(replacement):
    with pytest.raises(InvalidInputError, match="The replacement"):
        JavaRegex("(a)").replacer(replacement)


def test_runaway_backtracking_ends_the_run(monkeypatch):
    monkeypatch.setattr(java_regex, "TIMEOUT_SECONDS", 0.05)
    with pytest.raises(LimitExceededError, match="seconds for one value"):
        JavaRegex(r"(?=a)(a|aa)+\1$").finds(pl.Series(["a" * 60 + "!"]))


ATOMS = r"a a b é . \w \W \d \s \b \B ^ $ \A \z \Z \R \n \pL \P{Ll} [ab] [^a] [\w&&[^b]] [^\W\d] [^\s\pL]"
REPEATS = [""] * 7 + ["*", "+", "?", "*?", "+?", "??", "{2}", "{1,2}"]


def random_pattern(chance, depth=0):
    def part():
        if depth < 2 and chance.random() < 0.3:
            return chance.choice(["(", "(", "(?:", "(?i:", "(?m:", "(?sU:"]) + random_pattern(chance, depth + 1) + ")"
        return chance.choice(ATOMS.split())

    sequence = "".join(part() + chance.choice(REPEATS) for _ in range(chance.randint(1, 3)))
    return sequence + "|" + random_pattern(chance, depth + 1) if chance.random() < 0.2 else sequence


def test_columns_give_what_single_texts_give():
    chance = random.Random(1)
    for _ in range(250):
        regex = JavaRegex(pattern := random_pattern(chance))
        texts = ["".join(chance.choices("aaabbAéÉ1_ -\n\r\u0301🧵", k=chance.randint(0, 6))) for _ in range(25)]
        column = pl.Series([*texts, None])
        found = [list(regex.extract_all_text(text)) for text in texts]

        assert regex.matches(column).to_list() == [*map(regex.matches_text, texts), None], pattern
        assert regex.finds(column).to_list() == [*map(regex.finds_text, texts), None], pattern
        assert regex.split(column).to_list() == [*map(regex.split_text, texts), []], pattern
        assert regex.extract_all(column).to_list() == [*found, []], pattern
        assert regex.extract(column).to_list() == [*(next(iter(each), None) for each in found), None], pattern
        for replacement in ("", "<$0>"):
            expected = [regex.replace_text(text, replacement) for text in texts]
            assert regex.replacer(replacement)(column).to_list() == [*expected, None], pattern
