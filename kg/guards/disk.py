"""Tells a full disk from a fault."""

import errno
import os

from sericin.kg.model.errors import SericinError


class DiskFullError(SericinError):
    title = "Disk full"


def disk_full(error: BaseException) -> DiskFullError | None:
    """Oxigraph and Polars pass on the system's words, but not its error number."""
    causes = (os.strerror(number) for number in (errno.ENOSPC, errno.EDQUOT))
    cause = next((each for each in causes if each in str(error)), None)
    return DiskFullError(f"The disk is full ({cause}). Free some space, and try again.") if cause else None
