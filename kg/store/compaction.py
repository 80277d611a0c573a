"""Keeps RocksDB's housekeeping out of the way."""

import os
from contextlib import suppress
from pathlib import Path

_NICENESS = 10


def lower_compaction_priority() -> None:
    """After a large load, compaction takes a core for many seconds, just when the next run or query wants it.

    All stores of a process share these threads, which exist once one is open. Only Linux has priorities by thread.
    """
    for name in Path("/proc/self/task").glob("*/comm"):
        with suppress(OSError):  # a thread may end meanwhile, or be lower already
            if name.read_text().startswith("rocksdb:low"):
                os.setpriority(os.PRIO_PROCESS, int(name.parent.name), _NICENESS)
