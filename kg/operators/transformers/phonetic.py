"""Phonetic codes and stems.

The codes are the variants that Silk computes, which no maintained library offers. Each is a few rewrites of the
whole column, and then one table. In the tables `^` and `$` mark a word's ends, and `_` is a silent character.
"""

from collections.abc import Callable, Mapping
from string import ascii_lowercase
from typing import Annotated

import polars as pl

from sericin.kg.operators.transformer import Transformer, each_value, transformer
from sericin.kg.plugins.registry import Example


def _table(rules: str) -> Mapping[str, str]:
    """From rules like `ph,v:f`. The longest match wins."""
    pairs = (rule.split(":") for rule in rules.split())
    table = {source: target for sources, target in pairs for source in sources.split(",")}
    return dict(sorted(table.items(), key=lambda item: -len(item[0])))


_SOUNDEX = _table("a,e,i,o,u,y:0 b,f,p,v:1 c,g,j,k,q,s,x,z:2 d,t:3 l:4 m,n:5 r:6")
_REFINED_SOUNDEX = _table("a,e,h,i,o,u,w,y:0 b,p:1 f,v:2 c,k,s:3 g,j:4 q,x,z:5 d,t:6 l:7 m,n:8 r:9")
_METAPHONE = _table(
    "^a:a ^e:e ^i:i ^o:o ^u:u ^,$,_,a,e,i,o,u,w,y: W:w Y:y mb$:m sch:skh scia:sx sce,sci,scy,ce,ci,cy,z:s scY,cY:sy "
    "ch,cia,sh,sia,sio,tch,tia,tio:x c,ck,g,q:k dge,dgi,dgy,dgY:jj d:t ge,gi,gy,gY:j gh$:kh gh:h gn$:n gned$:nt "
    "ph,v:f th:0 x:ks"
)
_NYSIIS_RULES = "^,$,_,h: H:h e,i,o,u:a ev:af k:c kn,m:n ph:f q:g sch,z:s "
_NYSIIS = _table(
    _NYSIIS_RULES
    + "D:d Y:y <kn>:nn <k>:c <mac>:mc <ph>,<pf>:ff <sch>:ss "
    + " ".join(f"<{letter}>:{letter}" for letter in ascii_lowercase if letter != "k")
)
_REFINED_NYSIIS = _table(
    _NYSIIS_RULES + "^e:e ^h:h ^i:i ^m:m ^o:o ^q:q ^u:u ^z:z dg:g ght:gt sh:s wr:r ^y,^yw,y$,yw$:y y,yw:a"
)
# Twice, since the vowel after one h can be the vowel before the next.
_NYSIIS_H_AND_W = (*[("([aeiou])h([aeiou$])", "${1}H${2}")] * 2, ("([aeiou])w", "${1}_"))


def _rewritten(words: pl.Series, *rules: tuple[str, str]) -> pl.Series:
    for pattern, replacement in rules:
        words = words.str.replace_all(pattern, replacement)
    return words


def _translated(words: pl.Series, table: Mapping[str, str]) -> pl.Series:
    return words.str.replace_many(table, leftmost=True)


def _without_repeats(words: pl.Series, letters: Mapping[str, str] | None = None, but: str = "") -> pl.Series:
    """One of each run of equal characters, after replacing `letters`. The words are ASCII, so bytes will do."""
    import numpy as np

    text = ("\n" + words.str.join("\n").item() + "\n").encode()
    if letters:
        text = text.translate(bytes.maketrans("".join(letters).encode(), "".join(letters.values()).encode()), b"_")
    codes = np.frombuffer(text, np.uint8)
    kept = codes[1:][(codes[1:] != codes[:-1]) | (codes[1:] == ord("\n")) | (codes[1:] == ord(but or "\n"))]
    return pl.Series([kept.tobytes().decode()]).str.split("\n").explode().head(len(words))


def _coding(code: Callable[[pl.Series], pl.Series]) -> Transformer:
    def apply(values: pl.Series) -> pl.Series:
        codes = code(values.fill_null("").str.to_lowercase().str.replace_all("[^a-z]", "_"))
        is_word = values.str.contains("^[A-Za-z]")
        return pl.select(pl.when(is_word).then(codes).when(~is_word).then(pl.lit(""))).to_series()

    return each_value(apply)


def _soundex(words: pl.Series) -> pl.Series:
    first = words.str.head(1)
    digits = _without_repeats(words.str.replace_all("[aeiouy]*[hw_]", ""), _SOUNDEX)
    # A first consonant is spelt out, in place of its digit.
    later = pl.lit(digits).str.slice(pl.lit(~first.is_in(list("aeiouyhw"))).cast(pl.Int8))
    return pl.select((pl.lit(first) + later.str.replace_all("0", "") + "000").str.head(4)).to_series()


def _refined_soundex(words: pl.Series) -> pl.Series:
    return words.str.head(1) + _without_repeats(words, _REFINED_SOUNDEX)


def _metaphone(words: pl.Series) -> pl.Series:
    words = _rewritten(words, ("^ae", "e"), ("^[gkp]n", "n"), ("^wr", "r"), ("^wh", "w"), ("^x", "s"))
    words = "^" + _without_repeats(words, but="c") + "$"
    words = words.str.replace_all("([aeiou])h([^aeiou])", "${1}_${2}")
    voiced = {letter + vowel: letter.upper() + vowel for letter in "wy" for vowel in "aeiou"}
    return _translated(words.str.replace_many(voiced), _METAPHONE)


def _nysiis(words: pl.Series) -> pl.Series:
    words = _rewritten(
        words + "$",
        (r"(?:[nr]d|[dnr]t)\$", "$$D"),
        (r"[ei]e\$", "$$Y"),
        ("^(kn|mac|p[hf]|sch|[a-z])", "<${1}>"),
        (">h", ">H"),
        *_NYSIIS_H_AND_W,
    )
    codes = _translated(words, _NYSIIS)
    rest = codes.str.slice(1).str.strip_chars_end("as").str.replace("ay$", "y")
    return codes.str.head(1) + _without_repeats(rest)


def _refined_nysiis(words: pl.Series) -> pl.Series:
    words = _rewritten(
        words.str.head(1) + words.str.slice(1).str.strip_chars_end("sz"),
        ("^mac", "mc"),
        ("^pf", "f"),
        ("(?:[nr]d|[dnr]t)$", "d"),
        ("[eiy]e$", "y"),
        ("([ei])x$", "${1}c"),
    )
    codes = _translated(_rewritten("^" + words + "$", *_NYSIIS_H_AND_W), _REFINED_NYSIIS)
    rest = codes.str.slice(1).str.strip_chars_end("a").str.replace("ay$", "y")
    return _without_repeats(codes.str.head(1) + rest)


@transformer(
    "soundex",
    "Soundex",
    "Linguistic",
    Example([["Meyer", "Maier", "4711"]], ["m809", "m809", ""]),
    Example([["Jacquard"]], ["j263"], {"refined": "false"}),
)
def soundex(*, refined: Annotated[bool, "Use finer groups of letters, and do not cut the code."] = True) -> Transformer:
    """Gives the Soundex code in lower case, or an empty text if the value does not start with a letter A to Z."""
    return _coding(_refined_soundex if refined else _soundex)


@transformer("metaphone", "Metaphone", "Linguistic", Example([["Philips", "Filipps"]], ["flps", "flps"]))
def metaphone() -> Transformer:
    """Gives the Metaphone code in lower case, or an empty text if the value does not start with a letter A to Z."""
    return _coding(_metaphone)


@transformer(
    "NYSIIS",
    "NYSIIS",
    "Linguistic",
    Example([["Schmidt", "Smyth"]], ["snad", "snat"]),
    Example([["MacDonald"]], ["mcdanald"], {"refined": "false"}),
)
def nysiis(*, refined: Annotated[bool, "Use the modified rules, which merge more spellings."] = True) -> Transformer:
    """Gives the NYSIIS code in lower case, or an empty text if the value does not start with a letter A to Z."""
    return _coding(_refined_nysiis if refined else _nysiis)


@transformer("stem", "Stem", "Linguistic", Example([["weaving", "technology", "as"]], ["weav", "technolog", "as"]))
def stem() -> Transformer:
    """Removes English suffixes with Porter's algorithm. Each value counts as one word, in lower case."""
    # Snowball has the algorithm of 1980. Porter later added the rules for -bly and -logy, and spared short words.
    before, ending = "((?:[aeiou]|[^aeiouy]y)[^aeiou].*", "(?:y|i|ies|ied|ying)$"

    def apply(values: pl.Series) -> pl.Series:
        from snowballstemmer import stemmer

        words = _rewritten(values.fill_null(""), (f"{before}bl){ending}", "${1}e"), (f"{before}log){ending}", "${1}"))
        stems = pl.Series(stemmer("porter").stemWords(words.to_list()), dtype=pl.String)
        return stems.zip_with((values.str.len_chars() > 2).fill_null(False), values)

    return each_value(apply)
