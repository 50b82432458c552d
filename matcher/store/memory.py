"""What the stored feeds and people's answers have taught, kept in step with the database."""

from collections.abc import Callable
from dataclasses import replace
from sqlite3 import Connection

from offermatch.model.calibration.tallies import Tally
from offermatch.model.experience import Experience, Lessons
from offermatch.model.weighing.profiles import Profile, Profiles
from offermatch.store import labels
from offermatch.store.database import Subject, Version, changes_since
from offermatch.store.store import Store


class Memory:
    def __init__(self, store: Store, held_out: Tally, careful: float, fingerprint: Callable[[], str]) -> None:
        self._store, self._careful, self._fingerprint = store, careful, fingerprint
        self._experience = Experience(held_out)
        self._version: Version | None = None

    def experience(self) -> Experience:
        """The same object while nothing was learned, so that its policies are worked out once."""
        database = self._store.database
        with database.reading() as sql:  # which also keeps other threads out
            if (version := database.version()) != self._version:
                if self._has_changed(sql, "feed"):
                    self._read_feeds()
                if self._has_changed(sql, "decision"):
                    lessons = Lessons(one for model, one in labels.lessons(sql) if model == self._fingerprint())
                    if lessons.key != self._experience.lessons.key:
                        self._experience = replace(self._experience, lessons=lessons)
                self._version = version
            return self._experience

    def _has_changed(self, sql: Connection, subject: Subject) -> bool:
        known = self._version
        return not known or not self._store.database.has_passed(known) or bool(changes_since(sql, known, subject))

    def _read_feeds(self) -> None:
        feeds, profiles = self._store.feeds.all(), self._store.feeds.profiles()
        for seller in (feed.seller for feed in feeds if feed.model != self._fingerprint()):
            profiles[seller] = Profile(profiles[seller].offers, profiles[seller].absent)  # its scores were another's
        boilerplate = {feed.seller: feed.boilerplate for feed in feeds}
        self._experience = replace(
            self._experience, profiles=Profiles(profiles, self._careful), boilerplate=boilerplate
        )
