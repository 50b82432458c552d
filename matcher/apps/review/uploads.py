"""Uploaded files on their way to becoming feeds. Until then they last only as long as the process."""

import secrets
import threading
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path

from pydantic import BaseModel, Field

from offermatch.apps.review.cards import View
from offermatch.apps.review.preview import ALL_SHEETS, Reading, offer_sheets, opened
from offermatch.core.errors import InputError, ModelBusyError
from offermatch.core.records import Offer
from offermatch.io.reader import Reader
from offermatch.io.values import text
from offermatch.jobs.feeds.job import CutOffError, FeedJob
from offermatch.jobs.feeds.options import FeedOptions
from offermatch.jobs.feeds.stored import StoredFeeds
from offermatch.model.calibration.curve import DEFAULT_PRECISION
from offermatch.model.file import Progress
from offermatch.model.judging.consultation import Consultation
from offermatch.runtime.background import Background

Consulting = Callable[[Progress], AbstractContextManager[Consultation | None]]

MOST_OFFERS = 200_000
_KEPT = 50  # that are not being matched
_PATIENCE = 5  # seconds, for a parser that cannot be interrupted


class Settings(BaseModel):
    """What the person has chosen for a file."""

    reading: Reading = Reading()
    seller: str = Field(default="", max_length=1_000)
    precision: float = Field(default=DEFAULT_PRECISION, gt=0, le=1)
    currency: str | None = Field(default=None, max_length=100)
    tax: float | None = None
    replacing: dict[str, str] = {}  # the sellers whose feeds they agreed to replace, with the times of those feeds
    partial: bool = False
    force: bool = False


class Upload:
    def __init__(
        self, file: Path, name: str, sheets: Sequence[str] | None = None, settings: Settings | None = None
    ) -> None:
        """`sheets` are those of a workbook that are still to be matched, once another of it has been."""
        self.id, self.name, self.file, self.sheets = secrets.token_hex(8), name, file, sheets
        self.work: Background[View] = Background()
        self._settings = settings  # kept, so that a reload finds them again
        self._read = self._matched = self._asked = self._questions = 0
        self._is_read, self._closed = False, threading.Event()

    @property
    def is_stored(self) -> bool:
        return self.view()["stage"] == "stored"

    def start(
        self, feeds: StoredFeeds, consulting: Consulting, settings: Settings, follow: Callable[["Upload"], None]
    ) -> None:
        """`follow` is given the upload of a workbook's next sheet."""
        if not self.work.is_running and not self.is_stored:
            self._feeds, self._consulting, self._settings = feeds, consulting, settings
            self._asked = self._questions = 0
            self.work.result, self._read, self._matched, self._is_read = None, 0, 0, False
            self.work.start(lambda: self._stored(settings, follow))

    def view(self) -> View:
        settings = self._settings and self._settings.model_dump(exclude={"replacing", "partial", "force"})
        progress: View = {
            "id": self.id,
            "name": self.name,
            "settings": settings,
            "read": self._read,
            "matched": self._matched,
        }
        progress |= {"unnamed": self._unnamed, "sheets_left": self.sheets}
        if self.work.is_running and self._questions:
            return {**progress, "stage": "judging", "asked": self._asked, "questions": self._questions, "error": ""}
        if self.work.is_running:
            return {**progress, "stage": "matching" if self._is_read else "reading", "error": ""}
        return {**progress, **(self.work.result or {"stage": "preview"}), "error": self.work.error}

    @property
    def _unnamed(self) -> str:
        """The seller, if nobody names one."""
        return f"{self.name} {self.sheets[0]}" if self.sheets else self.name

    def close(self) -> None:
        self._closed.set()
        self.work.wait(_PATIENCE)
        self.file.unlink(missing_ok=True)

    def _stored(self, settings: Settings, follow: Callable[["Upload"], None]) -> View:
        source, seller = opened(self.file, self.name, settings.reading), text(settings.seller)
        sellers = self._sellers(reader := Reader(source, "offers", Offer, seller))
        if sellers == {""}:
            sellers = {seller := self._unnamed}
        sellers = set(map(self._feeds.store.spellings().name, sellers))
        if not settings.partial and (question := self._question(sellers, settings.replacing)):
            return question
        self._is_read = True
        prices = text(settings.currency) or None, settings.tax, None
        options = FeedOptions(seller, settings.precision, "", *prices, settings.partial, settings.force)
        try:
            with self._consulting(self._count_questions) as consultation:
                job = FeedJob(self._feeds, source, options, self._count, consultation)
            job.store(self._check_open)
        except CutOffError as error:
            return {**(self._question(sellers, {}) or {}), "loss": error.plain}
        except ModelBusyError:
            if question := self._question(sellers, settings.replacing):  # someone else's file came meanwhile
                return question
            raise
        self._pass_on(reader.table.sheet, settings, follow)
        foreign = [one.seller for one in job.result().sellers if one.is_foreign]
        notes = [f"the titles of {name} seem to be in another language than the catalog" for name in foreign]
        return {"stage": "stored", "feed": min(sellers), "notes": [*reader.notes(plain=True), *notes]}

    def _pass_on(self, sheet: str | None, settings: Settings, follow: Callable[["Upload"], None]) -> None:
        if left := [one for one in self.sheets or offer_sheets(self.file, self.name) if sheet not in (one, ALL_SHEETS)]:
            further = Settings(
                reading=Reading(left[0]), **settings.model_dump(include={"precision", "currency", "tax"})
            )
            follow(Upload(self.file.rename(self.file.with_name(f"{self.file.name}+")), self.name, left, further))
        else:
            self.file.unlink()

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
        idle = (one for one in self.all() if not one.work.is_running)
        for old in sorted(idle, key=lambda one: not one.is_stored)[:-_KEPT]:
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
