"""The transformer that cleans HTML."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING, Annotated, Literal

from sericin.kg.model.errors import InvalidInputError
from sericin.kg.operators.transformer import Transformer, each_distinct, each_entity, taking, transformer
from sericin.kg.plugins.registry import Example

if TYPE_CHECKING:
    from lxml.etree import XPath

_TAGS = (
    "a b blockquote br caption cite code col colgroup dd div dl dt em h1 h2 h3 h4 h5 h6 i img li ol p pre q small span "
    "strike strong sub sup table tbody td tfoot th thead tr u ul"
)
_ATTRIBUTES = "class id href src"
_BLOCKS = "article blockquote br caption dd div dt footer h1 h2 h3 h4 h5 h6 header hr li nav p pre section td th"
_HIDDEN = frozenset(["script", "style", "title"])


def _split(text: str, separator: str) -> list[str]:
    """At the separators that stand outside quotes and brackets."""
    pieces, depth = [""], 0
    for token in re.findall(r"""(?s)"[^"]*"|'[^']*'|.""", text):
        depth += (token in ("(", "[")) - (token in (")", "]"))
        if token == separator and not depth:
            pieces.append("")
        else:
            pieces[-1] += token
    return list(filter(None, map(str.strip, pieces)))


def _query(selector: str, method: str) -> XPath:
    from cssselect import HTMLTranslator, SelectorError
    from lxml import etree

    try:
        path = selector if method == "xPath" else HTMLTranslator().css_to_xpath(",".join(_split(selector, "|")))
        query = etree.XPath(path, regexp=False, smart_strings=False)
        query(etree.Element("html"))
    except (SelectorError, etree.XPathError, ValueError) as error:
        raise InvalidInputError(f"The selector '{selector}' is not valid: {error}") from error
    return query


def _selected(page: str, query: XPath) -> list[str]:
    from html import escape

    from lxml import etree

    root = etree.fromstring(page.encode(), etree.HTMLParser(encoding="utf-8", huge_tree=True))
    try:
        found = [] if root is None else query(root)
    except etree.XPathError as error:
        raise ValueError(f"The selector '{query.path}' failed: {error}") from error
    return [
        etree.tostring(each, encoding="unicode", method="html", with_tail=False)
        if etree.iselement(each)
        else escape(str(each))
        for each in (found if isinstance(found, list) else [found])
    ]


def _cleaner(tags: set[str], attributes: set[str], base: str) -> Callable[[str], str]:
    import nh3

    cleaner = nh3.Cleaner(
        tags=tags,
        clean_content_tags=set(_HIDDEN - tags),
        attributes={"*": attributes},
        link_rel=None,
        url_relative=("rewrite_with_base", base) if base else "pass_through",
    )
    # Without its tag, the text of a block would run into the next word.
    dropped = "|".join(sorted(set(_BLOCKS.split()) - tags)) or "(?!)"
    gaps = re.compile(rf"(?i)(?:</?(?:{dropped})(?:\s[^<>]*+)?/?>\s*+)++")
    return lambda page: cleaner.clean(gaps.sub(r" \g<0>", page)).strip()


@transformer(
    "htmlCleaner",
    "Clean HTML",
    "Normalize",
    Example([['<p onclick="go()">Raw <font>silk</font><script>go()</script></p>']], ["<p>Raw silk</p>"]),
    Example(
        [["<h1>Silk</h1><p>Raw &amp; <b>fine</b></p>"]], ["Silk Raw &amp; fine"], {"defaultTagsAndAttributes": "false"}
    ),
    Example(
        [['<ul><li><a href="a">A</a></li></ul><a href="b">B</a>'], ["https://example.org/shop/"]],
        ['<a href="https://example.org/shop/a">A</a>'],
        {"selectors": "ul, a", "method": "cssSelector"},
    ),
    Example([['<p class="x y">A</p><p>B</p>']], ["A"], {"selectors": "//p[contains(@class, 'x')]/text()"}),
)
def html_cleaner(
    *,
    tag_white_list: Annotated[tuple[str, ...], "The tags to keep."] = (),
    attribute_white_list: Annotated[tuple[str, ...], "The attributes to keep."] = (),
    selectors: Annotated[
        str, "Separated by commas; each selects within the results of the one before. `|` joins alternatives."
    ] = "",
    method: Annotated[Literal["xPath", "cssSelector"], "The language of the selectors."] = "xPath",
    default_tags_and_attributes: Annotated[
        bool, "Let an empty list stand for the common tags of text, lists and tables, or for `class id href src`."
    ] = True,
) -> Transformer:
    """Removes the tags and attributes that are not listed. The result is HTML, so `&` and `<` stay escaped.

    With selectors, each selected part becomes a value. A second input gives the page's address, for relative links.
    """
    tags = set(map(str.lower, tag_white_list or _TAGS.split() * default_tags_and_attributes))
    attributes = set(map(str.lower, attribute_white_list or _ATTRIBUTES.split() * default_tags_and_attributes))
    queries = [_query(selector, method) for selector in _split(selectors, ",")]
    cleaner = lru_cache(maxsize=16)(lambda base: _cleaner(tags, attributes, base))

    def clean(pages: list[str], base: str = "") -> list[str]:
        for query in queries:
            pages = [part for page in pages for part in _selected(page, query)]
        return list(map(cleaner(base), pages))

    alone = each_distinct(lambda page: clean([page]))
    with_address = each_entity(lambda inputs: clean(inputs[0], *inputs[1][:1]))
    return taking(1, 2, lambda inputs, height: (alone if len(inputs) == 1 else with_address)(inputs, height))
