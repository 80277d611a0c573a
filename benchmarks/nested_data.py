"""Orders as nested JSON or XML, and the RML mapping with which a peer turns them into triples.

Each order has five plain values, a nested customer and one to three nested items.
"""

import json
import random
from collections.abc import Iterator
from itertools import starmap
from pathlib import Path
from typing import Any, Literal
from xml.sax.saxutils import escape

BASE = "http://example.org/"

_NAMES = ["Ada", "Björn", "Chidi", "Dana", "Émile", "Farah", "Gus", "Hana", "Ivo", "Jun"]
_SURNAMES = ["Lindqvist", "Okafor", "Müller", "Tanaka", "Rossi", "Novak", "Haddad", "Silva"]
_CITIES = ["Leipzig", "Porto", "Tartu", "São Paulo", "Osaka", "Lagos", "Cork"]
_PRODUCTS = ["Coil", "Gauge", "Encoder", "Nuts & bolts", "Memristor", "Switch", "Resonator"]


def orders(count: int) -> Iterator[dict[str, Any]]:
    chance = random.Random(count)
    for number in range(count):
        yield {
            "id": f"o{number}",
            "placed": f"20{chance.randrange(10, 27)}-{chance.randrange(1, 13):02}-{chance.randrange(1, 29):02}",
            "status": chance.choice(["open", "paid", "shipped"]),
            "total": chance.randrange(1, 100_000),
            "note": f"Deliver to gate {chance.randrange(100)} before noon",
            "customer": {
                "id": f"c{number}",
                "name": f"{chance.choice(_NAMES)} {chance.choice(_SURNAMES)}",
                "city": chance.choice(_CITIES),
            },
            "items": [
                {"id": f"i{number}-{line}", "product": chance.choice(_PRODUCTS), "quantity": chance.randrange(1, 50)}
                for line in range(chance.randrange(1, 4))
            ],
        }


def write_json(path: Path, count: int) -> None:
    """One array under the key `orders`."""
    with path.open("w", encoding="utf-8") as file:
        file.write('{"orders": [\n')
        for number, order in enumerate(orders(count)):
            file.write((",\n" if number else "") + json.dumps(order, ensure_ascii=False))
        file.write("\n]}\n")


def write_xml(path: Path, count: int) -> None:
    """`orders` elements below the root, with the same names as in the JSON file and `id` as an attribute."""
    with path.open("w", encoding="utf-8") as file:
        file.write('<?xml version="1.0" encoding="UTF-8"?>\n<shop>\n')
        file.writelines(f"  {_element('orders', order)}\n" for order in orders(count))
        file.write("</shop>\n")


def _element(name: str, content: Any) -> str:
    match content:
        case list():
            return "".join(_element(name, item) for item in content)
        case {"id": identifier, **children}:
            return f'<{name} id="{identifier}">{"".join(starmap(_element, children.items()))}</{name}>'
        case _:
            return f"<{name}>{escape(str(content))}</{name}>"


def rml_mapping(source: Path, syntax: Literal["json", "xml"]) -> str:
    """Subjects are `BASE` + `order/`, `customer/` or `item/` + the id, and properties `BASE` + the name."""
    if syntax == "json":
        language, order, item, key, customer, item_key = (
            "JSONPath",
            "$.orders[*]",
            ".items[*]",
            "id",
            "customer.",
            "items.id",
        )
    else:
        language, order, item, key, customer, item_key = (
            "XPath",
            "/shop/orders",
            "/items",
            "@id",
            "customer/",
            "items/@id",
        )

    def triples_map(name: str, iterator: str, within: str, values: list[str], **links: str) -> str:
        objects = {value: f'rml:reference "{within}{value}"' for value in values}
        objects |= {link: f'rml:template "{BASE}{link}/{{{reference}}}"' for link, reference in links.items()}
        statements = [
            f'rml:logicalSource [ rml:source "{source}"; rml:referenceFormulation rml:{language}; '
            f'rml:iterator "{iterator}" ]',
            f'rml:subjectMap [ rml:template "{BASE}{name}/{{{within}{key}}}"; rml:class <{BASE}{name.title()}> ]',
            *(
                f"rml:predicateObjectMap [ rml:predicate <{BASE}{predicate}>; rml:objectMap [ {term} ] ]"
                for predicate, term in objects.items()
            ),
        ]
        return f"<{BASE}map/{name}> a rml:TriplesMap;\n  " + ";\n  ".join(statements) + " .\n"

    return "\n".join(
        [
            "@prefix rml: <http://w3id.org/rml/> .\n",
            triples_map(
                "order", order, "", ["placed", "status", "total", "note"], customer=customer + key, item=item_key
            ),
            triples_map("customer", order, customer, ["name", "city"]),
            triples_map("item", order + item, "", ["product", "quantity"]),
        ]
    )
