"""Profiling a dataset, and matching the datasets of a project."""

from typing import Annotated, Literal

from sericin.kg.model.errors import InvalidInputError
from sericin.kg.semantics.matching.datasets import match_datasets
from sericin.kg.semantics.matching.precedents import precedents_in
from sericin.kg.semantics.profiling import questions, spelling
from sericin.kg.semantics.profiling.model import Limits
from sericin.kg.workers.pool import report_progress
from sericin.kg.workspace.activities import Run, activity


def _check_limits(**parameters: object) -> None:
    for name, value in parameters.items():
        if isinstance(value, int) and not 0 < value < 10**15:
            raise InvalidInputError(
                f"The {name.replace('_', ' ')} must be 1 or more, or empty for none, not '{value}'."
            )


@activity("DatasetProfiler", "Dataset profiler", "dataset", check=_check_limits)
def profile_dataset(
    run: Run,
    *,
    dataset_uri: Annotated[str, "The dataset's IRI in the profile. Empty means that of the profile's graph."] = "",
    uri_prefix: Annotated[str, "What the IRIs of types and paths start with. Empty means the dataset's IRI."] = "",
    entity_sample_limit: Annotated[int | None, "Read at most this many entities of each type."] = None,
    time_limit: Annotated[int | None, "Read each type for about this many milliseconds at most."] = None,
    class_profiling_limit: Annotated[int | None, "Profile at most this many types."] = None,
    schema_entity_limit: Annotated[int | None, "Profile at most this many types and paths together."] = None,
    execution_type: Annotated[Literal["LEGACY", "SPARK"], "Has no effect: there is one way to profile."] = "LEGACY",
) -> object:
    """Finds the types, gaps, distributions and key candidates of every path, and stores them as a graph."""
    workspace = run.workspace
    blank = workspace.profiles.blank(run.project_id, run.task_id, dataset_uri, uri_prefix)
    limits = Limits(
        entities=entity_sample_limit,
        seconds=time_limit and time_limit / 1000,
        types=class_profiling_limit,
        elements=schema_entity_limit,
    )
    types = workspace.runner.work(
        run.project_id, run.progress, run.cancellation, questions.profile_dataset, run.task_id, limits, report_progress
    )
    profile = workspace.profiles.save(run.project_id, blank, types)
    prefixes = workspace.projects.get(run.project_id).prefixes
    return {"uri": profile.uri, "classes": [spelling.schema_class(profile, each, prefixes) for each in types]}


@activity("DatasetMatcher", "Dataset matcher", "project")
def match_project_datasets(
    run: Run, *, dataset_uri: Annotated[str, "Match only this dataset: its id, or its IRI in its profile."] = ""
) -> object:
    """Finds foreign keys, keys that share values and paths that mean the same, and suggests a class for each type."""
    workspace = run.workspace
    only = workspace.profiles.dataset_named(run.project_id, dataset_uri.strip()) if dataset_uri.strip() else ""
    arguments = only, workspace.vocabularies.catalog(), precedents_in(workspace.projects.all()), report_progress
    found = workspace.runner.work(run.project_id, run.progress, run.cancellation, match_datasets, *arguments)
    workspace.profiles.save_relations(run.project_id, found.relations)
    prefixes = workspace.projects.get(run.project_id).prefixes
    classes = [
        {
            "dataset": dataset,
            "typeUri": type_uri,
            "class": each.term.iri,
            "confidence": each.confidence,
            "reason": each.reason,
        }
        for (dataset, type_uri), ranked in found.classes.items()
        for each in ranked
    ]
    matches = [spelling.path_relation(each, prefixes) for each in found.relations]
    return {"matches": matches, "classes": classes, "warnings": found.warnings}
