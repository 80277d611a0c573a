"""A linking task's clusters as they are now, with their golden records, and the labels that split or merge them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import product
from typing import Literal, TypedDict

import polars as pl

from sericin.kg.frames.columns import merged, to_lists
from sericin.kg.linking.engine import filtered_links
from sericin.kg.linking.grouping import named
from sericin.kg.linking.identities import has_default_uris
from sericin.kg.model.errors import InvalidInputError, LimitExceededError, NotFoundError
from sericin.kg.model.linkage import LinkageRule, Pair
from sericin.kg.model.tasks import CustomTask, DatasetTask
from sericin.kg.tasks.golden import ledgers
from sericin.kg.tasks.golden.reading import members_of, read_sides, stacked_records
from sericin.kg.tasks.golden.survivorship import Records
from sericin.kg.tasks.golden.task import CONSOLIDATE, Consolidate
from sericin.kg.tasks.products import Stored
from sericin.kg.tasks.task import TASKS
from sericin.kg.transform.sources import open_source
from sericin.kg.workflow.review.pairs import Label, as_stored, labels_by_pair
from sericin.kg.workflow.review.session import Session

type Order = Literal["largest", "weakest"]

_MOST_SHOWN_MEMBERS, _MOST_SHOWN_LINKS = 1_000, 5_000
_MOST_SPLIT_PAIRS = 20_000
_EXCERPT = 200  # characters


class ClusterLink(TypedDict):
    source: str
    target: str
    confidence: float


class ClusterSummary(TypedDict):
    id: str
    iri: str
    size: int
    excerpt: str  # of its first record
    confidence: float | None  # the mean over its scored pairs
    weakestLink: ClusterLink | None


class ClusterList(TypedDict):
    clusters: list[ClusterSummary]
    total: int
    clusterCount: int
    recordCount: int
    warnings: list[str]


class Member(TypedDict):
    record: str
    source: str
    values: dict[str, list[str]]


class ValueOrigin(TypedDict):
    value: str
    record: str
    source: str
    chosen: bool
    survives: bool


class GoldenProperty(TypedDict):
    property: str
    rule: str
    values: list[str]
    origins: list[ValueOrigin]


class Consolidated(TypedDict):
    task: str
    runId: str | None
    written: str
    golden: list[GoldenProperty]


class Cluster(ClusterSummary):
    members: list[Member]
    links: list[ClusterLink]
    golden: list[GoldenProperty]
    consolidated: Consolidated | None


@dataclass(frozen=True, slots=True)
class Correction:
    """The labels that make a split or a merge, and the rule under which they hold."""

    labels: dict[Pair, Label | None]
    rule: LinkageRule
    records: list[str]  # one of each cluster that should result


class _Clusters:
    def __init__(self, session: Session, consolidation: CustomTask | None) -> None:
        self._session, context, task = session, session.context, session.task
        plugin = TASKS[CONSOLIDATE].build(consolidation.parameters if consolidation else {}, context)
        assert isinstance(plugin, Consolidate)
        self.plugin, matching = plugin, session.matching()
        self.tables = tables = matching.judge.tables
        register = context.files.locate(ledgers.register_name(task.id))

        def make() -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
            labelled = replace(task, reference_links=session.labels)
            members = members_of(labelled, tables.source.uris, tables.target.uris, filtered_links(matching))
            names = session.names if has_default_uris(tables.source, tables.target) else None
            members, _ = named(members, ledgers.read_register(context, task.id), names)
            links = _within(members, matching.scored())
            return members, links, _summaries(members, links)

        inputs = matching.judge, task.reference_links, register.exists() and register.stat().st_mtime_ns
        self.members, self.links, self.summaries = session.held("clusters", inputs, make)

    def find(self, name: str) -> str:
        """The id of the cluster that has this id or IRI, or this record."""
        found = self.members.filter(
            (pl.col("cluster") == name.removeprefix(self.plugin.uri_prefix)) | (pl.col("record") == name)
        )
        if not found.height:
            raise NotFoundError(f"There is no cluster or record '{name}'. A cluster may have been merged into another.")
        return str(found["cluster"][0])

    def records_of(self, cluster_id: str) -> list[str]:
        return self.members.filter(cluster=cluster_id)["record"].to_list()

    def described(self, summaries: pl.DataFrame) -> list[ClusterSummary]:
        excerpts = self._excerpts(summaries["record"])
        return [
            {
                "id": cluster,
                "iri": self.plugin.uri_prefix + cluster,
                "size": size,
                "excerpt": excerpts.get(first, ""),
                "confidence": mean,
                "weakestLink": {"source": source, "target": target, "confidence": lowest} if source else None,
            }
            for cluster, size, first, mean, source, target, lowest in summaries.iter_rows()
        ]

    def _excerpts(self, records: pl.Series) -> dict[str, str]:
        found: dict[str, str] = {}
        for table in dict.fromkeys((self.tables.target, self.tables.source)):
            rows = table.uris.is_in(records.implode()).arg_true()
            values = to_lists(merged([column.gather(rows) for column in table.columns.values()], len(rows)))
            found |= {uri: ", ".join(each)[:_EXCERPT] for uri, each in zip(table.uris[rows], values, strict=True)}
        return found

    def askable(self, left: Sequence[str], right: Sequence[str]) -> list[Pair]:
        """The pairs of a record of each list that the task compares."""
        pairs = [Pair(*each) for each in product(left, right)]
        pairs += [] if self.tables.are_one else [Pair(each.target, each.source) for each in pairs]
        return [pairs[at] for at in self.tables.rows(pairs)[0].tolist()]

    def correction(self, labels: dict[Pair, Label | None], records: list[str]) -> Correction:
        return Correction(as_stored(self._session, labels), self._session.rule(), records)


def _within(members: pl.DataFrame, scored: pl.DataFrame) -> pl.DataFrame:
    """The scored pairs within each cluster, the weakest first."""
    ends = members.select("record", "cluster")
    links = scored.join(ends, left_on="source", right_on="record", maintain_order="left")
    links = links.join(ends, left_on=["target", "cluster"], right_on=["record", "cluster"], maintain_order="left")
    return links.filter(pl.col("source") != pl.col("target")).drop("linked").sort("confidence", maintain_order=True)


def _summaries(members: pl.DataFrame, links: pl.DataFrame) -> pl.DataFrame:
    weakest = links.group_by("cluster").agg(
        pl.mean("confidence").alias("mean"), pl.first("source", "target", "confidence")
    )
    return (
        members.group_by("cluster", maintain_order=True)
        .agg(pl.len(), pl.first("record"))
        .join(weakest, "cluster", "left", maintain_order="left")
    )


def list_clusters(
    session: Session, consolidation: CustomTask | None, order: Order, min_size: int, having: Sequence[str], page: slice
) -> ClusterList:
    """With `having`, only the clusters of those records."""
    clusters = _Clusters(session, consolidation)
    found = clusters.summaries
    wanted = pl.col("cluster").is_in(list(map(clusters.find, having))) if having else pl.col("len") >= min_size
    found = found.filter(wanted).sort(
        "len" if order == "largest" else "mean", descending=order == "largest", nulls_last=True, maintain_order=True
    )
    return {
        "clusters": clusters.described(found[page]),
        "total": found.height,
        "clusterCount": clusters.summaries.height,
        "recordCount": clusters.members.height,
        "warnings": session.warnings,
    }


def one_cluster(session: Session, consolidation: CustomTask | None, name: str) -> tuple[Cluster, datetime | None]:
    """With the time at which it was last consolidated."""
    clusters = _Clusters(session, consolidation)
    cluster_id, records = clusters.find(name), session.held("records", (), lambda: _records(session))
    members = clusters.members.filter(cluster=cluster_id)
    golden = [
        _golden(names[0], str(rule), contest)
        for names, rule, contest in clusters.plugin.survivorship.contests(records, members)
        if contest.height
    ]
    consolidated, written = None, None
    if consolidation and (origins := ledgers.read_origins(session.context, consolidation.id, cluster_id)).height:
        parts, written = origins.group_by("property", "rule", maintain_order=True), origins["written"][0]
        as_written = [_golden(name, rule, part) for (name, rule), part in parts]
        consolidated = Consolidated(task=consolidation.id, runId=None, written=written.isoformat(), golden=as_written)
    links = clusters.links.filter(cluster=cluster_id).head(_MOST_SHOWN_LINKS).select("source", "target", "confidence")
    return {
        **clusters.described(clusters.summaries.filter(cluster=cluster_id))[0],
        "members": _members(records, members["record"]),
        "links": [
            {"source": source, "target": target, "confidence": sure} for source, target, sure in links.iter_rows()
        ],
        "golden": golden,
        "consolidated": consolidated,
    }, written


def _records(session: Session) -> Records:
    context, task = session.context, session.task
    inputs = (context.project.task(side.input_id) for side in (task.source, task.target))
    sides = [
        Stored(context, each) if isinstance(each, DatasetTask) else open_source(each.id, context) for each in inputs
    ]
    return stacked_records(task, read_sides(task, sides))


def _members(records: Records, uris: pl.Series) -> list[Member]:
    rows = records.rows["record"].is_in(uris.implode()).arg_true().head(_MOST_SHOWN_MEMBERS)
    columns = {name: to_lists(column.gather(rows)) for name, column in records.columns.items()}
    return [
        {"record": record, "source": source, "values": {name: each[at] for name, each in columns.items() if each[at]}}
        for at, (record, source) in enumerate(records.rows[rows].iter_rows())
    ]


def _golden(name: str, rule: str, contest: pl.DataFrame) -> GoldenProperty:
    ranked = contest.sort("chosen", "survives", descending=True, maintain_order=True)
    rows = ranked.select("value", "record", "source", "chosen", "survives").iter_rows(named=True)
    origins = [ValueOrigin(**row) for row in rows]  # type: ignore[typeddict-item]
    return {"property": name, "rule": rule, "values": contest.filter("chosen")["value"].to_list(), "origins": origins}


def split(session: Session, consolidation: CustomTask | None, name: str, leaving: Sequence[str]) -> Correction:
    """None of the records that leave matches any that stays."""
    clusters = _Clusters(session, consolidation)
    members, parting = clusters.records_of(clusters.find(name)), dict.fromkeys(leaving)
    if strangers := parting.keys() - set(members):
        raise InvalidInputError(f"The record '{min(strangers)}' is not in this cluster.")
    if not (staying := [each for each in members if each not in parting]):
        raise InvalidInputError("At least one record must stay in the cluster.")
    if len(parting) * len(staying) > _MOST_SPLIT_PAIRS:
        raise LimitExceededError(
            f"A split can part at most {_MOST_SPLIT_PAIRS:,} pairs, and this one parts "
            f"{len(parting) * len(staying):,}. Raise the rule's threshold first."
        )
    return clusters.correction(dict.fromkeys(clusters.askable(list(parting), staying), "noMatch"), members)


def merge(session: Session, consolidation: CustomTask | None, names: Sequence[str]) -> Correction:
    """Every member is tied to the first, so that the merge outlasts a change of the rule."""
    clusters = _Clusters(session, consolidation)
    ids = dict.fromkeys(map(clusters.find, names))
    if len(ids) < 2:
        raise InvalidInputError("Name at least two different clusters.")
    members = [record for each in ids for record in clusters.records_of(each)]
    hubs = [members[0]]
    if not clusters.tables.are_one:
        sides = (
            each.uris.filter(each.uris.is_in(members)) for each in (clusters.tables.source, clusters.tables.target)
        )
        hubs = [uri for side in sides for uri in side.head(1)]
    if not (ties := clusters.askable(hubs, members)):
        raise InvalidInputError("These records are all from one side, and the task compares none of them.")
    inside, known = set(members), labels_by_pair(session.labels)
    denied = (pair for pair, label in known.items() if label == "noMatch" and {pair.source, pair.target} <= inside)
    labels: dict[Pair, Label | None] = dict.fromkeys(denied)
    labels |= {pair: "match" for pair in ties if pair.source != pair.target}
    return clusters.correction(labels, members[:1])
