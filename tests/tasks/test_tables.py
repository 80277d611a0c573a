import io
import json
import sqlite3
import zipfile

import pytest

from tests.driver import compare, direct, nested, rules, triples
from tests.tasks.support import between, csv_output, csv_source, refusal, rows, split, table_of
from tests.workflows.support import chain, copying, custom, draw, failure, node, run

READINGS = ("key,value", "A,2", "A,10", "B,x", "A,1.5", "B,", "B,b", ",7")


@pytest.mark.parametrize(
    ("parameters", "kept"),
    [
        ({}, ["A,1.5", "B,b"]),
        ({"resolveDuplicates": "keepFirst"}, ["A,2", "B,x"]),
        ({"resolveDuplicates": "keepMin"}, ["A,1.5", "B,b"]),
        ({"resolveDuplicates": "keepMinimumValue"}, ["A,1.5", "B,b"]),
        ({"resolveDuplicates": "keepMax"}, ["A,10", "B,x"]),
        ({"resolveDuplicates": "keepMax", "order": "Alphabetical"}, ["A,2", "B,x"]),
        ({"resolveDuplicates": "keepMin", "order": "Integer"}, ["A,2", "B,x"]),
    ],
)
def test_distinct_keeps_one_of_each(project, parameters, kept):
    source = csv_source(project, *READINGS)
    result = table_of(project, source, "DistinctBy", distinctPath="key", comparePath="value", **parameters)
    assert result == split("key,value", *kept, ",7")


def test_distinct_answers_the_type_and_paths_of_the_next_mapping(project):
    people = [{"id": 1, "home": {"city": "Ulm"}}, {"id": 2, "home": {"city": "Ulm"}}, {"id": 3, "home": {"city": "Au"}}]
    project.source("source.json", json.dumps({"people": people}))
    custom(project, "task", "DistinctBy", distinctPath="home/city")
    project.transform("map", "unused", rules(None, direct("id", "id")), "people")
    draw(project, *chain("source", "task", "map", csv_output(project)))
    run(project)
    assert rows(project) == split("id", "2", "3")


def test_distinct_keeps_what_a_mapping_nested(project):
    project.source("source.json", json.dumps([{"k": "a", "in": [{"v": 1}]}, {"k": "a", "in": [{"v": 2}, {"v": 3}]}]))
    project.transform("map", "source", rules(None, direct("k", "k"), nested("in", "in", rules(None, direct("v", "v")))))
    custom(project, "task", "DistinctBy", distinctPath="k")
    draw(project, *chain("source", "map", "task", project.dataset("out", "json", file="out.json")))
    run(project)
    (kept,) = json.loads(project.file("out.json"))
    assert [each["v"] for each in kept["in"]] == [["2"], ["3"]]


def test_distinct_refuses_a_path_that_no_entity_has(project):
    between(project, csv_source(project, *READINGS), "DistinctBy", csv_output(project), distinctPath="kye")
    assert "No entity has a value at 'kye'" in failure(project)


SALES = ("product,shop area,year,count", "Car,N,2015,200", "Beer,N,2015,0.1", "Car,N,2014,100", "Car,S,2015,30")
SALES += ("Beer,N,2015,0.2", "Tea,S,2016,")
PIVOT = {"pivotProperty": "year", "firstGroupProperty": "product", "valueProperty": "count"}


@pytest.mark.parametrize(
    ("function", "car", "beer"),
    [
        ("sum", "100.0,230.0", "0.3"),
        ("average", "100.0,115.0", "0.15"),
        ("first", "100,200", "0.1"),
        ("min", "100,30", "0.1"),
        ("max", "100,200", "0.2"),
    ],
)
def test_pivot(project, function, car, beer):
    result = table_of(project, csv_source(project, *SALES), "Pivot", **PIVOT, aggregationFunction=function)
    assert result == split("product,2014,2015", f"Car,{car}", f"Beer,,{beer}", "Tea,,")


def test_pivot_groups_by_a_range_of_columns(project):
    result = table_of(
        project, csv_source(project, *SALES), "Pivot", **PIVOT, lastGroupProperty="shop area", uriPrefix="y"
    )
    assert result[:2] == split("product,shop area,y2014,y2015", "Car,N,100.0,200.0")
    assert len(result) == 5


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"valueProperty": "shop area"}, "Row 1, 'shop area': 'N' is not a number"),
        ({"pivotProperty": "yaer"}, "no column 'yaer'. Did you mean 'year'?"),
    ],
)
def test_pivot_names_what_is_wrong(project, changes, message):
    between(project, csv_source(project, *SALES), "Pivot", csv_output(project), **PIVOT | changes)
    assert message in failure(project)


WIDE = ("product,2014,2015,note", "Car,100,200|250,new", "Beer,,300,old")


@pytest.mark.parametrize(
    "parameters", [{"firstPivotProperty": "2014", "lastPivotProperty": "2015"}, {"pivotColumns": "2014, 2015"}]
)
def test_unpivot(project, parameters):
    result = table_of(project, csv_source(project, *WIDE), "Unpivot", **parameters, attributeProperty="year")
    assert result == split(
        "product,note,year,value", "Car,new,2014,100", "Car,new,2015,200", "Car,new,2015,250", "Beer,old,2015,300"
    )


def test_unpivot_runs_to_the_last_column_and_names_its_rows(project):
    custom(project, "task", "Unpivot", firstPivotProperty="note")
    project.transform("map", "unused", rules(None, direct("value", "urn:p:value")))
    draw(project, *chain(csv_source(project, *WIDE), "task", "map", project.dataset("out", "file", file="out.nt")))
    run(project)
    assert triples(project.file("out.nt")) == {
        ("urn:instance:sourcecsv#1/note", "urn:p:value", "new"),
        ("urn:instance:sourcecsv#2/note", "urn:p:value", "old"),
    }


def linked_tables(project, type_, output, sides=("people", "pets"), **parameters):
    csv_source(project, "name,town", "Ada,Ulm", "Bo,Au", name="people")
    csv_source(project, "name,owner", "Rex,Ada", "Tom,Cy", "Kit,Ada", name="pets")
    paths = {"people": "name", "pets": "owner"}
    project.linking("owns", *sides, compare("equality", *map(paths.get, sides)))
    custom(project, "task", type_, **parameters)
    nodes = [node("people"), node("pets"), node("owns", *sides), node("task", "people", "owns", "pets")]
    draw(project, *nodes, node(output, "task"))


@pytest.mark.parametrize("sides", [("people", "pets"), ("pets", "people")])
@pytest.mark.parametrize(("type_", "parameters"), [("Merge", {}), ("MultiTableMerge", {"multiTableOutput": False})])
def test_tables_are_joined_by_their_links(project, sides, type_, parameters):
    linked_tables(project, type_, csv_output(project), sides, **parameters)
    run(project)
    assert rows(project) == split("name,town,name_2,owner", "Ada,Ulm,Rex|Kit,Ada|Ada", "Bo,Au,,")


def test_merged_tables_become_those_of_a_database(project, tmp_path):
    output = project.dataset("out", "Jdbc", url="jdbc:sqlite:out.db")
    linked_tables(project, "MultiTableMerge", output, pivotTableName="person", mappingNames="has")
    run(project)
    (tmp_path / "out.db").write_bytes(project.file("out.db"))
    query = "SELECT p.name, q.name FROM person p JOIN has ON source = p.uri JOIN pets q ON target = q.uri ORDER BY 2"
    assert sqlite3.connect(tmp_path / "out.db").execute(query).fetchall() == [("Ada", "Kit"), ("Ada", "Rex")]


def test_merged_tables_become_the_files_of_an_archive(project):
    linked_tables(project, "MultiTableMerge", project.dataset("out", "multiCsv", file="out.zip"))
    run(project)
    archive = zipfile.ZipFile(io.BytesIO(project.file("out.zip")))
    tables = {name: archive.read(name).decode().splitlines() for name in archive.namelist()}
    assert {name: (lines[0], len(lines)) for name, lines in tables.items()} == {
        "people.csv": ("uri,name,town", 3),
        "pets.csv": ("uri,name,owner", 4),
        "owns.csv": ("source,target", 3),
    }


def test_several_tables_do_not_go_into_one(project):
    linked_tables(project, "MultiTableMerge", csv_output(project))
    assert "cannot hold several tables" in failure(project)


AGES = ("name,age,unit price,tags", "Ada,36,1.50,a|b", "Bo,7,2.25,c", "Cy,,0.5,")


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        (
            "SELECT try_element_at(name, 1) AS name, try_element_at(tags, 2) AS tag FROM dataset "
            "WHERE try_cast(try_element_at(age, 1) AS INT) > 30",
            ["name,tag", "Ada,b"],
        ),
        ("SELECT * FROM dataset WHERE age > 8;", AGES[:2]),
        ("select sum(`unit price`) as total, count(*) from dataset", ["total,COUNT(*)", "4.25,3"]),
        ('SELECT upper(name) AS n, explode(tags) AS t FROM dataset WHERE name != "Bo"', ["n,t", "ADA,a", "ADA,b"]),
        ("SELECT name[0] AS name, name FROM dataset ORDER BY 2 DESC LIMIT 1", ["name,name_2", "Cy,Cy"]),
        ("SELECT name FROM dataset WHERE age > 99", ["name"]),
    ],
)
def test_sql_query(project, command, expected):
    assert table_of(project, csv_source(project, *AGES), "CustomSQLExecution", command=command) == split(*expected)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("SELECT nmae FROM dataset", "nmae"),
        ("SELECT FROM WHERE (", "not valid SQL in line 1"),
        ("DROP TABLE dataset", "one SELECT query"),
        ("SELECT * FROM read_csv('{path}')", "disabled"),
        ("SELECT * FROM `{path}`", "disabled"),
    ],
)
def test_sql_query_explains_errors_and_reads_no_files(project, tmp_path, command, message):
    (path := tmp_path / "private.csv").write_text("a\n1\n")
    source = csv_source(project, *AGES)
    between(project, source, "CustomSQLExecution", csv_output(project), command=command.format(path=path))
    assert message in failure(project)


UNITS = "# yarn\nname;override;symbol;formula\n\nDenier;true;den;g/(9.km)\n"
UNITS += "Dozen grams, false, dzg, 12.g, dozen\nNo metre, false, m, 2.s"


@pytest.mark.parametrize(
    ("table", "parameters", "expected"),
    [
        (["v,u", "1.5,km", "20,Cel", ",g"], {"unitProperties": "u"}, ["1500.0,km,m,km", "293.15,Cel,K,Cel", ",g,,"]),
        (["v,u", "90 km/h,", "2 N,"], {}, ["25.0,,m.s-1,km/h", "2.0,,kg.m.s-2,N"]),
        (["v,u", "2,g"], {"unitProperties": "u", "staticUnits": "in", "targetUnits": "cm"}, ["5.08,g,cm,in"]),
        (
            ["v,u", "9000000 den,", "1000 dozen,", "3 m,"],
            {"configuration": UNITS},
            ["1.0,,kg.m-1,den", "12.0,,kg,dozen", "3.0,,m,m"],
        ),
        (["v,u", "2 kg,", "2 m,"], {"targetUnits": "g", "suppressErrors": True}, ["2000.0,,g,kg", ",,,"]),
    ],
)
def test_units_are_normalized(project, table, parameters, expected):
    result = table_of(project, csv_source(project, *table), "ucumNormalizationTask", valueProperties="v", **parameters)
    assert result == split("v,u,v_unit,v_originalUnit", *expected)


def test_a_value_that_is_no_quantity_fails_the_run(project):
    source = csv_source(project, "v", "2 kg", "heavy")
    between(project, source, "ucumNormalizationTask", csv_output(project), valueProperties="v")
    assert "#2>, 'v': 'heavy' is not a number with a known unit" in failure(project)


@pytest.mark.parametrize(
    ("type_", "parameters"),
    [
        ("DistinctBy", {"distinctPath": "a", "resolveDuplicates": "keepMin", "comparePath": "b"}),
        ("Pivot", {"pivotProperty": "a", "firstGroupProperty": "b", "valueProperty": "c"}),
        ("Unpivot", {"firstPivotProperty": "b"}),
        ("CustomSQLExecution", {"command": "SELECT a FROM dataset"}),
        ("ucumNormalizationTask", {"valueProperties": "a"}),
        ("Template", {"template": "{{a}}"}),
        ("JsonParserOperator", {}),
        ("XmlParserOperator", {}),
        ("Merge", {}),
    ],
)
@pytest.mark.parametrize("steps_before", [["source"], ["source", "copy"]])
def test_an_input_without_rows_gives_none(project, type_, parameters, steps_before):
    csv_source(project, "a,b,c")
    copying(project, "copy", "a", "b", "c")
    custom(project, "task", type_, **parameters)
    draw(project, *chain(*steps_before, "task", csv_output(project)))
    run(project)
    assert rows(project)[1:] == []


def test_wrong_parameters_are_refused_when_saved(project):
    assert "needs a 'comparePath'" in refusal(project, "DistinctBy", distinctPath="a", resolveDuplicates="keepMax")
    assert "'firstPivotProperty' or 'pivotColumns'" in refusal(project, "Unpivot")
