"""Applies the rules until nothing more follows."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl

from sericin.kg.model.names import XSD
from sericin.kg.plugins.context import PluginContext
from sericin.kg.semantics.reasoning import keys, remainder
from sericin.kg.semantics.reasoning.facts import Facts, consequences
from sericin.kg.semantics.reasoning.relations import equivalence_classes, transitive_closure
from sericin.kg.semantics.reasoning.rules import RULES, WORKING, term
from sericin.kg.semantics.triples import file_triples, merged

_TYPE, _SAME_AS, _SAME, _TRANSITIVE, _THING = map(
    term, ("a", "owl:sameAs", ":same", "owl:TransitiveProperty", "owl:Thing")
)
_HIERARCHIES = [term("rdfs:subClassOf"), term("rdfs:subPropertyOf")]
_REFLEXIVE = [*_HIERARCHIES, _SAME_AS, term("owl:equivalentClass"), term("owl:equivalentProperty")]
_OF_CLASSES = [_TYPE, _HIERARCHIES[0], term("rdfs:domain"), term("rdfs:range")]
_IN_RULES = (each for rule in RULES for atom in (*rule.body, *rule.head) for each in atom if each[0] not in "?!")
# The vocabulary gets the lowest numbers, so each of its terms stands for whatever is the same as it.
_IDS = {
    each: at
    for at, each in enumerate(dict.fromkeys([*_IN_RULES, *keys.VOCABULARY, *remainder.VOCABULARY, _TRANSITIVE]))
}
_S, _P, _O = pl.col("s"), pl.col("p"), pl.col("o")


def infer(
    data: pl.DataFrame | str | Path | Sequence[str | Path], *, rules: bool = True, same_as: bool = False
) -> pl.DataFrame:
    """The triples that follow from RDF files or a frame of triples, and are not among them.

    With `same_as`, entities that are the same share their triples. Without `rules`, that is all.
    """
    if not isinstance(data, pl.DataFrame):
        names = [data] if isinstance(data, str | Path) else data
        data = merged(file_triples(str(name), PluginContext(), of_project=False) for name in names)
    terms = pl.concat([pl.Series([*_IDS]), *(data[column] for column in "spo")]).unique(maintain_order=True)
    numbers = terms.to_frame("term").with_row_index("id")
    asserted = pl.DataFrame(
        {column: data.select(term=column).join(numbers, "term", maintain_order="left")["id"] for column in "spo"}
    )
    reasoner = _Reasoner(asserted, terms, rules)
    found = reasoner.with_equals_merged() if same_as else reasoner.with_equals_linked()
    found = (
        found.join(asserted, ["s", "p", "o"], "anti").filter(_is_informative(terms, reasoner.known)).sort("s", "p", "o")
    )
    return pl.DataFrame({column: terms.gather(found[column]) for column in "spo"})


def _is_informative(terms: pl.Series, known: Facts) -> pl.Expr:
    """RDF can hold it, and it is not true of everything."""
    is_node = ~(terms.str.starts_with('"') | terms.str.starts_with("<<"))
    is_property = is_node & terms.str.starts_with("<") & ~terms.str.starts_with(f"<{WORKING}")
    is_list_cell = _P.is_in(known.of(_IDS[term(":inChain")])["s"].implode())
    is_reflexive = (_S == _O) & _P.is_in([_IDS[each] for each in _REFLEXIVE])
    is_about_thing = (_IDS[_THING] == _O) & _P.is_in([_IDS[each] for each in _OF_CLASSES])
    return pl.lit(is_node).gather(_S) & pl.lit(is_property).gather(_P) & ~(is_list_cell | is_reflexive | is_about_thing)


class _Reasoner:
    def __init__(self, asserted: pl.DataFrame, terms: pl.Series, applies_rules: bool) -> None:
        self.known = Facts(asserted)
        self._terms, self._applies_rules = terms, applies_rules
        self.known.add(list(self._typed_literals()))

    def with_equals_linked(self) -> pl.DataFrame:
        self._saturate(self.known)
        while (links := self._links()).height:
            classes = equivalence_classes(links)
            pairs = classes.join(classes, "first").select(s="member", p=_constant(_SAME_AS), o="member_right")
            if not (recent := self._add([pairs])):
                break
            self._saturate(recent)
        return self._everything()

    def with_equals_merged(self) -> pl.DataFrame:
        """Reasons about one member of each class of equals, and gives its triples to the others at the end."""
        all_links = []
        self._saturate(self.known)
        while (links := self._links()).height:
            all_links.append(links)
            classes = equivalence_classes(links)
            firsts = links.select("s", p=_constant(_SAME_AS), o="s")
            triples = pl.concat([self._everything(), firsts])
            self.known = Facts(triples.select(pl.all().replace(classes["member"], classes["first"])))
            self._saturate(self.known)
        triples = self._everything()
        if all_links:
            classes = equivalence_classes(pl.concat(all_links))
            for column in "spo":
                triples = triples.join(classes, left_on=column, right_on="first", how="left")
                triples = triples.with_columns(pl.coalesce("member", column).alias(column)).drop("member")
        return triples

    def _everything(self) -> pl.DataFrame:
        return self.known.of_any(self.known.parts)

    def _add(self, candidates: Sequence[pl.DataFrame]) -> Facts:
        recent = Facts()
        recent.parts = self.known.add(candidates)
        return recent

    def _saturate(self, recent: Facts) -> None:
        while recent and self._applies_rules:
            joined = (each for rule in RULES for each in consequences(rule, _IDS, self.known, recent))
            recent = self._add([*joined, *self._transitive(recent)])

    def _transitive(self, recent: Facts) -> Iterator[pl.DataFrame]:
        declared, newly = ({*facts.of(_IDS[_TYPE]).filter(o=_IDS[_TRANSITIVE])["s"]} for facts in (self.known, recent))
        for predicate in {*declared, *(_IDS[each] for each in _HIERARCHIES)} & self.known.parts.keys():
            if predicate in recent.parts or predicate in newly:
                yield transitive_closure(self.known.of(predicate)).select("s", p=pl.lit(predicate, pl.UInt32), o="o")

    def _links(self) -> pl.DataFrame:
        """Between different nodes that are the same. Two literals never are: that would swap values everywhere."""
        links = self.known.of_any([_IDS[_SAME_AS], _IDS[_SAME]]).select("s", "o")
        if self._applies_rules:
            links = pl.concat(
                [links, *keys.equalities(self.known, _IDS), remainder.equalities(self.known, _IDS, self._terms)]
            )
        are_nodes = (~self._terms.gather(links[side]).str.starts_with('"') for side in "so")
        return links.filter(_S != _O, *are_nodes)

    def _typed_literals(self) -> Iterator[pl.DataFrame]:
        """Only `someValuesFrom` draws a conclusion about a node from the type of a literal."""
        for filler in self.known.of(_IDS[term("owl:someValuesFrom")])["o"].unique():
            if (datatype := self._terms[filler]).startswith(f"<{XSD}"):
                literals = self._terms.str.ends_with(
                    '"' if datatype == f"<{XSD}string>" else f'"^^{datatype}'
                ).arg_true()
                yield literals.to_frame("s").with_columns(p=_constant(_TYPE), o=pl.lit(filler, pl.UInt32))


def _constant(name: str) -> pl.Expr:
    return pl.lit(_IDS[name], pl.UInt32)
