"""Maps JSON objects one at a time, by rules in Silk's JSON. It shares no code with the engine."""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import product
from urllib.parse import quote_plus

TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"
VALID = {"StringValueType": r".*", "IntValueType": r"[+-]?[0-9]+", "UriValueType": r"urn:[^ ]+"}


class SeveralValuesError(Exception):
    pass


@dataclass
class Node:
    """An entity or, without properties, a value."""

    text: str
    properties: dict = field(default_factory=dict)

    def at(self, path):
        nodes = [self]
        for name in re.findall(r"<[^>]+>|[^/]+", path):
            nodes = [child for node in nodes for child in node.properties.get(name.strip("<>"), [])]
        return nodes


def node_of(value):
    if isinstance(value, str):
        return Node(value)
    members = {key: [node_of(each) for each in items] for key, items in value.items()}
    return Node(f"urn:node:{value['id'][0]}", members)


@dataclass
class Interpreter:
    triples: set = field(default_factory=set)
    errors: Counter = field(default_factory=Counter)
    entities_with_errors: int = 0

    def entities(self, rule, node, is_root=False):
        """One for each URI of the node."""
        own = rule["rules"]
        children = own["typeRules"] + own["propertyRules"]
        failed = []
        results = [(child, self.found(child, node, failed)) for child in children]
        uris = [node.text if is_root else f"{node.text}/{rule['id']}"]
        if own["uriRule"]:
            has_data = failed or any(found for child, found in results if reads_source(child))
            required = is_root or bool(children and (rule["sourcePath"] or has_data))
            uris = self.checked(own["uriRule"], node, failed, required)
        properties = {}
        for child, found in results:
            target = child.get("mappingTarget", {"uri": TYPE})
            if target.get("isAttribute") and len(found) > 1:
                raise SeveralValuesError
            is_backward = target.get("isBackwardProperty")
            if not is_backward:
                properties.setdefault(target["uri"], []).extend(found)
            for uri, each in product(uris, found):
                self.triples.add((each.text, target["uri"], uri) if is_backward else (uri, target["uri"], each.text))
        self.errors.update(failed)
        self.entities_with_errors += bool(failed)
        return [Node(uri, properties) for uri in uris]

    def found(self, rule, node, failed):
        if rule["type"] == "object":
            return [each for nested in node.at(rule["sourcePath"]) for each in self.entities(rule, nested)]
        return list(map(Node, self.checked(rule, node, failed)))

    def checked(self, rule, node, failed, required=False):
        if rule["type"] == "type":
            return [rule["typeUri"]]
        problems = []
        values = evaluated(rule["operator"], node, problems)
        kind = rule["mappingTarget"]["valueType"]["nodeType"] if "mappingTarget" in rule else "UriValueType"
        is_valid = all(re.fullmatch(VALID[kind], value) for value in values)
        if problems or not is_valid or (required and not values):
            failed.append(rule["id"])
        return values if is_valid else []


def reads_source(part):
    parts = [part["operator"]] if "operator" in part else part.get("inputs", [])
    return part["type"] in ("object", "pathInput") or any(map(reads_source, parts))


def evaluated(operator, node, problems):
    if operator["type"] == "pathInput":
        return [each.text for each in node.at(operator["path"])]
    inputs = [evaluated(each, node, problems) for each in operator["inputs"]]
    values = [value for each in inputs for value in each]
    match operator["function"]:
        case "constant":
            return [operator["parameters"]["value"]]
        case "concat":
            return [operator["parameters"]["glue"].join(parts) for parts in product(*inputs)]
        case "lowerCase":
            return [value.lower() for value in values]
        case "urlEncode":
            return list(map(quote_plus, values))
        case "validateRegex" if all(re.fullmatch(operator["parameters"]["regex"], value) for value in values):
            return values
    problems.append(operator)
    return []
