"""SPARQL templates in Silk's three modes, filled with the entities of a task's inputs."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Literal

import polars as pl

from sericin.kg.frames.columns import as_lists, constant, counts, is_single
from sericin.kg.frames.entities import Entities, Shape
from sericin.kg.model.errors import InvalidInputError, LimitExceededError, did_you_mean, located
from sericin.kg.model.names import DEFAULT_PREFIXES
from sericin.kg.model.tasks import Selection
from sericin.kg.plugins.context import PluginContext
from sericin.kg.tasks.columns import column_path
from sericin.kg.tasks.products import Product, Shapeless, find_name, property_names
from sericin.kg.tasks.rdf.escaping import ANY_MARK, MISSING, BadValueError, sealed
from sericin.kg.tasks.task import Input, Run
from sericin.kg.tasks.templates import variable_scopes

if TYPE_CHECKING:
    from sericin.kg.tasks.rdf._languages.marking import MarkingTemplate

TemplatingMode = Annotated[Literal["jinja", "simple", "velocity"], "The language of the template."]

MAX_COMBINATIONS = 1_000_000  # of the values of one batch
_PROLOGUE = re.compile(r"(?i)(?:\s++|#[ #\r\n][^\r\n{$]*+(?=[\r\n])|(?:PREFIX\s+[\w.-]*:|BASE)\s*<[^<>{}$\s]*+>)*+")


def declared_prefixes(text: str, context: PluginContext) -> str:
    """Declares, on one line, the project's prefixes that the text uses and does not declare itself."""
    used = set(re.findall(r"(?<![\w<:/#.-])([\w-]+):", text)) - set(re.findall(r"(?i)PREFIX\s+([\w-]+):", text))
    prefixes = {**DEFAULT_PREFIXES, **context.project.prefixes}
    return "".join(f"PREFIX {name}: <{iri}> " for name, iri in prefixes.items() if name in used)


class SparqlTemplate:
    """The `prologue` is kept apart, so that many updates can share it."""

    def __init__(self, source: str, mode: str, context: PluginContext, default_scope: str = "input.entity") -> None:
        from sericin.kg.tasks.rdf._languages.marking import MarkingTemplate
        from sericin.kg.tasks.rdf._languages.simple import from_simple
        from sericin.kg.tasks.rdf._languages.velocity import from_velocity

        if re.search(ANY_MARK, source):
            raise InvalidInputError("The template has a character from U+FDD0 to U+FDD5, which are not for text.")
        start = _PROLOGUE.match(source)
        assert start is not None
        self.prologue = declared_prefixes(source, context) + start[0]
        body = "\n" * start[0].count("\n") + source[start.end() :]
        jinja = {"simple": from_simple, "velocity": from_velocity}.get(mode, str)(body)
        self._context = context
        self._template: MarkingTemplate = MarkingTemplate(jinja, default_scope.strip(), context)

    @property
    def reads_entities(self) -> bool:
        return bool(self._template.paths)

    def filled(self, run: Run) -> Iterator[pl.Series]:
        """The texts, but for the empty ones. A path with several values gives a text for each."""
        if self.reads_entities and not run.connected:
            raise InvalidInputError(f"The template reads '{self._template.paths[0]}', so the task needs an input.")
        inputs: Sequence[Input | None] = run.connected or [None]
        for each in inputs if self.reads_entities or self._template.reads_input_config else [None]:
            scopes = {
                **variable_scopes(self._context),
                "input.config": each.parameters if each else {},
                "output.config": run.output_parameters,
            }
            if each and self.reads_entities:
                yield from self._for_entities(each.product, scopes)
                continue
            marked = self._template.marked(pl.DataFrame({"": [""]}), scopes)
            yield _present(sealed(marked))

    def _for_entities(self, product: Product, scopes: Mapping[str, Mapping[str, str]]) -> Iterator[pl.Series]:
        template = self._template
        self._check_names(product)
        shape = Shape(paths=tuple(column_path(name, self._context) for name in template.paths))
        left_out = 0
        for batch in product.read(Selection(), shape):
            rows = self._combinations(batch)
            marked = template.marked(rows, scopes)
            is_whole = ~marked.str.contains(MISSING, literal=True)
            uris = rows[""].filter(is_whole)
            left_out += batch.height - rows.filter(is_whole)[" "].n_unique()
            try:
                yield _present(sealed(marked.filter(is_whole)))
            except BadValueError as error:
                raise InvalidInputError(f"Entity <{uris[error.row]}>: {error}") from None
        if left_out:
            self._context.warn(
                f"Task '{self._context.task_id}' leaves out {left_out:,} entities that lack a value for its template."
            )

    def _check_names(self, product: Product) -> None:
        if isinstance(product, Shapeless) or not (names := property_names(product.schema)):
            return
        for name in self._template.required:
            if name.isidentifier() and not find_name(name, names):
                raise InvalidInputError(f"The input has no '{name}'." + did_you_mean(name, names))

    def _combinations(self, batch: Entities) -> pl.DataFrame:
        """A column for each path. The one without a name has the entity's URI, and the one named ' ' its row."""
        template = self._template
        columns = dict(zip(template.paths, batch.columns, strict=True))
        for name, column in columns.items():
            texts = column if is_single(column) else column.list.join("")
            if (has_mark := texts.str.contains(ANY_MARK)).any():
                with located(f"Entity <{batch.uris.filter(has_mark)[0]}>"):
                    raise InvalidInputError(f"'{name}' has a character from U+FDD0 to U+FDD5, which are not for text.")
        spread = [name for name, column in columns.items() if name not in template.lists and not is_single(column)]
        sizes = constant("1", batch.height).cast(pl.Float64)
        for name in spread:
            sizes *= counts(columns[name]).clip(1)
        if sizes.sum() > MAX_COMBINATIONS + batch.height:
            raise LimitExceededError(f"The values of {spread} make more than {MAX_COMBINATIONS:,} combinations.")
        rows = pl.DataFrame({"": batch.uris, **columns}).with_row_index(" ")
        for name in spread:
            rows = rows.explode(pl.selectors.by_index(rows.get_column_index(name)), empty_as_null=True)
        rows = rows.with_columns(as_lists(rows[name]).alias(name) for name in template.lists)
        return rows.filter(*(rows[name].is_not_null() for name in template.required)) if template.required else rows


def _present(texts: pl.Series) -> pl.Series:
    return texts.filter(texts != "")
