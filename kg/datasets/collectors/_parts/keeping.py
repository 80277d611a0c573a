"""Which records a read gets: those of a new harvest, those that are kept, or a sample that leaves no trace."""

import fcntl
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

from sericin.kg.datasets.collectors._parts.harvest import Harvest, Source
from sericin.kg.datasets.collectors._parts.ledger import FORMAT, Ledger, Onlooker
from sericin.kg.datasets.collectors.receipts import confirm, undelivered_flag
from sericin.kg.guards.disk import DiskFullError
from sericin.kg.plugins.context import PluginContext

_PREVIEW_TIMEOUT_SECONDS = 20
_PREVIEW_WAIT_SECONDS = 5


@contextmanager
def records_of(
    source: Source, fingerprint: str, context: PluginContext, limit: int | None, onlooker: Onlooker | None
) -> Iterator[Ledger]:
    """`fingerprint` differs for parameters that may give other records."""
    path = context.collected / context.task_id / f"{FORMAT}-{fingerprint}.sqlite" if context.collected else None
    try:
        if context.is_preview and path and path.exists():
            with closing(Ledger(path)) as kept:
                kept.hold()
                if kept.is_complete:
                    yield kept
                    return
        if context.is_preview or limit is not None or not path:
            with closing(Ledger(None)) as passing:
                passing.start()
                _harvest(_impatient(source) if context.is_preview else source, context, passing, limit)
                yield passing
        else:
            with closing(_up_to_date(source, context, path, onlooker)) as harvested:
                yield harvested
            confirm(context, [] if context.commits_later else [context.task_id])
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_FULL:
            raise
        raise DiskFullError(
            "The disk is full, so the records cannot be kept. Free some space, and try again."
        ) from None


def _impatient(source: Source) -> Source:
    manners = replace(
        source.manners,
        retries=min(source.manners.retries, 1),
        longest_wait=_PREVIEW_WAIT_SECONDS,
        timeout_seconds=min(source.manners.timeout_seconds, _PREVIEW_TIMEOUT_SECONDS),
    )
    return replace(source, manners=manners)


def _up_to_date(source: Source, context: PluginContext, path: Path, onlooker: Onlooker | None) -> Ledger:
    """Runs take turns to harvest. Each then reads what it harvested, whatever the next one does."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with (path.parent / "lock").open("w") as lock:
        if context.show_status:
            context.show_status(f"Harvesting '{context.task_id}'")
        fcntl.flock(lock, fcntl.LOCK_EX)
        ledger = Ledger(path)
        try:
            if not (ledger.is_complete and any(each.dataset == context.task_id for each in context.harvests)):
                flag = undelivered_flag(path.parent.parent, context.task_id)
                ledger.start(onlooker, was_delivered=not flag.exists())
                flag.touch()
                _harvest(source, context, ledger, None)
                for other in path.parent.glob("*.sqlite*"):
                    if not other.name.startswith(path.name):
                        other.unlink(missing_ok=True)
            ledger.hold()
        except BaseException:
            ledger.close()
            raise
    return ledger


def _harvest(source: Source, context: PluginContext, ledger: Ledger, limit: int | None) -> None:
    harvest = Harvest(source, context, ledger, limit)
    harvest.run()
    report, problem = ledger.complete(context.task_id)
    if problem:
        harvest.warn(f"invalid records: {report.invalid:,}. The first: {problem}")
    if not harvest.is_sample:
        context.harvests.append(report)
