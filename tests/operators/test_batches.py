"""An entity's result does not depend on its batch, nor on the shape of the columns."""

import random

import pytest

from sericin.kg.frames.columns import LISTS, as_lists, from_lists, is_single, to_lists
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.operators.transformer import TRANSFORMERS
from sericin.kg.plugins.context import PluginContext

AWKWARD = [
    "",
    " ",
    "0",
    "-1",
    "2.5",
    "1e400",
    "NaN",
    "true",
    "Größe 5",
    "a🧵b",
    "a\n",
    "$1\\",
    "x:%zz",
    "2031-05-17",
    "<b>",
]

with_examples = pytest.mark.parametrize(
    "plugin", [each for each in TRANSFORMERS if each.examples], ids=lambda each: each.id
)


def results(apply, columns, height):
    outcome = apply(columns, height)
    assert len(outcome.values) == height
    assert is_single(outcome.values) or (outcome.values.dtype == LISTS and not outcome.values.has_nulls())
    values = to_lists(outcome.values)
    errors = [None] * height if outcome.errors is None else outcome.errors.to_list()
    for row, error in zip(values, errors, strict=True):
        assert None not in row
        assert error is None or (error and not row)
    return list(zip(values, errors, strict=True))


def columns_of(entities, arity):
    return [from_lists([entity[position] for entity in entities]) for position in range(arity)]


def buildable(plugin):
    for parameters, example in {str(example.parameters): example for example in reversed(plugin.examples)}.items():
        try:
            yield parameters, example, plugin.build(example.parameters, PluginContext())
        except InvalidInputError:
            continue


@with_examples
def test_an_entity_gives_the_same_in_any_batch(plugin):
    for parameters, example, apply in buildable(plugin):
        chance = random.Random(plugin.id + parameters)
        arity = len(example.inputs)

        def entity(sizes, example=example, chance=chance):
            pools = [[*values * 10, *AWKWARD] for values in example.inputs]
            return [chance.choices(pool, k=chance.choice(sizes)) for pool in pools]

        singles = [[[] for _ in range(arity)], *(entity([0, 1, 1, 1, 1]) for _ in range(4))]
        entities = [*singles, example.inputs, *(entity([0, 1, 2, 3]) for _ in range(3))]
        alone = [results(apply, columns_of([each], arity), 1)[0] for each in entities]

        assert results(apply, columns_of(entities, arity), len(entities)) == alone, entities
        narrow = columns_of(singles, arity)
        assert results(apply, narrow, len(singles)) == alone[: len(singles)], singles
        mixed = [as_lists(column) if position % 2 == 0 else column for position, column in enumerate(narrow)]
        assert results(apply, mixed, len(singles)) == alone[: len(singles)], singles
        assert results(apply, [column.clear() for column in narrow], 0) == []
        assert results(apply, [column.clear() for column in mixed], 0) == []


@with_examples
def test_any_number_of_inputs_gives_values_or_a_recorded_error(plugin):
    *_, apply = next(buildable(plugin))
    for arity in (0, 1, 2, 5):
        assert len(results(apply, [from_lists([["1"], [], ["2", "x"]])] * arity, 3)) == 3
