"""A large catalog: a task's products, hidden among generated families of near-identical titles.

Half of the families are made from the task's own products, so they share their brands and words. The others are made
from other catalogs, in whatever languages those have. Each real product also gets a family of near twins.
"""

import random
import re
import string
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, count, islice, product

from offermatch.core.records import Product

_COLOURS = {  # by letters that tell the language
    "[а-я]": "чёрный белый серый красный синий зелёный жёлтый розовый",
    "[ก-ฮ]": "สีดำ สีขาว สีเทา สีแดง สีฟ้า สีเขียว สีเหลือง สีชมพู",
    "[一-鿿]": "黑色 白色 灰色 红色 蓝色 绿色 黄色 粉色",
    "[ąęłśż]": "czarny biały szary czerwony niebieski zielony żółty różowy",
    "[ăîșț]": "negru alb gri rosu albastru verde galben roz",
    "[õäü]": "must valge hall punane sinine roheline kollane roosa",
    "[áéíóñ]": "negro blanco gris rojo azul verde amarillo rosa",
    "": "black white silver red blue grey graphite cream green pink",
}
_VARIANTS = (
    "16gb 32gb 64gb 128gb 256gb 512gb",
    "pro plus mini max lite",
    "XS S M L XL XXL",
    "36 37 38 39 40 41 42 43 44 45 46",
    "100g 200g 250g 400g 500g 750g 1kg",
    "2-pack 3-pack 4-pack 6-pack 12-pack",
)
_AXES = (1, 1, 1, 1, 1, 1, 2, 2, 2, 3)  # along which a family varies: the largest have over 300 members
_DUPLICATED = 0.02


def large_catalog(
    products: Sequence[Product], others: Sequence[Sequence[Product]], size: int, seed: int = 0
) -> Iterator[Product]:
    """As a stream, with the real products at even steps."""
    rng, made = random.Random(seed), max(size - len(products), 0)
    own, foreign = _Families(products, rng), [_Families(catalog, rng) for catalog in others]
    sources = (rng.choice(foreign) if foreign and rng.random() < 0.5 else own for _ in count())
    titles = chain(chain.from_iterable(map(own.twins, products)), chain.from_iterable(map(_Families.one, sources)))
    generated = (
        replace(real, id=f"generated-{number}", title=title, gtin="", mpn="", description="")
        for number, (real, title) in enumerate(titles)
    )
    for place, real in enumerate(rng.sample(products, len(products))):
        yield from islice(generated, (place + 1) * made // len(products) - place * made // len(products))
        yield real


class _Families:
    """A family keeps a real product's brand, common words and category, under model codes of the same shape."""

    def __init__(self, products: Sequence[Product], rng: random.Random) -> None:
        self._products, self._rng = products, rng
        self._frequency = Counter(word for product in products for word in set(product.title.split()))

    def twins(self, real: Product) -> Iterator[tuple[Product, str]]:
        """The same title but for one digit of its model code, if it has one."""
        words = real.title.split()
        if (place := next((place for place, word in enumerate(words) if _is_code(word)), None)) is None:
            return
        code = words[place]
        at = self._rng.choice([at for at, sign in enumerate(code) if sign.isdigit()])
        for digit in self._rng.sample(string.digits.replace(code[at], ""), 3):
            yield real, " ".join([*words[:place], code[:at] + digit + code[at + 1 :], *words[place + 1 :]])

    def one(self) -> Iterator[tuple[Product, str]]:
        rng, real = self._rng, self._rng.choice(self._products)
        words = real.title.split() or ["item"]
        rarest = min(words, key=self._frequency.__getitem__)
        code = _like(rarest, rng) if 3 < len(rarest) < 20 else f"{_like('ab', rng)}{rng.randrange(100, 10_000)}"
        words = [code if word == rarest else _like(word, rng) if _is_code(word) else word for word in words]
        place = words.index(code)
        colours = next(names for letters, names in _COLOURS.items() if re.search(letters, real.title.lower()))
        axes = [axis.split() for axis in [colours, *rng.sample(_VARIANTS, 2)][: rng.choice(_AXES)]]
        for variant in product(*(rng.sample(axis, rng.randint(1, len(axis))) for axis in axes)):
            if rng.random() < 0.4:
                words[place] = code[:-1] + _like(code[-1], rng)
            yield real, " ".join([*words, *variant])
            if rng.random() < _DUPLICATED:
                yield real, " ".join([*variant, *words, "new"])


def _is_code(word: str) -> bool:
    return len(word) > 5 and len(re.findall(r"\d", word)) > 2


def _like(word: str, rng: random.Random) -> str:
    """Other digits. A code keeps the letters that open it, which name its series."""
    kept = len(re.split(r"\d", word)[0]) if len(re.findall(r"\d", word)) > 2 else 0
    return word[:kept] + "".join(
        rng.choice(string.digits) if sign.isdigit() else rng.choice(string.ascii_lowercase) if sign.isalpha() else sign
        for sign in word[kept:]
    )
