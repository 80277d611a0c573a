"""The ETags of tasks and rules, by which an editor makes sure that it overwrites nothing it has not seen."""

import json
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from hashlib import sha256

from starlette.requests import Request

from sericin.kg.model.errors import ConflictError
from sericin.kg.model.mapping import walk_rules
from sericin.kg.model.tasks import LinkingTask, Task, TransformTask
from sericin.kg.workspace.projects import Projects

# From the task and the path's parameters, what an address stands for. None if that does not exist.
type Part = Callable[[Task, dict[str, str]], object]


def whole_task(task: Task, _: dict[str, str]) -> object:
    return task


def rule_of_task(task: Task, path: dict[str, str]) -> object:
    """The linkage rule, the mapping rule that the path names, or else the root."""
    if isinstance(task, LinkingTask):
        return task.rule
    rules = walk_rules(task.root) if isinstance(task, TransformTask) else ()
    return next((each for each in rules if path.get("rule") in (None, each.id)), None)


def reference_links(task: Task, _: dict[str, str]) -> object:
    return task.reference_links if isinstance(task, LinkingTask) else None


def with_etag[T](request: Request, part: Part, handle: Callable[[], T]) -> tuple[T, dict[str, str]]:
    """The answer, and its headers. If-Match may hold the part's tag or the whole task's, and gets its successor."""
    projects: Projects = request.app.state.workspace.projects
    path = request.path_params

    def tag(of: Part) -> str | None:
        task = projects.get(path["project"]).tasks.get(path["task"])
        return _tag(task and of(task, path))

    if request.method in ("GET", "HEAD"):
        current = tag(part)  # first, since a tag that is newer than the answer would let an edit be lost
        answer = handle()
    else:
        with projects.locked(path["project"]):
            matched = _matched(request, part, tag)
            answer = handle()
            current = tag(matched)
    return answer, {"ETag": current} if current else {}


def _matched(request: Request, part: Part, tag: Callable[[Part], str | None]) -> Part:
    task_id = request.path_params["task"]
    if request.headers.get("If-None-Match") == "*" and tag(part):
        raise ConflictError(f"Task '{task_id}' already exists.")
    if not (header := ",".join(request.headers.getlist("If-Match"))):
        return part
    # A proxy that compresses marks tags as weak.
    known = {each.strip().removeprefix("W/") for each in header.split(",")}
    for each in dict.fromkeys((part, whole_task)):
        if (current := tag(each)) and known & {current, "*"}:
            return each
    raise ConflictError(f"Task '{task_id}' has changed since you read it. Read it again, and repeat your edit.")


def _tag(part: object) -> str | None:
    if part is None:
        return None
    return f'"{sha256(json.dumps(part, default=_plain, sort_keys=True).encode()).hexdigest()[:24]}"'


def _plain(value: object) -> object:
    if is_dataclass(value):
        return [type(value).__name__, *(getattr(value, each.name) for each in fields(value))]
    return str(value)
