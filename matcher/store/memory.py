"""What the stored feeds and people's answers have taught, kept in step with the database."""

from collections.abc import Callable
from dataclasses import replace
from sqlite3 import Connection

from offermatch.model.calibration.tallies import Tally
from offermatch.model.experience import Experience, Lessons
from offermatch.model.weighing.habits import Habits
from offermatch.model.weighing.profiles import Profile, Profiles
from offermatch.store import labels, spellings
from offermatch.store.catalog import Catalog
from offermatch.store.database import Subject, Version, changes_since
from offermatch.store.teaching import Teaching


class Memory:
    def __init__(self, catalog: Catalog, held_out: Tally, careful: float, fingerprint: Callable[[], str]) -> None:
        self._store, self._careful, self._fingerprint = catalog.store, careful, fingerprint
        self._experience, self._teaching = Experience(held_out), Teaching(catalog)
        self._version: Version | None = None
        self._changed_at: Version | None = None  # when the labels or the feeds last had
        self._taught_at: Version | None = None

    def experience(self) -> Experience:
        """The same object while nothing was learned, so that its policies are worked out once."""
        database = self._store.database
        with database.reading() as sql:  # which also keeps other threads out
            self._catch_up(sql, database.version())
            experience, changed_at = self._experience, self._changed_at
        if changed_at == self._taught_at:
            return experience
        vocabulary = self._teaching.vocabulary(experience)  # it waits for the indexes, so it must hold no lock
        with database.reading():
            if changed_at != self._changed_at:
                return replace(experience, vocabulary=vocabulary)
            if vocabulary.verdicts != self._experience.vocabulary.verdicts:
                self._experience = replace(self._experience, vocabulary=vocabulary)
            self._taught_at = changed_at
            return self._experience

    def _catch_up(self, sql: Connection, version: Version) -> None:
        if version == self._version:
            return
        if self._has_changed(sql, "feed"):
            self._read_feeds()
            self._teaching.forget()  # a seller's boilerplate may have changed
            self._changed_at = version
        if self._has_changed(sql, "decision"):
            lessons = Lessons(one for model, one in labels.lessons(sql) if model == self._fingerprint())
            if lessons.key != self._experience.lessons.key:
                self._experience = replace(self._experience, lessons=lessons)
            self._changed_at = version
        if self._changed_at == version and (sellers := spellings.known(sql)) != self._experience.sellers:
            self._experience = replace(self._experience, sellers=sellers)
        self._version = version

    def _has_changed(self, sql: Connection, subject: Subject) -> bool:
        known = self._version
        return not known or not self._store.database.has_passed(known) or bool(changes_since(sql, known, subject))

    def _read_feeds(self) -> None:
        feeds, profiles = self._store.feeds.all(), self._store.feeds.profiles()
        for seller in (feed.seller for feed in feeds if feed.model != self._fingerprint()):
            profiles[seller] = Profile(profiles[seller].offers, profiles[seller].absent)  # its scores were another's
        self._experience = replace(
            self._experience,
            profiles=Profiles(profiles, self._careful),
            boilerplate={feed.seller: feed.boilerplate for feed in feeds},
            habits=Habits(self._store.feeds.sightings()),
        )
