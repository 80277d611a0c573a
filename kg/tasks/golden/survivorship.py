"""Which of a cluster's values survive, property by property."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal, cast, get_args

import polars as pl

from sericin.kg.frames.columns import Column, flatten, is_single, merged, regroup
from sericin.kg.model.errors import InvalidInputError, did_you_mean, located
from sericin.kg.model.names import resolve
from sericin.kg.operators.positions import first_values
from sericin.kg.plugins.context import PluginContext
from sericin.kg.tasks.golden.recency import moments
from sericin.kg.tasks.products import find_name

type Strategy = Literal["mostFrequent", "longest", "shortest", "newest", "oldest", "preferredSource", "all"]

STRATEGIES: tuple[Strategy, ...] = get_args(Strategy.__value__)
_ARGUMENTS = {"newest": "updated", "oldest": "created", "preferredSource": "crm, shop"}  # as examples


@dataclass(frozen=True, slots=True)
class Rule:
    strategy: Strategy
    argument: str = ""

    @classmethod
    def read(cls, text: str) -> Rule:
        name, _, argument = text.strip().partition(" ")
        if (strategy := find_name(name, STRATEGIES)) is None:
            hint = did_you_mean(name, STRATEGIES) or f" Use one of {', '.join(STRATEGIES)}."
            raise InvalidInputError(f"There is no survivorship rule '{name}'.{hint}")
        if strategy in _ARGUMENTS and not argument.strip():
            raise InvalidInputError(f"'{strategy}' needs more, as in '{strategy} {_ARGUMENTS[strategy]}'.")
        if strategy not in _ARGUMENTS and argument.strip():
            raise InvalidInputError(f"Nothing can follow '{strategy}', but '{argument.strip()}' does.")
        return cls(cast("Strategy", strategy), argument.strip())

    def __str__(self) -> str:
        return f"{self.strategy} {self.argument}".strip()


@dataclass(frozen=True, slots=True)
class Records:
    """The rows of all inputs. `rows` has `record`, its URI, and `source`, the id of its input."""

    rows: pl.DataFrame
    columns: Mapping[str, Column]


class Survivorship:
    def __init__(self, context: PluginContext, rules: str, default_rule: str, source_path: str) -> None:
        self._context, self._source_path = context, source_path.strip()
        with located("The parameter 'defaultRule'"):
            self._default = Rule.read(default_rule.strip() or "mostFrequent")
        self._lines: list[tuple[list[str], Rule]] = []
        for number, line in enumerate(rules.splitlines(), 1):
            names, equals, rule = line.rpartition("=")
            with located(f"Line {number} of 'rules'"):
                if names.strip():
                    self._lines.append(([name.strip() for name in names.split("|")], Rule.read(rule)))
                elif equals or rule.strip():
                    raise InvalidInputError(f"A line is like 'title = longest', not '{line.strip()[:80]}'.")

    def contests(self, records: Records, members: pl.DataFrame) -> Iterator[tuple[Sequence[str], Rule, pl.DataFrame]]:
        """Of each property: its names, its rule, and the members' values with `group`, `record` and `source`.

        The values of one record compete as a whole. That record's are `chosen`, and all equal to them `survive`.
        """
        rows = records.rows.with_row_index("row")
        if self._source_path:
            systems = first_values(records.columns[self._name(self._source_path, records)])
            rows = rows.with_columns(source=pl.coalesce(systems.str.strip_chars(), "source"))

        @cache
        def ranks(rule: Rule) -> pl.Series | None:
            return self._ranks(rule, records, rows["source"])

        wanted = rows.join(members.select("record", "group"), "record", maintain_order="left")
        for names, rule in self._properties(records):
            column = merged([records.columns[each].gather(wanted["row"]) for each in names], wanted.height)
            with located(f"The rule for '{names[0]}'"):
                rank = ranks(rule)
            ranked = wanted if rank is None else wanted.with_columns(rank=rank.gather(wanted["row"]))
            yield names, rule, _contest(ranked.drop("row"), column, rule.strategy)

    def _properties(self, records: Records) -> list[tuple[Sequence[str], Rule]]:
        """In the order of the columns. The first of several names stands for all."""
        ruled: dict[str, tuple[Sequence[str], Rule] | None] = {}
        for texts, rule in self._lines if records.rows.height else ():
            names = [self._name(text, records) for text in texts]
            for name in names:
                if name in ruled:
                    raise InvalidInputError(f"The parameter 'rules' names '{name}' twice.")
                ruled[name] = (names, rule) if name == names[0] else None
        return list(filter(None, (ruled.get(name, ([name], self._default)) for name in records.columns)))

    def _name(self, text: str, records: Records) -> str:
        names, prefixes = list(records.columns), self._context.project.prefixes
        is_name = text.startswith("<") or text.partition(":")[0] in prefixes
        if found := find_name(text, names) or (is_name and find_name(resolve(text, prefixes), names)):
            return found
        hint = did_you_mean(text, names) or f" They have {', '.join(map(repr, names[:20]))}."
        raise InvalidInputError(f"The records have no property '{text}'.{hint}")

    def _ranks(self, rule: Rule, records: Records, sources: pl.Series) -> pl.Series | None:
        """Where the rule goes by the record and not by the value. The highest wins."""
        if rule.strategy == "preferredSource":
            order = list(dict.fromkeys(name.strip().casefold() for name in rule.argument.split(",")))
            ranks = sources.str.to_lowercase().replace_strict(order, range(0, -len(order), -1), default=None)
            if ranks.is_null().all() and len(ranks):
                known = ", ".join(map(repr, sources.unique(maintain_order=True).head(10)))
                raise InvalidInputError(
                    f"No record is from '{rule.argument}'. They are from {known}. "
                    "If a column tells each record's source, name it in 'sourcePath'."
                )
            return ranks
        if rule.strategy in ("newest", "oldest"):
            name = self._name(rule.argument, records)
            found = moments(name, first_values(records.columns[name]), self._context.warn)
            return found if rule.strategy == "newest" else -found
        return None


def _contest(rows: pl.DataFrame, column: Column, strategy: Strategy) -> pl.DataFrame:
    places, values = flatten(column)
    filled = values.str.strip_chars() != ""
    places, values = places.filter(filled), values.filter(filled)
    found = rows.select("group", "record", "source")[places].with_columns(value=values)
    if strategy == "all":
        return found.with_columns(chosen=pl.struct("group", "value").is_first_distinct(), survives=True)
    column = regroup(places, values, rows.height)
    texts = column if is_single(column) else column.list.sort().list.join("\0").replace("", None)
    lengths = texts.str.len_chars().cast(pl.Int64)
    merits = {"longest": lengths, "shortest": -lengths}.get(strategy, rows.get_column("rank", default=None))
    rivals = rows.select("group", merit=merits, key=_keys(rows["group"], texts)).with_row_index("place")
    rivals = rivals.filter(texts.is_not_null()).with_columns(frequency=pl.len().over("key"))
    # Of equals, the more frequent wins, and then the earlier record.
    for name in ("frequency",) if merits is None else ("merit", "frequency"):
        rivals = rivals.filter(pl.col(name).eq_missing(pl.max(name).over("group")))
    winners = rivals.group_by("group").agg(pl.min("place"))["place"]
    chosen = pl.repeat(False, rows.height, eager=True).scatter(winners.sort(), True).gather(places)
    keys = _keys(found["group"], values)
    return found.with_columns(chosen=chosen, survives=keys.is_in(keys.filter(chosen).implode()))


def _keys(groups: pl.Series, texts: pl.Series) -> pl.Series:
    """Equal for equal texts in one group. Grouping by one number is several times quicker than by both."""
    return groups.hash(1) ^ texts.hash(2)
