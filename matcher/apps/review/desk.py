"""Several people at the queues: each gets their own questions and their own undo, and no action counts twice."""

import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from offermatch.apps.review.cards import View
from offermatch.apps.review.queue import Action, Conflict, Outcome, Queue
from offermatch.core.errors import InputError
from offermatch.store.reviews import Step
from offermatch.store.store import Store

_LEASE_SECONDS = 150  # an open page renews its hand long before
_UNDONE_AT_ONCE = 30
_REMEMBERED = 2_000  # answers


class _Hand(NamedTuple):
    texts: dict[str, set[int]]  # for each subject in its order, the keys of its offers
    expires: float


class _Reply(NamedTuple):
    conflicts: Sequence[Conflict] = ()
    settled: int | None = None  # offers that left the queue


class Desk:
    def __init__(self, store: Store) -> None:
        self._store, self._reviews, self._lock = store, store.reviews, threading.RLock()
        self._hands: dict[tuple[str, str], _Hand] = {}  # by queue and reviewer
        self._replies: dict[str, _Reply] = {}  # by key, since the first one may be lost on its way

    def state(self, queue: Queue, reviewer: str) -> View:
        with self._lock:
            skipped = {part for step in self._skips(queue, reviewer) for part in queue.parts(step.subject)}
            hand, held = self._deal(queue, reviewer, skipped)
            steps = self._reviews.standing(4 * _UNDONE_AT_ONCE, (queue.name, *queue.kin), reviewer=reviewer)
            own = (step for step in steps if step.action in ("answer", "skip") and queue.covers(step.subject))
            history = [
                {"key": step.key, "words": step.words, "settled": self._replies.get(step.key, _Reply()).settled}
                for step in islice(own, _UNDONE_AT_ONCE)
            ]
            return {
                "cards": queue.cards(hand),
                "history": history,
                "skipped": sum(map(queue.is_waiting, skipped)),
                "with_others": held,
                "status": queue.status(),
            }

    def act(self, queue: Queue, reviewer: str, action: Action) -> Sequence[Conflict]:
        with self._lock:
            if action.kind == "undo":
                self._undo(queue, reviewer, action.key)
                return ()
            if self._reviews.has(action.key):
                return self._replies.get(action.key, _Reply()).conflicts
            if action.kind == "answer" and (conflict := queue.conflict(action, reviewer)):
                return [conflict]
            before = queue.open_count() if action.kind == "answer" else None
            with self._store.database.writing():
                if action.kind == "restore":
                    self._reviews.take_back(self._skips(queue, reviewer))
                first = self._store.last_label() + 1
                outcome = queue.answer(action, reviewer) if action.kind == "answer" else Outcome("Skipped", "")
                step = Step(action.key, reviewer, queue.name, action.subject, action.kind, outcome.value, outcome.words)
                self._reviews.add(step._replace(labels=list(range(first, self._store.last_label() + 1))))
            settled = None if before is None else max(before - (queue.open_count() or 0), 0)
            self._replies[action.key] = _Reply(outcome.conflicts, settled)
            if len(self._replies) > _REMEMBERED:
                del self._replies[next(iter(self._replies))]
            return outcome.conflicts

    def _undo(self, queue: Queue, reviewer: str, key: str) -> None:
        for step in self._reviews.standing(-1, (queue.name, *queue.kin), key=key, reviewer=reviewer):
            with self._store.database.writing():
                for number in step.labels:
                    with suppress(InputError):  # someone has undone it already
                        self._store.undo(number)
                if step.action == "answer":
                    queue.undo(step)
                self._reviews.take_back([step])
            again = queue.parts(step.subject) if step.queue == queue.name else []
            self._hold(queue, reviewer, [*again, *self._held(queue).get(reviewer, ())])

    def _skips(self, queue: Queue, reviewer: str) -> list[Step]:
        steps = self._reviews.standing(reviewer=reviewer, queue=queue.name, action="skip")
        return [step for step in steps if queue.covers(step.subject)]

    def _deal(self, queue: Queue, reviewer: str, skipped: set[str]) -> tuple[list[str], int]:
        """The reviewer's hand, and how many other people hold questions."""

        def is_open(subject: str) -> bool:
            return subject not in skipped and queue.covers(subject) and queue.is_waiting(subject)

        def is_free(subject: str) -> bool:
            if subject in taken:
                return False
            own = {elsewhere[text] for text in queue.texts(subject) if text in elsewhere} if elsewhere else set()
            holders.update(own)
            return not own

        others, holders = self._held(queue), set[str]()
        hand = list(filter(is_open, others.pop(reviewer, ())))[: queue.hand]
        taken, elsewhere = skipped.union(hand, *others.values()), self._held_elsewhere(queue, reviewer)
        hand += islice(filter(is_free, queue.waiting()), queue.hand - len(hand))
        for name, theirs in others.items():  # near the end, the hands are evened out
            kept, count = queue.hand // 3, len(theirs)  # what may be on their screen stays
            while len(theirs) > len(hand) + 1 and (last := next(filter(is_open, reversed(theirs[kept:])), None)):
                theirs.remove(last)
                hand.append(last)
            for subject in hand[len(hand) - count + len(theirs) :]:
                del self._hands[queue.name, name].texts[subject]
        self._hold(queue, reviewer, hand)
        return hand, len(holders.union(name for name, theirs in others.items() if any(map(is_open, theirs))))

    def _held(self, queue: Queue) -> dict[str, list[str]]:
        self._hands = {key: hand for key, hand in self._hands.items() if hand.expires > time.monotonic()}
        return {reviewer: list(hand.texts) for (name, reviewer), hand in self._hands.items() if name == queue.name}

    def _held_elsewhere(self, queue: Queue, reviewer: str) -> dict[int, str]:
        """For each offer that someone else holds in another queue, who."""
        others = ((who, hand) for (name, who), hand in self._hands.items() if name != queue.name and who != reviewer)
        return {text: who for who, hand in others for texts in hand.texts.values() for text in texts}

    def _hold(self, queue: Queue, reviewer: str, subjects: list[str]) -> None:
        """A person works at one queue at a time, so what they held in others is free again."""
        self._hands = {key: hand for key, hand in self._hands.items() if key[1] != reviewer}
        texts = {subject: queue.texts(subject) for subject in subjects}
        self._hands[queue.name, reviewer] = _Hand(texts, time.monotonic() + _LEASE_SECONDS)
