"""What a collector keeps between runs, in one SQLite file.

A source is made of documents: files, addresses or paged lists. Their records are only ever appended to `found`, each
batch in one transaction with the cursor that follows it. `current` names the records of the last complete harvest.
It alone is read, and only `complete` changes it. Changes are counted against `delivered`, which is what `current` was
when a run last succeeded.
"""

import json
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from hashlib import sha256
from itertools import batched, chain, count
from pathlib import Path
from typing import Any

from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.reports import HarvestReport

FORMAT = 1
RESUMABLE_SECONDS = 3 * 24 * 3600
_ROWS_PER_STATEMENT = 100

type Cursor = dict[str, Any]  # where a paged list goes on, as JSON
# The source's name for a record, its identifier if that differs, a checksum, a problem, and the XML.
type Row = tuple[str, str | None, int | None, str | None, bytes | None]
type KeptRecord = tuple[str, int, bytes]  # identifier, when it was collected in milliseconds, XML
type Records = Callable[[], Iterator[KeptRecord]]
type Onlooker = Callable[[list[KeptRecord]], None]

_SCHEMA = """
PRAGMA page_size = 16384; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 4000;
CREATE TABLE IF NOT EXISTS state AS SELECT 1 AS harvest, 0 AS is_complete, 0 AS touched;
CREATE TABLE IF NOT EXISTS documents (
    key TEXT PRIMARY KEY, content INTEGER, version TEXT, harvest INTEGER, draft INTEGER, cursor TEXT,
    position INTEGER, is_nested INTEGER
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS found (
    number INTEGER PRIMARY KEY, content INTEGER, collected INTEGER,
    key TEXT, identifier TEXT, checksum INTEGER, problem TEXT, xml BLOB
);
CREATE INDEX IF NOT EXISTS found_by_content ON found (content);
CREATE TABLE IF NOT EXISTS current (number INTEGER PRIMARY KEY, identifier TEXT, checksum INTEGER, collected INTEGER);
CREATE TABLE IF NOT EXISTS delivered (identifier TEXT, checksum INTEGER);
"""
# Beside max(), SQLite takes the other columns from the row that has the maximum.
_LIVE = """
CREATE TEMP TABLE live AS
SELECT max(number) AS number, coalesce(identifier, found.key) AS identifier, checksum, collected, problem, position
FROM documents CROSS JOIN found USING (content) GROUP BY content, found.key
HAVING checksum IS NOT NULL OR problem IS NOT NULL
"""
# Of the records with one identifier, the last in the source wins.
_FRESH = """
CREATE TEMP TABLE fresh AS
SELECT new.number, identifier, new.checksum,
       iif(new.checksum = old.checksum, old.collected, new.collected) AS collected
FROM (
    SELECT max(position << 36 | number), number, identifier, checksum, collected
    FROM live WHERE checksum IS NOT NULL GROUP BY identifier
) AS new LEFT JOIN current AS old USING (identifier)
"""
_COUNTS = """
SELECT count(*), count(old.checksum), count(*) FILTER (WHERE old.checksum != fresh.checksum)
FROM fresh LEFT JOIN delivered AS old USING (identifier)
"""
# Or a source that fails run after run would fill the disk.
_DROP_ABANDONED = """
DELETE FROM found WHERE content IN (
    SELECT DISTINCT content FROM found EXCEPT SELECT content FROM documents EXCEPT SELECT draft FROM documents
) AND number NOT IN (SELECT number FROM current)
"""
_HELD_KEYS = """
SELECT key FROM (SELECT key, max(number), checksum, problem FROM found WHERE content = :held GROUP BY key)
WHERE checksum IS NOT NULL OR problem IS NOT NULL
"""
_LISTED_KEYS = "SELECT key FROM found WHERE content = :listed"


@dataclass(slots=True)
class Document:
    key: str
    is_nested: bool = False  # named by a page, which a resumed harvest does not read again
    content: int | None = None  # what its records are filed under, once it was read to its end
    version: str | None = None  # tells whether it has changed since
    is_done: bool = False  # read to its end by an earlier attempt at this harvest
    draft: int | None = None  # the same as `content`, while it is being read
    cursor: Cursor | None = None


def _hidden(key: str) -> str:
    """An address may hold a credential."""
    return sha256(key.encode()).hexdigest()[:32]


class Ledger:
    def __init__(self, path: Path | None) -> None:
        """Without a path, it lasts until it is closed."""
        self._database = sqlite3.connect(path or "", timeout=60, autocommit=True, check_same_thread=False)
        self._run = self._database.execute
        self._database.executescript(_SCHEMA)
        self._harvest = 0
        self._onlooker: Onlooker | None = None
        self._contents, self._positions = count(time.time_ns()), count()

    def close(self) -> None:
        self._database.close()

    @property
    def is_complete(self) -> bool:
        """Whether any harvest has ever come to its end."""
        return bool(self._value("SELECT is_complete FROM state"))

    @property
    def size(self) -> int:
        return int(self._value("SELECT count(*) FROM current"))

    def hold(self) -> None:
        """From now on, harvests of other runs go unseen."""
        self._run("BEGIN")
        self._value("SELECT count(*) FROM state")

    def records(self) -> Iterator[KeptRecord]:
        return self._run(
            "SELECT current.identifier, current.collected, xml FROM current CROSS JOIN found USING (number)"
        )

    def start(self, onlooker: Onlooker | None = None, *, was_delivered: bool = False) -> None:
        """Go on with the harvest that was cut short, or begin a new one.

        If nothing is kept yet, `onlooker` gets the records as they are added.
        """
        self._onlooker = None if self._value("SELECT EXISTS (SELECT * FROM found)") else onlooker
        with self._transaction():
            if was_delivered:
                self._run("DELETE FROM delivered")
                self._run("INSERT INTO delivered SELECT identifier, checksum FROM current")
            if time.time() - self._value("SELECT touched FROM state") > RESUMABLE_SECONDS:
                self._end_harvest()
            self._harvest = self._value("SELECT harvest FROM state")
            self._run(_DROP_ABANDONED)
            self._run("UPDATE documents SET position = NULL WHERE NOT (is_nested AND harvest IS ?)", [self._harvest])
            self._positions = count(self._value("SELECT coalesce(max(position), 0) + 1 FROM documents"))

    def document(self, key: str, *, is_nested: bool = False) -> Document:
        query = "SELECT content, version, harvest, draft, cursor FROM documents WHERE key = ?"
        content, version, harvest, draft, cursor = self._run(query, [_hidden(key)]).fetchone() or [None] * 5
        return Document(key, is_nested, content, version, harvest == self._harvest, draft, json.loads(cursor or "null"))

    def begin(self, document: Document, *, amending: bool = False) -> None:
        """What is added from now on replaces the document's records or, when `amending`, only those of its keys."""
        document.draft = (document.content if amending else None) or next(self._contents)
        document.cursor, document.is_done = None, False

    def add(self, document: Document, rows: Sequence[Row], cursor: Cursor | None = None) -> None:
        document.cursor = cursor
        now = time.time_ns() // 10**6
        with self._transaction():
            # Not `executemany`, which gives up the interpreter lock for each row and then has to wait for it.
            for batch in batched(rows, _ROWS_PER_STATEMENT, strict=False):
                values = ", ".join(["(?, ?, ?, ?, ?)"] * len(batch))
                self._run(
                    f"INSERT INTO found SELECT NULL, ?, ?, * FROM (VALUES {values})",
                    [document.draft, now, *chain(*batch)],
                )
            self._save(document)
        if self._onlooker:
            self._onlooker([(identifier or key, now, xml) for key, identifier, _, _, xml in rows if xml])

    def finish(self, document: Document, version: str | None = None, *, keeping_earlier: bool = False) -> None:
        with self._transaction():
            if keeping_earlier:
                self._run("UPDATE found SET content = ? WHERE content = ?", [document.draft, document.content])
            document.content, document.draft, document.cursor = document.draft, None, None
            document.version, document.is_done = version, True
            self._save(document)

    def keep(self, document: Document) -> None:
        """It is still in the source, as it was."""
        document.draft, document.cursor, document.is_done = None, None, True
        with self._transaction():
            self._save(document)

    def has_records(self, document: Document) -> bool:
        return bool(
            self._value("SELECT EXISTS (SELECT * FROM found WHERE content = ? AND xml IS NOT NULL)", document.content)
        )

    def differences(self, document: Document, listing: Document) -> tuple[list[str], list[str]]:
        """The keys that only the document has, and those that only `listing` names."""

        def only(first: str, second: str) -> list[str]:
            contents = {"held": document.content, "listed": listing.content}
            return [key for (key,) in self._run(f"{first} EXCEPT {second}", contents)]

        return only(_HELD_KEYS, _LISTED_KEYS), only(_LISTED_KEYS, _HELD_KEYS)

    def settle(self) -> None:
        """For a sample: take documents as far as they were read."""
        self._run("UPDATE documents SET content = coalesce(draft, content)")

    def complete(self, dataset: str) -> tuple[HarvestReport, str | None]:
        """What has changed, and the problem of the first invalid record. Documents that were not met are gone."""
        with self._transaction():
            self._end_harvest()  # also if it is refused below, or every later run would only repeat it
            self._run("DELETE FROM documents WHERE position IS NULL")
            self._run(_LIVE)
            self._run(_FRESH)
            records, known, changed = self._run(_COUNTS).fetchone()
            problems = "SELECT count(*), min(number), problem FROM live WHERE problem IS NOT NULL"
            invalid, _, problem = self._run(problems).fetchone()
            removed = self._value("SELECT count(*) FROM delivered") - known
            if records or not invalid:
                self._publish()
            self._run("DROP TABLE live")
            self._run("DROP TABLE fresh")
        if invalid and not records:
            raise InvalidInputError(f"None of the {invalid:,} records is valid. The first: {problem}")
        counted = {"added": records - known, "changed": changed, "removed": removed, "invalid": invalid}
        return HarvestReport(dataset=dataset, records=records, **counted), problem

    def _publish(self) -> None:
        self._run("DELETE FROM current")
        self._run("INSERT INTO current SELECT number, identifier, checksum, collected FROM fresh ORDER BY number")
        if self._value("SELECT (SELECT count(*) FROM found) > (SELECT count(*) FROM live)"):
            self._run("DELETE FROM found WHERE number NOT IN (SELECT number FROM live)")
        self._run("UPDATE state SET is_complete = 1")

    def _end_harvest(self) -> None:
        self._run("UPDATE state SET harvest = harvest + 1")
        self._run("UPDATE documents SET draft = NULL, cursor = NULL WHERE draft IS NOT NULL")

    def _save(self, document: Document) -> None:
        harvest = self._harvest if document.is_done else None
        cursor = json.dumps(document.cursor) if document.cursor else None
        state = document.content, document.version, harvest, document.draft, cursor, next(self._positions)
        self._run(
            "REPLACE INTO documents VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            [_hidden(document.key), *state, document.is_nested],
        )
        self._run("UPDATE state SET touched = ?", [int(time.time())])

    def _value(self, query: str, *parameters: object) -> Any:
        return self._run(query, parameters).fetchone()[0]

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        self._run("BEGIN IMMEDIATE")
        try:
            yield
        except BaseException:
            if self._database.in_transaction:
                self._run("ROLLBACK")
            raise
        self._run("COMMIT")
