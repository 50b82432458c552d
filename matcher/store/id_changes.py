"""Which products of a catalog have only changed their id in its next export. In doubt, none has."""

from collections import defaultdict
from collections.abc import Callable, Container, Hashable, Iterable, Iterator, Mapping

from offermatch.core.records import Product, has_title
from offermatch.facts.barcodes import parse_barcodes


def moved_ids(before: Iterable[Product], after: Mapping[str, Product], barred: Container[str] = ()) -> dict[str, str]:
    """For each id that has lost its text, the id that has gained it. The `barred` ids gain none."""
    stayed, left = set[str](), list[Product]()
    for old in before:
        if (new := after.get(old.id)) and _text(old) == _text(new) and _barcodes_agree(old, new):
            stayed.add(old.id)
        elif has_title(old):
            left.append(old)
    if not (losers := _grouped(left, _text)):
        return {}
    holders = _grouped((one for one in after.values() if _text(one) in losers and one.id not in barred), _text)
    pairs = (pair for text, news in holders.items() for pair in _paired(losers[text], news, stayed))
    return {old.id: new.id for old, new in pairs if old.id != new.id}


def unblocked(moves: dict[str, str], is_taken: Callable[[str], bool]) -> dict[str, str]:
    """A product can have a taken id only if its holder moves on. Otherwise two products would share their labels."""
    old_ids = {new: old for old, new in moves.items()}
    for id_ in moves.values():
        if id_ not in moves and is_taken(id_):
            while id_ in old_ids:
                id_ = old_ids.pop(id_)
    return {old: new for new, old in old_ids.items()}


def _paired(olds: list[Product], news: list[Product], stayed: set[str]) -> Iterator[tuple[Product, Product]]:
    """Of one text. Several are told apart by barcode, then by description and price, and last by their order."""
    if len(olds) == len(news) == 1:
        if news[0].id not in stayed and _barcodes_agree(olds[0], news[0]):
            yield olds[0], news[0]
        return
    by_barcodes = _grouped(news, _barcodes)
    for barcodes, group in _grouped(olds, _barcodes).items():
        gone, come = sorted(group, key=_details), sorted(by_barcodes[barcodes], key=_details)
        is_alike = len(gone) == len(come) == 1 or list(map(_details, gone)) == list(map(_details, come))
        if is_alike and stayed.isdisjoint(product.id for product in come):
            yield from zip(gone, come, strict=True)


def _text(product: Product) -> Hashable:
    return product.title, product.brand, product.mpn, frozenset(product.attributes.items())


def _details(product: Product) -> tuple[str, float]:
    return product.description, product.price or 0


def _barcodes(product: Product) -> frozenset[str]:
    """A shop's own number tells its products apart too."""
    return parse_barcodes(product.gtin) or frozenset({product.gtin} - {""})


def _barcodes_agree(old: Product, new: Product) -> bool:
    return old.gtin == new.gtin or not (old.gtin and new.gtin) or not _barcodes(old).isdisjoint(_barcodes(new))


def _grouped(products: Iterable[Product], key: Callable[[Product], Hashable]) -> dict[Hashable, list[Product]]:
    groups = defaultdict(list)
    for product in products:
        groups[key(product)].append(product)
    return groups
