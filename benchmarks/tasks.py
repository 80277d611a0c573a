"""Custom tasks from file to file in a workflow, beside the same work done directly with Polars or Oxigraph."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
from pyoxigraph import QueryResultsFormat, RdfFormat, Store

from benchmarks.harness import WORK, generated, measured, median, people, row, stored_file, upload
from tests.driver import ok
from tests.workflows.support import activity, chain, custom, draw

ROWS = int(os.environ.get("ROWS", 500_000))


def _compare(project, work, nodes, bare, peer, prepare=lambda: None, times=3):
    def ours():
        prepare()
        with measured(project.server.process.pid) as cost:
            ok(project.http.post(f"{activity(project)}/startBlocking"))
        return cost

    def theirs():
        with measured(os.getpid()) as cost:
            bare()
        return cost

    draw(project, *chain(*nodes))
    own, other = median(ours, times), median(theirs, times)
    row(work, own, f"{peer} {other.seconds:.3g} s", f"{own.seconds / other.seconds:.2f} times its time")


def _read(path):
    return pl.read_csv(path, infer_schema=False)


def table_tasks(project):
    def with_years(folder):
        _read(people(ROWS) / "people.csv").with_columns(year=pl.col("born").str.head(4)).write_csv(
            folder / "people.csv"
        )

    source = generated(f"people-years-{ROWS}", with_years) / "people.csv"
    upload(project, source)
    project.dataset("in", "csv", file="people.csv")
    project.dataset("out", "csv", file="out.csv")
    cases = {
        "DistinctBy": ({"distinctPath": "last\ncity"}, lambda table: table.unique(["last", "city"], keep="last")),
        "Pivot": (
            {"pivotProperty": "year", "firstGroupProperty": "city", "valueProperty": "salary"},
            lambda table: (
                table.cast({"salary": pl.Float64})
                .drop_nulls(["year", "salary"])
                .pivot("year", index="city", values="salary", aggregate_function="sum")
            ),
        ),
        "Unpivot": (
            {"pivotColumns": "first,last"},
            lambda table: table.unpivot(["first", "last"], index=pl.selectors.exclude("first", "last")).drop_nulls(
                "value"
            ),
        ),
        "CustomSQLExecution": (
            {"command": "SELECT city, count(*) AS n FROM dataset GROUP BY city"},
            lambda table: table.group_by("city").len(),
        ),
        "Template": (
            {"template": "{{first}} {{last}} of {{city}}"},
            lambda table: table.select(pl.format("{} {} of {}", "first", "last", "city")),
        ),
    }
    with TemporaryDirectory(dir=WORK) as folder:
        result = Path(folder, "out.csv")
        for type_, (parameters, change) in cases.items():
            custom(project, "task", type_, **parameters)
            bare = lambda change=change: change(_read(source)).write_csv(result)  # noqa: E731
            _compare(project, f"{type_}, {ROWS:,} rows", ["in", "task", "out"], bare, "Bare Polars")
            assert _read(stored_file(project, "out.csv")).shape == _read(result).shape


def parsing_task(project):
    table = _read(people(ROWS) / "people.csv").head(ROWS // 5)
    project.dataset("in", "parquet", file="in.parquet")
    project.dataset("out", "csv", file="out.csv")
    custom(project, "task", "JsonParserOperator")
    with TemporaryDirectory(dir=WORK) as folder:
        source, result = Path(folder, "in.parquet"), Path(folder, "out.csv")
        table.select(pl.struct(pl.all()).struct.json_encode()).write_parquet(source)
        upload(project, source)

        def bare():
            pl.read_parquet(source).to_series().str.json_decode(pl.Struct(table.schema)).struct.unnest().write_csv(
                result
            )

        work = f"JsonParserOperator, {table.height:,} documents"
        _compare(project, work, ["in", "task", "out"], bare, "Bare Polars with the schema given")
        assert _read(stored_file(project, "out.csv")).shape == table.shape


def sparql_tasks(project):
    table = _read(people(ROWS) / "people.csv").select("id", "last").drop_nulls().head(ROWS // 10)
    project.upload("in.csv", table.write_csv())
    project.dataset("in", "csv", file="in.csv")
    project.dataset("out", "csv", file="out.csv")
    graph = project.graph_dataset("graph", clear=False)
    templates = {
        "jinja": 'INSERT DATA { <urn:person:{{id}}> <urn:name> "{{last}}" }',
        "velocity": 'INSERT DATA { <urn:person:$row.rawUnsafe("id")> <urn:name> $row.plainLiteral("last") }',
    }
    updates = [f'INSERT DATA {{ <urn:person:{id_}> <urn:name> "{last}" }}' for id_, last in table.rows()]
    query = "SELECT ?s ?name { ?s <urn:name> ?name }"
    with TemporaryDirectory(dir=WORK) as folder:

        def bare_updates():
            with TemporaryDirectory(dir=folder) as data:
                store = Store(data)
                store.update(";".join(updates))
                store.flush()

        def emptied():
            ok(project.http.post("/sparql", data={"update": "DROP ALL"}))

        for mode, template in templates.items():
            custom(project, "task", "sparqlUpdateOperator", sparqlUpdateTemplate=template, templatingMode=mode)
            work = f"sparqlUpdateOperator in {mode}, {table.height:,} updates"
            _compare(project, work, ["in", "task", "graph"], bare_updates, "Store.update of the finished text", emptied)
        store = Store(Path(folder, "store"))
        store.bulk_load(ok(project.http.get("/graph-store", params={"graph": graph})).content, RdfFormat.TURTLE)
        custom(project, "task", "sparqlSelectOperator", selectQuery=query)
        bare = lambda: store.query(query).serialize(Path(folder, "out.csv"), QueryResultsFormat.CSV)  # noqa: E731
        _compare(
            project, f"sparqlSelectOperator, {table.height:,} solutions", ["graph", "task", "out"], bare, "Oxigraph"
        )
        assert _read(stored_file(project, "out.csv")).height == table.height
