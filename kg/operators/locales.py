"""Java's locale names, resolved to the CLDR data that Babel ships."""

from typing import TYPE_CHECKING

from sericin.kg.model.errors import InvalidInputError

if TYPE_CHECKING:
    from babel import Locale


def find_locale(tag: str) -> Locale:
    """From `de`, `de-CH` or `de_CH`. The empty tag is English, whatever the machine speaks."""
    from babel import Locale, UnknownLocaleError

    name = tag.strip().replace("-", "_") or "en"
    # Java takes any pair of language and country, also those that CLDR has no data for.
    for candidate in (name, name.partition("_")[0]):
        try:
            return Locale.parse(candidate)
        except ValueError, UnknownLocaleError:
            continue
    raise InvalidInputError(f"There is no locale '{tag}'. Give a language tag such as en, de or fr-CA.")


def with_country(locale: Locale) -> Locale:
    """The language's main country, if none is named: it is the country that says how weeks are counted."""
    from babel.core import get_global

    likely = get_global("likely_subtags").get(str(locale))
    return find_locale(likely) if likely and not locale.territory else locale


def number_symbols(tag: str) -> dict[str, str]:
    """By CLDR's names: `decimal`, `group`, `minusSign`, `exponential`, `percentSign`, `perMille`, `infinity`, `nan`."""
    return dict(find_locale(tag).number_symbols["latn"])
