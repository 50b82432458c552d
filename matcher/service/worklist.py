"""One file's answers while a person works through them. The decisions themselves are in the model."""

import threading
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Literal, NamedTuple

from offermatch.engine import Matcher, model_of
from offermatch.errors import InputError
from offermatch.labelling.scope import labels_of
from offermatch.parallel import batched
from offermatch.records import Match, Product
from offermatch.service.batching import match_all
from offermatch.service.order import queue_order
from offermatch.store.labels import text_key

_LOOKED_UP_TOGETHER = 500


class Step(NamedTuple):
    place: int
    action: Literal["confirm", "absent", "skip"]
    product: Product | None = None
    decision_number: int | None = None


def with_best_candidate(match: Match) -> Match:
    """The others take memory, and are found afresh when the offer is shown."""
    return replace(match, candidates=match.candidates[:1])


class Worklist:
    """Hold `lock` while using it. An offer is named by its place in the file."""

    def __init__(self, matcher: Matcher, matches: list[Match], precision: float) -> None:
        self._matcher, self._matches, self._precision = matcher, matches, precision
        self._catalog = model_of(matcher).catalog
        self.lock = threading.Lock()
        self.history: list[Step] = []
        self._queue = dict.fromkeys(queue_order(matches))  # decided offers keep their turn, in case of an undo
        self._skipped: set[int] = set()
        self._labelled: set[int] = set()  # people have said something about these
        self._decided: set[int] = set()  # and have settled these
        self._same_text = defaultdict(list)
        for place, match in enumerate(matches):
            self._same_text[text_key(match.offer)].append(place)
        self._note_labels(range(len(matches)))

    def counts(self) -> dict[str, int]:
        waiting = self._queue.keys() - self._decided
        others = Counter(match.decision for place, match in enumerate(self._matches) if place not in waiting)
        return {
            "match": others["match"],
            "none": others["none"],
            "review": len(waiting),
            "skipped": len(waiting & self._skipped),
            "decided": len(self._queue) - len(waiting),
        }

    def at(self, place: int) -> Match:
        if not 0 <= place < len(self._matches):
            raise InputError(f"This file has no offer {place}. Reload the page.")
        return self._matches[place]

    def next(self) -> tuple[int, Match] | None:
        """Matched afresh, since the catalog and the decisions may have changed."""
        for place in list(self._queue):
            if place not in self._decided and place not in self._skipped:
                [match] = self._refresh([place])
                if place not in self._decided:
                    return place, match
        return None

    def decide(self, place: int, product_id: str | None) -> None:
        offer = self.at(place).offer
        product = None if product_id is None else self._catalog.product(product_id)
        if product_id is not None and product is None:
            raise InputError(f"The product '{product_id}' was removed from the catalog meanwhile. Choose again.")
        number = self._matcher.confirm(offer, product_id).number
        self.history.append(Step(place, "confirm" if product else "absent", product, number))
        self._refresh(self._same_text[text_key(offer)])

    def skip(self, place: int) -> None:
        self.at(place)
        self._skipped.add(place)
        self.history.append(Step(place, "skip"))

    def restore_skipped(self) -> None:
        self._skipped.clear()
        self.history = [step for step in self.history if step.action != "skip"]

    def undo(self) -> None:
        if not self.history:
            raise InputError("There is nothing to undo.")
        step = self.history[-1]
        if step.decision_number is not None:
            with suppress(InputError):  # someone has undone it already
                self._matcher.undo(step.decision_number)
        self.history.pop()
        self._skipped.discard(step.place)
        self._queue = {step.place: None, **self._queue}
        self._refresh(self._same_text[text_key(self._matches[step.place].offer)])

    def results(self) -> list[Match]:
        """With every decision so far, wherever it was made, and without products that have gone since."""
        labelled_before, catalog = set(self._labelled), self._catalog
        self._note_labels(range(len(self._matches)))
        best = {place: match.candidates[0].product for place, match in enumerate(self._matches) if match.candidates}
        changed = {product for product in set(best.values()) if catalog.product(product.id) != product}
        self._refresh(list(labelled_before | self._labelled | {place for place in best if best[place] in changed}))
        # What the page counts as waiting stays for review, even if other decisions have made it surer.
        waiting = self._queue.keys() - self._decided
        return [replace(one, decision="review") if place in waiting else one for place, one in enumerate(self._matches)]

    def _refresh(self, places: list[int]) -> list[Match]:
        fresh = match_all(self._matcher, [self._matches[place].offer for place in places], self._precision)
        for place, match in zip(places, fresh, strict=True):
            self._matches[place] = with_best_candidate(match)
            if match.decision == "review":
                self._queue.setdefault(place)
        self._note_labels(places)
        return fresh

    def _note_labels(self, places: Iterable[int]) -> None:
        for batch in batched(places, _LOOKED_UP_TOGETHER):
            with self._catalog.indexes() as indexes:
                labelled = labels_of(self._catalog, indexes, [self._matches[place].offer for place in batch])
            self._labelled.difference_update(batch)
            self._decided.difference_update(batch)
            for position, labels in labelled.items():
                match = self._matches[place := batch[position]]
                self._labelled.add(place)
                is_confirmed = match.product and match.product == labels.confirmed
                if is_confirmed or (labels.watermark and match.decision == "none"):
                    self._decided.add(place)
