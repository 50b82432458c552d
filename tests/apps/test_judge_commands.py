"""The judge on the command line and in the service."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.judge_support import OFFERS, PRODUCTS, TRUTH, Knowing, chat_server
from tests.review_support import Reviewer, as_csv
from tests.service_support import PATIENCE, serving
from tests.support import read_rows, run_command

ROWS = [("id", "title", "seller", "product_id"), *((one.id, one.title, one.seller, TRUTH[one.id]) for one in OFFERS)]
DOUBTFUL = {"title": "Arvelo lavender hand cream 250 ml, tester", "seller": "Acme"}


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "matches.csv").write_bytes(as_csv(ROWS))
    (tmp_path / "offers.csv").write_bytes(as_csv(row[:3] for row in ROWS))
    (tmp_path / "catalog.csv").write_bytes(as_csv([("id", "title"), *((one.id, one.title) for one in PRODUCTS)]))
    return tmp_path


@pytest.fixture
def llm():
    with chat_server() as server:
        yield "--llm", "m", "--llm-url", server.url


@pytest.mark.parametrize("command", [["match"], ["match", "--absent", "0.3"], ["feed"]])
def test_a_run_says_what_it_will_take_and_what_it_took(scented_copy, files, llm, capsys, command):
    assert run_command(*command, scented_copy, "offers.csv", "--out", "out.csv", *llm) == 0
    said, rows = capsys.readouterr().err, read_rows(files / "out.csv")
    assert said.index("Asking the judge up to") < said.index("It was trusted") and "only for this run" not in said
    assert {row["judge"] for row in rows} == {"", "0.97", "0.02"}
    assert run_command("decisions", scented_copy, "--import", "out.csv") == 0
    assert run_command(*command, scented_copy, "offers.csv", "--out", "out.csv", *llm) == 0
    assert (
        "was asked 0 questions" in capsys.readouterr().err
        and read_rows(files / "out.csv")[0]["judge"] == rows[0]["judge"]
    )


def test_without_a_model_the_answers_last_for_the_run(files, llm, capsys):
    assert run_command("match", "catalog.csv", "offers.csv", "--out", "out.csv", *llm) == 0
    assert "lasted only for this run" in capsys.readouterr().err


def test_the_other_commands_take_a_judge(scented_copy, files, llm, capsys):
    assert run_command("feed", scented_copy, "offers.csv", "--out", "out.csv") == 0
    for command in (["evaluate", "matches.csv"], ["dedup", "--out", "a.csv"], ["propose", "--out", "b.csv"]):
        assert run_command(command[0], scented_copy, *command[1:], *llm, "--llm-limit", 50) == 0
        assert "The judge was" in capsys.readouterr().err


@pytest.mark.parametrize(
    "options",
    [["--llm", "m"], ["--llm-url", "http://127.0.0.1:1"], ["--llm-limit", "5"], ["--llm", "wrong", "--llm-url", "{}"]],
)
def test_a_wrong_set_up_is_refused_and_changes_nothing(scented_copy, files, options):
    before = (scented_copy / "catalog.sqlite").read_bytes()
    with chat_server(lambda _: (404, {})) as server:
        options = [one.format(server.url) for one in options]
        assert run_command("feed", scented_copy, "offers.csv", "--out", "out.csv", *options) == 2
        assert run_command("serve", scented_copy, "--port", 0, *options) == 2
    assert not (files / "out.csv").exists() and (scented_copy / "catalog.sqlite").read_bytes() == before


def test_the_service_judges_feeds_and_the_page_shows_it(scented):
    offers = [{"id": one.id, "title": one.title, "seller": one.seller} for one in OFFERS]
    with serving(scented, judge=Knowing()) as client:
        assert client.ask("POST", "/v1/feeds", {"offers": offers}).status == 201
        listed = client.ask("GET", "/v1/feeds/offers?seller=Acme").json["offers"]
        reviewer = Reviewer(client, "Ann")
        assert 0.97 in {one["opinion"] for one in listed}
        assert "It was trusted" in reviewer.ask("GET", "files").json["files"][0]["judge"]
        assert b",judge," in reviewer.ask("GET", "downloads/results.csv", feed="Acme").body


def test_a_plain_match_never_waits_for_the_judge(scented):
    knowing, is_asked, may_answer = Knowing(), threading.Event(), threading.Event()

    def judge(questions):
        if questions[0].record.title == DOUBTFUL["title"]:
            is_asked.set()
            assert may_answer.wait(PATIENCE)
        return knowing(questions)

    scented.feed(OFFERS, judge=judge)
    with serving(scented, judge=judge) as client, ThreadPoolExecutor() as pool:
        slow = pool.submit(client.ask, "POST", "/v1/match/batch", {"offers": [DOUBTFUL], "judge": True})
        assert is_asked.wait(20)
        assert "opinion" not in client.match(**DOUBTFUL) and not slow.done()
        may_answer.set()
        assert "opinion" in slow.result().json["results"][0]
        assert client.match(OFFERS[1].title, judge=True)["decision"] != "match"


def test_no_request_can_name_a_judge(scented):
    with serving(scented) as client:
        for more in ({"judge": True}, {"judge": "http://127.0.0.1:1/v1"}, {"llm_url": "http://127.0.0.1:1/v1"}):
            assert client.ask("POST", "/v1/match", {"offer": DOUBTFUL, **more}).fault == (422, *more)
