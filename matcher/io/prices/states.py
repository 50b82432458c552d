"""Cells that say whether an offer can be bought, and what its shipping and tax are."""

import re
from functools import lru_cache

from offermatch.core.terms import Availability
from offermatch.io import values
from offermatch.io.currencies import known_currency
from offermatch.io.names import key, keys
from offermatch.io.prices.cells import FREE_WORDS, SHIPPING_WORDS, quote
from offermatch.io.prices.qualifiers import TAX_WORDS, any_of

_YES = keys("1 true t yes y x on ja j oui sí si sim tak ano igen evet kyllä да так wahr vrai verdadero vero はい 是")
_NO = keys("0 false f no n off nein non não nee nej nei nie ne nem hayır ei нет ні falsch faux falso いいえ 否")
_AVAILABLE = (
    "stock in_stock instock available availability lieferbar verfügbar vorrätig lager lagernd lagerware disponib* "
    "estoque existencias magazzino voorraad leverbaar beschikbaar dostępn* stanie magazynie sklad* dostupn* "
    "tillgänglig varastossa saatavilla raktáron készleten stoc stokta διαθέσιμο наличии наявності доступ* 在庫あり "
    "有货 现货 재고"
)
_ORDERABLE = re.compile(
    any_of("pre_order* back_order* pre_sale made_to_order vorbestell* précommande sur_commande под_заказ предзаказ")
)
_SOLD_OUT = re.compile(
    any_of(
        "sold_out out_of_stock oos unavailable discontinued ended expired end_of_life eol coming_soon notify_me "
        "ausverkauft vergriffen ausgelistet eingestellt épuisé* rupture indisponib* agotad* descatalogad* esgotad* "
        "esaurit* uitverkocht niedostępn* wyprzedan* brak vyprodán* vypredan* nedostupn* slut slutsåld udsolgt utsolgt "
        "loppu* elfogyott epuizat tükendi εξαντλ* распродан* отсутствует недоступ* закончил* 在庫なし "
        "在庫切れ 売り切れ "
        "品切れ 完売 缺货 无货 售罄 품절"
    )
    + "|"
    + any_of(
        "not no out nicht kein* non pas plus hors sin sem não fuera fora niet geen nie není ej inte ikke ei nincs nu "
        "нет не немає μη"
    )
    + rf".{{0,20}}{any_of(_AVAILABLE)}|{any_of('stok*')} yok"
)
_IN_STOCK = re.compile(any_of(f"{_AVAILABLE} limited* online_only in_store_only left ships sofort"))
_COUNT = re.compile(r"(?:[<>≥]=?\s*)?([-−]?\d+(?:[.,]\d+)*)\s*\+?(?:\s*[^\W\d][\w .]{0,20})?")
_INACTIVE = keys(
    "inactive disabled draft archived hidden private unpublished paused suspended offline closed incomplete inaktiv "
    "deaktiviert entwurf archiviert gesperrt inactif désactivé brouillon inactivo borrador inativo inattivo inactief "
    "nieaktywny neaktivní неактивен неактивный"
)
_DELETED = keys(
    "delete deleted del remove removed withdraw withdrawn löschen gelöscht entfernen supprimer supprimé eliminar "
    "eliminado borrar elimina eliminato cancella verwijderen verwijderd usuń usunięty smazat удалить удалён 削除 删除"
)
_FREE = re.compile(rf"(?:{any_of(f'{FREE_WORDS} {SHIPPING_WORDS} standard')}|\W)+")
_IS_FREE = re.compile(any_of(FREE_WORDS))
_SHIPPING = re.compile(any_of(f"{SHIPPING_WORDS} plus zzgl flat rate standard") + r"\.?|\+")
_ZERO = re.compile(r"(\D*)0+(?:[.,]0*|,-)?(\D*)")
_SERVICE = re.compile(
    r"(?:^|[,;]\s*)([a-z]{2}|):(?:[^:,;]*:){0,5}?([^:,;\d]{0,4}\d+(?:[.,]\d+)? ?[a-z€$£]{1,3}|\d+\.\d+|\d+$)"
)
_RATE = re.compile(rf"(?:{any_of(TAX_WORDS)}[ _]?)?(\d\d?(?:[.,]\d{{1,4}})?)\s*(%?)")
_HIGHEST_RATE = 27  # Hungary's


@lru_cache(1_000)
def flag(cell: str) -> bool | None:
    word = "" if cell.startswith("-") else key(cell.removesuffix(".0"))
    return True if word in _YES else False if word in _NO else None


@lru_cache(10_000)
def availability(cell: str) -> Availability:
    """From words, a count, a flag or a schema.org address."""
    words = values.plain(cell[:100].rpartition("schema.org/")[2]).replace("_", " ")
    if _ORDERABLE.search(words):
        return "in stock"
    if _SOLD_OUT.search(words):
        return "sold out"
    if count := _COUNT.fullmatch(words):
        is_some = words[0] == ">" or (count[1].strip("0.,") and count[1][0].isdigit())
        return "in stock" if is_some else "" if re.search(any_of("day* tag* h jour*"), words) else "sold out"
    if (is_available := flag(cell)) is not None:
        return "in stock" if is_available else "sold out"
    if _IN_STOCK.search(words) or words == "unlimited":
        return "in stock"
    return "sold out" if key(cell) in _INACTIVE else ""


def is_inactive(status: str) -> bool:
    """A number is a shop's own code."""
    return key(status) in _INACTIVE or (not status[0].isdigit() and availability(status) == "sold out")


def is_deletion(action: str) -> bool:
    return key(action) in _DELETED


@lru_cache(10_000)
def shipping(cell: str, currency: str) -> float | None:
    """Of several services, the cheapest in the first country. A cost in another currency than the price is unknown."""
    words = values.plain(cell[:2_000])
    services = _SERVICE.findall(words) if ":" in words else []
    if services:
        costs = [(country, cost) for country, one in services if (cost := _cost(one, currency)) is not None]
        return min((cost for country, cost in costs if country == costs[0][0]), default=None)
    if len(words) < 40 and _IS_FREE.search(words) and _FREE.fullmatch(words):
        return 0.0
    return _cost(_SHIPPING.sub(" ", words).strip(), currency)


def _cost(words: str, currency: str) -> float | None:
    if zero := _ZERO.fullmatch(words):
        return 0.0 if not (rest := (zero[1] + zero[2]).strip()) or known_currency(rest) else None
    found = quote(words)
    is_foreign = currency.isupper() and found.said.currency.isupper() and found.said.currency != currency
    return None if is_foreign or found.said.basis else values.price(found.number)


@lru_cache(1_000)
def tax_rate(cell: str, is_rate: bool) -> float | None:
    """A column named only "VAT" may hold amounts, which have cents."""
    if (found := _RATE.fullmatch(values.plain(cell))) is None:
        return None
    rate = float(found[1].replace(",", "."))
    if found[2]:
        return rate
    if not is_rate and (rate > _HIGHEST_RATE or re.search(r"[1-9]\d?[.,]\d\d", found[1]) or 0.27 < rate < 1):
        return None
    return round(rate * 100, 4) if rate < 1 else rate
