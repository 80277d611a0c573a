"""Learning a linkage rule from a task's data and labels."""

import secrets
from dataclasses import replace
from typing import Annotated, Literal

from sericin.kg.formats import json
from sericin.kg.linking.remembering import is_learned
from sericin.kg.linking.tasks import with_learned
from sericin.kg.model.tasks import LinkingTask
from sericin.kg.plugins.parameters import Multiline
from sericin.kg.workflow.review import learning
from sericin.kg.workflow.review.session import Trial
from sericin.kg.workspace.activities import Run, activity

_QUESTIONS = 5
_Fields = Annotated[
    Multiline, "The paths to compare, a line for each pair, as in `first + last ~ name`. By default, found."
]


@activity("ActiveLearning", "Active learning", "linking")
def learn_actively(
    run: Run,
    *,
    fixed_random_seed: Annotated[bool, "The same data and labels give the same questions."] = True,
    fields: _Fields = Multiline(""),
) -> object:
    """One round: learns from the labels so far, and gives the rule and the pairs whose labels would help most."""
    seed = 0 if fixed_random_seed else secrets.randbits(32)
    trial = Trial(learned=True, fields=tuple(fields.splitlines()), seed=seed)
    place = run.project_id, run.task_id, run.progress, run.cancellation
    questions, rule = run.workspace.sessions.work(*place, learning.learning_round, trial, _QUESTIONS)
    return {**questions, "rule": json.write_linkage_rule(rule, run.workspace.projects.get(run.project_id).prefixes)}


@activity("SupervisedLearning", "Supervised learning", "linking")
def learn_from_labels(
    run: Run,
    *,
    save: Annotated[
        Literal["auto", "always", "never"],
        "Whether the rule becomes the task's. With auto it does, unless the task has a rule that was written by hand.",
    ] = "auto",
    fields: _Fields = Multiline(""),
) -> object:
    """Learns a rule from the data and from the labels, if there are any."""
    workspace, place = run.workspace, (run.project_id, run.task_id, run.progress, run.cancellation)
    rule, words = workspace.sessions.work(
        *place, learning.taught_rule, Trial(learned=True, fields=tuple(fields.splitlines()))
    )
    with workspace.projects.locked(run.project_id):
        run.cancellation.check()
        project = workspace.projects.get(run.project_id)
        task = project.task_of(LinkingTask, run.task_id)
        saved = save == "always" or (save == "auto" and (task.rule.operator is None or is_learned(task.rule)))
        if saved:
            workspace.tasks.edit(project.id, task.id, lambda _: replace(task, rule=with_learned(task.rule, rule)))
    return {
        "rule": json.write_linkage_rule(rule, project.prefixes),
        "ruleInWords": words,
        "saved": saved,
        "previousRule": json.write_linkage_rule(task.rule, project.prefixes),
    }
