"""A synthetic shop, whose labels are certain: it teaches the general ranker what public data shows too rarely.

Its products come in families that differ in one fact. Its offers restate a product, name a sibling that the catalog
lacks, leave the deciding fact out, or are an accessory or another brand's lookalike. Some are written as a till would
write them, or in another language.
"""

import random
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import product as combinations

from offermatch.core.records import ConfirmedOffer, Offer, Product

Fact = tuple[str, ...]  # its spellings; the catalog uses the first

_SYLLABLES = {
    "latin": [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in ("a", "e", "i", "o", "u", "an", "er")],
    "cyrillic": [consonant + vowel for consonant in "бвгдзклмнпрст" for vowel in "аеиоу"],
    "han": [chr(point) for point in range(0x5200, 0x5600)],
    "thai": [first + vowel + last for first in "กคงชดตนบปพมยรลวสห" for vowel in "าิีุูอ" for last in ("", "น", "ง", "ก")],
}
_SHORT_KIND = 3  # words
_VOWELS = "aeiouаеиоу"
_COLOURS = ("black", "white", "red", "blue", "green", "grey", "silver", "pink", "navy")
_FOR = {"latin": ("for", "compatible with", "für", "pour"), "cyrillic": ("для",), "han": ("适用",), "thai": ("สำหรับ",)}


@dataclass(frozen=True)
class _Item:
    brand: str
    line: str
    kind: tuple[str, ...]  # the words for what it is
    facts: tuple[Fact, ...]
    has_code: bool
    modifier: str = ""  # a word inside the name that makes another product, such as "decaf"


class SyntheticShop:
    def __init__(self, script: str, families: int, seed: int) -> None:
        self._rng = rng = random.Random(seed)
        self._script = script
        self._has_latin_brands = script == "thai" or (script != "latin" and rng.random() < 0.5)
        self._brands = [self._brand() for _ in range(2 + families // rng.choice((1, 2, 6)))]
        longer = 3 * (script == "thai")
        self._kinds = [
            tuple(self._word(2) for _ in range(rng.randint(1, 3) + longer)) for _ in range(2 + families // 3)
        ]
        self._flavours = [self._word(2) for _ in range(12)]
        self._noise = [self._word(2) for _ in range(60)]
        self._translations: dict[str, str] = defaultdict(lambda: self._word(3))
        self.products: list[Product] = []
        self.offers: list[ConfirmedOffer] = []
        for _ in range(families):
            self._add_family()

    def _add_family(self) -> None:
        rng = self._rng
        makers: list[Callable[[], list[Fact]]] = [
            self._amounts,
            self._packs,
            self._codes,
            self._numbers,
            self._editions,
        ]
        makers += [self._colours, self._sizes, self._flavour_words]
        chosen = sorted(rng.sample(range(len(makers)), rng.choice((1, 1, 2, 2))))
        # A few families are a full grid, as the colours and sizes of clothes are.
        is_grid = rng.random() < 0.15
        chosen = [rng.choice((5, 7)), rng.choice((3, 6))] if is_grid else chosen
        made = (makers[n]() for n in chosen if n or 1 not in chosen)
        axes = [rng.sample(values, min(len(values), 3 + is_grid)) for values in made]
        base = _Item(
            rng.choice(self._brands), self._word(2) * (rng.random() < 0.7), rng.choice(self._kinds), (), 2 in chosen
        )
        family = [replace(base, facts=facts) for facts in combinations(*axes)]
        if rng.random() < 0.3:
            family = family[:2] + [replace(item, modifier=rng.choice(self._flavours)) for item in family[:2]]
        rng.shuffle(family)
        listed = family[: -1 if is_grid else rng.randint(1, min(len(family) - 1, 5))]
        for item in listed:
            product = Product(id=str(len(self.products)), title=self._title(item))
            self.products.append(product)
            for _ in range(1 if is_grid else 2):
                self._offer(self._restated(item), product.id)
            if rng.random() < 0.4:
                self._offer(self._reworded(item), product.id)
        for text, chance in (
            (self._restated(family[-1]), 0.5),
            (self._reworded(family[-1]), 0.2),
            (self._twin(listed[0]), 0.4 * (not base.has_code and 4 not in chosen)),
            (self._restated(replace(listed[0], brand=self._brand()), complete=True), 0.15 * (not base.has_code)),
            (f"{self._word(2)} {self._word(2)} {rng.choice(_FOR[self._script])} {self._title(listed[0])}", 0.15),
        ):
            if rng.random() < chance:
                self._offer(text, "")
        if len(listed) > 1 and rng.random() < 0.2:  # any sibling could be meant
            self._offer(
                self._restated(replace(base, has_code=False), complete=True),
                str(len(self.products) - rng.randint(1, len(listed))),
            )

    def _offer(self, title: str, product_id: str) -> None:
        self.offers.append(ConfirmedOffer(Offer(id=str(len(self.offers)), title=title), product_id))

    def _title(self, item: _Item) -> str:
        return self._joined([item.brand, item.line, item.modifier, *item.kind, *(fact[0] for fact in item.facts)])

    def _restated(self, item: _Item, complete: bool = False) -> str:
        rng = self._rng
        facts = [rng.choice(fact) for fact in item.facts]
        if item.has_code and not complete and len(facts) == 1 and rng.random() < 0.15:
            return facts[0]
        keep = 1.0 if complete else rng.choice((1.0, 1.0, 0.6, 0.0 if item.has_code or item.line else 1.0))
        words = [word for word in item.kind if rng.random() < keep]
        if len(item.kind) > _SHORT_KIND:  # each seller words a long description in their own way
            words = [self._translations[word] if rng.random() < 0.3 else word for word in words if rng.random() < 0.8]
        kind = " ".join(words)
        parts = [item.brand, item.line, kind, *facts]
        parts.insert(rng.choice((2, 2, 3, len(parts))), item.modifier)
        if rng.random() < 0.3 and not complete:
            parts.insert(rng.randint(0, len(parts)), parts.pop(rng.choice((0, 2))))
        for _ in range(rng.choice((0, 0, 0, 1, 1, 2, 4))):
            parts.insert(
                rng.choice((0, len(parts), len(parts), len(parts))) if not complete else len(parts),
                rng.choice(self._noise),
            )
        return self._joined(parts)

    def _reworded(self, item: _Item) -> str:
        """Its words cut short or translated. Its brand, numbers and sizes stay."""
        rng = self._rng
        is_translated = self._script in ("han", "thai") or rng.random() < 0.35

        def changed(word: str) -> str:
            if not word.isalpha() or word.isupper() or word in _COLOURS or rng.random() < 0.15:
                return word
            if is_translated:
                return self._translations[word]
            return rng.choice((word[: rng.randint(3, 4)], word[0] + "".join(c for c in word[1:] if c not in _VOWELS)))

        words = [changed(word) for word in (item.line, item.modifier, *item.kind)]
        rng.shuffle(words)
        return self._joined([item.brand, *words, *(changed(rng.choice(fact)) for fact in item.facts)])

    def _twin(self, item: _Item) -> str:
        """The product's own title with one word put in, replaced or respelled: another product of the same maker."""
        rng, word = self._rng, self._rng.choice((self._word(2), self._rng.choice(self._flavours)))
        changes = [replace(item, modifier=word), replace(item, kind=(*item.kind[:-1], word))]
        if len(item.brand) > 5 and not self._has_latin_brands:
            changes.append(replace(item, brand=item.brand[:3] + self._word(1) + item.brand[-2:]))
        title = self._title(rng.choice(changes))
        return title if all(title != product.title for product in self.products[-5:]) else f"{title} {self._word(2)}"

    def _joined(self, parts: list[str]) -> str:
        text = " ".join(filter(None, parts))
        if self._script in ("latin", "cyrillic") or self._rng.random() < 0.5:
            return text
        return "".join(c for n, c in enumerate(text) if c != " " or (text[n - 1].isascii() and text[n + 1].isascii()))

    def _brand(self) -> str:
        return "".join(self._rng.choices(_SYLLABLES["latin"], k=3)).upper() if self._has_latin_brands else self._word(3)

    def _word(self, syllables: int) -> str:
        return "".join(self._rng.choices(_SYLLABLES[self._script], k=syllables + (self._rng.random() < 0.4)))

    def _amounts(self) -> list[Fact]:
        small, large = self._rng.choice((("ml", "l"), ("g", "kg")))
        if self._rng.random() < 0.25:
            return [(f"{size}GB", f"{size} GB") for size in (32, 64, 128, 256, 512)]
        return [
            (
                f"{size} {small}",
                f"{size}{small}",
                f"{size / 1000:g} {large}",
                f"{size / 1000:g}{large}".replace(".", ","),
            )
            for size in (100, 250, 330, 500, 750, 1000, 1500, 2000, 5000)
        ]

    def _packs(self) -> list[Fact]:
        amount = self._rng.choice(self._amounts())
        return [amount] + [
            (
                f"{n} x {amount[0]}",
                f"{n}x{amount[1]}",
                f"{amount[-1]} x{n}",
                f"{amount[1]}, pack of {n}",
                f"{amount[0]} {n}-pack",
            )
            for n in self._rng.sample((2, 3, 4, 6, 8, 12, 24), 3)
        ]

    def _codes(self) -> list[Fact]:
        rng = self._rng
        prefix, number = "".join(rng.choices("BCDFGHKNPRTVWX", k=rng.randint(2, 3))), rng.randint(100, 9000)
        ends = [
            (number + step, suffix) for step in (0, rng.choice((1, 10, 20, 100))) for suffix in rng.sample("BDKRST", 2)
        ]
        return [
            (f"{prefix}-{n}{end}", f"{prefix}{n}{end}", f"{prefix} {n} {end}", f"{prefix} {n}{end}") for n, end in ends
        ]

    def _numbers(self) -> list[Fact]:
        label = self._rng.choice(("", "", "EU ", "N", "S"))
        if not label:
            return [("II", "2"), ("3", "III"), ("IV", "4"), ("5",), ("6",)]
        numbers = range(36, 46) if label == "EU " else range(5, 12)
        return [(f"{label}{n}", f"size {n}" if label == "EU " else f"{label}{n}") for n in numbers]

    def _editions(self) -> list[Fact]:
        model = f"{self._rng.choice('AKPXZ')}{self._rng.randint(2, 60)}"
        return [
            (f"{model} {edition}".strip(),) for edition in ("", *self._rng.sample(("Pro", "Max", "Lite", "Plus"), 2))
        ]

    def _colours(self) -> list[Fact]:
        return [(colour,) for colour in _COLOURS]

    def _sizes(self) -> list[Fact]:
        return [(size, f"size {size}") for size in ("S", "M", "L", "XL", "XXL")]

    def _flavour_words(self) -> list[Fact]:
        return [(word,) for word in self._flavours]
