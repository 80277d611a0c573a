"""Sets a linking task's labels, which are its reference links, in steps that can be undone."""

from collections import defaultdict, deque
from collections.abc import Mapping
from dataclasses import dataclass, replace

from sericin.kg.model.errors import ConflictError
from sericin.kg.model.linkage import LinkageRule, Pair, ReferenceLinks
from sericin.kg.model.project import Project
from sericin.kg.model.tasks import LinkingTask
from sericin.kg.workflow.review.pairs import KINDS, Label, labels_by_pair
from sericin.kg.workspace.projects import Projects
from sericin.kg.workspace.tasks import Tasks

type Labelling = Mapping[Pair, Label | None]

_MOST_STEPS = 1_000


@dataclass(frozen=True, slots=True)
class Relabelled:
    before: Labelling
    after: Labelling
    links: ReferenceLinks


class Labels:
    def __init__(self, projects: Projects, tasks: Tasks) -> None:
        self._projects, self._tasks = projects, tasks
        self._steps = defaultdict[tuple[str, str], deque[tuple[Labelling, Labelling]]](
            lambda: deque(maxlen=_MOST_STEPS)
        )
        projects.watch(self._forget_absent)

    def set(self, project_id: str, task_id: str, labels: Labelling, rule: LinkageRule | None = None) -> Relabelled:
        """With `rule`, the labels are made to overrule the task's rule, and a task that has none gets this one."""
        with self._projects.locked(project_id):
            task = self._projects.get(project_id).task_of(LinkingTask, task_id)
            if rule:
                task = replace(
                    task, rule=replace(task.rule if task.rule.operator else rule, apply_reference_links=True)
                )
            if task.source == task.target:
                labels = _for_both_directions(labels, task.rule)
            step = self._save(project_id, task, labels)
            if step.after:
                self._steps[project_id, task_id].append((step.before, step.after))
            return step

    def undo(self, project_id: str, task_id: str) -> Relabelled:
        """A label that has been changed in another way since then stays."""
        with self._projects.locked(project_id):
            task = self._projects.get(project_id).task_of(LinkingTask, task_id)
            if not (steps := self._steps.get((project_id, task_id))):
                raise ConflictError("There is nothing to undo since the server started. Delete the label instead.")
            (before, after), present = steps[-1], labels_by_pair(task.reference_links)
            step = self._save(
                project_id, task, {pair: before[pair] for pair in after if present.get(pair) == after[pair]}
            )
            steps.pop()
            return step

    def _save(self, project_id: str, task: LinkingTask, labels: Labelling) -> Relabelled:
        present = labels_by_pair(task.reference_links)
        changed = {pair: label for pair, label in labels.items() if present.get(pair) != label}
        wanted = {**present, **changed}
        kinds = {kind: tuple(sorted(pair for pair in wanted if wanted[pair] == label)) for label, kind in KINDS.items()}
        links = ReferenceLinks(**kinds)
        self._tasks.edit(project_id, task.id, lambda _: replace(task, reference_links=links))
        return Relabelled({pair: present.get(pair) for pair in changed}, changed, links)

    def _forget_absent(self, project_id: str, project: Project | None) -> None:
        for key in list(self._steps):
            if key[0] == project_id and not (project and key[1] in project.tasks):
                del self._steps[key]


def _for_both_directions(labels: Labelling, rule: LinkageRule) -> Labelling:
    """Within one table, a pair is labelled once. Only a rule that gives mirrored links needs the label twice."""
    gives_mirrored = rule.operator is not None and rule.cardinality != "clusters"
    result: dict[Pair, Label | None] = {}
    for pair, label in sorted(labels.items(), key=lambda each: each[1] is not None):
        result[Pair(pair.target, pair.source)] = label if gives_mirrored else None
        result[pair] = label
    return result
