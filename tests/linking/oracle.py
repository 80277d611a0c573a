"""Silk's scores, computed one pair at a time and as plainly as possible."""

import csv
import gzip
import math
import re
import unicodedata
from collections import Counter
from datetime import UTC, date, datetime
from functools import cache
from importlib.resources import files
from itertools import combinations, product

from sericin.kg.model.linkage import Comparison


def units(text):
    encoded = text.encode("utf-16-be")
    return "".join(chr(encoded[at] << 8 | encoded[at + 1]) for at in range(0, len(encoded), 2))


@cache
def edits(a, b):
    if not a or not b:
        return len(a) + len(b)
    row = list(range(len(b) + 1))
    for i, x in enumerate(a, 1):
        previous, row = row, [i]
        for j, y in enumerate(b, 1):
            row.append(min(previous[j] + 1, row[-1] + 1, previous[j - 1] + (x != y)))
    return row[-1]


def levenshtein_distance(a, b, threshold):
    a, b = units(a), units(b)
    return math.inf if abs(len(a) - len(b)) > threshold else edits(a, b)


def levenshtein(a, b, threshold):
    longer = max(len(units(a)), len(units(b)))
    return levenshtein_distance(a, b, threshold * longer) / longer if longer else 0


def common_prefix(a, b):
    return next((at for at, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b)))


def jaro(a, b, threshold):
    a, b = units(a), units(b)
    reach = math.ceil(min(len(a), len(b)) / 2)

    def common(one, other):
        free = dict(enumerate(other))
        for at, character in enumerate(one):
            if places := [place for place in free if free[place] == character and abs(place - at) <= reach]:
                yield free.pop(places[0])

    c1, c2 = list(common(a, b)), list(common(b, a))
    if not c1:
        return 1
    swaps = sum(x != y for x, y in zip(c1, c2, strict=False)) // 2
    return 1 - (len(c1) / len(a) + len(c2) / len(b) + (len(c1) - swaps) / len(c1)) / 3


def jaro_winkler(a, b, threshold):
    return jaro(a, b, threshold) * (1 - 0.1 * min(4, common_prefix(units(a), units(b))))


def jaccard(a, b):
    return 1 - len(set(a) & set(b)) / len({*a, *b})


def q_grams(a, b, threshold, q="2"):
    def grams(text, size=int(q)):
        padded = "#" * (size - 1) + units(text) + "#" * (size - 1)
        return [padded[at : at + size] for at in range(len(padded) - size + 1)] or [""]

    return jaccard(grams(a), grams(b))


def substrings(a, b, threshold, granularity="3"):
    if a and a.lower() == b.lower():
        return 0
    x, y = (units(re.sub("[._ -]", "", text.lower())) for text in (a, b))
    lengths, common = (len(x), len(y)), 0
    if not x or not y:
        return 1
    while True:
        best = (0, 0, 0)
        for i in range(len(x)):
            j = 0
            while j < len(y):
                length = common_prefix(x[i:], y[j:])
                best = max(best, (length, i, j), key=lambda run: run[0])
                j += length or 1
        length, i, j = best
        if length < max(2, int(granularity)):
            break
        common, x, y = common + length, x[:i] + x[i + length :], y[:j] + y[j + length :]
    commonality = 2 * common / sum(lengths)
    u, v = ((length - common) / length for length in lengths)
    prefix = min(4, common_prefix(units(a), units(b)), min(len(units(a)), len(units(b))) - 1)
    return 1 - max(0, commonality - u * v / (0.6 + 0.4 * (u + v - u * v)) + prefix * 0.1 * (1 - commonality))


def tokenwise(a, b, threshold, **parameters):
    left, right = (re.findall("[a-z]+", text.lower()) for text in (a, b))
    if not left or not right:
        return 1

    def weights(words):
        longest = max(map(len, words))
        scales = [len(word) / longest if "adjustByTokenLength" in parameters else 1 for word in words]
        light = parameters.get("stopwords", "").split(",")
        return [(0.01 if word in light else 0.1) * scale for word, scale in zip(words, scales, strict=True)]

    metric, w, v = BY_VALUE[parameters.get("metricName", "levenshtein")], weights(left), weights(right)
    cells = [(1 - metric(x, y, threshold), i, j) for (i, x), (j, y) in product(enumerate(left), enumerate(right))]
    paired = []
    for score, i, j in sorted(cells, key=lambda cell: -cell[0]):
        free = all(i != other[1] and j != other[2] and other[0] > 0 for other in paired)
        if free and score >= float(parameters.get("matchThreshold", 0)):
            paired.append((score, i, j))
    shared = sum(w[i] * v[j] * score for score, i, j in paired)
    attained = {(side, cell[side]): cell[0] for cell in paired for side in (1, 2)}
    missed = [
        each**2 * (1 - attained.get((side, at), 0)) for side in (1, 2) for at, each in enumerate((w, v)[side - 1])
    ]
    similarity = shared / (shared + sum(missed))
    if len(paired) > 1:
        x, y = (sorted(range(len(paired)), key=lambda at: -paired[at][side]) for side in (1, 2))
        agree = [(x[i] < x[j]) == (y[i] < y[j]) for i, j in combinations(range(len(paired)), 2)]
        similarity *= 1 - float(parameters.get("orderingImpact", 0)) * (1 - sum(agree) / len(agree))
    return 1 - similarity


def number(text):
    return float(text) if re.fullmatch(r"-?([0-9.]+(e[0-9]+)?|Infinity)", text) else math.nan


def cosine(a, b, threshold):
    def items(text):
        return [(term, float(weight)) for term, weight in re.findall(r"(\w+) (-?[0-9.]+)", text)]

    return max(0, 1 - sum(dict(items(a)).get(term, 0) * weight for term, weight in items(b)))


def apart(read):
    def distance(a, b, threshold):
        try:
            return abs(read(a) - read(b))
        except ValueError:
            return math.inf

    return distance


def seconds(text):
    moment = datetime.fromisoformat(text)
    return int(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())


def quantities(a, b, threshold):
    known = {"m": ("length", 1), "km": ("length", 1000), "s": ("time", 1), "min": ("time", 60)}
    (x, unit), (y, other) = a.partition(" ")[::2], b.partition(" ")[::2]
    if unit not in known or other not in known or known[unit][0] != known[other][0]:
        return math.inf
    return abs(float(x) * known[unit][1] - float(y) * known[other][1])


def lower_than(a, b, threshold, orEqual="false", order="Autodetect", reverse="false"):  # noqa: N803
    a, b = (b, a) if reverse == "true" else (a, b)
    x, y = number(a), number(b)
    if order == "Integer" and not all(re.fullmatch("-?[0-9]+", text) for text in (a, b)):
        return 1
    if order == "Alphabetical" or (order == "Autodetect" and (math.isnan(x) or math.isnan(y))):
        x, y = units(a), units(b)
    return 1 - (x <= y if orEqual == "true" else x < y)


def inside_interval(a, b, threshold):
    found = [re.fullmatch("(-?[0-9.]+)(?: ?- ?(-?[0-9.]+))?", text) for text in (a, b)]
    if not all(found):
        return 1
    x, y = (sorted([float(each[1]), float(each[2] or each[1])]) for each in found)
    return 1 - (x[0] <= y[0] <= y[1] <= x[1] or y[0] <= x[0] <= x[1] <= y[1])


def wgs84(a, b, threshold):
    def point(text):
        numbers = [math.radians(float(each)) for each in re.findall("-?[0-9.]+", text)]
        return numbers[::-1] if text.startswith("POINT") else numbers

    if len(point(a)) != 2 or len(point(b)) != 2:
        return math.inf
    (p, x), (q, y) = point(a), point(b)
    cosine = math.sin(p) * math.sin(q) + math.cos(p) * math.cos(q) * math.cos(x - y)
    return 0 if (p, x) == (q, y) else math.degrees(math.acos(max(-1, min(1, cosine)))) * 111.18957696


def starts_with(a, b, threshold, reverse="false", minLength="2", maxLength="99"):  # noqa: N803
    a, b = map(units, (b, a) if reverse == "true" else (a, b))
    return 1 - (len(b) >= int(minLength) and a.startswith(b[: int(maxLength)]))


def korean_translit(a, b, threshold):
    x, y = (units(text.lower().translate(str.maketrans("gdbl", "ktpr", " "))) for text in (a, b))
    return math.inf if abs(len(units(a)) - len(units(b))) > threshold else edits(x, y)


def korean_phoneme(a, b, threshold):
    if abs(len(a) - len(b)) > math.ceil(threshold / 3):
        return math.inf
    short, long = sorted(([unicodedata.normalize("NFD", x) for x in text if x != " "] for text in (a, b)), key=len)

    def cost(places):
        partners = dict(zip(places, short, strict=True))
        differing = [each for at, syllable in enumerate(long) if (each := edits(syllable, partners.get(at, "")))]
        return 3 * (len(differing) - 1) + min(differing) if differing else 0

    return min(map(cost, combinations(range(len(long)), len(short))))


@cache
def readings():
    table = gzip.decompress((files("sericin.kg.operators.measures") / "unihan_readings.tsv.gz").read_bytes())
    return {row[0]: row[1:] for row in csv.reader(table.decode().splitlines(), delimiter="\t")}


def cjk_reading(a, b, threshold):
    a, b = (text.replace(" ", "")[::-1] for text in (a, b))
    differing = [(x, y) for x, y in zip(a, b, strict=False) if x != y]
    shared = [
        p and p == q for x, y in differing for p, q in zip(readings().get(x, []), readings().get(y, []), strict=False)
    ]
    return 5 * (abs(len(a) - len(b)) + len(differing)) - Counter(shared)[True]


def relaxed(text):
    return re.sub("[\u0300-\u036f -]", "", unicodedata.normalize("NFKD", text.lower()))


BY_VALUE = {
    "equality": lambda a, b, _: a != b,
    "inequality": lambda a, b, _: a == b,
    "relaxedEquality": lambda a, b, _: relaxed(a) != relaxed(b),
    "constantDistance": lambda a, b, _, value="1": float(value),
    "levenshteinDistance": levenshtein_distance,
    "levenshtein": levenshtein,
    "jaro": jaro,
    "jaroWinkler": jaro_winkler,
    "qGrams": q_grams,
    "substringDistance": substrings,
    "tokenwiseDistance": tokenwise,
    "cosine": cosine,
    "num": apart(number),
    "numericEquality": lambda a, b, _, precision="0": (
        not (number(a) == number(b) or abs(number(a) - number(b)) <= float(precision))
    ),
    "date": apart(lambda text: date.fromisoformat((text + "-01-01")[:10]).toordinal()),
    "dateTime": apart(seconds),
    "PhysicalQuantitiesDistance": quantities,
    "lowerThan": lower_than,
    "greaterThan": lambda a, b, threshold, **parameters: lower_than(b, a, threshold, **parameters),
    "insideNumericInterval": inside_interval,
    "wgs84": wgs84,
    "startsWith": starts_with,
    "isSubstring": lambda a, b, _, reverse="false": b not in a if reverse == "true" else a not in b,
    "koreanTranslitDistance": korean_translit,
    "koreanPhonemeDistance": korean_phoneme,
    "cjkReadingDistance": cjk_reading,
}


def soft_jaccard(a, b, maxDistance="1"):  # noqa: N803
    return jaccard([y for x in a for y in [y for y in b if edits(units(x), units(y)) <= int(maxDistance)] or [x]], b)


BY_SET = {
    "jaccard": jaccard,
    "dice": lambda a, b: 1 - 2 * len(set(a) & set(b)) / (len(set(a)) + len(set(b))),
    "softjaccard": soft_jaccard,
}


def distance(metric, parameters, sources, targets, threshold):
    if metric in BY_SET:
        return BY_SET[metric](sources, targets, **parameters)
    distances = (float(BY_VALUE[metric](a, b, threshold, **parameters)) for a in sources for b in targets)
    return min(math.inf if math.isnan(each) else each for each in distances)


def score(node, source, target):
    """Entities are dictionaries from the id of a path input to its values. None is a missing score."""
    if isinstance(node, Comparison):
        sources, targets, threshold = source[node.source.id], target[node.target.id], node.threshold
        if not sources or not targets:
            return None
        found = distance(node.metric, node.parameters, sources, targets, threshold)
        if found == threshold == 0:
            return 1.0
        return 1 - found / threshold if found <= 2 * threshold else -1.0
    scores = [score(child, source, target) for child in node.inputs]
    return aggregate(node, scores) if scores else None


def aggregate(node, scores):
    filled = [-1.0 if each is None else each for each in scores]
    match node.aggregator:
        case "min":
            return min(filled) if min(filled) >= 0 else -1.0
        case "max":
            return max(filled)
        case "negate":
            return -filled[0]
        case "handleMissingValues":
            return float(node.parameters["defaultValue"]) if scores[0] is None else scores[0]
        case "firstNonEmpty":
            return next((each for each in scores if each is not None), None)
    return None if None in scores else mean(node, scores)


def mean(node, scores):
    weighted = [(child.weight, each) for child, each in zip(node.inputs, scores, strict=True)]
    total = sum(weight for weight, _ in weighted)
    match node.aggregator:
        case "scale":
            return float(node.parameters["factor"]) * scores[0]
        case "average":
            weighted_sum = 0.0
            for weight, each in weighted:  # `sum` would compensate for rounding, which Silk does not
                weighted_sum += weight * each
            return weighted_sum / total
        case "geometricMean":
            return min(scores) if min(scores) < 0 else math.prod(s**w for w, s in weighted) ** (1 / total)
        case "quadraticMean":
            return math.sqrt(sum(w * max(s, 0) ** 2 for w, s in weighted) / total)
