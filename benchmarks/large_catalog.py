"""A large catalog: a task's products, hidden among generated families of near-identical titles."""

import random
import re
import string
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count, islice

from offermatch.records import Product

_VARIANTS = (
    ("black", "white", "silver", "red", "blue", "grey", "graphite", "cream"),
    ("16gb", "32gb", "64gb", "128gb", "256gb", "512gb"),
    ("", "pro", "plus", "mini", "max", "lite"),
)
_DUPLICATED = 0.02


def large_catalog(products: Sequence[Product], size: int, seed: int = 0) -> list[Product]:
    rng = random.Random(seed)
    catalog = [*products, *islice(_generated(products, rng), max(size - len(products), 0))]
    rng.shuffle(catalog)
    return catalog


def _generated(products: Sequence[Product], rng: random.Random) -> Iterator[Product]:
    """A family keeps a real product's brand, common words and category, under model codes of the same shape."""
    frequency = Counter(word for product in products for word in set(product.title.split()))
    ids = (f"generated-{number}" for number in count())
    while True:
        real = rng.choice(products)
        words = real.title.split() or ["item"]
        rarest = min(words, key=frequency.__getitem__)
        code = _like(rarest, rng) if len(rarest) > 3 else f"{_like('ab', rng)}{rng.randrange(100, 10_000)}"
        words = [code if word == rarest else _like(word, rng) if _is_code(word) else word for word in words]
        place = words.index(code)
        variants = rng.choice(_VARIANTS)
        for variant in rng.sample(variants, rng.randint(1, len(variants))):
            if rng.random() < 0.4:
                words[place] = code[:-1] + _like(code[-1], rng)
            title = " ".join([*words, variant]).strip()
            yield replace(real, id=next(ids), title=title, gtin="", mpn="")
            if rng.random() < _DUPLICATED:
                yield replace(real, id=next(ids), title=f"{variant} {' '.join(words)} new".strip(), gtin="", mpn="")


def _is_code(word: str) -> bool:
    return len(re.findall(r"\d", word)) > 2 and len(word) > 5


def _like(word: str, rng: random.Random) -> str:
    """Other digits. A code keeps the letters that open it, which name its series."""
    kept = len(re.split(r"\d", word)[0]) if len(re.findall(r"\d", word)) > 2 else 0
    return word[:kept] + "".join(
        rng.choice(string.digits) if sign.isdigit() else rng.choice(string.ascii_lowercase) if sign.isalpha() else sign
        for sign in word[kept:]
    )
