"""Makes up a project that maps a file as it is: a subject for each row or object, a property for each column or key."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from hashlib import sha256
from urllib.parse import unquote_plus

import polars as pl

from sericin.kg.datasets.dataset import Dataset, SourcePath, open_dataset
from sericin.kg.datasets.files import plain_name
from sericin.kg.frames.columns import as_lists, counts, to_lists
from sericin.kg.frames.entities import Entities, Shape
from sericin.kg.frames.iris import are_iris
from sericin.kg.model.errors import InvalidInputError, did_you_mean
from sericin.kg.model.inputs import Input, PathInput, TransformInput
from sericin.kg.model.mapping import URI, MappingTarget, ObjectRule, Rule, ValueRule
from sericin.kg.model.metadata import Metadata
from sericin.kg.model.names import RDF, form_encode, unused_identifier
from sericin.kg.model.paths import MAX_STEPS, Backward, Forward, Path, format_path
from sericin.kg.model.project import Project
from sericin.kg.model.shorthands import pattern_operator
from sericin.kg.model.tasks import DatasetTask, Selection, TransformTask
from sericin.kg.plugins.context import PluginContext
from sericin.kg.transform.stream import read_nodes

DEFAULT_BASE = "urn:sericin:data:"
MAX_DEPTH = 56  # of nested objects, so that the saved rules stay within their own limit

_TREES = ("json", "xml")
_FINGERPRINTED_RECORDS = 1000
# An object with more nodes below it is not read at once. What it holds is mapped by transforms of their own.
_LARGE_OBJECT = 100_000


@dataclass(slots=True)
class _Node:
    """A sheet, a table, or the objects at one path of a document."""

    type_uri: str
    path: Path = ()
    per_parent: float = 1
    values: list[Forward] = field(default_factory=list)
    objects: list[_Node] = field(default_factory=list)
    key: Forward | None = None

    @property
    def size(self) -> float:
        return 1 + len(self.values) + sum(each.per_parent * each.size for each in self.objects)

    @property
    def is_split(self) -> bool:
        only_wraps = not self.path and not self.values and len(self.objects) == 1
        return bool(self.objects) and (only_wraps or self.size > _LARGE_OBJECT)

    @property
    def selection(self) -> Selection:
        return Selection(input_id="source", type_uri=self.type_uri or format_path(self.path))

    @property
    def shape(self) -> Shape:
        nested = tuple((each.path[-1:], each.shape) for each in self.objects)
        return Shape(paths=tuple((step,) for step in self.values), with_uris=False, nested=nested)

    def records(self, parent: _Node | None = None) -> Iterator[tuple[_Node, _Node | None]]:
        """The nodes that get a transform, each with the one above it."""
        if not self.is_split or self.values or parent:
            yield self, parent
        for each in self.objects if self.is_split else ():
            yield from each.records(self)


def lifted_project(source: DatasetTask, context: PluginContext, base: str, key: str | None) -> Project:
    """`source` must have the id `source`. Each transform writes a graph of its own."""
    if not are_iris(pl.Series([base])).item():
        raise InvalidInputError(f"The base '{base}' is not an absolute IRI, such as https://example.org/.")
    base += "" if base.endswith(("/", "#", ":")) else "/"
    dataset, name = open_dataset(source, context), source.parameters["file"]
    tops = _outline(dataset, source.type)
    if key is not None:
        _choose_key(dataset, tops, key)
    records = [each for top in tops for each in top.records()]
    namespace = f"{base}{form_encode(plain_name(name))}/"
    fingerprint = _fingerprint(dataset, [node for node, _ in records if not node.is_split])
    rules = _Rules(base, namespace, f"{namespace}{fingerprint}/", source.type, is_one_table=len(tops) == 1)

    project = Project(id=unused_identifier(name.partition(".")[0], (), "lifted"), metadata=Metadata(label=name))
    project = replace(project, prefixes={**project.prefixes, "data": base}).with_task(source)
    for node, parent in records:
        label = node.selection.type_uri if len(records) > 1 else ""
        task_id = unused_identifier(f"lift-{label}" if label else "lift", project.tasks, "lift")
        parameters = {"graph": f"<{namespace[:-1]}#{task_id}>", "clearGraphBeforeExecution": "true"}
        graph = DatasetTask(id=task_id.replace("lift", "graph", 1), type="eccencaDataPlatform", parameters=parameters)
        task = TransformTask(id=task_id, selection=node.selection, root=rules.root(node, parent), output=graph.id)
        project = project.with_task(graph).with_task(task)
    return project


def _outline(dataset: Dataset, type_: str) -> list[_Node]:
    if type_ in _TREES:
        return [_tree(dataset.paths(Selection(), MAX_STEPS, sample=None))]
    tables = []
    for type_uri in dataset.types() if type_ in ("excel", "multiCsv") else [""]:
        paths = dataset.paths(Selection(type_uri=type_uri), sample=None)
        tables.append(
            _Node(type_uri, values=[step for each in paths for step in each.path if isinstance(step, Forward)])
        )
    return [each for each in tables if each.values] or tables[:1]


def _tree(paths: Sequence[SourcePath]) -> _Node:
    nodes: dict[Path, _Node] = {(): _Node("")}
    for each in paths:
        *above, step = each.path
        assert isinstance(step, Forward)
        if len(each.path) > MAX_DEPTH:
            raise InvalidInputError(f"The file is nested more than {MAX_DEPTH} levels deep, which is too deep to lift.")
        if each.has_objects:
            nodes[each.path] = _Node("", each.path, each.per_parent)
            nodes[tuple(above)].objects.append(nodes[each.path])
        else:
            nodes[tuple(above)].values.append(step)
    return nodes[()]


def _choose_key(dataset: Dataset, level: Sequence[_Node], key: str) -> None:
    """The key names the outermost records that have it."""
    seen: list[str] = []
    while level:
        for node in level:
            names = {unquote_plus(step.name): step for step in node.values}
            loose = {name.strip().lstrip("@").casefold(): step for name, step in names.items()}
            node.key = names.get(key) or loose.get(key.strip().lstrip("@").casefold())
            seen += names
        if keyed := [node for node in level if node.key]:
            for node in keyed:
                _check_key(dataset, node, key)
            return
        level = [each for node in level for each in node.objects]
    raise InvalidInputError(f"--id: there is no column or key '{key}'." + did_you_mean(key, seen))


def _check_key(dataset: Dataset, node: _Node, key: str) -> None:
    assert node.key
    shape = Shape(paths=((node.key,),), with_uris=False)
    parts = []
    for (column,) in (batch.columns for batch in read_nodes(dataset, node.selection, (), shape, None)):
        parts.append(pl.DataFrame({"count": counts(column), "id": as_lists(column).list.first()}))
    if not parts:
        return
    ids = pl.concat(parts).with_row_index("record", offset=1)
    place = f" of '{node.selection.type_uri}'" if node.selection.type_uri else ""
    for record, count, _ in ids.filter((pl.col("count") != 1) | (pl.col("id") == "")).iter_rows():
        raise InvalidInputError(
            f"--id: record {record}{place} has {'several values' if count > 1 else 'no value'} in '{key}'."
        )
    for record, _, value in ids.filter(~pl.col("id").is_first_distinct()).iter_rows():
        first = ids.filter(id=value)["record"][0]
        raise InvalidInputError(
            f"--id: records {first} and {record}{place} both have '{value}' in '{key}', and would be one subject."
        )


def _fingerprint(dataset: Dataset, nodes: Sequence[_Node]) -> str:
    """Tells apart files of one name. It depends on the first records' values, not on how the file was saved."""

    def records(batch: Entities) -> list[list[object]]:
        rows: list[list[object]] = [[] for _ in range(batch.height)]
        for column in batch.columns:
            for row, values in zip(rows, to_lists(column), strict=True):
                row.append(values)
        for nested in batch.nested:
            for parent, child in zip(() if nested.parents is None else nested.parents, records(nested), strict=True):
                rows[parent].append(child)
        return rows

    digest = sha256()
    for node in nodes:
        digest.update(json.dumps([step.name for step in node.values]).encode())
        for batch in dataset.read(node.selection, node.shape, _FINGERPRINTED_RECORDS):
            digest.update("".join(map(json.dumps, records(batch))).encode())
    return digest.hexdigest()[:16]


@dataclass(slots=True)
class _Rules:
    base: str
    keyed_namespace: str
    positional_namespace: str
    dataset_type: str
    is_one_table: bool
    taken: set[str] = field(default_factory=set)

    def root(self, node: _Node, parent: _Node | None) -> ObjectRule:
        self.taken = {"root"}
        root = self._object(node, "root", (), MappingTarget(property="", value_type=URI), whole=not node.is_split)
        if parent is None:
            return root
        step = node.path[-1]
        assert isinstance(step, Forward)
        target = MappingTarget(property=self._property(step, parent), value_type=URI, backward=True)
        link = ObjectRule(
            id=self._id("parent"), source_path=(Backward(".."),), target=target, uri_rule=self._uri(parent)
        )
        return replace(root, property_rules=(*root.property_rules, link))

    def _object(self, node: _Node, rule_id: str, path: Path, target: MappingTarget, *, whole: bool) -> ObjectRule:
        uri_rule = self._uri(node)
        rules: list[Rule] = [self._value(step, node) for step in node.values]
        for child in node.objects if whole else ():
            step = child.path[-1]
            assert isinstance(step, Forward)
            link = MappingTarget(property=self._property(step, node), value_type=URI)
            rules.append(self._object(child, self._id(step.name), (step,), link, whole=True))
        return ObjectRule(id=rule_id, source_path=path, target=target, uri_rule=uri_rule, property_rules=tuple(rules))

    def _uri(self, node: _Node) -> ValueRule:
        start, step = self.positional_namespace, Forward("#position")
        if node.key:
            kind = "" if self.is_one_table and not node.path else form_encode(node.selection.type_uri) + "/"
            start, step = self.keyed_namespace + kind, node.key
        return ValueRule(id=self._id("uri"), operator=pattern_operator((start, (step,))))

    def _value(self, step: Forward, node: _Node) -> ValueRule:
        rule_id = self._id(step.name)
        operator: Input = PathInput(id=rule_id, path=(step,))
        if self.dataset_type not in ("csv", "multiCsv", "excel"):  # there, an empty cell is no value anyway
            path = PathInput(id="path", path=(step,))
            operator = TransformInput(id="notEmpty", function="removeEmptyValues", inputs=(path,))
        return ValueRule(id=rule_id, operator=operator, target=MappingTarget(property=self._property(step, node)))

    def _property(self, step: Forward, node: _Node) -> str:
        name = step.name
        if name == "#value":
            return RDF + "value"
        if name.startswith(("http://", "https://", "urn:")) and are_iris(pl.Series([name])).item():
            return name
        siblings = {*node.values, *(each.path[-1] for each in node.objects)} if name.startswith("@") else set()
        if name.startswith("@") and Forward(name[1:]) not in siblings:
            name = name[1:]
        return self.base + (form_encode(name if ":" in name else unquote_plus(name)) or "_")

    def _id(self, name: str) -> str:
        self.taken.add(rule_id := unused_identifier(unquote_plus(name), self.taken, "value"))
        return rule_id
