"""A linking task's data, learner and scores, which a worker holds from one request to the next."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from typing import Any, Concatenate, cast

from sericin.kg.linking.identities import Names, has_lasting_names
from sericin.kg.linking.learning.fields import Field
from sericin.kg.linking.learning.learner import Learner
from sericin.kg.linking.matching import Matching, Progress, decide
from sericin.kg.linking.remembering import RememberingJudge, at_threshold, is_learned
from sericin.kg.linking.rules import CompiledRule
from sericin.kg.linking.tables import Paths, Table, Tables
from sericin.kg.linking.tasks import read_tables, with_learned
from sericin.kg.model.errors import InvalidInputError, did_you_mean
from sericin.kg.model.linkage import NO_REFERENCES, LinkageRule, ReferenceLinks
from sericin.kg.model.paths import format_path
from sericin.kg.model.tasks import LinkingTask
from sericin.kg.plugins.context import PluginContext
from sericin.kg.tasks.products import find_name
from sericin.kg.transform.sources import open_source
from sericin.kg.workers.pool import report_progress
from sericin.kg.workflow.execution import compile_linking, read_sides

# By name, a result and what it was computed from.
_held: dict[str, tuple[object, Any]] = {}


@dataclass(frozen=True, slots=True)
class Trial:
    """Which rule a question is about. By default it is the one that a run would use."""

    rule: LinkageRule | None = None
    learned: bool = False  # the one that the labels teach now, even if the task has its own
    threshold: float | None = None
    fields: tuple[str, ...] = ()  # to learn from these pairs of paths, each like `first + last ~ name`
    seed: int = 0


OWN_RULE = Trial()


def in_session[T, **P](
    context: PluginContext,
    task_id: str,
    version: Hashable,
    function: Callable[Concatenate[Session, P], T],
    *args: P.args,
    **_: P.kwargs,
) -> T:
    """`version` changes whenever the task's data may have."""
    session = Session(context, task_id)
    if _held.get("version", (None,))[0] != version:
        _held.clear()
        _held["version"] = version, context.warnings
    session.context = replace(context, warnings=_held["version"][1])
    return function(session, *args, **_)


def _tell(done: float, message: str) -> None:
    report_progress((done, message))


class Session:
    def __init__(self, context: PluginContext, task_id: str, progress: Progress = _tell) -> None:
        self.context, self.task, self._progress = context, context.project.task_of(LinkingTask, task_id), progress

    def held[T](self, name: str, inputs: object, make: Callable[[], T]) -> T:
        """The last result of this name, if it came from equal inputs."""
        if name not in _held or _held[name][0] != inputs:
            _held.pop(name, None)
            _held[name] = inputs, make()
        return cast("T", _held[name][1])

    @property
    def tables(self) -> Tables:
        """With all values that there are to compare."""

        def read() -> Tables:
            self._progress(0.0, "Reading the sources")
            sides = self.task.source, self.task.target
            return read_tables(self.task, *(open_source(side.input_id, self.context) for side in sides))

        return self.held("tables", (), read)

    @property
    def names(self) -> Names:
        return self.held("names", (), lambda: Names(self.tables))

    @property
    def labels(self) -> ReferenceLinks:
        """By the URIs that their records have now."""
        return self._followed[0]

    @property
    def warnings(self) -> list[str]:
        return [*self.context.warnings, *self._followed[1]]

    @property
    def _followed(self) -> tuple[ReferenceLinks, list[str]]:
        stored, warnings = self.task.reference_links, list[str]()

        def follow() -> ReferenceLinks:
            return self.names.followed(stored, warnings.append) if has_lasting_names(stored) else stored

        return self.held("labels", stored, lambda: (follow(), warnings))

    def learner(self, trial: Trial) -> Learner:
        tables, fields = self.tables, [self._field(each) for each in trial.fields if each.strip()]
        cardinality, seed = None if tables.are_one else self.task.rule.cardinality, trial.seed
        return self.held(
            "learner",
            (cardinality, seed, fields),
            lambda: Learner(tables, cardinality=cardinality, fields=fields, seed=seed, progress=self._progress),
        )

    def _field(self, text: str) -> Field:
        def paths(side: str, table: Table, names: str) -> Paths:
            known = {format_path(path, self.context.project.prefixes): path for path in table.columns}
            found = {name.strip(): find_name(name.strip(), list(known)) for name in names.split(" + ")}
            for name in (name for name, spelling in found.items() if spelling is None):
                raise InvalidInputError(f"The {side} has no path '{name}'." + did_you_mean(name, known))
            return tuple(known[each] for each in found.values() if each)

        source, _, target = text.partition(" ~ ")
        return Field(paths("source", self.tables.source, source), paths("target", self.tables.target, target or source))

    def rule(self, trial: Trial = OWN_RULE) -> LinkageRule:
        rule, labels = trial.rule or self.task.rule, self.labels
        if trial.learned or rule.operator is None:
            learner = self.learner(trial)
            rule = with_learned(rule, self.held("learned", (learner, labels), lambda: learner.rule(labels)))
        if trial.threshold is None:
            return rule
        if not is_learned(rule):
            raise InvalidInputError("Only a rule whose root is 'probability' has one threshold. Post an edited rule.")
        return at_threshold(rule, trial.threshold)

    def judge(self, trial: Trial = OWN_RULE) -> RememberingJudge:
        """It reads the data as a run does, so that both come to the same links."""
        rule, learns = self.rule(trial), (trial.rule or self.task.rule).operator is None

        def compiled() -> CompiledRule:
            return compile_linking(replace(self.task, rule=rule), self.context)

        def make() -> RememberingJudge:
            own = compiled()
            tables = self.tables if learns else self._compared(own)
            return RememberingJudge(own, tables, self.context, self.task.id)

        scoring = self.held("scoring", (at_threshold(rule, None), learns), make)
        return self.held("judge", (scoring, rule), lambda: scoring.cutting_as(compiled()))

    def _compared(self, rule: CompiledRule) -> Tables:
        shapes = rule.source_shape, rule.target_shape, rule.model.cardinality == "clusters"
        return self.held("compared", shapes, lambda: Tables.read(rule, *read_sides(self.task, rule, self.context)))

    def matching(self, trial: Trial = OWN_RULE, *, with_labels: bool = True) -> Matching:
        judge = self.judge(trial)
        obeys = with_labels and judge.rule.model.apply_reference_links
        labels = self.labels if obeys else NO_REFERENCES
        name = "unlabelled" if labels == NO_REFERENCES else "labelled"
        return self.held(name, (judge, labels), lambda: decide(judge, labels, self._progress))
