"""The report's families, each as a small table of what varies."""

import heapq
from collections import defaultdict
from collections.abc import Sequence

from offermatch.apps.pages.layout import Html, card, note, section, side_by_side, table
from offermatch.core.records import Product
from offermatch.io.writing import price_cell
from offermatch.jobs.dedup.results import Duplicates

_FAMILIES_SHOWN, _VARIANTS_SHOWN, _MOST_WORDS = 12, 10, 40


def families_section(duplicates: Duplicates) -> Html:
    families = defaultdict(list)
    for member in duplicates:
        if member.canonical:
            families[member.family_id].append(member.record)
    several = [(id_, variants) for id_, variants in families.items() if len(variants) > 1]
    if not several:
        return Html()
    shown = heapq.nlargest(_FAMILIES_SHOWN, several, key=lambda family: len(family[1]))
    cards = [_family(*family) for family in shown]
    return section(
        "Families",
        note(f"Variants of one model, which stay separate products. Largest first: {len(shown)} of {len(several):,}."),
        *(side_by_side(*cards[start : start + 2]) for start in range(0, len(cards), 2)),
    )


def _family(family_id: str, variants: Sequence[Product]) -> Html:
    titles = [variant.title.split()[:_MOST_WORDS] for variant in variants]
    common = set(titles[0]).intersection(*titles)
    columns = {"Variant": [" ".join(word for word in words if word not in common) for words in titles]}
    for name in dict.fromkeys(name for variant in variants for name in variant.attributes):
        columns[name] = [variant.attributes.get(name, "") for variant in variants]
    columns["Price"] = [price_cell(variant.price) for variant in variants]
    varying = {name: cells for name, cells in columns.items() if len(set(cells)) > 1}
    rows = list(zip((variant.id for variant in variants), *varying.values(), strict=True))[:_VARIANTS_SHOWN]
    caption = f"{family_id}: {len(variants):,} products" + f", of which {len(rows)} are shown" * (
        len(rows) < len(variants)
    )
    name = " ".join(word for word in titles[0] if word in common) or " ".join(titles[0])
    return card(name, caption, table(("Id", *varying), rows))
