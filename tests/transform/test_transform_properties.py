"""The column engine gives what the oracle gives, on random rule trees and data."""

import json
from itertools import count
from random import Random

import pytest

from sericin.kg.datasets.dataset import Staging
from sericin.kg.formats.json import read_task
from sericin.kg.guards.files import FileGuard
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.project import Project
from sericin.kg.model.tasks import DatasetTask
from sericin.kg.plugins.context import PluginContext
from sericin.kg.workflow.execution import execute
from tests.driver import apply, complex_rule, nested, path, transform, triples
from tests.transform.oracle import Interpreter, SeveralValuesError, node_of

VALUES = ["1", "27", "007", "Ann", "Bo Ng", "", 'say "é"', "urn:v:1", "urn:v:2"]
KEYS = (["a", "b", "id", "x/a", "y/x/b"], ["x", "y", "x/y", ""])
PROPERTIES = (["<urn:p>", "<urn:q>", "<urn:x>", "<urn:x>/<urn:p>"], ["<urn:x>", "<urn:y>", "<urn:x>/<urn:y>", ""])


class Generator(Random):
    def __init__(self, seed):
        super().__init__(seed)
        self.numbers = count()
        self.sizes = self.choice([(1,), (0, 1), (0, 1, 1, 2, 3)])

    def several(self, make):
        return [make() for _ in range(self.choice(self.sizes))]

    def record(self, depth=0):
        values = {key: self.several(lambda: self.choice(VALUES)) for key in "ab"}
        objects = {key: self.several(lambda: self.record(depth + 1)) for key in ("xy" if depth < 2 else "")}
        return {"id": [str(next(self.numbers))], **values, **objects}

    def operator(self, paths, depth=0):
        def inner():
            return self.operator(paths, depth + 1)

        match self.randrange(8) if depth < 2 else 7:
            case 0:
                return apply("constant", value=self.choice(VALUES))
            case 1:
                return apply("concat", inner(), inner(), glue="-")
            case 2:
                return apply("lowerCase", inner(), inner())
            case 3:
                return apply("validateRegex", inner(), regex="[^A]*")
        return path(self.choice(paths[0]))

    def uri_rule(self, paths):
        part = self.operator(paths, 1)
        part = apply("urlEncode", part) if self.random() < 0.7 else part
        operator = apply("concat", apply("constant", value="urn"), part, glue=":")
        return self.named({"type": "complexUri", "operator": operator}) if self.random() < 0.7 else None

    def named(self, rule):
        return rule | {"id": f"rule{next(self.numbers)}"}

    def rule(self, paths, depth):
        flags = {"isAttribute": self.random() < 0.02}
        if depth < 3 and self.random() < 0.4:
            flags["isBackwardProperty"] = self.random() < 0.2
            children = self.rules(paths, depth + 1)
            return self.named(nested(self.choice(paths[1]), self.choice(["urn:x", "urn:y"]), children, **flags))
        kind = self.choice(["String", "String", "Int", "Uri"])
        flags["isBackwardProperty"] = kind == "Uri" and self.random() < 0.3
        return self.named(complex_rule(self.operator(paths), self.choice(["urn:p", "urn:q"]), kind, **flags))

    def rules(self, paths, depth=0):
        return {
            "uriRule": self.uri_rule(paths),
            "typeRules": [self.named({"type": "type", "typeUri": "urn:T"})] * self.randrange(2),
            "propertyRules": [self.rule(paths, depth) for _ in range(self.randrange(not depth, 5 - depth))],
        }


def run(folder, records, mappings):
    """The last of the mappings, each of which reads the one before it."""
    (folder / "in.json").write_text(json.dumps(records))
    project = Project(id="p")
    for task in (
        DatasetTask(id="step0", type="json", parameters={"file": "in.json", "uriPattern": "urn:node:{id}"}),
        DatasetTask(id="out", type="file", parameters={"file": "out.nt"}),
        DatasetTask(id="rejects", type="csv", parameters={"file": "rejects.csv"}),
    ):
        project = project.with_task(task)
    for number, mapping in enumerate(mappings):
        data = transform(f"step{number}", mapping, output="out", errorOutput="rejects")
        project = project.with_task(read_task({"id": f"step{number + 1}", "data": data}, {}))
    context = PluginContext(project=project, files=FileGuard(folder))
    result = execute(context, f"step{len(mappings)}", Staging(folder), lambda _: None)
    return result.report, *(each.path.read_bytes() for each in result.staged)


@pytest.mark.parametrize("seed", range(120))
def test_the_engine_agrees_with_the_oracle(tmp_path, seed):
    generator = Generator(seed)
    records = [generator.record() for _ in range(generator.randrange(6))]
    mappings = [generator.rules(paths) for paths in (KEYS, PROPERTIES)[: 1 + seed % 2]]
    entities = list(map(node_of, records))
    try:
        for mapping in mappings:
            oracle = Interpreter()
            entities = [each for node in entities for each in oracle.entities({"rules": mapping}, node, is_root=True)]
    except SeveralValuesError:
        with pytest.raises(InvalidInputError, match="isAttribute"):
            run(tmp_path, records, mappings)
        return
    report, output, rejects = run(tmp_path, records, mappings)
    assert triples(output) == oracle.triples
    assert {rule: result.error_count for rule, result in report.rules.items()} == oracle.errors
    assert (report.count, report.entities_with_errors) == (len(entities), oracle.entities_with_errors)
    assert len(rejects.splitlines()) == 1 + oracle.entities_with_errors
