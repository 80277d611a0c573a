"""For the description of the API, the parameters of the SPARQL protocols, and the results that Oxigraph writes."""

from typing import Literal, NotRequired, TypedDict

from pydantic import Field

from sericin.kg.formats.json.documents import Wire


class QueryParameters(Wire):
    query: str | None = None
    default_graphs: tuple[str, ...] = Field((), alias="default-graph-uri")
    named_graphs: tuple[str, ...] = Field((), alias="named-graph-uri")
    infer: bool = Field(False, description="Also read what the vocabularies entail.")
    same_as: bool = Field(False, description="Entities that owl:sameAs joins share their statements.")


class SparqlParameters(QueryParameters):
    update: str | None = None
    using_graphs: tuple[str, ...] = Field((), alias="using-graph-uri")
    using_named_graphs: tuple[str, ...] = Field((), alias="using-named-graph-uri")


class GraphChoice(Wire):
    graph: str | None = Field(None, description="The graph's IRI.")
    default: str | None = Field(None, description="With any value or none, the unnamed graph.")


ResultAtom = TypedDict(
    "ResultAtom",
    {
        "type": Literal["uri", "bnode", "literal"],
        "value": str,
        "datatype": NotRequired[str],
        "xml:lang": NotRequired[str],
        "its:dir": NotRequired[str],
    },
)


class ResultTriple(TypedDict):
    type: Literal["triple"]
    value: dict[Literal["subject", "predicate", "object"], ResultAtom | ResultTriple]


class ResultHead(TypedDict):
    vars: NotRequired[list[str]]


class ResultRows(TypedDict):
    bindings: list[dict[str, ResultAtom | ResultTriple]]


class QueryResults(TypedDict):
    """SELECT gives `results`, and ASK `boolean`."""

    head: ResultHead
    results: NotRequired[ResultRows]
    boolean: NotRequired[bool]
