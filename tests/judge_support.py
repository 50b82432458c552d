"""An invented shop with look-alikes, a judge that knows it, and a chat server that can misbehave."""

import json
import random
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import product as combinations

from offermatch import Offer, Product
from offermatch.core.records import text_of

_BRANDS = ("Arvelo", "Brunmark", "Calvessa", "Dornwick", "Elsmund", "Farrowby")
_KINDS = ("Hand Cream", "Body Wash", "Room Candle", "Bath Salts")
_SCENTS = ("Lavender", "Citrus", "Cedar", "Vanilla", "Seaweed")
_HARMLESS = ("", "", "bestseller", "lovely fragrance for every day", "from our own warehouse")
_DECISIVE = ("gift set", "refill", "tester")


def _shop():
    rng, products, offers, truth = random.Random(0), [], [], {}
    for number, (brand, kind, scent) in enumerate(combinations(_BRANDS, _KINDS, _SCENTS)):
        product = Product(id=f"S{number}", title=f"{brand} {scent} {kind} 250 ml", price=8.0 + number % 7)
        is_listed, is_look_alike = number % 8 != 3, number % 6 == 1
        words = rng.choice(_DECISIVE if is_look_alike else _HARMLESS)
        title = rng.choice([f"{brand} {kind} {scent} 250ml", f"{kind} {scent[:4]}. {brand}"]).lower()
        seller = ("Acme", "Bargainly")[number % 2 ^ number // 10 % 2]
        offers.append(Offer(id=f"o{number}", title=f"{title} {words}".strip(), price=product.price, seller=seller))
        products += [product] * is_listed
        truth[offers[-1].id] = product.id if is_listed and not is_look_alike else ""
    return products, offers, truth


PRODUCTS, OFFERS, TRUTH = _shop()
_SAME = {(text_of(offer), text_of(one)) for offer in OFFERS for one in PRODUCTS if TRUTH[offer.id] == one.id}


def chance(text, other):
    return 0.97 if text == other or (text, other) in _SAME else 0.02


class Knowing:
    """It is right about the shop, and remembers what it was asked."""

    def __init__(self):
        self.calls = []

    def __call__(self, questions):
        self.calls.append(questions)
        return [[chance(text_of(record), text_of(one)) for one in candidates] for record, candidates in questions]

    @property
    def asked(self):
        return [record for call in self.calls for record, _ in call]


def answers(matches):
    return [(one.decision, one.candidates[0].product.id, one.probability) for one in matches]


def wrong(matches):
    return [one.offer.id for one in matches if one.product and one.product.id != TRUTH.get(one.offer.id)]


def right(matches):
    return [one.offer.id for one in matches if one.product and one.product.id == TRUTH.get(one.offer.id)]


def questions_in(prompt):
    """Each as its texts, without their prices: the record's, and then its candidates'."""
    questions = []
    for line in prompt.splitlines():
        text = re.sub(r", price .*", "", json.loads(line[line.index('"') :]))
        questions += [[]] * line[0].isdigit()
        questions[-1].append(text)
    return questions


def reply_to(prompt, rate=chance):
    lines = ([round(100 * rate(text, other)) for other in others] for text, *others in questions_in(prompt))
    return "\n".join(f"{number}: {' '.join(map(str, line))}" for number, line in enumerate(lines, 1))


def completion(content, finish_reason="stop", **message):
    choice = {"finish_reason": finish_reason, "message": {"role": "assistant", "content": content, **message}}
    return 200, {"choices": [choice], "usage": {"total_tokens": 100}}


def sound(prompt):
    return completion(reply_to(prompt))


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((dict(self.headers), body))
        status, reply = self.server.answer(body["messages"][-1]["content"])
        content = reply.encode() if isinstance(reply, str) else json.dumps(reply).encode()
        self.send_response(status)
        headers = {"Content-Type": "application/json", "Content-Length": len(content), "Retry-After-Ms": 1}
        for name, value in {**headers, "Location": f"{self.server.url}/elsewhere"}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


class ChatServer(ThreadingHTTPServer):
    def __init__(self, answer):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer, self.requests, self.url = answer, [], f"http://127.0.0.1:{self.server_port}/v1"

    def handle_error(self, *_):
        pass  # a client that timed out has gone

    @property
    def prompts(self):
        return [body["messages"][-1]["content"] for _, body in self.requests]


@contextmanager
def chat_server(answer=sound):
    """`answer` turns a prompt into a status and a body."""
    with ChatServer(answer) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
