"""Makes up a project that maps a file as it is: a subject for each row or object, a property for each column or key."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from hashlib import sha256
from urllib.parse import unquote_plus

import polars as pl

from sericin.kg.datasets.dataset import Dataset, SourcePath, open_dataset
from sericin.kg.datasets.files import plain_name
from sericin.kg.datasets.rdf.syntaxes import suits_rdf_xml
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
_LONG_ARRAY = 10_000

_VALUE, _KEY, _ANY, _ITEMS = Forward("#value"), Forward("#key"), Forward("*"), Forward("#array")
_STANDARD_PROPERTIES = {
    _VALUE: RDF + "value",
    _KEY: "http://purl.org/dc/terms/identifier",
    _ANY: "http://www.w3.org/2000/01/rdf-schema#member",
    _ITEMS: "http://www.w3.org/2000/01/rdf-schema#member",
}
_GEOJSON_TUPLES = (Forward("coordinates"), Forward("bbox"))


@dataclass(slots=True)
class _Node:
    """A sheet, a table, or the nodes at one path of a document."""

    type_uri: str = ""
    path: Path = ()
    per_parent: float = 1
    values: list[Forward] = field(default_factory=list)
    ordered: list[Forward] = field(default_factory=list)  # values whose arrays mean little once they are flattened
    objects: list[_Node] = field(default_factory=list)
    long_arrays: list[_Node] = field(default_factory=list)  # of values, each of which is read as a record
    key: Forward | None = None

    @property
    def step(self) -> Forward:
        step = self.path[-1]
        assert isinstance(step, Forward)
        return step

    @property
    def size(self) -> float:
        return 1 + len(self.values) + sum(each.per_parent * each.size for each in self.objects)

    @property
    def is_split(self) -> bool:
        if self.long_arrays or any(each.is_split for each in self.objects):
            return True
        only_wraps = not self.path and not self.values and len(self.objects) == 1
        return bool(self.objects) and (only_wraps or self.size > _LARGE_OBJECT)

    @property
    def selection(self) -> Selection:
        return Selection(input_id="source", type_uri=self.type_uri or format_path(self.path))

    @property
    def shape(self) -> Shape:
        nested = tuple(((each.step,), each.shape) for each in self.objects)
        return Shape(paths=tuple((step,) for step in self.values), with_uris=False, nested=nested)

    def records(self, parent: _Node | None = None) -> Iterator[tuple[_Node, _Node | None]]:
        """The nodes that get a transform, each with the one above it."""
        if not self.is_split or self.values or parent:
            yield self, parent
        for each in (*self.objects, *self.long_arrays) if self.is_split else ():
            yield from each.records(self)


def lifted_project(
    source: DatasetTask, context: PluginContext, base: str, key: str | None, *, for_rdf_xml: bool = False
) -> Project:
    """`source` must have the id `source`. Each transform writes a graph of its own."""
    base = checked_base(base)
    source = _with_arrays_as_rows(source, context)
    dataset, name = open_dataset(source, context), source.parameters["file"]
    tops = _outline(dataset, source.type)
    if key is not None:
        _choose_key(dataset, tops, key)
    records = [each for top in tops for each in top.records()]
    namespace = f"{base}{form_encode(plain_name(name))}/"
    fingerprint = _fingerprint(dataset, [node for node, _ in records if not node.is_split])
    rules = _Rules(base, namespace, f"{namespace}{fingerprint}/", source.type, len(tops) == 1, for_rdf_xml)

    project = Project(id=unused_identifier(name.partition(".")[0], (), "lifted"), metadata=Metadata(label=name))
    project = replace(project, prefixes={**project.prefixes, "data": base}).with_task(source)
    for node, parent in records:
        label = node.selection.type_uri if len(records) > 1 else ""
        task_id = unused_identifier(f"lift-{label}" if label else "lift", project.tasks, "lift")
        parameters = {"graph": f"<{namespace[:-1]}#{task_id}>", "clearGraphBeforeExecution": "true"}
        graph = DatasetTask(id=task_id.replace("lift", "graph", 1), type="eccencaDataPlatform", parameters=parameters)
        task = TransformTask(id=task_id, selection=node.selection, root=rules.root(node, parent), output=graph.id)
        project = project.with_task(graph).with_task(task)
    if renamed := [iri for natural, iri in rules.properties.items() if iri != natural]:
        context.warn(f"In RDF/XML a property must end in an XML name, so '_' is added, as in <{renamed[0]}>.")
    return project


def checked_base(base: str) -> str:
    if not are_iris(pl.Series([base])).item():
        raise InvalidInputError(f"The base '{base}' is not an absolute IRI, such as https://example.org/.")
    return base if base.endswith(("/", "#", ":")) else f"{base}/"


def _with_arrays_as_rows(source: DatasetTask, context: PluginContext) -> DatasetTask:
    """Flattening an array of arrays would part the values of each row."""
    if source.type != "json":
        return source
    by_rows = replace(source, parameters={"navigateIntoArrays": "false", **source.parameters})
    paths = open_dataset(by_rows, context).paths(Selection(), sample=10)
    return by_rows if [(each.path, each.has_objects) for each in paths] == [((_ITEMS,), False)] else source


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
    nodes: dict[Path, _Node] = {(): _Node()}
    for each in paths:
        *above, step = each.path
        assert isinstance(step, Forward)
        if len(each.path) > MAX_DEPTH:
            raise InvalidInputError(f"The file is nested more than {MAX_DEPTH} levels deep, which is too deep to lift.")
        parent = nodes[tuple(above)]
        if each.has_objects or step == _ANY:
            values = [_KEY] * (step == _ANY) + [_VALUE] * (not each.has_objects)
            nodes[each.path] = _Node(path=each.path, per_parent=each.per_parent, values=values)
            parent.objects.append(nodes[each.path])
        elif each.has_nested_arrays or step in (_ITEMS, *_GEOJSON_TUPLES):
            parent.values.append(step)
            parent.ordered.append(step)
        elif each.per_parent > _LONG_ARRAY:
            parent.long_arrays.append(_Node(path=each.path, values=[_VALUE]))
        else:
            parent.values.append(step)
    return nodes[()]


def _choose_key(dataset: Dataset, level: Sequence[_Node], key: str) -> None:
    """The key names the outermost records that have it. A lone object that holds them all may have it too."""
    seen: list[str] = []
    is_found = False
    while level:
        for node in level:
            names = {unquote_plus(step.name): step for step in node.values}
            loose = {name.strip().lstrip("@").casefold(): step for name, step in names.items()}
            node.key = names.get(key) or loose.get(key.strip().lstrip("@").casefold())
            seen += names
        named = [(node, _count_keyed(dataset, node, key)) for node in level if node.key]
        if any(node.path or count != 1 for node, count in named):
            return
        is_found |= bool(named)
        level = [each for node in level for each in node.objects]
    if not is_found:
        raise InvalidInputError(f"There is no column or key '{key}' to take the id from." + did_you_mean(key, seen))


def _count_keyed(dataset: Dataset, node: _Node, key: str) -> int:
    """How many records there are, each of which must have a key of its own."""
    assert node.key
    shape = Shape(paths=((node.key,),), with_uris=False)
    parts = []
    for (column,) in (batch.columns for batch in read_nodes(dataset, node.selection, (), shape, None)):
        parts.append(pl.DataFrame({"count": counts(column), "id": as_lists(column).list.first()}))
    if not parts:
        return 0
    ids = pl.concat(parts).with_row_index("record", offset=1)
    place = f" of '{node.selection.type_uri}'" if node.selection.type_uri else ""
    for record, count, _ in ids.filter((pl.col("count") != 1) | (pl.col("id") == "")).iter_rows():
        raise InvalidInputError(
            f"The id: record {record}{place} has {'several values' if count > 1 else 'no value'} in '{key}'."
        )
    for record, _, value in ids.filter(~pl.col("id").is_first_distinct()).iter_rows():
        first = ids.filter(id=value)["record"][0]
        raise InvalidInputError(
            f"The id: records {first} and {record}{place} both have '{value}' in '{key}', and would be one subject."
        )
    return ids.height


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
    for_rdf_xml: bool
    taken: set[str] = field(default_factory=set)
    properties: dict[str, str] = field(default_factory=dict)  # as they are written, by their natural IRIs

    def root(self, node: _Node, parent: _Node | None) -> ObjectRule:
        self.taken = {"root"}
        root_target = MappingTarget(property="", value_type=URI)
        if parent and node in parent.long_arrays:
            value = self._value((_VALUE,), self._property(node.step, parent))
            uri_rule = self._uri(parent, (Backward(".."),))
            return ObjectRule(id="root", target=root_target, uri_rule=uri_rule, property_rules=(value,))
        root = self._object(node, "root", (), root_target)
        if parent is None:
            return root
        target = MappingTarget(property=self._property(node.step, parent), value_type=URI, backward=True)
        link = ObjectRule(
            id=self._id("parent"), source_path=(Backward(".."),), target=target, uri_rule=self._uri(parent)
        )
        return replace(root, property_rules=(*root.property_rules, link))

    def _object(self, node: _Node, rule_id: str, path: Path, target: MappingTarget) -> ObjectRule:
        uri_rule = self._uri(node)
        rules: list[Rule] = [self._value((step,), self._property(step, node)) for step in node.values]
        for step in node.ordered if self.dataset_type == "json" else ():
            if step == _ITEMS:
                rules.append(self._value((Forward("#text"),), _STANDARD_PROPERTIES[_VALUE]))
            else:
                rules.append(self._value((step, Forward("#arrayText")), self._property(step, node) + "/json"))
        for child in () if node.is_split else node.objects:
            link = MappingTarget(property=self._property(child.step, node), value_type=URI)
            rules.append(self._object(child, self._id(child.step.name), (child.step,), link))
        return ObjectRule(id=rule_id, source_path=path, target=target, uri_rule=uri_rule, property_rules=tuple(rules))

    def _uri(self, node: _Node, way_there: Path = ()) -> ValueRule:
        start, step = self.positional_namespace, Forward("#position")
        if node.key:
            kind = "" if self.is_one_table and not node.path else form_encode(node.selection.type_uri) + "/"
            start, step = self.keyed_namespace + kind, node.key
        return ValueRule(id=self._id("uri"), operator=pattern_operator((start, (*way_there, step))))

    def _value(self, path: Path, property_iri: str) -> ValueRule:
        rule_id = self._id(format_path(path))
        operator: Input = PathInput(id=rule_id, path=path)
        if self.dataset_type not in ("csv", "multiCsv", "excel"):  # there, an empty cell is no value anyway
            values = PathInput(id="path", path=path)
            operator = TransformInput(id="notEmpty", function="removeEmptyValues", inputs=(values,))
        return ValueRule(id=rule_id, operator=operator, target=MappingTarget(property=property_iri))

    def _property(self, step: Forward, node: _Node) -> str:
        iri = natural = self._natural_property(step, node)
        if self.for_rdf_xml and natural not in self.properties:
            while not suits_rdf_xml(iri) or iri in self.properties.values():
                iri += "_"
            self.properties[natural] = iri
        return self.properties.get(natural, natural)

    def _natural_property(self, step: Forward, node: _Node) -> str:
        if self.dataset_type in _TREES and step in _STANDARD_PROPERTIES:
            return _STANDARD_PROPERTIES[step]
        name = step.name if ":" in step.name else unquote_plus(step.name)
        if name.startswith(("http://", "https://", "urn:")) and are_iris(pl.Series([name])).item():
            return name
        if step.name.startswith("@") and Forward(name[1:]) not in {*node.values, *(each.step for each in node.objects)}:
            name = name[1:]
        return self.base + (form_encode(name) or "_")

    def _id(self, name: str) -> str:
        self.taken.add(rule_id := unused_identifier(unquote_plus(name), self.taken, "value"))
        return rule_id
