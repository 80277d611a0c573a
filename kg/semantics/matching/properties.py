"""Ranks the properties of classes for the paths of a source, each with its reasons."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from sericin.kg.model.paths import Path
from sericin.kg.semantics.matching.lexicon import Words, kinds_of, spelled_words, words
from sericin.kg.semantics.matching.names import GLUE, Interpreter, Sense, importance, likeness
from sericin.kg.semantics.matching.precedents import Precedent
from sericin.kg.semantics.matching.shapes import Values, range_kind
from sericin.kg.semantics.matching.targets import Target, class_targets, class_words
from sericin.kg.semantics.profiling.model import PathProfile, path_name
from sericin.kg.semantics.vocabularies.catalog import Catalog
from sericin.kg.semantics.vocabularies.model import local_name

MIN_CONFIDENCE = 0.2
_TAKEN = 0.85  # what is left of a match whose property suits another path better
_CLEAR_IN_PART = 0.63
_NESTED = 0.6  # for a name alone, where it belongs to a nested object
_OF_ANOTHER = 0.5  # for a value of somebody else, as in `organizer_email`
_PARTIES = frozenset(words("person organization agent"))
_OTHER_PARTIES = frozenset(words("manager supervisor assistant guardian emergency"))
_REFERENCE_WORDS = frozenset(words("name identifier code url"))
_GIVEN, _FAMILY, _NAME, _NUMBER_OF = map(words, ("given name", "family name", "name", "number of"))
_YES_OR_NO = frozenset(words("allowed permitted accepted available required enabled included supported"))


@dataclass(frozen=True, slots=True)
class Match:
    path: Path
    target: Target
    confidence: float
    reason: str


@dataclass(slots=True)
class _Column:
    profile: PathProfile
    values: Values
    senses: list[Sense]
    spare: frozenset[str]
    owner: str  # a word for whose values these are, if not the rows' own
    precedents: dict[str, tuple[float, str]] = field(default_factory=dict)  # by property


def match_properties(
    paths: Sequence[PathProfile],
    catalog: Catalog,
    classes: Sequence[str],
    precedents: Iterable[Precedent] = (),
    *,
    values_only: bool = False,
) -> list[Match]:
    """The best first. With no classes, all properties are candidates."""
    matcher = PropertyMatcher(class_targets(catalog, classes, values_only=values_only), class_words(catalog, classes))
    return _shared_out(_gathered_in_parts(matcher.matches(paths, precedents)))


class PropertyMatcher:
    def __init__(self, targets: Sequence[Target], subject_words: frozenset[str]) -> None:
        """`subject_words` name what the rows are, so a column's name gains nothing by them."""
        self._targets, self._own = targets, subject_words
        self._subject = kinds_of(subject_words)
        self._named = defaultdict[str, set[int]](set)
        self._described = defaultdict[str, set[int]](set)
        for at, target in enumerate(targets):
            for word in target.name_words:
                self._named[word].add(at)
            for word in target.description_words:
                self._described[word].add(at)
        single = [(each.senses[0].words[0], each) for each in targets if len(each.senses[0].words) == 1]
        self._whole_names = {word for word, _ in single}
        roles = (
            word
            for word, each in single
            if not each.link and any(_PARTIES.issuperset(words(local_name(iri))) for iri in each.term.ranges)
        )
        self._parties = _OTHER_PARTIES.union(roles) - subject_words
        self._interpreter = Interpreter({*self._named, *subject_words}, self._described.keys())

    def matches(self, paths: Sequence[PathProfile], precedents: Iterable[Precedent] = ()) -> list[Match]:
        prefix = _shared_prefix(paths)
        columns = [self._column(each, prefix) for each in paths]
        _settle_person_names(columns)
        by_name = defaultdict[Words, list[Precedent]](list)
        for precedent in precedents:
            by_name[words(precedent.name)].append(precedent)
        for column in columns:
            for sense in reversed(column.senses):
                for each in by_name.get(sense.words, ()):
                    column.precedents[each.property] = sense.weight**4, f"{each.place} maps '{each.name}' to it"
        return [match for column in columns for match in self._of_column(column)]

    def _column(self, profile: PathProfile, prefix: frozenset[str]) -> _Column:
        values, senses = Values(profile), self._interpreter.senses(profile.name)
        if above := path_name(profile.path[:-1]):
            senses = [replace(each, weight=each.weight * _NESTED) for each in senses]
            senses += self._interpreter.senses(f"{above} {profile.name}")
        # A column that is called after the rows, such as "Company", holds their names or their ids.
        called = next((each for each in senses if each.words and set(each.words) <= self._subject), None)
        if (
            called
            and values.kind in ("String", "Integer")
            and profile.distinct >= 0.5 * profile.count
            and not profile.separator
        ):
            meant = "identifier" if values.have_digits and values.are_single_words else "name"
            is_exact = any(set(each.words) <= self._own and "related word" not in each.means for each in senses)
            senses.append(Sense(words(meant), called.weight * (0.9 if is_exact else 0.7), frozenset({"related word"})))
        # Whole numbers under a plural, such as "rooms", count its things.
        if values.kind == "Integer" and re.search(r"[^sui]s$", profile.name.lower()):
            senses = [replace(each, weight=each.weight * 0.92) for each in senses]
            senses.append(Sense(_NUMBER_OF + words(profile.name), 0.95))
        firsts = (each.words[0] for each in senses if each.words[1:] and each.weight > 0.9)
        owner = next((word for word in firsts if word in self._parties - prefix), "")
        return _Column(profile, values, senses, self._subject | prefix, owner)

    def _of_column(self, column: _Column) -> Iterator[Match]:
        used = {word for sense in column.senses for word in sense.words if word not in GLUE}
        used.update(*map(words, column.values.shapes))
        candidates = {at for word in used for index in (self._named, self._described) for at in index.get(word, ())}
        if column.precedents:
            candidates |= {at for at, each in enumerate(self._targets) if each.term.iri in column.precedents}
        for target in map(self._targets.__getitem__, sorted(candidates)):
            evidence = [
                self._by_name(column, target) if used & target.name_words else (0, ""),
                self._by_description(column, target),
                _by_shape(column, target),
                column.precedents.get(target.term.iri, (0, "")),
            ]
            doubt = math.prod(1 - trust * score for trust, (score, _) in zip((0.9, 0.3, 1, 0.9), evidence, strict=True))
            fit = column.values.fit(target.term, target.senses[0].words)
            is_foreign = bool(column.owner) and column.owner not in target.name_words and not evidence[-1][0]
            if (confidence := (1 - doubt) * fit * target.prior * _OF_ANOTHER**is_foreign) >= MIN_CONFIDENCE:
                reasons = [reason for score, reason in evidence if score > 0.1]
                reasons += ["but the values may be somebody else's"] * is_foreign
                text = "; ".join([*reasons, *_about_range(column, target, fit)])
                yield Match(column.profile.path, target, confidence, f"{text[:1].upper()}{text[1:]}.")

    def _by_name(self, column: _Column, target: Target) -> tuple[float, str]:
        spare = column.spare | _REFERENCE_WORDS if target.names_entities else column.spare
        implied = self._own.union(target.spare, *map(words, column.values.shapes))
        if column.values.kind == "Boolean":
            implied |= _YES_OR_NO
        best, how = 0.0, Sense(())
        for sense in column.senses:
            if sense.weight > best and not target.name_words.isdisjoint(sense.words):
                for other in target.senses:
                    # Once all of a name is there, further words may say what the vocabulary says of the property.
                    is_whole = "related word" not in sense.means and set(other.words) - target.spare <= set(sense.words)
                    added = spare | target.context - self._whole_names if is_whole else spare
                    score = sense.weight * other.weight * likeness(sense.words, other.words, added, implied) ** 1.5
                    # Sharing no more than the word for the rows says little.
                    score *= 0.8 if set(sense.words) & set(other.words) <= self._own | target.spare | GLUE else 1
                    score *= 0.8 if sense.means and other.means else 1
                    # A property of a part needs more than a word in common.
                    if score > best and (not target.link or set(other.words) - implied - GLUE <= set(sense.words)):
                        best, how = score, replace(sense, means=sense.means | other.means)
        verb = "matches" if best >= 0.8 * how.weight else "partly matches"
        means = f" ({', '.join(sorted(how.means))})" if how.means else ""
        return best, f"the name '{column.profile.name}' {verb} '{target.label}'{means}"

    def _by_description(self, column: _Column, target: Target) -> tuple[float, str]:
        """A word counts by how few descriptions have it. Those of the property's name have counted already."""
        best, shared = 0.0, ""
        for sense in column.senses[:8]:
            telling = [word for word in sense.words if word not in column.spare and importance(word) > 0.5]
            found = [word for word in telling if word in target.description_words and word not in target.name_words]
            if found and "related word" not in sense.means:
                rarity = sum(importance(word) / len(self._described[word]) ** 0.3 for word in found)
                if (score := sense.weight * rarity / sum(map(importance, telling))) > best:
                    best, shared = score, " ".join(target.description_words[word] for word in found)
        return best, f"its description mentions '{shared}'"


def _by_shape(column: _Column, target: Target) -> tuple[float, str]:
    scores = (
        (strength * likeness(words(shape), other.words, frozenset(), target.spare) ** 2 * other.weight, shape)
        for shape, strength in column.values.shapes.items()
        for other in target.senses
    )
    score, shape = max(scores, default=(0, ""))
    return score, f"the values look like '{shape}' values"


def _about_range(column: _Column, target: Target, fit: float) -> Iterator[str]:
    if fit < 0.7:
        yield "but the values do not suit it"
    elif column.values.kind != "String" and fit == 1 and any(map(range_kind, target.term.ranges)):
        yield f"{column.values.kind} values suit its range"


def _shared_prefix(paths: Sequence[PathProfile]) -> frozenset[str]:
    """As in `cust_name`, `cust_city` and `cust_phone`."""
    firsts = Counter(found[0] for each in paths if len(found := words(each.name)) > 1)
    return frozenset(word for word, count in firsts.items() if count >= max(3, len(paths) / 2))


def _settle_person_names(columns: Sequence[_Column]) -> None:
    """Beside a given name alone, a plain "name" is the family name, and the other way round."""

    def meaning(wanted: Words) -> list[_Column]:
        return [
            column
            for column in columns
            if any(set(each.words) - column.spare == set(wanted) and each.weight > 0.85 for each in column.senses)
        ]

    given, family = meaning(_GIVEN), meaning(_FAMILY)
    for column in meaning(_NAME) if bool(given) != bool(family) else ():
        if column.values.are_single_words or (family and spelled_words(column.profile.name) != ("name",)):
            column.senses = [Sense(_FAMILY if given else _GIVEN, 0.95, frozenset({"related word"}))]


def _gathered_in_parts(matches: Sequence[Match]) -> list[Match]:
    """Beside a postal code, a town belongs to the address."""
    clear = [each for each in matches if each.target.link and each.confidence > _CLEAR_IN_PART]
    paths = defaultdict[str, set[Path]](set)
    for each in clear:
        paths[each.target.iri].add(each.path)
    gathered = {id(each) for each in clear if len(paths[each.target.iri]) > 1}
    return [
        replace(each, confidence=1 - (1 - each.confidence) * 0.55) if id(each) in gathered else each for each in matches
    ]


def _shared_out(matches: Iterable[Match]) -> list[Match]:
    """Each property goes to the path that suits it best, and counts less for the others."""
    ranked = sorted(matches, key=lambda each: -each.confidence)
    owners: dict[str, Path] = {}
    served: set[Path] = set()
    for match in ranked:
        if match.path not in served and match.target.term.iri not in owners and match.confidence > 0.5:
            owners[match.target.term.iri] = match.path
            served.add(match.path)
    adjusted = (
        each
        if owners.get(each.target.term.iri, each.path) == each.path
        else replace(each, confidence=each.confidence * _TAKEN)
        for each in ranked
    )
    best: dict[tuple[Path, str], Match] = {}
    for match in sorted(adjusted, key=lambda each: -each.confidence):
        best.setdefault((match.path, match.target.iri), match)
    return list(best.values())
