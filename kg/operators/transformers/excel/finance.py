"""Interest and cash flows."""

import math
from collections.abc import Callable

import polars as pl

from sericin.kg.operators.transformers.excel.calling import function
from sericin.kg.operators.transformers.excel.one_by_one import computed, delegated

_ANNUITY = "The rate is per period, and money paid out is negative. If `due` is 1, payments start their period."


def _rate_where_zero(balance: Callable[[float], float], guess: float) -> float | None:
    """The root nearest the guess, by bisection. IronCalc's iteration misses even RATE(2, -100, 144).

    `balance` takes the logarithm of one plus the rate, which keeps the search above -100%.
    """
    start = math.log1p(guess) if -1 < guess < 1e9 else 0.0
    at_start = balance(start)
    ends = (start + side * 0.004 * 1.25**step for step in range(40) for side in (1, -1))
    near, far = start, start if at_start == 0 else next((end for end in ends if balance(end) * at_start < 0), None)
    if far is None:
        return None
    while abs(far - near) > 1e-18 and (middle := (near + far) / 2) not in (near, far):
        near, far = (middle, far) if balance(middle) * at_start > 0 else (near, middle)
    return round(float(f"{math.expm1(far):.14g}"), 14)  # what lies beyond is noise


def _annuity_rate(
    periods: float, payment: float, present: float, future: float, due: float, guess: float
) -> float | None:
    def balance(growth: float) -> float:
        # Valued at the start or at the end, whichever keeps the factors below 1.
        shrinking = -abs(growth) * periods
        ends = present + future * math.exp(shrinking) if growth > 0 else present * math.exp(shrinking) + future
        paid = -math.expm1(shrinking) / abs(math.expm1(growth)) if growth else periods
        return ends + payment * paid * (math.exp(growth) if due else 1)

    return _rate_where_zero(balance, guess) if periods > 0 and (payment or (present and future)) else None


def _internal_rate(*arguments: float) -> float | None:
    *flows, guess = arguments

    def balance(growth: float) -> float:
        factor, total = math.exp(-abs(growth)), 0.0
        for flow in reversed(flows) if growth > 0 else flows:
            total = total * factor + flow
        return total

    return _rate_where_zero(balance, guess) if min(flows, default=0) < 0 < max(flows) else None


delegated(
    "FV(rate, periods, payment, present=0, due=0)",
    f"What equal payments and a present value grow to. {_ANNUITY}",
    "0.5; 2; -100 -> 250",
)
delegated(
    "PV(rate, periods, payment, future=0, due=0)",
    f"What equal payments and a future value are worth today. {_ANNUITY}",
    "0.25; 2; -100 -> 144",
)
delegated(
    "PMT(rate, periods, present, future=0, due=0)",
    f"The equal payment that pays off a loan. {_ANNUITY}",
    "0.25; 2; 144 -> -100",
)
delegated(
    "IPMT(rate, period, periods, present, future=0, due=0)",
    f"The interest in the payment of one period. {_ANNUITY}",
    "0.25; 1; 2; 144 -> -36",
)
delegated(
    "PPMT(rate, period, periods, present, future=0, due=0)",
    f"The repaid principal in the payment of one period. {_ANNUITY}",
    "0.25; 1; 2; 144 -> -64",
)
delegated(
    "NPER(rate, payment, present, future=0, due=0)",
    f"How many equal payments pay off a loan. {_ANNUITY}",
    "0.25; -100; 144 -> 2",
)
computed(
    "RATE(periods, payment, present, future=0, due=0, guess=0.1)",
    f"The interest rate of a loan with equal payments, found by iteration from a guess. {_ANNUITY}",
    "2; -100; 144 -> 0.25",
    _annuity_rate,
)
function(
    "NPV(rate, *flows: range)",
    "What cash flows at the ends of successive periods are worth today. Text is skipped.",
    "0.25; 100,100 -> 144",
    lambda rate, flows: pl.when(rate != -1).then((flows / (1 + rate).pow(flows.cum_count())).sum()),
    null="#DIV/0!",
)
computed(
    "IRR(flows: range, guess=0.1)",
    "The rate at which cash flows in successive periods are worth nothing today, found by iteration from a guess.",
    "-144,100,100 -> 0.25",
    _internal_rate,
)
delegated(
    "MIRR(flows: range, finance_rate, reinvestment_rate)",
    "The rate of return of cash flows, with one interest rate for those paid out and one for those received.",
    "-100,100,75; 0.1; 0.5 -> 0.5",
    lambda flows, *rates: (flows.min() < 0) & (flows.max() > 0),
)
