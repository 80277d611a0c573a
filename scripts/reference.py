"""Writes docs/reference from the plugins' declarations. Run it after changing one."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

from sericin.kg.datasets.collectors.protocol import PROTOCOLS
from sericin.kg.datasets.dataset import DATASETS
from sericin.kg.operators.aggregator import AGGREGATORS
from sericin.kg.operators.measure import MEASURES
from sericin.kg.operators.transformer import TRANSFORMERS
from sericin.kg.plugins.markdown import documentation, table
from sericin.kg.plugins.registry import Plugin, Registry
from sericin.kg.tasks.task import TASKS

FOLDER = Path(__file__).resolve().parents[1] / "docs" / "reference"

_TRANSFORMERS = """\
A transformer takes a list of values from each of its inputs, and gives one list. Most work on every value of every
input. An error empties the result for that entity, and is recorded; the run goes on.

Regular expressions are Java's: `\\w`, `\\d`, `\\s` and `(?i)` know only ASCII unless `(?U)` is set. A pattern may have
100,000 characters and 50 levels of nesting, and a match that takes more than 5 seconds fails the run.
Lengths and positions count UTF-16 units, so most emoji count as two."""
_MEASURES = """\
A measure gives the distance between the values of a source and those of a target. A comparison's threshold is the
largest distance that still links."""
_AGGREGATORS = "An aggregator combines the scores of its inputs. In the examples, `null` is a missing score."
_PROTOCOLS = """\
A protocol's parameters stand beside those of the [collector](datasets.md#id-collector) itself.
[Harvesting](../harvesting.md) says what all have in common."""
_TASKS = "A custom task is a step of a [workflow](../workflows.md). [Custom tasks](../tasks.md) says how they connect."
_DATASETS = "A dataset is a place that entities are read from, or written to."


def pages() -> dict[str, str]:
    return {
        "transformers.md": _page("Transformers", _TRANSFORMERS, TRANSFORMERS),
        "measures.md": _page("Distance measures", _MEASURES, MEASURES),
        "aggregators.md": _page("Aggregators", _AGGREGATORS, AGGREGATORS),
        "datasets.md": _page("Datasets", _DATASETS, DATASETS),
        "protocols.md": _page("Protocols of collectors", _PROTOCOLS, PROTOCOLS),
        "tasks.md": _page("Custom tasks", _TASKS, TASKS),
    }


def _page(title: str, introduction: str, registry: Registry[Any]) -> str:
    ordered = sorted(registry, key=lambda plugin: plugin.category)
    categories = {name: list(plugins) for name, plugins in groupby(ordered, lambda plugin: plugin.category)}
    # Anchors of its own, since a category and a plugin may share a name.
    index = [
        [name, ", ".join(f"[{each.id}](#id-{each.id.lower()})" for each in plugins)]
        for name, plugins in categories.items()
    ]
    blocks = ["<!-- Written by scripts/reference.py from the declarations. -->", f"# {title}", introduction]
    blocks.append(table(["Category", "Ids"], index))
    for name, plugins in categories.items():
        blocks += [f"## {name}", *(block for plugin in plugins for block in _section(plugin))]
    return "\n\n".join(blocks) + "\n"


def _section(plugin: Plugin[Any]) -> Iterator[str]:
    yield f'### <a id="id-{plugin.id.lower()}"></a>`{plugin.id}`: {plugin.label}'
    yield from documentation(plugin)


if __name__ == "__main__":
    FOLDER.mkdir(parents=True, exist_ok=True)
    for file_name, page in pages().items():
        (FOLDER / file_name).write_text(page, encoding="utf-8")
