"""Reviewed clusters, as the merges that they ask of a live model."""

from collections import defaultdict
from typing import NamedTuple

from offermatch.core.errors import InputError
from offermatch.core.records import completeness
from offermatch.io.prices.states import flag
from offermatch.io.reading import read_rows
from offermatch.io.sources import Source
from offermatch.store.merging import Merged
from offermatch.store.store import Store

REDIRECT_COLUMNS = ("old_id", "new_id")


class _Member(NamedTuple):
    place: str  # for messages
    id: str
    is_canonical: bool


def merge(store: Store, clusters: Source, dry_run: bool = False) -> Merged:
    """Each cluster's canonical record survives, or else its most complete one. A repeat changes nothing."""
    members, seen, survivors = defaultdict(list), dict[str, str](), dict[str, str]()
    for place, cells in read_rows(clusters, "clusters", ("id", "cluster_id"), ("canonical",)):
        if seen.setdefault(cells["id"], cells["cluster_id"]) != cells["cluster_id"]:
            raise InputError(f"{place}: the record '{cells['id']}' is in two clusters. Remove one of its rows.")
        if cells["id"] and cells["cluster_id"]:
            members[cells["cluster_id"]].append(_Member(place, cells["id"], bool(flag(cells["canonical"]))))
    with store.database.writing():
        for own in (own for own in members.values() if len(own) > 1):
            live = {store.resolved(one.id): one for one in own}
            if unknown := [one for id_, one in live.items() if id_ not in store]:
                raise InputError(
                    f"{unknown[0].place}: the product '{unknown[0].id}' is not in the catalog, so nothing was changed. "
                    "Remove its row, or run dedup on this model again."
                )
            chosen, products = {store.resolved(one.id) for one in own if one.is_canonical}, store.latest(live)
            survivor = min(chosen or live, key=lambda id_: (-completeness(products[id_]), id_))
            survivors |= {id_: survivor for id_ in live if id_ != survivor}
        for survivor in survivors.values():  # an earlier merge may have put one product in two of the clusters
            if survivor in survivors:
                raise InputError(f"The product '{survivor}' is now in two of the clusters. Run dedup again.")
        return store.merge(survivors, dry_run)
