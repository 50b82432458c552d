"""A real server on loopback, and a plain client for it."""

import json
import threading
from contextlib import closing, contextmanager
from http.client import HTTPConnection, HTTPMessage
from typing import NamedTuple

from offermatch.apps.review.judging import Judging
from offermatch.apps.service.server import Server, listen

PATIENCE = 120  # seconds; only a failing test waits that long
TOKEN = "a-token-for-the-tests"


class Reply(NamedTuple):
    status: int
    headers: HTTPMessage
    body: bytes

    @classmethod
    def of(cls, connection):
        response = connection.getresponse()
        return cls(response.status, response.headers, response.read())

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def fault(self):
        return self.status, self.json["field"]


class Client(NamedTuple):
    port: int

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def connect(self):
        return closing(HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE))

    def ask(self, method, path, body=None, headers=()):
        """A mapping is sent as JSON, and bytes as they are."""
        content = json.dumps(body).encode() if isinstance(body, dict) else body
        with self.connect() as connection:
            connection.request(method, path, content, {"Content-Type": "application/json", **dict(headers)})
            return Reply.of(connection)

    def match(self, title, **settings):
        return self.ask("POST", "/v1/match", {"offer": {"title": title}, **settings}).json


@contextmanager
def serving(matcher, token=None, pictures=False, port=0, judge=None):
    server = Server(matcher, token, pictures, Judging(judge))
    with listen("127.0.0.1", port) as listener:  # it queues connections until the server takes them
        client = Client(listener.getsockname()[1])
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            assert client.ask("GET", "/health").status == 200
            yield client
        finally:
            server.should_exit = True
            thread.join(PATIENCE)
    assert not thread.is_alive()
