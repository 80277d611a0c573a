"""Linkage rules: how two entities are scored."""

from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from typing import Literal

from sericin.kg.model.inputs import Input, Parameters
from sericin.kg.model.metadata import Layout
from sericin.kg.model.names import SAME_AS


@dataclass(frozen=True, slots=True, kw_only=True)
class Comparison:
    id: str
    metric: str
    source: Input
    target: Input
    threshold: float = 0.0  # the largest distance that still links
    weight: int = 1
    indexing: bool = True
    parameters: Parameters = field(default_factory=dict)


@dataclass(frozen=True, slots=True, kw_only=True)
class Aggregation:
    id: str
    aggregator: str
    inputs: tuple[Similarity, ...] = ()
    weight: int = 1
    parameters: Parameters = field(default_factory=dict)


type Similarity = Comparison | Aggregation
type Take = Literal["value", "start", "end", "firstWord", "lastWord", "rarestWord"]
# `oneToMany` lets a source have several targets. `clusters` is for one table that is linked with itself.
type Cardinality = Literal["oneToOne", "oneToMany", "manyToOne", "manyToMany", "clusters"]


@dataclass(frozen=True, slots=True)
class KeyPart:
    comparison: str  # the id of the comparison whose inputs give the texts
    take: Take = "value"


@dataclass(frozen=True, slots=True)
class CandidateKey:
    parts: tuple[KeyPart, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class CandidateSelection:
    """The only pairs that are scored. Unlike the blocking of other rules, this may lose links."""

    keys: tuple[CandidateKey, ...] = ()
    nearest: int = 0  # for each entity, this many of the most alike


@dataclass(frozen=True, slots=True, kw_only=True)
class LinkageRule:
    operator: Similarity | None = None
    link_type: str = SAME_AS
    inverse_link_type: str | None = None
    exclude_self_references: bool = False
    limit: int | None = None  # links per source
    unambiguous: bool | None = None
    candidates: CandidateSelection | None = None
    cardinality: Cardinality | None = None
    apply_reference_links: bool = False  # labels overrule the scores
    layout: Layout = Layout()


@dataclass(frozen=True, slots=True, order=True)
class Pair:
    source: str
    target: str


@dataclass(frozen=True, slots=True, kw_only=True)
class ReferenceLinks:
    positive: tuple[Pair, ...] = ()
    negative: tuple[Pair, ...] = ()
    unlabeled: tuple[Pair, ...] = ()

    def labelled(self, pair: Pair, label: str | None) -> ReferenceLinks:
        """With `pair` under this label alone, or under none."""
        groups = {each.name: set(getattr(self, each.name)) - {pair} for each in fields(self)}
        if label:
            groups[label].add(pair)
        return ReferenceLinks(**{name: tuple(sorted(pairs)) for name, pairs in groups.items()})


NO_REFERENCES = ReferenceLinks()


def walk_similarities(root: Similarity) -> Iterator[Similarity]:
    yield root
    if isinstance(root, Aggregation):
        for child in root.inputs:
            yield from walk_similarities(child)
