"""Linkage rules and reference links in JSON."""

from collections.abc import Iterable
from typing import Annotated, Literal

from pydantic import Field, model_validator

from sericin.kg.formats.json.annotations import WireCanvas, write_layout
from sericin.kg.formats.json.documents import Json, Wire, WireParameters, check_document, misspelling, validated
from sericin.kg.formats.json.inputs import WireInput, write_input
from sericin.kg.formats.normal_form import normal_linkage_rule, normal_reference_links
from sericin.kg.formats.spellings import full_name
from sericin.kg.model.errors import located
from sericin.kg.model.linkage import (
    Aggregation,
    CandidateKey,
    CandidateSelection,
    Cardinality,
    Comparison,
    KeyPart,
    LinkageRule,
    Pair,
    ReferenceLinks,
    Similarity,
    Take,
)
from sericin.kg.model.names import SAME_AS, Prefixes, resolve


class _WireSimilarity(Wire):
    id: str = ""
    weight: int = 1
    parameters: WireParameters = Field(default_factory=dict)


class WireComparison(_WireSimilarity):
    type: Literal["Comparison"]
    metric: str
    threshold: float = 0.0
    indexing: bool = True
    source_input: WireInput
    target_input: WireInput

    def read(self, prefixes: Prefixes, at: str) -> Similarity:
        return Comparison(
            id=self.id,
            metric=self.metric,
            source=self.source_input.read(prefixes, f"{at}/sourceInput"),
            target=self.target_input.read(prefixes, f"{at}/targetInput"),
            threshold=self.threshold,
            weight=self.weight,
            indexing=self.indexing,
            parameters=self.parameters,
        )


class WireAggregation(_WireSimilarity):
    type: Literal["Aggregation"]
    aggregator: str
    inputs: tuple[WireSimilarity, ...]

    def read(self, prefixes: Prefixes, at: str) -> Similarity:
        inputs = tuple(child.read(prefixes, f"{at}/inputs/{index}") for index, child in enumerate(self.inputs))
        return Aggregation(
            id=self.id, aggregator=self.aggregator, inputs=inputs, weight=self.weight, parameters=self.parameters
        )


type WireSimilarity = Annotated[WireComparison | WireAggregation, Field(discriminator="type")]


class WireFilter(Wire):
    limit: int | None = None
    unambiguous: bool | None = None


class WireKeyPart(Wire):
    comparison: str
    take: Take = "value"


class WireCandidates(Wire):
    keys: tuple[tuple[WireKeyPart, ...], ...] = ()
    nearest: int = 0

    def read(self) -> CandidateSelection:
        keys = (CandidateKey(tuple(KeyPart(part.comparison, part.take) for part in parts)) for parts in self.keys)
        return CandidateSelection(keys=tuple(keys), nearest=self.nearest)


class WireLinkageRule(WireCanvas):
    operator: WireSimilarity | None = None
    filter: WireFilter = Field(default_factory=WireFilter)
    link_type: str = ""
    inverse_link_type: str | None = None
    exclude_self_references: bool = False
    candidates: WireCandidates | None = None
    cardinality: Cardinality | None = None
    apply_reference_links: bool = False

    @model_validator(mode="before")
    @classmethod
    def _not_empty_by_mistake(cls, fields: object) -> object:
        if isinstance(fields, dict) and (hint := misspelling("operator", fields)) and "operator" not in fields:
            raise ValueError(f"the field 'operator' is missing.{hint}")
        return fields

    def read(self, prefixes: Prefixes, at: str) -> LinkageRule:
        with located(f"At {at}/linkType"):
            link_type = resolve(self.link_type, prefixes)
        with located(f"At {at}/inverseLinkType"):
            inverse_link_type = resolve(self.inverse_link_type or "", prefixes)
        return LinkageRule(
            operator=self.operator.read(prefixes, f"{at}/operator") if self.operator else None,
            link_type=link_type or SAME_AS,
            inverse_link_type=inverse_link_type,
            exclude_self_references=self.exclude_self_references,
            limit=self.filter.limit,
            unambiguous=self.filter.unambiguous,
            candidates=self.candidates.read() if self.candidates else None,
            cardinality=self.cardinality,
            apply_reference_links=self.apply_reference_links,
            layout=self.read_layout(),
        )


def read_linkage_rule(document: object, prefixes: Prefixes) -> LinkageRule:
    return normal_linkage_rule(validated(WireLinkageRule, check_document(document)).read(prefixes, ""), prefixes)


def write_linkage_rule(rule: LinkageRule, prefixes: Prefixes) -> Json:
    return {
        "operator": rule.operator and _write_similarity(rule.operator, prefixes),
        "filter": {"limit": rule.limit, "unambiguous": rule.unambiguous},
        "linkType": full_name(rule.link_type),
        "inverseLinkType": rule.inverse_link_type and full_name(rule.inverse_link_type),
        "excludeSelfReferences": rule.exclude_self_references,
        **_write_additions(rule),
        **write_layout(rule.layout),
    }


def _write_additions(rule: LinkageRule) -> Json:
    """What Silk does not have is written only where it is set."""
    fields: Json = {"cardinality": rule.cardinality, "applyReferenceLinks": rule.apply_reference_links}
    if rule.candidates:
        keys = [
            [{"comparison": part.comparison, "take": part.take} for part in key.parts] for key in rule.candidates.keys
        ]
        fields["candidates"] = {"keys": keys, "nearest": rule.candidates.nearest}
    return {name: value for name, value in fields.items() if value}


def _write_similarity(operator: Similarity, prefixes: Prefixes) -> Json:
    shared = {"id": operator.id, "weight": operator.weight, "parameters": dict(operator.parameters)}
    if isinstance(operator, Aggregation):
        inputs = [_write_similarity(child, prefixes) for child in operator.inputs]
        return {"type": "Aggregation", **shared, "aggregator": operator.aggregator, "inputs": inputs}
    return {
        "type": "Comparison",
        **shared,
        "metric": operator.metric,
        "threshold": operator.threshold,
        "indexing": operator.indexing,
        "sourceInput": write_input(operator.source, prefixes),
        "targetInput": write_input(operator.target, prefixes),
    }


class WireLink(Wire):
    source: str
    target: str


class WireReferenceLinks(Wire):
    positive: tuple[WireLink, ...] = ()
    negative: tuple[WireLink, ...] = ()
    unlabeled: tuple[WireLink, ...] = ()

    def read(self) -> ReferenceLinks:
        return ReferenceLinks(**{kind: tuple(Pair(link.source, link.target) for link in links) for kind, links in self})


def read_reference_links(document: object) -> ReferenceLinks:
    return normal_reference_links(validated(WireReferenceLinks, check_document(document)).read())


def write_reference_links(links: ReferenceLinks) -> Json:
    def written(pairs: Iterable[Pair]) -> list[Json]:
        return [{"source": pair.source, "target": pair.target} for pair in pairs]

    return {
        "positive": written(links.positive),
        "negative": written(links.negative),
        "unlabeled": written(links.unlabeled),
    }
