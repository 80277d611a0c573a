"""Generated tables of many shapes, each with its true pairs. The same seed gives the same tables."""

import random
from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, combinations, product

import polars as pl

from tests.reference import SHARED

SYLLABLES = [c + v + e for c in "bcdfghjklmnprstvw" for v in "aeiou" for e in ("", "", "n", "r", "l", "s")]


@dataclass
class Case:
    source: pl.DataFrame
    target: pl.DataFrame | None
    gold: set

    def f1(self, links):
        found = {self.pair(*each) for each in links}
        return 2 * len(found & self.gold) / max(1, len(found) + len(self.gold))

    def pair(self, source, target):
        return (source, target) if self.target is not None else (min(source, target), max(source, target))


def shared_case(name):
    frames = {each.stem: pl.read_csv(each, infer_schema=False) for each in (SHARED / "linking" / name).glob("*.csv")}
    case = Case(frames.get("records", frames.get("source")), frames.get("target"), set())
    case.gold.update(case.pair(*each) for each in frames["gold"].iter_rows())
    return case


class Random(random.Random):
    def word(self, shortest=2, longest=3):
        return "".join(self.choices(SYLLABLES, k=self.randint(shortest, longest)))

    def zipf(self, values, skew=1.0):
        weights = list(accumulate((rank + 2) ** -skew for rank in range(len(values))))
        return lambda: self.choices(values, cum_weights=weights)[0]

    def words(self, count, skew=1.0, shortest=2, longest=3):
        return self.zipf([self.word(shortest, longest) for _ in range(count)], skew)

    def chance(self, share):
        return self.random() < share

    def typo(self, text):
        at = self.randrange(len(text))
        letter = self.choice("0123456789" if text[at].isdigit() else "abcdefghiklmnoprstu")
        middle = self.choice(
            [letter + text[at + 1 : at + 2], text[at + 1 : at + 2], letter + text[at : at + 2], text[at : at + 2][::-1]]
        )
        return text[:at] + middle + text[at + 2 :]

    def damaged(self, record, gaps, typos):
        return {
            name: None if not value or self.chance(gaps) else self.typo(value) if self.chance(typos) else value
            for name, value in record.items()
        }


def people(rng, count, households=False):
    first, last, street = rng.words(800), rng.words(6000), rng.words(3000, 0.6)
    states = [rng.word(1, 1) for _ in range(8)]
    towns = rng.zipf([(rng.word(), rng.choice(states), rng.randint(100, 999)) for _ in range(300)], 1.1)
    home = None
    for _ in range(count):
        if not (households and home and rng.chance(0.55)):
            town, state, area = towns()
            address = f"{rng.randint(1, 150)} {street()} {rng.choice(['street', 'road', 'avenue'])}"
            home = {
                "last": last(),
                "street": address,
                "city": town,
                "state": state,
                "zip": f"{area}{rng.randint(0, 3)}",
            }
        born = f"{rng.randint(1935, 2005)}-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}"
        yield {"first": first(), **home, "born": born, "sex": rng.choice("mf")}


def few_fields(rng, count):
    for person in people(rng, count):
        user = person["first"][: rng.choice([1, 9])] + person["last"]
        email = f"{user}{rng.randint(1, 99)}@{rng.choice(['post', 'mail'])}.example"
        yield {**{name: person[name] for name in ("first", "last", "born", "city")}, "email": email}


def retyped(rng, person, gaps=0.1, typos=0.15):
    person = dict(person)
    if rng.chance(0.04):
        person["first"], person["last"] = person["last"], person["first"]
    elif rng.chance(0.06):
        person["first"] = person["first"][: rng.choice([1, 3])]
    elif rng.chance(0.04):
        person["last"] = rng.word()
    if "street" in person and rng.chance(0.08):
        person["street"] = f"{rng.randint(1, 150)} {rng.word()} road"
    return rng.damaged(person, gaps, typos)


def other_register(rng, person):
    year, month, day = person["born"].split("-")
    street = person["street"].replace("street", "St.").replace("road", "Rd")
    record = {
        "Full name": f"{person['last'].upper()}, {person['first'].title()}",
        "DOB": f"{day}/{month}/{year}",
        "Address": f"{street}, {person['zip']} {person['city']}",
        "Balance": str(rng.randint(1, 9000)),
    }
    return rng.damaged(record, 0.08, 0.15)


def films(rng, count):
    word, first, last = rng.words(4000, 1.0, 1, 3), rng.words(400), rng.words(3000, 0.7)
    star = rng.zipf([f"{first()} {last()}" for _ in range(count * 2)], 0.6)
    director = rng.zipf([f"{first()} {last()}" for _ in range(count // 3)], 0.5)
    genre, film = rng.words(15), None
    for _ in range(count):
        earlier = film
        film = {
            "title": "the " * rng.chance(0.25) + " ".join(word() for _ in range(rng.randint(1, 4))),
            "year": str(2020 - min(int(rng.expovariate(0.05)), 90)),
            "director": director(),
            "cast": ", ".join(star() for _ in range(rng.randint(2, 5))),
            "genre": genre(),
            "minutes": str(rng.randint(80, 150)),
        }
        if earlier and rng.chance(0.1):  # a sequel
            film |= {name: earlier[name] for name in ("director", "genre", "cast") if rng.chance(0.6)}
            film |= {
                "title": f"{earlier['title']} {rng.randint(2, 4)}",
                "year": str(int(earlier["year"]) + rng.randint(1, 4)),
            }
        elif earlier and rng.chance(0.04):  # a remake
            film["title"] = earlier["title"]
        yield film


def other_film_site(rng, film, gaps=0.15):
    title, cast = film["title"], film["cast"].split(", ")
    title = f"{title[4:]}, the" if title.startswith("the ") and rng.chance(0.5) else title
    record = {
        "released": str(int(film["year"]) + rng.choice([0] * 8 + [1, -1])),
        "directed by": film["director"] if rng.chance(0.7) else f"{film['director'][0]}. {film['director'].split()[1]}",
        "stars": "; ".join(rng.sample(cast, rng.randint(1, len(cast)))),
        "length": f"{int(film['minutes']) + rng.choice([0, 0, 0, 1, -2, 5])} min",
    }
    name = rng.damaged({"name": title.title() + " (Director's Cut)" * rng.chance(0.05)}, 0, 0.1)
    return name | rng.damaged(record, gaps, 0.03)


def products(rng, count):
    brand, kind, feature = rng.words(60), rng.words(80, 0.7), rng.words(1500, 1.0, 1, 3)
    family = None
    for _ in range(count):
        if not family or rng.chance(0.45):
            line = "".join(rng.choices("ABCDEGKMPRSTVX", k=rng.randint(2, 3)))
            family = brand(), f"{feature()} {kind()}", line, [feature() for _ in range(14)], rng.lognormvariate(4.5, 1)
        maker, what, line, features, price = family
        yield {
            "brand": maker,
            "what": f"{what} {rng.choice(['black', 'white', 'silver', 'red'])} {rng.choice([8, 16, 32, 64])}GB",
            "model": f"{line}-{rng.randint(10, 9999)}",
            "features": [*features, feature(), feature()],
            "price": price * rng.uniform(0.7, 1.4),
        }


def offer(rng, item, names=("title", "description", "brand", "price"), with_model=0.85):
    words = [each for each in item["what"].split() if rng.chance(0.85)] + rng.sample(
        item["features"], rng.randint(0, 2)
    )
    model = item["model"].replace("-", rng.choice(["-", "", " "])) * rng.chance(with_model)
    words.insert(rng.choice([0, len(words)]), model)
    values = (
        " ".join([item["brand"] * rng.chance(0.9), *words]).strip(),
        " ".join(rng.sample(item["features"], rng.randint(4, 14))) if rng.chance(0.7) else None,
        item["brand"] if rng.chance(0.6) else None,
        f"{item['price'] * rng.uniform(0.88, 1.12):.2f}" if rng.chance(0.7) else None,
    )
    return dict(zip(names, values, strict=True))


def companies(rng, count):
    word, trade, town, street = rng.words(5000, 0.7), rng.words(40), rng.words(150, 1.2), rng.words(900, 0.8)
    name = None
    for _ in range(count):
        if not name or rng.chance(0.85):  # the others are branches of a chain
            name = " ".join([*(word() for _ in range(rng.randint(1, 2))), trade()])
        phone = f"{rng.choice([212, 310, 415])}-{rng.randint(200, 999)}-{rng.randint(1000, 9999)}"
        yield {"name": name, "address": f"{rng.randint(1, 900)} {street()} street", "town": town(), "phone": phone}


def listing(rng, company, gaps=0.15):
    changed = {
        "name": company["name"] + rng.choice(["", "", " Inc.", " Ltd", " & Co"]),
        "address": company["address"].replace("street", rng.choice(["street", "st"])),
        "phone": rng.choice([company["phone"], "({}) {} {}".format(*company["phone"].split("-")), "000-000-0000"]),
    }
    return rng.damaged(company | changed, gaps, 0.1)


def songs(rng, count):
    word = rng.words(2500, 1.1, 1, 2)
    artist = rng.zipf([f"{rng.word()} {rng.word()}" for _ in range(count // 15 + 1)], 0.7)
    album = None
    for _ in range(count):
        if not album or rng.chance(0.15):
            album = {"artist": artist(), "album": f"{word()} {word()}", "year": str(rng.randint(1965, 2024))}
        title = " ".join(word() for _ in range(rng.randint(1, 5)))
        yield {"title": title, **album, "seconds": str(rng.randint(120, 400))}


def tagged(rng, song):
    changed = {
        "title": song["title"] + rng.choice(["", "", "", " (remastered)", " - album version"]),
        "seconds": str(int(song["seconds"]) + rng.choice([0, 0, 1, -1])),
    }
    return rng.damaged(song | changed, 0.12, 0.1)


def _table(rng, prefix, rows):
    rng.shuffle(rows)
    ids = defaultdict(list)
    for number, (entity, _) in enumerate(rows):
        ids[entity].append(f"{prefix}{number:06}")
    frame = pl.DataFrame([record for _, record in rows], schema=dict.fromkeys(rows[0][1], pl.String))
    return frame.select(pl.Series("id", [f"{prefix}{number:06}" for number in range(len(rows))]), pl.all()), ids


def two_tables(entities, left, right, count, seed, shared=0.6, copies=(lambda rng: 1,) * 2):
    rng, sides = Random(seed), ([], [])
    for number, entity in enumerate(list(entities(rng, count))):
        for side in (0, 1) if rng.chance(shared) else (rng.randrange(2),):
            sides[side].extend((number, (left, right)[side](rng, entity)) for _ in range(copies[side](rng)))
    (source, source_ids), (target, target_ids) = _table(rng, "s", sides[0]), _table(rng, "t", sides[1])
    return Case(source, target, {pair for each, ids in source_ids.items() for pair in product(ids, target_ids[each])})


def one_table(entities, written, copies, count, seed):
    rng = Random(seed)
    rows = [
        (number, written(rng, each))
        for number, each in enumerate(list(entities(rng, count)))
        for _ in range(copies(rng))
    ]
    table, ids = _table(rng, "r", rows)
    return Case(table, None, {pair for each in ids.values() for pair in combinations(each, 2)})


def as_is(rng, record):
    return record


def once(rng):
    return 1


def a_few(rng):
    return rng.choice([1, 1, 2, 3, 5])


def seldom_twice(rng):
    return 1 + rng.chance(0.1)


def heavy_tailed(rng):
    return min(int(rng.paretovariate(0.8)), 150)


def names_only(rng, count):
    return ({"name": film["title"] + " " + film["director"]} for film in films(rng, count))


def slipped(rng, record):
    return rng.damaged(record, 0, 0.5)


families = partial(people, households=True)
gappy = partial(retyped, gaps=0.3, typos=0.2)
other_shop = partial(offer, names=("name", "details", "maker", "cost"))

# Each takes the number of entities and a seed. These were in view while the learner was made.
TUNED_ON = {
    "people": partial(two_tables, people, retyped, retyped),
    "people with gaps": partial(two_tables, few_fields, gappy, gappy),
    "households": partial(two_tables, families, as_is, retyped, shared=0.4),
    "people in other columns": partial(two_tables, people, as_is, other_register),
    "people, few shared": partial(two_tables, people, as_is, retyped, shared=0.03),
    "people, many to many": partial(two_tables, few_fields, retyped, retyped, copies=(a_few, a_few)),
    "films": partial(two_tables, films, as_is, other_film_site, shared=0.4),
    "products": partial(two_tables, products, offer, other_shop),
    "products, one to many": partial(two_tables, products, offer, other_shop, copies=(once, a_few)),
    "one column": partial(two_tables, names_only, as_is, slipped),
    "people in large clusters": partial(one_table, few_fields, gappy, heavy_tailed),
    "households, few repeats": partial(one_table, families, retyped, seldom_twice),
    "offers in clusters": partial(one_table, products, offer, a_few),
    "companies": partial(two_tables, companies, listing, listing, shared=0.3),
    "companies, many to one": partial(two_tables, companies, listing, as_is, copies=(a_few, once)),
    "companies in large clusters": partial(one_table, companies, listing, heavy_tailed),
    "films with gaps": partial(
        two_tables, films, partial(Random.damaged, gaps=0.25, typos=0.05), partial(other_film_site, gaps=0.4)
    ),
    "films in clusters": partial(one_table, films, other_film_site, a_few),
    "households in clusters": partial(one_table, families, gappy, a_few),
    "products without codes": partial(two_tables, products, offer, partial(other_shop, with_model=0.4), shared=0.8),
}
UNRELATED = {
    "people": partial(two_tables, people, retyped, retyped, shared=0),
    "few fields": partial(two_tables, few_fields, gappy, gappy, shared=0),
    "films": partial(two_tables, films, as_is, other_film_site, shared=0),
    "one table": partial(one_table, people, retyped, once),
}
# These were first run when it was nearly finished, and led to its last changes.
SEEN_LATE = {
    "songs": partial(two_tables, songs, tagged, tagged, shared=0.3),
    "songs, many to many": partial(two_tables, songs, tagged, tagged, copies=(a_few, seldom_twice)),
    "songs in large clusters": partial(one_table, songs, tagged, heavy_tailed),
    "people, many to one": partial(two_tables, people, other_register, gappy, copies=(a_few, once)),
    "registers in clusters": partial(one_table, people, other_register, a_few),
    "companies, few repeats": partial(one_table, companies, listing, seldom_twice),
    "films, one to many": partial(two_tables, films, as_is, other_film_site, copies=(once, heavy_tailed)),
}
