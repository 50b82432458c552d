"""What shops call the columns that hold a price or its terms."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from offermatch.io.currencies import known_currency
from offermatch.io.names import FIELD_KEYS, SALE_KEYS, WEAK_KEYS, key, keys, plain_key
from offermatch.io.prices.qualifiers import TAX_WORDS, UNSAID, Qualifiers, any_of, without_qualifiers
from offermatch.io.values import plain

# A supplier's only price may be named so, but beside another price it is the maker's recommendation.
_LIST_KEYS = keys("retail-price list-price prezzo-di-listino listenpreis catalog-price prix-catalogue")
_NEVER = keys(
    "rrp msrp srp uvp pvpr was old-price oldprice was-price compare-at compare-at-price original-price former-price "
    "previous-price recommended-price recommended-retail-price streichpreis alter-preis ancien-prix prix-barré "
    "prix-conseillé precio-anterior adviesprijs stara-cena старая-цена"
)
_JOINED = re.compile(r"(?<![a-z])(netto|brutto|kilo|liter|meter|stuck|monats)(preis|prijs)")
_NEVER_REMARK = re.compile(any_of("rrp msrp uvp old was alt cost"))
_PRICE_WORD = re.compile("|".join((*FIELD_KEYS["price"], *_LIST_KEYS, *WEAK_KEYS["price"])))
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])")
_SCALES = {
    100: re.compile(
        any_of("cent cents ct pence pennies centimes céntimos centavos grosze groszach öre minor minor_units")
    ),
    1_000_000: re.compile(any_of("micros")),
}
_NO_CURRENCY = keys("all top try cup mad sos gel pen bob mop ron le da r fr km sr")  # also words, in a column's name
_SALE = (
    "sale sale-price special special-price promo promotion promo-price discount offer angebot aktion aktions "
    "sonderpreis angebotspreis aktionspreis oferta promocja actie акция"
)


def _joined(firsts: str, seconds: str) -> str:
    return " ".join(f"{first}-{second}" for first in firsts.split() for second in seconds.split())


_TERMS = {
    "sale from": _joined(_SALE, "from from-date start starts start-date begin valid-from von ab beginn début desde od")
    + " date-sale-price-starts datum-an-dem-angebotspreis-beginnt date-de-début-de-promo début-promo "
    "día-en-que-empieza-el-precio-rebajado data-in-cui-inizia-il-prezzo-in-offerta startdatum-actieprijs "
    "data-rozpoczęcia-promocji дата-начала-действия-скидки date-on-sale-from",
    "sale until": _joined(
        _SALE, "to to-date until end ends end-date expires valid-to valid-until bis ende fin hasta do"
    )
    + " date-sale-price-ends datum-an-dem-angebotspreis-endet date-de-fin-de-promo fin-promo "
    "día-en-que-termina-el-precio-rebajado data-in-cui-termina-il-prezzo-in-offerta einddatum-actieprijs "
    "data-zakończenia-promocji дата-окончания-действия-скидки date-on-sale-to",
    "sale dates": _joined(_SALE, "effective-date dates period zeitraum"),
    "on sale": "on-sale is-on-sale sale-active promo-active on-promotion im-angebot aktion-aktiv en-promo en-oferta "
    "en-solde in-offerta in-promozione",
    "availability": "availability available is-available in-stock is-in-stock stock-status availability-status "
    "stock-availability inventory-status verfügbarkeit verfügbar lieferbar lieferstatus lagerstatus vorrätig auf-lager "
    "disponibilité disponible en-stock disponibilidad en-inventario disponibilità disponibile in-magazzino "
    "disponibilidade em-estoque beschikbaarheid op-voorraad dostępność dostępny w-magazynie dostupnost skladem "
    "tillgänglighet saatavuus elérhetőség наличие в-наличии наявність 在庫状況",
    "sold out": "sold-out is-sold-out out-of-stock is-out-of-stock unavailable discontinued ausverkauft épuisé agotado "
    "esaurito uitverkocht inactive disabled archived hidden",
    "stock": "stock stock-level stock-quantity stock-qty stock-count current-stock inventory inventory-quantity "
    "inventory-qty variant-inventory-qty available-quantity quantity-available qty-available quantity-in-stock on-hand "
    "current-stock-level quantity-on-hand "
    "qty-on-hand qty quantity bestand lagerbestand lager lagermenge quantité existencias inventario giacenza magazzino "
    "estoque voorraad stan stan-magazynowy sklad lagersaldo készlet stoc stok остаток остатки "
    "запасы 在庫 在庫数 库存 재고",
    "backorders": "backorders backorders-allowed allow-backorders variant-inventory-policy inventory-policy "
    "continue-selling-when-out-of-stock",
    "stock tracked": "variant-inventory-tracker inventory-tracker inventory-tracking manage-stock track-inventory",
    "active": "active is-active enabled published published-on-online-store visible is-visible product-online aktiv "
    "veröffentlicht actif publié activo publicado attivo pubblicato actief gepubliceerd aktywny opublikowano "
    "опубликован",
    "status": "status listing-status product-status offer-status statut estado stato статус",
    "shipping": "shipping shipping-cost shipping-costs shipping-price shipping-fee shipping-rate shipping-charge "
    "shipping-amount delivery-cost delivery-costs delivery-price delivery-fee delivery-charge local-delivery-cost "
    "delivery-costs-dhl delivery-costs-dpd delivery-costs-gls delivery-costs-hermes delivery-costs-ups "
    "postage p&p freight versand versandkosten lieferkosten porto frais-de-port frais-de-livraison envío "
    "gastos-de-envío coste-de-envío costo-de-envío spedizione spese-di-spedizione costo-spedizione frete "
    "verzendkosten koszt-dostawy koszt-wysyłki cena-dopravy poštovné doprava frakt fraktkostnad fragt toimituskulut "
    "szállítási-költség стоимость-доставки 送料 运费 배송비",
    "delivery": "delivery lieferung livraison entrega consegna levering dostawa wysyłka доставка",  # a cost, or days
    "free shipping": "free-shipping free-delivery versandkostenfrei livraison-gratuite envío-gratis",
    "price basis": "price-unit price-per per price-basis price-quantity price-qty price-uom pricing-unit "
    "preiseinheit pe "
    "preis-pro preis-je preisbasis preismenge unité-de-prix prix-par precio-por prezzo-per prijs-per prijseenheid "
    "cena-za цена-за billing-period billing-cycle billing-interval",
    "tax included": _joined(TAX_WORDS, "included incl inclusive inklusive enthalten incluse incluido inclusa")
    + " "
    + _joined("incl inkl includes including price-includes prices-include", TAX_WORDS)
    + " is-gross value-added-tax-included",
    "tax excluded": f"{_joined(TAX_WORDS, 'excluded exclusive')} {_joined('excl excludes plus zzgl', TAX_WORDS)} "
    "is-net",
    "tax rate": f"{_joined(TAX_WORDS, 'rate percent percentage pct satz tarief')} taux-tva taux-de-tva aliquota-iva "
    "tipo-iva stawka-vat sazba-dph ставка-ндс",
    "tax": f"{TAX_WORDS} price-type preisart preistyp",
    "deleted": "delete deleted is-deleted to-delete delete-flag deleted-flag remove removed is-removed withdrawn "
    "löschen "
    "gelöscht löschkennzeichen supprimer supprimé eliminar eliminado eliminato verwijderd usuń usunięty удалить удалён "
    "削除 删除",
    "deleted at": "deleted-at removed-at",
    "action": "action change-type update-type add-delete update-delete command",
    "date": _joined("scraped crawled observed seen captured fetched checked collected updated modified", "at on date")
    + " scraped updated modified last-seen last-updated last-update last-modified last-checked scrape-date crawl-date "
    "price-date snapshot-date update-date date-updated date-modified date-seen date-scraped as-of timestamp datetime "
    "date datum preisdatum änderungsdatum geändert-am aktualisiert aktualisiert-am mise-à-jour date-de-mise-à-jour "
    "fecha fecha-de-actualización actualizado data-aggiornamento data-aktualizacji дата "
    "дата-обновления 日付 更新日 日期",
}
# Any other name for a sale's first or last day is made of one of its own words, and some of those that follow.
_ENDS = {
    "sale from": keys(
        "from start starts begin begins von ab beginn début du desde inicio inizio dal van vanaf od från"
    ),
    "sale until": keys(
        "to until till end ends bis ende fin au hasta fine al fim até tot t/m einde do slut до окончание"
    ),
}
_OF_A_PERIOD = keys(
    f"{_SALE} offre solde soldes rebaja promoción promozione promoção offerta aanbieding actieprijs promocji rabatt "
    "kampanj акции valid validity gültig valable válido válida valido geldig ważna date datum fecha data дата"
)
_FILLERS = keys("price preis prix precio prezzo prijs cena of on de la del da di der")
_TERM_KEYS = {name: (term, rank) for term, names in _TERMS.items() for rank, name in enumerate(keys(names))}


class PriceName(NamedTuple):
    """What the name of a price's column says."""

    stem: str  # its key without the following
    said: Qualifiers
    scale: int  # 100 for cents

    @property
    def is_plain(self) -> bool:
        return self.said == UNSAID and self.scale == 1

    @property
    def is_sale(self) -> bool:
        return self.stem in SALE_KEYS


@lru_cache(10_000)
def price_name(name: str) -> PriceName:
    words = plain(re.sub("[_.]", " ", _CAMEL.sub(" ", name[:200]))).replace("-", " ")
    words = _JOINED.sub(_parted, words)
    words, said = without_qualifiers(words)
    scale = next((scale for scale, pattern in _SCALES.items() if pattern.search(words)), 1)
    parts = re.findall(r"[^\s()\[\],/]+", _SCALES[scale].sub(" ", words) if scale > 1 else words)
    for part in parts[::-1] if len(parts) > 1 else ():
        is_word = key(part) in _NO_CURRENCY and part.upper() not in name
        if not is_word and (currency := known_currency(part)):
            said, parts = Qualifiers(currency).over(said), [one for one in parts if one != part]
            break
    stem = key(" ".join(part for part in parts if part not in ("in", "en", "w", "v")))
    if joined := re.fullmatch("(.+?)(?:in)?(eur|usd|gbp|pln|czk|chf)", stem):
        stem, said = joined[1], Qualifiers(joined[2].upper()).over(said)
    return PriceName(stem, said, scale)


def _parted(word: re.Match[str]) -> str:
    return f"{word[2]} {'' if word[1].endswith('tto') else 'pro '}{word[1].removesuffix('s')}"


def price_columns(names: Sequence[str]) -> list[str]:
    """Best first: sale prices, then prices of the whole offer and with tax before others."""
    ranks, spellings = {}, (*FIELD_KEYS["price"], *WEAK_KEYS["price"], *_LIST_KEYS)
    for name in names:
        if not _PRICE_WORD.search(key(name)):
            continue
        stem, said, _ = read = price_name(name)
        if form := next((form for form in (stem, key(name), plain_key(name)) if form in spellings), ""):
            if key(name) in _TERM_KEYS or (_NEVER_REMARK.search(plain(name)) and stem not in WEAK_KEYS["price"]):
                continue
            is_weak = form not in FIELD_KEYS["price"]
            tax = {False: 0, None: 1, True: 2}[said.is_net]
            ranks[name] = (not read.is_sale, bool(said.basis), is_weak, tax == 2, spellings.index(form), tax)
    found = sorted(ranks, key=ranks.__getitem__)
    if any(ranks[name][:3] == (True, False, False) for name in found):
        return [name for name in found if not any(ranks[name][1:3])]
    return found


def is_list_price(name: str) -> bool:
    return key(name) in _NEVER or plain_key(name) in (*_NEVER, *_LIST_KEYS)


def term_columns(names: Sequence[str]) -> dict[str, list[str]]:
    """For each term, its columns, best first."""
    found = []
    for name in names:
        inner = re.sub(r"^(?:offers?|price|pricing|variants?)\.", "", name)
        forms = [key(name), plain_key(name), key(inner)]
        if re.match("shipping|deliver|versand", forms[0]):  # with a currency, or in cents
            forms.append(price_name(name).stem)
        if known := next((_TERM_KEYS[form] for form in forms if form in _TERM_KEYS), None):
            found.append(("tax rate" if known[0] == "tax" and "%" in name else known[0], known[1], name))
        elif end := _end_of_a_sale(name):
            found.append((end, len(_TERM_KEYS), name))
    terms: dict[str, list[str]] = {}
    for term, _, name in sorted(found):
        terms.setdefault(term, []).append(name)
    return terms


def _end_of_a_sale(name: str) -> str:
    words = set(map(plain_key, re.split(r"[\s_.()-]+", _CAMEL.sub(" ", name[:200])))) - {""}
    own = words.difference(_OF_A_PERIOD, _FILLERS)
    is_period = len(own) == 1 and not words.isdisjoint(_OF_A_PERIOD)
    return next((term for term, ends in _ENDS.items() if is_period and own <= {*ends}), "")
