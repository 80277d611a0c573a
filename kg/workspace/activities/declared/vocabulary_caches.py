"""Silk's caches of vocabularies. Their values are always current, so a start only builds the indexes early."""

from sericin.kg.model.tasks import TransformTask
from sericin.kg.workspace.activities import Run, activity


@activity("GlobalVocabularyCache", "Global vocabulary cache", "workspace", queued=False)
def index_all_vocabularies(run: Run) -> None:
    """Holds the classes and properties of all installed vocabularies."""
    run.workspace.vocabularies.indexes()


@activity("VocabularyCache", "Target vocabulary cache", "transform", queued=False)
def index_target_vocabularies(run: Run) -> None:
    """Holds the classes and properties of the transform's target vocabularies."""
    task = run.workspace.projects.get(run.project_id).task_of(TransformTask, run.task_id)
    run.workspace.vocabularies.indexes(task.target_vocabularies)
