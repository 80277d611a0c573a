"""The task `ucumNormalizationTask`."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import zip_longest
from typing import Annotated

import polars as pl

from sericin.kg.frames.columns import Column, constant, flatten, regroup
from sericin.kg.frames.entities import Entities, Property
from sericin.kg.model.errors import InvalidInputError, located
from sericin.kg.model.mapping import MappingTarget, ValueType
from sericin.kg.operators.java_numbers import format_doubles
from sericin.kg.operators.positions import first_values
from sericin.kg.operators.text_files import read_text
from sericin.kg.operators.units import Unit, find_unit, parse_quantities
from sericin.kg.operators.written_numbers import Notation
from sericin.kg.plugins.context import PluginContext
from sericin.kg.plugins.parameters import FileName, Multiline
from sericin.kg.tasks.columns import column_position, lazy
from sericin.kg.tasks.products import Product, flat_schema, property_names
from sericin.kg.tasks.task import Run, TaskPlugin, custom_task

_BASE_SYMBOLS = {"meter": "m", "kilogram": "kg", "second": "s", "ampere": "A", "kelvin": "K", "mole": "mol"}
_BASE_SYMBOLS |= {"candela": "cd", "radian": "rad", "^": "", "·": "."}
_FACTOR = re.compile(r"(?P<number>[0-9]{1,30})|(?P<symbol>[^0-9^-]+)\^?(?P<power>-?[1-9])?")

type _Formula = tuple[Fraction, list[tuple[str, int]]]  # a factor, and powers of units that are built in


class _Units:
    """Those that are built in, and those of a configuration."""

    def __init__(self, configuration: str) -> None:
        self._own: dict[str, _Formula] = {}
        for number, line in enumerate(configuration.splitlines(), 1):
            row = csv.reader([line[:2000]], delimiter=max(",;\t", key=line.count), skipinitialspace=True)
            cells = [cell.strip() for cell in next(row)]
            is_header = "override" in map(str.lower, cells[1:2])
            if any(cells) and not cells[0].startswith("#") and not is_header:
                with located(f"Line {number} of the units"):
                    self._define(cells)

    def find(self, text: str) -> Unit | None:
        formula = (
            self._formula(text.strip()) if self._own.keys() & {text.strip(), *re.findall(r"[^\W\d]+", text)} else None
        )
        return _unit(formula) if formula else find_unit(text)

    def _define(self, cells: list[str]) -> None:
        if len(cells) < 4 or cells[1].lower() not in ("true", "false"):
            raise InvalidInputError("it needs a name, true or false, a symbol and a formula, separated by commas.")
        _, overrides, symbol, text, *more = cells
        formula = self._formula(text)
        if not (formula and _unit(formula)):
            raise InvalidInputError(f"'{text}' is no formula of whole numbers and known units, such as (45.g)/100.")
        for each in filter(None, (symbol, *more)):
            if overrides.lower() == "true" or not self.find(each):
                self._own[each] = formula

    def _formula(self, text: str) -> _Formula | None:
        """In UCUM, a dot multiplies, and a slash divides by the one term that follows it."""
        factor, powers = Fraction(1), list[tuple[str, int]]()
        signs, sign = [1], 1
        for token in re.findall(r"[()./]|[^()./\s]+", text[:200]):
            if token == "(":
                signs.append(sign)
            elif token == ")":
                signs = signs[:-1] or [1]
            elif token in "./":
                sign = signs[-1] * (-1 if token == "/" else 1)
            elif not (term := _FACTOR.fullmatch(token)) or (term["number"] and not int(term["number"])):
                return None
            elif term["number"]:
                factor *= Fraction(term["number"]) ** sign
            else:
                power = sign * int(term["power"] or 1)
                scale, bases = self._own.get(term["symbol"], (Fraction(1), [(term["symbol"], 1)]))
                factor *= scale**power
                powers += [(base, exponent * power) for base, exponent in bases]
        return (factor, powers) if 1e-100 < factor < 1e100 and len(powers) < 30 else None


def _unit(formula: _Formula) -> Unit | None:
    factor, powers = formula
    unit = find_unit(".".join(symbol if power == 1 else f"{symbol}^{power}" for symbol, power in powers) or "1")
    return unit and replace(unit, factor=unit.factor * factor)


@dataclass(frozen=True, slots=True)
class _Quantity:
    name: str
    position: int
    unit_position: int | None
    static_unit: str
    target_symbol: str
    target: Unit | None


@custom_task("ucumNormalizationTask", "Normalize units", "Tables")
class NormalizeUnits(TaskPlugin):
    """Converts the numbers in some columns to SI base units, or to given units.

    A column `weight` gets the new number, `weight_unit` its unit, and `weight_originalUnit` the unit that it had. With
    neither a unit column nor a static unit, a value brings its own, as in `1.5 km`. Lists go by position.
    """

    def __init__(
        self,
        context: PluginContext,
        *,
        value_properties: Annotated[str, "The columns with the numbers, separated by commas."],
        unit_properties: Annotated[str, "For each, the column with its unit."] = "",
        static_units: Annotated[str, "For each, the unit of all its numbers, in place of a column."] = "",
        target_units: Annotated[str, "For each, the unit to convert to."] = "",
        suppress_errors: Annotated[bool, "Leave out a value that cannot be converted, rather than fail."] = False,
        config_file_path: Annotated[FileName | None, "A file to read in place of `configuration`."] = None,
        configuration: Annotated[
            Multiline,
            "More units, one to a line: a name, whether it may replace a known symbol, its symbol, a UCUM formula and "
            "further symbols, as in `Denier, true, den, g/(9.km)`. A line that starts with # is a comment.",
        ] = Multiline(""),
    ) -> None:
        lists = (value_properties, unit_properties, static_units, target_units)
        rows = zip_longest(*([name.strip() for name in each.split(",")] for each in lists), fillvalue="")
        self._settings = [row for row in rows if any(row)]
        if not self._settings or not all(name for name, *_ in self._settings):
            raise InvalidInputError("Each unit needs a column at its position in 'valueProperties'.")
        self._context = context
        self._suppresses = suppress_errors
        self._file = config_file_path
        self._configuration = configuration

    def run(self, run: Run) -> Product:
        product, context = run.input("a table"), self._context
        schema = product.schema
        if not schema.properties:
            return product
        units = _Units(read_text(context.files, self._file) if self._file else self._configuration)
        quantities = []
        for name, unit_column, static_unit, target in self._settings:
            if unknown := next((each for each in (static_unit, target) if each and not units.find(each)), None):
                raise InvalidInputError(f"The unit '{unknown}' is not known.")
            unit_at = column_position(schema, unit_column, context) if unit_column and not static_unit else None
            at = column_position(schema, name, context)
            quantities.append(_Quantity(name, at, unit_at, static_unit, target, units.find(target) if target else None))
        properties = list(schema.properties)
        for each in quantities:
            name = property_names(schema)[each.position]
            properties[each.position] = Property(MappingTarget(property=name, value_type=ValueType("Double")))
            properties += flat_schema([f"{name}_unit", f"{name}_originalUnit"]).properties

        def batches() -> Iterator[Entities]:
            for batch in product.batches():
                columns = list(batch.columns)
                for each in quantities:
                    columns[each.position], *symbols = self._converted(batch, each, units)
                    columns += symbols
                yield replace(batch, columns=columns)

        return lazy(context, run, replace(schema, properties=tuple(properties)), batches)

    def _converted(self, batch: Entities, quantity: _Quantity, units: _Units) -> list[Column]:
        rows, texts = flatten(batch.columns[quantity.position])
        rows, texts = (each.filter(texts.str.strip_chars() != "") for each in (rows, texts))
        if quantity.unit_position is not None:
            texts += " " + first_values(batch.columns[quantity.unit_position]).gather(rows).fill_null("")
        elif quantity.static_unit:
            texts += " " + quantity.static_unit
        found = parse_quantities(texts, Notation.of_locale("en"), quantity.target, units.find)
        is_bad = found["value"].is_null()
        if is_bad.any():
            complaint = (
                f"a number with a known unit{(quantity.target and f' that converts to {quantity.target_symbol}') or ''}"
            )
            if not self._suppresses:
                uri, text = batch.uris[rows.filter(is_bad)[0]], texts.filter(is_bad)[0]
                raise InvalidInputError(
                    f"Entity <{uri}>, '{quantity.name}': {text.strip()[:100]!r} is not {complaint}."
                )
            self._context.warn(f"Task '{self._context.task_id}' drops each '{quantity.name}' that is not {complaint}.")
        rows, found = rows.filter(~is_bad), found.filter(~is_bad)
        target = constant(quantity.target_symbol, len(rows))
        new_units = target if quantity.target else found["dimension"].str.replace_many(_BASE_SYMBOLS)
        results: tuple[pl.Series, ...] = (format_doubles(found["value"]), new_units, found["symbol"].str.strip_chars())
        return [regroup(rows, values, batch.height) for values in results]
