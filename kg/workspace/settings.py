"""What the person who starts a server decides."""

import os
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from sericin.kg.guards.network import NetworkGuard
from sericin.kg.store.service import SparqlLimits


@dataclass(frozen=True, slots=True, kw_only=True)
class Settings:
    network: NetworkGuard = field(default_factory=NetworkGuard)
    allowed_folders: tuple[Path, ...] = ()
    sparql: SparqlLimits = field(default_factory=SparqlLimits)
    run_memory_bytes: int = field(default_factory=lambda: psutil.virtual_memory().total // 2)
    concurrent_runs: int = field(default_factory=lambda: min(max(os.process_cpu_count() or 1, 2), 4))
