"""SHACL-SPARQL: constraints, constraint components and targets that are queries. They see the two graphs alone."""

import io
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import polars as pl
from pyoxigraph import DefaultGraph, Literal, NamedNode, QuerySolutions, RdfFormat, Store, parse

from sericin.kg.datasets.rdf.terms import escaped, lexical_forms
from sericin.kg.model.errors import InvalidInputError, located
from sericin.kg.model.names import OWL, SHACL, check_namespace
from sericin.kg.semantics.triples import PREFIXES, write_triples
from sericin.kg.semantics.validation.constraints import Check
from sericin.kg.semantics.validation.graph import TRUE, Graph, sh, shown, text_of
from sericin.kg.semantics.validation.prebinding import BINDINGS, ROW, check_local, prebound, with_path
from sericin.kg.store.scanner import syntax_error
from sericin.kg.store.snapshots import memory_store

_SHAPES = "urn:sericin:validation:shapes"
_PLACEHOLDER = re.compile(r"\{[$?](\w+)\}")


@dataclass(frozen=True, slots=True)
class _Component:
    node: str
    parameters: Mapping[str, str]  # the variable for each predicate
    required: Sequence[str]


class Queries:
    def __init__(self, data: Graph, shapes: Graph) -> None:
        self._data, self._shapes = data, shapes
        declared = shapes.instances(sh("ConstraintComponent"))
        self._components = [self._component(each) for each in declared if not each.startswith(f"<{SHACL}")]

    def targets(self, target: str) -> pl.Series:
        if (query := self._shapes.object(target, sh("select"))) is None:
            raise InvalidInputError("sh:target is understood only with sh:select.")
        text = self._prologue(target) + text_of(query)
        check_local(text)
        found = self._select(text)
        if "this" not in found.columns:
            raise InvalidInputError("the query of a target must select ?this.")
        return found["this"].drop_nulls()

    def findings(self, check: Check) -> Iterator[pl.DataFrame]:
        """Frames of `focus`, `value`, `path`, `component`, `constraint` and `messages`."""
        shapes = self._shapes
        for constraint in shapes.objects(check.shape, sh("sparql")):
            if shapes.object(constraint, sh("deactivated")) != TRUE:
                with located("sh:sparql"):
                    found = self._run(check, constraint, {}, (constraint, check.shape), "It fails a SPARQL constraint.")
                yield found.with_columns(
                    component=pl.lit(sh("SPARQLConstraintComponent")), constraint=pl.lit(constraint)
                )
        for each in self._components:
            given = {name: shapes.objects(check.shape, predicate) for predicate, name in each.parameters.items()}
            given = {name: values for name, values in given.items() if values}
            own = shapes.object(each.node, sh("propertyValidator" if check.path else "nodeValidator"))
            validator = own or shapes.object(each.node, sh("validator"))
            if validator and given and given.keys() >= {*each.required}:
                for values in product(*given.values()):
                    arguments, speakers = dict(zip(given, values, strict=True)), (check.shape, validator, each.node)
                    with located(shown(each.node)):
                        found = self._run(check, validator, arguments, speakers, f"It fails {shown(each.node)}.")
                    yield found.with_columns(component=pl.lit(each.node))

    def _component(self, node: str) -> _Component:
        parameters, required = {}, []
        for parameter in self._shapes.objects(node, sh("parameter")):
            predicate = self._shapes.object(parameter, sh("path")) or ""
            if not (name := re.search(r"(\w+)>$", predicate)):
                raise InvalidInputError(f"A parameter of {shown(node)} needs a sh:path whose IRI ends in a name.")
            parameters[predicate] = name[1]
            if self._shapes.object(parameter, sh("optional")) != TRUE:
                required.append(name[1])
        return _Component(node, parameters, required)

    def _run(
        self, check: Check, owner: str, arguments: Mapping[str, str], speakers: Sequence[str], fallback: str
    ) -> pl.DataFrame:
        """The messages are those of the first of the `speakers` that has any."""
        ask = self._shapes.object(owner, sh("ask"))
        if (query := ask or self._shapes.object(owner, sh("select"))) is None:
            raise InvalidInputError("it has no sh:select.")
        text = with_path(text_of(query), str(check.path)) if check.path else text_of(query)
        constants = {**arguments, "currentShape": check.shape, "shapesGraph": f"<{_SHAPES}>"}
        text = prebound(self._prologue(owner) + text, constants)
        rows = check.pairs.rename({"focus": "this"}) if ask else check.focus.to_frame("this")
        rows = rows.select(pl.format(f"<{BINDINGS}:{{}}>", pl.row_index()).alias(ROW), pl.all())
        self._bind(rows, constants)
        # The store respells literals, so the nodes are taken from the rows.
        found = self._select(text).drop(rows.columns[1:], strict=False).join(rows, ROW, maintain_order="right")
        found = found.with_columns(pl.lit(term).alias(name) for name, term in constants.items())
        if "failure" in found.columns and (found["failure"] == TRUE).any():
            raise InvalidInputError("the query reports a failure.")

        def column(name: str) -> pl.Expr:
            return pl.col(name) if name in found.columns else pl.lit(None, pl.String)

        templates = next(filter(None, (self._shapes.objects(each, sh("message")) for each in speakers)), None)
        messages = pl.concat_list(_filled(each, found) for each in templates or [str(Literal(fallback))])
        return found.select(
            focus="this",
            value=column("value") if check.path else pl.coalesce(column("value"), "this"),
            path=pl.when(column("path").str.starts_with("<")).then(column("path")),
            messages=pl.when(column("message").is_null()).then(messages).otherwise(pl.concat_list(column("message"))),
        )

    def _prologue(self, owner: str) -> str:
        """What `sh:prefixes` leads to, and as a courtesy the other declarations and the standard prefixes."""
        shapes = self._shapes
        ontologies = list(shapes.objects(owner, sh("prefixes")))
        for known in ontologies:
            ontologies.extend(each for each in shapes.objects(known, f"<{OWL}imports>") if each not in ontologies)
        own = [each for ontology in ontologies for each in shapes.objects(ontology, sh("declare"))]
        prefixes = dict(PREFIXES)
        for declaration in (*shapes.edges(sh("declare"))["o"], *own):
            prefix, namespace = (
                text_of(shapes.object(declaration, sh(name)) or '""') for name in ("prefix", "namespace")
            )
            prefixes[prefix] = check_namespace(prefix or "default", namespace)
        return "".join(f"PREFIX {prefix}: <{namespace}> " for prefix, namespace in prefixes.items())

    @cached_property
    def _store(self) -> Store:
        store = memory_store()
        _load(store, self._data.triples)
        _load(store, self._shapes.triples, _SHAPES)
        return store

    def _bind(self, rows: pl.DataFrame, constants: Mapping[str, str]) -> None:
        fixed = pl.DataFrame({ROW: f"<{BINDINGS}>", **constants})
        cells = pl.concat(each.unpivot(index=ROW, variable_name="?name", value_name="?term") for each in (rows, fixed))
        self._store.clear_graph(NamedNode(BINDINGS))
        _load(self._store, cells.select(s=ROW, p=pl.format(f"<{BINDINGS}:{{}}>", "?name"), o="?term"), BINDINGS)

    def _select(self, query: str) -> pl.DataFrame:
        try:
            solutions = self._store.query(query, default_graph=DefaultGraph())
            if not isinstance(solutions, QuerySolutions):
                raise InvalidInputError("the query must be a SELECT.")
            names = [variable.value for variable in solutions.variables]
            rows = [[None if term is None else str(term) for term in solution] for solution in solutions]
        except SyntaxError as error:
            raise syntax_error(error) from None
        except (RuntimeError, ValueError) as error:
            raise InvalidInputError(f"the query cannot be evaluated: {error}") from None
        return pl.DataFrame(rows, schema=dict.fromkeys(names, pl.String), orient="row")


def _load(store: Store, triples: pl.DataFrame, graph: str = "") -> None:
    """By `extend`, which keeps the labels of blank nodes."""
    lines = io.BytesIO()
    write_triples(triples.with_columns(o=pl.col("o") + f" <{graph}>") if graph else triples, lines)
    store.extend(parse(lines.getvalue(), RdfFormat.N_QUADS, lenient=True))


def _filled(template: str, solutions: pl.DataFrame) -> pl.Expr:
    """A literal for each solution, with its values in place of `{$name}`."""
    start, *rest = _PLACEHOLDER.split(template)
    pieces = [pl.lit(start)]
    for name, after in zip(rest[::2], rest[1::2], strict=True):
        values = escaped(lexical_forms(solutions[name])).fill_null("") if name in solutions.columns else f"{{?{name}}}"
        pieces += [pl.lit(values), pl.lit(after)]
    return pl.concat_str(pieces)
