"""Tables and nested data to files and graphs, through REST."""

import sqlite3
import time
from contextlib import closing
from statistics import median as median_of
from tempfile import TemporaryDirectory

import polars as pl

from benchmarks import nested_data
from benchmarks.harness import (
    WORK,
    Cost,
    check_same_triples,
    generated,
    median,
    morph_kgc,
    peer_python,
    people,
    row,
    run_program,
    run_task,
    stored_file,
    upload,
)
from tests.driver import direct, nested, ok, rules

S, E = "http://schema.org/", nested_data.BASE
PEOPLE = rules(
    E + "person/{id}",
    direct("first", S + "givenName"),
    direct("last", S + "familyName"),
    direct("email", S + "email"),
    direct("born", S + "birthDate", "Date"),
    nested("", S + "homeLocation", rules(E + "city/{city}")),
    direct("salary", S + "baseSalary", "Integer"),
    nested("", S + "worksFor", rules(E + "org/{employer}")),
    direct("note", S + "description"),
    types=[S + "Person"],
)
BULK_LOAD = """
import sys, time, pyoxigraph
store = pyoxigraph.Store(sys.argv[2])
started = time.perf_counter()
store.bulk_load(path=sys.argv[1], format=pyoxigraph.RdfFormat.N_TRIPLES, to_graph=pyoxigraph.NamedNode("urn:g"))
print(time.perf_counter() - started)
"""


def _orders(key):
    def entity(name, *values):
        return rules(f"{E}{name}/{{{key}}}", *(direct(each, E + each) for each in values), types=[E + name.title()])

    order = entity("order", "placed", "status", "total", "note")
    order["propertyRules"] += [
        nested("customer", E + "customer", entity("customer", "name", "city")),
        nested("items", E + "item", entity("item", "product", "quantity")),
    ]
    return order


def _prepare(project, path, mapping, type_uri=""):
    upload(project, path)
    project.dataset("in", path.suffix[1:], file=path.name)
    project.dataset("out", "file", file="out.nt")
    project.transform("map", "in", mapping, type_uri, output="out")


def _beside_morph(project, work, folder, mapping, database=None):
    ours = median(lambda: run_task(project, "map"))
    peer, peer_output = morph_kgc(folder, mapping, database)
    check_same_triples(stored_file(project, "out.nt"), peer_output)
    row(work, ours, f"Morph-KGC {peer}", f"{peer.seconds / ours.seconds:.1f} times its speed")


def csv_to_file(project):
    folder = people(500_000)
    _prepare(project, folder / "people.csv", PEOPLE)
    _beside_morph(project, "CSV, 500,000 rows to N-Triples", folder, "people.rml.ttl")


def large_csv_to_file(project):
    _prepare(project, people(5_000_000) / "people.csv", PEOPLE)
    row("CSV, 5 million rows to N-Triples", run_task(project, "map"), "", "")


def csv_to_graph(project):
    path = people(500_000) / "people.csv"
    _prepare(project, path, PEOPLE)
    project.run("map")
    with TemporaryDirectory(dir=WORK) as store:
        bare, seconds = run_program(peer_python("oxigraph"), "-c", BULK_LOAD, stored_file(project, "out.nt"), store)
    bare = Cost(float(seconds), bare.megabytes)
    project.graph_dataset("out")
    first = run_task(project, "map")
    row("The same into a new graph", first, f"`bulk_load` {bare}", f"{first.seconds / bare.seconds:.2f} times its time")

    # Every value but the id changes in these rows.
    changes = pl.int_range(pl.len()) % 100 == 0
    table = pl.read_csv(path, infer_schema=False)
    others = (pl.when(changes).then(pl.col(name).shift(-1)).otherwise(name) for name in table.columns[1:])
    project.upload(path.name, table.with_columns(others).write_csv())
    again = run_task(project, "map")
    row("The same after 1% of the rows changed", again, "", f"{again.seconds / first.seconds:.2f} of the first run")


def sql_to_file(project):
    def write(folder):
        source = people(500_000)
        table = pl.read_csv(source / "people.csv")
        with closing(sqlite3.connect(folder / "people.db")) as database, database:
            types = (f"{name} {'INTEGER' if dtype.is_integer() else 'TEXT'}" for name, dtype in table.schema.items())
            database.execute(f"CREATE TABLE people ({', '.join(types)})")
            database.executemany(f"INSERT INTO people VALUES ({', '.join('?' * table.width)})", table.iter_rows())
        mapping = (source / "people.rml.ttl").read_text()
        from_file = 'rml:source "people.csv" ; rml:referenceFormulation rml:CSV'
        (folder / "people.rml.ttl").write_text(mapping.replace(from_file, 'rml:tableName "people"'))

    folder = generated("people-sqlite", write)
    upload(project, folder / "people.db")
    project.dataset("in", "Jdbc", url="jdbc:sqlite:people.db", table="people")
    project.dataset("out", "file", file="out.nt")
    project.transform("map", "in", PEOPLE, output="out")
    _beside_morph(project, "SQLite, 500,000 rows to N-Triples", folder, "people.rml.ttl", "sqlite:///people.db")


def _orders_file(syntax, count):
    write = {"json": nested_data.write_json, "xml": nested_data.write_xml}[syntax]
    return generated(f"orders-{syntax}-{count}", lambda to: write(to / f"orders.{syntax}", count)) / f"orders.{syntax}"


def _prepare_orders(project, path):
    _prepare(project, path, _orders("id" if path.suffix == ".json" else "@id"), "orders")


def nested_to_file(project):
    for syntax in ("json", "xml"):
        path = _orders_file(syntax, 200_000)
        _prepare_orders(project, path)
        (path.parent / "orders.rml.ttl").write_text(nested_data.rml_mapping(path, syntax))
        _beside_morph(project, f"{syntax.upper()}, 200,000 nested orders to N-Triples", path.parent, "orders.rml.ttl")


def large_nested_to_file(project):
    for syntax, count in (("json", 6_500_000), ("xml", 5_500_000)):
        path = _orders_file(syntax, count)
        _prepare_orders(project, path)
        row(f"{syntax.upper()}, {path.stat().st_size / 1e9:.1f} GB to N-Triples", run_task(project, "map"), "", "")
        ok(project.http.delete(f"{project.path}/resources/{path.name}"))


def preview(project):
    def seconds(path):
        if path.suffix == ".csv":
            _prepare(project, path, PEOPLE)
        else:
            _prepare_orders(project, path)
        times = []
        for _ in range(9):
            started = time.perf_counter()
            answer = ok(project.http.post(f"/transform/tasks/{project.id}/map/peak/uri")).json()
            times.append(time.perf_counter() - started)
            assert len(answer["results"]) == 3
        return median_of(times)

    def twice(folder):
        text = (people(5_000_000) / "people.csv").read_bytes()
        (folder / "people.csv").write_bytes(text + text.partition(b"\n")[2])

    for small, large in (
        (people(10_000) / "people.csv", generated("people-twice", twice) / "people.csv"),
        (_orders_file("json", 3_200), _orders_file("json", 6_500_000)),
        (_orders_file("xml", 2_500), _orders_file("xml", 5_500_000)),
    ):
        base, ours = seconds(small), seconds(large)
        work = f"Preview of {large.stat().st_size / 1e9:.1f} GB of {large.suffix[1:].upper()}"
        peer = f"{small.stat().st_size / 1e6:.1f} MB: {base * 1000:.0f} ms"
        row(work, f"{ours * 1000:.0f} ms", peer, f"{ours / base:.2f} times its time")
