import csv
import random
import subprocess
import sys
from html.parser import HTMLParser

import pytest

from offermatch.apps.cli import main
from offermatch.apps.pages import evaluation_report as report
from offermatch.apps.pages.charts import Axis
from offermatch.apps.pages.differences import highlight
from offermatch.training.evaluation import metrics, terminal
from offermatch.training.evaluation.metrics import Answer
from offermatch.training.evaluation.run import evaluate
from tests.support import MATCHES, read_rows

HOSTILE = 'Voltrask VD-1860 18V Combi Drill <embed onload="alert(x)">'  # the reader strips only the tags of text
OFFERS = [
    {"id": "right", "title": "Voltrask cordless drill driver VD-1840 18V, boxed", "product_id": "P01"},
    {"id": "<img src=x>", "title": HOSTILE, "product_id": "P03"},
    {"id": "absent", "title": "garden hose reel", "product_id": ""},
    {"id": "untitled", "title": "???", "product_id": "P02"},
]
ANSWERS = [
    Answer("seen", 1, 1.0, True),
    Answer("seen", 1, 0.92, True),
    Answer("absent", None, 0.92, True),
    Answer("zero-shot", 1, 0.65, False),
    Answer("zero-shot", 4, 0.61, False),
    Answer("seen", None, 0.3, False),
    Answer("absent", None, 0.05, False),
]


@pytest.fixture
def labelled(tmp_path):
    path = tmp_path / "labelled.csv"
    with path.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.DictWriter(stream, list(OFFERS[0]))
        writer.writeheader()
        writer.writerows(OFFERS)
    return path


def run(*arguments):
    return main(["evaluate", *map(str, arguments)])


def test_figures_of_a_worked_example():
    assert metrics.figures(ANSWERS) == pytest.approx(
        {
            "top1": 3 / 5,
            "top1_seen": 2 / 3,
            "top1_zero_shot": 1 / 2,
            "mrr": 3.25 / 5,
            "coverage_95": 1 / 5,  # the second right answer ties with a wrong one
            "coverage_98": 1 / 5,
            "precision": 2 / 3,
            "automated": 2 / 5,
            "absent_matched": 1 / 2,
            "calibration_error": (0.84 + 0.26 + 0.3 + 0.05) / 7,
        }
    )
    assert [metrics.recall_at(ANSWERS, k) for k in (1, 3, 4, 10)] == [0.6, 0.6, 0.8, 0.8]


def test_a_figure_with_nothing_to_count_is_none():
    assert set(metrics.figures([]).values()) == {None}


@pytest.mark.parametrize("wanted", [0.5, 0.8, 0.95, 1])
def test_coverage_is_that_of_the_best_threshold(wanted):
    rng = random.Random(0)
    chances = [round(rng.random(), 1) for _ in range(300)]
    answers = [Answer("seen", 1 if rng.random() < chance else 2, chance, False) for chance in chances]
    best = 0
    for threshold in set(chances):
        passed = [answer.right for answer in answers if answer.probability >= threshold]
        if sum(passed) >= wanted * len(passed):
            best = max(best, sum(passed))
    assert metrics.coverage(answers, wanted) == best / 300


def test_one_pass_gives_the_decisions_at_every_precision(matcher):
    rows = read_rows(MATCHES)[:30]
    offers = [{**row, "gtin": "", "title": " ".join(row["title"].split()[: 2 + n % 6])} for n, row in enumerate(rows)]
    evaluation = evaluate(matcher, offers)
    for precision in (0.3, 0.9, 0.99, 1):
        decided = [match.decision == "match" for match in matcher.match_many(offers, precision=precision)]
        assert [answer.matched for answer in evaluation.answers(precision)] == decided


def test_a_product_is_seen_if_it_has_confirmed_offers(matcher, products, confirmed):
    seen = {product_id for _, product_id in confirmed}
    evaluation = evaluate(matcher, [{"title": product.title, "product_id": product.id} for product in products])
    kinds = ["seen" if product.id in seen else "zero-shot" for product in products]
    assert [answer.kind for answer in evaluation.answers()] == kinds


def test_the_command_prints_figures_and_writes_the_mistakes(model_dir, labelled, tmp_path, capsys):
    assert run(model_dir, labelled, "--mistakes", tmp_path / "wrong.csv", "--precision", 0.925) == 0
    out, err = capsys.readouterr()
    assert "Top-1 33.3%" in " ".join(out.split())
    assert all(text in out for text in ("1 not in the catalog", "Recall at 10", "MRR", "92.5%", HOSTILE))
    assert "trained on" not in err
    wrong = [(row["offer_id"], row["candidate_id"], row["right_id"]) for row in read_rows(tmp_path / "wrong.csv")]
    assert wrong == [("<img src=x>", "P02", "P03"), ("untitled", "", "P02")]


def test_standard_output_holds_only_the_file_sent_there(model_dir, labelled, capsys):
    assert run(model_dir, labelled, "--mistakes", "-") == 0
    out, err = capsys.readouterr()
    assert out.startswith("offer_id,") and "Top-1" not in out and "Top-1" in err


def test_offers_that_were_trained_on_bring_a_warning(model_dir, confirmed, tmp_path, capsys):
    assert run(model_dir, MATCHES, "--report", tmp_path / "report.html") == 0
    warning = f"trained on {sum(bool(product_id) for _, product_id in confirmed)} of these"
    assert warning in capsys.readouterr().err
    assert warning in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_the_report_is_self_contained_and_escaped(model_dir, labelled, tmp_path):
    assert run(model_dir, labelled, "--report", tmp_path / "report.html") == 0
    html = (tmp_path / "report.html").read_text(encoding="utf-8")
    tags, text, parser = [], [], HTMLParser()
    parser.handle_starttag = lambda name, attributes: tags.append((name, dict(attributes)))
    parser.handle_data = text.append
    parser.feed(html)
    names = [name for name, _ in tags]
    assert not {"script", "link", "img", "iframe", "embed"} & set(names)
    assert not any({"src", "href"} & set(attributes) for _, attributes in tags)
    assert "url(" not in html and "@import" not in html
    assert names.count("svg") == 6 and "mark" in names
    assert HOSTILE in "".join(text)


@pytest.mark.parametrize("offer", OFFERS, ids=lambda offer: offer["id"])
def test_a_single_offer_can_be_reported(matcher, offer):
    evaluation = evaluate(matcher, [offer], precision=1)
    assert "Top-1" in terminal.as_text(evaluation)
    assert "Top-1" in report.as_html(evaluation, "one offer")


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("id,title\n1,drill\n", [], "no column 'product_id'"),
        ("title,product_id\n", [], "no offers"),
        ("title,product_id\ndrill,P999\n", [], "'P999' is not in the catalog"),
        ("", ["--precision", "95"], "at most 1"),
        ("", ["--report", "missing/report.html"], "cannot be written"),
        ("", ["--mistakes", "bad.csv"], "would overwrite"),
        ("", ["--report", "same", "--mistakes", "./same"], "a file of its own"),
    ],
)
def test_bad_input_is_explained(model_dir, tmp_path, monkeypatch, capsys, content, options, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bad.csv").write_text(content)
    assert run(model_dir, "bad.csv", *options) == 2
    assert message in capsys.readouterr().err


def test_evaluation_does_not_import_torch():
    script = "import sys, offermatch.apps.pages.evaluation_report; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    ("title", "other", "expected"),
    [
        ("Orbit 7 Pro Max 256GB", "orbit 7 256 gb", "Orbit 7 [Pro Max] 256GB"),
        ("WM-9140 1,5 l", "wm9140 1.5L", "WM-9140 1,5 l"),
        ("Сок яблочный", "сок вишнёвый", "Сок [яблочный]"),
        ("无线耳机红色款X2", "无线耳机蓝色款X3", "无线耳机[红]色款X[2]"),
        ("A & <b>", "a", "A &amp; &lt;[b]&gt;"),
    ],
)
def test_differing_words_are_marked(title, other, expected):
    assert highlight(title, other).replace("<mark>", "[").replace("</mark>", "]") == expected


@pytest.mark.parametrize(("low", "high"), [(0, 1), (0.83, 1), (0, 0), (0, 0.003), (0, 2400)])
def test_an_axis_encloses_its_data(low, high):
    axis = Axis.over("x", low, high)
    assert 0 <= axis.share(low) <= axis.share(high) <= 1 and 2 <= len(axis.ticks) <= 7


def test_wide_characters_are_aligned():
    assert terminal.aligned([("耳机", "1"), ("a", "22")], right={1}) == "耳机   1\na     22"
