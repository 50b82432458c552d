"""Files for the review page, and a reviewer who asks its routes as the page does."""

import csv
import io
import json
import secrets
import time
from urllib.parse import urlencode

import xlsxwriter

from tests.service_support import PATIENCE

DOUBTFUL = {
    "A": "Sonnaro Hush 300 bluetooth headphones, black",
    "B": "Voltrask 18V cordless drill driver",
    "C": "Inkora 62XL ink cartridge, black",
    "D": "Brewmont Espresso Roast beans 250 g",
}
ROWS = [("id", "title"), *DOUBTFUL.items()]


def as_csv(rows, encoding="utf-8"):
    csv.writer(content := io.StringIO()).writerows(rows)
    return content.getvalue().encode(encoding)


def as_workbook(**sheets):
    with xlsxwriter.Workbook(content := io.BytesIO(), {"in_memory": True}) as workbook:
        for name, rows in sheets.items():
            sheet = workbook.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return content.getvalue()


def store_doubtful(matcher, offers=DOUBTFUL, seller="Acme"):
    """At a precision of 100%, every offer with a likely product is queued, whatever the tiny model learned."""
    return matcher.feed([{"id": id_, "title": title} for id_, title in offers.items()], seller=seller, precision=1)


def until(ask, is_done):
    end = time.monotonic() + PATIENCE
    while not is_done(answer := ask()):
        assert time.monotonic() < end, answer
        time.sleep(0.02)
    return answer


class Reviewer:
    def __init__(self, service, name, queue="offers"):
        self.service, self.name, self.queue = service, name, queue

    def ask(self, method, path, body=None, **query):
        return self.service.ask(method, f"/internal/{path}?{urlencode({'reviewer': self.name, **query})}", body)

    def state(self):
        return until(lambda: self.ask("GET", f"queues/{self.queue}").json, lambda state: state["status"])

    def act(self, kind, card=None, value="", key=None, **more):
        about = {"subject": card["subject"], "seen": card.get("seen", "")} if card else {}
        body = {"kind": kind, "key": key or secrets.token_hex(8), "value": value, **about, **more}
        return self.ask("POST", f"queues/{self.queue}/actions", body).json

    def yes(self, card, **more):
        return self.act("answer", card, card["choices"][0]["product"]["id"], **more)

    def tick(self, cards, is_right=lambda product, row: True, **more):
        """Answers these products of the queue by product, as one screen."""
        ticks = [
            {"product_id": card["product"]["id"], "offers": row["offers"], "is_right": is_right(card["product"], row)}
            | more
            for card in cards
            for row in card["rows"]
        ]
        return self.act("answer", {"subject": json.dumps([card["product"]["id"] for card in cards])}, json.dumps(ticks))

    def undo(self):
        return self.act("undo", key=self.state()["history"][0]["key"])

    def drop(self, content, name="offers.csv"):
        return "uploads/" + self.ask("POST", "uploads", content, name=name).json["id"]

    def preview(self, upload, **reading):
        return self.ask("POST", f"{upload}/preview", {"reading": reading}).json

    def start(self, upload, **settings):
        self.ask("POST", f"{upload}/start", {"precision": 1, **settings})
        return until(lambda: self.ask("GET", upload).json, lambda view: view["stage"] not in ("reading", "matching"))

    def results(self, feed):
        body = self.ask("GET", "downloads/results.csv", feed=feed).body
        return list(csv.DictReader(io.StringIO(body.decode("utf-8-sig"))))
