"""Words about the sale and not about the product. A seller's own are learned, as boilerplate."""

import regex

from offermatch.tokenizer import fold

SALES_WORDS = frozenset(
    fold(
        "promo promotion promocion promocja promozione promocao promotie sale deal offer oferta offerta offre angebot "
        "aktion aanbieding soldes akce акция скидка распродажа new neu nuevo novedad nouveau nowosc novita новинка "
        "bestseller discount rabatt rebaja clearance"
    ).split()
)
SALES_PHRASE = regex.compile(
    r"(?:^|(?<=[\s(\[]))[-−–]\d{1,2} ?%|\d{1,2} ?% off\b|\b(?:free|fast) (?:delivery|shipping|postage)\b"
    r"|\b(?:hot|top|special|limited(?: time)?) (?:deal|offer|price|seller)\b|\b(?:in stock|on sale|today only)\b"
    r"|\benv[ií]o gratis\b|\bversandkostenfrei\b|\blivraison gratuite\b|送料無料|セール|促销|特价|包邮|โปรโมชั่น",
    regex.I,
)


def is_about_the_sale(words: str) -> bool:
    """`words` are folded."""
    return SALES_WORDS.issuperset(SALES_PHRASE.sub(" ", words).split())
