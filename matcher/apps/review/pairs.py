"""Dedup's doubtful pairs, or its sample, as a queue of yes-or-no questions. The answers are its marks."""

import json
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from offermatch.apps.review.cards import View, choice_view, record_view
from offermatch.apps.review.judging import Judging
from offermatch.apps.review.queue import Action, Conflict, Outcome, Queue
from offermatch.core.errors import InputError
from offermatch.core.labels import Mark
from offermatch.core.records import Product
from offermatch.engine import Matcher, model_of
from offermatch.jobs.dedup.marks import Constraints
from offermatch.jobs.dedup.results import Duplicates
from offermatch.jobs.dedup.summary import summary
from offermatch.store.catalog import Catalog
from offermatch.store.reviews import PAIRS
from offermatch.store.store import Store


class Found(NamedTuple):
    duplicates: Duplicates
    marks: list[Mark]  # that it obeyed
    summary: list[str]
    doubtful: dict[str, tuple[str, ...]]  # each subject, with its reasons
    sample: dict[str, tuple[str, ...]]  # without reasons, which would sway the mark


def find_duplicates(matcher: Matcher, judging: Judging) -> Found:
    marks = model_of(matcher).catalog.store.marks()
    duplicates = matcher.dedup(judge=judging.judge, llm_limit=judging.limit)
    lines = summary(duplicates, estimates=False) + (duplicates.judge.summary() if duplicates.judge else [])
    doubtful = {_subject(pair.first.id, pair.second.id): pair.reasons for pair in duplicates.doubtful}
    sample = dict.fromkeys((_subject(row["id_a"], row["id_b"]) for row in duplicates.sample()), ())
    return Found(duplicates, marks, lines, doubtful, dict(sample))


def _subject(*ids: str) -> str:
    return json.dumps(sorted(ids))


def _words(mark: Mark) -> str:
    return f"{'The same' if mark.same else 'Different'}: {mark.first} and {mark.second}"


def record_mark(store: Store, first: str, second: str, same: bool, reviewer: str) -> Mark:
    mark = Mark(first, second, same, "")
    try:
        Constraints([*store.marks(), mark])
    except InputError as error:
        said = "different products" if same else "one product"
        raise InputError(f"Earlier marks make {first} and {second} {said}. Undo one of those first.") from error
    store.mark(first, second, same, reviewer)
    return mark


def standing_clusters(store: Store, found: Found) -> list[list[Product]]:
    """Without the records that have left since the search, and the clusters that a later mark disputes."""
    apart = [{mark.first, mark.second} for mark in store.marks() if not mark.same and mark not in found.marks]
    groups = takewhile(lambda cluster: len(cluster.members) > 1, found.duplicates.clusters)
    live = ([one.record for one in cluster.members if one.record.id in store] for cluster in groups)
    return [own for own in live if len(own) > 1 and not any(pair <= {one.id for one in own} for pair in apart)]


class PairQueue(Queue):
    name = PAIRS

    def __init__(self, catalog: Catalog, found: Found, is_sample: bool) -> None:
        self._catalog, self._store, self._found = catalog, catalog.store, found
        self._asked = found.sample if is_sample else found.doubtful

    def waiting(self) -> Iterator[str]:
        marked = self._marks()
        return (subject for subject in self._asked if subject not in marked and self._is_in_catalog(subject))

    def is_waiting(self, subject: str) -> bool:
        return self._is_in_catalog(subject) and subject not in self._marks()

    def covers(self, subject: str) -> bool:
        """Also the pairs that were marked before the last run, so that those marks can be undone."""
        return subject in self._asked or not (subject in self._found.sample or subject in self._found.doubtful)

    def cards(self, subjects: Sequence[str]) -> list[View]:
        cards = []
        for subject in subjects:
            first, second = (self._store.latest([id_])[id_] for id_ in json.loads(subject))
            shown = {"offer": record_view(first), "choices": [choice_view(self._catalog, first, second)]}
            cards.append({"subject": subject, **shown, "reasons": self._asked.get(subject, ())})
        return cards

    def status(self) -> View:
        unapplied = len(set(self._store.marks()) ^ set(self._found.marks))
        return {"waiting": sum(1 for _ in self.waiting()), "summary": self._found.summary, "unapplied": unapplied}

    def conflict(self, action: Action, reviewer: str) -> Conflict | None:
        mark = self._marks().get(action.subject)
        return mark and Conflict(f"{mark.reviewer or 'Someone'} has already answered this. {_words(mark)}")

    def answer(self, action: Action, reviewer: str) -> Outcome:
        first, second = json.loads(action.subject)
        return Outcome(_words(record_mark(self._store, first, second, bool(action.value), reviewer)), action.value)

    def _marks(self) -> dict[str, Mark]:
        return {_subject(mark.first, mark.second): mark for mark in self._store.marks()}

    def _is_in_catalog(self, subject: str) -> bool:
        return all(self._catalog.row_of(id_) is not None for id_ in json.loads(subject))
