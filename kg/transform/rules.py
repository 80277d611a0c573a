"""A compiled value rule: an operator tree, and the check of its values against the target."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import polars as pl

from sericin.kg.frames.columns import Column, constant, emptied, flatten, is_single
from sericin.kg.frames.iris import are_iris
from sericin.kg.model.errors import InvalidInputError, located
from sericin.kg.model.inputs import input_paths
from sericin.kg.model.mapping import URI, ValueRule, ValueType
from sericin.kg.model.paths import Path
from sericin.kg.model.shorthands import rule_pattern
from sericin.kg.plugins.context import PluginContext
from sericin.kg.transform.inputs import CompiledInput, Evaluated, compile_input
from sericin.kg.transform.value_types import VALIDATORS

_QUOTED_CHARACTERS = 200


@dataclass(frozen=True, slots=True)
class RulePlan:
    rule: ValueRule
    operator: CompiledInput

    @property
    def paths(self) -> tuple[Path, ...]:
        return input_paths(self.rule.operator)

    def evaluate(self, columns: Mapping[Path, Column], height: int) -> Evaluated:
        """Values are validated, never converted. One invalid value empties the rule's result for its entity."""
        evaluated = self.operator.evaluate(columns, height)
        invalid = _invalid_values(evaluated.values, self.rule.target.value_type if self.rule.target else URI)
        if invalid is None:
            return evaluated
        errors = invalid if evaluated.errors is None else evaluated.errors.fill_null(invalid)
        return replace(evaluated, values=emptied(evaluated.values, invalid.is_not_null()), errors=errors)


def compile_rule(rule: ValueRule, context: PluginContext) -> RulePlan:
    with located(f"Rule '{rule.id}'"):
        _check_pattern(rule)
        return RulePlan(rule, compile_input(rule.operator, context))


def _check_pattern(rule: ValueRule) -> None:
    """A pattern whose fixed parts spoil every URI would drop every entity."""
    pattern = rule_pattern(rule)
    if not pattern:
        return
    sample = "".join(
        part if isinstance(part, str) else "00" if position else "urn:x" for position, part in enumerate(pattern)
    )
    # A value could also supply the scheme.
    if not are_iris(pl.Series([sample, sample.replace("00", "x")])).any():
        raise InvalidInputError(
            f"the URI pattern gives text like '{sample}', which is no absolute IRI. "
            "Start it with a scheme such as https://, and leave out spaces."
        )


def _invalid_values(column: Column, value_type: ValueType) -> pl.Series | None:
    """For each entity a message about its first invalid value, or nothing if all values are valid."""
    are_valid = VALIDATORS.get(value_type.kind)
    if are_valid is None:
        return None
    valid = are_valid(column if is_single(column) else column.explode())
    if valid.all():
        return None
    rows, values = flatten(column)
    invalid = pl.DataFrame({"row": rows, "value": values}).filter(~are_valid(values)).unique("row", keep="first")
    messages = "Value '" + invalid["value"].str.head(_QUOTED_CHARACTERS) + f"' is not a valid {value_type.kind}"
    return constant(None, len(column)).scatter(invalid["row"], messages)
