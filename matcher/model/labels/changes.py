"""Whether an offer still states the facts that a person saw. In doubt it does not: a review costs only a minute."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import regex

from offermatch._native import Kind, NgramIndex
from offermatch.core.records import Offer, Product, Record, text_of
from offermatch.facts.barcodes import parse_barcodes
from offermatch.facts.boilerplate import Boilerplate
from offermatch.facts.conditions import without_condition
from offermatch.facts.glossary import Glossary
from offermatch.facts.parsing import pack, parse
from offermatch.facts.sales_words import SALES_PHRASE, SALES_WORDS
from offermatch.facts.tokens import Token, squeeze
from offermatch.model.ranking.pair import Pair, Side
from offermatch.tokenizer import fold


class FactCheck:
    """Each method returns the difference in words, or nothing if there is none."""

    def __init__(self, products: NgramIndex, boilerplate: Mapping[str, Boilerplate], glossary: Glossary) -> None:
        self._products, self._boilerplate, self._parse = products, boilerplate, partial(parse, glossary=glossary)

    def of_same_listing(self, then: Offer, now: Offer, product: Product | None, is_bare: bool) -> str:
        """`is_bare` says that only its title was recorded, so that its details are new to us but not to the person."""
        if (condition := _condition(_titled(now) if is_bare else now)) != _condition(then):
            return f'now it says "{condition}"' if condition else f'it no longer says "{_condition(then)}"'
        if is_bare:
            changed = self._reworded(then, _titled(now), product)
            return changed or (self._conflict_from_details(replace(now, gtin=""), product) if product else "")
        if (
            then.gtin
            and now.gtin
            and parse_barcodes(then.gtin).isdisjoint(parse_barcodes(now.gtin))
            and then.gtin != now.gtin
        ):
            return f"its barcode is now {now.gtin}"
        if product and not then.gtin and self._has_other_barcode(now, product):
            return f"its barcode is now {now.gtin}"
        return self._reworded(then, now, product) or self._redescribed(then, now, product)

    def of_details(self, offer: Offer, product: Product | None, is_same_row: bool) -> str:
        """For a label that gave only the title, and no id that names this offer."""
        if product is None:
            is_bare = parse(offer).text == parse(_titled(offer)).text and not offer.gtin and not offer.description
            return "" if is_bare else "it says more than its title"
        if self._has_other_barcode(offer, product):
            return "its barcode is another product's"
        if offer.description and offer.description != product.description and not is_same_row:
            return "it has a description of its own"
        return self._conflict_from_details(offer, product)

    def _has_other_barcode(self, offer: Offer, product: Product) -> bool:
        mine, theirs = parse_barcodes(offer.gtin), parse_barcodes(product.gtin)
        return bool(mine) and mine.isdisjoint(theirs) and bool(theirs or self._products.holders(pack(offer)))

    def _conflict_from_details(self, offer: Offer, product: Product) -> str:
        """The person accepted what the title says against the product, but may not have seen the rest."""
        pair, titled = self._aligned(offer, product), self._aligned(_titled(offer), product)
        accepted, seen = {one.kind for one in titled.conflicts}, titled.offer.parsed.squeezed
        for conflict in pair.conflicts:
            if squeeze(conflict.offer) not in seen if conflict.kind == "word" else conflict.kind not in accepted:
                return f'it says "{conflict.offer}" where the product says "{conflict.product}"'
        in_title = {token.key for token in self._parse(replace(_titled(offer), brand=offer.brand)).tokens}
        own = [token for token in pair.offer.missing if token.key not in in_title]
        return (
            f'it says "{_spelled(pair.offer, own)}", and the product does not' if own and pair.product.missing else ""
        )

    def _reworded(self, then: Offer, now: Offer, product: Product | None) -> str:
        pair = self._aligned(self._plain(now), self._plain(then))
        stated = {token.key for token in self._parse(product).tokens} if product else set()
        added, dropped = (_unshared(side) for side in (pair.offer, pair.product))
        if added := [token for token in added if token.key not in stated or dropped]:
            return f'now it says "{_spelled(pair.offer, added)}"'
        # A word that the product never had was no part of its identity.
        if dropped := [one for one in dropped if not product or one.key in stated or one.kind != Kind.WORD]:
            return f'it no longer says "{_spelled(pair.product, dropped)}"'
        if pair.conflicts or _numbers(pair.offer) != _numbers(pair.product) and not _is_restated(pair):
            return "its numbers have changed"
        return ""

    def _redescribed(self, then: Offer, now: Offer, product: Product | None) -> str:
        if then.description == now.description or not now.description:
            return ""
        before = Offer(title=then.description) if then.description else product or then
        conflicts = self._aligned(Offer(title=now.description), before).conflicts
        stated = [one for one in conflicts if then.description or (one.offer and one.product and one.hard)]
        return f'its description now says "{stated[0].offer}"' if stated else ""

    def _plain(self, offer: Offer) -> Offer:
        title = self._boilerplate.get(offer.seller, Boilerplate()).stripped(offer.title)
        return replace(offer, title=SALES_PHRASE.sub(" ", title), gtin="")

    def _aligned(self, first: Record, second: Record) -> Pair:
        return Pair.aligned(self._products, self._parse(first), self._parse(second))


def _titled(offer: Offer) -> Offer:
    return Offer(title=offer.title, seller=offer.seller)


def _condition(offer: Offer) -> str:
    return without_condition(offer, fold(f"{text_of(offer)} {offer.description[:100]}"))[2]


def _unshared(side: Side) -> list[Token]:
    """A near spelling counts too: it may be another name."""
    tokens = zip(side.parsed.tokens, side.qualities, strict=True)
    return [token for token, quality in tokens if quality < 1 and token.key not in SALES_WORDS]


def _numbers(side: Side) -> list[str]:
    """In their order and with their signs: 32/34 is not 34/32."""
    return regex.findall(r"(?:(?<!\w)[-+−])?\d+", side.parsed.text)


def _is_restated(pair: Pair) -> bool:
    """The same numbers in another order or sign are suspect; other numbers that align, as 0.5 l and 500 ml, are not."""
    mine, theirs = (sorted(number.lstrip("-+−") for number in _numbers(side)) for side in (pair.offer, pair.product))
    return mine != theirs


def _spelled(side: Side, tokens: Sequence[Token]) -> str:
    """A number comes with its unit."""

    def words(token: Token) -> str:
        amounts = (one.text for one in side.parsed.quantities if one.start <= token.position < one.end)
        return next(amounts, None) or side.parsed.spelled(token)

    return " ".join(dict.fromkeys(map(words, tokens)))
