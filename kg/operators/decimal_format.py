"""Java's `DecimalFormat` patterns, written in a locale's own symbols. Babel reads neither those nor Java's quoting."""

import re
from dataclasses import dataclass
from decimal import ROUND_HALF_EVEN, Context, Decimal

import polars as pl

from sericin.kg.model.errors import InvalidInputError
from sericin.kg.operators.distinct import by_distinct
from sericin.kg.operators.java_numbers import parse_doubles
from sericin.kg.operators.locales import find_locale, number_symbols
from sericin.kg.operators.positions import patched
from sericin.kg.operators.written_numbers import Notation

LONGEST_PATTERN = 300
_EXACT = Context(prec=1200, rounding=ROUND_HALF_EVEN)  # room for every digit of a double
_DIGITS = re.compile(r"(?P<whole>[#,]*[0,]*)(?<!,)(?P<point>\.(?P<fraction>0*#*))?(?:E(?P<exponent>0+))?")


@dataclass(frozen=True, slots=True)
class DecimalFormat:
    positive: tuple[str, str]  # the text before and after the digits
    negative: tuple[str, str]
    multiplier: int
    whole: tuple[int, int]  # the least and the most digits; only scientific notation has a most
    fraction: tuple[int, int]
    exponent_digits: int
    group_size: int
    always_point: bool
    symbols: dict[str, str]

    @classmethod
    def of(cls, pattern: str, locale: str) -> DecimalFormat:
        symbols = number_symbols(locale)
        if len(pattern) > LONGEST_PATTERN:
            raise InvalidInputError(f"A number pattern has at most {LONGEST_PATTERN} characters.")
        before, digits, after, *negative = _split(pattern, locale)
        if not (match := _DIGITS.fullmatch(digits)):
            example = f"#{symbols['group']}##0{symbols['decimal']}00"
            raise InvalidInputError(f"'{pattern}' is not a number pattern of the locale '{locale}', such as {example}.")
        whole, fraction = match["whole"], match["fraction"] or ""
        least_whole, least_fraction = whole.count("0"), fraction.count("0")
        if match["point"] and "0" not in whole + fraction:  # Java reads #.## as 0.## and .## as .0#
            least_whole, least_fraction = (1, 0) if whole else (0, 1)
        bare = re.sub(r"'[^']*'", "", before + after)
        positive = _affix(before, locale), _affix(after, locale)
        stated = (_affix(negative[0], locale), _affix(negative[2], locale)) if negative else positive
        return cls(
            positive=positive,
            negative=stated if stated != positive else (symbols["minusSign"] + positive[0], positive[1]),
            multiplier=100 if "%" in bare else 1000 if "‰" in bare else 1,
            whole=(least_whole, len(whole.replace(",", ""))),
            fraction=(least_fraction, len(fraction)),
            exponent_digits=len(match["exponent"] or ""),
            group_size=len(whole.rpartition(",")[2]) if "," in whole else 0,
            always_point=match["point"] == ".",
            symbols=symbols,
        )

    def format(self, values: pl.Series) -> pl.Series:
        """Null for a value that is not a number. A tie goes to the even digit; long integers keep all digits."""
        numbers = parse_doubles(values)
        sizes = numbers.abs() * self.multiplier
        sizes = pl.select(pl.when(sizes.is_finite()).then(sizes)).to_series()
        body = by_distinct(self._scientific, pl.String)(sizes) if self.exponent_digits else self._fixed(sizes, values)
        negative = (numbers < 0) | (1 / numbers < 0)  # the second finds -0.0
        before, after = (
            pl.when(negative).then(pl.lit(minus)).otherwise(pl.lit(plus))
            for minus, plus in zip(self.negative, self.positive, strict=True)
        )
        spelt = pl.concat_str(before, body.fill_null(self.symbols["infinity"]), after)
        chosen = pl.when(numbers.is_nan()).then(pl.lit(self.symbols["nan"])).when(numbers.is_not_null()).then(spelt)
        return pl.select(chosen).to_series()

    def _fixed(self, sizes: pl.Series, values: pl.Series) -> pl.Series:
        places = self.fraction[1]
        scaled = sizes * 10.0**places
        digits = scaled.round().cast(pl.Int64, strict=False).cast(pl.String)
        # Near a tie, the error of scaling could decide the last digit.
        unsure = (scaled >= 1e12) | ((scaled % 1 - 0.5).abs() < 1e-3)
        exactly = by_distinct(lambda size: str(int(_rounded(size, places).scaleb(places, _EXACT))), pl.String)
        digits = patched(digits, unsure, exactly, sizes)
        if self.multiplier == 1 and (sizes >= 2**53).any():
            integers = values.str.extract(r"^[+-]?0*([1-9][0-9]*)$") + "0" * places
            digits = integers.zip_with(integers.is_not_null() & sizes.is_not_null(), digits)
        digits = digits.str.zfill(places + 1)
        whole = (digits.str.head(-places) if places else digits).str.strip_chars_start("0").str.zfill(self.whole[0])
        fraction = digits.str.tail(places)
        if self.fraction[0] < places:
            fraction = fraction.str.strip_chars_end("0").str.pad_end(self.fraction[0], "0")
        point = (
            pl.when((fraction != "") | self.always_point).then(pl.lit(self.symbols["decimal"])).otherwise(pl.lit(""))
        )
        whole_part = pl.when((whole == "") & (fraction == "")).then(pl.lit("0")).otherwise(self._grouped(whole))
        return pl.select(pl.concat_str(whole_part, point, fraction)).to_series()

    def _grouped(self, whole: pl.Series) -> pl.Series:
        size, mark = self.group_size, self.symbols["group"]
        if not size:
            return whole
        longest = whole.str.len_bytes().cast(pl.Int64).to_frame().select(pl.all().max()).item() or 0
        groups = [whole.str.head(-end).str.tail(size) for end in reversed(range(size, longest, size))]
        joined = pl.concat_str(*groups, whole.str.tail(size), separator=mark)
        return pl.select(joined.str.strip_chars_start(mark)).to_series()

    def _scientific(self, size: float) -> str:
        least, most = self.whole
        significant = max(most + self.fraction[1], 1)
        rounded = _rounded(size, significant - 1 - Decimal(repr(size)).adjusted())
        magnitude = rounded.adjusted() if size else 0
        engineering = most > max(least, 1)
        exponent = magnitude // most * most if engineering else magnitude + 1 - least
        width = magnitude + 1 - exponent
        digits = (
            "".join(map(str, rounded.as_tuple().digits)).rstrip("0").ljust(max(least + self.fraction[0], width), "0")
        )
        point = self.symbols["decimal"] if digits[width:] else ""
        sign = self.symbols["minusSign"] if exponent < 0 and size else ""
        power = f"{abs(exponent) if size else 0:0{self.exponent_digits}}"
        return f"{digits[:width]}{point}{digits[width:]}{self.symbols['exponential']}{sign}{power}"


def _rounded(size: float, places: int) -> Decimal:
    """The binary value decides a tie, but digits past those that identify the double are zeros."""
    shortest, step = Decimal(repr(size)), Decimal(1).scaleb(-places)
    padded = shortest.quantize(step, context=_EXACT)
    return padded if padded == shortest else Decimal(size).quantize(step, context=_EXACT)


def _split(pattern: str, locale: str) -> list[str]:
    """Prefix, digits in English symbols and suffix; then the same for negative numbers, if the pattern has them."""
    notation = Notation.of_locale(locale)
    # Where a space separates groups, one outside the digits is text.
    marks = re.escape(notation.decimal + notation.separators.replace(" ", "").replace("'", ""))
    space = "|(?<=[#0]) (?=[#0])" if " " in notation.separators else ""
    affix = rf"((?:'[^']*'|[^#0;'{marks}]|(?<=[^\W\d])[{marks}])*)"  # a mark after a letter is text
    part = rf"{affix}((?:[#0{marks}]{space})+(?:E0+)?){affix}"
    if not (match := re.fullmatch(rf"{part}(?:;(?:{part})?)?", pattern)):
        return ["", "?", ""]
    english = str.maketrans({notation.decimal: "."} | dict.fromkeys(notation.separators, ","))
    before, digits, *rest = (group for group in match.groups() if group is not None)
    return [before, digits.translate(english), *rest]


def _affix(text: str, locale: str) -> str:
    def expand(match: re.Match[str]) -> str:
        if match[0].startswith("'"):
            return match[0][1:-1].replace("''", "'") or "'"
        return number_symbols(locale)["minusSign"] if match[0] == "-" else _currency(locale, as_code=match[0] == "¤¤")

    return re.sub(r"''|'(?:[^']|'')*'|¤¤?|-", expand, text)


def _currency(locale: str, *, as_code: bool) -> str:
    from babel.numbers import get_currency_symbol, get_territory_currencies

    found = find_locale(locale)
    if not (codes := get_territory_currencies(found.territory or "ZZ")):
        return "XXX" if as_code else "¤"
    return codes[0] if as_code else get_currency_symbol(codes[0], found)
