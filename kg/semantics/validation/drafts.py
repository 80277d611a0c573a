"""Shapes to start from, as Turtle: what a mapping promises, or what all instances in a graph have in common."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from sericin.kg.datasets.rdf.ntriples import check_schema
from sericin.kg.datasets.rdf.plain_literals import PLAIN_LITERAL
from sericin.kg.datasets.rdf.terms import is_iri, literal_suffix
from sericin.kg.model.inputs import PathInput
from sericin.kg.model.mapping import ValueType
from sericin.kg.model.names import RDF_TYPE, XSD
from sericin.kg.model.paths import Path
from sericin.kg.semantics.profiling.model import PathProfile, TypeProfile
from sericin.kg.semantics.triples import PREFIXES
from sericin.kg.semantics.validation.graph import TYPE, Graph, shown
from sericin.kg.transform.plan import EntityPlan
from sericin.kg.transform.rules import RulePlan

type _Statements = Sequence[str]  # predicates with their objects


@dataclass(frozen=True, slots=True)
class _Shape:
    name: str
    targets: _Statements
    properties: Sequence[_Statements]

    def __str__(self) -> str:
        properties = (f"sh:property [\n    {' ;\n    '.join(each)}\n  ]" for each in self.properties)
        return " ;\n  ".join([f"{self.name} a sh:NodeShape", *self.targets, *properties]) + " .\n"


def _turtle(shapes: Sequence[_Shape]) -> str:
    prologue = "".join(f"@prefix {prefix}: <{namespace}> .\n" for prefix, namespace in PREFIXES.items())
    return "\n".join([prologue, *map(str, shapes)])


def shapes_of_mapping(plan: EntityPlan, namespace: str, profile: TypeProfile | None = None) -> str:
    """The `profile` of the source adds what is required, and what has a single value."""
    check_schema(plan.schema)
    paths = {each.path: each for each in profile.paths} if profile else {}
    return _turtle(list(_mapped(plan, namespace, paths, is_root=True)))


def _mapped(plan: EntityPlan, namespace: str, paths: Mapping[Path, PathProfile], *, is_root: bool) -> Iterator[_Shape]:
    """A nested shape has no target, since other rules may give other entities the same class."""
    rules = defaultdict[str, list[RulePlan | EntityPlan]](list)
    for rule in _members(plan):
        if (target := rule.rule.target) and target.property != RDF_TYPE:
            rules[f"[ sh:inversePath <{target.property}> ]" if target.backward else f"<{target.property}>"].append(rule)
    properties = []
    for path, own in rules.items():
        kinds = list(dict.fromkeys(" ; ".join(_kind_of_rule(rule, namespace)) for rule in own))
        either = kinds[0].split(" ; ") if len(kinds) == 1 else [f"sh:or ( [ {' ] [ '.join(kinds)} ] )"]
        properties.append(
            [f"sh:path {path}", *either, *(_counts_of_rule(own[0], plan, paths) if len(own) == 1 else ())]
        )
    targets = [f"sh:targetClass <{each}>" for each in plan.types[:1]]
    targets = targets or [f"sh:targetSubjectsOf {path}" for path in rules if path.startswith("<")][:1]
    yield _Shape(f"<{namespace}{plan.rule.id}>", targets if is_root else (), properties)
    for rule in _members(plan):
        if isinstance(rule, EntityPlan) and rule.properties:
            yield from _mapped(rule, namespace, {}, is_root=False)


def _members(plan: EntityPlan) -> Iterator[RulePlan | EntityPlan]:
    """With those of the object rules that write into their parent."""
    for rule in plan.members:
        if isinstance(rule, EntityPlan) and not rule.rule.target.property:
            yield from _members(rule)
        else:
            yield rule


def _kind_of_rule(rule: RulePlan | EntityPlan, namespace: str) -> list[str]:
    if isinstance(rule, EntityPlan):
        classes = [f"sh:class <{each}>" for each in rule.types[:1]]
        node = [f"sh:node <{namespace}{rule.rule.id}>"] if rule.properties else []
        return ["sh:nodeKind sh:BlankNodeOrIRI", *classes, *node]
    assert rule.rule.target is not None
    return [_kind_of_type(rule.rule.target.value_type)]


def _kind_of_type(value_type: ValueType) -> str:
    match value_type.kind:
        case "Uri":
            return "sh:nodeKind sh:IRI"
        case "BlankNode":
            return "sh:nodeKind sh:BlankNode"
        case "AnyDate" | "AnyDateTime":
            return "sh:nodeKind sh:Literal"
        case "Custom" if value_type.datatype == PLAIN_LITERAL:
            return "sh:nodeKind sh:Literal"
        case "Language":
            return f'sh:languageIn ( "{value_type.language}" )'
        case _:
            return "sh:datatype " + shown(literal_suffix(value_type).removeprefix("^^") or f"<{XSD}string>")


def _counts_of_rule(rule: RulePlan | EntityPlan, plan: EntityPlan, paths: Mapping[Path, PathProfile]) -> list[str]:
    """Only a rule that copies a column is known to have as many values as the column."""
    copies = isinstance(rule, RulePlan) and isinstance(rule.rule.operator, PathInput)
    column = paths.get(rule.paths[0]) if copies and isinstance(rule, RulePlan) else None
    row_is_entity = plan.uri is None or any(path in paths and paths[path].is_unique for path in plan.uri.paths)
    is_single = (rule.rule.target and rule.rule.target.single) or (
        column and column.most_per_entity == 1 and row_is_entity
    )
    return _counts(bool(column and column.count and not column.gaps), bool(is_single))


def _counts(is_required: bool, is_single: bool) -> list[str]:
    return ["sh:minCount 1"] * is_required + ["sh:maxCount 1"] * is_single


def shapes_of_graph(graph: Graph, namespace: str, only_class: str = "") -> str:
    """A shape for each class. The graph conforms to them, unless it has ill-formed literals."""
    classes = graph.edges(TYPE).filter(is_iri(pl.col("o")))["o"].unique().sort()
    shapes = []
    for number, of_class in enumerate([f"<{only_class}>"] if only_class else classes, 1):
        instances = graph.instances(of_class)
        own = graph.triples.filter(pl.col("s").is_in(instances.implode()), pl.col("p") != TYPE).unique()
        properties = [
            [
                f"sh:path {predicate}",
                *_kind_of_values(edges["o"], graph),
                *_counts(edges["s"].n_unique() == len(instances), edges["s"].n_unique() == edges.height),
            ]
            for (predicate,), edges in sorted(own.partition_by("p", as_dict=True).items())
        ]
        shapes.append(_Shape(f"<{namespace}class{number}>", [f"sh:targetClass {of_class}"], properties))
    return _turtle(shapes)


def _kind_of_values(values: pl.Series, graph: Graph) -> list[str]:
    values = values.unique()
    starts = set(values.str.head(1))
    if starts == {'"'}:
        suffixes = values.str.extract(r'"(@|\^\^<[^"]*>|)[^"]*$').unique()
        datatypes = {"": "xsd:string", "@": "rdf:langString"}
        datatype = datatypes.get(suffixes[0]) or shown(suffixes[0].removeprefix("^^"))
        return [f"sh:datatype {datatype}" if len(suffixes) == 1 else "sh:nodeKind sh:Literal"]
    if '"' in starts:
        return []
    counted = graph.edges(TYPE).filter(pl.col("s").is_in(values.implode()), is_iri(pl.col("o"))).group_by("o").len()
    shared = counted.filter(len=len(values))["o"].sort().head(1)
    return [
        f"sh:nodeKind sh:{'IRI' if starts == {'<'} else 'BlankNodeOrIRI'}",
        *(f"sh:class {each}" for each in shared),
    ]
