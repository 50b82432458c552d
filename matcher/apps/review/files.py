"""The stored feeds as the page knows them: by the file that they came in, which may hold several sellers."""

import heapq
from collections import defaultdict
from collections.abc import Sequence

from offermatch.apps.review.board import Board
from offermatch.apps.review.cards import View
from offermatch.io.frames import Table
from offermatch.jobs.feeds.results import feed_table
from offermatch.jobs.feeds.stored import StoredFeeds
from offermatch.store.feeds import StoredFeed
from offermatch.store.store import Store

_STANDING = "feed", "can be undone"


def stored_files(store: Store) -> list[list[StoredFeed]]:
    """Latest first."""
    files, changes = defaultdict(list), dict[str, int]()
    for change in store.changes():
        changes |= dict.fromkeys(change.sellers, change.number) if (change.kind, change.state) == _STANDING else {}
    for feed in store.feeds.all():
        files[feed.judged_at, changes.get(feed.seller, 0), feed.file, feed.precision, tuple(feed.columns)].append(feed)
    return [files[key] for key in sorted(files, reverse=True)]


def feeds_beside(store: Store, seller: str | None) -> list[StoredFeed]:
    """Those that came in one file with this seller's. For None, and for a seller that has been renamed, all."""
    if seller is None or not store.feeds.of_sellers([seller]):
        return store.feeds.all()
    return next((feeds for feeds in stored_files(store) if any(feed.seller == seller for feed in feeds)), [])


def file_view(feeds: Sequence[StoredFeed], board: Board) -> View:
    sellers, first = [feed.seller for feed in feeds], feeds[0]
    about = {"name": first.file, "judged_at": first.judged_at, "precision": first.precision}
    return {**about, "judge": first.judge_summary, "sellers": sellers, "counts": board.counts(sellers)}


def result_table(stored: StoredFeeds, feeds: Sequence[StoredFeed]) -> Table:
    """What `feed` wrote for one file, with every answer given since."""
    answered = heapq.merge(*(stored.answers(feed.seller) for feed in feeds), key=lambda pair: pair[0].place)
    return feed_table(feeds[0].columns, stored.matches(answered, len(feeds[0].columns)), bool(feeds[0].judge_summary))
