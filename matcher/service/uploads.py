"""Uploaded files, each read and matched in a thread of its own. They last as long as the process."""

import logging
import re
import secrets
import threading
from collections.abc import Mapping
from itertools import islice, takewhile
from pathlib import Path
from typing import Literal

from offermatch.engine import Matcher, model_of
from offermatch.errors import InputError, OfferMatchError
from offermatch.formats.files import InputFile
from offermatch.formats.reader import Reader
from offermatch.formats.sources import Input
from offermatch.formats.tables import open_file
from offermatch.matching import match_stream
from offermatch.records import Offer
from offermatch.service import limits
from offermatch.service.refusals import Refusal
from offermatch.service.worklist import Worklist, with_best_candidate

_LOG = logging.getLogger("offermatch")
_COLUMN_OPTION = re.compile(r"(?:, or name it with|, as in|;| with) --column .*")  # the page has menus for it
_PATIENCE = 5  # seconds, for a parser that cannot be interrupted


class Upload:
    def __init__(self, matcher: Matcher, file: Path, name: str, precision: float, columns: Mapping[str, str]) -> None:
        """It deletes `file` once that is read."""
        self.id, self.name, self.precision = secrets.token_hex(8), name, precision
        self.stage: Literal["reading", "matching", "ready", "failed"] = "reading"
        self.offers_read = self.offers_matched = 0
        self.error = ""
        self.notes: list[str] = []
        self.columns: list[str] = []
        self.worklist: Worklist | None = None
        self.cancelled = threading.Event()
        self.thread = threading.Thread(target=self._run, args=(matcher, file, columns), daemon=True)
        self.thread.start()

    def _run(self, matcher: Matcher, file: Path, columns: Mapping[str, str]) -> None:
        try:
            offers, matches = self._read(file, columns), []
            self.stage = "matching"
            for match in match_stream(model_of(matcher), takewhile(self._is_wanted, offers), self.precision):
                matches.append(with_best_candidate(match))
                self.offers_matched += 1
            if not self.cancelled.is_set():
                self.worklist, self.stage = Worklist(matcher, matches, self.precision), "ready"
        except OfferMatchError as error:
            self.error, self.stage = _COLUMN_OPTION.sub(".", str(error)), "failed"
        except Exception:  # or the page would wait for ever
            _LOG.exception("%r could not be matched.", self.name)
            self.error, self.stage = "The service failed unexpectedly. Its log has the details.", "failed"

    def _read(self, file: Path, columns: Mapping[str, str]) -> list[Offer]:
        offers = []
        try:
            table = open_file(InputFile(file, None, self.name), wanted=list(columns.values()))
            self.columns = table.columns or []
            reader = Reader(Input(table, columns=columns), "offers", Offer)
            for entry in takewhile(self._is_wanted, islice(reader.entries(quiet=True), limits.UPLOAD_OFFERS + 1)):
                offers.append(entry.record)
                self.offers_read += 1
        finally:
            file.unlink(missing_ok=True)
        if len(offers) > limits.UPLOAD_OFFERS:
            raise InputError(
                f"{self.name} has more than the limit of {limits.UPLOAD_OFFERS:,} offers. "
                "Split it, or use `offermatch match`."
            )
        if not offers:
            raise InputError(f"{self.name} holds no offers. Add a row for each offer, with a title.")
        self.notes = [_COLUMN_OPTION.sub("", note) for note in reader.notes()]
        return offers

    def _is_wanted(self, _: object) -> bool:
        return not self.cancelled.is_set()


class Uploads:
    """The few that were used last."""

    def __init__(self) -> None:
        self._by_id: dict[str, Upload] = {}
        self._lock = threading.Lock()

    def add(self, upload: Upload) -> None:
        with self._lock:
            self._by_id[upload.id] = upload
            while len(self._by_id) > limits.UPLOADS_KEPT:
                self._by_id.pop(next(iter(self._by_id))).cancelled.set()

    def get(self, upload_id: str) -> Upload:
        with self._lock:
            if upload_id not in self._by_id:
                raise Refusal(404, "This file is no longer open. Your decisions are kept: upload it again to go on.")
            upload = self._by_id[upload_id] = self._by_id.pop(upload_id)
            return upload

    def drop(self, upload_id: str) -> None:
        with self._lock:
            if upload := self._by_id.pop(upload_id, None):
                upload.cancelled.set()

    def latest_first(self) -> list[Upload]:
        with self._lock:
            return list(reversed(self._by_id.values()))

    def close(self) -> None:
        uploads = self.latest_first()
        for upload in uploads:
            upload.cancelled.set()
        for upload in uploads:
            upload.thread.join(_PATIENCE)
