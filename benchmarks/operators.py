"""The throughput of every transformer and measure on a million values: `python -m benchmarks.operators [ID...]`.

The inputs are each plugin's first example, varied as far as the plugin still takes them. Of several inputs, the
longest has a million values. A measure prepares both sides, and compares them one to one. Times are CPU seconds.
"""

import argparse
import math
import re
import time
from datetime import date
from functools import cache
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
import xlsxwriter

from sericin.kg.frames.columns import LISTS, counts, narrowed
from sericin.kg.guards.files import FileGuard
from sericin.kg.model.project import Project
from sericin.kg.model.tasks import DatasetTask
from sericin.kg.operators.measure import MEASURES
from sericin.kg.operators.transformer import TRANSFORMERS
from sericin.kg.plugins.context import PluginContext
from sericin.kg.plugins.registry import Example

VALUES = 1_000_000
BATCH = 50_000
TRIAL = 500

SYLLABLES = pl.Series([c + v for c in "bcdfghklmnprstvwz" for v in "aeiou"] + ["ü", "é", "sch", "son", "er"])

# For the transformers that declare no example. Those that call a service have no throughput of their own.
STAND_INS = {
    "currentDate": Example([], None),
    "datasetParameter": Example([], None, {"dataset": "input", "key": "file"}),
    "excelMap": Example([["code 1"]], None, {"excelFile": "codes.xlsx", "strict": "false"}),
    "Excel_RAND": Example([], None),
    "fileHash": Example([], None),
    "inputFileAttributes": Example([], None),
    "inputTaskAttributes": Example([], None),
    "readParameter": Example([], None, {"resource": "words.txt", "parameter": "the"}),
}

# Further rows, where the first example takes another path than the most common use or the slowest.
FURTHER = {
    "concat": {"a URI pattern": Example([["https://example.org/-/"], ["42"]], None)},
    "regexReplace": {"with lookaround": Example([["Ada King"]], None, {"regex": "(?<=[a-z]) (?=[A-Z])"})},
    "TemplateTransformer": {
        "with a filter": Example([["Ada"]], None, {"template": "{{input1 | upper}}"}),
        "with a condition": Example([["Ada"]], None, {"template": "{% if input1 %}Dear {{input1}}{% endif %}"}),
    },
    "uriFix": {
        "sound URIs": Example([["https://example.org/person/42"]], None),
        "plain text": Example([["Ada King"]], None),
    },
}

# Otherwise the first two inputs are varied. Further ones are mostly options, and stay.
VARIED_INPUTS = {"regexSelect": (2,)}


def surroundings(folder):
    (folder / "words.txt").write_text("the\nof\nand\n")
    with xlsxwriter.Workbook(folder / "codes.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        for number in range(10_000):
            sheet.write_row(number, 0, [f"code {number}", f"name {number}"])
    task = DatasetTask(id="input", type="text", parameters={"file": "words.txt"})
    project = Project(id="project", tasks={"input": task})
    return PluginContext(project=project, masked_project=project, input_id="input", files=FileGuard(folder))


def names(chance, height):
    syllables = [SYLLABLES.gather(chance.integers(len(SYLLABLES), size=height)) for _ in range(5)]
    return pl.select(pl.format("{}{} {}{}{}", *syllables).str.to_titlecase()).to_series()


def days(layout):
    first, last = ((date(year, 1, 1) - date(1970, 1, 1)).days for year in (1900, 2100))
    return lambda chance, height: pl.Series(chance.integers(first, last, size=height)).cast(pl.Date).dt.strftime(layout)


def numbers(limit, layout="{}"):
    return lambda chance, height: pl.select(
        pl.format(layout, pl.Series(chance.integers(1, limit, size=height)))
    ).to_series()


# What to look for in a value, and what takes its place. Those that give the most distinct values come first.
VARIATIONS = [
    (r"\d{4}-\d\d-\d\d", days("%Y-%m-%d")),
    (r"\d\d\.\d\d\.\d{4}", days("%d.%m.%Y")),
    (r"(?<![\w./])[^\W\d]{3,}(?![\w:/])", names),
    (r"\d+(?=\D*$)", numbers(10**7)),
    (r"\d+", numbers(10**7)),
    (r"(?<=\d)$", numbers(10**7, ".{}")),
    (r"[^\W\d]+$", names),
    ("$", numbers(10**7)),
    (r"\d{5}", lambda chance, height: pl.Series(chance.integers(10_000, 100_000, size=height)).cast(pl.String)),
    (r"\d{4}-\d\d-\d\d", days("2024-%m-%d")),
    (r"\d+", numbers(100)),
    (r"\d+", numbers(10)),
]


@cache
def drawn(draw, seed, position):
    """Made once for all plugins, since that takes longer than most of them do."""
    return draw(np.random.default_rng([seed, position]), BATCH)


def column(values, variation, seed, height):
    """The same seed varies two inputs alike, so that values which are close stay close."""
    parts = []
    for position, value in enumerate(values):
        match = variation and re.search(variation[0], value)
        part = (
            match and value[: match.start()] + drawn(variation[1], seed, position).head(height) + value[match.end() :]
        )
        parts.append(part if match else pl.repeat(value, height, eager=True))
    if not parts:
        return pl.repeat(None, height, dtype=pl.String, eager=True)
    return narrowed(pl.select(pl.concat_list(parts)).to_series().cast(LISTS))


def columns(example, variations, seed, height):
    return [column(values, each, seed, height) for values, each in zip(example.inputs, variations, strict=True)]


def widest_variations(example, successes, positions):
    chosen = [None] * len(example.inputs)
    expected = successes(columns(example, chosen, 0, TRIAL), TRIAL)
    for position, values in enumerate(example.inputs):
        for variation in VARIATIONS if position in positions else ():
            if any(re.search(variation[0], value) for value in values):
                trial = [*chosen[:position], variation, *chosen[position + 1 :]]
                if successes(columns(example, trial, 0, TRIAL), TRIAL) >= 0.95 * expected:
                    chosen = trial
                    break
    return chosen


def cost(run, batches, budget, width=1):
    """CPU seconds for a million values, and how many were run. An entity's longest input has `width` values."""
    seconds, done, height, seeds = 0.0, 0, BATCH // 10, count()
    while done < VALUES and seconds < budget:
        if done:
            affordable = max(BATCH // 10, done * (budget - seconds) / seconds / width)
            height = math.ceil(min(BATCH, (VALUES - done) / width, affordable))
        inputs = batches(next(seeds), height)
        started = time.process_time()
        run(inputs, height)
        seconds += time.process_time() - started
        done += height * width
    return seconds * VALUES / done, done


def report(plugin, remark, example, run, successes, baseline, budget):
    variations = widest_variations(example, successes, VARIED_INPUTS.get(plugin.id, (0, 1)))
    title = f"`{plugin.id}` {remark}".strip()
    sample = pl.DataFrame({str(at): each for at, each in enumerate(columns(example, variations, 0, BATCH))})
    width = max([1, *map(len, example.inputs)])
    seconds, done = cost(run, lambda seed, height: columns(example, variations, seed, height), budget, width)
    distinct = f"{sample.n_unique() / BATCH:.0%}" if example.inputs else "no input"
    scaled = f"scaled from {done:,}" if done < VALUES else ""
    cells = [title, f"{seconds:.3f}", f"{1 / seconds:,.2f}", f"{seconds / baseline:.1f}", distinct, scaled]
    print("|", " | ".join(cells), "|", flush=True)


def report_transformer(plugin, context, baseline, budget):
    example = next((each for each in plugin.examples if each.output is not ValueError), STAND_INS.get(plugin.id))
    if example is None:
        print(f"| `{plugin.id}` | | | | | calls a service |")
        return
    for remark, case in {"": example, **FURTHER.get(plugin.id, {})}.items():
        apply = plugin.build(case.parameters, context)

        def successes(inputs, height, apply=apply):
            return (counts(apply(inputs, height).values) > 0).sum()

        report(plugin, remark, case, apply, successes, baseline, budget)


def report_measure(plugin, context, baseline, budget):
    example = plugin.examples[0]
    compare = plugin.build(example.parameters, context).compare
    limit = example.output if np.isfinite(example.output) else 1.0

    def distances(inputs, height):
        return compare(*inputs, limit).distances(np.arange(height), np.arange(height), limit)

    def successes(inputs, height):
        return (compare(*inputs, 1e12).distances(np.arange(height), np.arange(height), 1e12) <= 1e12).sum()

    report(plugin, "", example, distances, successes, baseline, budget)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ids", nargs="*")
    parser.add_argument("--budget", type=float, default=1.0, help="CPU seconds after which a time is scaled up")
    options = parser.parse_args()

    def people(seed, height):
        return names(np.random.default_rng(seed), height)

    baseline, _ = cost(lambda values, _height: values.str.to_lowercase(), people, np.inf)
    print(f"Polars' own `to_lowercase` takes {baseline:.3f} CPU seconds for a million names.")
    with TemporaryDirectory() as folder:
        context = surroundings(Path(folder))
        for title, registry, measure in (
            ("Transformer", TRANSFORMERS, report_transformer),
            ("Measure", MEASURES, report_measure),
        ):
            print(f"\n| {title} | CPU s | Millions a second | Times `to_lowercase` | Distinct in a batch | Note |")
            print("|---|---:|---:|---:|---:|---|")
            for plugin in registry:
                if not options.ids or plugin.id in options.ids:
                    measure(plugin, context, baseline, options.budget)


if __name__ == "__main__":
    main()
