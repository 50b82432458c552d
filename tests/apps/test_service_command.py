"""`offermatch serve`: starting, refusing to start, and stopping."""

import os
import re
import subprocess
import sys

import pytest

from offermatch import Matcher
from offermatch.apps.service.server import listen
from tests.service_support import PATIENCE, TOKEN, Client, Reply
from tests.support import catalog_of, run_command


def test_a_signal_stops_it_cleanly_whatever_clients_are_doing(model_copy):
    command = [sys.executable, "-m", "offermatch", "serve", str(model_copy), "--port", "0"]
    environment, signed = {**os.environ, "OFFERMATCH_TOKEN": TOKEN}, {"Authorization": f"Bearer {TOKEN}"}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as process:
        try:
            client = Client(int(next(filter(None, map(re.compile(r"127\.0\.0\.1:(\d+)").search, process.stderr)))[1]))
            with client.connect() as idle, client.connect() as stalled:
                idle.connect()
                unfinished = {**signed, "Content-Type": "application/json", "Content-Length": "100"}
                stalled.request("PUT", "/v1/products/L2", b"{", unfinished)
                assert client.ask("PUT", "/v1/products/L1", {"title": "lamp"}).status == 401
                assert client.ask("PUT", "/v1/products/L1", {"title": "lamp"}, signed).status == 200
                process.terminate()
                assert Reply.of(stalled).status == 503
                assert process.wait(PATIENCE) == 0
            assert process.stderr.read() == ""
        finally:
            process.kill()
    assert {"L1", "L2"} & catalog_of(Matcher.load(model_copy)).keys() == {"L1"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--host", "0.0.0.0"], "needs a token"),
        (["--host", ""], "needs a token"),
        (["--token", "short"], "at least 16 characters"),
        (["--port", "70000"], "The port is 70000"),
        ([], "no-model"),
    ],
)
def test_it_explains_why_it_cannot_start(options, message, tmp_path, monkeypatch, capsys):
    monkeypatch.delenv("OFFERMATCH_TOKEN", raising=False)
    assert run_command("serve", tmp_path / "no-model", "--port", 0, *options) == 2
    assert message in capsys.readouterr().err


def test_a_port_in_use_is_explained(model_dir, capsys):
    with listen("127.0.0.1", 0) as taken:
        assert run_command("serve", model_dir, "--port", taken.getsockname()[1]) == 2
    assert "Choose another --port" in capsys.readouterr().err
