"""Describes one path from the counts of its values."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date, timedelta
from decimal import Decimal

import polars as pl

from sericin.kg.datasets.dataset import SourcePath
from sericin.kg.semantics.profiling.detection import PLACEHOLDER, Detection, detect
from sericin.kg.semantics.profiling.model import DATES, NUMBERS, Bin, Frequency, PathProfile, path_name
from sericin.kg.semantics.profiling.tallies import ValueTally
from sericin.kg.transform.value_types import VALIDATORS

BINS = 10
TOP_VALUES = 10
SAMPLES = 20
SHOWN_LENGTH = 200

_CURRENCY = r"(\p{Sc}|[\p{L}]{2,}\.?)"
_ITEM = re.compile(r"[\w.@:/#+-]+")


def describe(source_path: SourcePath, tally: ValueTally, entities: int) -> PathProfile:
    counts = tally.counts()
    profile = PathProfile(
        path=source_path.path,
        has_objects=source_path.has_objects,
        count=int(counts["count"].sum()),
        distinct=counts.height,
        gaps=entities - tally.filled_entities,
        most_per_entity=tally.most_per_entity,
    )
    if not counts.height:
        return profile
    sample = tally.sample or counts["value"].sort().head(SAMPLES).to_list()
    seen = list(Counter(sample).items())
    found = detect(path_name(profile.path), counts["value"], counts["count"], sample)
    lengths = _totals(counts, pl.col("value").str.len_chars()).cast({"value": pl.Float64})
    shortest, longest, mean_length = _summary(lengths)
    profile = replace(
        profile,
        reading=found.reading,
        shortest=int(shortest),
        longest=int(longest),
        mean_length=mean_length,
        histogram=_histogram(lengths, _plain, whole=True),
        top_values=most_frequent(counts),
        samples=tuple(Frequency(value[:SHOWN_LENGTH], n) for value, n in seen[:: -(-len(seen) // SAMPLES)]),
    )
    if found.parsed is not None:
        return _with_parsed(profile, counts, found.parsed)
    least, most = _ends(counts["value"])
    return _with_alternatives(replace(profile, minimum=least, maximum=most, separator=_separator(sample)), found)


def most_frequent(counts: pl.DataFrame, limit: int = TOP_VALUES) -> tuple[Frequency, ...]:
    """Values of one count are in alphabetical order."""
    if counts.height > limit and counts["count"].max() == 1:
        return tuple(Frequency(value[:SHOWN_LENGTH], 1) for value in counts["value"].bottom_k(limit).sort())
    top = counts.lazy().top_k(limit, by=["count", "value"], reverse=[False, True]).collect(engine="streaming")
    top = top.sort("count", "value", descending=[True, False]).select("value", "count")
    return tuple(Frequency(value[:SHOWN_LENGTH], count) for value, count in top.iter_rows())


def _with_alternatives(profile: PathProfile, found: Detection) -> PathProfile:
    if not found.alternatives:
        return profile
    what = "numbers" if found.alternatives[0].kind in NUMBERS else "dates"
    ways = " or ".join(f"'{each.label}'" for each in found.alternatives)
    warning = f"The {what} are ambiguous: they can be read as {ways}. They stay text until you choose a parser."
    return replace(profile, alternatives=found.alternatives, warnings=(warning,))


def _with_parsed(profile: PathProfile, counts: pl.DataFrame, parsed: pl.Series) -> PathProfile:
    kind, warnings = profile.reading.kind, []
    refused = counts.filter(parsed.is_null())
    fitting = counts.with_columns(parsed=parsed).drop_nulls()
    profile = replace(
        profile,
        is_xsd_spelled=fitting["parsed"].equals(fitting["value"]) or bool(VALIDATORS[kind](fitting["value"]).all()),
        misfit_count=int(refused["count"].sum()),
        placeholder_count=int(refused.filter(pl.col("value").str.contains(PLACEHOLDER))["count"].sum()),
        misfits=most_frequent(refused),
    )
    if profile.misfits:
        warnings.append(
            f"{profile.misfit_count:,} of {profile.count:,} values do not fit the type, "
            f"such as '{profile.misfits[0].value}'."
        )
    if "two-digit year" in profile.reading.label:
        warnings.append("The years have two digits. They are read as at most 80 years ago and less than 20 ahead.")
    if kind in NUMBERS:
        if not profile.is_xsd_spelled:
            currencies = sorted(fitting["value"].str.extract(_CURRENCY).drop_nulls().unique())
            profile = replace(profile, currency=", ".join(currencies))
            if currencies[1:]:
                warnings.append(f"The amounts are in several currencies ({profile.currency}), which parsing drops.")
        return replace(_with_numbers(profile, fitting), warnings=tuple(warnings))
    least, most = _ends(fitting["parsed"])
    if kind in DATES:
        day = pl.col("parsed").str.head(10).str.to_date("%Y-%m-%d", strict=False)
        days = fitting.select("count", value=day.cast(pl.Int32).cast(pl.Float64)).drop_nulls()
        profile = replace(profile, histogram=_histogram(days, _day, whole=True))
    return replace(profile, minimum=least, maximum=most, warnings=tuple(warnings))


def _with_numbers(profile: PathProfile, fitting: pl.DataFrame) -> PathProfile:
    numbers = fitting.select("parsed", "count", value=pl.col("parsed").cast(pl.Float64))
    numbers = numbers.filter(pl.col("value").abs() < 1e290)  # so that sums stay finite
    if not numbers.height:
        return profile
    least, most, mean = _summary(numbers)
    # Long numbers that differ can be the same double.
    ends = numbers.filter(pl.col("value").is_in([least, most]))["parsed"]
    return replace(
        profile,
        minimum=min(ends, key=Decimal),
        maximum=max(ends, key=Decimal),
        mean=mean,
        histogram=_histogram(numbers, _plain, whole=profile.reading.kind == "Integer"),
    )


def _totals(counts: pl.DataFrame, key: pl.Expr) -> pl.DataFrame:
    return counts.lazy().group_by(value=key).agg(pl.sum("count")).collect(engine="streaming")


def _ends(texts: pl.Series) -> tuple[str, str]:
    return str(texts.min())[:SHOWN_LENGTH], str(texts.max())[:SHOWN_LENGTH]


def _summary(numbers: pl.DataFrame) -> tuple[float, float, float]:
    value, count = pl.col("value"), pl.col("count")
    least, most, mean = numbers.select(a=value.min(), b=value.max(), c=(value * count).sum() / count.sum()).row(0)
    return least, most, mean


def _histogram(numbers: pl.DataFrame, spell: Callable[[float], str], *, whole: bool) -> tuple[Bin, ...]:
    if not numbers.height:
        return ()
    least, most, _ = _summary(numbers)
    width = -(-(most - least + 1) // BINS) if whole else (most - least) / BINS or 1
    last = min(int((most - least) // width), BINS - 1) if whole or most == least else BINS - 1
    position = ((pl.col("value") - least) / width).floor().clip(0, last).cast(pl.Int32)
    filled = dict(_totals(numbers, position).iter_rows())
    edges = [*(spell(least + at * width) for at in range(last + 1)), spell(most)]
    return tuple(Bin(edges[at], edges[at + 1], filled.get(at, 0)) for at in range(last + 1))


def _plain(number: float) -> str:
    return f"{number:.15g}"


def _day(number: float) -> str:
    return str(date(1970, 1, 1) + timedelta(days=max(number, -719_162)))


def _separator(sample: Sequence[str]) -> str:
    """Only lists of single words count: 'Smith, John' and 'Main Street 1, Leeds' are one value each."""
    for mark in "|;,":
        lists = [[item.strip() for item in value.split(mark)] for value in sample]
        items = [item for each in lists for item in each]
        lengths = set(map(len, lists))
        is_wordy = sum(not _ITEM.fullmatch(item) for item in items) > (0.1 if mark == "," else 1) * len(items)
        is_list = sum(len(each) > 1 for each in lists) >= 0.2 * len(lists) and max(lengths) > 1
        if is_list and not is_wordy and (mark == "|" or max(lengths) > 2) and sum(map(len, items)) < 40 * len(items):
            return mark
    return ""
