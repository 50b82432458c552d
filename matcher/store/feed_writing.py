"""Putting a file's feeds in place, with what they add to the history."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from itertools import count
from sqlite3 import Connection
from typing import Any, NamedTuple

import numpy as np

from offermatch.core.errors import ModelBusyError
from offermatch.model.weighing.habits import merged, seller_key
from offermatch.model.weighing.profiles import Profile
from offermatch.store import feed_undoing, journal
from offermatch.store.database import log_changes
from offermatch.store.feeds import LISTING, LISTING_SLOTS, TRACK, Answer, Listing, StoredFeed
from offermatch.store.history import GoneOffer, State, keep_gone, put_state
from offermatch.store.journal import Steps
from offermatch.store.spellings import registered
from offermatch.store.staging import Staging, retire
from offermatch.store.store import Store

_NEVER = 2**62  # a stamp
_SIGHTINGS_KEPT = 5_000  # of each seller; set by hand
_INSERT = f"""INSERT INTO feed_offers (feed, {LISTING}, {", ".join(Answer._fields)})
    VALUES (?, {LISTING_SLOTS}, {", ".join("?" * len(Answer._fields))})"""


class Row(NamedTuple):
    seller: str
    listing: tuple[Any, ...]  # its values
    answer: Answer
    state: State | None  # if it has changed
    is_stored: bool  # the seller's stored feed has it


class SellerFeed(NamedTuple):
    feed: StoredFeed
    profile: Profile
    seen: np.ndarray  # sightings, also of other sellers
    stamps: list[tuple[int, bool]]  # of the feeds that it was compared with
    stamp: int | None  # None if it adds nothing to the history
    following: int | None  # if it is older than the stored feed, which then stays
    is_partial: bool
    missing: Sequence[tuple[int, State]]  # the offers that it lacks, by track
    gone: Sequence[GoneOffer]


class _Changes(NamedTuple):
    """What is left for the last transaction."""

    states: list[tuple[str, int, State]]
    gone: list[GoneOffer]
    back: list[tuple[int]]
    touched: dict[str, list[int]]  # by seller, the known offers among all those


def write_feeds(
    store: Store, feeds: Sequence[SellerFeed], rows: Iterable[Row], size: int, summary: str, check: Callable[[], object]
) -> None:
    """All of it or none. There are `size` rows."""
    staging, changes = Staging(store.database, len(feeds), size), _Changes([], [], [], defaultdict(list))
    by_seller = {one.feed.seller: (number, one) for number, one in enumerate(feeds, staging.first_feed)}
    try:
        first_states: list[tuple[Any, ...]] = []  # of new offers, which nobody can see yet
        staging.insert(_INSERT, _staged(rows, by_seller, count(staging.first_track), changes, first_states))
        staging.insert("INSERT INTO states VALUES (?, ?, ?, ?, ?)", first_states)
        steps, replaced = Steps(), dict[str, int | None]()
        steps.summary = summary
        steps.add("new tracks", [staging.first_track, staging.first_track + size])
        for seller, (number, one) in by_seller.items():
            with store.database.reading() as sql:
                replaced[seller] = old = feed_undoing.feed_number(sql, seller)
            if old is not None and one.following is None:
                feed_undoing.keep_offers(store.database, steps, seller, old, number)
        with staging.publishing() as sql:
            check()
            for seller, (number, one) in by_seller.items():
                now = store.history.stamps(seller), feed_undoing.feed_number(sql, seller), registered(sql, seller)
                if now != (one.stamps, replaced[seller], seller):
                    raise ModelBusyError(f"Another feed of '{seller}' was stored meanwhile. Give this one again.")
                tracks = {
                    *changes.touched[seller],
                    *(track for track, _ in one.missing),
                    *(own.track for own in one.gone),
                }
                feed_undoing.keep_past(sql, steps, seller, sorted(tracks), one.stamp or _NEVER)
                _publish(sql, number, one, steps)
            for seller, track, state in changes.states:
                put_state(sql, track, by_seller[seller][1].stamp or 0, state, by_seller[seller][1].following)
            sql.executemany("DELETE FROM gone_offers WHERE track = ?", changes.back)
            keep_gone(sql, changes.gone)
            log_changes(sql, "feed", [number for number, _ in by_seller.values()])
            journal.record(sql, "feed", steps, by_seller)
    finally:
        staging.clear()


def _staged(
    rows: Iterable[Row],
    feeds: dict[str, tuple[int, SellerFeed]],
    tracks: Iterator[int],
    changes: _Changes,
    first_states: list[tuple[Any, ...]],
) -> Iterator[tuple[Any, ...]]:
    """The rows of the new feeds. All else that the file brings goes to `changes` and `first_states`."""
    for seller, values, answer, state, is_stored in rows:
        (number, feed), is_new = feeds[seller], not values[TRACK]
        is_late, is_kept = feed.following is not None, feed.following is None and answer.change != "gone"
        if is_new and not state:  # it was withdrawn before it was ever seen
            continue
        track = values[TRACK] or next(tracks)
        if not is_new and (state or not is_stored or not is_kept):
            changes.touched[seller] += [track] * bool(state or not is_late)
        values = *values[:TRACK], track, *values[TRACK + 1 :]
        if state and is_new and not is_late:
            first_states.append((track, feed.stamp, *state))
        elif state:
            changes.states.append((seller, track, state))
        if is_kept:
            changes.back.extend([(track,)] * (not is_new and not is_stored))
            yield number, *values, *answer
        elif is_new or (is_stored and not is_late):
            listing = Listing.of(values, seller)
            brief = replace(listing.offer, description="", category="")
            changes.gone.append(GoneOffer(track, listing.identity, answer.product_id, brief))


def _publish(sql: Connection, number: int, one: SellerFeed, steps: Steps) -> None:
    feed = one.feed
    if one.stamp is not None:
        sql.execute("INSERT INTO feed_days VALUES (?, ?, ?)", (feed.seller, one.stamp, one.is_partial))
        steps.add("new day", one.stamp, feed.seller)
        for track, state in one.missing:
            put_state(sql, track, one.stamp, state, one.following)
    if one.following is not None:
        return
    feed_undoing.keep_feed(sql, steps, feed.seller)
    keep_gone(sql, one.gone)
    for (old,) in sql.execute("DELETE FROM feeds WHERE seller = ? RETURNING number", (feed.seller,)).fetchall():
        retire(sql, old)
    row = {
        **feed._asdict(),
        "number": number,
        "columns": json.dumps(feed.columns),
        "boilerplate": json.dumps(asdict(feed.boilerplate)),
        "profile": json.dumps(one.profile.saved()),
        "sightings": merged([one.seen[one.seen["seller"] == seller_key(feed.seller)]], _SIGHTINGS_KEPT).tobytes(),
    }
    sql.execute(f"INSERT INTO feeds ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})", [*row.values()])
