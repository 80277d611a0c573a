"""Transformers that ask a geocoding service where a place is."""

import json
import logging
import threading
import time
from typing import TYPE_CHECKING, Annotated, Any
from urllib.parse import parse_qsl, urlsplit

import polars as pl

from sericin.kg.model.errors import InvalidInputError, RemoteError
from sericin.kg.operators.java_numbers import format_doubles
from sericin.kg.operators.transformer import Transformer, each_value, transformer
from sericin.kg.plugins.context import PluginContext
from sericin.kg.plugins.parameters import Password

if TYPE_CHECKING:
    import httpx2

LARGEST_ANSWER = 10_000_000  # bytes
LONGEST_QUERY = 1000  # characters; no address is longer, and services refuse long URLs

type _Position = tuple[float, float]


class _Service:
    """Asks once for each place, and for one place at a time, also when batches run side by side."""

    def __init__(self, context: PluginContext, url: str, parameters: dict[str, str], pause: float) -> None:
        self._context = context
        self._url = url
        self._parameters = parameters
        self._pause = pause
        self._known: dict[str, _Position | None] = {}
        self._next_request = 0.0
        self._lock = threading.Lock()

    def locate(self, places: list[str]) -> list[_Position | None]:
        with self._lock:
            if unknown := [place for place in places if place not in self._known]:
                if not self._url:
                    raise InvalidInputError("Set the parameter 'url' to the search address of a geocoding service.")
                self._context.network.check_url(self._url)
                logging.getLogger("httpx2").setLevel(logging.WARNING)  # it logs each URL, and so the key
                with self._context.network.http_client() as client:
                    for place in unknown:
                        self._known[place] = self._ask(client, place) if 0 < len(place) <= LONGEST_QUERY else None
            return [self._known[place] for place in places]

    def _ask(self, client: httpx2.Client, place: str) -> _Position | None:
        import httpx2

        service = f"The geocoding service at {urlsplit(self._url).hostname}"
        query = {"limit": "1"} | service_parameters(self._url) | self._parameters | {"q": place}
        time.sleep(max(0.0, self._next_request - time.monotonic()))
        body = bytearray()
        try:
            with client.stream("GET", self._url, params=query, headers={"User-Agent": "Sericin"}) as response:
                if not response.is_success:
                    raise RemoteError(f"{service} answered '{place}' with status {response.status_code}.")
                for chunk in response.iter_bytes():
                    body += chunk
                    if len(body) > LARGEST_ANSWER:
                        raise RemoteError(f"{service} sent more than {LARGEST_ANSWER:,} bytes for one place.")
            return _best_hit(json.loads(body))
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:  # its text may hold the key
            raise RemoteError(f"{service} could not be reached ({type(error).__name__}).") from None
        except ValueError, LookupError, TypeError, RecursionError:
            raise RemoteError(f"{service} answered with neither Nominatim's JSON nor GeoJSON points.") from None
        finally:
            self._next_request = time.monotonic() + self._pause


def service_parameters(url: str) -> dict[str, str]:
    """Photon refuses the parameter `format`, without which Nominatim may answer with a web page."""
    address = urlsplit(url)
    return ({} if address.path.rstrip("/").endswith("/api") else {"format": "json"}) | dict(parse_qsl(address.query))


def _best_hit(answer: Any) -> _Position | None:
    if isinstance(answer, list):
        return (float(answer[0]["lat"]), float(answer[0]["lon"])) if answer else None
    if not answer["features"]:
        return None
    longitude, latitude, *_ = answer["features"][0]["geometry"]["coordinates"]
    return float(latitude), float(longitude)


def _declare(plugin_id: str, label: str, result: str, axes: tuple[int, ...]) -> None:
    def build(
        context: PluginContext,
        *,
        additional_parameters: Annotated[str, "Added to each request, such as `&countrycodes=de`."] = "",
        url: Annotated[str, "The search address of a service that answers like Nominatim or Photon."] = "",
        api_key: Annotated[Password | None, "The key, if the service needs one."] = None,
        api_key_parameter: Annotated[str, "The name of the query parameter that carries the key."] = "key",
        pause_time: Annotated[float, "The seconds between two requests. Public services ask for at least 1."] = 1.0,
    ) -> Transformer:
        if not 0 <= pause_time <= 3600:
            raise InvalidInputError("The parameter 'pauseTime' must be from 0 to 3600 seconds.")
        parameters = dict(parse_qsl(additional_parameters.lstrip("?&")))
        service = _Service(
            context, url.strip(), parameters | ({api_key_parameter: api_key} if api_key else {}), pause_time
        )

        def look_up(values: pl.Series) -> pl.Series:
            places = values.str.strip_chars()
            distinct = places.drop_nulls().unique(maintain_order=True)
            hits = service.locate(distinct.to_list())
            numbers = (
                format_doubles(pl.Series([hit and hit[axis] for hit in hits], dtype=pl.Float64)) for axis in axes
            )
            written = pl.select(pl.concat_str(numbers, separator=" ")).to_series()
            return places.replace_strict(distinct, written, default=None, return_dtype=pl.String)

        return each_value(look_up)

    build.__doc__ = f"""Looks each value up as an address or place name, and gives {result} of the best hit.

    Each distinct value is sent to the service once. A place that is not found, or is longer than {LONGEST_QUERY:,}
    characters, gives nothing. If the service fails, so does the run.
    """
    transformer(plugin_id, label, "Geo")(build)


_declare("RetrieveCoordinates", "Retrieve coordinates", "the latitude, a space and the longitude", (0, 1))
_declare("RetrieveLatitude", "Retrieve latitude", "the latitude", (0,))
_declare("RetrieveLongitude", "Retrieve longitude", "the longitude", (1,))
