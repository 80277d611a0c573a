"""Entities of the data as terms, so that they are named and found like those of a vocabulary."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Literal

from sericin.kg.semantics.vocabularies import statements as say
from sericin.kg.semantics.vocabularies.model import Term, Text, local_name

type Part = Literal["label", "alternative", "given", "family", "other name", "code", "description"]

# Data is mapped to all kinds of vocabularies, so a property's own name has to tell what it is for.
_PARTS: Mapping[Part, re.Pattern[str]] = {
    "label": re.compile("(has)?(pref(erred)?|full|display|legal|official)?(name|label|title)|headline"),
    "alternative": re.compile("(has)?((alt(ernat(e|ive))?|short|nick|hidden)(name|label|title)|acronym|synonym|alias)"),
    "given": re.compile("(has)?(given|first|fore)name"),
    "family": re.compile("(has)?(family|last|sur)name"),
    "other name": re.compile(".*(name|label)"),
    "code": re.compile("(has)?(id|identifier|code|notation|sku)"),
    "description": re.compile("(has)?(description|abstract)"),
}


@lru_cache(maxsize=4096)
def part_played(predicate: str) -> Part | None:
    if predicate in say.ALTERNATIVE_LABELS:
        return "alternative"
    if predicate in say.DESCRIPTIONS:
        return "description"
    if predicate == "http://xmlns.com/foaf/0.1/title":  # Mr or Dr
        return None
    name = re.sub("[_-]", "", local_name(predicate).lower())
    return next((part for part, pattern in _PARTS.items() if pattern.fullmatch(name)), None)


def entity_term(iri: str, types: Iterable[str], texts: Iterable[tuple[str, Text]]) -> Term:
    """`texts` are its literals, each with its property."""
    types = tuple(sorted(types))
    parts = defaultdict[Part | None, list[Text]](list)
    for predicate, text in sorted(set(texts), key=lambda each: (_is_title(each[0]), each[0] not in say.LABELS, each)):
        if text.value.strip():
            parts[part_played(predicate)].append(text)
    joined = [Text(f"{given.value} {family.value}") for given in parts["given"][:1] for family in parts["family"][:3]]
    labels = parts["label"] or joined or parts["other name"] or parts["family"] or parts["given"]
    return Term(
        iri=iri,
        kind=next((say.KIND_OF_TYPE[each] for each in types if each in say.KIND_OF_TYPE), "individual"),
        types=types,
        labels=tuple(labels),
        alternative_labels=(*parts["alternative"], *(joined if parts["label"] else ())),
        notations=tuple(text.value for text in parts["code"]),
        descriptions=tuple(parts["description"]),
    )


def _is_title(predicate: str) -> bool:
    """Beside a name, a title is more likely that of a job."""
    return predicate.endswith("itle")
