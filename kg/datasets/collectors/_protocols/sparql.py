"""The results of a SPARQL query."""

import re
from functools import partial
from typing import Annotated, Any
from urllib.parse import urlencode

from sericin.kg.datasets.collectors._parts.harvest import Harvest
from sericin.kg.datasets.collectors._parts.json_xml import load_json
from sericin.kg.datasets.collectors._parts.ledger import Cursor
from sericin.kg.datasets.collectors._parts.paging import EndlessError, Page, collect_list
from sericin.kg.datasets.collectors._parts.xml_text import element, escaped, parsed_page
from sericin.kg.datasets.collectors.protocol import Collect, Record, protocol
from sericin.kg.guards.fetching import Answer, PassingError, RefusalError, shown
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.plugins.parameters import Multiline

type _Row = dict[str, dict[str, str]]

_LONGEST_GET = 4000
_HEADERS = {"Accept": "application/sparql-results+json"}


@protocol("sparql", "SPARQL", "APIs")
def sparql(
    *,
    query: Annotated[Multiline, "A SELECT query. With a LIMIT or OFFSET of its own, it is asked once."],
    identifier: Annotated[str, "The variable that names a record. If empty, the first."] = "",
    page_size: Annotated[int, "How many solutions are asked for at once."] = 10_000,
) -> Collect:
    """One `result` for each value of a variable. It has a `row` for each solution with that value, and in it an element
    for each variable. The query is paged with ORDER BY, LIMIT and OFFSET."""
    if page_size < 1:
        raise InvalidInputError("The parameter 'pageSize' must be at least 1.")
    body, brace, modifiers = query.rpartition("}")
    modifiers = re.sub(r"(?m)(?:^|\s)#.*", "", modifiers)
    is_paged = not re.search(r"(?<![\w?$:])(LIMIT|OFFSET)\s+\d", modifiers, re.IGNORECASE)
    unordered = body + brace + re.sub(r"(?is)\bORDER\s+BY\b.*", "", modifiers)

    def fetch(harvest: Harvest, cursor: Cursor) -> Page:
        if not is_paged:
            variables, rows = _select(harvest, query)
            return Page(records=_records(rows, _key(identifier, variables)), next=None)
        variables = cursor.get("variables") or _select(harvest, f"{unordered}\nLIMIT 1")[0]
        key, size = _key(identifier, variables), min(page_size, 10 * (harvest.limit or page_size))
        order = " ".join(f"?{each}" for each in dict.fromkeys([key, *variables]))
        page = _select(harvest, f"{unordered}\nORDER BY {order} LIMIT {size} OFFSET {cursor['offset']}")[1]
        # An endpoint may give fewer than asked, so only a page that is shorter than another is the last.
        if not page or len(page) < cursor["longest"]:
            return Page(records=_records(cursor["held"] + page, key), next=None)
        if len(page) > size:
            raise EndlessError(f"{shown(harvest.base_url)}: it ignores LIMIT and OFFSET.")
        rows = cursor["held"] + page
        last = rows[-1].get(key)  # its solutions may go on in the next page
        held = [row for row in rows if last and row.get(key) == last]
        following = {"offset": cursor["offset"] + len(page), "longest": len(page), "held": held, "variables": variables}
        return Page(records=_records(rows[: len(rows) - len(held)], key), next=following)

    first = {"offset": 0, "longest": 0, "held": []}
    return lambda harvest: collect_list(harvest, harvest.base_url, first, partial(fetch, harvest))


def _key(identifier: str, variables: list[str]) -> str:
    if (key := identifier.strip().lstrip("?$") or variables[0]) not in variables:
        raise InvalidInputError(f"The query has no variable '{key}'. It has: {', '.join(variables)}.")
    return key


def _select(harvest: Harvest, query: str) -> tuple[list[str], list[_Row]]:
    def read(answer: Answer) -> tuple[list[str], list[_Row]]:
        if not answer.response.is_success:
            raise RefusalError(
                f"it refused the query: {' '.join(answer.content[:500].decode(errors='ignore').split())}"
            )
        if answer.response.status_code == 206 or answer.response.headers.get("X-SQL-State") == "S1TAT":
            raise PassingError("it ran out of time, and gave only a part of the result.")
        result: Any = parsed_page(answer, load_json)
        try:
            variables, rows = list(result["head"]["vars"]), list(result["results"]["bindings"])
            if all(re.fullmatch(r"\w+", each) for each in variables) and variables:
                return variables, [{name: dict(row[name]) for name in variables if name in row} for row in rows]
        except KeyError, TypeError, ValueError:
            pass
        raise PassingError("its answer is not the result of a SELECT query in JSON.")

    url, form = harvest.base_url, urlencode({"query": query})
    if len(form) <= _LONGEST_GET:
        return harvest.http.fetch(f"{url}{'&' if '?' in url else '?'}{form}", read, headers=_HEADERS, tolerated=[400])
    headers = _HEADERS | {"Content-Type": "application/x-www-form-urlencoded"}
    return harvest.http.fetch(url, read, method="POST", headers=headers, content=form.encode(), tolerated=[400])


def _records(rows: list[_Row], key: str) -> list[Record]:
    groups: dict[str, list[str]] = {}
    for row in rows:
        groups.setdefault(str(row.get(key, {}).get("value", "")), []).append(
            element("row", "".join(map(_term, row.items())))
        )
    return [Record(name, element("result", "".join(group)).encode()) for name, group in groups.items()]


def _term(binding: tuple[str, dict[str, str]]) -> str:
    name, term = binding
    facts = {"type": term.get("type"), "datatype": term.get("datatype"), "lang": term.get("xml:lang")}
    return element(f"n_{name}" if name[0].isdigit() else name, escaped(str(term.get("value", ""))), **facts)
