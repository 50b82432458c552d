"""The library in someone else's program, and the commands under a scheduler."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from offermatch import Matcher, ModelError
from tests.support import OFFERS, run_command


def test_a_matcher_prints_nothing_and_lets_go_of_its_files(model_copy, capsys):
    with Matcher.load(model_copy) as matcher:
        matcher.feed(OFFERS)
        tables = matcher.prices(), matcher.changes(), matcher.sellers(), matcher.decisions(), matcher.dedup()
    assert capsys.readouterr() == ("", "")
    assert all(len(one.to_pandas()) == len(one.to_polars()) == len(one.to_arrow()) == len(one) for one in tables)
    opened = [str(link.resolve()) for link in Path("/proc/self/fd").iterdir()]
    assert not [path for path in opened if path.startswith(str(model_copy / "catalog.sqlite"))]
    with pytest.raises(ModelError, match="has been closed"):
        matcher.products()


def test_a_quiet_command_says_only_its_errors_and_json_has_the_summary(model_copy, tmp_path, capsys):
    assert run_command("feed", model_copy, OFFERS, "--out", tmp_path / "out.csv", "--quiet", "--json") == 0
    printed = capsys.readouterr()
    summary = json.loads(printed.out)
    assert printed.err == "" and summary["offers"] == summary["matched"] + summary["review"] + summary["none"] == 13
    assert run_command("remove", model_copy, "P999", "--quiet", "--json") == 2
    printed = capsys.readouterr()
    assert "P999" in printed.err and "P999" in json.loads(printed.out)["error"]


def test_printing_never_fails_on_a_narrow_console(tmp_path):
    (tmp_path / "offers.csv").write_text("id,title\n1,Łopata śnieżna 雪\n", encoding="utf-8")
    command = [sys.executable, "-m", "offermatch", "inspect", tmp_path / "offers.csv"]
    assert b"opata" in subprocess.check_output(command, env={**os.environ, "PYTHONIOENCODING": "cp1252"})
