"""Matches the datasets of a project with each other, and with the classes of vocabularies."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from sericin.kg.model.errors import SericinError, located
from sericin.kg.model.tasks import DatasetTask, output_ids
from sericin.kg.plugins.context import PluginContext
from sericin.kg.semantics.matching.classes import ClassMatch, match_classes
from sericin.kg.semantics.matching.lexicon import words
from sericin.kg.semantics.matching.names import GLUE, Interpreter
from sericin.kg.semantics.matching.precedents import Precedent
from sericin.kg.semantics.profiling.keys import find_relations
from sericin.kg.semantics.profiling.model import NUMBERS, Column, PathProfile, Relation
from sericin.kg.semantics.profiling.profiles import Profiled, profile_types
from sericin.kg.semantics.profiling.questions import dataset_of
from sericin.kg.semantics.vocabularies.catalog import Catalog

_MIN_LIKENESS = 0.85
_CLASSES = 3


@dataclass(frozen=True, slots=True)
class DatasetMatches:
    relations: list[Relation]
    classes: dict[tuple[str, str], list[ClassMatch]]  # by dataset and type
    warnings: list[str]


def match_datasets(
    context: PluginContext,
    only: str,
    catalog: Catalog,
    precedents: Sequence[Precedent],
    report: Callable[[tuple[float, str]], None],
) -> DatasetMatches:
    """With `only`, just what involves that dataset. Those that the project writes are otherwise left out."""
    tasks = context.project.tasks.values()
    written = {each for task in tasks for each in output_ids(task)} - {only}
    ids = [task.id for task in tasks if isinstance(task, DatasetTask) and task.id not in written]
    profiled: dict[str, list[Profiled]] = {}
    warnings = []
    for done, dataset_id in enumerate(ids):
        report((done / len(ids), f"Profiling '{dataset_id}'"))
        try:
            with located(f"Dataset '{dataset_id}'"):
                profiled[dataset_id] = list(profile_types(dataset_of(context, dataset_id)))
        except SericinError as error:
            if dataset_id == only:
                raise
            warnings.append(f"Left out: {error}")
    relations = find_relations(profiled)
    related = {frozenset((each.source, each.target)) for each in relations}
    relations += [each for each in _alike(profiled) if frozenset((each.source, each.target)) not in related]
    classes = {
        (dataset_id, profile.type_uri): match_classes(profile.paths, catalog, names, precedents)[:_CLASSES]
        for dataset_id, types in profiled.items()
        if only in ("", dataset_id)
        for profile in (each.profile for each in types)
        for names in [[profile.type_uri.rpartition("/")[2], *[dataset_id] * (len(types) == 1)]]
    }
    wanted = [each for each in relations if only in ("", each.source.dataset, each.target.dataset)]
    return DatasetMatches(wanted, classes, warnings)


def _alike(datasets: Mapping[str, Sequence[Profiled]]) -> Iterator[Relation]:
    """Paths of different datasets whose names mean the same, and whose values are of one kind."""
    paths = [
        (Column(dataset_id, each.profile.type_uri, path.path), path)
        for dataset_id, types in datasets.items()
        for each in types
        for path in each.profile.paths
        if path.count
    ]
    interpreter = Interpreter(frozenset(), {word for _, path in paths for word in words(path.name)})
    by_meaning = defaultdict[tuple[frozenset[str], str], dict[int, float]](dict)
    for at, (_, path) in enumerate(paths):
        for sense in interpreter.senses(path.name):
            if sense.weight >= _MIN_LIKENESS and sense.words:
                by_meaning[frozenset(sense.words) - GLUE, _family(path)].setdefault(at, sense.weight)
    best: dict[tuple[int, int], float] = {}
    for group in by_meaning.values():
        for a, b in ((a, b) for a in group for b in group if a < b and paths[a][0].dataset != paths[b][0].dataset):
            best[a, b] = max(best.get((a, b), 0), group[a] * group[b])
    for (a, b), likeness in sorted(best.items(), key=lambda item: -item[1]):
        (source, ours), (target, theirs) = paths[a], paths[b]
        reason = f"The name '{ours.name}' matches '{theirs.name}', and the values are of one type."
        yield Relation(kind="similar", source=source, target=target, confidence=likeness, reason=reason)


def _family(path: PathProfile) -> str:
    kind = (path.alternatives or (path.reading,))[0].kind
    return "number" if kind in NUMBERS else kind.removesuffix("Time")
