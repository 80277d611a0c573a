"""Triples of numbered terms, and joining a rule's body against them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import polars as pl

from sericin.kg.semantics.reasoning.rules import Atom, Rule

NO_FACTS = pl.DataFrame(schema=dict.fromkeys("spo", pl.UInt32))


class Facts:
    """By predicate. No triple is there twice."""

    def __init__(self, triples: pl.DataFrame = NO_FACTS) -> None:
        self.parts: dict[int, pl.DataFrame] = {}
        self.add([triples])

    def __bool__(self) -> bool:
        return bool(self.parts)

    def of(self, predicate: int) -> pl.DataFrame:
        return self.parts.get(predicate, NO_FACTS)

    def of_any(self, predicates: Iterable[int]) -> pl.DataFrame:
        return pl.concat([NO_FACTS, *(self.parts[each] for each in predicates if each in self.parts)])

    def add(self, candidates: Sequence[pl.DataFrame]) -> dict[int, pl.DataFrame]:
        """Returns those that were new."""
        new = {}
        for (key,), part in pl.concat([NO_FACTS, *candidates]).unique().partition_by("p", as_dict=True).items():
            known = self.parts.get(predicate := int(str(key)))
            if (fresh := part if known is None else part.join(known, ["s", "o"], "anti")).height:
                new[predicate] = fresh
                self.parts[predicate] = fresh if known is None else pl.concat([known, fresh], rechunk=True)
        return new


def consequences(rule: Rule, ids: Mapping[str, int], known: Facts, recent: Facts) -> Iterator[pl.DataFrame]:
    """What follows by the rule with at least one `recent` triple."""
    atoms = [atom for atom in rule.body if atom[1] != "!="]
    if any(predicate in ids and ids[predicate] not in known.parts for _, predicate, _ in atoms):
        return
    for pivot in atoms[:1] if recent is known else atoms:
        if pivot[1] in ids and ids[pivot[1]] not in recent.parts:
            continue
        bindings: pl.DataFrame | None = None
        for atom in rule.body:
            bindings = _joined(bindings, atom, ids, recent if atom is pivot else known)
            if bindings.is_empty():
                break
        else:
            assert bindings is not None
            for head in rule.head:
                terms = (pl.lit(ids[each], pl.UInt32) if each in ids else pl.col(each) for each in head)
                yield bindings.select(**dict(zip("spo", terms, strict=True)))


def _joined(bindings: pl.DataFrame | None, atom: Atom, ids: Mapping[str, int], facts: Facts) -> pl.DataFrame:
    subject, predicate, object_ = atom
    if predicate in ids:
        triples = facts.of(ids[predicate])
    else:
        assert bindings is not None
        if predicate == "!=":
            return bindings.filter(pl.col(subject) != pl.col(object_))
        triples = facts.of_any(bindings[predicate].unique())
    variables: dict[str, str] = {}
    for column, name in zip("spo", atom, strict=True):
        if name in variables:
            triples = triples.filter(pl.col(column) == pl.col(variables[name]))
        elif name not in ids:
            variables[name] = column
        elif column != "p":
            triples = triples.filter(pl.col(column) == ids[name])
    matches = triples.select(**variables)
    if bindings is None or matches.is_empty():
        return matches
    return bindings.join(matches, [name for name in variables if name in bindings.columns])
