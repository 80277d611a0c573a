"""From the links of any rule to clusters of records, with ids that last."""

from hashlib import blake2b

import numpy as np
import polars as pl

from sericin.kg.linking import deciding
from sericin.kg.linking.clustering import average_linkage
from sericin.kg.linking.deciding import Labels, packed, unpacked
from sericin.kg.linking.rivalry import winners
from sericin.kg.linking.tables import Table, Tables
from sericin.kg.model.linkage import ReferenceLinks
from sericin.kg.operators.measuring.ragged import Floats, Ints, numbered

# Which cluster each record was last in.
REGISTER = pl.Schema({"record": pl.String, "cluster": pl.String})

# A link counts 0.9 and more, so that two groups join only if most of their pairs are linked, the surest first.
_LINK, _MAJORITY = 0.9, 0.501


def grouped(sources: pl.Series, targets: pl.Series, links: pl.DataFrame, labels: ReferenceLinks) -> pl.DataFrame:
    """Each distinct `record` of both sides, in their order, and its `group`: the row of the group's first record."""
    records, numbers = numbered(pl.concat([sources, targets]))
    is_source, is_target = (np.bincount(part, minlength=len(records)) > 0 for part in np.split(numbers, [len(sources)]))
    known = Labels.of(labels, Tables(Table(records, {})))
    pairs, scores = _edges(records, links)
    implied = deciding.implied_pairs(len(records), pairs, scores, _MAJORITY)
    left, right = unpacked(implied)
    # Two records of one side were never compared, so that they have no link says nothing.
    pairs = np.append(pairs, implied[is_source[left] & is_target[right] | is_target[left] & is_source[right]])
    pairs = np.append(pairs, known.besides(pairs))
    groups = _obeying(len(records), pairs, np.pad(scores, (0, len(pairs) - len(scores))), known)
    return pl.DataFrame({"record": records, "group": groups})


def _obeying(count: int, pairs: Ints, scores: Floats, labels: Labels) -> Ints:
    """Matches join clusters only once those have grown, so that a record still follows its partner into a merge."""
    free, apart = labels.verdicts(pairs) <= 0, Labels(labels.pairs[~labels.matches], labels.matches[~labels.matches])
    grown = deciding.clusters(count, pairs[free], scores[free], _MAJORITY, apart)
    left, right = unpacked(labels.pairs)
    joined = average_linkage(grown, left, right, np.where(labels.matches, 1, -np.inf), 0)
    if (joined[left] == joined[right])[labels.matches].all():
        return joined
    return deciding.clusters(count, pairs, scores, _MAJORITY, labels)


def _edges(records: pl.Series, links: pl.DataFrame) -> tuple[Ints, Floats]:
    rows = records.to_frame("record").with_row_index("row").cast({"row": pl.Int64})
    for side in ("source", "target"):
        links = links.join(rows, left_on=side, right_on="record").drop(side).rename({"row": side})
    links = links.filter(pl.col("source") != pl.col("target"))
    ends = links["source"].to_numpy(), links["target"].to_numpy()
    edges = pl.DataFrame({"pair": packed(np.minimum(*ends), np.maximum(*ends)), "confidence": links["confidence"]})
    edges = edges.group_by("pair").max().sort("pair")
    return edges["pair"].to_numpy(), _LINK + (1 - _LINK) * edges["confidence"].clip(0, 1).to_numpy()


def named(members: pl.DataFrame, register: pl.DataFrame) -> pl.DataFrame:
    """With `cluster`, an id for each group. An earlier id goes to the group that has most of its records."""
    heirs = members.join(register, "record", maintain_order="left").group_by("group", "cluster", maintain_order=True)
    claims = heirs.len()
    sizes = claims["len"].cast(pl.Float64).to_numpy()
    kept = claims.filter(winners(claims["group"].to_numpy(), numbered(claims["cluster"])[1], sizes, "oneToOne"))
    unnamed = members.select("group").unique(maintain_order=True).join(kept, "group", "anti", maintain_order="left")
    taken = set(kept["cluster"]) if unnamed.height else set[str]()
    minted = pl.Series([_unused_id(first, taken) for first in members["record"][unnamed["group"]]], dtype=pl.String)
    ids = pl.concat([kept.drop("len"), unnamed.with_columns(cluster=minted)])
    return members.join(ids, "group", maintain_order="left")


def _unused_id(seed: str, taken: set[str]) -> str:
    while (seed := blake2b(seed.encode(), digest_size=10).hexdigest()) in taken:
        pass
    return seed


def renewed(register: pl.DataFrame, members: pl.DataFrame) -> pl.DataFrame:
    """A record that is absent for a while comes back to its id."""
    absent = register.join(members, "record", "anti", maintain_order="left")
    return pl.concat([members.select(REGISTER.names()), absent])
