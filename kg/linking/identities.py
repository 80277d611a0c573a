"""Lasting names for records with default URIs, which pass to other records when rows are inserted or sorted.

Labels and cluster ids are stored under these names. A name has digests of a record's values, by which it is found
again. Stored names must fit in every later release, so the digests cannot change, and none comes from Polars.
"""

import re
import zlib
from collections.abc import Callable, Iterable
from dataclasses import fields
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sericin.kg.frames.columns import Column, as_lists, is_single
from sericin.kg.linking.tables import Table, Tables, has_repeats
from sericin.kg.model.linkage import Pair, ReferenceLinks
from sericin.kg.model.paths import format_path
from sericin.kg.operators.measuring.ragged import Ints

type _Digests = NDArray[np.uint64]

_DEFAULT, _LASTING = "urn:instance:", "urn:sericin:record:"
_SAMPLED_VALUES = 8
# Of all values, of the key, and a short one of each of some other values. Zero stands for none.
_MARK = np.dtype([("whole", ">u8"), ("key", ">u8"), ("values", ">u2", _SAMPLED_VALUES)])
_KEY_NAME = re.compile(r"(?i:(^|[^a-z])(id|key|no|nr|number|code))$|[a-z](Id|ID)$")
_STEADY = 0.9  # the share of the keys that must still be with their records


class _Identities:
    """Of one side. A record with a URI of its own has that as its name."""

    def __init__(self, table: Table, side: str) -> None:
        self._table, self._prefix = table, f"{_LASTING}{side}:"

    def names(self, uris: pl.Series) -> pl.Series:
        """What these records are to be stored as."""
        own = self._table.uris
        if not len(rows := (own.str.starts_with(_DEFAULT) & own.is_in(uris.implode())).arg_true().to_numpy()):
            return uris
        marks = pl.Series(self._marks[rows].view(f"V{_MARK.itemsize}").tolist(), dtype=pl.Binary)
        return _replaced(uris, own[rows], self._prefix + marks.bin.encode("hex"))

    def uris(self, names: pl.Series) -> pl.Series:
        """What the records of these names are called now. The name of one that is gone stays, and fits no record."""
        own = names.filter(names.str.contains(f"^{self._prefix}[0-9a-f]{{{2 * _MARK.itemsize}}}$"))
        if own.is_empty() or not len(self._table):
            return names
        own = own.unique(maintain_order=True)
        rows = self._rows(np.frombuffer(bytes.fromhex(own.str.strip_prefix(self._prefix).str.join().item()), _MARK))
        return _replaced(names, own.filter(rows >= 0), self._table.uris[rows[rows >= 0]])

    def _rows(self, known: NDArray[np.void]) -> Ints:
        """The row with the same values, with the same but for its number, or with the same key and half of the rest."""
        present, rows = self._marks, np.full(len(known), -1)
        _pair_up(rows, known["whole"], present["whole"])
        if self._key is None:
            return rows
        unmoved = int((rows >= 0).sum())
        if counts_rows := _counts_rows(self._texts[self._key]):
            _pair_up(rows, known["whole"] - known["key"], present["whole"] - present["key"])
        is_renumbered = (rows >= 0).sum() > unmoved
        keyed = rows.copy()
        _pair_up(keyed, known["key"], present["key"])
        changed = np.flatnonzero(keyed != rows)
        wanted = known["values"][changed]
        found = (wanted[:, :, None] == self._short_digests[keyed[changed]][:, None]).any(axis=2) & (wanted > 0)
        alike = changed[2 * found.sum(axis=1) >= (wanted > 0).sum(axis=1)]
        if not is_renumbered and unmoved + len(alike) >= _STEADY * (unmoved + len(changed)):
            if counts_rows:  # a later record that has kept its number shows that no neighbour has moved up
                alike = alike[keyed[alike] < max(rows.max(), keyed[alike].max(initial=0))]
            rows[alike] = keyed[alike]
        return rows

    @cached_property
    def _texts(self) -> dict[str, pl.Series]:
        return {format_path(path): _text(column) for path, column in self._table.columns.items()}

    @cached_property
    def _key(self) -> str | None:
        """The first column that is named like an id, or else the very first, if it tells all records apart."""
        names = [*filter(_KEY_NAME.search, self._texts), *list(self._texts)[:1]]
        return next((each for each in names if _is_key(self._texts[each])), None)

    @cached_property
    def _digests(self) -> dict[str, _Digests]:
        return {name: _digested(texts, name) for name, texts in self._texts.items()}

    @cached_property
    def _short_digests(self) -> NDArray[np.uint16]:
        """Of each row's values but the key. The highest are first, which puts gaps last."""
        short = np.zeros((len(self._table), max(len(self._digests), _SAMPLED_VALUES)), np.uint16)
        for at, name in enumerate(each for each in self._digests if each != self._key):
            short[:, at] = self._digests[name] >> 48
        return np.sort(short)[:, ::-1]

    @cached_property
    def _marks(self) -> NDArray[np.void]:
        marks = np.zeros(len(self._table), _MARK)
        whole = sum(self._digests.values(), np.zeros(len(marks), np.uint64))
        marks["whole"] = whole + _repeats(whole)
        marks["key"] = 0 if self._key is None else self._digests[self._key]
        marks["values"] = self._short_digests[:, :_SAMPLED_VALUES]
        return marks


class Names:
    """The identities of both sides. Within one table they are the same."""

    def __init__(self, tables: Tables) -> None:
        self._source = _Identities(tables.source, "source")
        self._target = self._source if tables.are_one else _Identities(tables.target, "target")

    def lasting(self, uris: pl.Series) -> pl.Series:
        return self._target.names(self._source.names(uris))

    def present(self, names: pl.Series) -> pl.Series:
        uris = self._source.uris(names)
        return uris if self._target is self._source else self._target.uris(uris)

    def present_pairs(self, pairs: Iterable[Pair]) -> dict[Pair, Pair]:
        names = _ends(pairs := list(pairs))
        uris = dict(zip(names, self.present(names), strict=True))
        return {each: Pair(uris[each.source], uris[each.target]) for each in pairs}

    def lasting_pairs(self, pairs: Iterable[Pair], stored: Iterable[Pair]) -> dict[Pair, Pair]:
        """A record keeps the name that it has among the `stored` pairs, even if it has changed since."""
        earlier, uris = _ends(stored), _ends(pairs := list(pairs))
        sources, targets = (
            dict(zip(uris, side.names(uris), strict=True))
            | {uri: name for name, uri in zip(earlier, side.uris(earlier), strict=True) if uri != name}
            for side in (self._source, self._target)
        )
        return {each: Pair(sources[each.source], targets[each.target]) for each in pairs}

    def followed(self, labels: ReferenceLinks, warn: Callable[[str], None]) -> ReferenceLinks:
        """By the URIs that the records have now."""
        present = self.present_pairs(all_pairs(labels))
        if lost := sum(map(is_lasting, present.values())):
            warn(
                f"Labels set aside: {lost:,}. A record of each is gone, or has changed too much to be recognised. "
                "They count again if it comes back."
            )
        kinds = {each.name: getattr(labels, each.name) for each in fields(labels)}
        return ReferenceLinks(**{kind: tuple(present[each] for each in pairs) for kind, pairs in kinds.items()})


def all_pairs(labels: ReferenceLinks) -> tuple[Pair, ...]:
    return *labels.positive, *labels.negative, *labels.unlabeled


def is_lasting(pair: Pair) -> bool:
    return pair.source.startswith(_LASTING) or pair.target.startswith(_LASTING)


def has_lasting_names(labels: ReferenceLinks) -> bool:
    return any(map(is_lasting, all_pairs(labels)))


def has_default_uris(*tables: Table) -> bool:
    return any(each.uris.str.starts_with(_DEFAULT).any() for each in tables)


def _ends(pairs: Iterable[Pair]) -> pl.Series:
    return pl.Series(list(dict.fromkeys(end for each in pairs for end in (each.source, each.target))), dtype=pl.String)


def _replaced(texts: pl.Series, old: pl.Series, new: pl.Series) -> pl.Series:
    changes = pl.DataFrame({"old": old, "new": new}).unique("old", keep="first")
    found = texts.to_frame("old").join(changes, "old", "left", maintain_order="left")
    return found["new"].fill_null(texts).alias(texts.name)


def _text(column: Column) -> pl.Series:
    texts = column if is_single(column) else as_lists(column).list.sort().list.join("\0")
    return texts.fill_null("").str.strip_chars()


def _digested(texts: pl.Series, name: str) -> _Digests:
    values = texts.cast(pl.Binary).to_list()
    high, low = (np.fromiter(map(each, values), np.uint64, len(values)) for each in (zlib.crc32, zlib.adler32))
    digests = (high << 32 | low) + zlib.crc32(name.casefold().encode())
    for _ in range(2):
        digests = (digests ^ digests >> 32) * np.uint64(0x9E3779B97F4A7C15)
    return np.where((texts != "").to_numpy(), digests, 0)


def _repeats(digests: _Digests) -> _Digests:
    """How often each has come before, which tells copies apart."""
    counted = pl.int_range(pl.len(), dtype=pl.UInt64).over("digest")
    return pl.DataFrame({"digest": digests}).select(counted).to_series().to_numpy()


def _is_key(texts: pl.Series) -> bool:
    return (texts != "").all() and not has_repeats(texts)


def _counts_rows(texts: pl.Series) -> bool:
    """Then an export may have numbered the rows afresh."""
    numbers = texts.str.extract(r"(\d{1,15})$").cast(pl.Int64, strict=False)
    return not numbers.has_nulls() and (numbers.diff() == 1).all()


def _pair_up(rows: Ints, known: _Digests, present: _Digests) -> None:
    """Gives each of `rows` that is negative a free row with its digest, if there is one."""
    seeking, free = np.flatnonzero(rows < 0), np.flatnonzero(~np.isin(np.arange(len(present)), rows))
    sides = (each.astype(np.uint64) for each in (known[seeking], present[free]))
    wanted, offered = (each + _repeats(each) for each in sides)
    _, left, right = np.intersect1d(wanted, offered, return_indices=True)
    rows[seeking[left]] = free[right]
