"""The documents of the Reconciliation Service API, version 0.2."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, NotRequired, TypedDict

import msgspec
from pyoxigraph import Literal
from starlette.exceptions import HTTPException

from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.names import RDFS
from sericin.kg.semantics.reconciliation.service import Candidate, Query, Values
from sericin.kg.semantics.vocabularies.model import Term

BATCH_SIZE = 50  # that clients are asked for
MAX_BATCH = 1000
_MAX_CANDIDATES = 100


class _Reference(msgspec.Struct):
    id: str


type _Value = str | int | float | bool | _Reference | None


class _Condition(msgspec.Struct):
    pid: str
    v: _Value | Annotated[list[_Value], msgspec.Meta(max_length=100)] = None


class _Query(msgspec.Struct):
    query: str | int | float | None = None
    type: str | _Reference | list[str | _Reference] | None = None
    limit: Annotated[int, msgspec.Meta(ge=0)] = 0
    properties: Annotated[list[_Condition], msgspec.Meta(max_length=100)] = []


class _Extension(msgspec.Struct):
    ids: Annotated[list[str], msgspec.Meta(max_length=MAX_BATCH)]
    properties: Annotated[list[_Reference], msgspec.Meta(max_length=100)]


def read_queries(text: str) -> dict[str, Query]:
    batch = _decoded(text, "queries", dict[str, _Query])
    if len(batch) > MAX_BATCH:
        raise HTTPException(413, f"A batch can have at most {MAX_BATCH:,} queries.")
    return {
        key: Query(
            name="".join(_texts(each.query)).strip(),
            types=_texts(each.type),
            properties=[(condition.pid, values) for condition in each.properties if (values := _texts(condition.v))],
            limit=min(each.limit or 10, _MAX_CANDIDATES),
        )
        for key, each in batch.items()
    }


def read_extension(text: str) -> tuple[list[str], list[str]]:
    """The entities and the properties."""
    extension = _decoded(text, "extend", _Extension)
    return extension.ids, [each.id for each in extension.properties]


def _decoded[T](text: str, parameter: str, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(text, type=kind)
    except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
        raise InvalidInputError(f"The parameter '{parameter}' is not valid: {error}") from None


def _texts(value: _Value | Sequence[_Value]) -> list[str]:
    def text(each: object) -> str:
        return each.id if isinstance(each, _Reference) else str(each).lower() if isinstance(each, bool) else str(each)

    return [text(each) for each in (value if isinstance(value, list) else [value]) if each not in (None, "")]


class NamedId(TypedDict):
    id: str
    name: str


class Suggestion(NamedId):
    description: NotRequired[str]
    notable: NotRequired[list[NamedId]]


class Suggestions(TypedDict):
    result: list[Suggestion]


class MatchingFeature(TypedDict):
    id: str
    value: float


class ReconciliationCandidate(Suggestion):
    type: list[NamedId]
    score: float
    features: list[MatchingFeature]
    match: bool


class ReconciliationResult(TypedDict):
    result: list[ReconciliationCandidate]


class ProposedProperties(TypedDict):
    type: str
    limit: int
    properties: list[NamedId]


class DataExtension(TypedDict):
    meta: list[NamedId]
    rows: dict[str, dict[str, list[NamedId | dict[str, str]]]]


class ServicePath(TypedDict):
    service_url: str
    service_path: str


class PreviewFrame(TypedDict):
    url: str
    width: int
    height: int


class ServiceManifest(TypedDict):
    versions: list[str]
    name: str
    identifierSpace: str
    schemaSpace: str
    defaultTypes: list[NamedId]
    batchSize: int
    view: dict[str, str]
    preview: PreviewFrame
    suggest: dict[str, ServicePath]
    extend: dict[str, ServicePath]
    authentication: NotRequired[dict[str, str]]
    url: str


def manifest(name: str, url: str, types: Iterable[Term], language: str) -> ServiceManifest:
    """`url` carries a key, so all that is reached from here needs no other credential."""
    page, suggested = f"{url}/preview?id={{{{id}}}}", ("entity", "type", "property")
    return ServiceManifest(
        versions=["0.2"],
        name=name,
        identifierSpace="http://www.ietf.org/rfc/rfc3987",  # an id is a whole IRI
        schemaSpace=RDFS + "Resource",
        defaultTypes=[named(each, language) for each in types],
        batchSize=BATCH_SIZE,
        view={"url": page},
        preview=PreviewFrame(url=page, width=430, height=220),
        suggest={each: ServicePath(service_url=url, service_path=f"/suggest/{each}") for each in suggested},
        extend={"propose_properties": ServicePath(service_url=url, service_path="/properties")},
        url=url,
    )


def named(term: Term, language: str) -> NamedId:
    return NamedId(id=term.iri, name=term.label(language))


def suggestion(term: Term, language: str, types: Sequence[Term] = ()) -> Suggestion:
    spelt = Suggestion(id=term.iri, name=term.label(language))
    if description := term.description(language):
        spelt["description"] = description
    if types:
        spelt["notable"] = [named(each, language) for each in types]
    return spelt


def result(candidates: Iterable[Candidate], language: str) -> ReconciliationResult:
    def spelt(found: Candidate) -> ReconciliationCandidate:
        features = {"name": found.name_score, "properties": found.agreement}.items()
        return {
            **suggestion(found.term, language),
            "type": [named(each, language) for each in found.types],
            "score": found.score,
            "features": [{"id": name, "value": round(value, 2)} for name, value in features if value is not None],
            "match": found.is_match,
        }

    return ReconciliationResult(result=list(map(spelt, candidates)))


def extension(properties: Iterable[Term], rows: Mapping[str, Mapping[str, Values]], language: str) -> DataExtension:
    def cells(values: Values) -> list[NamedId | dict[str, str]]:
        return [{"str": each.value} if isinstance(each, Literal) else named(each, language) for each in values]

    return DataExtension(
        meta=[named(each, language) for each in properties],
        rows={iri: {name: cells(values) for name, values in row.items()} for iri, row in rows.items()},
    )
