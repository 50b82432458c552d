"""A dedup result as one self-contained HTML page."""

import heapq
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from offermatch.apps.pages.charts import Axis, bar_chart
from offermatch.apps.pages.differences import highlight
from offermatch.apps.pages.family_tables import families_section
from offermatch.apps.pages.layout import Html, card, join, note, page, section, side_by_side, table, tag, tiles
from offermatch.core.records import Product, variant_title
from offermatch.jobs.dedup.results import Cluster, DoubtfulPair, Duplicates, Member
from offermatch.jobs.dedup.summary import shape_summary

_LARGEST_SHOWN = 10
_WEAKEST_SHOWN = 20
_MEMBERS_SHOWN = 6
_PAIRS_SHOWN = 30
_LONGEST_TITLE = 300
_SIZE_BANDS = ((1, 1), (2, 2), (3, 5), (6, 10), (11, 50), (51, None))
_LAST_BAR = 20


def as_html(duplicates: Duplicates, name: str) -> Html:
    groups = [cluster for cluster in duplicates.clusters if len(cluster.members) > 1]
    found = [_sizes(duplicates), _largest(groups), _weakest(groups)] if groups else [note("No duplicates were found.")]
    return page(
        "Duplicates",
        f"{name}, at the threshold {duplicates.threshold:g}. {shape_summary(duplicates)}",
        _headline(duplicates, len(groups)),
        *found,
        _doubtful(duplicates.doubtful),
        families_section(duplicates),
        _changes(duplicates),
    )


def _headline(duplicates: Duplicates, groups: int) -> Html:
    records, products = len(duplicates), len(duplicates.clusters)
    return tiles(
        ("Records", f"{records:,}", "in the catalog"),
        ("Products", f"{products:,}", f"{groups:,} with more than one record"),
        ("Duplicates", f"{records - products:,}", f"{(records - products) / max(records, 1):.1%} of the records"),
        ("Largest cluster", f"{len(duplicates.clusters[0].members) if products else 0:,}", "records"),
        ("Doubtful pairs", f"{len(duplicates.doubtful):,}", "left apart, for review"),
    )


def _sizes(duplicates: Duplicates) -> Html:
    sizes = [len(cluster.members) for cluster in duplicates.clusters]
    counts = Counter(min(size, _LAST_BAR) for size in sizes if size > 1)
    x = Axis.over("Records in the cluster", 1, max(5, *counts) + 1)
    y = Axis.over("Clusters", 0, max(5, *counts.values()))
    chart = bar_chart([(size - 0.5, size + 0.5, count) for size, count in sorted(counts.items())], x, y)
    caption = "Records that stand alone are left out."
    if max(sizes) > _LAST_BAR:
        caption += f" The bar at {_LAST_BAR} holds all larger clusters too."
    rows = []
    for low, high in _SIZE_BANDS:
        band = [size for size in sizes if low <= size <= (high or size)]
        label = f"{low} or more" if high is None else str(low) if low == high else f"{low} to {high}"
        rows.append((label, f"{len(band):,}", f"{sum(band):,}"))
    bands = table(("Size", "Clusters", "Records"), rows, numeric={1, 2})
    return section(
        "Cluster sizes",
        side_by_side(card("Clusters of each size", caption, chart), card("In figures", "Every record counts.", bands)),
    )


def _largest(groups: Sequence[Cluster]) -> Html:
    return _clusters("Largest clusters", groups[:_LARGEST_SHOWN])


def _weakest(groups: Sequence[Cluster]) -> Html:
    uncertain = (cluster for cluster in groups if cluster.probability < 1)
    weakest = heapq.nsmallest(_WEAKEST_SHOWN, uncertain, key=lambda cluster: (cluster.probability, cluster.id))
    if not weakest:
        return section("Weakest clusters", note("No cluster has an uncertain member."))
    return _clusters("Weakest clusters", weakest)


def _clusters(title: str, clusters: Sequence[Cluster]) -> Html:
    caption = "The canonical record, then the least certain members. Marked: the words in which they differ from it."
    return section(title, note(caption), *(side_by_side(_cluster(cluster)) for cluster in clusters))


def _cluster(cluster: Cluster) -> Html:
    canonical, *others = cluster.members
    shown = heapq.nsmallest(_MEMBERS_SHOWN - 1, others, key=lambda member: member.probability)
    rows = [_member(canonical, [member.record for member in shown])]
    rows += [_member(member, [canonical.record]) for member in shown]
    caption = f"{cluster.id}: {len(cluster.members):,} records"
    if len(shown) < len(others):
        caption += f", of which {len(rows)} are shown"
    return card(_title(canonical.record), caption, table(("Record", "Probability", "Reasons"), rows, numeric={1}))


def _member(member: Member, others: Sequence[Product]) -> tuple[str, ...]:
    record = _record(member.record, others, ", canonical" if member.canonical else "")
    return record, f"{member.probability:.1%}", note("; ".join(member.reasons))


def _doubtful(pairs: Sequence[DoubtfulPair]) -> Html:
    if not pairs:
        return section("Doubtful pairs", note("There are none."))
    rows = [
        (
            _record(pair.first, [pair.second]),
            _record(pair.second, [pair.first]),
            f"{pair.probability:.1%}",
            note("; ".join(pair.reasons)),
        )
        for pair in pairs[:_PAIRS_SHOWN]
    ]
    return section(
        "Doubtful pairs",
        note(f"Left apart, but perhaps one product. Likeliest first: {len(rows)} of {len(pairs):,}."),
        table(("Record", "Other record", "Probability", "Reasons"), rows, numeric={2}),
    )


def _changes(duplicates: Duplicates) -> Html:
    if not (duplicates.merges or duplicates.splits):
        return Html()
    titles = {cluster.id: _title(cluster.canonical) for cluster in duplicates.clusters}
    merges = [(", ".join(old), _named([new], titles)) for new, old in duplicates.merges.items()]
    splits = [(old, _named(new, titles)) for old, new in duplicates.splits.items()]
    cards = (
        card(title, f"{len(rows):,} in all.", table(("Before", "Now"), rows))
        for title, rows in (("Merges", merges), ("Splits", splits))
        if rows
    )
    return section("Since the previous run", side_by_side(*cards))


def _named(ids: Sequence[str], titles: Mapping[str, str]) -> Html:
    return join(join([tag("div", titles[id_], dir="auto"), note(id_)]) for id_ in ids)


def _record(record: Product, others: Sequence[Product], remark: str = "") -> Html:
    title = highlight(_title(record), *map(_title, others))
    return join([tag("div", title, dir="auto"), note(record.id + remark)])


def _title(record: Product) -> str:
    title = record.title if len(record.title) <= _LONGEST_TITLE else record.title[:_LONGEST_TITLE] + "…"
    return variant_title(replace(record, title=title))
