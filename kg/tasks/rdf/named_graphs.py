"""The graphs that a query, or the template of one, names by itself."""

import re

from sericin.kg.tasks.task import ANY_GRAPH, OUTSIDE, OtherInput

# The template is no SPARQL yet. A match inside a literal only costs a needless check.
_NAMED = re.compile(
    r"(?<![\w?$:/#.-])(?:FROM|GRAPH|USING|WITH)(?:\s+NAMED)?\s*(?:<([a-z][\w+.-]*:[^\s<>{}$\"|^`\\]*)>|[<?${]|\s[\w.-]*:)",
    re.IGNORECASE,
)
_SERVICE = re.compile(r"(?<![\w?$:/#.-])SERVICE(?:\s+SILENT)?\s*[<?$]", re.IGNORECASE)


def named_graphs(query: str) -> list[OtherInput]:
    graphs: list[OtherInput] = [("graph", iri) if iri else ANY_GRAPH for iri in _NAMED.findall(query)]
    return [*graphs, OUTSIDE] if _SERVICE.search(query) else graphs
