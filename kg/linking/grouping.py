"""From the links of any rule to clusters of records, with ids that last."""

from hashlib import blake2b

import numpy as np
import polars as pl

from sericin.kg.linking import deciding
from sericin.kg.linking.deciding import Labels, packed, unpacked
from sericin.kg.linking.identities import Names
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
    groups = deciding.clusters(len(records), pairs, np.pad(scores, (0, len(pairs) - len(scores))), _MAJORITY, known)
    return pl.DataFrame({"record": records, "group": groups})


def _edges(records: pl.Series, links: pl.DataFrame) -> tuple[Ints, Floats]:
    rows = records.to_frame("record").with_row_index("row").cast({"row": pl.Int64})
    for side in ("source", "target"):
        links = links.join(rows, left_on=side, right_on="record").drop(side).rename({"row": side})
    links = links.filter(pl.col("source") != pl.col("target"))
    ends = links["source"].to_numpy(), links["target"].to_numpy()
    edges = pl.DataFrame({"pair": packed(np.minimum(*ends), np.maximum(*ends)), "confidence": links["confidence"]})
    edges = edges.group_by("pair").max().sort("pair")
    return edges["pair"].to_numpy(), _LINK + (1 - _LINK) * edges["confidence"].clip(0, 1).to_numpy()


def named(members: pl.DataFrame, register: pl.DataFrame, names: Names | None) -> tuple[pl.DataFrame, pl.DataFrame]:
    """`members` with `cluster`, an id for each group, and the next register. Default URIs need `names`.

    An earlier id goes to the group that has most of its records. A record that is absent for a while comes back to it.
    """
    lasting = names.lasting(members["record"]) if names else members["record"]
    present = register.with_columns(names.present(register["record"])) if names else register
    heirs = members.join(present, "record", maintain_order="left").group_by("group", "cluster", maintain_order=True)
    claims = heirs.len()
    sizes = claims["len"].cast(pl.Float64).to_numpy()
    kept = claims.filter(winners(claims["group"].to_numpy(), numbered(claims["cluster"])[1], sizes, "oneToOne"))
    unnamed = members.select("group").unique(maintain_order=True).join(kept, "group", "anti", maintain_order="left")
    taken = set(kept["cluster"]) if unnamed.height else set[str]()
    minted = pl.Series([_unused_id(first, taken) for first in lasting[unnamed["group"]]], dtype=pl.String)
    ids = pl.concat([kept.drop("len"), unnamed.with_columns(cluster=minted)])
    members = members.join(ids, "group", maintain_order="left")
    absent = register.filter(~present["record"].is_in(members["record"].implode()))
    return members, pl.concat([members.select(lasting, "cluster"), absent])


def _unused_id(seed: str, taken: set[str]) -> str:
    while (seed := blake2b(seed.encode(), digest_size=10).hexdigest()) in taken:
        pass
    return seed
