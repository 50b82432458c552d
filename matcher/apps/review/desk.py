"""Several people at one queue: each gets their own questions and their own undo, and no action counts twice."""

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Literal, NamedTuple, Protocol

from offermatch.apps.review.cards import View
from offermatch.core.errors import InputError
from offermatch.store.reviews import Step
from offermatch.store.store import Store

_HAND = 5  # questions that a page holds, so that it goes on at once while an answer is saved
_LEASE_SECONDS = 150  # an open page renews its hand long before
_UNDONE_AT_ONCE = 30


class Conflict(NamedTuple):
    words: str
    seen: str | None = None  # with this, the answer may be given again to replace the other


class Queue(Protocol):
    """Questions of one kind. Each is named by its subject, which lasts through a restart."""

    name: str

    def waiting(self) -> Iterator[str]: ...
    def is_waiting(self, subject: str) -> bool: ...
    def covers(self, subject: str) -> bool: ...
    def cards(self, subjects: Sequence[str]) -> list[View]: ...
    def status(self) -> View: ...

    def conflict(self, subject: str, seen: str) -> Conflict | None:
        """Why the question can no longer be answered as it was `seen`."""

    def answer(self, subject: str, value: str, reviewer: str) -> str:
        """Returns the words for it. This and `undo` run in a transaction, so they must not touch the indexes."""

    def undo(self, step: Step) -> None:
        """The step's labels are taken back for it."""


class Action(NamedTuple):
    kind: Literal["answer", "skip", "restore", "undo"]
    key: str  # its own; for "undo", that of the step to take back
    subject: str = ""
    value: str = ""
    seen: str = ""


class _Hand(NamedTuple):
    subjects: list[str]
    expires: float


class Desk:
    def __init__(self, store: Store) -> None:
        self._store, self._reviews, self._lock = store, store.reviews, threading.RLock()
        self._hands: dict[tuple[str, str], _Hand] = {}  # by queue and reviewer

    def state(self, queue: Queue, reviewer: str) -> View:
        with self._lock:
            skipped = [step.subject for step in self._skips(queue, reviewer)]
            hand, held = self._deal(queue, reviewer, set(skipped))
            steps = self._reviews.standing(4 * _UNDONE_AT_ONCE, reviewer=reviewer, queue=queue.name)
            own = (step for step in steps if step.action in ("answer", "skip") and queue.covers(step.subject))
            return {
                "cards": queue.cards(hand),
                "history": [{"key": step.key, "words": step.words} for step in islice(own, _UNDONE_AT_ONCE)],
                "skipped": sum(map(queue.is_waiting, set(skipped))),
                "with_others": held,
                "status": queue.status(),
            }

    def act(self, queue: Queue, reviewer: str, action: Action) -> Conflict | None:
        with self._lock:
            if action.kind == "undo":
                self._undo(queue, reviewer, action.key)
            if action.kind == "undo" or self._reviews.has(action.key):
                return None
            step = Step(action.key, reviewer, queue.name, action.subject, action.kind, action.value)
            if action.kind == "answer" and (conflict := queue.conflict(action.subject, action.seen)):
                return conflict
            with self._store.database.writing():
                if action.kind == "restore":
                    self._reviews.take_back(self._skips(queue, reviewer))
                first = self._store.last_label() + 1
                words = queue.answer(action.subject, action.value, reviewer) if action.kind == "answer" else "Skipped"
                self._reviews.add(step._replace(words=words, labels=list(range(first, self._store.last_label() + 1))))
            return None

    def _undo(self, queue: Queue, reviewer: str, key: str) -> None:
        for step in self._reviews.standing(key=key, reviewer=reviewer, queue=queue.name):
            with self._store.database.writing():
                for number in step.labels:
                    with suppress(InputError):  # someone has undone it already
                        self._store.undo(number)
                if step.action == "answer":
                    queue.undo(step)
                self._reviews.take_back([step])
            self._hold(queue, reviewer, [step.subject, *self._held(queue).get(reviewer, ())])

    def _skips(self, queue: Queue, reviewer: str) -> list[Step]:
        steps = self._reviews.standing(reviewer=reviewer, queue=queue.name, action="skip")
        return [step for step in steps if queue.covers(step.subject)]

    def _deal(self, queue: Queue, reviewer: str, skipped: set[str]) -> tuple[list[str], int]:
        """The reviewer's hand, and how many other people hold questions."""

        def is_open(subject: str) -> bool:
            return subject not in skipped and queue.covers(subject) and queue.is_waiting(subject)

        others = self._held(queue)
        hand = list(filter(is_open, dict.fromkeys(others.pop(reviewer, ()))))[:_HAND]
        taken = skipped.union(hand, *others.values())
        hand += islice((subject for subject in queue.waiting() if subject not in taken), _HAND - len(hand))
        for theirs in others.values():  # near the end, the hands are evened out
            while len(theirs) > len(hand) + 1 and (last := next(filter(is_open, reversed(theirs[1:])), None)):
                theirs.remove(last)
                hand.append(last)
        self._hold(queue, reviewer, hand)
        return hand, sum(any(map(is_open, theirs)) for theirs in others.values())

    def _held(self, queue: Queue) -> dict[str, list[str]]:
        self._hands = {key: hand for key, hand in self._hands.items() if hand.expires > time.monotonic()}
        return {reviewer: hand.subjects for (name, reviewer), hand in self._hands.items() if name == queue.name}

    def _hold(self, queue: Queue, reviewer: str, subjects: list[str]) -> None:
        self._hands[queue.name, reviewer] = _Hand(subjects, time.monotonic() + _LEASE_SECONDS)


def answered_before(steps: Sequence[Step]) -> Conflict | None:
    """From a question's answers that stand."""
    return Conflict(f"{steps[0].reviewer} has already answered this. {steps[0].words}") if steps else None
