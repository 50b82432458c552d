"""Uploaded files on their way to becoming feeds. Until then they last only as long as the process."""

import secrets
import threading
from collections.abc import Callable, Collection, Mapping
from contextlib import AbstractContextManager
from pathlib import Path

from offermatch.apps.review.cards import View
from offermatch.apps.review.preview import Reading, opened
from offermatch.core.errors import InputError, ModelBusyError
from offermatch.core.records import Offer
from offermatch.io.reader import Reader
from offermatch.jobs.feeds.job import FeedJob
from offermatch.jobs.feeds.options import FeedOptions
from offermatch.jobs.feeds.stored import StoredFeeds
from offermatch.model.file import Progress
from offermatch.model.judging.consultation import Consultation
from offermatch.runtime.background import Background

Consulting = Callable[[Progress], AbstractContextManager[Consultation | None]]

MOST_OFFERS = 200_000
_KEPT = 10  # that are not being matched
_PATIENCE = 5  # seconds, for a parser that cannot be interrupted


class Upload:
    def __init__(self, file: Path, name: str) -> None:
        self.id, self.name, self.file = secrets.token_hex(8), name, file
        self.work: Background[View] = Background()
        self._read = self._matched = self._asked = self._questions = 0
        self._is_read, self._closed = False, threading.Event()

    def start(
        self,
        feeds: StoredFeeds,
        consulting: Consulting,
        reading: Reading,
        seller: str,
        precision: float,
        replacing: Mapping[str, str],
    ) -> None:
        """`replacing` gives the sellers whose feeds the person agreed to replace, with the times of those feeds."""
        if not self.work.is_running and self.view()["stage"] != "stored":
            self._feeds, self._consulting = feeds, consulting
            self._asked = self._questions = 0
            self.work.result, self._read, self._matched, self._is_read = None, 0, 0, False
            self.work.start(lambda: self._stored(reading, seller, precision, replacing))

    def view(self) -> View:
        progress = {"id": self.id, "name": self.name, "read": self._read, "matched": self._matched}
        if self.work.is_running and self._questions:
            return {**progress, "stage": "judging", "asked": self._asked, "questions": self._questions, "error": ""}
        if self.work.is_running:
            return {**progress, "stage": "matching" if self._is_read else "reading", "error": ""}
        return {**progress, **(self.work.result or {"stage": "preview"}), "error": self.work.error}

    def close(self) -> None:
        self._closed.set()
        self.work.wait(_PATIENCE)
        self.file.unlink(missing_ok=True)

    def _stored(self, reading: Reading, seller: str, precision: float, replacing: Mapping[str, str]) -> View:
        source = opened(self.file, self.name, reading)
        sellers = self._sellers(Reader(source, "offers", Offer, seller))
        if sellers == {""}:
            sellers = {seller := self.name}
        if question := self._question(sellers, replacing):
            return question
        self._is_read = True
        with self._consulting(self._count_questions) as consultation:
            job = FeedJob(self._feeds, source, FeedOptions(seller, precision), self._count, consultation)
        try:
            job.store(self._check_open)
        except ModelBusyError:
            if question := self._question(sellers, replacing):  # someone else's file came meanwhile
                return question
            raise
        self.file.unlink()
        return {"stage": "stored", "feed": min(sellers)}

    def _sellers(self, reader: Reader[Offer]) -> set[str]:
        sellers = set()
        for self._read, entry in enumerate(reader.entries(quiet=True), 1):
            self._check_open()
            sellers.add(entry.record.seller)
            if self._read > MOST_OFFERS:
                raise InputError(f"{self.name} has more than the limit of {MOST_OFFERS:,} offers. Split it by seller.")
        return sellers

    def _question(self, sellers: Collection[str], replacing: Mapping[str, str]) -> View | None:
        feeds = self._feeds.store.feeds
        earlier = [feed for feed in feeds.all() if feed.seller in sellers]
        if all(replacing.get(feed.seller) == feed.judged_at for feed in earlier):
            return None
        listed = [
            {
                "seller": one.seller,
                "file": one.file,
                "judged_at": one.judged_at,
                "offers": feeds.size(one.seller),
            }
            for one in earlier
        ]
        return {"stage": "asking", "earlier": listed}

    def _count(self, matched: int, _: int) -> None:
        self._check_open()
        self._matched = matched

    def _count_questions(self, asked: int, questions: int) -> None:
        self._check_open()
        self._asked, self._questions = asked, questions

    def _check_open(self) -> None:
        if self._closed.is_set():
            raise InputError(f"{self.name} was closed.")


class Uploads:
    def __init__(self) -> None:
        self._by_id: dict[str, Upload] = {}

    def add(self, upload: Upload) -> None:
        self._by_id[upload.id] = upload
        for old in [one for one in self.all() if not one.work.is_running][:-_KEPT]:
            self.drop(old.id)

    def get(self, upload_id: str) -> Upload | None:
        return self._by_id.get(upload_id)

    def drop(self, upload_id: str) -> None:
        if upload := self._by_id.pop(upload_id, None):
            upload.close()

    def all(self) -> list[Upload]:
        return list(self._by_id.values())

    def close(self) -> None:
        for upload in self.all():
            self.drop(upload.id)
