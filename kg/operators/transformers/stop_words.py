"""Transformers that remove common words."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import Annotated
from urllib.parse import urlsplit

import polars as pl

from sericin.kg.guards.network import NetworkGuard
from sericin.kg.model.errors import RemoteError, located
from sericin.kg.operators.java_regex import JavaRegex
from sericin.kg.operators.text_files import read_text, text_of
from sericin.kg.operators.transformer import Transformer, each_value, transformer
from sericin.kg.plugins.context import PluginContext
from sericin.kg.plugins.parameters import FileName
from sericin.kg.plugins.registry import Example

_ENGLISH_URL = "https://raw.githubusercontent.com/stopwords-iso/stopwords-en/refs/heads/master/stopwords-en.txt"
_SEPARATOR = r"[\s-]+"
_Separator = Annotated[str, "A regular expression for what separates the words."]


def _english() -> Iterable[str]:
    from stopwordsiso import stopwords

    return stopwords("en")


def _downloaded(network: NetworkGuard, url: str) -> str:
    import httpx2

    network.check_url(url)
    with located(f"The stop word list at {urlsplit(url).hostname}"):
        try:
            with network.http_client() as client, client.stream("GET", url) as response:
                if not response.is_success:
                    raise RemoteError(f"The server answered {response.status_code} {response.reason_phrase}.")
                return text_of(response.iter_bytes())
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            raise RemoteError(f"It could not be fetched: {error}") from error


def _removing(load: Callable[[], Iterable[str]], separator: str, ignore_case: bool = False) -> Transformer:
    split = JavaRegex(separator).split
    word = pl.element().str.to_lowercase() if ignore_case else pl.element()

    @cache
    def unwanted() -> list[str]:
        return ["", *map(str.strip, load())]

    def remove(values: pl.Series) -> pl.Series:
        kept = split(values).list.filter(~word.is_in(unwanted()))
        return kept.list.join(" ").zip_with(values.is_not_null(), values)

    return each_value(remove)


@transformer(
    "removeDefaultStopWords",
    "Remove default stop words",
    "Filter",
    Example([["The weavers of the silk-road"]], ["The weavers silk road"]),
)
def remove_default_stop_words() -> Transformer:
    """Removes the English words of the Stopwords ISO collection, and leaves one space between the others.

    The list is in lower case, so a capitalized word stays.
    """
    return _removing(_english, _SEPARATOR)


@transformer(
    "removeRemoteStopWords",
    "Remove remote stop words",
    "Filter",
    Example([["silk,and,linen"]], ["silk linen"], {"separator": ","}),
)
def remove_remote_stop_words(
    context: PluginContext,
    *,
    stop_word_list_url: Annotated[str, "A UTF-8 text of up to 16 MB, with one word to a line."] = _ENGLISH_URL,
    separator: _Separator = _SEPARATOR,
) -> Transformer:
    """Removes the words of a list on the web, in the case they have there, and leaves one space between the others.

    The default list comes with Sericin, and is not downloaded.
    """
    if stop_word_list_url == _ENGLISH_URL:
        return _removing(_english, separator)
    return _removing(lambda: _downloaded(context.network, stop_word_list_url).splitlines(), separator)


@transformer("removeStopWords", "Remove stop words", "Filter", Example([["The weavers of Lyon"]], ["weavers Lyon"]))
def remove_stop_words(
    context: PluginContext,
    *,
    stop_word_list: Annotated[
        FileName | None, "A UTF-8 file of up to 16 MB, with one word to a line. Empty means the English list."
    ] = None,
    separator: _Separator = _SEPARATOR,
) -> Transformer:
    """Removes the words of a list, whatever their case, and leaves one space between the others."""
    if stop_word_list is None:
        return _removing(_english, separator, ignore_case=True)
    return _removing(lambda: read_text(context.files, stop_word_list).lower().splitlines(), separator, ignore_case=True)
