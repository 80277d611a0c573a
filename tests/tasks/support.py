"""Running one custom task in a workflow, between a source and an output."""

import csv
import io

from tests.workflows.support import chain, custom, draw, run, steps


def between(project, source, type_, output, /, **parameters):
    """Draws the workflow. `source` and `output` are task ids, or None."""
    custom(project, "task", type_, **parameters)
    draw(project, *chain(*filter(None, (source, "task", output))))


def table_of(project, source, type_, /, **parameters):
    """The rows that the task gives, header first. Its report is left in `project.report`."""
    between(project, source, type_, csv_output(project), **parameters)
    project.report = steps(run(project))["task"]
    return rows(project)


def csv_output(project, name="out"):
    return project.dataset(name, "csv", file=f"{name}.csv", arraySeparator="|")


def rows(project, name="out.csv"):
    return list(csv.reader(io.StringIO(project.file(name).decode(), newline="")))


def csv_source(project, *table, name="source"):
    text = io.StringIO()
    csv.writer(text).writerows(row.split(",") if isinstance(row, str) else row for row in table)
    return project.source(f"{name}.csv", text.getvalue().encode(), separator=",", arraySeparator="|")


def split(*table):
    return [row.split(",") for row in table]


def refusal(project, type_, /, **parameters):
    response = project.put("task", {"taskType": "CustomTask", "type": type_, "parameters": parameters})
    assert response.status_code == 400
    return response.json()["detail"]


def file_names(project):
    return sorted(each["fullPath"] for each in project.http.get(f"{project.path}/resources").json())
