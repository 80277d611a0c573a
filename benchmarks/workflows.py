"""A workflow of five steps beside the same steps, started one after another."""

from benchmarks.harness import measured, people, row, upload
from benchmarks.mapping import PEOPLE, S
from tests.driver import apply, compare, complex_rule, direct, ok, rules
from tests.workflows.support import activity, chain, custom, draw

ROWS = 100_000
_NAMES = rules(None, direct(f"<{S}familyName>", "name"), direct(f"<{S}email>", "email"))


def _started(project, *workflows):
    with measured(project.server.process.pid) as cost:
        for each in workflows:
            ok(project.http.post(f"{activity(project, each)}/startBlocking"))
    return cost


def _run_alone(project, task_id):
    is_custom = task_id in project.http.get(project.path).json()["tasks"]["custom"]
    address = activity(project, f"only-{task_id}") if is_custom else project.activity(task_id)
    return lambda: ok(project.http.post(f"{address}/startBlocking"))


def _compare(project, work, *steps):
    """Each step is the names of its input, its task and its output. A custom task can only run in a workflow."""
    nodes = {}
    for source, task, target in steps:
        draw(project, *chain(source, task, f"{target}#written"), workflow=f"only-{task}")
        for each in chain(source, task, target):
            nodes.setdefault(each["id"], each)
    if "same" in nodes:
        nodes["same"]["inputs"] *= 2
    draw(project, *nodes.values())
    starts = [_run_alone(project, task) for _, task, _ in steps]

    def one_by_one():
        with measured(project.server.process.pid) as cost:
            for start in starts:
                start()
        return cost

    costs = {}
    for _ in range(2):
        for name, measure in (("steps", one_by_one), ("workflow", lambda: _started(project, "flow"))):
            ok(project.http.post("/sparql", data={"update": "DROP ALL"}))
            for run in ("first run", "run again"):
                costs.setdefault((run, name), []).append(measure())
    for run in ("first run", "run again"):
        ours, theirs = (min(costs[run, name], key=lambda cost: cost.seconds) for name in ("workflow", "steps"))
        ratio = f"{ours.seconds / theirs.seconds:.2f} times their time"
        row(f"{work}, {run}", ours, f"Its steps {theirs}", ratio)


def _prepare(project, rows):
    upload(project, people(rows) / "people.csv")
    project.dataset("in", "csv", file="people.csv")
    for name in ("names", "upper", "counts"):
        project.dataset(f"{name}File", "csv", file=f"{name}.csv")
    project.dataset("links", "file", file="links.nt")
    project.transform("lift", "in", PEOPLE, output="people")
    project.transform("names", "people", _NAMES, S + "Person", output="namesFile")
    shouting = rules(
        "urn:mail:{email}", complex_rule(apply("upperCase", "name"), S + "name"), direct("email", S + "email")
    )
    project.transform("upper", "namesFile", shouting, output="shouted")
    project.dataset("shouted", "parquet", file="shouted.parquet")
    project.linking("same", "namesFile", "namesFile", compare("equality", "email", "email"), "links")
    project.transform("copy", "in", rules(None, direct("last", "name"), direct("city", "city")), output="upperFile")
    return [
        ("in", "lift", "people"),
        ("people", "names", "namesFile"),
        ("namesFile", "upper", "shouted"),
        ("namesFile", "same", "links"),
    ]


def workflow_of_files(project):
    steps = _prepare(project, ROWS)
    project.dataset("people", "file", file="people.nt")
    _compare(project, f"Five steps through files, {ROWS:,} rows", *steps, ("in", "copy", "upperFile"))


def workflow_of_graphs(project):
    steps = _prepare(project, ROWS // 4)
    project.graph_dataset("people")
    _compare(project, f"Five steps through a graph, {ROWS // 4:,} rows", *steps, ("in", "copy", "upperFile"))


def workflow_with_query(project):
    steps = _prepare(project, ROWS // 4)
    project.graph_dataset("people")
    query = f"SELECT ?city (COUNT(*) AS ?people) {{ ?person <{S}homeLocation> ?city }} GROUP BY ?city"
    custom(project, "count", "sparqlSelectOperator", selectQuery=query)
    _compare(
        project, f"Five steps, one a query of the graph, {ROWS // 4:,} rows", *steps, ("people", "count", "countsFile")
    )
