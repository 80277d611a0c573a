"""Coordinates, place names, identifiers, and look-ups at a geocoding service."""

import json
import logging
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest

from sericin.kg.frames.columns import from_lists, to_lists
from sericin.kg.guards.network import NetworkGuard
from sericin.kg.model.errors import ForbiddenError, InvalidInputError, RemoteError
from sericin.kg.operators.transformer import TRANSFORMERS
from sericin.kg.plugins.context import PluginContext
from tests.operators.running import transform

LOOPBACK = PluginContext(network=NetworkGuard(frozenset(["127.0.0.1"])))


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("48.2, -16.4", "48.2,-16.4"),
        ("(48.2,16.4)", "48.2,16.4"),
        ("48,2 16,4", "48.2,16.4"),
        ("48°12′0″N 16°30′W", "48.2,-16.5"),
        ("16.4E, 48.2s", "-48.2,16.4"),
        ("S 0° 30', E 10", "-0.5,10.0"),
        *((value, None) for value in ["48,2", "48.2", "48 N, 16 N", "48°61' N, 16° E", "-48 S, 16 E", "0, 181"]),
    ],
)
def test_coordinates(value, expected):
    assert transform("GeoCoordinateParser", [[value]]) == ([f"GeoCoordinate({expected})"] if expected else ValueError)


@pytest.mark.parametrize(
    ("kind", "names"),
    [
        ("continent", {"south america": "SA", "Atlantis": "Atlantis"}),
        ("country", {"FR": "FRA", "Myanmar (Burma)": "MMR", "Yemen": "YEM", "Cote d'Ivoire": "CIV", "usa": "USA"}),
        ("country", {"Saint Kitts and Nevis": "KNA", "Timor-Leste": "TLS", "CD": "COD", "DDR": "DDR", "GB": "GBR"}),
        ("state", {"ny": "New York", "NEW  MEXICO": "New Mexico"}),
        ("city", {" Den  Haag ": "Den Haag"}),
    ],
)
def test_place_names(kind, names):
    assert transform("GeoLocationParser", [list(names)], {"parseTypeId": kind}) == list(names.values())


def test_an_isin_has_a_form_and_a_check_digit():
    assert transform("IsinParser", [["US0378331005", "AU0000XVGZA3"]]) == ["US0378331005", "AU0000XVGZA3"]
    assert [transform("IsinParser", [[value]]) for value in ("AU0000XVGZA4", "US037833100", "")] == [ValueError] * 3


def test_letter_case_counts_where_it_tells_concepts_apart():
    mapping = {"surfaceFormToRepresentationMapping": "Turkey:land,turkey:bird,Peru:land"}
    assert transform("SkosTypeParser", [["turkey", "Turkey", "PERU"]], mapping) == ["bird", "land", "land"]
    assert transform("SkosTypeParser", [["TURKEY"]], mapping) is ValueError


@pytest.fixture
def service():
    """Knows one place, and answers like Nominatim at /search and like Photon at /api."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            address = urlsplit(self.path)
            query = dict(parse_qsl(address.query))
            server.queries.append(query)
            server.times.append(time.monotonic())
            hits = query["q"] == "Köln & Umland"
            answers = {
                "/search": [{"lat": "50.9375", "lon": "6.96"}] * hits,
                "/api": {"features": [{"geometry": {"coordinates": [6.96, 50.9375]}}] * hits},
                "/other": {"hello": "world"},
            }
            self.send_response(200 if address.path in answers else 429)
            self.end_headers()
            self.wfile.write(json.dumps(answers.get(address.path)).encode())

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.queries, server.times, server.url = [], [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("path", ["/search", "/api"])
@pytest.mark.parametrize(
    ("plugin_id", "expected"),
    [("RetrieveCoordinates", "50.9375 6.96"), ("RetrieveLatitude", "50.9375"), ("RetrieveLongitude", "6.96")],
)
def test_each_place_is_asked_for_once(service, path, plugin_id, expected):
    apply = TRANSFORMERS[plugin_id].build({"url": service.url + path, "pauseTime": "0"}, LOOPBACK)
    assert service.queries == []
    places = from_lists([["Köln & Umland", "Nowhere"], [], [" Köln & Umland"], [""]])
    for _ in range(2):
        assert to_lists(apply([places], 4).values) == [[expected], [], [expected], []]
    assert to_lists(apply([places.clear()], 0).values) == []
    assert [query["q"] for query in service.queries] == ["Köln & Umland", "Nowhere"]


def test_requests_carry_the_parameters_and_keep_their_distance(service):
    parameters = {"url": f"{service.url}/search?lang=de", "additionalParameters": "&countrycodes=de,at"}
    transform("RetrieveLatitude", [["a", "b"]], parameters | {"apiKey": "s3cret", "pauseTime": "0.05"}, LOOPBACK)
    sent = {"q": "a", "format": "json", "limit": "1", "lang": "de", "countrycodes": "de,at", "key": "s3cret"}
    assert service.queries[0] == sent
    assert service.times[1] - service.times[0] >= 0.05


@pytest.mark.parametrize(("path", "cause"), [("/busy", "status 429"), ("/other", "neither Nominatim")])
def test_a_failing_service_fails_the_run_and_shows_no_key(service, path, cause, caplog):
    caplog.set_level(logging.INFO)
    with pytest.raises(RemoteError, match=cause) as raised:
        transform("RetrieveLatitude", [["a"]], {"url": service.url + path, "apiKey": "s3cret"}, LOOPBACK)
    assert "s3cret" not in str(raised.value) + caplog.text


def test_the_service_must_be_named_and_allowed(service):
    with pytest.raises(InvalidInputError, match="'url'"):
        transform("RetrieveLatitude", [["a"]])
    with pytest.raises(ForbiddenError, match="--allow-host"):
        transform("RetrieveLatitude", [["a"]], {"url": f"{service.url}/search"})
    assert service.queries == []
