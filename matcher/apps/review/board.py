"""Every stored offer's answer as it stands, in a few numbers each, kept in step with the database."""

import math
import threading
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple, get_args

import numpy as np

from offermatch._native import UNEXPLAINED_WORDS
from offermatch.apps.review.order import by_worth
from offermatch.core.labels import text_key, title_key
from offermatch.core.records import Decision
from offermatch.jobs.feeds.stored import StoredFeeds
from offermatch.model.deciding import Hold, Odds
from offermatch.model.experience import Experience
from offermatch.model.reasons import quantity_in
from offermatch.model.weighing.vocabulary import unpacked
from offermatch.runtime.parallel import batched
from offermatch.store import labels, products
from offermatch.store.database import Version, changes_since
from offermatch.store.feeds import Answer, Listing, StoredFeed

DECISIONS: tuple[Decision, ...] = get_args(Decision)
_HOLDS: tuple[Hold, ...] = get_args(Hold)
_MOST_WORDS = 2 * UNEXPLAINED_WORDS
_MATCH, _REVIEW, _NONE = map(DECISIONS.index, ("match", "review", "none"))
# A seller is a position among the feeds, a decision or a hold one among its kind, and an id is hashed.
_ROW = np.dtype(
    [("seller", "i4"), ("place", "i4"), ("id", "i8"), ("text", "i8"), ("title", "i8"), ("candidate", "i8")]
    + [("decision", "i1"), ("is_persons", "?"), ("probability", "f8")]
    + [("estimate", "f8"), ("runner_up", "f8"), ("others", "f8"), ("hold", "i1"), ("is_judged", "?")]
    + [("words", "i8", _MOST_WORDS), ("price", "f8"), ("currency", "i8")]
)


class Filter(NamedTuple):
    decision: Decision
    words: str = ""
    lowest: float = 0.0  # probability
    highest: float = 1.0


class Board:
    def __init__(self, stored: StoredFeeds) -> None:
        self._stored, self._store, self._lock = stored, stored.store, threading.RLock()
        self._version: Version | None = None
        self._lessons = ""  # their key
        self._verdicts: Mapping[int, bool] = {}  # on words
        self._feeds: list[StoredFeed] = []
        self._rows = np.empty(0, _ROW)
        self._product_ids: dict[int, str] = {}  # of the candidates, by their hashes
        self._queue = np.empty(0, int)  # positions; decided offers keep their turn, in case of an undo

    def counts(self, sellers: Collection[str]) -> dict[str, int]:
        with self._lock:
            chosen = self._of(sellers)
            rows = self._rows[chosen]
        counts = np.bincount(rows["decision"], minlength=len(DECISIONS)).tolist()
        return {**dict(zip(DECISIONS, counts, strict=True)), "answered": int(rows["is_persons"].sum())}

    def waiting(self, sellers: Collection[str]) -> Iterator[Listing]:
        """In the queue's order, and one for each text, since an answer settles all that have it."""
        feeds, rows = self._open(sellers)
        rows = rows[np.sort(np.unique(rows["text"], return_index=True)[1])]
        for start in range(0, len(rows), 20):
            yield from (listing for listing, _ in self._fetched(feeds, rows[start : start + 20]))

    def waiting_products(self, sellers: Collection[str]) -> Iterator[str]:
        """The best candidates of the waiting offers, each at the turn of its first offer."""
        rows = self._open(sellers)[1]
        return map(self._product_ids.__getitem__, dict.fromkeys(rows["candidate"][_is_proposed(rows)].tolist()))

    def waiting_for(self, sellers: Collection[str], product_id: str) -> list[tuple[Listing, Answer]]:
        return self._stored.as_they_stand(self._fetched(*self._open(sellers, product_id)))

    def texts_for(self, sellers: Collection[str], product_id: str) -> set[int]:
        return set(self._open(sellers, product_id)[1]["text"].tolist())

    def absent_texts(self) -> set[int]:
        """The keys of the offers that have no product."""
        with self._lock:
            self._catch_up()
            return set(self._rows["text"][self._rows["decision"] == _NONE].tolist())

    def _open(self, sellers: Collection[str], product_id: str | None = None) -> tuple[list[StoredFeed], np.ndarray]:
        """The waiting rows in the queue's order: all, or those whose best candidate is this product."""
        with self._lock:
            self._catch_up()
            queue, chosen = self._queue, [n for n, feed in enumerate(self._feeds) if feed.seller in sellers]
            queue = queue if product_id is None else queue[self._rows["candidate"][queue] == hash(product_id)]
            rows = self._rows[queue[self._rows["decision"][queue] == _REVIEW]]
            is_wanted = np.isin(rows["seller"], chosen) & (product_id is None or _is_proposed(rows))
            return self._feeds, rows[is_wanted]

    def listed(self, sellers: Collection[str], wanted: Filter, part: slice) -> tuple[int, list[tuple[Listing, Answer]]]:
        """How many pass the filter, and a part of them, with the most doubtful first."""
        with self._lock:
            chosen = self._of(sellers)
            rows, feeds = self._rows[chosen], self._feeds
        is_in_range = (wanted.lowest <= rows["probability"]) & (rows["probability"] <= wanted.highest)
        rows = rows[is_in_range & (rows["decision"] == DECISIONS.index(wanted.decision))]
        for number in np.unique(rows["seller"]).tolist() if wanted.words else ():
            places = self._store.feeds.places_with(feeds[number].seller, wanted.words.split())
            rows = rows[(rows["seller"] != number) | np.isin(rows["place"], places)]
        order = np.argsort(rows["probability"] * (1 if wanted.decision == "match" else -1), kind="stable")
        return len(rows), self._stored.as_they_stand(self._fetched(feeds, rows[order[part]]))

    def _fetched(self, feeds: list[StoredFeed], rows: np.ndarray) -> list[tuple[Listing, Answer]]:
        found: dict[tuple[int, int], tuple[Listing, Answer]] = {}
        for number in np.unique(rows["seller"]).tolist():
            places = rows["place"][rows["seller"] == number].tolist()
            found |= {(number, one[0].place): one for one in self._store.feeds.at_places(feeds[number].seller, places)}
        return [found[key] for key in rows[["seller", "place"]].tolist() if key in found]

    def _of(self, sellers: Collection[str]) -> np.ndarray:
        self._catch_up()
        return np.isin(self._rows["seller"], [n for n, feed in enumerate(self._feeds) if feed.seller in sellers])

    def _catch_up(self) -> None:
        version = self._store.database.version()
        if version == self._version:
            return
        experience = self._stored.pipeline.experience()
        if (touched := self._touched(experience)) is None or not self._read_again(touched):
            self._feeds, self._queue = self._store.feeds.all(), self._queue[:0]
            pairs = (pair for feed in self._feeds for pair in self._stored.answers(feed.seller))
            self._rows = self._as_rows(pairs)
        elif experience.lessons.key != self._lessons:
            self._decide_again(experience)
        self._lessons, self._verdicts = experience.lessons.key, experience.vocabulary.verdicts
        waiting = np.flatnonzero(self._rows["decision"] == _REVIEW)
        new = waiting[~np.isin(waiting, self._queue)]
        chances, candidates, words = (self._rows[name][new].tolist() for name in ("probability", "candidate", "words"))
        order = by_worth(chances, candidates, words, self._would_be_lowest(new)) if len(new) else []
        self._queue, self._version = np.concatenate([self._queue, new[order]]), version

    def _would_be_lowest(self, positions: np.ndarray) -> list[bool]:
        """Whether each is cheaper than its candidate is with us, and than every offer that is matched to that."""
        rows, lowest = self._rows[positions], dict[tuple[int, int], float]()
        matched = self._rows[(self._rows["decision"] == _MATCH) & np.isin(self._rows["candidate"], rows["candidate"])]
        for candidate, currency, price in matched[["candidate", "currency", "price"]].tolist():
            lowest[candidate, currency] = min(price, lowest.get((candidate, currency), math.inf))
        ids = {self._product_ids[candidate] for candidate in rows["candidate"].tolist()}
        ours = {hash(id_): product.price or math.inf for id_, product in self._store.latest(ids).items()}
        return [
            price < min(lowest.get((candidate, currency), math.inf), ours.get(candidate, math.inf))
            for candidate, currency, price in rows[["candidate", "currency", "price"]].tolist()
        ]

    def _decide_again(self, experience: Experience) -> None:
        rows = self._rows
        for number, feed in enumerate(self._feeds):
            own = np.flatnonzero((rows["seller"] == number) & ~rows["is_persons"])
            if feed.model == self._stored.fingerprint and len(own):
                kept = rows[list(Odds._fields)][own].tolist()
                odds = [Odds._make((*rest, _HOLDS[hold], is_judged)) for *rest, hold, is_judged in kept]
                probabilities, decisions = zip(*self._stored.decided(feed, odds, experience), strict=True)
                rows["probability"][own], rows["decision"][own] = probabilities, list(map(DECISIONS.index, decisions))

    def _touched(self, experience: Experience) -> np.ndarray | None:
        """The positions whose answers may have changed; None where a whole feed has."""
        database, rows = self._store.database, self._rows
        with database.reading() as sql:
            if not self._version or not database.has_passed(self._version) or changes_since(sql, self._version, "feed"):
                return None
            offers = labels.offers_of(sql, changes_since(sql, self._version, "decision")).values()
            removed, reworded, _ = products.changed_since(sql, self._version)
            changed = products.at_rows(sql, removed + reworded).values()
        keys, ids = list(map(text_key, offers)), [hash(offer.id) for offer in offers if offer.id]
        is_labelled = np.isin(rows["id"], ids) | np.isin(rows["text"], keys) | np.isin(rows["title"], keys)
        is_about = np.isin(rows["candidate"], [hash(one.id) for one in changed]) | (rows["is_persons"] & bool(changed))
        changed_words = [word for word, _ in self._verdicts.items() ^ experience.vocabulary.verdicts.items()]
        return np.flatnonzero(is_labelled | is_about | np.isin(rows["words"], changed_words).any(1))

    def _read_again(self, positions: np.ndarray) -> bool:
        """False if a feed was replaced meanwhile."""
        for batch in batched(positions.tolist(), 2_000):
            if len(stored := self._fetched(self._feeds, self._rows[batch])) != len(batch):
                return False
            self._rows[batch] = self._as_rows(self._stored.as_they_stand(stored))
        return True

    def _as_rows(self, answered: Iterable[tuple[Listing, Answer]]) -> np.ndarray:
        numbers = {feed.seller: number for number, feed in enumerate(self._feeds)}

        def row(listing: Listing, answer: Answer) -> tuple[object, ...]:
            offer, said = listing.offer, (DECISIONS.index(answer.decision), answer.is_persons, answer.probability)
            keys = hash(offer.id), text_key(offer), title_key(offer), hash(answer.candidate_id)
            words = (*unpacked(answer.words), *[0] * _MOST_WORDS)[:_MOST_WORDS]
            *estimates, hold, is_judged = answer.odds
            odds = *estimates, _HOLDS.index(hold), is_judged
            price = (offer.price or math.inf) / quantity_in(answer.reasons.split("\n")), hash(listing.price_currency)
            self._product_ids[keys[-1]] = answer.candidate_id
            return numbers[offer.seller], listing.place, *keys, *said, *odds, words, *price

        return np.fromiter((row(*pair) for pair in answered), _ROW)


def _is_proposed(rows: np.ndarray) -> np.ndarray:
    """An offer in a script that the model cannot read has a first candidate, but no likely one."""
    return (rows["candidate"] != hash("")) & (rows["hold"] != _HOLDS.index("unread"))
