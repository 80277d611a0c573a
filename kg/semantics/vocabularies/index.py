"""A vocabulary in an SQLite file, which a server can search without holding it in memory."""

import json
import sqlite3
import threading
import weakref
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from enum import IntEnum
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from sericin.kg.model.names import Prefixes
from sericin.kg.semantics.vocabularies.model import Kind, Term, Text, Vocabulary
from sericin.kg.semantics.vocabularies.words import key_of, searchable_words, words_of

_LAST_CHARACTER = "\U0010ffff"
_TERM = msgspec.json.Decoder(Term)
# Labels are numbered from the shortest, so the first rows of any answer are its best.
_TABLES = """
    CREATE TABLE about(revision TEXT, vocabulary BLOB);
    CREATE TABLE group_names(name TEXT PRIMARY KEY) WITHOUT ROWID;
    CREATE TABLE terms(key TEXT UNIQUE, value BLOB);
    CREATE TABLE listings(key TEXT UNIQUE, value BLOB);
    CREATE TABLE groups(term INTEGER, name TEXT, PRIMARY KEY (term, name)) WITHOUT ROWID;
    CREATE TABLE labels(id INTEGER PRIMARY KEY, key TEXT, role INTEGER, deprecated INTEGER, text TEXT, language TEXT,
                        term INTEGER, kind TEXT);
    CREATE VIRTUAL TABLE words USING fts5(text, content='', detail=none, columnsize=0, prefix='1 2 3',
                                          tokenize="ascii tokenchars '+#%<>$'");
    CREATE TABLE lexicon(length INTEGER, initial TEXT, words TEXT, PRIMARY KEY (length, initial));
"""


class Role(IntEnum):
    PREFERRED = 0
    ALTERNATIVE = 1
    HIDDEN = 2
    CODE = 3  # a notation, or the end of the IRI


class Label(NamedTuple):
    iri: str
    key: str
    role: int
    deprecated: bool
    text: str
    language: str


@dataclass(frozen=True, slots=True)
class Among:
    """Narrows a search. An empty field allows all."""

    kinds: Collection[Kind] = ()
    groups: Collection[str] = ()  # classes and concept schemes, of which a term must be in one


class TermIndex:
    """Safe to use from any thread. It pickles as its path."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = threading.Lock()
        # A file is replaced, never changed, and stays readable for those who have it open.
        self._connection = sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True, check_same_thread=False)
        weakref.finalize(self, self._connection.close)
        self.rows("PRAGMA cache_size = -256")  # in kB; the system caches the file anyway
        self.revision: str = self.rows("SELECT revision FROM about")[0][0]

    def __reduce__(self) -> tuple[type[TermIndex], tuple[Path]]:
        return TermIndex, (self.path,)

    @cached_property
    def _header(self) -> Vocabulary:
        return msgspec.json.decode(self.rows("SELECT vocabulary FROM about")[0][0], type=Vocabulary)

    @property
    def vocabulary(self) -> Vocabulary:
        return replace(self._header, terms=self.terms, listings=_Table(self, "listings", list[str]))

    @property
    def terms(self) -> Mapping[str, Term]:
        return _Table(self, "terms", Term)

    @property
    def iri(self) -> str:
        return self._header.iri

    @property
    def prefixes(self) -> Prefixes:
        return self._header.prefixes

    def rows(self, query: str, *parameters: object) -> list[Any]:
        with self._lock:
            return self._connection.execute(query, parameters).fetchall()

    def terms_named(self, iris: Collection[str]) -> dict[str, Term]:
        query = "SELECT terms.key, terms.value FROM json_each(?) AS wanted CROSS JOIN terms ON terms.key = wanted.value"
        return {iri: _TERM.decode(value) for iri, value in self.rows(query, json.dumps(list(iris)))}

    def may_have(self, among: Among) -> bool:
        query = "SELECT 1 FROM group_names WHERE name IN (SELECT value FROM json_each(?)) LIMIT 1"
        return not among.groups or bool(self.rows(query, json.dumps(list(among.groups))))

    def equal_to(self, key: str, among: Among, terms: int) -> list[Label]:
        return self._labels("labels", "labels.key = ?", [key], "labels.id", among, terms)

    def starting_with(self, key: str, among: Among, terms: int) -> list[Label]:
        bounds = [key, key + _LAST_CHARACTER]
        return self._labels("labels", "labels.key >= ? AND labels.key < ?", bounds, "labels.id", among, terms)

    def with_words(self, choices: Sequence[Collection[str]], among: Among, terms: int) -> list[Label]:
        """The labels with one word of each of the `choices`. A word that ends in * stands for all that start so."""
        spelt = ([f'"{word.removesuffix("*")}"{"*" * word.endswith("*")}' for word in words] for words in choices)
        query = " AND ".join(f"({' OR '.join(words)})" for words in spelt)
        tables = "words CROSS JOIN labels ON labels.id = words.rowid"
        return self._labels(tables, "words MATCH ?", [query], "words.rowid", among, terms)

    def labels_of(self, iri: str, among: Among) -> list[Label]:
        """One that stands for the term, if it is `among` those wanted."""
        if (term := self.terms.get(iri)) is None:
            return []
        text = next(_labels_of(term))[1].value
        found = self._labels(
            "labels", "labels.key = ? AND terms.key = ?", [key_of(words_of(text)), iri], "labels.id", among, 1
        )
        return found[:1]

    def words_of_length(self, shortest: int, longest: int, initial: str = "") -> list[str]:
        query = "SELECT group_concat(words, ' ') FROM lexicon WHERE length BETWEEN ? AND ? AND ? IN ('', initial)"
        return str(self.rows(query, shortest, longest, initial)[0][0] or "").split()

    def _labels(
        self, tables: str, condition: str, parameters: list[str], order: str, among: Among, terms: int
    ) -> list[Label]:
        if among.kinds:
            condition += " AND labels.kind IN (SELECT value FROM json_each(?))"
            parameters.append(json.dumps(list(among.kinds)))
        if among.groups:
            condition += (
                " AND EXISTS (SELECT 1 FROM groups WHERE groups.term = labels.term"
                " AND +groups.name IN (SELECT value FROM json_each(?)))"
            )
            parameters.append(json.dumps(list(among.groups)))
        query = (
            "SELECT terms.key, labels.key, role, deprecated, labels.text, language "
            f"FROM {tables} CROSS JOIN terms ON terms.rowid = labels.term WHERE {condition} ORDER BY {order} LIMIT ?"
        )
        # A term may have many labels that fit, so it can take more rows to see enough terms.
        limit = terms
        while len(rows := self.rows(query, *parameters, limit)) == limit and len({row[0] for row in rows}) < terms:
            limit *= 4
        return list(map(Label._make, rows))


class _Table[T](Mapping[str, T]):
    def __init__(self, index: TermIndex, name: str, kind: type[T]) -> None:
        self._index, self._name, self._kind = index, name, kind

    def __getitem__(self, key: str) -> T:
        for (value,) in self._index.rows(f"SELECT value FROM {self._name} WHERE key = ?", key):
            return msgspec.json.decode(value, type=self._kind)
        raise KeyError(key)

    def __iter__(self) -> Iterator[str]:
        return (key for (key,) in self._index.rows(f"SELECT key FROM {self._name}"))

    def __len__(self) -> int:
        return int(self._index.rows(f"SELECT COUNT(*) FROM {self._name}")[0][0])


def write_index(path: Path, vocabulary: Vocabulary, revision: str) -> None:
    terms, encode = list(vocabulary.terms.values()), msgspec.json.encode
    names = [each.name for each in fields(Term)]
    schemes = _implied_schemes(vocabulary)
    labels = sorted(_label_rows(terms))
    words = [searchable_words(row[4]) for row in labels]
    lexicon = sorted((len(word), word) for word in set[str]().union(*words) if word.isalpha())
    rows: dict[str, Iterable[Sequence[object]]] = {
        "about VALUES (?, ?)": [(revision, encode(replace(vocabulary, terms={}, listings={})))],
        "terms VALUES (?, ?)": (
            (term.iri, encode({name: value for name in names if (value := getattr(term, name))})) for term in terms
        ),
        "listings VALUES (?, ?)": ((key, encode(iris)) for key, iris in vocabulary.listings.items()),
        "groups VALUES (?, ?)": (
            (number, name)
            for number, term in enumerate(terms, 1)
            for name in {*term.types, *term.schemes, *schemes.get(term.iri, ())}
        ),
        "labels(role, deprecated, key, text, language, term, kind) VALUES (?, ?, ?, ?, ?, ?, ?)": (
            row[1:] for row in labels
        ),
        "words(rowid, text) VALUES (?, ?)": enumerate(map(" ".join, words), 1),
        "lexicon VALUES (?, ?, ?)": (
            (*key, " ".join(word for _, word in group))
            for key, group in groupby(lexicon, lambda entry: (entry[0], entry[1][0]))
        ),
    }
    connection = sqlite3.connect(path)
    try:
        connection.executescript(f"PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN; {_TABLES} COMMIT;")
        with connection:
            for target, values in rows.items():
                connection.executemany(f"INSERT INTO {target}", values)
            connection.execute("INSERT INTO group_names SELECT DISTINCT name FROM groups")
            connection.execute("CREATE INDEX by_key ON labels(key)")
    finally:
        connection.close()


def _label_rows(terms: Sequence[Term]) -> Iterator[tuple[int, int, bool, str, str, str, int, Kind]]:
    for number, term in enumerate(terms, 1):
        seen = set()
        for role, (text, language) in _labels_of(term):
            if text not in seen:
                seen.add(text)
                key = key_of(words_of(text))
                yield len(key), role.value, term.deprecated, key, text, language, number, term.kind


def _labels_of(term: Term) -> Iterator[tuple[Role, Text]]:
    yield from ((Role.PREFERRED, text) for text in term.labels or (Text(term.name),))
    yield from ((Role.ALTERNATIVE, text) for text in term.alternative_labels)
    yield from ((Role.HIDDEN, text) for text in term.hidden_labels)
    yield from ((Role.CODE, Text(notation)) for notation in term.notations)
    if term.kind in ("class", "property"):
        yield Role.CODE, Text(term.name)


def _implied_schemes(vocabulary: Vocabulary) -> Mapping[str, list[str]]:
    """A concept that names no scheme is in those of its broader concepts."""
    implied = defaultdict[str, list[str]](list)
    for scheme in vocabulary.listed("kind", "scheme"):
        pending, seen = list(vocabulary.listed("members", scheme)), set()
        while pending:
            for child in vocabulary.listed("children", pending.pop()):
                if child not in seen and not vocabulary.terms[child].schemes:
                    seen.add(child)
                    pending.append(child)
                    implied[child].append(scheme)
    return implied
