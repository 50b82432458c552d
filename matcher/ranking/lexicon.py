"""Differences by name, so that confirmed matches can teach which ones matter in this catalog."""

from offermatch.facts.profile import Kind
from offermatch.ranking.pair import Pair, Side

_CROSSED = 24  # with more differing words than this, pairs of them say nothing


def differences(pair: Pair) -> list[str]:
    """Such as "offer refurbished", "swap lemon lime" or "suffix uk"."""
    mine, theirs = _lacking(pair.offer), _lacking(pair.product)
    names = [f"offer {word}" for word in mine] + [f"product {word}" for word in theirs]
    if len(mine) * len(theirs) <= _CROSSED:
        names += [f"swap {one} {other}" for one in mine for other in theirs]
    if code := pair.code:
        names += [
            f"suffix {code.first_suffix} {code.second_suffix}",
            f"prefix {code.first_prefix} {code.second_prefix}",
            f"suffix-length {pair.product.profile.atoms[0].key} {len(code.first_suffix)} {len(code.second_suffix)}",
        ]
    offer, product = pair.offer.profile.record, pair.product.profile.record
    if offer.category and product.category:
        names.append(f"category {offer.category} | {product.category}")
    if pair.offer.profile.brand != pair.product.profile.brand:
        names.append(f"brand {pair.offer.profile.brand} {pair.product.profile.brand}")
    return names


def _lacking(side: Side) -> list[str]:
    return list(dict.fromkeys(atom.key for atom in side.missing if atom.kind != Kind.CODE or len(atom.key) < 4))
