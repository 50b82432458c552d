"""A title for a new product, from those of its offers."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from offermatch.core.records import Offer, Product
from offermatch.facts.parsing import parse
from offermatch.facts.sales_words import SALES_WORDS
from offermatch.tokenizer import fold

_EDGES = " -–—/|•·*!:,"
_HABITUAL, _RARE, _FEWEST = 0.15, 0.01, 20  # shares of a seller's titles and of the others'; and titles. Set by hand.


class SellersWords:
    """Words that say more about a seller than about a product: sales talk, and what no other seller writes."""

    def __init__(self, offers: Iterable[Offer]) -> None:
        self._own: dict[str, Counter[str]] = defaultdict(Counter)
        self._all, self._titles = Counter[str](), Counter[str]()
        for offer in offers:
            for counts in (self._own[offer.seller], self._all):
                counts.update(set(map(_key, offer.title.split())))
            self._titles[offer.seller] += 1

    def plain(self, title: str, seller: str) -> str:
        """Without such words at its end, or sales talk at its start. A first word may well be the seller's brand."""
        words = title.split()
        while len(words) > 2 and (self._is_habit(_key(words[-1]), seller) or _key(words[-1]) in SALES_WORDS):
            del words[-1]
        while len(words) > 2 and _key(words[0]) in SALES_WORDS and _is_set_off(*words[:2]):
            del words[0]
        return " ".join(words).strip(_EDGES) or title

    def _is_habit(self, word: str, seller: str) -> bool:
        own, titles = self._own[seller][word], self._titles[seller]
        others = self._titles.total() - titles
        is_habit = own > _HABITUAL * titles and self._all[word] - own < _RARE * others
        return is_habit and min(titles, others) >= _FEWEST and word.isalpha() and len(word) > 3


def _is_set_off(word: str, following: str) -> bool:
    """As in "Sale: Kettle" and "PROMO Kettle", but not in "New Haven Kettle"."""
    return not (word.isalpha() and following[0].isalnum()) or (word.isupper() and not following.isupper())


def _key(word: str) -> str:
    return fold(word).strip(_EDGES + "()[]")


def best_title(titles: Sequence[str]) -> str:
    """The one that has most of what the others say, and least that only it says. Capitals and cut ends come last."""
    words = [{token.key for token in parse(Product(title=title)).tokens} for title in titles]
    counts, folded = Counter(word for own in words for word in own), list(map(fold, titles))

    def merit(place: int) -> tuple[bool, bool, float, int]:
        title, own = titles[place], folded[place]
        is_cut = title.replace(" ", "").endswith(("...", "…")) or title.count("(") > title.count(")")
        is_cut |= any(other.startswith(own) and other[len(own) : len(own) + 1].isalnum() for other in folded)
        shared = sum(2 * counts[word] / len(titles) - 1 for word in words[place])
        return not is_cut, not (title.isupper() or title.islower()), round(shared, 6), len(title)

    return titles[max(range(len(titles)), key=merit)]
