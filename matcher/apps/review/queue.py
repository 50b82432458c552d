"""What every queue of the review page has, and what it is told and tells."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from offermatch.apps.review.cards import View
from offermatch.store.reviews import Step


class Action(NamedTuple):
    kind: Literal["answer", "skip", "restore", "undo"]
    key: str  # its own; for "undo", that of the step to take back
    subject: str = ""
    value: str = ""
    seen: str = ""  # the question's state, as its card gave it
    quantity: int | None = None


class Conflict(NamedTuple):
    words: str
    seen: str | None = None  # with this, the answer may be given again to replace the other
    subject: str | None = None  # of an offer, which can be opened and answered anew


class Outcome(NamedTuple):
    words: str
    value: str  # that its step keeps
    conflicts: Sequence[Conflict] = ()  # of the parts that were not saved


class Queue(ABC):
    """Questions of one kind. Each is named by its subject, which lasts through a restart."""

    name: str
    kin: tuple[str, ...] = ()  # other queues whose steps are undone from this one
    hand = 5  # questions that a page holds, so that it goes on at once while an answer is saved

    @abstractmethod
    def waiting(self) -> Iterator[str]: ...

    @abstractmethod
    def is_waiting(self, subject: str) -> bool: ...

    @abstractmethod
    def cards(self, subjects: Sequence[str]) -> list[View]: ...

    @abstractmethod
    def status(self) -> View: ...

    @abstractmethod
    def answer(self, action: Action, reviewer: str) -> Outcome:
        """This and `undo` run in a transaction, so they must not touch the indexes."""

    def conflict(self, action: Action, reviewer: str) -> Conflict | None:
        """Why the question can no longer be answered as it was seen."""
        return None

    def undo(self, step: Step) -> None:
        """Whatever the step did besides its labels, which are taken back for it."""
        return

    def covers(self, subject: str) -> bool:
        return True

    def parts(self, subject: str) -> list[str]:
        """The questions that one step answered."""
        return [subject]

    def texts(self, subject: str) -> set[int]:
        """The keys of the offers that it asks about, so that no other queue hands them out meanwhile."""
        return set()

    def open_count(self) -> int | None:
        """How many offers wait, where an answer can settle others than its own."""
        return None


def answered_before(steps: Sequence[Step]) -> Conflict | None:
    """From a question's answers that stand."""
    return Conflict(f"{steps[0].reviewer} has already answered this. {steps[0].words}") if steps else None
