"""Physical quantities."""

import random
from decimal import Decimal

import pytest

from tests.operators.batches import error_of
from tests.operators.running import transform

NORMALIZE = "PhysicalQuantitiesNormalizer"


@pytest.mark.parametrize(
    ("value", "target", "expected"),
    [
        ("1.1km", "", "1100.0"),
        ("1,000.5\u00a0m", "", "1000.5"),
        ("3 feet", "in", "36.0"),
        ("32 °F", "Cel", "0.0"),
        ("-40 ℃", "°F", "-40.0"),
        ("2 kWh", "MJ", "7.2"),
        ("1 kg/(m·s²)", "Pa", "1.0"),
        ("1 ha", "m2", "10000.0"),
        ("250 µl", "cm³", "0.25"),
        ("1 kOhm", "Ω", "1000.0"),
        ("1 mil", "mm", "0.0254"),
        ("12 mo", "d", "365.25"),
        ("2 kBy", "bit", "16000.0"),
        ("60 '", "deg", "1.0"),
    ],
)
def test_conversion(value, target, expected):
    assert transform(NORMALIZE, [[value]], {"targetUnit": target}) == [expected]


@pytest.mark.parametrize("value", ["1,5 m", "m", "5 parrots", "3 dB", "1 m**9**9**9", "1 °C·°C/", "5 m 20 cm", ""])
def test_what_is_no_quantity_is_refused(value):
    assert f"'{value}'" in error_of(NORMALIZE, [[value]])


def test_an_unknown_target_is_refused_before_any_value():
    assert transform(NORMALIZE, [[]], {"targetUnit": "parrots"}) is ValueError


def test_conversions_by_a_decimal_factor_are_exact():
    chance = random.Random(1)
    metres = {"km": "1000", "mm": "0.001", "in": "0.0254", "mi": "1609.344", "nm": "1e-9"}
    cases = [(Decimal(chance.randint(1, 10**6)) / 100, chance.choice(list(metres))) for _ in range(1000)]
    results = transform(NORMALIZE, [[f"{number} {unit}" for number, unit in cases]])
    assert list(map(Decimal, results)) == [number * Decimal(metres[unit]) for number, unit in cases]


@pytest.mark.parametrize(
    ("value", "parameters", "expected"),
    [
        ("5 mm thick, 2 m long", {"symbol": "m"}, ["0.005"]),
        ("5 mm thick, 2 m long", {"symbol": "m", "index": "2"}, []),
        ("3 miles or 4 dam", {"symbol": "m"}, ["40.0"]),
        ("from -5 V", {"symbol": "V"}, ["-5.0"]),
        ("10-20 kV", {"symbol": "V"}, ["20000.0"]),
        ("1 200,5 g", {"symbol": "g", "numberFormat": "fr"}, ["1200.5"]),
        ("1,5 kg", {"symbol": "g"}, ValueError),
    ],
)
def test_extraction(value, parameters, expected):
    assert transform("extractPhysicalQuantity", [[value]], parameters) == expected
