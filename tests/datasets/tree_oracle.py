"""Random JSON and XML documents together with their nodes, and paths followed on those one node at a time."""

import json
import operator
import re
from dataclasses import dataclass, field
from itertools import count
from xml.sax.saxutils import escape

from sericin.kg.model.paths import Backward, Forward, PropertyFilter

NAMES = ["a", "b", "c"]
TEXTS = ["", "x", "y", "é😀", " x\n", 'say "}]," \\', "<&>'", "a text that is too long to be stored inline"]
NUMBERS = {"1": "1", "-27": "-27", "1.50": "1.5", "0": "0", "100": "1E+2"}  # with their compact spelling
COMPARISONS = {"=": operator.eq, "!=": operator.ne, "<": operator.lt, ">=": operator.ge}


@dataclass(eq=False)
class Node:
    kind: str
    name: str | None
    parent: Node | None
    text: str = ""
    children: list[Node] = field(default_factory=list)
    position: int = 0
    line: int = 0
    column: int = 0

    def below(self):
        return [node for child in self.children for node in (child, *child.below())]


class Document:
    def __init__(self, chance):
        self.chance = chance
        self.source = ""
        self._positions = count(1)

    def add(self, kind, name, parent, text=""):
        node = Node(kind, name, parent, text, position=0 if kind == "text" else next(self._positions))
        if parent:
            parent.children.append(node)
        return node

    def place(self, *nodes):
        *earlier, last = re.split(r"\r?\n", self.source)
        for node in nodes:
            node.line, node.column = len(earlier) + 1, len(last.encode("utf-16-le")) // 2 + 1

    def space(self):
        return self.chance.choice(["", "", " ", "\n  ", "\r\n"])

    def selected(self, path):
        return sorted({node for top in self.start() for node in self.nodes(top, path)}, key=lambda node: node.position)

    def entity(self, node, shape):
        nested = [[self.entity(each, inner) for each in self.nodes(node, path)] for path, inner in shape.nested]
        return self.uri(node) if shape.with_uris else None, [self.values(node, path) for path in shape.paths], nested

    def nodes(self, start, path):
        nodes = [start]
        for step in path:
            nodes = [reached for node in nodes for reached in self.step(node, step)]
        return [node for node in nodes if node.kind != "null"]

    def step(self, node, step):
        match step:
            case Backward():
                while (node := node.parent) and node.kind == "array":
                    pass
                return [node] if node else []
            case PropertyFilter(name, comparator, value):
                tested = self.nodes(node, [Forward(name)])
                return [node] * any(COMPARISONS[comparator](self.text(each), value) for each in tested)
        return self.forward(node, step.name)

    def values(self, start, path):
        if not path:
            return [self.uri(start)]
        last = path[-1].name if isinstance(path[-1], Forward) else ""
        if last in ("#line", "#column", "#position"):
            return [str(getattr(node, last[1:])) for node in self.nodes(start, path[:-1])]
        special = last if last in self.specials else ""
        found = [self.read(node, special) for node in self.nodes(start, path[:-1] if special else path)]
        return [value for value in found if value is not None]


class JsonDocument(Document):
    steps = (*NAMES, *NAMES, "*", "**", "#array")
    specials = ("#text", "#id", "#value", "#line", "#column", "#position")
    tested = NAMES

    def __init__(self, chance):
        super().__init__(chance)
        self.navigates = chance.random() < 0.8
        self.parameters = {"navigateIntoArrays": str(self.navigates)}
        self.tops = []
        for _ in range(chance.choice([1, 1, 4])):
            self.tops.append(self.write(None, None, 5))
            self.source += chance.choice(["\n", "\r\n\r\n"])

    def write(self, name, parent, depth):
        chance = self.chance
        self.source += self.space()
        kind = chance.choice(["object", "object", "array"] * depth + ["string", "string", "number", "null", "true"])
        node = self.add(
            kind, name, parent, {"string": chance.choice(TEXTS), "number": chance.choice([*NUMBERS])}.get(kind, kind)
        )
        self.place(node)
        if kind not in ("object", "array"):
            self.source += json.dumps(node.text, ensure_ascii=chance.random() < 0.5) if kind == "string" else node.text
            return node
        self.source += "{" if kind == "object" else "["
        for number in range(chance.randrange(2, 5) if depth > 3 else chance.randrange(4)):
            key = chance.choice(NAMES) if kind == "object" else None
            self.source += "," * bool(number) + (f'{self.space()}"{key}"{self.space()}:' if key else "")
            self.write(key, node, depth - 1)
        self.source += self.space() + ("}" if kind == "object" else "]")
        return node

    def start(self):
        return self.items(self.tops, self.navigates)

    def items(self, nodes, deep):
        items = [item for node in nodes for item in (node.children if node.kind == "array" else [node])]
        return self.items(items, deep) if deep and any(item.kind == "array" for item in items) else items

    def forward(self, node, name):
        if name == "**":
            return [node, *(each for each in node.below() if each.kind == "object")]
        if name == "#array":
            return self.items([node], deep=False)
        children = [child for child in node.children if child.name and name in ("*", child.name)]
        return self.items(children, deep=True) if self.navigates else children

    def compact(self, node):
        if node.kind == "object":
            return "{" + ",".join(f'"{child.name}":{self.compact(child)}' for child in node.children) + "}"
        if node.kind == "array":
            return "[" + ",".join(map(self.compact, node.children)) + "]"
        return json.dumps(node.text, ensure_ascii=False) if node.kind == "string" else NUMBERS.get(node.text, node.text)

    def text(self, node):
        return self.compact(node) if node.kind in ("object", "array") else node.text

    def id(self, node):
        total = 0
        for unit in memoryview(self.text(node).encode("utf-16-le")).cast("H"):
            total = (31 * total + unit) % 2**32
        return str((total + 2**31) % 2**32 - 2**31)

    def uri(self, node):
        return "urn:instance:datajson#" + self.id(node)

    def read(self, node, special):
        if special in ("#text", "#id"):
            return self.compact(node) if special == "#text" else self.id(node)
        if node.kind == "object" and not special:
            return self.uri(node)
        return None if node.kind in ("object", "array") else node.text


class XmlDocument(Document):
    steps = (*NAMES, *NAMES, "*", "**", "@a")
    specials = ("#text", "#id", "#value", "#tag", "#line", "#column", "#position")
    tested = (*NAMES, "@a", "@b")

    def __init__(self, chance):
        super().__init__(chance)
        self.parameters = {}
        prologs = [
            "",
            '<?xml version="1.0"?>\n<!-- <a> -->',
            '<!DOCTYPE a SYSTEM "a>.dtd">',
            '<!DOCTYPE a [<!ENTITY e "">]>',
        ]
        self.source = chance.choice(prologs)
        self.root = self.write(None, 4)
        self.source += chance.choice(["", "\n", "<!-- end -->\n"])

    def write(self, parent, depth):
        chance = self.chance
        node = self.add("element", chance.choice(NAMES), parent)
        tag = chance.choice(["", "", "p:"]) + node.name
        self.source += f"<{tag}" + ("" if parent else ' xmlns:p="urn:p" xmlns="urn:d"')
        for name in chance.sample(["a", "b", "p:a"], chance.randrange(3)):
            text, quote = chance.choice(TEXTS), chance.choice("\"'")
            self.add("attribute", name[-1], node, text.replace("\n", " "))
            value = escape(text, {quote: f"&#{ord(quote)};"}).replace("&gt;", ">")
            self.source += f" {self.space()}{name}{self.space()}={self.space()}{quote}{value}{quote}"
        is_empty = depth < 3 and chance.random() < 0.2
        self.source += self.space() + ("/>" if is_empty else ">")
        self.place(node, *node.children)
        if is_empty:
            return node
        for _ in range(chance.randrange(3, 6) if depth > 2 else chance.randrange(4)):
            if chance.random() < depth / 3.5:
                self.write(node, depth - 1)
                continue
            text = self.add("text", None, node, chance.choice(TEXTS)).text
            spellings = [escape(text), f"<![CDATA[{text}]]>", "".join(f"&#x{ord(each):x};" for each in text)]
            self.source += chance.choice(spellings) + chance.choice(["", "", '<!--><? " -->', "<?note <!-- ' ?>"])
        self.source += f"</{tag}{self.space()}>"
        return node

    def start(self):
        return [self.root]

    def forward(self, node, name):
        if name == "**":
            return [each for each in node.below() if each.kind == "element"]
        kind = "attribute" if name.startswith("@") else "element"
        return [child for child in node.children if child.kind == kind and name.lstrip("@") in ("*", child.name)]

    def text(self, node):
        return node.text + "".join(each.text for each in node.below() if each.kind == "text")

    def uri(self, node):
        return f"urn:instance:{self.read(node, '#tag')}#{self.read(node, '#id')}"

    def read(self, node, special):
        is_attribute = node.kind == "attribute"
        if special == "#tag":
            return "attr_" * is_attribute + node.name
        if special == "#id":
            return str(node.position) if is_attribute else f"{node.line}-{node.column}"
        is_leaf = not self.forward(node, "*")
        is_mixed = any(child.kind == "text" and child.text.strip() for child in node.children)
        return self.text(node) if is_leaf or special == "#text" or (special == "#value" and is_mixed) else None
