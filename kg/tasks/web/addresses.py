"""The task `SearchAddresses`."""

import io
import json
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from typing import Annotated, Any
from urllib.parse import parse_qsl, urlencode

import polars as pl
from pyoxigraph import RdfFormat

from sericin.kg.datasets.files import Member
from sericin.kg.datasets.rdf.parsing import read_triples
from sericin.kg.frames.columns import merged
from sericin.kg.frames.entities import Shape
from sericin.kg.guards.fetching import Answer, Fetcher
from sericin.kg.model.errors import InvalidInputError, RemoteError
from sericin.kg.model.tasks import Selection
from sericin.kg.operators.positions import joined
from sericin.kg.operators.text_files import read_text
from sericin.kg.operators.transformers.geocoding import LONGEST_QUERY, service_parameters
from sericin.kg.plugins.context import PluginContext
from sericin.kg.plugins.parameters import FileName, Password
from sericin.kg.tasks.columns import column_path
from sericin.kg.tasks.products import Product
from sericin.kg.tasks.rdf.triples import Triples
from sericin.kg.tasks.task import Run, TaskPlugin, custom_task
from sericin.kg.tasks.web import requests

_GEO = "urn:sericin:geo:"
_WGS84 = "http://www.w3.org/2003/01/geo/wgs84_pos#"
_USUAL_CONTEXT = {
    "@vocab": _GEO,
    "lat": _WGS84 + "lat",
    "lon": _WGS84 + "long",
    "display_name": "http://www.w3.org/2000/01/rdf-schema#label",
    **{name: {"@container": "@list"} for name in ("boundingbox", "coordinates", "extent")},
}
_TIMEOUTS = (60_000, 10_000, 60_000)


@custom_task("SearchAddresses", "Search addresses", "Web")
class SearchAddresses(TaskPlugin):
    """Looks each entity up with a geocoding service, and gives the hits as triples. Each search is sent once.

    An entity points to its hits by `urn:sericin:geo:result`. By default, a hit has `lat` and `long` of the WGS84
    vocabulary, and each other key of the answer in the namespace `urn:sericin:geo:`.
    """

    reads_outside = True

    def __init__(
        self,
        context: PluginContext,
        *,
        search_attributes: Annotated[tuple[str, ...], "The paths whose values, together, make a search."],
        limit: Annotated[int | None, "The most hits for a search."] = None,
        json_ld_context: Annotated[FileName | None, "A JSON-LD context that turns a hit into triples."] = None,
        additional_parameters: Annotated[str, "Added to each request, such as `&countrycodes=de`."] = "",
        url: Annotated[str, "The search address of a service that answers like Nominatim or Photon."] = "",
        api_key: Annotated[Password | None, "The key, if the service needs one."] = None,
        api_key_parameter: Annotated[str, "The name of the query parameter that carries the key."] = "key",
        pause_time: Annotated[float, "The seconds between two requests. Public services ask for at least 1."] = 1.0,
    ) -> None:
        if not 0 <= pause_time <= 3600:
            raise InvalidInputError("The parameter 'pauseTime' must be from 0 to 3600 seconds.")
        self._context = context
        self._shape = Shape(paths=tuple(column_path(name, context) for name in search_attributes))
        self._limit = limit if limit and limit > 0 else None
        self._context_file = json_ld_context
        self._url = url.strip()
        self._parameters = dict(parse_qsl(additional_parameters.lstrip("?&")))
        self._parameters |= {"limit": str(limit)} if self._limit else {}
        self._parameters |= {api_key_parameter: api_key} if api_key else {}
        self._manners = replace(requests.manners(_TIMEOUTS, 2), requests_per_second=pause_time and 1 / pause_time)

    def run(self, run: Run) -> Product:
        if not self._url:
            raise InvalidInputError("Set the parameter 'url' to the search address of a geocoding service.")
        product = run.input("which has the addresses")
        with requests.fetcher(self._context, run, self._manners, self._url, {}) as fetcher:
            search = cache(lambda place: self._hits(fetcher, place, run))
            return Triples(self._context, self._triples(product, search, self._json_ld_context()), run.staging)

    def _json_ld_context(self) -> Any:
        if not self._context_file:
            return _USUAL_CONTEXT
        try:
            document = json.loads(read_text(self._context.files, self._context_file))
        except (ValueError, RecursionError) as error:
            raise InvalidInputError(f"File '{self._context_file}' is not JSON: {error}") from None
        return document.get("@context", document) if isinstance(document, dict) else document

    def _triples(self, product: Product, search: Callable[[str], list[Any]], context: Any) -> Iterator[pl.DataFrame]:
        for batch in product.read(Selection(), self._shape):
            places = joined(merged(batch.columns, batch.height), " ").str.strip_chars()
            nodes = [
                {
                    "@id": uri,
                    f"{_GEO}result": [{**hit, "@id": f"{uri}/hit{at}"} for at, hit in enumerate(search(place), 1)],
                }
                for uri, place in zip(batch.uris, places, strict=True)
                if 0 < len(place) <= LONGEST_QUERY
            ]
            document = json.dumps({"@context": context, "@graph": nodes}).encode()
            member = Member("hits", "The hits", lambda text=document: io.BufferedReader(io.BytesIO(text)))  # type: ignore[misc]
            yield from read_triples(member, RdfFormat.JSON_LD, self._context.warn, rename_blank_nodes=True)

    def _hits(self, fetcher: Fetcher, place: str, run: Run) -> list[Any]:
        query = urlencode(service_parameters(self._url) | self._parameters | {"q": place})
        run.count, run.unit = run.count + 1, "searches"
        run.progress(f"{run.count:,} searches")
        return fetcher.fetch(f"{self._url.partition('?')[0]}?{query}", _read_hits)[: self._limit]


def _read_hits(answer: Answer) -> list[Any]:
    try:
        document = json.loads(answer.content)
        if isinstance(document, list):
            return [dict(hit) for hit in document]
        points = (feature["geometry"]["coordinates"] for feature in document["features"])
        return [
            {**feature, "lat": str(point[1]), "lon": str(point[0])}
            for feature, point in zip(document["features"], points, strict=True)
        ]
    except ValueError, LookupError, TypeError, RecursionError:
        raise RemoteError("it answered with neither Nominatim's JSON nor GeoJSON points.") from None
