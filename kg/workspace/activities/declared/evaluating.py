"""A trial run of a linking task."""

from typing import Annotated

from sericin.kg.datasets.dataset import Staging
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.tasks import LinkingTask, output_ids
from sericin.kg.workflow.evaluating import Evaluation, evaluate_linking, stage_links
from sericin.kg.workflow.results import StagedRun
from sericin.kg.workspace.activities import Run, activity
from sericin.kg.workspace.admission import check_all_credentials

EVALUATE_LINKING = "EvaluateLinking"
MAX_LINKS = 1_000_000  # the server holds them, with their values


def _check_limit(link_limit: int, **_: object) -> None:
    if not 0 < link_limit <= MAX_LINKS:
        raise InvalidInputError(f"The parameter 'linkLimit' must be from 1 to {MAX_LINKS:,}, not '{link_limit}'.")


@activity(EVALUATE_LINKING, "Evaluate linking", "linking", check=_check_limit)
def try_linking(
    run: Run,
    *,
    include_reference_links: Annotated[bool, "Give every positive reference link, and no negative one."] = False,
    use_file_cache: Annotated[bool, "Has no effect."] = True,
    partition_size: Annotated[int, "Has no effect."] = 500,
    generate_links_with_entities: Annotated[bool, "Give each link the values and scores of all operators."] = True,
    write_outputs: Annotated[bool, "Write the links to the task's output."] = False,
    link_limit: Annotated[int, "Stop at this many links."] = 10_000,
    timeout: Annotated[int, "Stop matching after this many seconds. 0 or less means never."] = 0,
) -> Evaluation:
    """Finds links for a look at them."""
    workspace, task_id = run.workspace, run.task_id
    project = workspace.projects.context(run.project_id).project
    if write_outputs:
        check_all_credentials(project, task_id)
        if not project.task_of(LinkingTask, task_id).output:
            raise InvalidInputError(f"Task '{task_id}' has no output to write to.")
    where = run.project_id, run.progress, run.cancellation
    seconds = min(max(timeout, 0), 10**9)
    evaluation = workspace.runner.work(*where, evaluate_linking, task_id, link_limit, seconds, include_reference_links)
    bare = evaluation.without_values()
    run.publish(evaluation := evaluation if generate_links_with_entities else bare)
    if write_outputs:
        if not evaluation.is_complete:
            raise InvalidInputError(
                "A limit cut the links short, so the output is kept. Raise linkLimit or timeout, or run ExecuteLinking."
            )
        committing = workspace.runner.committing(project, output_ids(project.task(task_id)), run.cancellation)
        with committing as commit, workspace.folder.scratch() as scratch:
            staged = workspace.runner.work(*where, stage_links, task_id, bare.links, Staging(scratch))
            commit(StagedRun.of(run.project_id, staged), run.cancellation)
    return evaluation
