"""The transformer that turns a name into the IRI of what it names."""

import threading
from functools import cache
from typing import TYPE_CHECKING, Annotated, Literal

from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.plugin_uses import plugin_uses
from sericin.kg.model.tasks import Task
from sericin.kg.operators.transformer import Transformer, each_distinct, transformer
from sericin.kg.plugins.context import PluginContext
from sericin.kg.plugins.parameters import FileName, Iri

if TYPE_CHECKING:
    from sericin.kg.semantics.reconciliation.sources import Sources


@transformer("reconcile", "Reconcile", "Value")
def reconcile(
    context: PluginContext,
    *,
    vocabulary: Annotated[Iri | None, "The IRI of an installed vocabulary."] = None,
    file: Annotated[FileName | None, "An RDF file of the project, in place of an installed vocabulary."] = None,
    type_: Annotated[Iri | None, "Only entities of this class, or concepts of this scheme."] = None,
    typos: Annotated[bool, "Also take the one term whose label is a slip or two away."] = False,
    unmatched: Annotated[Literal["error", "drop", "keep"], "What becomes of a value that names nothing."] = "error",
) -> Transformer:
    """Turns each value into the IRI of the concept, term or entity that has it as a label or notation.

    Labels count in any language, whatever their case, accents and punctuation. A preferred label goes before an
    alternative one. A value that fits several terms equally well is an error.
    """
    if not (vocabulary or file or type_):
        raise InvalidInputError("Say where to look, with 'vocabulary', 'file' or 'type'.")
    from sericin.kg.semantics.reconciliation._lookup import look_up, open_sources

    opening = threading.Lock()

    @cache
    def opened() -> Sources:
        return open_sources(context, vocabulary or "", file or "", type_ or "")

    def iri_for(value: str) -> str | None:
        with opening:
            sources = opened()
        if not value.strip():
            return None
        iri = look_up(sources, value, typos)
        if iri is None and unmatched == "error":
            raise ValueError(f"Nothing is named '{value}'.")
        return iri or (value if unmatched == "keep" else None)

    return each_distinct(iri_for)


def reconciles(task: Task | None) -> bool:
    """Such a task needs a snapshot of the store, even if none of its datasets is a graph."""
    return task is not None and any(use.plugin_id == "reconcile" for use in plugin_uses(task))
