"""Whether a collector's last harvest has reached a run's output. Until it has, its changes are reported again."""

from collections.abc import Iterable
from pathlib import Path

from sericin.kg.model.reports import RunReport
from sericin.kg.plugins.context import PluginContext


def undelivered_flag(collected: Path, dataset_id: str) -> Path:
    return collected / dataset_id / "undelivered"


def confirm(context: PluginContext, dataset_ids: Iterable[str]) -> None:
    if context.collected:
        for dataset_id in dataset_ids:
            undelivered_flag(context.collected, dataset_id).unlink(missing_ok=True)


def delivered(context: PluginContext, report: RunReport) -> RunReport:
    """For a run that `commits_later`, once it has."""
    confirm(context, (each.dataset for each in report.harvests))
    return report
