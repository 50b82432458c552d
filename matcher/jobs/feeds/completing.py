"""A new product's brand, category and attributes, from the catalog's nearest products and in its own spelling."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice

from offermatch.core.records import Product, text_of
from offermatch.facts.parsing import pack
from offermatch.facts.patterns import Pattern
from offermatch.io.names import key
from offermatch.model.catalog import LiveCatalog
from offermatch.tokenizer import fold
from offermatch.tokenizer.scripts import UNSPACED

# Set by hand; the `proposals` benchmark shows a change.
_NEAREST, _AGREEING, _MOST_READ, _LONGEST = 7, 0.6, 200_000, 6  # products, their share, products, and words
_WORD = Pattern(rf"[{UNSPACED}]|[0-9]+(?:[.,][0-9]+)?|[^\W\d{UNSPACED}]+")
Words = tuple[str, ...]


def _words(text: str) -> Words:
    return tuple(word[0] for word in _WORD.finditer(fold(text[:400])))


class CatalogSpelling:
    def __init__(self, catalog: LiveCatalog, products: Iterable[Product]) -> None:
        self._catalog = catalog
        self._values: dict[str, dict[Words, str]] = defaultdict(dict)  # by field or attribute
        self._names: dict[str, str] = {}  # of attributes, by key
        for product in islice(products, _MOST_READ):
            for name, value in (("brand", product.brand), ("category", product.category), *product.attributes.items()):
                self._values[name].setdefault(_words(value), value)
            self._names |= {key(name): name for name in product.attributes}

    def completed(self, product: Product) -> Product:
        with self._catalog.indexes() as indexes:
            rows = indexes.ngrams.products.search(pack(product, self._catalog.glossary), _NEAREST)
        words = _words(text_of(product))
        nearest = [one for one in self._catalog.at_rows(rows).values() if _shares_a_word(words, one)]
        attributes = {self._names.get(key(name), name): value for name, value in product.attributes.items()}
        attributes = {name: self._spelt(name, value) or value for name, value in attributes.items()}
        for name in dict.fromkeys(name for one in nearest[:3] for name in one.attributes if name not in attributes):
            attributes |= {name: value} if (value := self._stated(name, words)) else {}
        brands = (one.brand for one in nearest if _words(one.brand) in _stretches(words))
        brand = self._spelt("brand", product.brand) or product.brand or next(brands, "")
        return replace(product, brand=brand, category=self._category(product, nearest), attributes=attributes)

    def _spelt(self, name: str, value: str) -> str:
        return self._values[name].get(_words(value), "") if value else ""

    def _stated(self, name: str, words: Words) -> str:
        """The catalog's longest value that the title holds, unless it holds another too. One sign is too few."""
        found = [one for one in _stretches(words) if one in self._values[name] and len("".join(one)) > 1]
        longest = max(found, key=len, default=())
        return self._values[name][longest] if found and all(set(one) <= set(longest) for one in found) else ""

    def _category(self, product: Product, nearest: Sequence[Product]) -> str:
        """A seller's own category is kept only where the catalog has none."""
        if self._values["category"].keys() <= {()}:
            return product.category
        votes = Counter[str]()
        for rank, one in enumerate(nearest, 1):
            votes[one.category] += _NEAREST // rank
        voted = next((name for name, count in votes.most_common(1) if count >= _AGREEING * votes.total()), "")
        return self._spelt("category", product.category) or voted


def _stretches(words: Words) -> list[Words]:
    return [words[start : start + size] for size in range(1, _LONGEST + 1) for start in range(len(words) - size + 1)]


def _shares_a_word(words: Words, product: Product) -> bool:
    return any(
        word.isalpha() and (len(word) > 2 or not word.isascii()) for word in set(words) & set(_words(text_of(product)))
    )
