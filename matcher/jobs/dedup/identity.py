"""Cluster ids that do not depend on row order, and that last from one run to the next."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from offermatch.core.errors import InputError
from offermatch.io.reading import read_columns
from offermatch.io.sources import Source


def read_previous(source: Source) -> dict[str, str]:
    """Each record's cluster id in an earlier result."""
    previous: dict[str, str] = {}
    for place, (record, cluster) in read_columns(source, "previous", ("id", "cluster_id")):
        if cluster and previous.setdefault(record, cluster) != cluster:
            raise InputError(f"{place}: the record '{record}' is in two clusters. Remove one of its rows.")
    return previous


def cluster_ids(clusters: Sequence[Sequence[str]], previous: Mapping[str, str]) -> list[str]:
    """An earlier id goes to the cluster that has most of its records. A new id is never one that was in use."""
    names = [min(members) for members in clusters]
    members = ((number, id_) for number, ids in enumerate(clusters if previous else ()) for id_ in ids)
    overlaps = Counter((number, previous[id_]) for number, id_ in members if id_ in previous)
    ids, taken = [""] * len(clusters), set()
    for number, old in sorted(overlaps, key=lambda key: (-overlaps[key], key[1], names[key[0]])):
        if not ids[number] and old not in taken:
            ids[number] = old
            taken.add(old)
    taken.update(previous.values())
    for number in sorted((number for number, id_ in enumerate(ids) if not id_), key=names.__getitem__):
        new = hashed_id("c", names[number])
        while new in taken:
            new = hashed_id("c", new)
        ids[number] = new
        taken.add(new)
    return ids


def changes(
    current: Mapping[str, str], previous: Mapping[str, str]
) -> tuple[dict[str, tuple[str, ...]], dict[str, tuple[str, ...]]]:
    """Merges, as a cluster and the earlier ones in it; and splits, as an earlier cluster and those it went to."""
    sources, targets = defaultdict(set), defaultdict(set)
    for record in current.keys() & previous.keys():
        sources[current[record]].add(previous[record])
        targets[previous[record]].add(current[record])
    merges, splits = (
        {cluster: tuple(sorted(others)) for cluster, others in sorted(links.items()) if len(others) > 1}
        for links in (sources, targets)
    )
    return merges, splits


def hashed_id(letter: str, text: str) -> str:
    """The letter keeps a spreadsheet from seeing a number."""
    return letter + hashlib.sha256(text.encode()).hexdigest()[:12]
