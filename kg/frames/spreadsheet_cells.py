"""The text for the value of a cell."""

from datetime import date, time, timedelta
from decimal import Decimal


def number_text(number: float) -> str:
    """Rounded to the 15 digits that a spreadsheet shows, which hides the noise of binary arithmetic."""
    if number.is_integer() and abs(number) <= 2**53:
        return str(int(number))
    text = f"{number:.15g}"
    return format(Decimal(text), "f") if "e" in text and 1e-30 < abs(number) < 1e30 else text


def cell_text(value: object) -> str | None:
    """None for an empty cell, and for an error such as #N/A."""
    match value:
        case str():
            return value or None
        case float():
            return number_text(value)
        case int():
            return str(value).lower()
        case date() | time():
            text = value.isoformat()
            return text.rstrip("0") if "." in text else text
        case timedelta():
            minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
            return f"{'-' * (value.days < 0)}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
        case _:
            return None
